//! Plays a trace through a real server, a simulated link and a real client.

use anyhow::{Context, Result, ensure};
use tickwire::{Protocol, Traffic};

use super::{
    downstream::Downstream,
    files::Files,
    options::{Options, Owner},
    render_stats::RenderStats,
    report_writer::ReportWriter,
    scenario::{Endpoints, Scenario},
    trace_schema::TraceSchema,
    upstream::Upstream,
    verifier::{Accuracy, Verifier},
    wire::WireMeter,
};
use crate::{progress::Progress, trace::Trace};

/// How many ticks the receiver gets, for each entity, to catch up after the trace.
const CATCH_UP_TICKS: u64 = 100_000;

/// The raw results of a run. The traffic is that of the end that owns the entities.
pub struct Measurement {
    pub handshake: Traffic,
    /// The traffic up to the trace's last tick, the handshake included.
    pub total: Traffic,
    /// What the other end sent during the trace.
    pub ack_bytes: u64,
    /// The bytes on the wire during the trace, from the owner and from the other end.
    pub wire_bytes: [u64; 2],
    pub max_tick_bytes: usize,
    pub render_stats: RenderStats,
    pub accuracy: Accuracy,
}

pub fn play(
    trace: &Trace,
    layout: &TraceSchema,
    options: &Options,
    files: &mut Files,
    mut report: Option<&mut ReportWriter>,
) -> Result<Measurement> {
    let scenario = &mut *connect(trace, layout, options)?;
    let (handshake, lag, start) = (
        scenario.traffic()?,
        scenario.endpoints().lag,
        scenario.endpoints().harness.server().next_tick(),
    );
    let (mut verifier, mut render_stats) = (
        Verifier::new(trace, layout, start, options),
        RenderStats::new(start..start + trace.tick_count(), options),
    );
    let (mut rows, mut estimated_rows) = (trace.rows().peekable(), trace.rows().peekable());
    let (mut total, mut ack_bytes, mut max_tick_bytes) = (None, 0, 0);
    let round_trip = options.round_trip().as_secs_f64();
    let mut wire = WireMeter::new(options.tick_rate, round_trip, options.loss / 100.0);
    let (mut ended, mut progress) = (Vec::new(), Progress::new("measuring"));

    for tick in 0..trace.tick_count() + lag {
        let is_counted = tick < trace.tick_count();
        ended.drain(..).filter(|_| is_counted).try_for_each(|actor| scenario.end_entity(actor))?;
        while let Some(row) = rows.next_if(|row| row.tick == tick) {
            let actor = scenario.apply_row(&row)?;
            verifier.played(actor, row);
            ended.extend((trace.entities()[row.entity].last_tick == tick).then_some(actor));
        }
        advance(scenario, &mut render_stats, &mut verifier, files)?;

        if is_counted {
            let (packets, acks) = scenario.packets();
            let bytes = packets.iter().map(|packet| packet.len()).sum();
            (max_tick_bytes, ack_bytes) = (max_tick_bytes.max(bytes), ack_bytes + acks as u64);
            packets.into_iter().try_for_each(|packet| files.packet(packet))?;
            report.iter_mut().for_each(|report| report.bytes(bytes, acks as u64));
            let Endpoints { harness, peer, .. } = scenario.endpoints();
            let length = <[u8]>::len;
            wire.tick(harness.sent_to(*peer).map(length), harness.sent_by(*peer).map(length));
        }
        if tick + 1 == trace.tick_count() {
            total = Some(scenario.traffic()?);
        }
        while let Some(row) = estimated_rows.next_if(|row| row.tick + lag <= tick) {
            verifier.estimate(scenario, &row);
        }
        if let (Some(report), Some(complete)) = (&mut report, tick.checked_sub(lag)) {
            report.frame(complete, &verifier, scenario);
        }
        progress.show(tick, trace.tick_count());
    }

    let end = scenario.endpoints().harness.server().next_tick();
    let mut ticks_left = 0..CATCH_UP_TICKS * trace.entities().len() as u64;
    while !scenario.has_caught_up(end) {
        ticks_left.next().context("the two ends never came to agree")?;
        advance(scenario, &mut render_stats, &mut verifier, files)?;
    }
    ensure!(
        scenario.traffic()?.restarts == 0,
        "the two ends' histories differed; this is a bug in tickwire"
    );
    let total = total.context("the trace has no ticks")?;
    let [down, up] = wire.wire_bytes();
    Ok(Measurement {
        handshake,
        total,
        ack_bytes,
        wire_bytes: if options.owner == Owner::Server { [down, up] } else { [up, down] },
        max_tick_bytes,
        render_stats,
        accuracy: verifier.finish(scenario)?,
    })
}

fn connect(trace: &Trace, layout: &TraceSchema, options: &Options) -> Result<Box<dyn Scenario>> {
    let protocol =
        Protocol::builder().tick_rate(options.tick_rate).schema(&layout.schema).build()?;
    let endpoints = Endpoints::connect(&protocol, options)?;
    let mut scenario: Box<dyn Scenario> = match options.owner {
        Owner::Server => Box::new(Downstream::new(endpoints, &layout.schema, options)?),
        Owner::Client => Box::new(Upstream::new(endpoints, trace, &layout.schema, options)?),
    };
    scenario.endpoints_mut().start_losing(options);
    Ok(scenario)
}

fn advance(
    scenario: &mut dyn Scenario,
    render_stats: &mut RenderStats,
    verifier: &mut Verifier,
    files: &mut Files,
) -> Result<()> {
    scenario.tick(render_stats, &mut |actor, tick, state| {
        verifier.received(actor.id(), tick, state, files)
    })?;
    scenario.endpoints().check()
}
