//! The fixed limits. `docs/limits.md` says what happens past each.

use std::time::Duration;

/// The most reads of the socket in one call of `receive`.
pub const MAX_READS: usize = 8192;

/// The most handshakes that a server starts in one call of `receive` for validated addresses. It starts
/// as many again for others.
pub const MAX_NEW_HANDSHAKES: usize = 32;

/// The number of half-open connections from which a new peer must first validate its address. A
/// connection is half open while it is in its handshake, or closing.
pub const RETRY_THRESHOLD: usize = 64;

/// The most half-open connections from one IPv4 address or IPv6 /64.
pub const MAX_HALF_OPEN_PER_HOST: usize = 128;

/// The most half-open connections in all.
pub const MAX_HALF_OPEN: usize = 512;

/// How long a server waits for a handshake or a close to finish.
pub const HALF_OPEN_TIMEOUT: Duration = Duration::from_secs(10);

/// How long a half-open connection is safe from a new peer that needs its place.
pub const HALF_OPEN_GRACE: Duration = Duration::from_secs(1);

/// The most reports of [peers turned away](crate::TurnedAway) that wait for the game.
pub const MAX_TURNED_AWAY: usize = 256;

/// The bytes that a connection may send in a tick however full its link or its congestion window is.
pub const MIN_CAPACITY: usize = 32;

/// The lowest limit on a connection's UDP bytes per tick: `MIN_CAPACITY`, and what QUIC adds to it.
pub const MIN_RATE: usize = 64;

/// The most bytes that a connection sends in a tick.
pub const MAX_CAPACITY: usize = 128 * 1024;

/// The most packets in a row that a connection sends into a full congestion window.
pub const MAX_PACKETS_PAST_WINDOW: u32 = 65_536;

/// The most addresses of each IP version that a client tries.
pub const MAX_ADDRESSES: usize = 4;

/// The largest file of an identity, in bytes.
pub const MAX_IDENTITY_FILE: u64 = 1024 * 1024;

/// The most bytes on a QUIC connection's streams that the server has not read, if it lets browsers in.
pub const MAX_QUIC_STREAM_BYTES: u16 = 8192;

/// The most bytes of the HTTP request for a WebSocket, which has the page's cookies.
pub const MAX_HTTP_REQUEST: usize = 16 * 1024;

/// The most bytes that one call of `receive` reads from a client's WebSocket.
pub const MAX_STREAM_READ: usize = 64 * 1024;

/// The same for a peer that has not logged in.
pub const MAX_STREAM_READ_BEFORE_LOGIN: usize = 2048;

/// The most messages that one call of `receive` reads from a WebSocket.
pub const MAX_MESSAGES: usize = 256;

/// The longest that a server goes without asking a browser for an answer.
pub const PING_INTERVAL: Duration = Duration::from_secs(1);
