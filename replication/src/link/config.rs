use std::time::Duration;

use super::capacity::Capacity;
use crate::base::{
    Error,
    limits::{MAX_PACKET_SIZE, MIN_BUDGET, MIN_SEND_RATE},
};

/// What the states that an end sends are coded against.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Baselines {
    /// States that the peer has acknowledged. A lost packet costs nothing but itself.
    Acknowledged,
    /// The states sent last, on the assumption that they arrive. That takes a fifth to a half fewer
    /// bytes, but a lost packet takes with it all that follow within a round trip, unreliable RPCs
    /// included. The sender then uses acknowledged baselines until the link has been clean for a while.
    Optimistic,
}

/// The most that an end sends on one connection. It covers every byte, the handshake too, and is never
/// exceeded. A plain number converts into bytes per tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Budget {
    /// So many bytes in all of one tick's packets together, at least [`MIN_BUDGET`].
    PerTick(usize),
    /// So many bytes a second, spread evenly over the ticks that send. Each gets at least [`MIN_BUDGET`].
    PerSecond(usize),
    /// No limit. A client that joins is sent all that it should have in one burst.
    Unlimited,
}

impl Budget {
    /// 125,000 bytes a second, or one megabit, which a home connection bears in either direction.
    pub const DEFAULT: Self = Self::PerSecond(125_000);

    /// A low send rate must not turn a rate into bursts that a router would drop.
    const MAX_BURST: usize = 16 * 1024;

    fn per_tick(self, send_rate: f64) -> Option<usize> {
        match self {
            Self::PerTick(bytes) => Some(bytes),
            Self::PerSecond(bytes) => {
                let burst = Self::MAX_BURST.max(bytes / 10);
                Some(((bytes as f64 / send_rate) as usize).clamp(MIN_BUDGET, burst))
            }
            Self::Unlimited => None,
        }
    }
}

/// A number of bytes per tick. `None` is the default.
impl<T: Into<Option<usize>>> From<T> for Budget {
    fn from(bytes_per_tick: T) -> Self {
        bytes_per_tick.into().map_or(Self::DEFAULT, Self::PerTick)
    }
}

/// What one end may send on one connection, and how long it waits for the other.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct ConnectionConfig {
    packet_size: usize,
    budget: Budget,
    send_rate: f64,
    /// What the transport has said that it can carry.
    pub(crate) capacity: Option<Capacity>,
    pub(crate) timeout: Duration,
    pub(super) max_away: Duration,
    pub(crate) reliable: bool,
    baselines: Option<Baselines>,
}

impl ConnectionConfig {
    /// Packets of 1,200 bytes, the [default budget](Budget::DEFAULT), and a time-out of 10 seconds,
    /// on a link that loses packets.
    pub fn new() -> Self {
        Self {
            packet_size: 1200,
            budget: Budget::DEFAULT,
            send_rate: f64::INFINITY,
            capacity: None,
            timeout: Duration::from_secs(10),
            max_away: Duration::from_secs(600),
            reliable: false,
            baselines: None,
        }
    }

    /// The most bytes in a packet, from [`MIN_BUDGET`] to [`MAX_PACKET_SIZE`].
    pub fn packet_size(mut self, bytes: usize) -> Self {
        self.packet_size = bytes;
        self
    }

    /// The most that this end sends: a number of bytes per tick, or any [`Budget`].
    pub fn budget(mut self, budget: impl Into<Budget>) -> Self {
        self.budget = budget.into();
        self
    }

    /// How many times a second this end sends, at least [`MIN_SEND_RATE`]. Unless set, it sends in every
    /// tick. The time between two sends is the nearest whole number of ticks.
    ///
    /// The handshake and other control messages do not wait, and nor do
    /// [urgent](crate::RpcConfig::urgent) RPCs and movement's corrections.
    pub fn send_rate(mut self, per_second: impl Into<f64>) -> Self {
        self.send_rate = per_second.into();
        self
    }

    /// How long the other end may be silent, or leave a packet unacknowledged.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// How long a server keeps a client that is [away](crate::Server::is_away), as a page in a hidden
    /// tab is, before its time-out starts: 10 minutes unless set.
    pub fn max_away(mut self, limit: Duration) -> Self {
        self.max_away = limit;
        self
    }

    /// Says that the transport delivers every packet, in order, so that acknowledgements need no
    /// repeating. Optimistic baselines then cost nothing, and are the default. That is true of TCP,
    /// and not of `tickwire-transport`, which sends datagrams.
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
        Error::check("the send rate", self.send_rate as usize, MIN_SEND_RATE, usize::MAX)?;
        let Budget::PerTick(bytes) = self.budget else { return Ok(()) };
        Error::check("the budget", bytes, MIN_BUDGET, usize::MAX)
    }

    /// The lesser of the game's packet size and the transport's.
    pub(crate) fn max_packet_size(&self) -> usize {
        let transport = self.capacity.map_or(usize::MAX, |capacity| capacity.packet_size);
        self.packet_size.min(transport.max(MIN_BUDGET))
    }

    /// The ticks from one send to the next.
    pub(super) fn send_interval(&self, tick_rate: f64) -> u64 {
        ((tick_rate / self.send_rate).round() as u64).max(1)
    }

    /// The lesser of the game's budget and the transport's, for an end that sends so many times a second.
    pub(crate) fn bytes_per_tick(&self, send_rate: f64) -> Option<usize> {
        let transport = self.capacity.map(|capacity| capacity.bytes_per_tick);
        self.budget.per_tick(send_rate).into_iter().chain(transport).min()
    }
}

impl Default for ConnectionConfig {
    fn default() -> Self {
        Self::new()
    }
}
