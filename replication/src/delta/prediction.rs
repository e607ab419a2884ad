//! What a lane is expected to hold next, and what an update shows of its motion.
//!
//! Only integer arithmetic and IEEE add, multiply, divide and square root are used, and no NaN becomes
//! a prediction, so every platform expects the same.

use std::f64::consts::SQRT_2;

use super::{
    layout::{BlockLayout, FloatLane, NumberLane, Rate, RotationStep, RowLayout},
    predictor::{Floats, Integers, LearningRates, Observation, PredictorBlock},
};
use crate::{
    base::{quaternion, with_vector_instructions},
    world::BLOCK_LANES,
};

/// The lanes of a baseline and of a newer row of the same object. Each goes on for a block past the row's
/// end, with any values.
#[derive(Clone, Copy)]
pub(super) struct RowPair<'a> {
    pub old: &'a [i64],
    /// While it is being decoded, it has only the lanes of the steps so far.
    pub new: &'a [i64],
    /// The time from one to the other.
    pub ticks: f32,
}

impl<'a> RowPair<'a> {
    /// How far a rate carries its field, at the mean of its two values.
    fn travel(self, rate: &FloatLane) -> f64 {
        let sum = rate.value(self.old[rate.lane]) + rate.value(self.new[rate.lane]);
        sum * (0.5 * rate.tick_seconds * f64::from(self.ticks))
    }

    /// Eight lanes of both rows.
    #[inline(always)]
    fn block(self, first: usize) -> (&'a [i64], &'a [i64]) {
        (&self.old[first..first + BLOCK_LANES], &self.new[first..first + BLOCK_LANES])
    }
}

/// The change that a rate with even steps calls for. A rate beyond 31 bits only makes for a bad prediction.
#[inline(always)]
fn linear_travel(old: i64, new: i64, codes_per_tick: f32, ticks: f32) -> f32 {
    old.wrapping_add(new) as i32 as f32 * (codes_per_tick * (0.5 * ticks))
}

impl NumberLane {
    /// From one code to another, the short way round.
    #[inline(always)]
    pub fn difference(&self, from: i64, to: i64) -> i64 {
        to.wrapping_sub(from) << self.unused_bits >> self.unused_bits
    }

    /// The reverse of [`difference`](Self::difference).
    #[inline(always)]
    pub fn advance(&self, from: i64, difference: i64) -> i64 {
        (from.wrapping_add(difference) as u64 & u64::MAX >> self.unused_bits) as i64
    }

    /// The change in codes that the lane's rate field calls for, or zero without one.
    #[inline(always)]
    pub fn change_by_rate(&self, rows: RowPair) -> f32 {
        match &self.rate {
            None => 0.0,
            &Some(Rate::Linear { lane, codes_per_tick }) => {
                linear_travel(rows.old[lane], rows.new[lane], codes_per_tick, rows.ticks)
            }
            Some(Rate::Other(lanes)) => self.change_by_other_rate(lanes, rows),
        }
    }

    fn change_by_other_rate(&self, [own, rate]: &[FloatLane; 2], rows: RowPair) -> f32 {
        let old = rows.old[own.lane];
        let reached = own.value(old) + rows.travel(rate);
        self.difference(old, if reached.is_finite() { own.code(reached) } else { old }) as f32
    }
}

/// How eight lanes have changed.
pub(super) struct LaneChanges {
    /// The short way round. It is right only where there are no `high_bits`.
    pub small: Integers,
    /// Not zero where a change needs more than 30 bits.
    pub high_bits: Integers,
}

impl BlockLayout {
    #[inline(always)]
    pub fn changes(&self, rows: RowPair) -> LaneChanges {
        let (old, new) = rows.block(self.first);
        let mut changes = LaneChanges { small: [0; BLOCK_LANES], high_bits: [0; BLOCK_LANES] };
        for at in 0..BLOCK_LANES {
            let change = new[at].wrapping_sub(old[at]);
            let (low, high) = (change as i32, (change >> 32) as i32);
            changes.small[at] = self.wrap(at, low) & self.masks[at];
            changes.high_bits[at] = ((high ^ low >> 31) | (high ^ low >> 29)) & self.masks[at];
        }
        changes
    }

    /// Takes a small change of the lane `at` the short way round.
    #[inline(always)]
    pub fn wrap(&self, at: usize, change: i32) -> i32 {
        change.wrapping_shl(self.unused_bits[at]).wrapping_shr(self.unused_bits[at])
    }

    /// [`NumberLane::change_by_rate`] for each lane whose rate is linear.
    #[inline(always)]
    pub fn changes_by_rate(&self, rows: RowPair) -> Floats {
        let mut changes = [0.0; BLOCK_LANES];
        for (first, codes_per_tick) in &self.linear_rates {
            let (old, new) = rows.block(*first);
            for at in 0..BLOCK_LANES {
                changes[at] += linear_travel(old[at], new[at], codes_per_tick[at], rows.ticks);
            }
        }
        changes
    }

    /// Nothing if a lane's change is large, or its rate is not linear.
    #[inline(always)]
    fn observe_at_once(&self, rows: RowPair) -> Option<Observation> {
        let (changes, mut change, mut irregular) = (self.changes(rows), [0.0; BLOCK_LANES], 0);
        for at in 0..BLOCK_LANES {
            change[at] = changes.small[at] as f32;
            irregular = irregular | changes.high_bits[at] | self.has_other_rate[at];
        }
        (irregular == 0).then_some(Observation {
            change,
            by_rate: self.changes_by_rate(rows),
            has_rate: self.has_rate,
        })
    }

