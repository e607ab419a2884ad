//! The bytes that each contestant takes for the same motion.

mod error_bounds;
pub mod motion;
#[cfg(feature = "plot")]
pub mod plot;
pub mod precision;
mod replay;
mod transport;

use anyhow::{Context, Result};

use crate::{contestants, markdown, session::Link};
use motion::{Motion, Sources};
use replay::Outcome;
use transport::Transport;

/// What one contestant made of one trace.
struct Score {
    name: &'static str,
    is_peer: bool,
    outcome: Outcome,
}

pub fn run(sources: &Sources) -> Result<()> {
    let motions = sources.load()?;
    let columns =
        motions.iter().map(|motion| scores(motion, 0, |_| true)).collect::<Result<Vec<_>>>()?;
    let head = |title: &str| {
        let traces = motions.iter().map(|it| format!("{}, {} Hz", it.name, it.tick_rate));
        markdown::print_head([title.into()].into_iter().chain(traces));
    };
    let row = |title: &str, cell: &dyn Fn(&[Score]) -> String| {
        markdown::print_row([title.into()].into_iter().chain(columns.iter().map(|it| cell(it))));
    };
    let contestants = || columns[0].iter().enumerate();

    let table = |title: &str, bytes: fn(&Outcome) -> f64| {
        head(title);
        for (at, Score { name, .. }) in contestants() {
            row(name, &|scores| format!("{:.1}", bytes(&scores[at].outcome)));
        }
        for (at, Score { name, .. }) in contestants().filter(|(_, score)| !score.is_peer) {
            let ratio = |scores: &[Score]| {
                let peers = scores.iter().filter(|score| score.is_peer);
                let best = peers.map(|score| bytes(&score.outcome)).reduce(f64::min)?;
                (best > 0.0).then(|| format!("**{:.3}×**", bytes(&scores[at].outcome) / best))
            };
            if ratio(&columns[0]).is_some() {
                let title = format!("{name} to the best peer");
                row(&title, &|scores| ratio(scores).unwrap_or_default());
            }
        }
    };
    table("Bytes a tick", |outcome| outcome.bytes_per_tick);
    table("On the wire, to the client", |outcome| outcome.wire_bytes_per_tick[0]);
    table("On the wire, to the server", |outcome| outcome.wire_bytes_per_tick[1]);

    head("Median position error in cm (copies that are late)");
    for (at, Score { name, .. }) in contestants() {
        row(name, &|scores| {
            let Outcome { position_error, late, .. } = scores[at].outcome;
            format!("{position_error:.2} ({:.1}%)", late * 100.0)
        });
    }
    Ok(())
}

/// Plays the motion through the contestants that are `wanted` by name, at game precision with
/// every step doubled so many times.
fn scores(motion: &Motion, doublings: i32, wanted: impl Fn(&str) -> bool) -> Result<Vec<Score>> {
    let shape = motion.shape(doublings).with_context(|| motion.name.clone())?;
    let entries =
        contestants::for_trace(&motion.trace, &shape).with_context(|| motion.name.clone())?;
    let mut scores = Vec::new();
    for entry in entries.iter().filter(|entry| wanted(entry.name)) {
        let transport = Transport::of(entry.name, motion.tick_rate, Link::CLEAN)?;
        let outcome = replay::run(motion, &shape, &*entry.contestant, transport)
            .with_context(|| format!("{} on {}", entry.name, motion.name))?;
        scores.push(Score { name: entry.name, is_peer: entry.is_peer, outcome });
    }
    Ok(scores)
}
