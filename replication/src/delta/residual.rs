//! Codes a residual: by how much a lane differs from its prediction.

use std::hint::select_unpredictable as select;

use super::{
    classes::{
        OUTLIER, class_bits, class_start, first_context, grade_of, level_of, noise_bits, symbol_of,
    },
    coder::Coder,
    contexts::LaneContexts,
    layout::{BlockLayout, LaneList},
    prediction::LaneChanges,
    predictor::{Floats, Integers, PredictorBlock, ROUNDER},
    tokens::{SymbolAndBits, Token, TokenWriter},
};
use crate::{
    base::PacketError,
    entropy::{Cost, MAX_RAW_BITS},
    world::BLOCK_LANES,
};
use tickwire_codec::{unzigzag, zigzag};

/// A prediction this many steps from the nearest code, or more, counts as between two.
const BETWEEN_CODES: f32 = 0.2;

/// A predicted change in codes, rounded to a whole number.
#[derive(Clone, Copy)]
pub(super) struct Prediction {
    pub code: i64,
    /// The fraction of a step by which the unrounded prediction lies above `code`.
    remainder: f32,
}

impl Prediction {
    /// The same as [`round`](Self::round), but quicker.
    #[inline(always)]
    pub fn of(steps: f32) -> Self {
        if steps.abs() < ROUNDER / 4.0 { Self::of_small(steps) } else { Self::round(steps.into()) }
    }

    #[inline(always)]
    fn of_small(steps: f32) -> Self {
        let sum = steps + ROUNDER;
        Self {
            code: (sum.to_bits().wrapping_sub(ROUNDER.to_bits()) as i32).into(),
            remainder: steps - (sum - ROUNDER),
        }
    }

    /// A half rounds to the even number.
    #[inline(always)]
    pub fn round(steps: f64) -> Self {
        const ROUNDER: f64 = (3u64 << 51) as f64;
        let rounded = steps + ROUNDER - ROUNDER;
        Self { code: rounded as i64, remainder: (steps - rounded) as f32 }
    }

    /// The side on which the unrounded prediction lies is the likelier, so its residuals are made the
    /// negative ones, which come first in zigzag order. Doing this twice undoes it.
    #[inline(always)]
    fn orient(self, residual: i64) -> i64 {
        select(self.remainder < 0.0, residual, residual.wrapping_neg())
    }
}

/// How large a lane's residual is expected to be.
#[derive(Clone, Copy)]
pub(super) struct Expectation {
    /// In 256ths of a bit.
    error_scale: i32,
    level: i32,
    noise: u32,
}

impl Expectation {
    #[inline(always)]
    pub fn new(error_scale: i32) -> Self {
        Self { error_scale, level: level_of(error_scale), noise: noise_bits(error_scale) }
    }
}

/// What a receiver can work out of eight lanes at once, before it has decoded any.
#[derive(Debug, Default)]
pub(super) struct ForecastBlock {
    changes: Floats,
    follows_rate: Integers,
    error_scales: Integers,
    levels: Integers,
    noise: [u32; BLOCK_LANES],
    /// A bit for each lane that is moving.
    pub moving: u8,
}

impl ForecastBlock {
    #[inline(always)]
    pub fn new(layout: &BlockLayout, predictor: &PredictorBlock, ticks: f32) -> Self {
        let (mut block, mut moving) = (Self::default(), 0);
        for at in 0..BLOCK_LANES {
            let (change, follows_rate) = predictor.predict_alone(at, ticks);
            let expected = Expectation::new(predictor.error_scale(at));
            (block.changes[at], block.follows_rate[at]) =
                (change, i32::from(follows_rate) & layout.has_rate[at]);
            block.error_scales[at] = expected.error_scale;
            block.levels[at] = expected.level;
            block.noise[at] = expected.noise;
            moving |= u32::from(predictor.is_moving(at)) << at;
        }
        Self { moving: moving as u8, ..block }
    }

    /// The lane's prediction, and its residual's expected size. `by_rate` is what its rate field calls for.
    #[inline(always)]
    pub fn lane(&self, at: usize, by_rate: impl FnOnce() -> f32) -> (Prediction, Expectation) {
        let change = if self.follows_rate[at] != 0 { by_rate() } else { self.changes[at] };
        (
            Prediction::of(change),
            Expectation {
                error_scale: self.error_scales[at],
                level: self.levels[at],
                noise: self.noise[at],
            },
        )
    }
}

/// The [grade](grade_of) of the last residual of a row that has told anything, or zero before there is one.
#[derive(Clone, Copy, Default)]
pub(super) struct RowContext(u32);

