//! `tickwire arena`: a small shooter, played by bots over UDP. It uses the public API alone.
//!
//! The game is in [`game`], which both ends share, [`host`] and [`bot`]. The rest runs it and takes
//! its figures. `docs/arena.md` is the manual.

mod bot;
mod game;
mod host;

// The three ways to run it.
mod remote;
mod serve;
mod together;

mod crowd;
mod meter;
mod options;
mod pace;
mod session;
mod summary;
mod witness;

use std::{
    fmt::Display,
    io::{Write, stdout},
};

use anyhow::Result;
use serde::Serialize;

pub use options::Options;
use options::Part;

pub fn run(options: &Options) -> Result<()> {
    match &options.part {
        None => together::run(options),
        Some(Part::Serve(options)) => serve::run(options),
        Some(Part::Bots(options)) => remote::run(options),
    }
}

/// Prints a summary, and then fails if the run did. A reader that has gone does not hide that.
fn conclude(
    summary: &(impl Display + Serialize),
    as_json: bool,
    verdict: Result<()>,
) -> Result<()> {
    let text = if as_json { serde_json::to_string_pretty(summary)? } else { summary.to_string() };
    let printed = writeln!(stdout(), "{text}");
    verdict.and(printed.map_err(Into::into))
}
