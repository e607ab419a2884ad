//! The time that tickwire's client takes to decode an update.

mod pair;

use anyhow::Result;
use clap::{Parser, value_parser};

use crate::{contestants, markdown};
use pair::{LAP_TICKS, Pair};

#[derive(Parser)]
pub struct Options {
    /// Ticks to time, rounded up to a multiple of 15
    #[arg(long, default_value_t = 600, value_parser = value_parser!(u32).range(1..))]
    ticks: u32,

    /// Moving actors
    #[arg(long, default_value_t = 1000, value_parser = value_parser!(u32).range(1..))]
    actors: u32,

    /// Run only these contestants, named as in the table
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    contestant: Vec<String>,
}

pub fn run(options: &Options) -> Result<()> {
    let connections = contestants::tickwire_connections();
    let connections = contestants::choose(connections, &options.contestant, |(name, _)| name)?;
    markdown::print_head(["Client", "ns an update", "Best lap", "Updates a tick"]);
    for (name, connection) in connections {
        let mut pair = Pair::warmed_up(options.actors as usize, connection)?;
        let laps = (0..options.ticks.div_ceil(LAP_TICKS)).map(|_| pair.lap());
        let mut laps = laps.collect::<Result<Vec<_>>>()?;
        pair.check()?;
        laps.sort_by(|a, b| a.nanoseconds_per_update.total_cmp(&b.nanoseconds_per_update));
        let median = &laps[laps.len() / 2];
        markdown::print_row([
            name.into(),
            format!("{:.1}", median.nanoseconds_per_update),
            format!("{:.1}", laps[0].nanoseconds_per_update),
            format!("{:.0}", median.updates_per_tick),
        ]);
    }
    Ok(())
}
