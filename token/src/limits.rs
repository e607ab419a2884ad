//! The limits of tokens and keys.

use std::time::Duration;

/// The longest token, in bytes. It travels as the client's login.
pub const MAX_TOKEN: usize = tickwire_replication::limits::MAX_LOGIN;

/// The longest name of a player, in bytes.
pub const MAX_PLAYER: usize = 256;

/// How far in the future a token may expire. A server remembers each until it does.
pub const MAX_LIFETIME: Duration = Duration::from_secs(24 * 60 * 60);

/// By how much the clocks of the backend and the server may differ.
pub const CLOCK_SKEW: Duration = Duration::from_secs(10);

/// The most public keys of a server. A false token is checked against each.
pub const MAX_KEYS: usize = 16;

/// The most tokens that a server has taken, and that have not expired.
pub const MAX_USED_TOKENS: usize = 1_000_000;
