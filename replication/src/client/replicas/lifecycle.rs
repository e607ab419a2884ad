//! How replicas are spawned, updated and ended, and the events that tell the game of it.

use tickwire_codec::NetId;

use super::Replicas;
use crate::{
    base::{LevelId, Tick, TickOffset, Time},
    client::{changed_fields::FieldBits, event::ClientEvent, replica::Replica},
    delta::{Action, Entry, Metadata},
    schema::{Protocol, RowRef, TypeIndex},
    send::{Change, Identity},
    timeline::{CompleteTicks, States, Timestamp},
    world::{ActorFlags, CloseReason, Grant, LevelObject},
};

impl Replicas {
    /// Applies an update or an open. Entries that no honest server sends, such as an update of an unknown
    /// actor, do nothing. Nor do those that were on their way when their level was unloaded.
    #[inline]
    pub fn apply(&mut self, entry: &Entry, row: RowRef) {
        let &Entry { id, kind, tick, offset, .. } = entry;
        let resolved = self.large_values.resolve(id, row.parts);
        let row = RowRef { parts: resolved.as_deref().unwrap_or(row.parts), ..row };
        match &entry.action {
            Action::Open(metadata) => self.open(entry, metadata, row),
            _ => self.update(id, kind, Timestamp { offset, ..Timestamp::at(tick) }, row),
        }
    }

    /// An open spawns an object, or brings new metadata for one that the client has.
    fn open(&mut self, entry: &Entry, metadata: &Metadata, row: RowRef) {
        let &Entry { id, kind, tick, .. } = entry;
        let &Metadata { flags, parent, grant, teleported, true_until } = metadata;
        let (mut timestamp, is_granted) = (self.timestamp_of(entry, true_until), grant.epoch != 0);
        let Some(replica) = self.get_mut(id) else {
            if id.serial().is_some() {
                self.spawn(id, Identity { kind, parent, flags }, timestamp, row, is_granted);
                self.grants.extend(is_granted.then_some((id, grant, timestamp)));
            }
            return;
        };
        if replica.kind != kind {
            return;
        }
        let was_granted = std::mem::replace(&mut replica.is_granted, is_granted);
        timestamp.is_teleport = teleported > Some(replica.newest_timestamp().tick);
        let actor = replica.actor;
        self.grants.extend((is_granted || was_granted).then_some((id, grant, timestamp)));

        let has_returned = self.replicas.get(&actor).is_some_and(|actor| actor.flags.out_of_range);
        timestamp.is_handover = was_granted && !is_granted;
        timestamp.is_teleport |= has_returned || timestamp.is_handover;
        self.update(id, kind, timestamp, row);
        self.set_flags(id, flags, tick);
    }

    /// Applies a close. A static object that has left stays, without updates.
    pub fn close(&mut self, id: NetId, reason: CloseReason, tick: Tick, now: Time) {
        if reason == CloseReason::Left && id.serial().is_none() && self.get(id).is_ok() {
            self.grants.push(revoked(id, tick));
            self.set_flags(id, ActorFlags { out_of_range: true, ..ActorFlags::default() }, tick);
        } else {
            self.end(id, reason, tick, now);
        }
    }

    /// An open's timestamp. A row that stopped being true before it was sent gets the last tick at
    /// which it was.
    fn timestamp_of(&self, entry: &Entry, true_until: Option<Tick>) -> Timestamp {
        let &Entry { id, tick: sent, offset, .. } = entry;
        let Some(true_until) = true_until else {
            return Timestamp { offset, ..Timestamp::at(sent) };
        };
        let earliest = self.get(id).map(|replica| replica.newest_timestamp().tick + 1);
        let tick = true_until.max(earliest.unwrap_or_default()).min(sent);
        let offset = offset.map(|_| TickOffset::between(tick, TickOffset::apply(sent, offset)));
        Timestamp { offset, ..Timestamp::at(tick) }
    }

    pub fn load_level(&mut self, objects: &[LevelObject]) {
        for &LevelObject { id, parent, kind, ref row, .. } in objects {
            let identity = Identity { kind, parent, flags: ActorFlags::default() };
            self.spawn(id, identity, Timestamp::default(), row.as_ref(), false);
        }
    }

