//! A client whose copies come from a capture, and whose render time is set from outside.

use foldhash::HashMap;
use tickwire_codec::NetId;

use super::{Replica, Replicas};
use crate::{
    base::{ClientId, Moment, Tick, Time},
    client::{
        changes::{ChangedFields, FieldBits},
        config::ClientConfig,
        end::{Client, Phase},
        event::ClientEvent,
        events::Events,
    },
    messages::Rpc,
    schema::{Protocol, Row, RowRef},
    send::{Change, Identity},
    timeline::States,
};

/// What has ended is forgotten by the playhead, not by the game's clock.
const NEVER: Time = Time::from_nanos(u64::MAX);

/// What the game had been told of the world before a jump.
pub(crate) struct SeekStart {
    events: Events,
    playhead: Moment,
    /// Parents first.
    objects: Vec<(NetId, Identity, Row)>,
}

impl Client {
    /// `config` has no login, and a connection's default settings.
    pub(crate) fn replaying(protocol: &Protocol, config: &ClientConfig, playhead: Moment) -> Self {
        let mut client = Self::new(Time::ZERO, protocol, config.clone())
            .expect("the default settings are within their limits");
        (client.phase, client.replicas.playhead) = (Phase::Closed, Some(playhead));
        client
    }

    pub(crate) fn waiting_events(&self) -> usize {
        self.replicas.events.len()
    }

    /// For events that nobody is to hear of.
    pub(crate) fn discard_events(&mut self) {
        self.replicas.events = Events::default();
    }

    pub(crate) fn report_connected(&mut self, client: ClientId, tick: Tick) {
        self.replicas.events.push_urgent(ClientEvent::Connected { client, tick });
    }

    pub(crate) fn set_playhead(&mut self, playhead: Moment) {
        let replicas = &mut self.replicas;
        replicas.playhead = Some(playhead);
        let keep = replicas.keep_ticks as f64;
        // An end that is dated far ahead must not hold up those behind it.
        let latest = Moment::from(replicas.newest_tick).offset(keep + self.protocol.tick_rate());
        while let Some(&(id, end, _)) = replicas
            .ended
            .front()
            .filter(|&&(_, end, _)| playhead.ticks_since(end) > keep || end > latest)
        {
            replicas.ended.pop_front();
            if replicas.replicas.get(&id).is_some_and(|replica| replica.end == Some(end)) {
                replicas.replicas.swap_remove(&id);
            }
        }
    }

    /// `lead` is by how many ticks a change is read before the playhead reaches it.
    pub(crate) fn replay(&mut self, change: Change, lead: u64) {
        let replicas = &mut self.replicas;
        match change {
            Change::Joined(_) => {}
            Change::Tick(tick) => {
                let came = Tick::new(tick.get().saturating_sub(lead));
                replicas.arrivals.push(tick, came.into(), self.protocol.tick_rate());
                replicas.newest_tick = tick;
            }
            Change::Spawn { id, identity: Identity { kind, parent, flags }, timestamp, row } => {
                let states = States::new(timestamp, &row.lanes, &row.parts);
                replicas.insert(id, kind, parent, flags, states, false);
            }
            // A static subobject ends with its parent, whatever the capture goes on to say of it.
            Change::Flags { id, .. } if replicas.get(id, None).is_err() => {}
            Change::State { id, timestamp, row } => {
                if let Ok(kind) = replicas.get(id, None).map(|replica| replica.kind) {
                    replicas.update(id, kind, timestamp, &row.lanes, &row.parts);
                }
            }
            Change::Flags { id, flags, tick } => replicas.set_flags(id, flags, tick),
            Change::End { id, reason, tick } => replicas.end(id, reason, tick, NEVER),
            Change::Rpc { call, tick } => {
                let due = replicas.due(call.target, tick);
                let rpc = Rpc { protocol: self.protocol.clone(), message: call };
                replicas.events.push(due, ClientEvent::Rpc { rpc, tick });
            }
            Change::Complete(tick) => replicas.mark_complete(tick),
        }
    }

