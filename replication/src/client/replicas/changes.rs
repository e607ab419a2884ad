//! How the replicas come, change and go, and the events that tell of it.

use smallvec::SmallVec;
use tickwire_codec::NetId;

use super::{Replica, Replicas};
use crate::{
    ChangedFields, ClientEvent, LevelId, Tick, Time,
    delta::{Action, Entry, Grant},
    level::Placed,
    presence::{Ending, Presence},
    schema::{Part, TypeIndex},
    tap::Change,
    time::Shift,
    timeline::{Rests, Stamp, States},
};

impl Replicas {
    /// Entries that no honest server sends, such as an update of an unknown actor, do nothing. Nor
    /// do those that were on their way when their level was unloaded.
    #[inline]
    pub fn apply(&mut self, entry: &Entry, now: Time) {
        let (lanes, parts) = (entry.lanes(), entry.parts());
        let &Entry { id, action, kind, tick, shift, label, .. } = entry;
        let stamp = self.stamp_of(id, tick, shift, label.true_until);
        let parts = parts
            .iter()
            .enumerate()
            .map(|(index, part)| part.clone().unwrap_or_else(|| self.large.get(id, index)));
        let parts: SmallVec<[Part; 8]> = parts.collect();
        let (is_static, presence) = (id.serial().is_none(), Presence::from_flags(label.flags));
        match (action, self.get(id, None).ok().map(|replica| replica.kind == kind)) {
            (Action::Open, None) if !is_static => {
                self.insert(
                    id,
                    kind,
                    label.parent,
                    presence,
                    States::new(stamp, lanes, &parts),
                    label.grant.epoch != 0,
                );
                self.grants.extend((label.grant.epoch != 0).then_some((id, label.grant, stamp)));
            }
            (Action::Open, Some(true)) => {
                let was_granted =
                    std::mem::replace(&mut self.replicas[&id].is_granted, label.grant.epoch != 0);
                let (replica, takes_over) =
                    (&self.replicas[&id], was_granted && label.grant.epoch == 0);
                let is_back = self
                    .replicas
                    .get(&replica.actor)
                    .is_some_and(|actor| actor.presence.out_of_range);
                let stamp =
                    Stamp { is_cut: label.teleported > replica.states.newest().0.tick, ..stamp };
                self.grants.extend((label.grant.epoch != 0 || was_granted).then_some((
                    id,
                    label.grant,
                    stamp,
                )));
                self.update(
                    id,
                    Stamp { is_cut: stamp.is_cut || is_back || takes_over, takes_over, ..stamp },
                    lanes,
                    &parts,
                );
                self.set_presence(id, presence, tick);
            }
            (Action::Update, Some(true)) => self.update(id, stamp, lanes, &parts),
            (Action::Close, Some(_)) => match Ending::from_flags(label.flags) {
                Ending::Left if is_static => {
                    self.grants.push((id, Grant::default(), stamp));
                    self.set_presence(
                        id,
                        Presence { out_of_range: true, ..Presence::default() },
                        tick,
                    );
                }
                ending => self.end(id, ending, tick, now),
            },
            _ => {}
        }
    }

    /// A row that stopped being true before it was sent gets the last tick at which it was.
    fn stamp_of(&self, id: NetId, sent: Tick, shift: Option<Shift>, true_until: Tick) -> Stamp {
        if true_until == Tick::default() {
            return Stamp { shift, ..Stamp::at(sent) };
        }
        let newest = self.get(id, None).map(|replica| replica.states.newest().0.tick + 1);
        let tick = true_until.max(newest.unwrap_or_default()).min(sent);
        Stamp {
            shift: shift.map(|_| Shift::between(tick, Shift::date(sent, shift))),
            ..Stamp::at(tick)
        }
    }

    pub fn load_level(&mut self, placed: &[Placed]) {
        for Placed { id, parent, kind, row, .. } in placed {
            self.insert(
                *id,
                *kind,
                *parent,
                Presence::default(),
                States::new(Stamp::default(), &row.lanes, &row.parts),
                false,
            );
        }
    }

    pub fn unload_level(&mut self, level: LevelId, now: Time) {
        self.end_all(|id| LevelId::of(id) == Some(level), Ending::Left, now);
    }

    /// Despawns all that was spawned, because what the client holds cannot be trusted.
    pub fn restart(&mut self, now: Time) {
        self.end_all(|id| id.serial().is_some(), Ending::Despawned, now);
        self.replicas.retain(|_, replica| replica.end.is_none());
        self.events.hurry(self.events.mark());
        for (&id, replica) in &mut self.replicas {
            replica.states.forget_time();
            self.grants.extend(
                replica
                    .authorship
                    .as_ref()
                    .map(|_| (id, Grant::default(), Stamp::at(self.newest_tick))),
            );
        }
        self.rests = Rests::default();
    }

