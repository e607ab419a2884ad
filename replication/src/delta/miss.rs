//! Codes by how much a prediction missed.
//!
//! The miss is folded so that the side which the prediction leans to comes first. Its lowest bits,
//! as many as are sure to be noise, go raw. The rest falls into one of a few classes, whose odds are
//! learned for each lane and each [`Expectation`].

use tickwire_codec::range::{RangeError, SymbolModel};

use super::{coder::Coder, contexts::Lane, motion::size_of_miss};
use crate::link::{unzigzag, zigzag};

/// The symbols below the first class: no miss, and one that is all in the raw bits.
const EXACT: u8 = 0;
const SLIGHT: u8 = 1;
const FIRST_CLASS: u8 = 2;
const WILD: u8 = 15;

/// Where each class starts, and where the last ends. Each is a power of two wide.
const CLASSES: [u16; 14] = [1, 2, 3, 5, 7, 11, 15, 23, 31, 63, 127, 255, 511, 1023];
const CLASS_OF: [u8; 1024] = steps_at(&CLASSES);

/// The bits of an expected miss that are left to the classes.
const CLASS_BITS: u32 = 3;

/// The doubts, in 32nds of a bit, at which each level starts: close together where a fraction of a
/// bit is a large share.
const LEVELS: [u16; 16] = [0, 1, 4, 9, 16, 24, 32, 42, 52, 64, 80, 96, 128, 160, 192, 256];
const LEVEL_OF: [u8; 257] = steps_at(&LEVELS);

/// In these lowest levels it matters whether a prediction lies near a code or between two.
const FINE_LEVELS: usize = 9;

/// The most steps from a code that count as near it.
const NEAR: f64 = 0.2;

const SURPRISES: usize = 6;

/// What the last lane counts for in a row's mood, and how much of that mood the next lane is expected to share.
const MOOD_WEIGHT: f32 = 0.35;
const MOOD_SHARE: f32 = 0.5;

/// What a prior's counts add up to: as much as sixteen sightings.
const PRIOR_COUNT: f32 = 512.0;

pub(super) const CONTEXTS: usize = (LEVELS.len() + FINE_LEVELS) * SURPRISES;

/// For each number, the last of the `starts` that it has reached.
const fn steps_at<const N: usize>(starts: &[u16]) -> [u8; N] {
    let (mut table, mut step, mut number) = ([0; N], 0, 0);
    while number < N {
        if step + 1 < starts.len() && number == starts[step + 1] as usize {
            step += 1;
        }
        table[number] = step as u8;
        number += 1;
    }
    table
}

/// How the lanes before, in the same row, compared with what was expected of them. What upsets one
/// lane of an object mostly upsets the others.
#[derive(Clone, Copy, Default)]
pub(super) struct Mood {
    /// A running mean of the bits by which they missed more than usual.
    excess: f32,
    /// The same for the last one alone, as one of [`SURPRISES`].
    surprise: u8,
}

impl Mood {
    #[inline]
    fn take(&mut self, miss: i64, doubt: f32) {
        // A lane that hardly ever moves tells nothing by not moving.
        if miss != 0 || doubt >= 0.25 {
            let excess = size_of_miss(miss as f32) - doubt;
            let grade = [-0.75, 1.0, 2.5].map(|edge| u8::from(excess >= edge));
            self.surprise = if miss == 0 { 1 } else { 2 + grade[0] + grade[1] + grade[2] };
            self.excess += (excess - self.excess) * MOOD_WEIGHT;
        }
    }
}

/// What is known of a miss before it is coded.
#[derive(Clone, Copy)]
pub(super) struct Expectation(usize);

impl Expectation {
    /// For a miss of about so many bits.
    #[inline]
    pub fn of(bits: f32) -> Self {
        Self::new(bits, false, 0)
    }

    #[inline]
    fn new(bits: f32, is_between: bool, surprise: u8) -> Self {
        let level = usize::from(LEVEL_OF[((bits * 32.0) as u32 as usize).min(LEVEL_OF.len() - 1)]);
        let level = if is_between && level < FINE_LEVELS { level + LEVELS.len() } else { level };
        Self(level * SURPRISES + usize::from(surprise))
    }

    #[inline]
    pub fn index(self) -> usize {
        self.0
    }
}

