//! Records a match, and plays it back through a [`Client`](crate::Client).
//!
//! [`Server::record`](crate::Server::record) takes a spectator's view, and
//! [`Client::record`](crate::Client::record) that client's. A capture carries its schema, so it
//! opens with or without the game's types. `docs/captures/` is the manual, and
//! `docs/capture-format.md` specifies the format.
//!
//! ```
//! use std::io::Cursor;
//! use tickwire_replication::{capture::*, *};
//!
//! #[derive(Replicate, Clone)]
//! struct Score {
//!     points: u32,
//! }
//!
//! let protocol = Protocol::builder().actor::<Score>().build()?;
//! let mut server = Server::new(&protocol);
//! let score = server.spawn(Score { points: 0 })?;
//!
//! let mut recorder = server.record(Vec::new(), RecorderConfig::new())?;
//! let first = server.next_tick();
//! for points in 0..100 {
//!     server.get_mut(score)?.points = points;
//!     server.tick(Time::from(protocol.duration_of(points.into())))?;
//!     recorder.write()?;
//! }
//! let file = Cursor::new(recorder.finish()?);
//!
//! let mut playback = Playback::open(file, PlaybackConfig::new().protocol(&protocol))?;
//! playback.seek(first + 42)?;
//! assert_eq!(playback.client().get(score)?.points, 42);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// The file's layers, from the bytes up.
mod bytes;
mod chunk;
mod head;
mod index;

mod edits;
mod live_objects;
mod records;

mod config;
mod error;
mod playback;
mod reader;
mod recorder;
mod usage;

pub use config::{PlaybackConfig, RecorderConfig};
pub use error::CaptureError;
pub use playback::Playback;
pub use recorder::Recorder;
pub use usage::{FieldUsage, RpcUsage, Usage};

/// The version of the format that this release writes. It opens this one and every earlier one.
pub const FORMAT_VERSION: u32 = 1;
