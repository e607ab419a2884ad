//! The other crates' tests that pin bits, which `.ci/platforms` runs on each platform.

#[path = "../../movement/tests/character/pinned_path.rs"]
mod character_path;
#[path = "../../codec/tests/format_version_1.rs"]
mod codec_encodings;
#[path = "../../replication/tests/captures/golden.rs"]
mod golden_captures;
#[path = "../../replication/tests/spine/digest.rs"]
mod packet_digests;
#[path = "../../movement/tests/character/stored.rs"]
mod ready_made_schemas;
#[path = "../../codec/tests/serde/version_1.rs"]
mod serde_encodings;

// The golden captures' test needs these two.
#[path = "../../replication/tests/captures/file.rs"]
#[expect(dead_code, reason = "other tests of captures use the rest")]
mod file;
#[path = "../../replication/tests/captures/game.rs"]
#[expect(dead_code, reason = "other tests of captures use the rest")]
mod game;

/// A server and a client over real sockets.
#[cfg(not(target_family = "wasm"))]
#[path = "../../transport/tests/sockets/loops.rs"]
mod sockets;
