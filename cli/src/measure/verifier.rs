//! Checks what the receiver decodes against the trace itself, and measures the position error.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use tickwire::{
    Actor, NetId, Record, Tick,
    codec::lanes::{Encoding, Value},
};

use super::{
    files::Files,
    options::Options,
    scenario::Scenario,
    trace_schema::{self, TraceSchema},
};
use crate::{
    detail,
    trace::{self, Role, Row, Trace, printable},
};

pub struct Accuracy {
    /// States that the receiver received during the trace.
    pub states: u64,
    /// The distance from each row's position to the receiver's estimate of it, in rising order.
    pub errors: Vec<f64>,
    /// Rows of entities that the receiver did not have yet.
    pub unknown_rows: u64,
}

/// An entity's actor, and the tick and the values of each of its rows so far.
struct EntityRows<'a> {
    actor: Actor<Record>,
    rows: Vec<(u64, &'a [trace::Value])>,
}

pub struct Verifier<'a> {
    trace: &'a Trace,
    layout: &'a TraceSchema,
    /// The server's tick for the trace's first.
    start: Tick,
    /// The viewer's position and the full-detail distance, if there are both.
    detail: Option<([f64; 3], f64)>,
    /// Entities are numbered in the order in which they appear.
    played: Vec<EntityRows<'a>>,
    entities: HashMap<NetId, usize>,
    accuracy: Accuracy,
}

impl<'a> Verifier<'a> {
    pub fn new(trace: &'a Trace, layout: &'a TraceSchema, start: Tick, options: &Options) -> Self {
        let detail = options.viewer.zip(options.full_detail);
        let accuracy = Accuracy { states: 0, errors: Vec::new(), unknown_rows: 0 };
        Self {
            trace,
            layout,
            start,
            detail,
            played: Vec::new(),
            entities: HashMap::new(),
            accuracy,
        }
    }

    pub fn played(&mut self, actor: Actor<Record>, row: Row<'a>) {
        if row.entity == self.played.len() {
            self.entities.insert(actor.id(), row.entity);
            self.played.push(EntityRows { actor, rows: Vec::new() });
        }
        self.played[row.entity].rows.push((row.tick, row.values));
    }

    /// Checks the `state` that the receiver decoded for actor `id` at `tick`.
    pub fn received(
        &mut self,
        id: NetId,
        tick: Tick,
        state: &Record,
        files: &mut Files,
    ) -> Result<()> {
        let entity =
            *self.entities.get(&id).context("the receiver has an actor that was never spawned")?;
        let tick = tick.since(self.start);
        // An owner may go on sending its last state until it hears of the end.
        let last_tick = self.trace.entities()[entity].last_tick;
        self.compare(entity, tick.min(last_tick), state)?;
        if tick <= last_tick {
            self.accuracy.states += 1;
            files.state(tick, entity, state.values())?;
        }
        Ok(())
    }

    /// The values of an entity that has appeared by `tick`, which it holds between its rows.
    pub fn source(&self, entity: usize, tick: u64) -> &'a [trace::Value] {
        let rows = &self.played[entity].rows;
        rows[rows.partition_point(|&(at, _)| at <= tick) - 1].1
    }

    /// The receiver's estimate of an entity at `tick`, if it had the entity then.
    pub fn seen(&self, scenario: &dyn Scenario, entity: usize, tick: u64) -> Option<Record> {
        scenario.estimate(self.played[entity].actor, self.start + tick)
    }

    /// Measures the position error at a row. The receiver must have applied all that was sent up to
    /// its tick.
    pub fn estimate(&mut self, scenario: &dyn Scenario, row: &Row) {
        let Some(estimate) = self.seen(scenario, row.entity, row.tick) else {
            self.accuracy.unknown_rows += 1;
            return;
        };
        let difference = |column: usize| {
            estimate.values()[column].real() - trace_schema::value(row.values[column]).real()
        };
        self.accuracy
            .errors
            .push(self.layout.fields[0].clone().map(difference).fold(0.0, f64::hypot));
    }

    /// Checks that a receiver that has caught up holds exactly the entities of the last tick.
    pub fn finish(mut self, scenario: &dyn Scenario) -> Result<Accuracy> {
        let last_tick = self.trace.tick_count() - 1;
        for (index, (entity, played)) in self.trace.entities().iter().zip(&self.played).enumerate()
        {
            let state = scenario.newest(played.actor);
            let name = || printable(&entity.name);
            ensure!(
                state.is_some() == (entity.last_tick == last_tick),
                "the receiver is wrong on whether `{}` exists",
                name()
            );
            state.map_or(Ok(()), |state| self.compare(index, last_tick, &state))?;
        }
        self.accuracy.errors.sort_unstable_by(f64::total_cmp);
        Ok(self.accuracy)
    }

    fn compare(&self, entity: usize, tick: u64, state: &Record) -> Result<()> {
        let life = &self.trace.entities()[entity];
        let subject = || format!("`{}`, {tick} ticks in", printable(&life.name));
        ensure!(
            tick >= life.first_tick,
            "the receiver has a state for {}, before its life; this is a bug in tickwire",
            subject()
        );

        let source = self.source(entity, tick);
        let spatial_factor = self.detail.map_or(1.0, |(viewer, full_detail)| {
            let position = |axis: usize| source[self.layout.fields[0].clone()].get(axis).copied();
            let apart = |axis: usize| {
                viewer[axis] - position(axis).map_or(0.0, |cell| trace_schema::value(cell).real())
            };
            detail::error_factor((0..3).map(apart).fold(0.0, f64::hypot), full_detail)
        });
        for (columns, encoding) in &self.layout.encodings {
            let is_spatial = self.trace.columns()[columns.start].role != Role::Real;
            let factor = if is_spatial { spatial_factor } else { 1.0 };
            let (source, decoded) = (&source[columns.clone()], &state.values()[columns.clone()]);
            ensure!(
                is_within_bound(encoding, factor, source, decoded),
                "the receiver decoded {decoded:?} for {source:?} in `{}` of {}; this is a bug in tickwire",
                printable(&self.trace.columns()[columns.start].name),
                subject(),
            );
        }
        Ok(())
    }
}