    /// Starts a jump, during which events mean nothing.
    pub(crate) fn begin_seek(&mut self) -> SeekStart {
        let remember = |(id, replica): (NetId, &Replica)| {
            let (Replica { kind, parent, flags, .. }, (_, lanes, parts)) =
                (replica, replica.states.newest());
            let row = Row { lanes: lanes.to_vec(), parts: parts.to_vec() };
            (id, Identity { kind: *kind, parent: *parent, flags: *flags }, row)
        };
        SeekStart {
            objects: self.replicas.parents_first().into_iter().map(remember).collect(),
            playhead: self.replicas.playhead.unwrap_or_default(),
            events: std::mem::take(&mut self.replicas.events),
        }
    }

    pub(crate) fn forget_world(&mut self, config: &ClientConfig) {
        self.replicas =
            Replicas { playhead: self.replicas.playhead, ..Replicas::new(&self.protocol, config) };
    }

    /// Ends a jump with the events that take the game from what it knew to what there is.
    pub(crate) fn end_seek(&mut self, mut departure: SeekStart) {
        let playhead = self.replicas.playhead.unwrap_or_default();
        let (tick, mut events) = (playhead.tick(), Events::default());
        // The difference is from the world with these, but calls are of the time that was left.
        while let Some(event) = departure.events.pop(None, &self.protocol) {
            if !matches!(event, ClientEvent::Rpc { .. }) {
                events.push_urgent(event);
            }
        }
        let seconds = playhead.ticks_since(departure.playhead) / self.protocol.tick_rate();
        if seconds != 0.0 {
            events.push_urgent(ClientEvent::ClockJumped { seconds, tick });
        }
        self.replicas.differences(&departure.objects, tick, |event| events.push_urgent(event));
        self.replicas.events = events;
    }
}

impl Replicas {
    fn differences(
        &self,
        before: &[(NetId, Identity, Row)],
        tick: Tick,
        mut tell: impl FnMut(ClientEvent),
    ) {
        let mut stayed = HashMap::default();
        for (id, identity, row) in before {
            if self.get(*id, None).is_ok_and(|replica| replica.kind == identity.kind) {
                stayed.insert(*id, (identity.flags, row));
            } else {
                tell(ClientEvent::Left { id: *id, parent: identity.parent, kept: false, tick });
            }
        }
        let live = self.parents_first();
        for &(id, replica) in &live {
            let Some(&(old, row)) = stayed.get(&id) else {
                tell(ClientEvent::Spawned { id, parent: replica.parent, tick });
                continue;
            };
            let (new, (_, lanes, parts)) = (replica.flags, replica.states.newest());
            let schema = self.protocol.schema_at(replica.kind);
            let fields = ChangedFields::new(
                schema,
                FieldBits::changed(schema, row.as_ref(), RowRef { lanes, parts }),
            );
            if !fields.is_empty() {
                tell(ClientEvent::Changed { id, fields, tick });
            }
            if (old.owned, old.autonomous) != (new.owned, new.autonomous) {
                tell(ClientEvent::RoleChanged { id, tick });
            }
            match (old.out_of_range, new.out_of_range) {
                (false, true) => tell(ClientEvent::Left { id, parent: None, kept: true, tick }),
                (true, false) => tell(ClientEvent::Returned { id, tick }),
                _ => {}
            }
        }
        let holders = |target| self.references.holders(target).filter(|id| stayed.contains_key(id));
        for &(target, ..) in before.iter().filter(|(id, ..)| !stayed.contains_key(id)) {
            holders(target).for_each(|id| tell(ClientEvent::Unresolved { id, target, tick }));
        }
        for &(target, _) in live.iter().filter(|(id, _)| !stayed.contains_key(id)) {
            holders(target).for_each(|id| tell(ClientEvent::Resolved { id, target, tick }));
        }
    }
}
