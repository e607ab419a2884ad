//! The errors of recording and playback.

use std::io;

use super::FORMAT_VERSION;

/// Why a capture cannot be written or read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CaptureError {
    /// The writer or the reader failed.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The file does not start as a capture does.
    #[error("this is not a tickwire capture")]
    Foreign,
    /// The file is of a later version of the format.
    #[error(
        "the capture has format version {0}, and this release of tickwire reads up to version {FORMAT_VERSION}"
    )]
    NewerVersion(u32),
    /// The file needs something that a later release has added to the format.
    #[error("the capture needs a newer release of tickwire: it has {0}")]
    NewerFeature(String),
    /// The file ends before there is anything to show.
    #[error("the capture is cut off before the end of its schema")]
    CutOffEarly,
    /// A chunk is not as it was written. The file opens once it is cut at `offset`.
    #[error("the capture is damaged: the chunk at byte {offset} {problem}")]
    #[non_exhaustive]
    Damaged {
        /// Where the chunk starts.
        offset: u64,
        /// What is wrong with it.
        problem: String,
    },
    /// A size is over a fixed limit, or over the [memory
    /// limit](super::PlaybackConfig::memory_limit).
    #[error("{what} takes more than the limit of {limit} bytes")]
    #[non_exhaustive]
    TooLarge {
        /// What was measured.
        what: &'static str,
        /// The most allowed.
        limit: usize,
    },
    /// The game's types are not those that were recorded; the text names the first difference.
    /// [`allow_differences`](super::PlaybackConfig::allow_differences) opens the rest.
    #[error("the protocol has changed since the capture was made: {0}")]
    Mismatch(String),
    /// The view has something that the format cannot hold.
    #[error("a capture cannot hold {0}")]
    Unrecordable(String),
    /// A server or a client has one recorder at a time.
    #[error("a recording is already under way")]
    AlreadyRecording,
    /// The client is closed, or is itself a playback's.
    #[error("the client has no connection to record")]
    NotLive,
    /// The recorder has failed before, and takes nothing more.
    #[error("the recording has stopped after an earlier error")]
    Stopped,
    /// The client holds [`MAX_EVENTS`](crate::limits::MAX_EVENTS) events. Take them, and call again
    /// to go on.
    #[error("playback must wait until the game has taken its events")]
    EventsWaiting,
    /// A speed is NaN, or beyond a thousand either way.
    #[error("a speed of {0} is outside -1000..=1000")]
    Speed(f64),
}

/// What is wrong inside a chunk. The caller knows the chunk's offset, and adds it with
/// [`at`](Self::at).
#[derive(Debug)]
pub(super) enum ChunkError {
    /// The contents are impossible. The text continues the words "the chunk".
    Invalid(String),
    /// The chunk has a tag, kind or form that this release does not know: what it is, and its
    /// number.
    Unknown(&'static str, u64),
    /// Playback would need more than this many bytes of memory.
    TooLarge(usize),
}

impl ChunkError {
    pub fn invalid(problem: impl Into<String>) -> Self {
        Self::Invalid(problem.into())
    }

    pub fn at(self, offset: u64) -> CaptureError {
        match self {
            Self::Invalid(problem) => {
                CaptureError::Damaged { offset, problem: problem.replace(char::is_control, " ") }
            }
            Self::Unknown(what, number) => CaptureError::NewerFeature(format!("{what} {number}")),
            Self::TooLarge(limit) => CaptureError::TooLarge { what: "the capture's world", limit },
        }
    }
}

/// Refuses a chunk unless `condition` is true. `problem` continues the words "the chunk".
#[inline]
pub(super) fn ensure(condition: bool, problem: &'static str) -> Result<(), ChunkError> {
    if condition { Ok(()) } else { Err(ChunkError::invalid(problem)) }
}
