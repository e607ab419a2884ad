//! `tickwire arena bots`: the bots alone, on real time.

use std::{fmt, fs, time::Instant};

use anyhow::{Context, Result, anyhow};
use serde::Serialize;
use tickwire::{
    Time,
    transport::{ConnectConfig, Trust},
};

use super::{
    bot::Route,
    conclude,
    crowd::{Crowd, Fates},
    game::Game,
    meter::Exchange,
    options::{BotsOptions, LinkOptions},
    pace::Pace,
};
use crate::outputs::cannot_write;

/// How often in a tick the simulated link is polled, which is how exact its delay is.
const POLLS_PER_TICK: u32 = 4;

/// The server has the figures of the match. These are the bots' own, over their whole run.
#[derive(Serialize)]
struct Summary {
    #[serde(flatten)]
    link: LinkOptions,
    joined: usize,
    /// What was sent includes what the simulated link then lost.
    total: Exchange,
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
    let mut crowd = Crowd::new(&game, Route { server, password, timeout, link }, play);
    (crowd.name, crowd.tickets) = (options.name.clone(), options.tickets.clone());

    let (start, mut pace) =
        (Instant::now(), Pace::new(game.protocol.duration_of(1) / POLLS_PER_TICK));
    while !crowd.is_finished() {
        if pace.ticks.is_multiple_of(POLLS_PER_TICK.into()) {
            crowd.frame(Time::from(start.elapsed()))?;
            crowd.news.iter().for_each(|line| eprintln!("{line}"));
        } else {
            crowd.bots().for_each(|bot| bot.poll(Time::from(start.elapsed())));
        }
        pace.wait();
    }

    let Fates { joined, compared, differences, corrections, exchange, failures } = crowd.fates;
    let verdict = match failures.first() {
        Some(failure) => Err(anyhow!("{} of the bots failed; {failure}", failures.len())),
        None if differences > 0 => Err(anyhow!("the bots differ from the server, which says how")),
        None if compared == 0 => Err(anyhow!("the match ended before any bot could be compared")),
        None => Ok(()),
    };
    if joined == 0 {
        return verdict.with_context(|| format!("cannot join the match at {address}"));
    }
    let summary = Summary {
        link: options.link,
        joined,
        total: exchange,
        corrections,
        clients_compared: compared,
        differences,
        converged: verdict.is_ok(),
    };
    conclude(&summary, play.json, verdict)
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { joined, total: Exchange { sent, received }, corrections, .. } = self;
        writeln!(f, "Bots that joined: {joined}; {}.", self.link.in_words())?;
        for (deed, bytes) in [("Received", received), ("Sent", sent)] {
            let (payload, wire) = (bytes.payload_bytes, bytes.wire_bytes);
            writeln!(f, "{deed}: {payload} bytes of payload, {wire} on the wire.")?;
        }
        writeln!(f, "Corrections: {corrections}.")?;
        let (compared, differences) = (self.clients_compared, self.differences);
        write!(f, "Bots compared with the server: {compared}. Differences: {differences}.")
    }
}
