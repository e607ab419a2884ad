//! Who writes an object: handing it from one writer to another, and the server overruling a client.

use std::{any::Any, time::Duration};

use tickwire_codec::NetId;

use super::{
    World,
    config::{Authority, Owner, OwnerLeft},
    delegation::Delegation,
    object::{ObjectIndex, Timing},
};
use crate::{
    base::{ClientId, Error, Moment, Tick},
    schema::RowRef,
    timeline::Timeline,
};

/// An object counts as stopped if its writer sends nothing for this long after a new epoch begins.
const FIRST_STATE_TIMEOUT: Duration = Duration::from_secs(1);

impl World {
    pub fn set_authority(&mut self, id: NetId, authority: Authority) -> Result<(), Error> {
        let index = self.index_of(id)?;
        if authority == Authority::Owner {
            self.needing_validator.push(id);
        }
        if self[index].delegation.is_none() && authority != Authority::Server {
            self.force_update(self[index].actor);
            self.snapshot_actor(self[index].actor);
            let (row, since) = (self.row(index).to_row(), self[index].changed_at);
            let delegation = Delegation::new(row, since, self.protocol.rate(), self.rewind_ticks);
            self.objects[index].delegation = Some(Box::new(delegation));
        }
        if let Some(delegation) = &mut self.objects[index].delegation {
            delegation.authority = authority;
            self.update_writer(index);
        }
        Ok(())
    }

    /// The client that writes the object now.
    pub fn writer(&self, index: ObjectIndex) -> Option<ClientId> {
        self[index].delegation.as_ref()?.writer
    }

