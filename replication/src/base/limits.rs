//! The fixed limits. `docs/limits.md` says what happens past each.
//!
//! A later release may raise a maximum, or lower a minimum.

/// The smallest budget, in bytes per tick. It is also the smallest packet size.
pub const MIN_BUDGET: usize = 12;

/// The largest packet size, in bytes.
pub const MAX_PACKET_SIZE: usize = 16 * 1024;

/// The longest login payload, in bytes.
pub const MAX_LOGIN: usize = 4096;

/// The most pending connections that a server keeps for longer than a second. A pending connection
/// is one without a client: its peer has not logged in yet, or has been sent away.
pub const MAX_PENDING: usize = 128;

/// The longest reason for a refusal or a kick, in bytes. A longer one is cut.
pub const MAX_REASON: usize = 512;

/// The lowest [send rate](crate::ConnectionConfig::send_rate), a second. Below it, the gaps between
/// packets would be longer than a client's automatic back time can be.
pub const MIN_SEND_RATE: usize = 4;

/// The most numbers in one replicated type.
pub const MAX_LANES: usize = 1024;

/// The most strings, lists and opaque values in one replicated type.
pub const MAX_PARTS: usize = tickwire_codec::mapping::MAX_PARTS;

/// The largest string, list, opaque value or RPC, in bytes. A list counts one more for each
/// element.
pub const MAX_VALUE: usize = 64 * 1024 * 1024;

/// The largest value that travels inside its actor's update. A larger one travels beside it.
pub const MAX_INLINE_VALUE: usize = 1024;

/// The most bytes of large values that one client holds.
pub const MAX_LARGE_VALUES: usize = 1024 * 1024 * 1024;

/// The most subobjects of one actor, nested ones included.
pub const MAX_SUBOBJECTS: usize = 256;

/// The longest chain of owners and parents.
pub const MAX_CHAIN: usize = 16;

/// The most viewers of one client.
pub const MAX_VIEWERS: usize = 16;

/// The most groups that one actor is revealed to.
pub const MAX_REVEALED_TO: usize = 1024;

/// The most levels that one client has loaded at once.
pub const MAX_LEVELS: usize = 1024;

/// The most streams in a protocol.
pub const MAX_STREAMS: usize = 31;

/// The most registered sections in a protocol.
pub const MAX_SECTIONS: usize = 16;

/// The longest window for rewinding.
pub const MAX_REWIND: std::time::Duration = std::time::Duration::from_secs(10);

/// The most field requests and level changes that one client may make in a second.
pub const MAX_REQUEST_RATE: u32 = 256;

/// The most replicated types in a protocol, and the most types of RPC.
pub const MAX_TYPES: usize = 4096;

/// The longest name of a type or a field, in bytes.
pub const MAX_NAME: usize = 128;

/// The longest description of a protocol, in bytes: about 50 for each field.
pub const MAX_DESCRIPTION: usize = tickwire_codec::MAX_DESCRIPTION_LEN;

/// The most numbers, strings and lists in all types of a description that is read.
pub const MAX_DESCRIBED_VALUES: usize = 256 * 1024;

/// The most actors that one client predicts.
pub const MAX_PREDICTED: usize = 256;

/// The most actors and subobjects in a world.
pub const MAX_ACTORS: usize = 4_000_000;

/// A world takes no new object once its quantised values fill this many bytes, at eight for each
/// number.
pub const MAX_ROW_BYTES: usize = 1 << 31;

/// The most events that may wait for the game. Past it an end refuses packets with content, and the
/// other end sends that again.
pub const MAX_EVENTS: usize = 1_000_000;

/// The most bytes in one chunk of a capture before compression, and so in one key frame or one
/// tick.
pub const MAX_CAPTURE_CHUNK: usize = 256 * 1024 * 1024;

/// The most bytes of changes that may wait for a capture's recorder to write them.
pub const MAX_CAPTURE_BACKLOG: usize = 256 * 1024 * 1024;

/// The most bytes in the notes of a capture, names included.
pub const MAX_CAPTURE_NOTES: usize = 64 * 1024;
