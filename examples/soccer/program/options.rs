//! The flags.

use std::{fmt, path::PathBuf, time::Duration};

use clap::{Parser, ValueEnum, value_parser};
use serde::Serialize;
use soccer::Physics;
use tickwire::harness::Conditions;

/// Plays car soccer with bots over a bad link, and measures what its players see
#[derive(Parser, Clone, Serialize)]
#[command(allow_negative_numbers = true)]
pub struct Options {
    /// Round trip, in milliseconds, up to 1,000
    #[arg(long = "rtt", value_name = "MS", default_value_t = 100.0, value_parser = between(0.0, 1000.0))]
    pub rtt_ms: f64,

    /// How much earlier or later each packet may arrive, in milliseconds, up to 250
    #[arg(long = "jitter", value_name = "MS", default_value_t = 10.0, value_parser = between(0.0, 250.0))]
    pub jitter_ms: f64,

    /// Packets lost in each direction, in percent, up to 50
    #[arg(long = "loss", value_name = "PERCENT", default_value_t = 2.0, value_parser = between(0.0, 50.0))]
    pub loss_percent: f64,

    /// How many play, each with a car and a client of its own, up to 15
    #[arg(long, value_name = "COUNT", default_value_t = soccer::CARS, value_parser = value_parser!(u8).range(1..=15))]
    pub players: u8,

    /// How long the match lasts, up to an hour
    #[arg(long, default_value_t = 30.0, value_parser = between(0.1, 3600.0))]
    pub seconds: f64,

    /// Seeds the bots, and the link's jitter and loss
    #[arg(long, default_value_t = 0)]
    pub seed: u64,

    /// What a client predicts
    #[arg(long, value_enum, default_value_t = Prediction::Together)]
    pub predict: Prediction,

    /// Let rapier keep its contacts from step to step, to see what that does to the prediction
    #[arg(long)]
    pub keep_contacts: bool,

    /// Play in real time over encrypted UDP on loopback, and not on the harness
    #[arg(long)]
    pub udp: bool,

    /// Print the result as one JSON object
    #[arg(long)]
    #[serde(skip)]
    pub json: bool,

    /// Write a page with charts and a playback of the first player's view
    #[arg(long, value_name = "FILE.html")]
    #[serde(skip)]
    pub report: Option<PathBuf>,
}

#[derive(ValueEnum, Clone, Copy, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Prediction {
    /// All cars and the ball, on the server's timeline
    Together,
    /// Its own car alone, against the others as it draws them
    OwnCar,
}

impl Options {
    pub fn link(&self) -> Conditions {
        let time = |ms: f64| Duration::from_secs_f64(ms / 1000.0);
        let link = Conditions::new().round_trip(time(self.rtt_ms)).jitter(time(self.jitter_ms));
        link.loss(self.loss_percent / 100.0)
    }

    pub fn physics(&self) -> Physics {
        if self.keep_contacts { Physics::keeping_contacts() } else { Physics::new() }
    }
}

impl fmt::Display for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { rtt_ms, jitter_ms, loss_percent, players, seconds, seed, .. } = self;
        let predicted = match self.predict {
            Prediction::Together => "all cars and the ball",
            Prediction::OwnCar => "the own car alone",
        };
        write!(
            f,
            "Players: {players}, for {seconds} s with seed {seed}. Predicted: {predicted}. \
             Link: {rtt_ms} ms round trip, {jitter_ms} ms jitter, {loss_percent}% loss."
        )
    }
}

fn between(least: f64, most: f64) -> impl Fn(&str) -> Result<f64, String> + Clone {
    move |text| match text.parse() {
        Ok(number) if (least..=most).contains(&number) => Ok(number),
        _ => Err(format!("write a number from {least} to {most}")),
    }
}
