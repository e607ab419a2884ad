use std::{ops::RangeInclusive, path::PathBuf, time::Duration};

use clap::{Args, ValueEnum, value_parser};
use encoding_rs::Encoding;
use serde::Serialize;
use tickwire::{
    Budget,
    limits::{MIN_BUDGET, MIN_SEND_RATE},
};

use crate::{
    baselines::Baselines,
    numbers::{milliseconds, number_in},
};

#[derive(Clone, Copy, ValueEnum)]
pub enum Priority {
    /// Where the client is most wrong
    Error,
    /// What was sent longest ago
    Age,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Owner {
    /// The server moves the entities, and a client sees them
    Server,
    /// A client moves the entities, and the server sees them
    Client,
}

/// A fixed back time, or nothing for an automatic one.
#[derive(Clone, Copy)]
pub struct BackTime(pub Option<Duration>);

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Options {
    /// A CSV file, plain or gzipped, with the columns tick, id, x, y and optionally z, vx vy vz,
    /// qx qy qz qw, wx wy wz (rad/s), yaw and pitch (degrees), and any other numbers
    #[arg(required_unless_present = "synthetic")]
    pub trace: Option<PathBuf>,

    /// Measure a small generated trace instead of a file
    #[arg(long, conflicts_with = "trace")]
    synthetic: bool,

    /// The file's text encoding, such as windows-1252 or shift_jis [default: UTF-8, or what a
    /// byte-order mark says]
    #[arg(long, value_name = "NAME", conflicts_with = "synthetic", value_parser = encoding)]
    pub encoding: Option<&'static Encoding>,

    /// Ticks per second
    #[arg(long, value_name = "HZ", default_value_t = 30.0, value_parser = number_in(1.0..=1000.0))]
    pub tick_rate: f64,

    /// How many times a second the end that moves the entities sends, at least 4 [default: in every tick]
    #[arg(long, value_name = "HZ", value_parser = number_in(MIN_SEND_RATE as f64..=1000.0))]
    pub send_rate: Option<f64>,

    /// Round trip, in milliseconds
    #[arg(long, value_name = "MS", default_value_t = 100.0, value_parser = number_in(0.0..=10_000.0))]
    pub rtt: f64,

    /// How much earlier or later each packet may arrive, in milliseconds
    #[arg(long, value_name = "MS", default_value_t = 0.0, value_parser = number_in(0.0..=2000.0))]
    pub jitter: f64,

    /// Packets lost in each direction, in percent
    #[arg(long, value_name = "PERCENT", default_value_t = 0.0, value_parser = number_in(0.0..=90.0))]
    pub loss: f64,

    /// The most payload bytes in a tick, at least 12 [default: the library's, 125,000 a second]
    #[arg(long, value_name = "BYTES|unlimited", value_parser = budget)]
    pub budget: Option<Budget>,

    /// What states are coded against
    #[arg(long, value_enum, default_value_t = Baselines::Acknowledged)]
    pub baselines: Baselines,

    /// Which entities go first when the budget is short
    #[arg(long, value_enum, default_value_t = Priority::Error)]
    pub priority: Priority,

    /// Send no position while the client's estimate is within this distance, in the trace's units
    #[arg(long, value_name = "DISTANCE", value_parser = number_in(0.0..=1e12))]
    pub tolerance: Option<f64>,

    /// Where the client looks from, in the trace's units. No entity is culled
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = point)]
    pub viewer: Option<[f64; 3]>,

    /// Send entities that are farther than this from the viewer in coarser steps, in the trace's units
    #[arg(long, value_name = "DISTANCE", requires = "viewer", value_parser = number_in(STEPS))]
    pub full_detail: Option<f64>,

    /// How far behind the arriving states entities are drawn, in milliseconds
    #[arg(long, value_name = "MS|auto", default_value = "auto", value_parser = back_time)]
    pub back_time: BackTime,

    /// Which end moves the entities, and sends the packets that are counted
    #[arg(long, value_enum, default_value_t = Owner::Server)]
    pub owner: Owner,

    /// Seeds the link's jitter and loss
    #[arg(long, default_value_t = 0)]
    pub seed: u64,

    /// The precision of x, y and z, in the trace's units
    #[arg(long, value_name = "STEP", default_value_t = 0.01, value_parser = number_in(STEPS))]
    pub position_step: f64,

    /// The precision of vx, vy and vz, in the trace's units per second
    #[arg(long, value_name = "STEP", default_value_t = 0.01, value_parser = number_in(STEPS))]
    pub velocity_step: f64,

    /// The precision of wx, wy and wz, in radians per second
    #[arg(long, value_name = "STEP", default_value_t = 0.01, value_parser = number_in(STEPS))]
    pub spin_step: f64,

    /// Bits for each of a quaternion's three smallest components
    #[arg(long, value_name = "BITS", default_value_t = 10, value_parser = value_parser!(u32).range(3..=30))]
    pub rotation_bits: u32,

    /// Bits for yaw, and for pitch
    #[arg(long, value_name = "BITS", default_value_t = 10, value_parser = value_parser!(u32).range(1..=32))]
    pub angle_bits: u32,

    /// Print the result as one JSON object
    #[arg(long)]
    pub json: bool,

    /// Write each state that was received, as CSV in the trace's columns
    #[arg(long, value_name = "FILE")]
    pub decoded: Option<PathBuf>,

    /// Write each counted packet as a line of hex
    #[arg(long, value_name = "FILE")]
    pub packets: Option<PathBuf>,

    /// Write a page with charts and a playback, which opens offline in any browser
    #[arg(long, value_name = "FILE.html")]
    pub report: Option<PathBuf>,
}

impl Options {
    /// The budget, if it was given as a number.
    pub fn bytes_per_tick(&self) -> Option<usize> {
        if let Some(Budget::PerTick(bytes)) = self.budget { Some(bytes) } else { None }
    }

    pub fn round_trip(&self) -> Duration {
        milliseconds(self.rtt)
    }

    pub fn jitter(&self) -> Duration {
        milliseconds(self.jitter)
    }
}

fn budget(text: &str) -> Result<Budget, String> {
    match text.parse() {
        Ok(bytes @ MIN_BUDGET..) => Ok(Budget::PerTick(bytes)),
        _ if text.eq_ignore_ascii_case("unlimited") => Ok(Budget::Unlimited),
        _ => Err(format!("write a whole number of at least {MIN_BUDGET}, or `unlimited`")),
    }
}

fn point(text: &str) -> Result<[f64; 3], &'static str> {
    let parts = text.split(',').map(|part| number_in(-1e15..=1e15)(part.trim()).ok());
    match parts.collect::<Option<Vec<_>>>().as_deref() {
        Some(&[x, y, z]) => Ok([x, y, z]),
        Some(&[x, y]) => Ok([x, y, 0.0]),
        _ => Err("write two or three numbers with commas between them, such as 0,-50,1.8"),
    }
}

fn encoding(name: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(name.as_bytes())
        .ok_or("write an encoding's name, such as windows-1252, utf-16le or shift_jis")
}

fn back_time(text: &str) -> Result<BackTime, String> {
    if text.eq_ignore_ascii_case("auto") {
        return Ok(BackTime(None));
    }
    let count = number_in(0.0..=5000.0)(text).map_err(|wanted| format!("{wanted}, or `auto`"))?;
    Ok(BackTime(Some(milliseconds(count))))
}

const STEPS: RangeInclusive<f64> = 1e-12..=1e12;
