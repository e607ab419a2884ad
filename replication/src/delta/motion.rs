//! How an object's lanes have been moving, and which predictor has lately missed each one least.
//!
//! Lanes lie in blocks of four, and each step of learning is the same arithmetic on all four, so
//! that it vectorises. Only IEEE add and multiply are used and no NaN arises, so every platform
//! learns the same.
//!
//! A motion depends on its object's recent updates alone: older ones fade to exactly nothing. So
//! connections that have had the same updates for a while hold equal motions, and can share one.

use std::hash::{Hash, Hasher};

pub(super) const BLOCK: usize = 4;

type Lanes = [f32; BLOCK];

/// The predictors. The last follows the lane's rate field, or without one its trend.
const HOLD: usize = 0;
const DAMPED: usize = 1;
const LINEAR: usize = 2;
const LED: usize = 3;

/// The share of its last slope that the damped predictor keeps.
const DAMPING: f32 = 0.5;

/// Adding this and taking it away again rounds to a whole number.
const WHOLE: f32 = 12_582_912.0;

/// The same for the grids that scores and trends are kept on.
const SCORE_GRID: f32 = WHOLE / 256.0;
const TREND_GRID: f32 = WHOLE / 256.0;

/// The first updates count for more, since there is little else to go by.
const LEAST_WEIGHTS: Weights = Weights { trend: 0.2, score: 0.1, doubt: 0.33 };

/// Updates after this many all have those weights.
const SEASONED: u8 = 10;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Block {
    /// Codes per tick between the last two updates.
    slope: Lanes,
    /// A running mean of the slope, which rounding noise disturbs less.
    trend: Lanes,
    /// Codes per tick, by the best predictor.
    pace: Lanes,
    /// A running mean of the bits by which the predictor that was best at the time missed.
    doubt: Lanes,
    /// The same for each predictor.
    scores: [Lanes; 4],
}

/// What an update did to a block's lanes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Observed {
    /// In codes.
    pub change: Lanes,
    /// What its rate does not account for, where `has_rate`.
    pub unexplained: Lanes,
    /// One or zero.
    pub has_rate: Lanes,
    /// Minus one where a quaternion has turned into its negative, which is the same rotation.
    pub sign: Lanes,
}

impl Observed {
    pub const NOTHING: Self = Self {
        change: [0.0; BLOCK],
        unexplained: [0.0; BLOCK],
        has_rate: [0.0; BLOCK],
        sign: [1.0; BLOCK],
    };
}

/// The four lanes of a rotation stand for the quaternion's four components, in steps.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Motion {
    updates: u8,
    blocks: Box<[Block]>,
}

impl Eq for Motion {}

impl Hash for Motion {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let sum = self.blocks.iter().fold([0.0; BLOCK], |sum, block| {
            each(|at| sum[at] + block.doubt[at] + block.scores[HOLD][at] + block.trend[at])
        });
        hasher.write_u32(((sum[0] + sum[1]) + (sum[2] + sum[3])).to_bits());
    }
}

impl Motion {
    pub fn new(block_count: usize) -> Self {
        Self { updates: 0, blocks: vec![Block::default(); block_count].into() }
    }

    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// Reads something from each cache line of the first blocks.
    #[inline]
    pub fn prefetch(&self) -> f32 {
        self.blocks.iter().take(4).map(|block| block.slope[0] + block.scores[HOLD][0]).sum()
    }

    /// Becomes `other`, which is as wide, or else the motion of an object that was never updated.
    #[inline]
    pub fn reset(&mut self, other: Option<&Self>) {
        self.updates = other.map_or(0, |other| other.updates);
        match other {
            Some(other) => self.blocks.copy_from_slice(&other.blocks),
            None => self.blocks.fill(Block::default()),
        }
    }

    /// Codes per tick.
    #[inline]
    pub fn pace(&self, lane: usize) -> f32 {
        self.blocks[lane / BLOCK].pace[lane % BLOCK]
    }

    /// Whether the lane's rate, if it has one, predicts it better than its pace does.
    #[inline]
    pub fn is_led(&self, lane: usize) -> bool {
        self.blocks[lane / BLOCK].is_led(lane % BLOCK)
    }

    /// The bits by which the lane has lately been missed, from one update to the next.
    #[inline]
    pub fn doubt(&self, lane: usize) -> f32 {
        self.blocks[lane / BLOCK].doubt[lane % BLOCK]
    }

    /// Whether the lane has not changed for many updates, or ever.
    #[inline]
    pub fn is_calm(&self, lane: usize) -> bool {
        self.blocks[lane / BLOCK].scores[HOLD][lane % BLOCK] == 0.0
    }

    /// Takes in an update that came `ticks` after the last.
    #[inline]
    pub fn learn(&mut self, observed: &[Observed], ticks: f32) {
        let mean = 1.0 / (f32::from(self.updates) + 1.0);
        let early = (1.0 / (f32::from(self.updates) + 0.5)).min(1.0);
        let weights = Weights {
            trend: mean.max(LEAST_WEIGHTS.trend),
            score: early.max(LEAST_WEIGHTS.score),
            doubt: early.max(LEAST_WEIGHTS.doubt),
        };
        for (block, observed) in self.blocks.iter_mut().zip(observed) {
            block.learn(observed, ticks, weights);
        }
        self.updates = (self.updates + 1).min(SEASONED);
    }
}

