use std::{path::PathBuf, time::Duration};

use clap::{Args, Subcommand};
use serde::Serialize;
use tickwire::{
    harness::Conditions,
    limits::{MIN_BUDGET, MIN_SEND_RATE},
    transport::CertificateHash,
};

use crate::{
    baselines::Baselines,
    numbers::{count_in, link_in_words, milliseconds, number_in},
};

#[derive(Args)]
#[command(allow_negative_numbers = true, args_conflicts_with_subcommands = true)]
pub struct Options {
    #[command(subcommand)]
    pub part: Option<Part>,

    #[command(flatten)]
    pub play: PlayOptions,

    #[command(flatten)]
    pub world: WorldOptions,

    #[command(flatten)]
    pub link: LinkOptions,

    /// Write a page with charts and a playback, which opens offline in any browser
    #[arg(long, value_name = "FILE.html")]
    pub report: Option<PathBuf>,
}

#[derive(Subcommand)]
pub enum Part {
    /// Run the server alone. The match starts when all the players have joined
    Serve(ServeOptions),
    /// Run the bots alone, against `tickwire arena serve`
    Bots(BotsOptions),
}

/// What both the server and the bots take.
#[derive(Args)]
pub struct PlayOptions {
    /// How many play, up to 256
    #[arg(long, value_name = "COUNT", default_value_t = 16, value_parser = count_in(1..=256))]
    pub players: usize,

    /// Ticks per second, from 10 to 240
    #[arg(long, value_name = "HZ", default_value_t = 30.0, value_parser = number_in(10.0..=240.0))]
    pub tick_rate: f64,

    /// Seeds the map, the bots, and the link's jitter and loss
    #[arg(long, default_value_t = 0)]
    pub seed: u64,

    /// Print the result as one JSON object
    #[arg(long)]
    pub json: bool,
}

/// What only the server takes.
#[derive(Args)]
pub struct WorldOptions {
    /// Balls, pickups and doors, up to 200,000. The map grows with them
    #[arg(long, value_name = "COUNT", default_value_t = 2000, value_parser = count_in(0..=200_000))]
    pub actors: usize,

    /// How long the play lasts, up to an hour
    #[arg(long, default_value_t = 10.0, value_parser = number_in(0.1..=3600.0))]
    pub seconds: f64,

    /// The most payload bytes to one client in a tick, from 12 to 65,536
    #[arg(long, value_name = "BYTES", default_value_t = 400, value_parser = count_in(MIN_BUDGET..=65_536))]
    pub budget: usize,

    /// How many times a second the server sends to a client, at least 4 [default: in every tick]
    #[arg(long, value_name = "HZ", value_parser = number_in(MIN_SEND_RATE as f64..=1000.0))]
    pub send_rate: Option<f64>,

    /// Send what is farther than this from a player in coarser steps, in metres [default: all in full detail]
    #[arg(long, value_name = "METRES", value_parser = number_in(0.1..=1000.0))]
    pub full_detail: Option<f64>,

    /// What states are coded against
    #[arg(long, value_enum, default_value_t = Baselines::Acknowledged)]
    pub baselines: Baselines,

    /// Record a spectator's view of the match, for `tickwire inspect`
    #[arg(long, value_name = "FILE")]
    pub record: Option<PathBuf>,
}

/// The simulated link between each bot and its socket.
#[derive(Args, Clone, Copy, Serialize)]
pub struct LinkOptions {
    /// Round trip, in milliseconds, up to 1,000
    #[arg(long = "rtt", value_name = "MS", default_value_t = 100.0, value_parser = number_in(0.0..=1000.0))]
    pub rtt_ms: f64,

    /// How much earlier or later each datagram may arrive, in milliseconds, up to 250
    #[arg(long = "jitter", value_name = "MS", default_value_t = 10.0, value_parser = number_in(0.0..=250.0))]
    pub jitter_ms: f64,

    /// Datagrams lost in each direction, in percent, up to 50
    #[arg(long = "loss", value_name = "PERCENT", default_value_t = 2.0, value_parser = number_in(0.0..=50.0))]
    pub loss_percent: f64,
}

/// What the two processes need to keep a connection.
#[derive(Args)]
pub struct AccessOptions {
    /// What a player must know to join
    #[arg(long, default_value = "", hide_default_value = true, value_parser = text_up_to(256))]
    pub password: String,

    /// How long the other end may be silent, in seconds
    #[arg(long, value_name = "SECONDS", default_value_t = 10.0, value_parser = number_in(0.5..=3600.0))]
    timeout: f64,
}

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct ServeOptions {
    /// A host name or IP address, and a port. Other machines need 0.0.0.0:PORT, or `[::]:PORT`. With
    /// port 0 the system picks one
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:7777")]
    pub listen: String,

    /// Keep the certificate and its key in this file, so that the hash outlives a restart
    #[arg(long, value_name = "FILE.pem")]
    pub identity: Option<PathBuf>,

    /// Play until Enter is pressed, or the input ends
    #[arg(long, conflicts_with = "seconds")]
    pub until_enter: bool,

    #[command(flatten)]
    pub play: PlayOptions,

    #[command(flatten)]
    pub world: WorldOptions,

    #[command(flatten)]
    pub access: AccessOptions,
}

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct BotsOptions {
    /// The server's host name or IP address, and its port
    #[arg(default_value = "127.0.0.1:7777")]
    pub address: String,

    /// The hash of the server's certificate, which it prints when it starts
    #[arg(long)]
    pub hash: CertificateHash,

    /// What the bots are called, before their numbers
    #[arg(long, default_value = "bot", value_parser = name)]
    pub name: String,

    /// Keep each bot's ticket in this folder, so that after a crash it gets its character back
    #[arg(long, value_name = "FOLDER")]
    pub tickets: Option<PathBuf>,

    #[command(flatten)]
    pub play: PlayOptions,

    #[command(flatten)]
    pub link: LinkOptions,

    #[command(flatten)]
    pub access: AccessOptions,
}

impl LinkOptions {
    /// The simulated link, or `None` if it would change nothing.
    pub fn conditions(&self) -> Option<Conditions> {
        let Self { rtt_ms, jitter_ms, loss_percent } = *self;
        let delayed = Conditions::new().round_trip(milliseconds(rtt_ms));
        (rtt_ms + jitter_ms + loss_percent > 0.0)
            .then(|| delayed.jitter(milliseconds(jitter_ms)).loss(loss_percent / 100.0))
    }

    pub fn in_words(&self) -> String {
        link_in_words(self.rtt_ms, self.jitter_ms, self.loss_percent)
    }
}

impl AccessOptions {
    pub fn timeout(&self) -> Duration {
        Duration::from_secs_f64(self.timeout)
    }
}

fn text_up_to(bytes: usize) -> impl Fn(&str) -> Result<String, String> + Clone {
    move |text| {
        (text.len() <= bytes).then(|| text.into()).ok_or(format!("write at most {bytes} bytes"))
    }
}

/// Parses a bot's name, which becomes part of a file's name.
fn name(text: &str) -> Result<String, &'static str> {
    let is_plain =
        (1..=16).contains(&text.len()) && text.bytes().all(|c| c.is_ascii_alphanumeric());
    is_plain.then(|| text.into()).ok_or("write 1 to 16 letters and digits")
}
