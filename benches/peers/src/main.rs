//! Compares tickwire with other libraries. `README.md` has the method.

mod bytes;
mod client;
mod contestants;
mod ends;
#[cfg(test)]
mod faulty;
mod gameplay;
mod heap;
mod load;
mod markdown;
#[cfg_attr(not(feature = "peers"), path = "no_peers.rs")]
mod peers;
mod session;

/// The `tickwire` program's own trace reader, schema, generated motion and count of wire bytes, so
/// that the two cannot come to differ in them.
#[path = "../../../cli/src"]
#[allow(dead_code, unused_imports)]
mod cli {
    pub mod trace;

    pub mod measure {
        pub mod synthetic;
        pub mod trace_schema;
        pub mod wire;

        mod options {
            pub use crate::bytes::precision::Precision as Options;
        }
    }
}

use anyhow::Result;
use clap::Parser;

use cli::trace;

/// Compares tickwire with other libraries. Without a command, it runs bytes, load and scaling.
#[derive(Parser)]
#[command(args_conflicts_with_subcommands = true)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,

    #[command(flatten)]
    sources: bytes::motion::Sources,
}

#[derive(clap::Subcommand)]
enum Command {
    /// The bytes that each library takes for the same motion
    Bytes(bytes::motion::Sources),
    /// The servers' time and memory
    Load(load::Options),
    /// tickwire's server with more actors, clients and threads
    Scaling(load::scaling::Options),
    /// The time that tickwire's client takes to decode an update
    Client(client::Options),
    /// Bytes against error, as SVG
    #[cfg(feature = "plot")]
    Plot(bytes::plot::Options),
}

fn main() -> Result<()> {
    let Arguments { command, sources } = Arguments::parse();
    match command {
        Some(Command::Bytes(sources)) => bytes::run(&sources),
        Some(Command::Load(options)) => load::run(&options),
        Some(Command::Scaling(options)) => load::scaling::run(&options),
        Some(Command::Client(options)) => client::run(&options),
        #[cfg(feature = "plot")]
        Some(Command::Plot(options)) => bytes::plot::run(&options),
        None => {
            bytes::run(&sources)?;
            load::run(&load::Options::parse_from(["load"]))?;
            load::scaling::run(&load::scaling::Options::parse_from(["scaling"]))
        }
    }
}