/// What the newest update counts for in each running mean.
#[derive(Clone, Copy)]
struct Weights {
    trend: f32,
    score: f32,
    doubt: f32,
}

impl Block {
    #[inline]
    fn is_led(&self, at: usize) -> bool {
        let scores = &self.scores;
        scores[LED][at] <= least(least(scores[HOLD][at], scores[DAMPED][at]), scores[LINEAR][at])
    }

    #[inline]
    fn learn(&mut self, observed: &Observed, ticks: f32, weights: Weights) {
        let Observed { change, unexplained, has_rate, sign } = observed;
        let miss = |pace: &Lanes, ticks: f32| each(|at| change[at] - pace[at] * sign[at] * ticks);
        let (by_trend, by_pace) = (miss(&self.trend, ticks), miss(&self.pace, ticks));
        let led = each(|at| if has_rate[at] != 0.0 { unexplained[at] } else { by_trend[at] });
        let chosen = each(|at| if self.is_led(at) { led[at] } else { by_pace[at] });
        score(&mut self.doubt, chosen, weights.doubt);
        score(&mut self.scores[HOLD], *change, weights.score);
        score(&mut self.scores[DAMPED], miss(&self.slope, DAMPING * ticks), weights.score);
        score(&mut self.scores[LINEAR], miss(&self.slope, ticks), weights.score);
        score(&mut self.scores[LED], led, weights.score);

        let per_tick = 1.0 / ticks;
        self.slope = each(|at| change[at] * per_tick);
        self.trend = each(|at| {
            let old = self.trend[at] * sign[at];
            let trend = old + (self.slope[at] - old) * weights.trend + TREND_GRID - TREND_GRID;
            // On its grid a trend would stop just short of zero.
            if trend.abs() < 3.0 / 256.0 { 0.0 } else { trend }
        });
        self.pace = each(|at| {
            let [hold, damped, linear] = [HOLD, DAMPED, LINEAR].map(|by| self.scores[by][at]);
            let share = if damped <= hold { DAMPING } else { 0.0 };
            let share = if linear <= least(damped, hold) { 1.0 } else { share };
            if self.is_led(at) { self.trend[at] } else { self.slope[at] * share }
        });
    }
}

/// Moves a running mean toward the size of each miss.
#[inline]
fn score(means: &mut Lanes, misses: Lanes, weight: f32) {
    *means = each(|at| {
        let size = size_of_miss(misses[at] + WHOLE - WHOLE);
        // Rounding down lets a mean reach zero.
        let mean = means[at] + (size - means[at]) * weight - 1.0 / 512.0 + SCORE_GRID - SCORE_GRID;
        if mean > 0.0 { mean } else { 0.0 }
    });
}

/// About `log2(1 + |miss|)`: a float's exponent, and its digits for the fraction.
#[inline]
pub(super) fn size_of_miss(miss: f32) -> f32 {
    ((miss.abs() + 1.0).to_bits() as i32 - (127 << 23)) as f32 * (1.0 / (1 << 23) as f32)
}

/// One instruction, which `f32::min` is not.
#[inline]
fn least(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

#[inline]
fn each(lane: impl Fn(usize) -> f32) -> Lanes {
    [lane(0), lane(1), lane(2), lane(3)]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn follow(motion: &mut Motion, changes: impl IntoIterator<Item = Lanes>) {
        for change in changes {
            motion.learn(&[Observed { change, ..Observed::NOTHING }], 1.0);
        }
    }

    #[test]
    fn each_lane_gets_the_predictor_that_suits_it() {
        let mut motion = Motion::new(1);
        let jump = |tick: u8| if tick.is_multiple_of(2) { 500.0 } else { 0.0 };
        follow(&mut motion, (0..41).map(|tick| [0.0, 7.0, 100.0 * f32::from(tick), jump(tick)]));
        assert_eq!([0, 1, 2, 3].map(|lane| motion.pace(lane)), [0.0, 7.0, 4000.0, 0.0]);
        assert_eq!([0, 1, 2, 3].map(|lane| motion.is_calm(lane)), [true, false, false, false]);
        assert_eq!(motion.doubt(1), 0.0);
    }

    #[test]
    fn motions_with_different_pasts_become_equal() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut noise = |count| -> Vec<Lanes> {
            (0..count).map(|_| [0, 1, 20, 900].map(|most| random.i32(0..=most) as f32)).collect()
        };
        let [mut early, mut late] = [Motion::new(1), Motion::new(1)];
        follow(&mut early, noise(50).into_iter().map(|lanes| lanes.map(|lane| lane + 40.0)));
        let shared = noise(150);
        [&mut early, &mut late].into_iter().for_each(|motion| follow(motion, shared.clone()));
        assert_eq!(early, late);
    }
}
