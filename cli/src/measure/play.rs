//! Plays a trace through a real server, a simulated link and a real client.

use anyhow::{Context, Result, ensure};
use tickwire::{Protocol, Traffic};

use super::{
    Options,
    audit::{Audit, Findings},
    downstream::Downstream,
    files::Files,
    flow::{Ends, Flow},
    options::Owner,
    recording::Recording,
    screen::Screen,
    shape::Shape,
    upstream::Upstream,
};
use crate::{progress::Progress, trace::Trace};

/// How many ticks the receiver gets, for each entity, to catch up after the trace.
const CATCH_UP_TICKS: u64 = 100_000;

/// The traffic is that of the end that owns the entities.
pub struct Outcome {
    pub handshake: Traffic,
    /// Up to the trace's last tick, the handshake included.
    pub total: Traffic,
    /// What the other end sent during the trace.
    pub answer_bytes: u64,
    pub max_tick_bytes: usize,
    pub screen: Screen,
    pub findings: Findings,
}

pub fn play(
    trace: &Trace,
    shape: &Shape,
    options: &Options,
    files: &mut Files,
    mut recording: Option<&mut Recording>,
) -> Result<Outcome> {
    let flow = &mut *connect(trace, shape, options)?;
    let (handshake, lag, start) =
        (flow.traffic()?, flow.ends().lag, flow.ends().harness.server().next_tick());
    let (mut audit, mut screen) =
        (Audit::new(trace, shape, start), Screen::new(start..start + trace.tick_count(), options));
    let (mut rows, mut estimated_rows) = (trace.rows().peekable(), trace.rows().peekable());
    let (mut total, mut answer_bytes, mut max_tick_bytes) = (None, 0, 0);
    let (mut ended, mut progress) = (Vec::new(), Progress::new("measuring"));

    for tick in 0..trace.tick_count() + lag {
        let is_counted = tick < trace.tick_count();
        ended.drain(..).filter(|_| is_counted).try_for_each(|actor| flow.retire(actor))?;
        while let Some(row) = rows.next_if(|row| row.tick == tick) {
            let actor = flow.perform(&row)?;
            audit.played(actor, row);
            ended.extend((trace.entities()[row.entity].last_tick == tick).then_some(actor));
        }
        advance(flow, &mut screen, &mut audit, files)?;

        if is_counted {
            let (packets, answer) = flow.packets();
            let bytes = packets.iter().map(|packet| packet.len()).sum();
            (max_tick_bytes, answer_bytes) =
                (max_tick_bytes.max(bytes), answer_bytes + answer as u64);
            packets.into_iter().try_for_each(|packet| files.packet(packet))?;
            recording.iter_mut().for_each(|recording| recording.bytes(bytes, answer as u64));
        }
        if tick + 1 == trace.tick_count() {
            total = Some(flow.traffic()?);
        }
        while let Some(row) = estimated_rows.next_if(|row| row.tick + lag <= tick) {
            audit.estimate(flow, &row);
        }
        if let (Some(recording), Some(settled)) = (&mut recording, tick.checked_sub(lag)) {
            recording.frame(settled, &audit, flow);
        }
        progress.show(tick, trace.tick_count());
    }

    let end = flow.ends().harness.server().next_tick();
    let mut patience = 0..CATCH_UP_TICKS * trace.entities().len() as u64;
    while !flow.has_caught_up(end) {
        patience.next().context("the two ends never came to agree")?;
        advance(flow, &mut screen, &mut audit, files)?;
    }
    ensure!(
        flow.traffic()?.restarts == 0,
        "the two ends' histories differed; this is a bug in tickwire"
    );
    let total = total.context("the trace has no ticks")?;
    Ok(Outcome {
        handshake,
        total,
        answer_bytes,
        max_tick_bytes,
        screen,
        findings: audit.finish(flow)?,
    })
}

fn connect(trace: &Trace, shape: &Shape, options: &Options) -> Result<Box<dyn Flow>> {
    let protocol =
        Protocol::builder().tick_rate(options.tick_rate).schema(&shape.schema).build()?;
    let ends = Ends::connect(&protocol, options)?;
    let mut flow: Box<dyn Flow> = match options.owner {
        Owner::Server => Box::new(Downstream::new(ends, &shape.schema)),
        Owner::Client => Box::new(Upstream::new(ends, trace, &shape.schema, options)?),
    };
    flow.ends_mut().start_losing(options);
    Ok(flow)
}

fn advance(
    flow: &mut dyn Flow,
    screen: &mut Screen,
    audit: &mut Audit,
    files: &mut Files,
) -> Result<()> {
    flow.tick(screen, &mut |actor, tick, state| audit.received(actor.id(), tick, state, files))?;
    flow.ends().check()
}
