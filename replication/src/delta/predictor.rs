//! How an object's lanes have been moving, and which of four predictors has lately been best for each.
//!
//! Lanes lie in blocks of eight. Each loop over a block has no branch and does the same arithmetic on
//! all eight, so that it compiles to vector instructions. No NaN arises, so every platform learns the same.

use crate::world::BLOCK_LANES;

use std::hint::select_unpredictable as select;

pub(super) type Floats = [f32; BLOCK_LANES];
pub(super) type Integers = [i32; BLOCK_LANES];

/// The share of its last slope that the damped predictor keeps.
const DAMPING: f32 = 0.5;

/// Lifts a prediction off a whole or a half number of codes. The side on which it then lies tells the
/// models which way the lane is moving, which saves 3% on slow motion.
const NUDGE: f32 = 1.0 + 1.0 / (1 << 20) as f32;

/// Adding this to a float below 2^22 rounds it to a whole number, which the sum's low bits then hold.
pub(super) const ROUNDER: f32 = 12_582_912.0;

/// What is known of the motion of eight lanes. The four lanes of a rotation stand for the quaternion's
/// four components, in steps.
///
/// A predictor's *score* is a running mean of the size of its residuals, in 256ths of a bit.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
pub(super) struct PredictorBlock {
    /// Codes per tick between the last two updates.
    slope: Floats,
    trend_and_error_scale: [TrendAndScore; BLOCK_LANES],
    /// The scores of predicting that the lane keeps its value, and that it goes on at half its last slope.
    hold_and_damped: [ScorePair; BLOCK_LANES],
    /// That it goes on at its last slope, and that it follows its rate field or without one its trend.
    linear_and_rate: [ScorePair; BLOCK_LANES],
}

/// The *trend*, a running mean of the slope that rounding noise disturbs less, with ten bits of precision.
/// In the float's other bits is the *error scale*: the score of whichever predictor was best at each update.
#[derive(Clone, Copy, Debug, Default)]
struct TrendAndScore(u32);

impl TrendAndScore {
    const SCORE: u32 = (1 << 14) - 1;

    #[inline(always)]
    fn new(trend: f32, score: i32) -> Self {
        Self((trend.to_bits() + Self::SCORE / 2) & !Self::SCORE | (score as u32).min(Self::SCORE))
    }

    #[inline(always)]
    fn get(self) -> (f32, i32) {
        (f32::from_bits(self.0 & !Self::SCORE), (self.0 & Self::SCORE) as i32)
    }
}

/// Two scores in one word. Arrays of 16 bits would take slow instructions to line up with the floats.
#[derive(Clone, Copy, Debug, Default)]
struct ScorePair(i32);

impl ScorePair {
    #[inline(always)]
    fn new(first: i32, second: i32) -> Self {
        Self(first | second << 16)
    }

    #[inline(always)]
    fn get(self) -> (i32, i32) {
        (self.0 & 0xffff, self.0 >> 16)
    }
}

/// What an update did to eight lanes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Observation {
    /// In codes.
    pub change: Floats,
    /// The change that the lane's rate field calls for, where `has_rate` is not zero.
    pub by_rate: Floats,
    pub has_rate: Integers,
}

/// What the newest update counts for in each running mean.
#[derive(Clone, Copy)]
pub(super) struct LearningRates {
    trend: f32,
    /// In 32,768ths, like `error_scale`.
    score: i32,
    error_scale: i32,
}

impl LearningRates {
    /// The rates are the same for all updates from this one on.
    pub const STEADY_AFTER: u8 = 10;

    /// An object's first updates count for more, since there is little else to go by.
    #[inline(always)]
    pub fn after(updates: u8) -> Self {
        static RATES: [LearningRates; LearningRates::STEADY_AFTER as usize + 1] = {
            let mut rates = [LearningRates { trend: 0.0, score: 0, error_scale: 0 }; _];
            let mut updates = 0;
            while updates < rates.len() {
                let early = (1.0 / (updates as f32 + 0.5)).min(1.0);
                rates[updates].trend = (1.0 / (updates as f32 + 1.0)).max(0.2);
                rates[updates].score = (early.max(0.1) * 32_768.0) as i32;
                rates[updates].error_scale = (early.max(0.33) * 32_768.0) as i32;
                updates += 1;
            }
            rates
        };
        RATES[usize::from(updates.min(Self::STEADY_AFTER))]
    }
}

impl PredictorBlock {
    /// The change that the best predictor of the lane `at` expects over `ticks`. `by_rate` is what its rate
    /// field calls for, if it `has_rate`.
    #[inline(always)]
    pub fn predict(&self, at: usize, ticks: f32, has_rate: bool, by_rate: f32) -> f32 {
        let (by_itself, follows_rate) = self.predict_alone(at, ticks);
        select(follows_rate & has_rate, by_rate, by_itself)
    }

