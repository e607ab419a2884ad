//! The `tickwire` program.

mod arena;
mod baselines;
mod detail;
mod inspect;
mod measure;
mod numbers;
mod outputs;
mod progress;
mod schema;
mod table;
mod token;
mod trace;

use std::{io, process::ExitCode};

use clap::{Parser, Subcommand};
use tickwire_report::{self as report, histogram};

#[derive(Parser)]
#[command(name = "tickwire", version, about = "Tools for the tickwire replication library")]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// See it work: a server and bots play a match over UDP, and are compared at the end
    Arena(arena::Options),
    /// What would my game cost? Plays recorded motion through a server, a link and a client
    Measure(measure::Options),
    /// What is in this capture? Shows its schema, its bytes or its world, and exports it
    Inspect(inspect::Options),
    /// Can this version ship? Compares its protocol with an earlier one
    #[command(subcommand)]
    Schema(schema::Command),
    /// Who may join? Makes keys and join tokens, and checks a token
    #[command(subcommand)]
    Token(token::Command),
}

fn main() -> ExitCode {
    let result = match Arguments::parse().command {
        Command::Arena(options) => arena::run(&options),
        Command::Measure(options) => measure::run(&options),
        Command::Inspect(options) => inspect::run(&options),
        Command::Schema(command) => return schema::run(&command),
        Command::Token(command) => token::run(command),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        // Whoever read the output has seen enough, as `head` does.
        Err(error)
            if error
                .downcast_ref::<io::Error>()
                .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
