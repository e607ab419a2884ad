//! The fixed limits. `docs/transport.md` says what happens past each.

use std::time::Duration;

/// The most reads of the socket in one call of `receive`.
pub const MAX_READS: usize = 8192;

/// The most handshakes that a server starts in one call of `receive`, for addresses that are proven.
/// As many more may be for those that are not.
pub const MAX_NEW_HANDSHAKES: usize = 32;

/// The number of strangers from which a newcomer must first prove its address. A stranger is a
/// connection that is in its handshake, or closing.
pub const UNPROVEN_STRANGERS: usize = 64;

/// The most strangers from one IP address.
pub const MAX_STRANGERS_PER_ADDRESS: usize = 128;

/// The most strangers.
pub const MAX_STRANGERS: usize = 512;

/// How long a server waits for a handshake to end, or for a close.
pub const STRANGER_TIMEOUT: Duration = Duration::from_secs(10);

/// How long a handshake or a close is safe from a newcomer that needs its place.
pub const HANDSHAKE_GRACE: Duration = Duration::from_secs(1);

/// The most reports of [peers turned away](crate::TurnedAway) that wait for the game.
pub const MAX_TURNED_AWAY: usize = 256;

/// The bytes that a connection may send in a tick however full its link or its congestion window is.
pub const MIN_ROOM: usize = 32;

/// The lowest limit on a connection's UDP bytes per tick: `MIN_ROOM`, and what QUIC adds to it.
pub const MIN_RATE: usize = 64;

/// The most bytes that a connection sends in a tick.
pub const MAX_ROOM: usize = 128 * 1024;

/// The most packets in a row that a connection sends into a full congestion window.
pub const MAX_UNACKNOWLEDGED: u32 = 65_536;

/// The most addresses of each IP version that a client tries.
pub const MAX_ADDRESSES: usize = 4;

/// The largest file of an identity, in bytes.
pub const MAX_IDENTITY_FILE: u64 = 1024 * 1024;
