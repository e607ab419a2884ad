//! Counts of inputs, replays and corrections.

use std::time::Duration;

use tickwire_replication::codec::DecodeError;

/// How a client's prediction has gone.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct RollbackStats {
    /// The ticks predicted, without replays.
    pub ticks: u64,
    /// The times that the server's bodies or inputs differed from those predicted, which is once in a
    /// frame at most.
    pub replays: u64,
    /// The ticks that were stepped again for those.
    pub replayed_ticks: u64,
    /// The replays that moved the client's own body.
    pub corrections: u64,
    /// By how many ticks the prediction is now ahead of the newest tick that the server has confirmed.
    pub ticks_ahead: u64,
    /// How long an input now waits before it is predicted. It is zero unless the latency is over the
    /// [longest prediction](super::Rollback::max_prediction).
    pub input_delay: Duration,
}

/// What has become of one client's inputs on the server.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct InputStats {
    /// The ticks that had the client's input.
    pub on_time: u64,
    /// The ticks whose input the server had to guess, from the client's first on.
    pub guessed: u64,
    /// The inputs that were ignored: one for a tick that had had one, or for one too far ahead.
    pub discarded: u64,
    /// Why the client's inputs could not be read. An honest client never causes this. Its further
    /// inputs are ignored for as long as its connection lasts.
    pub violation: Option<DecodeError>,
}
