//! Objects that a client writes: who may, and the one timeline that their states make, whoever wrote them.

use std::time::Duration;

use smallvec::SmallVec;
use tickwire_codec::NetId;

use super::{
    config::{Authority, Owner, OwnerLeft},
    object::{ObjectIndex, Timing},
    objects::World,
};
use crate::{
    base::{ClientId, Error, Moment, Tick, TickOffset},
    schema::{Row, Visibility},
    timeline::{States, Timeline, Timestamp},
};

/// How long states are kept for [`Server::sample_at`](crate::Server::sample_at), unless rewinding needs more.
const HISTORY: Duration = Duration::from_secs(1);
/// A writer that has said nothing for this long, since it got the word, has left the object where it was.
const PATIENCE: Duration = Duration::from_secs(1);
/// How far a date may be from the tick in which its state came, in seconds.
const FURTHEST: f64 = 0.5;
/// A new writer's dates may be behind the last one's. They catch up by running at this speed.
const CATCH_UP: f64 = 0.875;

#[derive(Debug)]
pub(super) struct Delegation {
    authority: Authority,
    writer: Option<ClientId>,
    epochs: u32,
    pub states: States,
    /// The newest state's row.
    pub row: Row,
    /// The date that the newest state would have had by its writer's clock alone.
    natural: Moment,
    /// The date of the newest state that changed the row.
    pub moved: Moment,
    /// When the object counts as stopped, unless its writer is sending.
    pub stops_at: Option<Tick>,
}

impl World {
    pub fn set_authority(&mut self, id: NetId, authority: Authority) -> Result<(), Error> {
        let index = self.index_of(id)?;
        self.unchecked.extend((authority == Authority::Owner).then_some(id));
        if self[index].delegation.is_none() && authority != Authority::Server {
            self.send_changes(self[index].actor);
            self.snapshot_actor(self[index].actor);
            let (row, since) = (self.row(index).to_row(), self[index].changed_at);
            self[index].delegation = Some(Box::new(Delegation {
                authority,
                writer: None,
                epochs: 0,
                states: States::new(Timestamp::at(since), &row.lanes, &row.parts),
                row,
                natural: since.into(),
                moved: since.into(),
                stops_at: None,
            }));
        }
        self[index].delegation.iter_mut().for_each(|delegation| delegation.authority = authority);
        self.find_writer(index);
        Ok(())
    }

    /// Finishes the changes of authority since the last tick. Authority over an object without a
    /// validator is taken back.
    pub fn review_authority(&mut self) {
        for (id, former) in std::mem::take(&mut self.handed_over) {
            self.index_of(id).into_iter().for_each(|index| self.take_extrapolated(index, former));
        }
        for id in std::mem::take(&mut self.unchecked) {
            let Some(index) = self.index_of(id).ok().filter(|&index| self.lacks_validator(index))
            else {
                continue;
            };
            self.set_authority(id, Authority::Server).expect("it was just found");
            let name = self.protocol.schema_at(self[index].kind).name();
            self.errors.push(Error::NoValidator(id, name.into()));
        }
    }

    fn lacks_validator(&self, index: ObjectIndex) -> bool {
        let value: &dyn std::any::Any = &*self[index].value;
        self[index]
            .delegation
            .as_ref()
            .is_some_and(|delegation| delegation.authority == Authority::Owner)
            && !self.validators.contains_key(&value.type_id())
    }

    /// The client that writes the object now.
    pub fn writer(&self, index: ObjectIndex) -> Option<ClientId> {
        self[index].delegation.as_ref()?.writer
    }