    pub(super) fn insert(
        &mut self,
        id: NetId,
        kind: TypeIndex,
        parent: Option<NetId>,
        presence: Presence,
        states: States,
        is_granted: bool,
    ) {
        let holder = parent
            .and_then(|parent| self.replicas.get_mut(&parent))
            .filter(|holder| holder.end.is_none());
        let actor = holder.map_or(id, |holder| {
            holder.children.push(id);
            holder.actor
        });
        let (stamp, lanes, parts) = states.newest();
        let (tick, start) = (stamp.tick, stamp.date());
        let spawned = ClientEvent::Spawned { id, parent, tick };
        if is_granted {
            self.hurry(id);
            parent.into_iter().for_each(|parent| self.hurry(parent));
            self.events.push_urgent(spawned)
        } else {
            self.events.push(start, spawned)
        }
        for holder in self.references.holders(id) {
            self.events.push(tick, ClientEvent::Resolved { id: holder, target: id, tick });
        }
        self.references.update(id, self.protocol.schema_at(kind).references(lanes, parts));
        self.replicas.insert(
            id,
            Replica {
                kind,
                states,
                parent,
                actor,
                children: Vec::new(),
                presence,
                authorship: None,
                is_granted,
                mark: if is_granted { 0 } else { self.events.mark() },
                start,
                end: None,
            },
        );
        self.recording.note_spawn(id, &self.replicas[&id]);
    }

    #[inline]
    pub(super) fn update(&mut self, id: NetId, stamp: Stamp, lanes: &[i64], parts: &[Part]) {
        let tick = stamp.tick;
        let Some(replica) =
            self.replicas.get_mut(&id).filter(|replica| tick > replica.states.newest().0.tick)
        else {
            return;
        };
        let (schema, (_, old_lanes, old_parts)) =
            (self.protocol.schema_at(replica.kind), replica.states.newest());
        let mut refers_anew = false;
        let fields = ChangedFields::new(schema, |field| {
            let has_changed = old_lanes[field.lanes.clone()] != lanes[field.lanes.clone()]
                || old_parts[field.parts.clone()] != parts[field.parts.clone()];
            refers_anew |= has_changed && field.has_references;
            has_changed
        });
        if refers_anew {
            self.references.update(id, schema.references(lanes, parts));
        }
        if self.every_update || !fields.is_empty() {
            self.events
                .push(stamp.date().min(tick.into()), ClientEvent::Changed { id, fields, tick });
        }
        replica.states.push(stamp, lanes, parts, self.keep_ticks);
        self.recording.note_state(id, stamp, lanes, parts);
    }

    pub(super) fn set_presence(&mut self, id: NetId, new: Presence, tick: Tick) {
        let Some(replica) = self.replicas.get_mut(&id).filter(|replica| replica.parent.is_none())
        else {
            return;
        };
        let old = std::mem::replace(&mut replica.presence, new);
        self.recording.note(|| Change::Presence { id, presence: new, tick });
        if (old.owned, old.autonomous) != (new.owned, new.autonomous) {
            self.events.push(tick, ClientEvent::RoleChanged { id, tick });
        }
        match (old.out_of_range, new.out_of_range) {
            (false, true) => {
                self.events.push(tick, ClientEvent::Left { id, parent: None, kept: true, tick })
            }
            (true, false) => self.events.push(tick, ClientEvent::Returned { id, tick }),
            _ => {}
        }
    }

    pub(super) fn end_all(&mut self, is_meant: impl Fn(NetId) -> bool, ending: Ending, now: Time) {
        let mut ids: Vec<_> = self.live().map(|(id, _)| id).filter(|&id| is_meant(id)).collect();
        ids.sort_unstable();
        ids.into_iter().for_each(|id| self.end(id, ending, self.newest_tick, now));
    }

    /// Static subobjects of a static actor go with it: they may never have had channels.
    pub(super) fn end(&mut self, id: NetId, ending: Ending, tick: Tick, now: Time) {
        let Some(replica) = self.replicas.get_mut(&id).filter(|replica| replica.end.is_none())
        else {
            return;
        };
        // The states of an object that a client writes may be dated after the tick that ends it.
        let newest = replica.states.newest().0;
        let end = newest.shift.map_or(tick.into(), |_| newest.date().offset(1.0).max(tick.into()));
        // One that this client writes is drawn in the present, and goes at once.
        let end = self.arrivals.latest().filter(|_| replica.is_granted).unwrap_or(end);
        (replica.end, replica.mark) = (Some(end), self.events.mark() + 1);
        let is_urgent = replica.is_granted;
        self.recording.note(|| Change::End { id, ending, tick });
        self.grants
            .extend(replica.authorship.take().map(|_| (id, Grant::default(), Stamp::at(tick))));
        let (parent, children) = (replica.parent, replica.children.clone());
        self.ended.push_back((id, end, now));
        self.references.remove(id);
        self.events.push(
            end,
            match ending {
                Ending::Despawned => ClientEvent::Despawned { id, parent, tick },
                Ending::Left => ClientEvent::Left { id, parent, kept: false, tick },
            },
        );
        if is_urgent {
            self.hurry(id);
        }
        for holder in self.references.holders(id) {
            self.events.push(tick, ClientEvent::Unresolved { id: holder, target: id, tick });
        }
        if let Some(holder) = parent.and_then(|parent| self.replicas.get_mut(&parent)) {
            holder.children.retain(|&child| child != id);
        }
        children
            .into_iter()
            .filter(|child| child.serial().is_none())
            .for_each(|child| self.end(child, ending, tick, now));
    }
}
