//! Serves the soccer game and its page, or joins such a server as a native client.

mod bot;
mod drivers;
mod server;

use std::{io, process::ExitCode, sync::mpsc, thread};

use clap::{Parser, Subcommand};
use tickwire::transport::CertificateHash;

/// Builds the page, starts a match with bots on loopback, and prints the page's address.
///
/// Type `stop` to freeze the match, `world` to print its state, `bytes` to print the traffic, or `quit`.
#[derive(Parser)]
struct Options {
    /// The page's port. 0 is any that is free.
    #[arg(long, default_value_t = 8080)]
    port: u16,
    /// The cars in the match.
    #[arg(long, default_value_t = soccer::CARS, value_parser = clap::value_parser!(u8).range(1..=18))]
    cars: u8,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Plays in a running match over UDP, with a bot at the wheel.
    Join { address: String, hash: CertificateHash },
}

fn main() -> ExitCode {
    let options = Options::parse();
    let (sender, typed) = mpsc::channel();
    thread::spawn(move || {
        io::stdin().lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
    });
    let result = match options.command {
        None => server::run(options.port, options.cars, &typed),
        Some(Command::Join { address, hash }) => bot::run(&address, hash, &typed),
    };
    result
        .inspect_err(|error| eprintln!("{error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
