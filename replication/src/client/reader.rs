//! Reads the sections of the server's packets, and applies them to the replicas.

use smallvec::SmallVec;

use super::{event::ClientEvent, replicas::Replicas};
use crate::{
    base::{
        Moment, PacketError, PacketNumber, Tick, Time,
        limits::{MAX_ACTORS, MAX_EVENTS},
        require,
    },
    delta::{Action, Entry, StateReceiver},
    entropy::RangeDecoder,
    link::{Header, PacketReader, Sections},
    messages::{Chunk, Control, Inbound, Inbox, SectionSet},
    schema::Protocol,
    timeline::Playout,
};

/// So many replicas are fetched into the cache together before they are updated.
const PREFETCHED: usize = 32;

/// The parts of a client that a packet changes, borrowed while the link reads one.
pub(super) struct FromServer<'a> {
    pub protocol: &'a Protocol,
    pub control: &'a mut Control,
    pub state: &'a mut StateReceiver,
    pub inbox: &'a mut Inbox,
    pub sections: &'a mut SectionSet,
    pub replicas: &'a mut Replicas,
    pub playout: &'a mut Playout,
    pub now: Time,
    /// Unless the client has joined, a packet is read to keep history, but changes no replica.
    pub is_joined: bool,
    /// What was wrong with a large value, which shows only once it is whole.
    pub violation: Option<PacketError>,
}

impl PacketReader for FromServer<'_> {
    fn begin(&mut self, confirmed: PacketNumber, restarts: bool) -> u64 {
        self.state.begin(confirmed, restarts)
    }

    fn stage(&mut self, header: &Header, decoder: &mut RangeDecoder) -> Result<(), PacketError> {
        let (sections, tick) = (header.sections, header.tick.unwrap_or_default());
        let has_room =
            sections.is_within(Sections::CONTROL) || self.replicas.events.len() < MAX_EVENTS;
        require(has_room, "must wait until the game has taken its events")?;
        if sections.has(Sections::CONTROL) {
            self.control.stage(decoder)?;
        }
        if sections.has(Sections::STATE) {
            require(self.replicas.count() <= 2 * MAX_ACTORS, "has more actors than a world can")?;
            self.state.stage(header, decoder)?;
        }
        if sections.has(Sections::MESSAGES) {
            self.inbox.stage(tick, decoder)?;
        }
        if sections.has(Sections::REGISTERED) {
            self.sections.stage(tick, decoder)?;
        }
        Ok(())
    }

    fn commit(&mut self, header: &Header, arrived: Time, unbroken: bool) {
        let (replicas, staged) = (&mut *self.replicas, self.state.staged());
        let last_tick = replicas.newest_tick;
        if let Some(tick) = header.tick {
            if let Some(seconds) = self.playout.observe(tick, arrived, self.now) {
                tracing::warn!(seconds, "the estimate of the server's clock has jumped");
                replicas.events.push_urgent(ClientEvent::ClockJumped { seconds, tick });
            }
            let render_time = self.playout.render_time(self.now).unwrap_or_default();
            replicas.arrivals.push(tick, render_time, self.protocol.tick_rate());
            replicas.newest_tick = tick;
        }
        if self.is_joined {
            replicas.recording.advance(replicas.newest_tick, self.protocol.tick_rate());
            if self.state.is_restarting() {
                replicas.restart(arrived);
            }
            for entries in staged.chunks(PREFETCHED) {
                entries.iter().for_each(|entry| replicas.prefetch(entry.id));
                for entry in entries.iter().filter(|entry| !entry.is_close()) {
                    replicas.apply(entry, self.state.row(entry));
                }
            }
            if let Some(start) = needed_from(replicas, staged, last_tick) {
                self.playout.observe_needed(start, self.now);
            }
            if header.was_idle && unbroken {
                replicas.mark_complete(Tick::new(replicas.newest_tick.get().saturating_sub(1)));
            }
            if header.caught_up && unbroken {
                replicas.mark_complete(replicas.newest_tick);
            }
        }
        for inbound in self.inbox.commit().filter(|_| self.is_joined) {
            match inbound {
                Inbound::Chunk(bytes) if self.violation.is_none() => {
                    self.violation = Chunk::read(&bytes)
                        .and_then(|chunk| replicas.large_values.apply(chunk))
                        .err();
                }
                // An unreliable RPC can overtake its actor's spawn, or fall behind its despawn.
                Inbound::Rpc(rpc, tick)
                    if rpc.kind(self.protocol).config.reliable
                        || rpc.target.is_none_or(|id| replicas.get(id).is_ok()) =>
                {
                    replicas.push_rpc(rpc, tick)
                }
                _ => {}
            }
        }
        // Closes come last, so that an RPC made just before a despawn still finds its actor.
        for entry in staged.iter().filter(|_| self.is_joined) {
            if let Action::Close(reason) = entry.action {
                replicas.close(entry.id, reason, entry.tick, arrived);
            }
        }
        self.control.commit_received();
        self.sections.commit_received(arrived);
        self.state.commit();
    }

    fn abort(&mut self) {
        self.control.abort();
        self.state.abort();
        self.inbox.abort();
        self.sections.abort();
    }
}

/// The render time from which a packet's typical update was needed: the median of a few of them. An
/// object with a tolerance is meant to be extrapolated, and needs only that packets come in time.
fn needed_from(replicas: &Replicas, entries: &[Entry], last_tick: Tick) -> Option<Moment> {
    const SAMPLED: usize = 5;
    let mut starts: SmallVec<[Moment; SAMPLED]> = (entries.iter())
        .step_by(entries.len().div_ceil(SAMPLED).max(1))
        .filter(|entry| !entry.is_close())
        .filter_map(|entry| {
            let replica = replicas.get(entry.id).ok().filter(|it| it.authority.is_none())?;
            let timeline = replicas.timeline(replica);
            let start = timeline.needed_from()?;
            Some(if timeline.schema.has_tolerance() { start.max(last_tick.into()) } else { start })
        })
        .collect();
    starts.sort_unstable();
    starts.get(starts.len() / 2).copied()
}