    /// The states of an object that a client writes, or ever did.
    pub fn timeline(&self, index: ObjectIndex) -> Option<Timeline<'_>> {
        Some(Timeline::new(
            &self.protocol,
            self[index].kind,
            &self[index].delegation.as_ref()?.states,
            None,
        ))
    }

    /// A client's connection has ended, perhaps `for_good`.
    pub fn release(&mut self, client: ClientId, for_good: bool) {
        for actor in self.owned_by(client).collect::<Vec<_>>() {
            let Some((object, data)) = self.actor(actor) else { continue };
            let (id, config) = (object.id, data.config.clone());
            let written: Vec<_> =
                self.family(actor).filter(|&index| self.writer(index).is_some()).collect();
            written.iter().for_each(|&index| self.take_extrapolated(index, client));
            let default = if config.autonomous { OwnerLeft::Despawn } else { OwnerLeft::Reclaim };
            match config.owner_left.unwrap_or(default) {
                OwnerLeft::Despawn if for_good && config.owner == Owner::Client(client) => {
                    self.despawn(id).expect("it was just found");
                }
                OwnerLeft::Reclaim if for_good && config.owner == Owner::Client(client) => {
                    self.apply_config(actor, config.owner(Owner::Server).autonomous(false));
                }
                _ => written.into_iter().for_each(|index| self.stop(index)),
            }
        }
    }

    /// Follows a change of the object's authority, or of its actor's owner.
    pub(super) fn find_writer(&mut self, index: ObjectIndex) {
        let (owner, tick) = (self.actor_data(self[index].actor).client, self.tick);
        let id = self[index].id;
        let Some(delegation) =
            self.objects[index.index()].as_mut().and_then(|object| object.delegation.as_mut())
        else {
            return;
        };
        let writer = owner.filter(|_| delegation.authority != Authority::Server);
        let former = std::mem::replace(&mut delegation.writer, writer);
        if former == writer {
            return;
        }
        self.handed_over.extend(former.map(|former| (id, former)));
        // From here on no tick tells the clients whether it moves, so its newest row is told again
        // with a date: its own if it is moving, or else one that shows that it has stopped.
        let (newest, last_tick) =
            (delegation.states.newest().0, Tick::new(tick.get().saturating_sub(1)));
        let date = if newest.offset.is_some() || tick.since(newest.tick) <= 2 {
            newest.moment()
        } else {
            last_tick.into()
        };
        delegation.natural = last_tick.into();
        self.push_state(index, Some(date), false);
        self.overrule(index);
    }

    /// The server has the last word: the writer is told, and its states until then are ignored.
    pub(super) fn overrule(&mut self, index: ObjectIndex) {
        let (patience, tick) = (self.protocol.rate().ticks(PATIENCE), self.tick);
        let object = &mut self[index];
        let Some(delegation) = object.delegation.as_mut() else { return };
        delegation.epochs = delegation.epochs.wrapping_add(1).max(1);
        delegation.stops_at = Some(tick + delegation.writer.map_or(1, |_| patience));
        object.epoch = delegation.writer.map_or(0, |_| delegation.epochs);
        self.disturb(self[index].actor);
        self.send_changes(self[index].actor);
    }

    /// Takes the value that the server's own game has left, if that is not the newest state. Returns
    /// whether that has overruled a client.
    pub(super) fn take_own_change(&mut self, index: ObjectIndex) -> bool {
        if !self.requantise(index) {
            return false;
        }
        let (tick, writer) = (self.tick, self.writer(index));
        if writer.is_some_and(|client| !self.changes_what_is_written(index, client)) {
            let date = self[index]
                .delegation
                .as_ref()
                .map(|delegation| delegation.states.newest().0.moment());
            self.push_state(index, date, false);
            return false;
        }
        let delegation = self[index].delegation.as_mut().expect("it has just been requantised");
        (delegation.natural, delegation.stops_at) =
            (delegation.natural.min(Moment::from(tick).offset(-1.0)), Some(tick + 1));
        let date = Some(self.next_date(index, tick.into()))
            .filter(|&date| writer.is_some() || date > tick.into());
        self.push_change(index, tick.into(), date, self[index].teleported_at == tick);
        if writer.is_some() {
            self.overrule(index);
        }
        writer.is_some()
    }

    fn changes_what_is_written(&self, index: ObjectIndex, client: ClientId) -> bool {
        let Some(Delegation { states, row, .. }) = self[index].delegation.as_deref() else {
            return false;
        };
        let ((_, lanes, parts), schema) =
            (states.newest(), self.protocol.schema_at(self[index].kind));
        let mut fields = schema.fields().iter().zip(self.writable(index, client, false));
        fields.any(|(field, is_written)| {
            is_written
                && (lanes[field.lanes.clone()] != row.lanes[field.lanes.clone()]
                    || parts[field.parts.clone()] != row.parts[field.parts.clone()])
        })
    }

    /// By field, whether the writer may change it. It must be one that the writer is sent.
    pub(super) fn writable(
        &self,
        index: ObjectIndex,
        client: ClientId,
        is_replay: bool,
    ) -> SmallVec<[bool; 32]> {
        let (object, schema) = (&self[index], self.protocol.schema_at(self[index].kind));
        let relation = self.actor_data(object.actor).relation(client, is_replay);
        let limit = self.visibility_limit(index, relation);
        let visibilities = schema.fields().iter().zip(schema.visibilities(
            &object.field_audiences,
            relation,
            limit,
        ));
        visibilities
            .map(|(field, visibility)| visibility == Visibility::Live && !field.on_request)
            .collect()
    }

    /// Brings the row of a delegated object up to its value, and returns whether that changed it.
    pub(super) fn requantise(&mut self, index: ObjectIndex) -> bool {
        let object = self.objects[index.index()].as_mut().expect("the object exists");
        let Some(delegation) = object.delegation.as_mut() else { return false };
        self.writer.clear();
        object.value.lower(&mut self.writer);
        delegation
            .row
            .update(self.protocol.schema_at(object.kind), &self.writer, |_, _| ())
            .unwrap_or(false)
    }

    /// The date of the next state, whose writer's clock makes it `natural`. Dates never go back, and
    /// never run away from the server's clock.
    pub(super) fn next_date(&self, index: ObjectIndex, natural: Moment) -> Moment {
        let Some(delegation) = &self[index].delegation else { return natural };
        let (last, furthest) =
            (delegation.states.newest().0.moment(), FURTHEST * self.protocol.tick_rate());
        let date = natural.max(last.offset(CATCH_UP * natural.ticks_since(delegation.natural)));
        let [earliest, latest] =
            [-furthest, furthest].map(|ticks| Moment::from(self.tick).offset(ticks));
        TickOffset::apply(
            self.tick,
            Some(TickOffset::between(self.tick, date.clamp(earliest, latest))),
        )
        .max(last)
    }

    /// Says that the object was still where it is a tick after its newest state, unless that is known.
    pub fn stop(&mut self, index: ObjectIndex) {
        let Some(delegation) = &self[index].delegation else { return };
        let (newest, natural) = (delegation.states.newest().0, delegation.natural.offset(1.0));
        if newest.offset.is_some()
            && self.timeline(index).is_some_and(|timeline| timeline.is_moving())
        {
            self.repeat(index, natural);
        }
    }

    /// Adds a state with the row of the one before.
    pub fn repeat(&mut self, index: ObjectIndex, natural: Moment) {
        // A repeat shows only if it has a date of its own, but a flood of them must not move dates on.
        let last =
            self[index].delegation.as_ref().map(|delegation| delegation.states.newest().0.moment());
        let date = last.map(|last| {
            self.next_date(index, natural).max(Moment::from_raw(last.raw() + TickOffset::RAW))
        });
        if date.is_some_and(|date| {
            date.ticks_since(self.tick) > FURTHEST * self.protocol.tick_rate() + 0.25
        }) {
            return;
        }
        self.set_natural(index, natural);
        self.push_state(index, date, false);
    }

    pub(super) fn push_change(
        &mut self,
        index: ObjectIndex,
        natural: Moment,
        date: Option<Moment>,
        is_cut: bool,
    ) {
        self.set_natural(index, natural);
        for delegation in self[index].delegation.iter_mut() {
            delegation.moved = date.unwrap_or(natural);
        }
        self.push_state(index, date, is_cut);
    }

    /// A date that was only held back from the past is no lead, which later dates would have to keep.
    fn set_natural(&mut self, index: ObjectIndex, natural: Moment) {
        let earliest = Moment::from(self.tick).offset(-FURTHEST * self.protocol.tick_rate());
        for delegation in self[index].delegation.iter_mut() {
            delegation.natural = natural.max(earliest);
        }
    }

    fn push_state(&mut self, index: ObjectIndex, date: Option<Moment>, is_cut: bool) {
        let (tick, keep) = (self.tick, self.protocol.rate().ticks(HISTORY).max(self.rewind_ticks));
        let timestamp = Timestamp {
            offset: date.map(|date| TickOffset::between(tick, date)),
            is_teleport: is_cut,
            ..Timestamp::at(tick)
        };
        for Delegation { states, row, .. } in
            self[index].delegation.iter_mut().map(|boxed| &mut **boxed)
        {
            states.push(timestamp, &row.lanes, &row.parts, keep);
        }
        self.stirring.insert(index);
    }

    /// Gives this tick's rows their dates. A row that has just changed goes out with the date of
    /// that change, and any news that it has stopped follows in the next tick.
    pub(super) fn date_rows(&mut self) {
        let mut stirring = std::mem::take(&mut self.stirring);
        stirring.retain(|&index| {
            let Some(delegation) =
                self.objects[index.index()].as_ref().and_then(|object| object.delegation.as_ref())
            else {
                return false;
            };
            let (stops_at, moved) =
                (delegation.stops_at.filter(|&at| at >= self.tick), delegation.moved);
            if stops_at == Some(self.tick) {
                self.stop(index);
            }
            let newest = self[index].delegation.as_ref().and_then(|delegation| {
                Some(delegation.states.newest().0)
                    .filter(|timestamp| timestamp.offset.is_some())
                    .map(|timestamp| timestamp.moment())
            });
            let date = newest
                .map(|newest| if self[index].changed_at == self.tick { moved } else { newest });
            let is_still = date == newest
                && self.timeline(index).is_some_and(|timeline| !timeline.is_moving());
            // A dormant actor's clients hear no more of it.
            let is_still = is_still || self.actor_data(self[index].actor).config.is_asleep();
            let timing =
                date.map_or(Timing::Tick, |date| Timing::Relayed { moment: date, is_still });
            if self.is_watched(self[index].actor)
                && std::mem::replace(&mut self[index].timing, timing) != timing
            {
                self.list_change(index);
            }
            date != newest || stops_at.is_some()
        });
        self.stirring = stirring;
    }
}
