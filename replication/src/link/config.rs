use std::time::Duration;

use crate::{
    Error,
    limits::{MAX_PACKET_SIZE, MIN_BUDGET},
};

/// What the states that an end sends are coded against.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Baselines {
    /// States that the peer has acknowledged. A lost packet costs nothing but itself.
    Acknowledged,
    /// The states sent last, on the assumption that they arrive. That takes a fifth to a half fewer
    /// bytes, but a lost packet takes with it all that follow within a round trip, unreliable calls
    /// included. The sender then uses acknowledged baselines until the link has been clean for a while.
    Optimistic,
}

/// What one end may send on one connection, and how long it waits for the other.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct ConnectionConfig {
    /// This and the budget are the lesser of the game's limit and the transport's.
    pub(crate) packet_size: usize,
    pub(crate) budget: Option<usize>,
    game: Limits,
    transport: Limits,
    pub(crate) timeout: Duration,
    pub(crate) reliable: bool,
    baselines: Option<Baselines>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Limits {
    packet_size: usize,
    budget: Option<usize>,
}

impl ConnectionConfig {
    /// Packets of 1,200 bytes, no budget, and a time-out of 10 seconds, on a link that loses packets.
    pub fn new() -> Self {
        let game = Limits { packet_size: 1200, budget: None };
        Self {
            packet_size: game.packet_size,
            budget: game.budget,
            game,
            transport: Limits { packet_size: usize::MAX, budget: None },
            timeout: Duration::from_secs(10),
            reliable: false,
            baselines: None,
        }
    }

    /// The most bytes in a packet, from [`MIN_BUDGET`] to [`MAX_PACKET_SIZE`].
    pub fn packet_size(mut self, bytes: usize) -> Self {
        self.game.packet_size = bytes;
        self.combine()
    }

    /// The most bytes in all of one tick's packets together, at least [`MIN_BUDGET`]. It covers
    /// everything, the handshake too, and is never exceeded.
    pub fn budget(mut self, bytes_per_tick: impl Into<Option<usize>>) -> Self {
        self.game.budget = bytes_per_tick.into();
        self.combine()
    }

    /// How long the other end may be silent, or leave a packet unacknowledged.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// Says that the transport delivers every packet, in order, so that acknowledgements need no
    /// repeating. Optimistic baselines then cost nothing, and are the default.
    pub fn reliable(mut self, reliable: bool) -> Self {
        self.reliable = reliable;
        self
    }

    /// What this end's states are coded against. The peer needs no matching setting. The default is
    /// [`Acknowledged`](Baselines::Acknowledged), unless the transport is [reliable](Self::reliable).
    pub fn baselines(mut self, baselines: Baselines) -> Self {
        self.baselines = Some(baselines);
        self
    }

    pub(super) fn is_optimistic(&self) -> bool {
        self.baselines.map_or(self.reliable, |baselines| baselines == Baselines::Optimistic)
    }

    /// Whether the settings are within their limits, for a transport to ask before any peer comes.
    pub fn check(&self) -> Result<(), Error> {
        Error::check("the packet size", self.packet_size, MIN_BUDGET, MAX_PACKET_SIZE)?;
        Error::check("the budget", self.budget.unwrap_or(MIN_BUDGET), MIN_BUDGET, usize::MAX)
    }

    pub(crate) fn room(mut self, packet_size: usize, bytes_per_tick: usize) -> Self {
        self.transport =
            Limits { packet_size: packet_size.max(MIN_BUDGET), budget: Some(bytes_per_tick) };
        self.combine()
    }

    fn combine(mut self) -> Self {
        self.packet_size = self.game.packet_size.min(self.transport.packet_size);
        self.budget = self.game.budget.into_iter().chain(self.transport.budget).min();
        self
    }
}

impl Default for ConnectionConfig {
    fn default() -> Self {
        Self::new()
    }
}
