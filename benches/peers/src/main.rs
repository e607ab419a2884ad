//! Compares tickwire with other libraries. `README.md` has the method.

mod contestants;
mod ends;
mod heap;
mod load;
mod markdown;
mod session;

use anyhow::Result;
use clap::Parser;

#[derive(Parser)]
#[command(about)]
enum Command {
    /// The servers' time and memory
    Load(load::Options),
    /// tickwire's server with more actors, clients and threads
    Scaling(load::scaling::Options),
}

fn main() -> Result<()> {
    match Command::parse() {
        Command::Load(options) => load::run(&options),
        Command::Scaling(options) => load::scaling::run(&options),
    }
}
