/// What a transport can carry, for [`Server::set_capacity`](crate::Server::set_capacity) and
/// [`Client::set_capacity`](crate::Client::set_capacity). The game's own packet size and budget
/// still hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Capacity {
    pub(crate) packet_size: usize,
    pub(crate) bytes_per_tick: usize,
    pub(crate) congested_rate: Option<usize>,
}

impl Capacity {
    /// Any packets, and any number of them.
    pub fn new() -> Self {
        Self { packet_size: usize::MAX, bytes_per_tick: usize::MAX, congested_rate: None }
    }

    /// The most bytes in a packet. Less than [`MIN_BUDGET`](crate::limits::MIN_BUDGET) counts as that.
    pub fn packet_size(self, bytes: usize) -> Self {
        Self { packet_size: bytes, ..self }
    }

    /// The most bytes in a tick.
    pub fn bytes_per_tick(self, bytes: usize) -> Self {
        Self { bytes_per_tick: bytes, ..self }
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
