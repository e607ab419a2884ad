//! `tickwire arena bots`: the bots alone, on real time.

use std::{fmt, fs, time::Instant};

use anyhow::{Context, Result, anyhow};
use serde::Serialize;
use tickwire::{
    Time,
    transport::{ConnectConfig, Trust},
};

use super::{
    bot::BotConfig,
    bot_pool::{BotPool, BotTotals},
    game::Game,
    meter::SocketTraffic,
    options::{BotsOptions, LinkOptions},
    print::print_and_return,
    ticker::Ticker,
};
use crate::outputs::cannot_write;

/// How often in a tick the simulated link is polled, which is how exact its delay is.
const POLLS_PER_TICK: u32 = 4;

/// The bots' own totals over their whole run. The server prints those of the match.
#[derive(Serialize)]
struct Summary {
    #[serde(flatten)]
    link: LinkOptions,
    joined: usize,
    /// What was sent includes what the simulated link then lost.
    total: SocketTraffic,
    corrections: u64,
    clients_compared: usize,
    differences: u64,
    converged: bool,
}

pub fn run(options: &BotsOptions) -> Result<()> {
    let BotsOptions { address, hash, play, link, access, .. } = options;
    let server = ConnectConfig::resolve(address, Trust::pinned(*hash))?;
    if let Some(folder) = &options.tickets {
        fs::create_dir_all(folder).with_context(|| cannot_write(folder))?;
    }
    let (game, password) = (Game::new(play.tick_rate)?, access.password.clone());
    let (timeout, link) = (access.timeout(), link.conditions());
    let mut pool = BotPool::new(&game, BotConfig { server, password, timeout, link }, play);
    (pool.name, pool.tickets) = (options.name.clone(), options.tickets.clone());

    let (start, mut ticker) =
        (Instant::now(), Ticker::new(game.protocol.duration_of(1) / POLLS_PER_TICK));
    while !pool.is_finished() {
        if ticker.ticks.is_multiple_of(POLLS_PER_TICK.into()) {
            pool.frame(Time::from(start.elapsed()))?;
            pool.log.iter().for_each(|line| eprintln!("{line}"));
        } else {
            pool.bots().for_each(|bot| bot.poll(Time::from(start.elapsed())));
        }
        ticker.wait();
    }

    let BotTotals { joined, compared, differences, corrections, traffic, failures } = pool.totals;
    let outcome = match failures.first() {
        Some(failure) => Err(anyhow!("{} of the bots failed; {failure}", failures.len())),
        None if differences > 0 => Err(anyhow!("the bots differ from the server, which says how")),
        None if compared == 0 => Err(anyhow!("the match ended before any bot could be compared")),
        None => Ok(()),
    };
    if joined == 0 {
        return outcome.with_context(|| format!("cannot join the match at {address}"));
    }
    let summary = Summary {
        link: options.link,
        joined,
        total: traffic,
        corrections,
        clients_compared: compared,
        differences,
        converged: outcome.is_ok(),
    };
    print_and_return(&summary, play.json, outcome)
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { joined, total: SocketTraffic { sent, received }, corrections, .. } = self;
        writeln!(f, "Bots that joined: {joined}; {}.", self.link.in_words())?;
        for (verb, bytes) in [("Received", received), ("Sent", sent)] {
            let (payload, wire) = (bytes.payload_bytes, bytes.wire_bytes);
            writeln!(f, "{verb}: {payload} bytes of payload, {wire} on the wire.")?;
        }
        writeln!(f, "Corrections: {corrections}.")?;
        let (compared, differences) = (self.clients_compared, self.differences);
        write!(f, "Bots compared with the server: {compared}. Differences: {differences}.")
    }
}