    /// Changes to the server's protocol, before joining. The static objects become `objects`, and the game
    /// hears only of those that are not among them.
    pub fn adopt(&mut self, protocol: &Protocol, objects: &[LevelObject]) {
        let (old, events) = (std::mem::take(&mut self.replicas), std::mem::take(&mut self.events));
        let old_protocol = std::mem::replace(&mut self.protocol, protocol.clone());
        (self.references, self.ended) = Default::default();
        self.recording.record(|| Change::Adopted(protocol.clone()));
        self.load_level(objects);
        self.events = events;
        for (id, Replica { kind, parent, last_event, .. }) in
            old.into_iter().filter(|(_, it)| it.is_live())
        {
            match self.replicas.get_mut(&id) {
                Some(replica) => replica.last_event = last_event,
                None => {
                    let (tick, schema) = (Tick::default(), old_protocol.schema_at(kind).clone());
                    self.events
                        .push(tick, ClientEvent::Left { id, schema, parent, kept: false, tick });
                }
            }
        }
    }

    pub fn unload_level(&mut self, level: LevelId, now: Time) {
        self.end_all(|id| LevelId::of(id) == Some(level), CloseReason::Left, now);
    }

    /// Despawns all but the static objects, because history has restarted and they cannot be trusted.
    pub fn restart(&mut self, now: Time) {
        self.end_all(|id| id.serial().is_some(), CloseReason::Despawned, now);
        self.replicas.retain(|_, replica| replica.is_live());
        self.events.flush_to(self.events.last_number());
        for (&id, replica) in &mut self.replicas {
            replica.states.forget_time();
            self.grants.extend(replica.authority.as_ref().map(|_| revoked(id, self.newest_tick)));
        }
        self.complete_ticks = CompleteTicks::default();
    }

    /// Adds a replica. If it `is_granted` to this client, its event does not wait for render time.
    pub fn spawn(
        &mut self,
        id: NetId,
        identity: Identity,
        timestamp: Timestamp,
        row: RowRef,
        is_granted: bool,
    ) {
        let Identity { kind, parent, flags } = identity;
        let actor = parent.and_then(|parent| self.get_mut(parent)).map_or(id, |parent| {
            parent.children.push(id);
            parent.actor
        });
        let (tick, start) = (timestamp.tick, timestamp.moment());
        let schema = self.protocol.schema_at(kind).for_game().clone();
        let spawned = ClientEvent::Spawned { id, schema, parent, tick };
        if is_granted {
            [id].into_iter().chain(parent).for_each(|id| self.flush_events_of(id));
            self.events.push_urgent(spawned)
        } else {
            self.events.push(start, spawned)
        }
        for holder in self.references.holders(id) {
            self.events.push(tick, ClientEvent::Resolved { id: holder, target: id, tick });
        }
        let schema = self.protocol.schema_at(kind);
        self.references.update(id, schema.references(row.lanes, row.parts));
        let mut states = States::new(timestamp, row.lanes, row.parts);
        if schema.maps_parts() {
            states.set_own_parts(schema.parts_for_game(row.lanes, row.parts));
        }
        let replica = Replica {
            kind,
            states,
            parent,
            actor,
            children: Vec::new(),
            flags,
            authority: None,
            is_granted,
            last_event: if is_granted { 0 } else { self.events.last_number() },
            start,
            end: None,
        };
        self.replicas.insert(id, replica);
        self.recording.record(|| Change::Spawn { id, identity, timestamp, row: row.to_row() });
    }

