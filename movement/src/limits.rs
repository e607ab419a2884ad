//! The fixed bounds of movement. A later release may raise them.

use std::time::Duration;

/// The most bytes in an input that has a string or a list in it.
pub const MAX_INPUT_BYTES: usize = 1024;

/// The most bytes in an encoded state, or in an encoded event.
pub const MAX_STATE_BYTES: usize = 16 * 1024;

/// A client that has this long of unanswered moves makes no more until it is answered.
pub const MAX_UNANSWERED: Duration = Duration::from_secs(2);

/// How far a move's tick may be behind the server's when it runs.
pub const MAX_TICK_LAG: Duration = Duration::from_millis(1500);

/// How far a move's tick may be ahead of the server's when it runs.
pub const MAX_TICK_LEAD: Duration = Duration::from_millis(250);

/// The most events that wait for the game on either end. Beyond it the oldest are dropped, which
/// is an error in a game that takes events.
pub const MAX_EVENTS: usize = 65_536;

/// The most bytes of answers that wait for a client to acknowledge them. Beyond it that client is
/// not sent its events, and cancels them.
pub const MAX_ANSWER_BACKLOG: usize = 256 * 1024;

/// The most packets that carry a move before any of them is acknowledged or lost.
pub const MAX_COPIES: u8 = 16;

/// The longest chain of parents above an attached actor. With a longer one, or a loop, it is nowhere.
pub const MAX_ATTACHMENT_DEPTH: usize = 4;

/// The most bodies that one client of a rollback predicts, new spawns included.
pub const MAX_PREDICTED_BODIES: usize = tickwire_replication::limits::MAX_PREDICTED;

/// The most that a rollback's [`max_prediction`](crate::rollback::Rollback::max_prediction) can be.
pub const MAX_PREDICTION: Duration = Duration::from_millis(600);

/// A rollback client that is this far ahead of its newest confirmed tick waits for the server.
pub const MAX_REPLAY: Duration = Duration::from_secs(1);

/// How far ahead of the server's tick a rollback's input may be when it arrives.
pub const MAX_INPUT_LEAD: Duration = Duration::from_secs(2);

/// How late a press may reach a rollback's server, and still happen.
pub const MAX_PRESS_DELAY: Duration = Duration::from_millis(500);
