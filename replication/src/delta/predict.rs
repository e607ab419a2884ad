//! What a lane is expected to hold next.
//!
//! Only integer arithmetic and IEEE add, multiply, divide and square root are used, and no NaN
//! becomes a prediction, so every platform expects the same.

use std::f64::consts::SQRT_2;

use super::{
    WirePart,
    steps::{NumberStep, RealLane, RotationStep},
};
use crate::quaternion;

/// Hold, linear, damped linear, and one that follows the lane's rate field or else its trend.
pub(super) const PREDICTORS: usize = 4;

/// By how much each predictor missed a lane, as [`size_of_miss`] has it.
pub(super) type Misses = [u8; PREDICTORS];

/// The share of its last slope that the damped predictor keeps.
const DAMPING: f32 = 0.5;

/// The weight of the newest slope in the trend.
const TREND_WEIGHT: f32 = 0.3;

/// The least weight of the newest miss in a score, in 256ths.
const SCORE_WEIGHT: i32 = 51;

/// One bit, in the unit of a score.
pub(super) const SCORE_BIT: u16 = 1024;

/// What agreed history says of one lane. The four lanes of a rotation keep the slopes and scores of
/// the quaternion's four components, in steps.
#[derive(Clone, Copy, Debug)]
pub(super) struct Lane {
    pub value: i64,
    /// Codes per tick between the last two updates.
    slope: f32,
    /// A running mean of the slope, which rounding noise disturbs less.
    trend: f32,
    /// A running mean of the logarithm of each predictor's miss.
    scores: [u16; PREDICTORS],
}

impl Lane {
    pub fn new(value: i64) -> Self {
        Self {
            value,
            slope: 0.0,
            trend: 0.0,
            scores: [3, 2, 3, 1].map(|rank| 2 * SCORE_BIT + rank),
        }
    }

    /// The predictor that has lately missed least, and its score.
    #[inline]
    pub fn best(&self) -> (usize, u16) {
        let ranked = [0, 1, 2, 3].map(|at| u32::from(self.scores[at]) << 2 | at as u32);
        let best = ranked[0].min(ranked[1]).min(ranked[2].min(ranked[3]));
        (best as usize & 3, (best >> 2) as u16)
    }

    /// Takes in the misses of an update, the lane's `count`th that had any.
    #[inline]
    pub fn score(&mut self, misses: Misses, count: u8) {
        let weight = [192, 128, 85, 64].get(usize::from(count)).copied().unwrap_or(SCORE_WEIGHT);
        for (score, miss) in self.scores.iter_mut().zip(misses) {
            let change = ((i32::from(miss) << 8) - i32::from(*score)) * weight;
            *score = (i32::from(*score) + (change >> 8)) as u16;
        }
    }

    #[inline]
    fn steer(&mut self, slope: f32) {
        let trend = self.trend + (slope - self.trend) * TREND_WEIGHT;
        // A trend that fades would end in denormal numbers, which are slow.
        (self.slope, self.trend) = (slope, if trend.abs() < 1e-6 { 0.0 } else { trend });
    }

    #[inline]
    fn changes(&self, ticks: f32) -> [f32; PREDICTORS] {
        [0.0, self.slope * ticks, self.slope * (DAMPING * ticks), self.trend * ticks]
    }
}

/// About `log2(1 + |miss|)`, in quarters of a bit: the exponent and two digits of a float.
#[inline]
pub(super) fn size_of_miss(miss: i64) -> u8 {
    ((((miss as f32).abs() + 1.0).to_bits() >> 21) - (127 << 2)) as u8
}

#[inline]
fn round(value: f64) -> i64 {
    (value + 0.5f64.copysign(value)) as i64
}

/// An actor's newest agreed row, and how old it is.
#[derive(Clone, Copy)]
pub(super) struct Baseline<'a> {
    pub lanes: &'a [Lane],
    pub parts: &'a [WirePart],
    pub ticks: f32,
    pub seconds: f64,
}

