//! The settings for recording and playback.

use std::time::Duration;

use crate::schema::Protocol;

/// How a capture is written.
#[derive(Clone, Debug)]
#[must_use]
pub struct RecorderConfig {
    pub(super) chunk_interval: Duration,
    pub(super) key_frame_interval: Duration,
    pub(super) notes: Vec<(String, String)>,
}

impl RecorderConfig {
    /// A chunk every two seconds, a key frame every ten, and no notes.
    pub fn new() -> Self {
        Self {
            chunk_interval: Duration::from_secs(2),
            key_frame_interval: Duration::from_secs(10),
            notes: Vec::new(),
        }
    }

    /// The most of the match that one chunk holds, and so the most that a crash loses. Longer
    /// chunks compress better.
    pub fn chunk_interval(mut self, interval: Duration) -> Self {
        self.chunk_interval = interval;
        self
    }

    /// How far apart key frames are, and so how much a seek has to play through. A key frame also
    /// waits until the changes since the last one are as large as that was, so a still world takes
    /// few.
    pub fn key_frame_interval(mut self, interval: Duration) -> Self {
        self.key_frame_interval = interval;
        self
    }

    /// Stores something of the game's, such as the map's name or the build, for
    /// [`Playback::notes`](super::Playback::notes). All notes together may take
    /// [`MAX_CAPTURE_NOTES`](crate::limits::MAX_CAPTURE_NOTES) bytes.
    pub fn note(mut self, name: impl Into<String>, text: impl Into<String>) -> Self {
        self.notes.push((name.into(), text.into()));
        self
    }
}

impl Default for RecorderConfig {
    fn default() -> Self {
        Self::new()
    }
}

/// How a capture is played.
#[derive(Clone, Debug)]
#[must_use]
pub struct PlaybackConfig {
    pub(super) protocol: Option<Protocol>,
    pub(super) allows_differences: bool,
    pub(super) look_ahead: Duration,
    pub(super) history: Duration,
    pub(super) memory_limit: usize,
}

impl PlaybackConfig {
    /// Reads every object as a [`Record`](crate::Record), with the defaults that each method
    /// states.
    pub fn new() -> Self {
        Self {
            protocol: None,
            allows_differences: false,
            look_ahead: Duration::from_millis(100),
            history: Duration::from_millis(500),
            memory_limit: 1024 * 1024 * 1024,
        }
    }

    /// Reads objects and RPCs as the game's own types, and draws them by its settings.
    ///
    /// The recorded types and RPCs may have changed in the ways that a server's and a client's may. Their
    /// settings may have changed in any way, and the game may have more types.
    pub fn protocol(mut self, protocol: &Protocol) -> Self {
        self.protocol = Some(protocol.clone());
        self
    }

    /// Opens a capture even if some types or RPCs have changed in other ways. Those objects can be read as
    /// records only, and [`Playback::differences`](super::Playback::differences) lists them.
    pub fn allow_differences(mut self, allows: bool) -> Self {
        self.allows_differences = allows;
        self
    }

    /// How far beyond the position [`update`](super::Playback::update) reads, so that there is a
    /// later state to draw toward: 100 ms unless set. It stands in for a live client's back time.
    pub fn look_ahead(mut self, time: Duration) -> Self {
        self.look_ahead = time;
        self
    }

    /// How long states, and despawned actors, are kept behind the position: 500 ms unless set.
    pub fn history(mut self, time: Duration) -> Self {
        self.history = time;
        self
    }

    /// Refuses a chunk of more than this many bytes, and a world that takes more together with one
    /// second of its changes: 1 GiB unless set. Playback takes a small multiple of it at worst, so
    /// lower it for strangers' files.
    pub fn memory_limit(mut self, bytes: usize) -> Self {
        self.memory_limit = bytes;
        self
    }
}

impl Default for PlaybackConfig {
    fn default() -> Self {
        Self::new()
    }
}