impl RowContext {
    /// Codes the residual of a lane.
    #[inline(always)]
    pub fn code(
        &mut self,
        coder: &mut impl Coder,
        lane: usize,
        expected: Expectation,
        prediction: Prediction,
        residual: i64,
    ) -> Result<i64, PacketError> {
        let (contexts, noise) = (LaneContexts::of(lane), expected.noise);
        let context = contexts.residual(
            first_context(expected.level, prediction.remainder.abs() > BETWEEN_CODES) + self.0,
        );
        let zigzagged = zigzag(prediction.orient(residual));
        let symbol = symbol_of(zigzagged == 0, (zigzagged >> noise).min(u32::MAX.into()) as u32);
        let raw_bits = |symbol: u8| class_bits(symbol.into(), noise);
        coder.charge_to(lane);
        let (symbol, raw) = coder.symbol_and_bits(
            context,
            symbol as u8,
            zigzagged.wrapping_add(1 << noise),
            raw_bits,
        )?;
        let zigzagged = match symbol.into() {
            OUTLIER => coder.unsigned(contexts.outlier(), zigzagged)?,
            symbol => class_start(symbol, noise) + raw,
        };
        self.note(grade_of(symbol.into(), noise, expected.error_scale));
        Ok(prediction.orient(unzigzag(zigzagged)))
    }

    /// Does the same for these `lanes` of a block, until it comes to one that the block does not hold.
    /// Returns the lanes that are left. This is the server's innermost loop.
    #[inline(always)]
    pub fn write_block(
        &mut self,
        writer: &mut TokenWriter,
        first_lane: usize,
        block: &ResidualBlock,
        mut lanes: LaneList,
    ) -> LaneList {
        let first_model = writer.start.model + LaneContexts::of(first_lane).residual(0).0 as u32;
        let first_column = writer.start.column + first_lane as u32;
        let mut count = 0;
        let mut cost = Cost::ZERO;
        let columns: &mut [_; BLOCK_LANES] = writer.columns[first_column as usize..]
            .first_chunk_mut()
            .expect("there is a block more");
        for token in writer.tokens.next_block() {
            let Some(at) = lanes.first() else { break };
            let model = first_model + block.contexts[at] + self.0;
            let code = SymbolAndBits(block.codes[at]);
            if code.symbol() >= OUTLIER as u8 {
                break;
            }
            let interval = writer.models[model as usize].interval(code.symbol());
            let new = Token { interval, code, model, column: first_column + at as u32 };
            let price = new.cost();
            (*token, columns[at]) = (new, columns[at] + price);
            self.note(block.grades[at]);
            (count, cost, lanes) = (count + 1, cost + price, lanes.rest());
        }
        (writer.tokens.len, writer.cost) = (writer.tokens.len + count, writer.cost + cost);
        lanes
    }

    #[inline(always)]
    fn note(&mut self, grade: u32) {
        self.0 = select(grade == 0, self.0, grade);
    }
}

/// The residuals of eight lanes, worked out at once. A sender can do that, since it has the whole row.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct ResidualBlock {
    /// Each lane's first context, counted from that of the block's first lane.
    contexts: [u32; BLOCK_LANES],
    /// Each is a [`SymbolAndBits`]. A lane that has to be worked out by itself has that of an outlier.
    codes: [u32; BLOCK_LANES],
    grades: [u32; BLOCK_LANES],
    /// A bit for each lane that is moving, and for each that has changed.
    pub moving: u8,
    pub changed: u8,
}

impl ResidualBlock {
    /// That of an object without a predictor.
    pub const UNPREDICTED: Self = Self {
        contexts: [0; BLOCK_LANES],
        codes: [OUTLIER; BLOCK_LANES],
        grades: [0; BLOCK_LANES],
        moving: u8::MAX,
        changed: 0,
    };

    #[inline(always)]
    pub fn fill(
        &mut self,
        layout: &BlockLayout,
        predictor: &PredictorBlock,
        changes: &LaneChanges,
        by_rate: &Floats,
        ticks: f32,
    ) {
        let mut lanes = 0;
        for at in 0..BLOCK_LANES {
            let steps = predictor.predict(at, ticks, layout.has_rate[at] != 0, by_rate[at]);
            let Prediction { code, remainder } = Prediction::of_small(steps);
            let error_scale = predictor.error_scale(at);
            let residual = layout.wrap(at, changes.small[at].wrapping_sub(code as i32));
            let oriented = select(remainder < 0.0, residual, residual.wrapping_neg());
            let zigzagged = (oriented << 1 ^ oriented >> 31) as u32;
            let noise = noise_bits(error_scale).min(31);

            let symbol = symbol_of(zigzagged == 0, zigzagged >> noise);
            let raw_bits = class_bits(symbol, noise);
            let is_large = (changes.high_bits[at] | layout.has_other_rate[at] != 0)
                | (steps.abs() >= ROUNDER / 4.0)
                | (raw_bits > MAX_RAW_BITS);
            self.codes[at] = select(
                is_large,
                OUTLIER,
                SymbolAndBits::new(symbol, zigzagged.wrapping_add(1 << noise), raw_bits).0,
            );
            self.contexts[at] = (at * LaneContexts::COUNT) as u32
                + first_context(level_of(error_scale), remainder.abs() > BETWEEN_CODES);
            self.grades[at] = grade_of(symbol, noise, error_scale);
            lanes |= (u32::from(predictor.is_moving(at))
                | u32::from(changes.small[at] | changes.high_bits[at] != 0) << 8)
                << at;
        }
        [self.moving, self.changed, _, _] = u32::to_le_bytes(lanes);
    }
}
