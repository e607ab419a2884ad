//! `tickwire schema`: what works between two versions of a protocol.

use std::{
    fs::File,
    io::{Read, Write, stdout},
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Context, Result};
use clap::Subcommand;
use encoding_rs_io::DecodeReaderBytes;
use tickwire::{
    Description,
    capture::{CaptureError, Playback, PlaybackConfig},
    limits::MAX_DESCRIPTION,
};

#[derive(Subcommand)]
pub enum Command {
    /// Says what works and what breaks between two versions. Exits with 1 if anything breaks, and with 2 if
    /// a file cannot be read
    Diff {
        /// The saved description of the version that has shipped, or a capture of it
        old: PathBuf,
        /// The same of the next version
        new: PathBuf,
    },
}

pub fn run(Command::Diff { old, new }: &Command) -> ExitCode {
    let read = |path: &PathBuf| read(path).with_context(|| path.display().to_string());
    match read(old).and_then(|old| Ok(Description::diff(&old, &read(new)?))) {
        Ok(diff) => {
            // The verdict stands even if nobody reads the report.
            _ = write!(stdout(), "{diff}");
            ExitCode::from(u8::from(!diff.is_compatible()))
        }
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}

fn read(path: &Path) -> Result<Description> {
    // A description may come through a pipe, in which a capture cannot seek.
    if path.is_file() {
        match Playback::open(File::open(path)?, PlaybackConfig::new()) {
            Err(CaptureError::Foreign) => {}
            capture => return Ok(capture?.description().clone()),
        }
    }
    let mut text = String::new();
    let mut decoded = DecodeReaderBytes::new(File::open(path)?).take(MAX_DESCRIPTION as u64 + 1);
    decoded.read_to_string(&mut text).context("this is neither a description nor a capture")?;
    Ok(text.parse()?)
}