    /// Adds a state to a live replica of this type, unless it has a newer one.
    #[inline]
    pub fn update(&mut self, id: NetId, kind: TypeIndex, timestamp: Timestamp, row: RowRef) {
        let tick = timestamp.tick;
        let Some(replica) = self.replicas.get_mut(&id).filter(|replica| {
            replica.is_live() && replica.kind == kind && tick > replica.newest_timestamp().tick
        }) else {
            return;
        };
        let schema = self.protocol.schema_at(kind);
        let changed = FieldBits::changed(schema, replica.newest_row(), row);
        let mut fields = schema.fields_for_game().iter().enumerate();
        if schema.has_references()
            && fields.any(|(index, field)| field.has_references && changed.contains(index))
        {
            self.references.update(id, schema.references(row.lanes, row.parts));
        }
        let own_parts = schema.maps_parts().then(|| {
            let mut fields = schema.for_game().fields().iter().enumerate();
            let is_same =
                fields.all(|(index, field)| field.parts.is_empty() || !changed.contains(index));
            let last = replica.states.own_parts(replica.states.len() - 1).filter(|_| is_same);
            last.cloned().or_else(|| schema.parts_for_game(row.lanes, row.parts))
        });
        if self.reports_every_update || !changed.is_empty() {
            self.events.push_change(timestamp.moment().min(tick.into()), id, kind, changed, tick);
        }
        replica.states.push(timestamp, row.lanes, row.parts, self.keep_ticks);
        own_parts.into_iter().for_each(|parts| replica.states.set_own_parts(parts));
        self.recording.record_received(id, timestamp, row);
    }

    /// Only an actor has flags, so this does nothing to a subobject.
    pub fn set_flags(&mut self, id: NetId, flags: ActorFlags, tick: Tick) {
        let Some(actor) = self.get_mut(id).filter(|replica| replica.parent.is_none()) else {
            return;
        };
        let (kind, old) = (actor.kind, std::mem::replace(&mut actor.flags, flags));
        self.recording.record(|| Change::Flags { id, flags, tick });
        ClientEvent::of_flags(id, self.protocol.schema_at(kind), old, flags, tick)
            .for_each(|event| self.events.push(tick, event));
    }

    fn end_all(&mut self, is_chosen: impl Fn(NetId) -> bool, reason: CloseReason, now: Time) {
        let mut ids: Vec<_> = self.live().map(|(id, _)| id).filter(|&id| is_chosen(id)).collect();
        ids.sort_unstable();
        ids.into_iter().for_each(|id| self.end(id, reason, self.newest_tick, now));
    }

    /// Ends a replica, and with it its static subobjects, which may never have had channels to close.
    pub fn end(&mut self, id: NetId, reason: CloseReason, tick: Tick, now: Time) {
        let Some(replica) = self.replicas.get_mut(&id).filter(|replica| replica.is_live()) else {
            return;
        };
        let (newest, is_granted) = (replica.newest_timestamp(), replica.is_granted);
        let end = match self.arrivals.latest() {
            // An object that this client writes is drawn in the present, and goes at once.
            Some(latest) if is_granted => latest,
            // The states that another client wrote may have timestamps after the tick that ends them.
            _ if newest.offset.is_some() => newest.moment().offset(1.0).max(tick.into()),
            _ => tick.into(),
        };
        let (parent, children) = (replica.parent, replica.children.clone());
        let schema = self.protocol.schema_at(replica.kind).for_game().clone();
        let event = match reason {
            CloseReason::Despawned => ClientEvent::Despawned { id, schema, parent, tick },
            CloseReason::Left => ClientEvent::Left { id, schema, parent, kept: false, tick },
        };
        self.events.push(end, event);
        (replica.end, replica.last_event) = (Some(end), self.events.last_number());
        self.grants.extend(replica.authority.take().map(|_| revoked(id, tick)));
        if is_granted {
            self.flush_events_of(id);
        }
        self.recording.record(|| Change::End { id, reason, tick });
        self.ended.push_back((id, end, now));
        self.references.remove(id);
        for holder in self.references.holders(id) {
            self.events.push(tick, ClientEvent::Unresolved { id: holder, target: id, tick });
        }
        if let Some(parent) = parent.and_then(|parent| self.replicas.get_mut(&parent)) {
            parent.children.retain(|&child| child != id);
        }
        for child in children.into_iter().filter(|child| child.serial().is_none()) {
            self.end(child, reason, tick, now);
        }
    }
}

/// The entry in [`Replicas::grants`] that takes an object's grant away.
fn revoked(id: NetId, tick: Tick) -> (NetId, Grant, Timestamp) {
    (id, Grant::default(), Timestamp::at(tick))
}