/// Whether decoded values are within `factor` times the encoding's stated error. It quantises nothing
/// itself, so that a fault in a quantiser cannot cancel out.
fn is_within_bound(
    encoding: &Encoding,
    factor: f64,
    source: &[trace::Value],
    decoded: &[Value],
) -> bool {
    let real = |at: usize| trace_schema::value(source[at]).real();
    let allowed = |bound: f64| factor * bound * (1.0 + 1e-9) + real(0).abs() * 4.0 * f64::EPSILON;
    match encoding {
        Encoding::Scalar(quantiser) => {
            (decoded[0].real() - real(0)).abs() <= allowed(quantiser.max_error())
        }
        Encoding::Angle(quantiser) => {
            let apart = (decoded[0].real() - real(0) % 360.0).rem_euclid(360.0);
            apart.min(360.0 - apart) <= factor * quantiser.max_error() + 1e-12
        }
        Encoding::Rotation(quantiser) => {
            let length = (0..4).map(real).fold(0.0, f64::hypot);
            let chord = |sign: f64| {
                (0..4).map(|at| real(at) / length - sign * decoded[at].real()).fold(0.0, f64::hypot)
            };
            4.0 * (chord(1.0).min(chord(-1.0)) / 2.0).asin() <= factor * quantiser.max_error()
        }
        _ => decoded[0] == trace_schema::value(source[0]),
    }
}

#[cfg(test)]
mod tests {
    use tickwire::codec::{AngleQuantiser, IntegerRange, RotationQuantiser, ScalarQuantiser};

    use super::*;

    fn accepts(encoding: &Encoding, source: &[f64], decoded: &[f64]) -> bool {
        let source: Vec<_> = source.iter().copied().map(trace::Value::Real).collect();
        is_within_bound(
            encoding,
            1.0,
            &source,
            &decoded.iter().copied().map(Value::Real).collect::<Vec<_>>(),
        )
    }

    #[test]
    fn a_value_just_past_its_bound_is_caught() {
        let scalar = Encoding::Scalar(ScalarQuantiser::with_step(1.0).unwrap());
        assert!(accepts(&scalar, &[2.5], &[3.0]) && !accepts(&scalar, &[2.499], &[3.0]));

        let angle = Encoding::Angle(AngleQuantiser::degrees(2).unwrap());
        assert!(accepts(&angle, &[135.0], &[-180.0]) && !accepts(&angle, &[134.9], &[-180.0]));

        let rotation = Encoding::Rotation(RotationQuantiser::new(10).unwrap());
        assert!(accepts(&rotation, &[0.004, 0.0, 0.0, -2.0], &[0.0, 0.0, 0.0, 1.0]));
        assert!(!accepts(&rotation, &[0.005, 0.0, 0.0, -2.0], &[0.0, 0.0, 0.0, 1.0]));

        let (integer, large) = (Encoding::Integer(IntegerRange::FULL), 1 << 60);
        assert!(!is_within_bound(
            &integer,
            1.0,
            &[trace::Value::Integer(large)],
            &[Value::Integer(large + 1)]
        ));
    }
}