    /// The same without a rate field, and whether such a field would be followed.
    #[inline(always)]
    pub fn predict_alone(&self, at: usize, ticks: f32) -> (f32, bool) {
        let (hold, damped) = self.hold_and_damped[at].get();
        let (linear, rate) = self.linear_and_rate[at].get();
        let share = select(damped <= hold, DAMPING * NUDGE, 0.0);
        let share = select(linear <= damped.min(hold), NUDGE, share);
        let follows_rate = rate <= hold.min(damped).min(linear);
        (
            select(
                follows_rate,
                self.trend_and_error_scale[at].get().0 * ticks,
                self.slope[at] * ticks * share,
            ),
            follows_rate,
        )
    }

    /// The usual size of the lane's residual, in 256ths of a bit.
    #[inline(always)]
    pub fn error_scale(&self, at: usize) -> i32 {
        self.trend_and_error_scale[at].get().1
    }

    /// Whether the lane has changed lately. If not, it is *still*.
    #[inline(always)]
    pub fn is_moving(&self, at: usize) -> bool {
        self.hold_and_damped[at].get().0 != 0
    }

    pub fn set_moving(&mut self, at: usize) {
        self.hold_and_damped[at].0 += i32::from(!self.is_moving(at));
    }

    /// The lane's values have been multiplied by `factor`: by -1 as those of a quaternion may be, or by a
    /// power of two at a change of detail level.
    pub fn scale(&mut self, at: usize, factor: f32) {
        let (trend, error_scale) = self.trend_and_error_scale[at].get();
        (self.slope[at], self.trend_and_error_scale[at]) =
            (self.slope[at] * factor, TrendAndScore::new(trend * factor, error_scale));
    }

    /// Takes in an update that came `ticks` after the last.
    #[inline(always)]
    pub fn learn(&mut self, observed: &Observation, ticks: f32, rates: LearningRates) {
        let (old, per_tick) = (*self, 1.0 / ticks);
        for at in 0..BLOCK_LANES {
            let change = observed.change[at];
            let has_rate = observed.has_rate[at] != 0;
            let by_rate = observed.by_rate[at];
            // Rounding down lets a mean reach zero.
            let mean = |mean: i32, predicted: f32, rate: i32| {
                mean + (((size_in_bits(change - predicted + ROUNDER - ROUNDER) - mean) * rate)
                    >> 15)
            };
            let score = |score, predicted| mean(score, predicted, rates.score);
            let (hold, damped) = old.hold_and_damped[at].get();
            let (linear, rate) = old.linear_and_rate[at].get();
            let (trend, error_scale) = old.trend_and_error_scale[at].get();
            let (by_slope, by_trend) = (old.slope[at] * ticks, trend * ticks);
            let error_scale =
                mean(error_scale, old.predict(at, ticks, has_rate, by_rate), rates.error_scale);
            self.hold_and_damped[at] =
                ScorePair::new(score(hold, 0.0), score(damped, by_slope * DAMPING));
            self.linear_and_rate[at] = ScorePair::new(
                score(linear, by_slope),
                score(rate, select(has_rate, by_rate, by_trend)),
            );

            self.slope[at] = change * per_tick;
            let trend = trend + (change * per_tick - trend) * rates.trend;
            // A trend that only ever shrank would become a denormal number, which is slow.
            self.trend_and_error_scale[at] =
                TrendAndScore::new(select(trend.abs() < 3.0 / 256.0, 0.0, trend), error_scale);
        }
    }
}

/// About `log2(1 + |residual|)` in 256ths: a float's exponent, with its first digits as the fraction.
#[inline(always)]
pub(super) fn size_in_bits(residual: f32) -> i32 {
    ((residual.abs() + 1.0).to_bits() as i32 >> 15) - (127 << 8)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_lane_gets_the_predictor_that_suits_it() {
        let mut predictor = PredictorBlock::default();
        for tick in 0..41 {
            let (resting, steady, speeding_up) = (0.0, 7.0, 100.0 * f32::from(tick));
            let jumping = if tick % 2 == 0 { 500.0 } else { 0.0 };
            let driven = f32::from(tick % 7) * 90.0;
            let observed = Observation {
                change: [resting, steady, speeding_up, jumping, driven, 0.0, 0.0, 0.0],
                by_rate: [driven; BLOCK_LANES],
                has_rate: [0, 0, 0, 0, 1, 0, 0, 0],
            };
            predictor.learn(&observed, 1.0, LearningRates::after(tick));
        }
        let predicted =
            [0, 1, 2, 3, 4].map(|lane| predictor.predict(lane, 1.0, lane == 4, 33.0).round());
        assert_eq!(predicted, [0.0, 7.0, 4000.0, 0.0, 33.0]);
        assert_eq!([0, 1, 2, 3].map(|lane| predictor.is_moving(lane)), [false, true, true, true]);
        assert_eq!(predictor.error_scale(1), 0);
    }
}
