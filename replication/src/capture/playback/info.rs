//! What a capture says of itself.

use std::ops::RangeInclusive;

use super::Playback;
use crate::{
    base::{ClientId, Tick},
    capture::usage::Usage,
    schema::Description,
};

/// The capture.
impl<R> Playback<R> {
    /// The first and the last tick that were recorded, unless none was.
    pub fn ticks(&self) -> Option<RangeInclusive<Tick>> {
        self.reader.index.ticks.map(|(first, last)| first..=last)
    }

    /// `None` if the capture was finished. If it was cut off, or is still being written, the number
    /// of bytes after its last whole chunk, which are not played.
    pub fn cut_off(&self) -> Option<u64> {
        (!self.reader.index.is_finished).then(|| self.reader.file.length - self.reader.index.end)
    }

    /// The client whose view it is, or `None` for a spectator's.
    pub fn recorded_client(&self) -> Option<ClientId> {
        self.info.client
    }

    /// The name and the text of each of the game's [notes](crate::capture::RecorderConfig::note).
    pub fn notes(&self) -> impl Iterator<Item = (&str, &str)> {
        self.info.notes.iter().map(|(name, text)| (name.as_str(), text.as_str()))
    }

    /// The name of each type of RPC that the capture may have, with the
    /// [layout](tickwire_codec::Layout) of its value. The client's
    /// [protocol](crate::Client::protocol) has the types of object.
    pub fn rpcs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.client.protocol().rpcs().iter().map(|rpc| (rpc.name.as_str(), rpc.format.as_str()))
    }

    /// The types and RPCs as they were recorded, to [compare](Description::diff) with another version's.
    pub fn description(&self) -> &Description {
        &self.description
    }

    /// A sentence for each difference that [keeps a type or an RPC from being
    /// read](crate::capture::PlaybackConfig::allow_differences) as the game's.
    pub fn differences(&self) -> impl Iterator<Item = &str> {
        self.differences.iter().map(String::as_str)
    }

    /// The version of the format that the file has.
    pub fn format_version(&self) -> u32 {
        self.reader.file.version
    }

    /// How many key frames the file has.
    pub fn key_frames(&self) -> u64 {
        self.reader.index.key_frames
    }

    /// The bytes of the file that the key frames take.
    pub fn key_frame_bytes(&self) -> u64 {
        self.reader.index.key_frame_bytes
    }

    /// Where the bytes of the ticks read so far go. [Step](Self::step) to the end for the whole
    /// capture's.
    pub fn usage(&self) -> Usage {
        self.reader.decoder.usage.report(self.client.protocol())
    }

    /// The [total](Usage::bytes) alone, which is cheap enough to ask for each tick.
    pub fn usage_bytes(&self) -> u64 {
        self.reader.decoder.usage.bytes
    }
}
