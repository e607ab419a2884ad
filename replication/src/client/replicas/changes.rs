//! How the replicas come, change and go, and the events that tell of it.

use tickwire_codec::NetId;

use super::{Replica, Replicas};
use crate::{
    base::{LevelId, Tick, TickOffset, Time},
    client::{changes::FieldBits, event::ClientEvent},
    delta::{Action, Entry, Metadata},
    schema::{Part, RowRef, TypeIndex, is_large},
    send::Change,
    timeline::{CompleteTicks, States, Timestamp},
    world::{ActorFlags, CloseReason, Grant, LevelObject},
};

impl Replicas {
    /// Applies an update or an open. Entries that no honest server sends, such as an update of an unknown
    /// actor, do nothing. Nor do those that were on their way when their level was unloaded.
    #[inline]
    pub fn apply(&mut self, entry: &Entry, RowRef { lanes, parts }: RowRef) {
        let &Entry { id, kind, tick, offset, .. } = entry;
        let with_large_values: Option<Vec<Part>> =
            parts.iter().any(|part| is_large(part)).then(|| {
                let resolve = |(index, part): (usize, &Part)| {
                    if is_large(part) { self.large.get(id, index) } else { part.clone() }
                };
                parts.iter().enumerate().map(resolve).collect()
            });
        let parts = with_large_values.as_deref().unwrap_or(parts);
        let Action::Open(metadata) = &entry.action else {
            return self.update(
                id,
                kind,
                Timestamp { offset, ..Timestamp::at(tick) },
                lanes,
                parts,
            );
        };

        let Metadata { flags, parent, grant, teleported, true_until } = **metadata;
        let (timestamp, is_granted) =
            (self.timestamp_of(id, tick, offset, true_until), grant.epoch != 0);
        match self.get(id, None).ok().map(|replica| replica.kind == kind) {
            None if id.serial().is_some() => {
                self.insert(
                    id,
                    kind,
                    parent,
                    flags,
                    States::new(timestamp, lanes, parts),
                    is_granted,
                );
                self.grants.extend(is_granted.then_some((id, grant, timestamp)));
            }
            Some(true) => {
                let was_granted = std::mem::replace(&mut self.replicas[&id].is_granted, is_granted);
                let (replica, is_handover) = (&self.replicas[&id], was_granted && !is_granted);
                let is_back =
                    self.replicas.get(&replica.actor).is_some_and(|actor| actor.flags.out_of_range);
                let timestamp = Timestamp {
                    is_teleport: teleported > Some(replica.states.newest().0.tick),
                    ..timestamp
                };
                self.grants.extend((is_granted || was_granted).then_some((id, grant, timestamp)));
                let is_teleport = timestamp.is_teleport || is_back || is_handover;
                self.update(
                    id,
                    kind,
                    Timestamp { is_teleport, is_handover, ..timestamp },
                    lanes,
                    parts,
                );
                self.set_flags(id, flags, tick);
            }
            _ => {}
        }
    }

    /// Applies a close. A static object that has left stays, without updates.
    pub fn close(&mut self, id: NetId, reason: CloseReason, tick: Tick, now: Time) {
        if reason == CloseReason::Left && id.serial().is_none() && self.get(id, None).is_ok() {
            self.grants.push((id, Grant::default(), Timestamp::at(tick)));
            self.set_flags(id, ActorFlags { out_of_range: true, ..ActorFlags::default() }, tick);
        } else {
            self.end(id, reason, tick, now);
        }
    }

    /// A row that stopped being true before it was sent gets the last tick at which it was.
    fn timestamp_of(
        &self,
        id: NetId,
        sent: Tick,
        offset: Option<TickOffset>,
        true_until: Option<Tick>,
    ) -> Timestamp {
        let Some(true_until) = true_until else {
            return Timestamp { offset, ..Timestamp::at(sent) };
        };
        let newest = self.get(id, None).map(|replica| replica.states.newest().0.tick + 1);
        let tick = true_until.max(newest.unwrap_or_default()).min(sent);
        Timestamp {
            offset: offset.map(|_| TickOffset::between(tick, TickOffset::apply(sent, offset))),
            ..Timestamp::at(tick)
        }
    }

    pub fn load_level(&mut self, objects: &[LevelObject]) {
        for LevelObject { id, parent, kind, row, .. } in objects {
            self.insert(
                *id,
                *kind,
                *parent,
                ActorFlags::default(),
                States::new(Timestamp::default(), &row.lanes, &row.parts),
                false,
            );
        }
    }

