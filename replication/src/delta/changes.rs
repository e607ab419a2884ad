//! Codes the lanes of a row against those of its baseline.
//!
//! A lane is *still* if its predictor has seen no change of it lately. A flag comes first, which says
//! whether any still lane has changed now. If none has they are all left out, so the lanes of a wide type
//! cost time only while they move. Then each lane's residual follows.

use super::{
    classes::{first_context, level_of},
    coder::{Coder, SymbolReader},
    contexts::{Context, LaneContexts},
    layout::{RotationStep, RowLayout, Step},
    prediction::{RowPair, left_out},
    predictor::{PredictorBlock, size_in_bits},
    residual::{Expectation, ForecastBlock, Prediction, ResidualBlock, RowContext},
    tokens::TokenWriter,
};
use crate::{base::PacketError, world::BLOCK_LANES};

/// All that a row is predicted from: its baseline's lanes, its object's predictor, and the time between.
#[derive(Clone, Copy)]
pub(super) struct Basis<'a> {
    /// They go on for a block past the row's end.
    pub lanes: &'a [i64],
    /// Empty until the object has been updated.
    pub predictor: &'a [PredictorBlock],
    /// The time from the baseline to the row.
    pub ticks: f32,
}

impl Basis<'_> {
    /// The change that is expected of a lane. Before the first update only a rate field says anything.
    #[inline(always)]
    fn predict(self, lane: usize, has_rate: bool, by_rate: f32) -> f32 {
        let block = self.predictor.get(lane / BLOCK_LANES);
        block.map_or(by_rate, |block| {
            block.predict(lane % BLOCK_LANES, self.ticks, has_rate, by_rate)
        })
    }

    #[inline(always)]
    fn error_scale(self, lane: usize) -> Option<i32> {
        self.predictor.get(lane / BLOCK_LANES).map(|block| block.error_scale(lane % BLOCK_LANES))
    }
}

/// The first step of writing a row: works out its residuals, a block at a time. `new` goes on for a block
/// past the row's end.
#[inline(always)]
pub(super) fn plan_changes(
    layout: &RowLayout,
    basis: Basis,
    new: &[i64],
    planned: &mut [ResidualBlock],
) {
    if basis.predictor.is_empty() {
        planned.fill(ResidualBlock::UNPREDICTED);
    }
    let rows = RowPair { old: basis.lanes, new, ticks: basis.ticks };
    for ((block, predictor), residuals) in layout.blocks.iter().zip(basis.predictor).zip(planned) {
        let by_rate = block.changes_by_rate(rows);
        residuals.fill(block, predictor, &block.changes(rows), &by_rate, rows.ticks);
    }
}

/// The second step: turns the planned residuals into tokens. `rows` gives the basis and the new lanes
/// again, for what the plan does not hold.
#[inline(always)]
pub(super) fn write_changes<'a>(
    writer: &mut TokenWriter,
    layout: &RowLayout,
    planned: &[ResidualBlock],
    rows: impl Fn() -> (Basis<'a>, &'a [i64]),
) -> Result<(), PacketError> {
    let (mut moving, mut changed_lane) = (0, None);
    for (block, residuals) in planned.iter().enumerate() {
        moving += residuals.moving.count_ones() as usize;
        if residuals.changed & !residuals.moving != 0 {
            changed_lane = Some(
                block * BLOCK_LANES
                    + (residuals.changed & !residuals.moving).trailing_zeros() as usize,
            );
        }
    }
    writer.charge_to(changed_lane.unwrap_or(0));
    let codes_all_lanes = code_still_flag(writer, layout, moving, changed_lane.is_some())?;

    let mut context = RowContext::default();
    for step in &layout.steps {
        match *step {
            Step::Numbers { block, ref lists } => {
                let mut lanes = lists
                    [usize::from(if codes_all_lanes { u8::MAX } else { planned[block].moving })];
                loop {
                    lanes =
                        context.write_block(writer, block * BLOCK_LANES, &planned[block], lanes);
                    let Some(at) = lanes.first() else { break };
                    let (basis, new) = rows();
                    ((_, context), lanes) = (
                        code_number(writer, layout, basis, new, block * BLOCK_LANES + at, context)?,
                        lanes.rest(),
                    );
                }
            }
            Step::Rotation(index) => {
                let (basis, new) = rows();
                (_, context) = code_rotation(
                    writer,
                    &layout.rotations[index],
                    basis,
                    new,
                    codes_all_lanes,
                    context,
                )?;
            }
        }
    }
    Ok(())
}

