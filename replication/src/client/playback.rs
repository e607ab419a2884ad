//! A client whose replicas come from a capture, and whose render time is the playhead.

use foldhash::HashMap;
use tickwire_codec::NetId;

use super::{
    changed_fields::{ChangedFields, FieldBits},
    config::ClientConfig,
    end::{Client, Phase},
    event::ClientEvent,
    event_queue::EventQueue,
    replicas::Replicas,
};
use crate::{
    base::{Moment, Tick, Time},
    schema::{Protocol, Row},
    send::{Change, Identity},
};

/// What the game had been told of the world before a seek.
pub(crate) struct SeekStart {
    /// The events that it had yet to take.
    events: EventQueue,
    playhead: Moment,
    /// The live objects, parents first.
    objects: Vec<(NetId, Identity, Row)>,
}

impl Client {
    /// `config` must have no login, and a connection's default settings.
    pub(crate) fn replaying(protocol: &Protocol, config: &ClientConfig, playhead: Moment) -> Self {
        let mut client = Self::new(Time::ZERO, protocol, config.clone())
            .expect("the default settings are within their limits");
        (client.phase, client.replicas.playhead) = (Phase::Closed, Some(playhead));
        client
    }

    pub(crate) fn waiting_events(&self) -> usize {
        self.replicas.events.len()
    }

    pub(crate) fn discard_events(&mut self) {
        self.replicas.events = EventQueue::default();
    }

    /// Sets render time, and forgets the replicas that ended too long before it.
    pub(crate) fn set_playhead(&mut self, playhead: Moment) {
        let replicas = &mut self.replicas;
        replicas.playhead = Some(playhead);
        let keep = replicas.keep_ticks as f64;
        // An end with a timestamp far ahead must not hold up those behind it.
        let latest = Moment::from(replicas.newest_tick).offset(keep + self.protocol.tick_rate());
        replicas.forget_ended(|end, _| playhead.ticks_since(end) > keep || end > latest);
    }

    /// Applies a change that was read `look_ahead` ticks before the playhead reaches it.
    pub(crate) fn replay(&mut self, change: Change, look_ahead: u64) {
        /// The arrival time of an end. It is the playhead that expires replicas, not the game's clock.
        const NEVER: Time = Time::from_nanos(u64::MAX);
        let replicas = &mut self.replicas;
        match change {
            Change::Adopted(_) | Change::Joined(_) => {}
            Change::Tick(tick) => {
                let arrived = Tick::new(tick.get().saturating_sub(look_ahead));
                replicas.arrivals.push(tick, arrived.into(), self.protocol.tick_rate());
                replicas.newest_tick = tick;
            }
            Change::Spawn { id, identity, timestamp, row } => {
                replicas.spawn(id, identity, timestamp, row.as_ref(), false)
            }
            Change::State { id, timestamp, row } => {
                // A static subobject ends with its parent, whatever the capture goes on to say of it.
                if let Ok(replica) = replicas.get(id) {
                    replicas.update(id, replica.kind, timestamp, row.as_ref());
                }
            }
            Change::Flags { id, flags, tick } => replicas.set_flags(id, flags, tick),
            Change::End { id, reason, tick } => replicas.end(id, reason, tick, NEVER),
            Change::Rpc { rpc, tick } => replicas.push_rpc(rpc, tick),
            Change::Complete(tick) => replicas.mark_complete(tick),
        }
    }

    /// Starts a seek. The events until its end are not for the game.
    pub(crate) fn begin_seek(&mut self) -> SeekStart {
        let live = self.replicas.parents_first().into_iter();
        SeekStart {
            objects: live.map(|(id, it)| (id, it.identity(), it.newest_row().to_row())).collect(),
            playhead: self.replicas.playhead.unwrap_or_default(),
            events: std::mem::take(&mut self.replicas.events),
        }
    }

    pub(crate) fn forget_world(&mut self, config: &ClientConfig) {
        let old = std::mem::replace(&mut self.replicas, Replicas::new(&self.protocol, config));
        self.replicas.playhead = old.playhead;
    }

    /// Ends a seek with the events that take the game from what it knew to what there is.
    pub(crate) fn end_seek(&mut self, mut start: SeekStart) {
        let playhead = self.replicas.playhead.unwrap_or_default();
        let (tick, mut events) = (playhead.tick(), EventQueue::default());
        // The differences build on the events not yet taken. Their RPCs belong to the time before.
        while let Some(event) = start.events.pop(None, &self.protocol) {
            if !matches!(event, ClientEvent::Rpc { .. }) {
                events.push_urgent(event);
            }
        }
        let seconds = playhead.ticks_since(start.playhead) / self.protocol.tick_rate();
        if seconds != 0.0 {
            events.push_urgent(ClientEvent::ClockJumped { seconds, tick });
        }
        self.report_differences(&start.objects, tick, |event| events.push_urgent(event));
        self.replicas.events = events;
    }

    fn report_differences(
        &self,
        before: &[(NetId, Identity, Row)],
        tick: Tick,
        mut report: impl FnMut(ClientEvent),
    ) {
        let mut stayed = HashMap::default();
        for &(id, Identity { kind, parent, flags }, ref row) in before {
            if self.replicas.get(id).is_ok_and(|replica| replica.kind == kind) {
                stayed.insert(id, (flags, row));
            } else {
                let schema = self.protocol.schema_at(kind).for_game().clone();
                report(ClientEvent::Left { id, schema, parent, kept: false, tick });
            }
        }
        let live = self.replicas.parents_first();
        for &(id, replica) in &live {
            let schema = self.protocol.schema_at(replica.kind);
            let Some(&(flags, row)) = stayed.get(&id) else {
                let schema = schema.for_game().clone();
                report(ClientEvent::Spawned { id, schema, parent: replica.parent, tick });
                continue;
            };
            let changed = FieldBits::changed(schema, row.as_ref(), replica.newest_row());
            if !changed.is_empty() {
                report(ClientEvent::Changed {
                    id,
                    fields: ChangedFields::new(schema, changed),
                    tick,
                });
            }
            ClientEvent::of_flags(id, schema, flags, replica.flags, tick).for_each(&mut report);
        }
        let references = &self.replicas.references;
        let holders = |target| references.holders(target).filter(|id| stayed.contains_key(id));
        for &(target, ..) in before.iter().filter(|(id, ..)| !stayed.contains_key(id)) {
            holders(target).for_each(|id| report(ClientEvent::Unresolved { id, target, tick }));
        }
        for &(target, _) in live.iter().filter(|(id, _)| !stayed.contains_key(id)) {
            holders(target).for_each(|id| report(ClientEvent::Resolved { id, target, tick }));
        }
    }
}