/// Codes the miss of a lane that is usually missed by `doubt` bits, if that is known, and whose
/// prediction was rounded down by `lean`.
#[inline]
pub(super) fn code(
    coder: &mut impl Coder,
    lane: usize,
    doubt: Option<f32>,
    lean: f64,
    mood: &mut Mood,
    miss: i64,
) -> Result<i64, RangeError> {
    let contexts = Lane::new(lane);
    coder.turn_to(lane);
    let Some(doubt) = doubt else { return coder.signed(contexts.first_miss(), miss) };

    let bits = doubt + MOOD_SHARE * mood.excess * if doubt < 1.0 { doubt } else { 1.0 };
    let context = contexts.miss(Expectation::new(bits, lean.abs() > NEAR, mood.surprise));
    let noise = (bits as u32).saturating_sub(CLASS_BITS).min(u64::BITS - 10);
    let toward_lean = |miss: i64| if lean < 0.0 { miss } else { miss.wrapping_neg() };

    let folded = zigzag(toward_lean(miss));
    let symbol = match folded >> noise {
        0 => u8::from(folded != 0),
        rest => FIRST_CLASS + CLASS_OF[rest.min(CLASS_OF.len() as u64 - 1) as usize],
    };
    let folded = match coder.symbol(context, symbol)? {
        EXACT => 0,
        WILD => coder.unsigned(contexts.wild_miss(), folded)?,
        symbol => {
            let (start, width) = span(symbol);
            let start = u64::from(start) << noise;
            start + coder.long_bits(folded.wrapping_sub(start), width + noise)?
        }
    };
    let miss = toward_lean(unzigzag(folded));
    mood.take(miss, doubt);
    Ok(miss)
}

/// Where a symbol's misses start, and the bits that tell them apart, both without the raw bits.
#[inline]
fn span(symbol: u8) -> (u16, u32) {
    const SPANS: [(u16, u32); 16] = {
        let (mut spans, mut class) = ([(0, 0); 16], 0);
        while class + 1 < CLASSES.len() {
            let width = CLASSES[class + 1] - CLASSES[class];
            spans[FIRST_CLASS as usize + class] = (CLASSES[class], width.ilog2());
            class += 1;
        }
        spans
    };
    SPANS[usize::from(symbol) % SPANS.len()]
}

/// A new lane's models, by [`Expectation::index`]. Real misses have a heavy tail: the share that
/// exceeds a size falls as one over that size.
pub(super) fn priors() -> impl Iterator<Item = SymbolModel> {
    let levels = (0..LEVELS.len()).chain(0..FINE_LEVELS);
    levels.flat_map(|level| {
        let middle = (LEVELS[level] + LEVELS.get(level + 1).unwrap_or(&288)) / 2;
        let (whole, fraction) = (u32::from(middle / 32), f32::from(middle % 32) / 32.0);
        let median = 2.0 * ((1 << whole) as f32 * (1.0 + fraction) - 1.0);
        let noise = u32::from(LEVELS[level] / 32).saturating_sub(CLASS_BITS);
        let beyond = |symbol: u8| match symbol {
            EXACT => 1.0,
            SLIGHT => 1.0 / (1.0 + 0.5 / median),
            16 => 0.0,
            class => {
                let start = u32::from(CLASSES[usize::from(class - FIRST_CLASS)]) << noise;
                1.0 / (1.0 + (start as f32 - 0.5) / median)
            }
        };
        let counts: [u16; 16] = std::array::from_fn(|symbol| {
            (((beyond(symbol as u8) - beyond(symbol as u8 + 1)) * PRIOR_COUNT) as u16).max(1)
        });
        [SymbolModel::new(&counts); SURPRISES]
    })
}

#[cfg(test)]
mod tests {
    use tickwire_codec::range::{RangeDecoder, RangeEncoder};

    use super::*;
    use crate::{
        delta::{
            coder::{Parser, Token, Tokeniser},
            contexts::Contexts,
        },
        schema::TypeIndex,
    };

    #[test]
    fn any_miss_comes_back_whatever_was_expected() {
        let sizes = (0..63).flat_map(|bits| [-1, 0, 1].map(|near| (1i64 << bits) + near));
        let misses: Vec<_> =
            sizes.flat_map(|size| [size, -size]).chain([i64::MIN, i64::MAX]).collect();
        let mut contexts = Contexts::new(1);
        let first = contexts.of_type(TypeIndex(0), 1);
        for (doubt, lean) in [(0.0, 0.0), (1.5, -0.4), (4.0, 0.3), (35.0, -0.1), (100.0, 0.0)] {
            let (mut tokens, mut encoder, mut mood) =
                (Vec::new(), RangeEncoder::new(), Mood::default());
            for &miss in &misses {
                code(&mut Tokeniser::new(&mut tokens), 0, Some(doubt), lean, &mut mood, miss)
                    .unwrap();
            }
            Token::weigh(&mut tokens, &contexts, first);
            tokens.iter().for_each(|token| token.write(&contexts, &mut encoder));

            let (decoder, sightings) = (&mut RangeDecoder::new(encoder.finish()), &mut Vec::new());
            let (mut parser, mut mood) =
                (Parser { contexts: &contexts, first, decoder, sightings }, Mood::default());
            for &miss in &misses {
                assert_eq!(code(&mut parser, 0, Some(doubt), lean, &mut mood, 0), Ok(miss));
            }
        }
    }
}
