/// What a transport can carry, for [`Server::set_capacity`](crate::Server::set_capacity) and
/// [`Client::set_capacity`](crate::Client::set_capacity). The game's own packet size and budget
/// still hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Capacity {
    pub(crate) packet_size: usize,
    pub(crate) bytes_per_tick: usize,
    pub(crate) congested_rate: Option<usize>,
    pub(crate) is_blocked: bool,
}

impl Capacity {
    /// Any packets, and any number of them.
    pub fn new() -> Self {
        Self {
            packet_size: usize::MAX,
            bytes_per_tick: usize::MAX,
            congested_rate: None,
            is_blocked: false,
        }
    }

    /// The most bytes in a packet. Less than [`MIN_BUDGET`](crate::limits::MIN_BUDGET) counts as that.
    pub fn packet_size(self, bytes: usize) -> Self {
        Self { packet_size: bytes, ..self }
    }

    /// The most bytes in a tick.
    pub fn bytes_per_tick(self, bytes: usize) -> Self {
        Self { bytes_per_tick: bytes, ..self }
    }

    /// No room at all, as when a stream is backed up. A server then sends nothing to a client that has
    /// joined, where `bytes_per_tick(0)` still lets its least packets through. Time-outs run on.
    pub fn blocked(self) -> Self {
        Self { bytes_per_tick: 0, is_blocked: true, ..self }
    }

    /// Says that the link is full, and carries about this many bytes in a tick, or with `None` that it
    /// is not. The game gets an event, such as [`ServerEvent::Congested`](crate::ServerEvent::Congested),
    /// when that starts and when it ends.
    pub fn congested(self, bytes_per_tick: Option<usize>) -> Self {
        Self { congested_rate: bytes_per_tick, ..self }
    }
}

impl Default for Capacity {
    fn default() -> Self {
        Self::new()
    }
}
