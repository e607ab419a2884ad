//! Opens a capture, and takes its events.

use std::{fs::File, time::Duration};

use anyhow::{Result, ensure};
use tickwire::{
    ClientEvent,
    capture::{Playback, PlaybackConfig},
};

use super::options::Options;

pub type Capture = Playback<File>;

pub fn open(options: &Options) -> Result<Capture> {
    ensure!(
        options.capture.metadata()?.is_file(),
        "this is not a file; a capture cannot be read from a pipe or a folder"
    );
    let limit = usize::try_from(u64::from(options.memory_limit) << 20).unwrap_or(usize::MAX);
    let config = PlaybackConfig::new().look_ahead(Duration::ZERO).memory_limit(limit);
    Ok(Playback::open(File::open(&options.capture)?, config)?)
}

pub fn take_events(capture: &mut Capture) -> Vec<ClientEvent> {
    std::iter::from_fn(|| capture.client_mut().poll_event()).collect()
}

/// The number of ticks from the first to the last, whether they were recorded or not.
pub fn tick_count(capture: &Capture) -> u64 {
    capture.ticks().map_or(0, |ticks| ticks.end().since(*ticks.start()).saturating_add(1))
}