    fn observe_one_by_one(&self, layout: &RowLayout, rows: RowPair) -> Observation {
        let mut observed = Observation {
            change: [0.0; BLOCK_LANES],
            by_rate: [0.0; BLOCK_LANES],
            has_rate: self.has_rate,
        };
        for (at, (lane, number)) in
            layout.lanes.iter().enumerate().skip(self.first).take(BLOCK_LANES).enumerate()
        {
            observed.change[at] = number.difference(rows.old[lane], rows.new[lane]) as f32;
            observed.by_rate[at] = number.change_by_rate(rows);
        }
        observed
    }
}

impl RotationStep {
    /// The predicted quaternion in steps, with the sign of the baseline's. `change` predicts that of a
    /// lane, given the change that the spin calls for.
    pub fn predict(&self, rows: RowPair, change: impl Fn(usize, bool, f32) -> f32) -> [f64; 4] {
        let (old, radius) = (self.quaternion(rows.old), self.radius());
        let by_spin = self.changes_by_spin(old, rows);
        let moved = [0, 1, 2, 3].map(|part| {
            old[part] * radius
                + f64::from(change(self.lane + part, self.spin.is_some(), by_spin[part]))
        });
        quaternion::normalise(moved).map(|part| part * radius)
    }

    /// Puts the quaternion's components in the place of those of its lanes that are in the block from `first` on.
    #[inline(never)]
    fn observe(
        &self,
        rows: RowPair,
        first: usize,
        mut observed: Observation,
        predictor: &mut PredictorBlock,
    ) -> Observation {
        // A rotation that is as it was, and has no spin, has changed by zero in each lane however that is counted.
        let is_same = (self.lane..self.lane + 4).all(|lane| rows.old[lane] == rows.new[lane]);
        if is_same && self.spin.is_none() {
            return observed;
        }
        let from = self.quaternion(rows.old);
        let to = self.quaternion(rows.new);
        let radius = self.radius();
        let by_spin = self.changes_by_spin(from, rows);
        // A row's sign flips when another component is left out.
        let sign = if quaternion::dot(from, to) < 0.0 { -1.0 } else { 1.0 };
        for part in 0..4 {
            let Some(at) = (self.lane + part).checked_sub(first).filter(|&at| at < BLOCK_LANES)
            else {
                continue;
            };
            observed.change[at] = ((to[part] - sign * from[part]) * radius) as f32;
            (observed.by_rate[at], observed.has_rate[at]) =
                (sign as f32 * by_spin[part], self.spin.is_some().into());
            if sign < 0.0 {
                predictor.scale(at, -1.0);
            }
        }
        observed
    }

    /// The length of a unit quaternion, in steps.
    fn radius(&self) -> f64 {
        self.quantiser.codes().max() as f64 * SQRT_2 / f64::from(1 << self.lost_bits)
    }

    fn quaternion(&self, row: &[i64]) -> [f64; 4] {
        let codes = &row[self.lane..][..4];
        let components = [1, 2, 3].map(|at| codes[at] << self.lost_bits);
        self.quantiser.dequantise(left_out(codes[0]), components)
    }

    /// By how many steps its spin has changed each component of the rotation, if it has one.
    fn changes_by_spin(&self, from: [f64; 4], rows: RowPair) -> [f32; 4] {
        let Some(spin) = self.spin.as_deref() else { return [0.0; 4] };
        let turned = quaternion::turn(from, spin.each_ref().map(|rate| rows.travel(rate)));
        [0, 1, 2, 3].map(|part| ((turned[part] - from[part]) * self.radius()) as f32)
    }
}

/// The index of the component that a rotation's first lane says is left out, and the reverse.
pub(super) fn left_out(code: i64) -> usize {
    3 - (code & 3) as usize
}

impl RowLayout {
    /// Teaches an object's predictor one update.
    #[inline(always)]
    pub fn learn(&self, predictor: &mut [PredictorBlock], rows: RowPair, rates: LearningRates) {
        for (index, block) in self.blocks.iter().enumerate() {
            match block.observe_at_once(rows) {
                Some(observed) if self.rotations.is_empty() => {
                    predictor[index].learn(&observed, rows.ticks, rates)
                }
                _ => {
                    let RowPair { old, new, ticks } = rows;
                    return with_vector_instructions(
                        #[inline(always)]
                        move || {
                            self.learn_from(index, predictor, RowPair { old, new, ticks }, rates)
                        },
                    );
                }
            }
        }
    }

    /// The same for any lanes, from the block `first` on. It is apart to keep the usual case short.
    #[inline(always)]
    fn learn_from(
        &self,
        first: usize,
        predictor: &mut [PredictorBlock],
        rows: RowPair,
        rates: LearningRates,
    ) {
        for (block, predictor) in self.blocks.iter().zip(&mut *predictor).skip(first) {
            let mut observed =
                block.observe_at_once(rows).unwrap_or_else(|| block.observe_one_by_one(self, rows));
            for &rotation in &block.rotations {
                observed = self.rotations[rotation].observe(rows, block.first, observed, predictor);
            }
            predictor.learn(&observed, rows.ticks, rates);
        }
        // A rotation is coded whole, so its lanes count as still only if all four are.
        for rotation in &self.rotations {
            let lanes = [0, 1, 2, 3].map(|part| {
                ((rotation.lane + part) / BLOCK_LANES, (rotation.lane + part) % BLOCK_LANES)
            });
            if lanes.iter().any(|&(block, at)| predictor[block].is_moving(at)) {
                lanes.into_iter().for_each(|(block, at)| predictor[block].set_moving(at));
            }
        }
    }
}