    pub fn unload_level(&mut self, level: LevelId, now: Time) {
        self.end_all(|id| LevelId::of(id) == Some(level), CloseReason::Left, now);
    }

    /// Despawns all that was spawned, because what the client holds cannot be trusted.
    pub fn restart(&mut self, now: Time) {
        self.end_all(|id| id.serial().is_some(), CloseReason::Despawned, now);
        self.replicas.retain(|_, replica| replica.end.is_none());
        self.events.hurry(self.events.mark());
        for (&id, replica) in &mut self.replicas {
            replica.states.forget_time();
            self.grants.extend(
                replica
                    .authorship
                    .as_ref()
                    .map(|_| (id, Grant::default(), Timestamp::at(self.newest_tick))),
            );
        }
        self.complete_ticks = CompleteTicks::default();
    }

    pub(super) fn insert(
        &mut self,
        id: NetId,
        kind: TypeIndex,
        parent: Option<NetId>,
        flags: ActorFlags,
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
        let (timestamp, lanes, parts) = states.newest();
        let (tick, start) = (timestamp.tick, timestamp.moment());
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
                flags,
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
    pub(super) fn update(
        &mut self,
        id: NetId,
        kind: TypeIndex,
        timestamp: Timestamp,
        lanes: &[i64],
        parts: &[Part],
    ) {
        let tick = timestamp.tick;
        let Some(replica) = self.replicas.get_mut(&id).filter(|replica| {
            replica.end.is_none() && replica.kind == kind && tick > replica.states.newest().0.tick
        }) else {
            return;
        };
        let (schema, (_, old_lanes, old_parts)) =
            (self.protocol.schema_at(replica.kind), replica.states.newest());
        let fields = FieldBits::changed(
            schema,
            RowRef { lanes: old_lanes, parts: old_parts },
            RowRef { lanes, parts },
        );
        if schema.has_references()
            && schema
                .fields()
                .iter()
                .enumerate()
                .any(|(index, field)| field.has_references && fields.contains(index))
        {
            self.references.update(id, schema.references(lanes, parts));
        }
        if self.every_update || !fields.is_empty() {
            self.events.push_change(timestamp.moment().min(tick.into()), id, kind, fields, tick);
        }
        replica.states.push(timestamp, lanes, parts, self.keep_ticks);
        self.recording.note_state(id, timestamp, lanes, parts);
    }

    pub(super) fn set_flags(&mut self, id: NetId, new: ActorFlags, tick: Tick) {
        let Some(replica) = self.replicas.get_mut(&id).filter(|replica| replica.parent.is_none())
        else {
            return;
        };
        let old = std::mem::replace(&mut replica.flags, new);
        self.recording.note(|| Change::Flags { id, flags: new, tick });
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

    pub(super) fn end_all(
        &mut self,
        is_meant: impl Fn(NetId) -> bool,
        reason: CloseReason,
        now: Time,
    ) {
        let mut ids: Vec<_> = self.live().map(|(id, _)| id).filter(|&id| is_meant(id)).collect();
        ids.sort_unstable();
        ids.into_iter().for_each(|id| self.end(id, reason, self.newest_tick, now));
    }

    /// Static subobjects of a static actor go with it: they may never have had channels.
    pub(super) fn end(&mut self, id: NetId, reason: CloseReason, tick: Tick, now: Time) {
        let Some(replica) = self.replicas.get_mut(&id).filter(|replica| replica.end.is_none())
        else {
            return;
        };
        // The states of an object that a client writes may be dated after the tick that ends it.
        let newest = replica.states.newest().0;
        let end =
            newest.offset.map_or(tick.into(), |_| newest.moment().offset(1.0).max(tick.into()));
        // One that this client writes is drawn in the present, and goes at once.
        let end = self.arrivals.latest().filter(|_| replica.is_granted).unwrap_or(end);
        (replica.end, replica.mark) = (Some(end), self.events.mark() + 1);
        let is_urgent = replica.is_granted;
        self.recording.note(|| Change::End { id, reason, tick });
        self.grants
            .extend(replica.authorship.take().map(|_| (id, Grant::default(), Timestamp::at(tick))));
        let (parent, children) = (replica.parent, replica.children.clone());
        self.ended.push_back((id, end, now));
        self.references.remove(id);
        self.events.push(
            end,
            match reason {
                CloseReason::Despawned => ClientEvent::Despawned { id, parent, tick },
                CloseReason::Left => ClientEvent::Left { id, parent, kept: false, tick },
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
            .for_each(|child| self.end(child, reason, tick, now));
    }
}
