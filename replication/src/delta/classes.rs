//! The classes that residuals fall into, and the context that picks the model for one.
//!
//! A residual's lowest bits, as many as are sure to be noise, go raw. The rest falls into a class, which
//! is the symbol that is coded. Its offset within the class goes raw too. All of this is arithmetic, and
//! no table, so that it can be done for a block of lanes at once.

use std::hint::select_unpredictable as select;

use super::predictor::ROUNDER;
use crate::entropy::Model;

/// The symbol of a residual beyond the last class. Its value follows as a whole number.
pub(super) const OUTLIER: u32 = 15;

/// By symbol, where its class starts, without the noise bits. Symbol zero stands for a residual of zero,
/// and symbol one for the others that are all noise. With one added, each start is a multiple of its
/// class's width.
const STARTS: [u16; 16] = [0, 0, 1, 2, 3, 5, 7, 11, 15, 23, 31, 63, 127, 255, 511, 1023];

/// The bits of an expected residual that are not noise.
const CLASS_BITS: i32 = 3;

/// An error scale's *level* is its square root in 32nds of a bit. So levels are close together where a
/// fraction of a bit is a large share.
const LEVELS: i32 = 16;

/// In these lowest levels it matters whether a prediction lies near a code or between two.
const FINE_LEVELS: i32 = 8;

/// How many grades there are for the residual of the lane before.
const GRADES: usize = 6;

pub(super) const RESIDUAL_CONTEXTS: usize = (LEVELS + FINE_LEVELS) as usize * GRADES;

/// The level of a lane whose residuals usually have `error_scale` 256ths of a bit.
#[inline(always)]
pub(super) fn level_of(error_scale: i32) -> i32 {
    let root = ((error_scale >> 3) as f32).sqrt();
    ((root - 0.499 + ROUNDER).to_bits().wrapping_sub(ROUNDER.to_bits()) as i32).min(LEVELS - 1)
}

/// The first of a level's contexts, which are one for each grade.
#[inline(always)]
pub(super) fn first_context(level: i32, is_between_codes: bool) -> u32 {
    select(is_between_codes & (level < FINE_LEVELS), level + LEVELS, level) as u32 * GRADES as u32
}

/// How a residual compares with what is usual for its lane. Whatever upsets one lane of an object mostly
/// upsets the next. A lane that hardly ever moves tells nothing by not moving, and gets the grade zero.
#[inline(always)]
pub(super) fn grade_of(symbol: u32, noise: u32, error_scale: i32) -> u32 {
    // A residual has about half a bit for each class.
    let excess = (128 * (symbol.max(3) - 1) + 256 * noise) as i32 - error_scale;
    let grade = 2 + u32::from(excess >= -192) + u32::from(excess >= 256) + u32::from(excess >= 640);
    select(symbol == 0, u32::from(error_scale >= 64), grade)
}

/// How many of the lowest bits of a residual are noise.
#[inline(always)]
pub(super) fn noise_bits(error_scale: i32) -> u32 {
    ((error_scale >> 8) - CLASS_BITS).clamp(0, 54) as u32
}

/// The symbol of a residual in zigzag form, given what is left of it without its noise bits.
#[inline(always)]
pub(super) fn symbol_of(is_zero: bool, without_noise: u32) -> u32 {
    // A float's exponent and its first digit give two classes to each power of two. From 32 on there is one.
    let halves = (((without_noise.min(1023) + 1) as i32 as f32).to_bits() >> 22) - 2 * 127;
    select(is_zero, 0, halves.min(halves / 2 + 5).max(1))
}

/// How many raw bits tell a symbol's residuals apart.
#[inline(always)]
pub(super) fn class_bits(symbol: u32, noise: u32) -> u32 {
    let width = select(symbol >= 10, symbol.wrapping_sub(5), (symbol / 2).saturating_sub(1));
    select((symbol == 0) | (symbol == OUTLIER), 0, width + noise)
}

/// Where a symbol's residuals start.
#[inline(always)]
pub(super) fn class_start(symbol: u32, noise: u32) -> u64 {
    u64::from(STARTS[symbol as usize % STARTS.len()]) << noise
}

/// A new lane's models, in the order of their contexts. Real residuals have a heavy tail: the share that
/// exceeds a size falls as one over that size.
pub(super) fn residual_priors() -> impl Iterator<Item = Model> {
    const TOTAL_WEIGHT: f32 = 512.0;

    (0..LEVELS).chain(0..FINE_LEVELS).flat_map(|level| {
        let middle = level * level + level;
        let median =
            2.0 * ((1 << (middle / 32)) as f32 * (1.0 + (middle % 32) as f32 / 32.0) - 1.0);
        let share_from = |symbol: usize| match symbol {
            0 => 1.0,
            16 => 0.0,
            _ => {
                1.0 / (1.0
                    + (class_start(symbol as u32, noise_bits(8 * middle)).max(1) as f32 - 0.5)
                        / median)
            }
        };
        let weight =
            |symbol| (((share_from(symbol) - share_from(symbol + 1)) * TOTAL_WEIGHT) as u16).max(1);
        [Model::new(&std::array::from_fn::<_, 16, _>(weight)); GRADES]
    })
}
