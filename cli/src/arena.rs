//! `tickwire arena`: a small shooter, played by bots over UDP. It uses the public API alone.
//!
//! The game is in [`game`], which both ends share, [`host`] and [`bot`]. The other modules run it and
//! measure it. `docs/arena.md` is the manual.

mod bot;
mod game;
mod host;

// The three ways to run it.
mod local;
mod remote;
mod serve;

mod bot_pool;
mod meter;
mod observer;
mod options;
mod print;
mod session;
mod summary;
mod ticker;

use anyhow::Result;

pub use options::Options;
use options::Part;

pub fn run(options: &Options) -> Result<()> {
    match &options.part {
        None => local::run(options),
        Some(Part::Serve(options)) => serve::run(options),
        Some(Part::Bots(options)) => remote::run(options),
    }
}