    /// The states of a delegated object.
    pub fn timeline(&self, index: ObjectIndex) -> Option<Timeline<'_>> {
        let states = &self[index].delegation.as_ref()?.states;
        Some(Timeline::new(&self.protocol, self[index].kind, states, None))
    }

    /// Finishes the changes of authority since the last tick. The server takes back an object that
    /// needs a validator and has none.
    pub fn finish_handovers(&mut self) {
        for (id, former_writer) in std::mem::take(&mut self.handed_over) {
            let Ok(index) = self.index_of(id) else { continue };
            self.apply_extrapolated_state(index, former_writer);
        }
        for id in std::mem::take(&mut self.needing_validator) {
            let Ok(index) = self.index_of(id) else { continue };
            let value: &dyn Any = &*self[index].value;
            if self.delegation(index).authority == Authority::Owner
                && !self.validators.contains_key(&value.type_id())
            {
                self.set_authority(id, Authority::Server).expect("the object exists");
                let name = self.protocol.schema_at(self[index].kind).name();
                self.errors.push(Error::NoValidator(id, name.into()));
            }
        }
    }

    /// Deals with the actors of a client whose connection has ended. Unless it has left `for_good`,
    /// it keeps them, and those that it writes stop.
    pub fn release_actors_of(&mut self, client: ClientId, for_good: bool) {
        for actor in self.owned_by(client).collect::<Vec<_>>() {
            let written: Vec<_> =
                self.family(actor).filter(|&index| self.writer(index).is_some()).collect();
            written.iter().for_each(|&index| self.apply_extrapolated_state(index, client));
            let config = self.actor_data(actor).config.clone();
            let is_ownerless = for_good && config.owner == Owner::Client(client);
            let default = if config.autonomous { OwnerLeft::Despawn } else { OwnerLeft::Reclaim };
            match config.owner_left.unwrap_or(default) {
                OwnerLeft::Despawn if is_ownerless => {
                    self.despawn(self[actor].id).expect("the actor exists");
                }
                OwnerLeft::Reclaim if is_ownerless => {
                    self.apply_config(actor, config.owner(Owner::Server).autonomous(false));
                }
                _ => written.into_iter().for_each(|index| self.stop(index)),
            }
        }
    }

    /// Hands an object over, if a change of its authority or of its actor's owner gives it a new
    /// writer.
    pub(super) fn update_writer(&mut self, index: ObjectIndex) {
        let Some(delegation) = &self[index].delegation else { return };
        let owner = self.actor_data(self[index].actor).client;
        let writer = owner.filter(|_| delegation.authority != Authority::Server);
        if delegation.writer == writer {
            return;
        }
        self.handed_over.extend(delegation.writer.map(|former| (self[index].id, former)));

        // From here on, a tick without an update no longer tells clients that the object has
        // stopped. So its newest row is sent again with a moment: its own if the object is moving,
        // and otherwise the last tick, which shows that it has stopped.
        let (now, delegation) = (self.tick, self.delegation_mut(index));
        let last_tick = Moment::from(Tick::new(now.get().saturating_sub(1)));
        let newest = delegation.newest();
        let is_moving = newest.offset.is_some() || now.since(newest.tick) <= 2;
        (delegation.writer, delegation.nominal) = (writer, last_tick);
        delegation.push_state(
            now,
            Some(if is_moving { newest.moment() } else { last_tick }),
            false,
        );
        self.overrule(index);
    }

    /// Starts a new epoch: the writer is sent the server's value, and what it sent before that is
    /// ignored.
    pub(super) fn overrule(&mut self, index: ObjectIndex) {
        let timeout = self.protocol.rate().ticks(FIRST_STATE_TIMEOUT);
        let (now, delegation) = (self.tick, self.delegation_mut(index));
        delegation.last_epoch = delegation.last_epoch.wrapping_add(1).max(1);
        delegation.stops_at = Some(now + delegation.writer.map_or(1, |_| timeout));
        self.objects[index].epoch = delegation.writer.map_or(0, |_| delegation.last_epoch);
        self.mark_modified(self[index].actor);
        self.force_update(self[index].actor);
    }

    /// Adds the value that the server's game has given a delegated object to its history, if that
    /// is a change. Returns whether it has overruled a client.
    pub(super) fn apply_server_write(&mut self, index: ObjectIndex) -> bool {
        if !self.quantise_delegated(index) {
            return false;
        }
        let writer = self.writer(index);
        let spares_writer =
            writer.is_some_and(|client| !self.changes_writable_field(index, client));
        let is_teleport = self[index].teleported_at == self.tick;
        let (now, delegation) = (self.tick, self.delegation_mut(index));
        if spares_writer {
            delegation.push_state(now, Some(delegation.newest().moment()), false);
            return false;
        }
        delegation.nominal = delegation.nominal.min(Moment::from(now).offset(-1.0));
        delegation.stops_at = Some(now + 1);
        let moment = delegation.next_moment(now, now.into());
        let needs_moment = writer.is_some() || moment > now.into();
        delegation.push_change(now, now.into(), needs_moment.then_some(moment), is_teleport);
        if writer.is_some() {
            self.overrule(index);
        }
        writer.is_some()
    }

    /// Whether a delegated object's row differs from its newest state in a field that `client`
    /// writes.
    fn changes_writable_field(&self, index: ObjectIndex, client: ClientId) -> bool {
        let Delegation { states, row, .. } = self.delegation(index);
        let (_, lanes, parts) = states.newest();
        let (old, new) = (RowRef { lanes, parts }, row.as_ref());
        let fields = self.protocol.schema_at(self[index].kind).fields().iter();
        fields
            .zip(self.writable_fields(index, client, false))
            .any(|(field, is_writable)| is_writable && old.field(field) != new.field(field))
    }

    /// Brings a delegated object's own row up to its value, and returns whether that changed the
    /// row. It is left to the snapshot to report a field that does not fit.
    pub(super) fn quantise_delegated(&mut self, index: ObjectIndex) -> bool {
        let object = &mut self.objects[index];
        let delegation = object.delegation.as_mut().expect("the object is delegated");
        self.lowered.clear();
        object.value.lower(&mut self.lowered);
        let schema = self.protocol.schema_at(object.kind);
        delegation.row.update(schema, &self.lowered, |_, _| ()).unwrap_or(false)
    }

    /// Stops a delegated object that clients would extrapolate, by repeating its newest state a
    /// tick later.
    pub fn stop(&mut self, index: ObjectIndex) {
        let delegation = self.delegation(index);
        if delegation.newest().offset.is_some() && self.is_moving(index) {
            self.repeat_state(index, delegation.nominal.offset(1.0));
        }
    }

    /// Notes that a delegated object still had its newest state at the `nominal` moment.
    pub fn repeat_state(&mut self, index: ObjectIndex, nominal: Moment) {
        let now = self.tick;
        self.delegation_mut(index).push_repeat(now, nominal);
    }

    pub(super) fn is_moving(&self, index: ObjectIndex) -> bool {
        self.timeline(index).is_some_and(|timeline| timeline.is_moving())
    }

    /// Gives the delegated objects the [`Timing`] that this tick sends with their rows.
    pub(super) fn update_timings(&mut self) {
        let mut pending = std::mem::take(&mut self.pending_timing);
        pending.retain(|&index| self.update_timing(index));
        self.pending_timing = pending;
    }

    /// Returns whether the next tick has to update the object's timing again.
    fn update_timing(&mut self, index: ObjectIndex) -> bool {
        let stops_at = self.delegation(index).stops_at;
        if stops_at == Some(self.tick) {
            self.stop(index);
        }
        let (delegation, actor) = (self.delegation(index), self[index].actor);
        let newest = delegation.newest().offset.map(|_| delegation.newest().moment());
        // A row that has just changed goes out with the moment of that change. If the object has
        // stopped since, the next tick says so.
        let has_changed = self[index].changed_at == self.tick;
        let moment = newest.map(|newest| if has_changed { delegation.last_change } else { newest });
        // A dormant actor counts as still, since its clients get no further update.
        let is_still = (moment == newest && !self.is_moving(index))
            || self.actor_data(actor).config.is_asleep();
        let timing = moment.map_or(Timing::Tick, |moment| Timing::Relayed { moment, is_still });
        if self.sends_changes(actor) && self[index].timing != timing {
            self.objects[index].timing = timing;
            self.changes.push_row(index, &self.objects[index]);
        }
        moment != newest || stops_at >= Some(self.tick)
    }

    pub(super) fn delegation(&self, index: ObjectIndex) -> &Delegation {
        self[index].delegation.as_ref().expect("the object is delegated")
    }

    /// A delegated object's history, to change. The next snapshot updates the object's timing.
    pub(super) fn delegation_mut(&mut self, index: ObjectIndex) -> &mut Delegation {
        self.pending_timing.insert(index);
        self.objects[index].delegation.as_mut().expect("the object is delegated")
    }
}