impl Baseline<'_> {
    /// How far a rate has carried its field, at the mean of the old rate and the new one in `row`.
    #[inline]
    fn travel(&self, rate: &RealLane, row: &[i64]) -> f64 {
        (rate.real(self.lanes[rate.lane].value) + rate.real(row[rate.lane])) * (0.5 * self.seconds)
    }
}

impl NumberStep {
    #[inline]
    pub fn predict(&self, baseline: &Baseline, row: &[i64]) -> [i64; PREDICTORS] {
        let lane = &baseline.lanes[self.lane];
        let mut codes = lane
            .changes(baseline.ticks)
            .map(|change| self.offset(lane.value, round(change.into())));
        if let Some([own, rate]) = self.rate.as_deref() {
            let reached = own.real(lane.value) + baseline.travel(rate, row);
            codes[3] = if reached.is_finite() { own.code(reached) } else { lane.value };
        }
        codes.map(|code| self.codes.clamp(code))
    }

    #[inline]
    pub fn learn(&self, lanes: &mut [Lane], row: &[i64], per_tick: f32) {
        let lane = &mut lanes[self.lane];
        lane.steer(self.difference(lane.value, row[self.lane]) as f32 * per_tick);
        lane.value = row[self.lane];
    }
}

impl RotationStep {
    /// The length of a unit quaternion, in steps.
    #[inline]
    fn radius(&self) -> f64 {
        self.quantiser.codes().max() as f64 * SQRT_2
    }

    #[inline]
    fn quaternion(&self, codes: [i64; 4]) -> [f64; 4] {
        self.quantiser.dequantise(left_out(codes[0]), [codes[1], codes[2], codes[3]])
    }

    #[inline]
    fn agreed(&self, lanes: &[Lane]) -> [f64; 4] {
        self.quaternion([0, 1, 2, 3].map(|at| lanes[self.lane + at].value))
    }

    #[inline]
    fn coded(&self, row: &[i64]) -> [f64; 4] {
        self.quaternion([0, 1, 2, 3].map(|at| row[self.lane + at]))
    }

    /// Each predictor's quaternion, in steps, with the sign of the baseline's.
    #[inline]
    pub fn predict(&self, baseline: &Baseline, row: &[i64]) -> [[i64; 4]; PREDICTORS] {
        let (agreed, radius) = (self.agreed(baseline.lanes), self.radius());
        let changes = [0, 1, 2, 3].map(|at| baseline.lanes[self.lane + at].changes(baseline.ticks));
        let moved = |predictor: usize| {
            quaternion::normalise(
                [0, 1, 2, 3].map(|at| agreed[at] * radius + f64::from(changes[at][predictor])),
            )
        };
        let last = match self.spin.as_deref() {
            Some(spin) => {
                quaternion::turn(agreed, spin.each_ref().map(|rate| baseline.travel(rate, row)))
            }
            None => moved(3),
        };
        [agreed, moved(1), moved(2), last].map(|unit| unit.map(|part| round(part * radius)))
    }

    /// The component that the row leaves out, in steps.
    #[inline]
    pub fn rebuilt(&self, row: &[i64]) -> i64 {
        round(self.coded(row)[left_out(row[self.lane])] * self.radius())
    }

    #[inline]
    pub fn learn(&self, lanes: &mut [Lane], row: &[i64], per_tick: f32) {
        let (old, new) = (self.agreed(lanes), self.coded(row));
        // `q` and `-q` are one rotation, and a row's sign flips when another component is left out.
        let sign = if quaternion::dot(old, new) < 0.0 { -1.0 } else { 1.0 };
        for (at, lane) in lanes[self.lane..][..4].iter_mut().enumerate() {
            lane.trend *= sign as f32;
            lane.steer(((new[at] - sign * old[at]) * self.radius()) as f32 * per_tick);
            lane.value = row[self.lane + at];
        }
    }
}

/// The index of the component that a rotation's first lane says is left out, and the reverse.
#[inline]
pub(super) fn left_out(code: i64) -> usize {
    3 - (code & 3) as usize
}