/// Reads what [`write_changes`] wrote. `new` starts as a copy of the baseline's lanes, and `forecasts` is
/// working memory.
#[inline(always)]
pub(super) fn read_changes(
    reader: &mut SymbolReader,
    layout: &RowLayout,
    basis: Basis,
    new: &mut [i64],
    forecasts: &mut Vec<ForecastBlock>,
) -> Result<(), PacketError> {
    let mut moving = if basis.predictor.is_empty() { usize::MAX } else { 0 };
    forecasts.clear();
    for (block, predictor) in layout.blocks.iter().zip(basis.predictor) {
        let forecast = ForecastBlock::new(block, predictor, basis.ticks);
        moving += forecast.moving.count_ones() as usize;
        forecasts.push(forecast);
    }
    let codes_all_lanes = code_still_flag(reader, layout, moving, false)?;

    let mut context = RowContext::default();
    for step in &layout.steps {
        match *step {
            Step::Numbers { block, ref lists } => {
                let Some(forecast) = forecasts.get(block) else {
                    for lane in
                        lists[usize::from(u8::MAX)].iter().map(|at| block * BLOCK_LANES + at)
                    {
                        (new[lane], context) =
                            code_number(reader, layout, basis, new, lane, context)?;
                    }
                    continue;
                };
                let mut lanes =
                    lists[usize::from(if codes_all_lanes { u8::MAX } else { forecast.moving })];
                while let Some(at) = lanes.first() {
                    let lane = block * BLOCK_LANES + at;
                    let rows = RowPair { old: basis.lanes, new, ticks: basis.ticks };
                    let number = &layout.lanes[lane];
                    let (prediction, expected) = forecast.lane(at, || number.change_by_rate(rows));
                    let residual = context.code(reader, lane, expected, prediction, 0)?;
                    (new[lane], lanes) = (
                        number.advance(new[lane].wrapping_add(prediction.code), residual),
                        lanes.rest(),
                    );
                }
            }
            Step::Rotation(index) => {
                let (rotation, codes);
                rotation = &layout.rotations[index];
                (codes, context) =
                    code_rotation(reader, rotation, basis, new, codes_all_lanes, context)?;
                new[rotation.lane..][..4].copy_from_slice(&codes);
            }
        }
    }
    Ok(())
}

/// Returns whether the still lanes are coded, of a row that has so many `moving` ones. Until an object has
/// been updated, all count as moving.
#[inline(always)]
fn code_still_flag(
    coder: &mut impl Coder,
    layout: &RowLayout,
    moving: usize,
    has_changed: bool,
) -> Result<bool, PacketError> {
    let still = layout.lanes.len().saturating_sub(moving);
    Ok(still == 0 || coder.flag(Context::still_lanes(still, moving), has_changed)?)
}

/// Codes one lane by itself, which works for any residual and without a predictor. Returns its value.
#[inline(never)]
fn code_number(
    coder: &mut impl Coder,
    layout: &RowLayout,
    basis: Basis,
    new: &[i64],
    lane: usize,
    mut context: RowContext,
) -> Result<(i64, RowContext), PacketError> {
    let number = &layout.lanes[lane];
    let by_rate = number.change_by_rate(RowPair { old: basis.lanes, new, ticks: basis.ticks });
    let prediction = Prediction::of(basis.predict(lane, number.rate.is_some(), by_rate));
    let expected = basis.lanes[lane].wrapping_add(prediction.code);
    let residual = code_residual(
        coder,
        lane,
        basis.error_scale(lane),
        prediction,
        number.difference(expected, new[lane]),
        &mut context,
    )?;
    Ok((number.advance(expected, residual), context))
}

#[inline(always)]
fn code_residual(
    coder: &mut impl Coder,
    lane: usize,
    error_scale: Option<i32>,
    prediction: Prediction,
    residual: i64,
    context: &mut RowContext,
) -> Result<i64, PacketError> {
    match error_scale {
        Some(error_scale) => {
            context.code(coder, lane, Expectation::new(error_scale), prediction, residual)
        }
        None => {
            coder.charge_to(lane);
            coder.signed(LaneContexts::of(lane).first_residual(), residual)
        }
    }
}

/// Codes a rotation against the whole expected quaternion, so that it does not matter which component is
/// left out. Returns its four lanes.
#[inline(never)]
fn code_rotation(
    coder: &mut impl Coder,
    rotation: &RotationStep,
    basis: Basis,
    new: &[i64],
    codes_all_lanes: bool,
    mut context: RowContext,
) -> Result<([i64; 4], RowContext), PacketError> {
    let first = rotation.lane;
    let mut codes = [0, 1, 2, 3].map(|part| new[first + part]);
    if !codes_all_lanes && !basis.predictor[first / BLOCK_LANES].is_moving(first % BLOCK_LANES) {
        return Ok((codes, context));
    }
    let rows = RowPair { old: basis.lanes, new, ticks: basis.ticks };
    let expected =
        rotation.predict(rows, |lane, has_spin, by_spin| basis.predict(lane, has_spin, by_spin));
    let sizes = expected.map(f64::abs);
    let largest =
        (1..4).fold(0, |largest, part| if sizes[part] > sizes[largest] { part } else { largest });
    let runner_up =
        (0..4).filter(|&part| part != largest).fold(0.0, |most, part| sizes[part].max(most));

    // The nearer the two largest are, beside the usual residual, the likelier they swap.
    let lead = size_in_bits((sizes[largest] - runner_up) as f32);
    let risk = (basis.error_scale(first + largest).unwrap_or(2 * 256) + 5 * 256 - lead) / 2;
    let swap_context =
        LaneContexts::of(first).residual(first_context(level_of(risk.clamp(0, 3 * 256)), false));
    let guess = left_out(largest as i64) as u8;
    coder.charge_to(first);
    codes[0] = i64::from((coder.symbol(swap_context, codes[0] as u8 & 3 ^ guess)? ^ guess) & 3);

    let omitted = left_out(codes[0]);
    let sign = if expected[omitted] < 0.0 { -1.0 } else { 1.0 };
    for (at, part) in (1..).zip((0..4).filter(|&part| part != omitted)) {
        let prediction = Prediction::round(sign * expected[part]);
        let scale = basis.error_scale(first + part);
        let residual = code_residual(
            coder,
            first + at,
            scale,
            prediction,
            codes[at].wrapping_sub(prediction.code),
            &mut context,
        )?;
        codes[at] = prediction.code.wrapping_add(residual);
    }
    Ok((codes, context))
}
