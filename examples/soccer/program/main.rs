//! Plays a match of bots over a bad link, and measures what its players see. `docs/soccer.md` is the
//! manual. The game itself is the library beside this program.

mod ends;
mod meter;
mod network;
mod options;
mod own_car;
mod play;
mod playback;
mod summary;
mod truth;

use std::{
    fs::File,
    io::{self, BufWriter, Write},
};

use anyhow::{Context, Result, ensure};
use clap::Parser;

use crate::options::{Options, Prediction};

fn main() -> Result<()> {
    let options = Options::parse();
    let create = |path| File::create(path).with_context(|| format!("cannot write {path:?}"));
    let page = options.report.as_ref().map(create).transpose()?;

    let (summary, playback) = match options.predict {
        Prediction::Together => play::play::<ends::Together>(&options)?,
        Prediction::OwnCar => play::play::<own_car::OwnCar>(&options)?,
    };
    if let Some(page) = page {
        playback.write(&summary, BufWriter::new(page)).context("cannot write the report")?;
    }
    let text =
        if options.json { serde_json::to_string_pretty(&summary)? } else { summary.to_string() };
    writeln!(io::stdout(), "{text}")?;
    ensure!(summary.converged, "a client does not draw what the server has");
    Ok(())
}
