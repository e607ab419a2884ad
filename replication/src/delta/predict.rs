//! What a lane is expected to hold next, and what an update shows of its motion.
//!
//! Only integer arithmetic and IEEE add, multiply, divide and square root are used, and no NaN
//! becomes a prediction, so every platform expects the same.

use std::f64::consts::SQRT_2;

use super::{
    motion::{BLOCK, Motion, Observed},
    snapshot::Snapshot,
    steps::{Layout, NumberStep, Rate, RotationStep, Step},
};
use crate::quaternion;

/// An object's newest known row, and how old it is.
#[derive(Clone, Copy)]
pub(super) struct Baseline<'a> {
    pub row: &'a Snapshot,
    /// Nothing until the object has been updated.
    pub motion: Option<&'a Motion>,
    pub ticks: f32,
}

impl Baseline<'_> {
    #[inline]
    fn is_led(&self, lane: usize) -> bool {
        self.motion.is_none_or(|motion| motion.is_led(lane))
    }

    #[inline]
    fn drift(&self, lane: usize) -> f64 {
        self.motion.map_or(0.0, |motion| motion.pace(lane) * self.ticks).into()
    }
}

/// A code, and the fraction of a step by which the prediction lies above it.
#[derive(Clone, Copy)]
pub(super) struct Guess {
    pub code: i64,
    pub lean: f64,
}

impl Guess {
    #[inline]
    pub fn at(steps: f64) -> Self {
        let code = (steps + 0.5f64.copysign(steps)) as i64;
        Self { code, lean: steps - code as f64 }
    }
}

impl NumberStep {
    /// `row` has this lane's rate already.
    #[inline]
    pub fn predict(&self, baseline: &Baseline, row: &[i64]) -> Guess {
        let old = baseline.row.lanes();
        let change = match self.rate.as_ref().filter(|_| baseline.is_led(self.lane)) {
            Some(rate) => self.travel(rate, old, row, baseline.ticks),
            None => baseline.drift(self.lane),
        };
        let Guess { code, lean } = Guess::at(change);
        Guess { code: self.codes.clamp(self.offset(old[self.lane], code)), lean }
    }

    /// The codes that a rate has carried the lane by, at the mean of the old rate and the new.
    #[inline]
    fn travel(&self, rate: &Rate, old: &[i64], new: &[i64], ticks: f32) -> f64 {
        match rate {
            &Rate::Linear { lane, codes_per_tick } => {
                old[lane].wrapping_add(new[lane]) as f64 * (0.5 * codes_per_tick * f64::from(ticks))
            }
            Rate::Other(lanes) => {
                let [own, rate] = &**lanes;
                let reached = own.real(old[self.lane]) + rate.travel(old, new, ticks);
                let code = if reached.is_finite() { own.code(reached) } else { old[self.lane] };
                self.difference(old[self.lane], code) as f64
            }
        }
    }

    #[inline]
    fn observe(&self, old: &[i64], new: &[i64], ticks: f32, observed: &mut [Observed]) {
        let (block, at) = (&mut observed[self.lane / BLOCK], self.lane % BLOCK);
        let change = self.difference(old[self.lane], new[self.lane]);
        block.change[at] = change as f32;
        if let Some(rate) = &self.rate {
            block.unexplained[at] = (change as f64 - self.travel(rate, old, new, ticks)) as f32;
            block.has_rate[at] = 1.0;
        }
    }
}

impl RotationStep {
    /// The length of a unit quaternion, in steps.
    #[inline]
    fn radius(&self) -> f64 {
        self.quantiser.codes().max() as f64 * SQRT_2
    }

    #[inline]
    fn quaternion(&self, row: &[i64]) -> [f64; 4] {
        let codes = &row[self.lane..][..4];
        self.quantiser.dequantise(left_out(codes[0]), [codes[1], codes[2], codes[3]])
    }

    /// Where its spin has turned the rotation to, if it has one.
    #[inline]
    fn turned(&self, from: [f64; 4], old: &[i64], new: &[i64], ticks: f32) -> Option<[f64; 4]> {
        let by = self.spin.as_deref()?.each_ref().map(|rate| rate.travel(old, new, ticks));
        Some(quaternion::turn(from, by))
    }

    /// The quaternion in steps, with the sign of the baseline's. `row` has the spin already.
    #[inline]
    pub fn predict(&self, baseline: &Baseline, row: &[i64]) -> [f64; 4] {
        let (old, radius) = (baseline.row.lanes(), self.radius());
        let agreed = self.quaternion(old);
        let turned = self.turned(agreed, old, row, baseline.ticks);
        let moved = [0, 1, 2, 3].map(|at| match turned {
            Some(turned) if baseline.is_led(self.lane + at) => turned[at] * radius,
            _ => agreed[at] * radius + baseline.drift(self.lane + at),
        });
        quaternion::normalise(moved).map(|part| part * radius)
    }

    #[inline]
    fn observe(&self, old: &[i64], new: &[i64], ticks: f32, observed: &mut [Observed]) {
        let (from, to, radius) = (self.quaternion(old), self.quaternion(new), self.radius());
        let turned = self.turned(from, old, new, ticks);
        // A row's sign flips when another component is left out.
        let sign = if quaternion::dot(from, to) < 0.0 { -1.0 } else { 1.0 };
        for (part, lane) in (self.lane..self.lane + 4).enumerate() {
            let (block, at) = (&mut observed[lane / BLOCK], lane % BLOCK);
            block.change[at] = ((to[part] - sign * from[part]) * radius) as f32;
            block.sign[at] = sign as f32;
            if let Some(turned) = turned {
                block.unexplained[at] = ((to[part] - sign * turned[part]) * radius) as f32;
                block.has_rate[at] = 1.0;
            }
        }
    }
}

impl Layout {
    /// Replaces `observed` with what became of each lane in the `ticks` from one row to the next.
    #[inline]
    pub fn observe(&self, old: &[i64], new: &[i64], ticks: f32, observed: &mut Vec<Observed>) {
        observed.clear();
        observed.resize(new.len().div_ceil(BLOCK), Observed::NOTHING);
        for step in &self.steps {
            match step {
                Step::Number(step) => step.observe(old, new, ticks, observed),
                Step::Rotation(step) => step.observe(old, new, ticks, observed),
            }
        }
    }
}

/// The index of the component that a rotation's first lane says is left out, and the reverse.
#[inline]
pub(super) fn left_out(code: i64) -> usize {
    3 - (code & 3) as usize
}
