//! The result of a match, and whether it is a good one.

mod text;

use anyhow::{Result, ensure};
use serde::Serialize;

use super::{
    host::{EventCounts, MAX_EXAMPLES},
    meter::SocketTraffic,
    options::{LinkOptions, PlayOptions, WorldOptions},
    session::Session,
};
use crate::{
    baselines::{Baselines, UpdateGaps},
    histogram::Statistics,
};

/// Bytes per tick are the mean for one client during the play.
#[derive(Serialize)]
pub struct Summary {
    players: usize,
    actors: usize,
    ticks: u64,
    tick_rate: f64,
    budget: usize,
    send_rate: Option<f64>,
    full_detail: Option<f64>,
    baselines: Baselines,
    seed: u64,
    #[serde(flatten)]
    bots: Option<BotResults>,

    payload_bytes_per_tick: f64,
    wire_bytes_per_tick: f64,
    upstream_payload_bytes_per_tick: f64,
    upstream_wire_bytes_per_tick: f64,
    /// The most payload to any client in any tick, before and after the play too.
    max_tick_bytes: u64,
    saturated_share: f64,
    #[serde(flatten)]
    gaps: UpdateGaps,
    client_ticks: u64,
    play: SocketTraffic,
    total: SocketTraffic,
    /// The bytes by field, the largest first.
    shares: Vec<Share>,
    detail_level_bytes_per_tick: Vec<f64>,

    moves: u64,
    corrections: u64,
    events: EventCounts,

    server_tick_ms: Option<Statistics>,
    achieved_tick_rate: Option<f64>,
    late_ticks: u64,
    held_tick_rate: bool,

    clients_compared: usize,
    objects_compared: usize,
    differences: usize,
    first_differences: Vec<String>,
    converged: bool,
}

/// What is known only where the bots are in the server's process.
#[derive(Serialize)]
pub struct BotResults {
    #[serde(flatten)]
    pub link: LinkOptions,
    /// The distance from the server's position to the drawn one, in metres.
    pub position_error: Option<Statistics>,
    pub bots_frame_ms: Option<Statistics>,
    /// The bots whose connections ended before they were compared, which count as differences.
    #[serde(skip)]
    pub cut_off: Vec<String>,
}

#[derive(Serialize)]
struct Share {
    group: String,
    name: String,
    bytes_per_tick: f64,
}

impl Summary {
    pub fn new(
        options: &PlayOptions,
        world: &WorldOptions,
        session: &Session,
        bots: Option<BotResults>,
    ) -> Self {
        let Session { meter, ticker, .. } = session;
        let (play, comparison) = (meter.play, session.host.comparison());
        let cut_off = bots.as_ref().map_or(&[][..], |bots| &bots.cut_off);
        let differences = comparison.differences + cut_off.len();
        let first_differences =
            comparison.examples.iter().chain(cut_off).take(MAX_EXAMPLES).cloned().collect();
        let per_tick = |count: u64| meter.per_tick(count as f64);
        let share = |(group, name, bytes_per_tick): (&str, &str, _)| Share {
            group: group.into(),
            name: name.into(),
            bytes_per_tick,
        };
        let mut shares: Vec<_> = meter.shares().map(share).collect();
        shares.sort_by(|a, b| b.bytes_per_tick.total_cmp(&a.bytes_per_tick));
        Self {
            players: options.players,
            actors: world.actors,
            ticks: ticker.ticks,
            tick_rate: options.tick_rate,
            budget: world.budget,
            send_rate: world.send_rate,
            full_detail: world.full_detail,
            baselines: world.baselines,
            seed: options.seed,
            bots,
            payload_bytes_per_tick: per_tick(play.sent.payload_bytes),
            wire_bytes_per_tick: per_tick(play.sent.wire_bytes),
            upstream_payload_bytes_per_tick: per_tick(play.received.payload_bytes),
            upstream_wire_bytes_per_tick: per_tick(play.received.wire_bytes),
            max_tick_bytes: meter.max_tick_bytes,
            saturated_share: meter.per_tick(meter.saturated_ticks),
            gaps: meter.gaps,
            client_ticks: meter.client_ticks,
            play,
            total: meter.total,
            shares,
            detail_level_bytes_per_tick: meter
                .detail_level_bits
                .iter()
                .map(|bits| meter.per_tick(bits / 8.0))
                .collect(),
            moves: session.moves,
            corrections: session.corrections,
            events: session.counts.clone(),
            server_tick_ms: session.tick_ms.statistics(),
            achieved_tick_rate: (ticker.ticks > 0)
                .then(|| ticker.ticks as f64 / ticker.elapsed.as_secs_f64()),
            late_ticks: ticker.late_ticks,
            held_tick_rate: ticker.has_held(),
            clients_compared: comparison.clients,
            objects_compared: comparison.objects,
            differences,
            first_differences,
            converged: differences == 0 && comparison.clients > 0,
        }
    }

    /// Fails if a client differs or the budget was exceeded. A tick rate that was not held is no failure:
    /// it says more of the machine than of the match.
    pub fn check(&self) -> Result<()> {
        let Self { max_tick_bytes, budget, differences, .. } = *self;
        ensure!(differences == 0, "the clients differ from the server; differences: {differences}");
        ensure!(self.converged, "no client was there at the end, so none could be compared");
        ensure!(
            max_tick_bytes <= budget as u64,
            "a tick took {max_tick_bytes} bytes, over the budget of {budget}"
        );
        Ok(())
    }
}
