//! Codes one row, in either direction.

use std::sync::Arc;

use tickwire_codec::range::RangeError;

use super::{
    WirePart,
    coder::Coder,
    contexts::{self, Address, Surprise, TypeContexts},
    diff,
    predict::{Baseline, Misses, SCORE_BIT, left_out, size_of_miss},
    steps::{Layout, NumberStep, RotationStep, Step},
};
use crate::{
    PacketError,
    error::require,
    limits::MAX_INLINE_VALUE,
    link::{unzigzag, zigzag},
    schema::{empty_part, size_of_part},
    time::Shift,
};

const PART_SAME: u64 = 0;
const PART_LARGE: u64 = 1;
/// From here on, the number is also the length of the changes that follow.
const PART_CHANGED: u64 = 2;

/// A row on its way through a coder. The sender's `values` are the row; the receiver's become it.
pub(super) struct Row<'a, C> {
    pub coder: &'a mut C,
    pub contexts: TypeContexts,
    pub values: &'a mut [i64],
    pub misses: &'a mut [Misses],
}

impl<C: Coder> Row<'_, C> {
    /// Codes the row against its baseline, or whole if it has none.
    #[inline]
    pub fn code(&mut self, layout: &Layout, baseline: Option<Baseline>) -> Result<(), RangeError> {
        let Some(baseline) = baseline else {
            return self.code_whole(layout.schema.blank());
        };
        let mut surprise = Surprise::default();
        for step in &layout.steps {
            match step {
                Step::Number(step) => self.code_number(step, &baseline, &mut surprise)?,
                Step::Rotation(step) => self.code_rotation(step, &baseline, &mut surprise)?,
            }
        }
        Ok(())
    }

    /// Codes the row's parts against those of its baseline, and returns their weight in lanes.
    /// `changes` is room to work in.
    pub fn code_parts(
        &mut self,
        parts: &mut [WirePart],
        agreed: &[WirePart],
        changes: &mut Vec<u8>,
    ) -> Result<usize, PacketError> {
        let mut weight = parts.len();
        for (index, part) in parts.iter_mut().enumerate() {
            let lane = self.values.len() + index;
            let before = agreed.get(index).cloned().unwrap_or_else(|| Some(empty_part()));
            let base = before.clone().unwrap_or_else(empty_part);
            changes.clear();
            let form = match part {
                _ if *part == before || !C::IS_WRITING => PART_SAME,
                None => PART_LARGE,
                Some(items) => {
                    diff::write(&base, items, changes);
                    PART_CHANGED + changes.len() as u64
                }
            };
            match self.coder.unsigned(self.contexts.opening(lane), form)? {
                PART_SAME => *part = before,
                PART_LARGE => *part = None,
                form => {
                    require(
                        form <= 4 * MAX_INLINE_VALUE as u64,
                        "has changes that are longer than any small value's",
                    )?;
                    changes.resize((form - PART_CHANGED) as usize, 0);
                    for byte in changes.iter_mut() {
                        *byte = self.coder.bits((*byte).into(), 8)? as u8;
                    }
                    if !C::IS_WRITING {
                        *part = Some(Arc::new(diff::apply(&base, changes, MAX_INLINE_VALUE)?));
                    }
                    weight += part.as_deref().map_or(0, size_of_part) / 8;
                }
            }
            self.coder.charge(lane);
        }
        Ok(weight)
    }

    fn code_whole(&mut self, blank: &[i64]) -> Result<(), RangeError> {
        for (lane, (value, &blank)) in self.values.iter_mut().zip(blank).enumerate() {
            *value = blank.wrapping_add(
                self.coder.signed(self.contexts.opening(lane), value.wrapping_sub(blank))?,
            );
            self.coder.charge(lane);
        }
        Ok(())
    }

    #[inline]
    fn code_number(
        &mut self,
        step: &NumberStep,
        baseline: &Baseline,
        surprise: &mut Surprise,
    ) -> Result<(), RangeError> {
        let lane = step.lane;
        let expected = step.predict(baseline, self.values);
        let (best, score) = baseline.lanes[lane].best();

        let scale = self.contexts.miss(lane, score, *surprise);
        let miss = self.coder.signed(scale, step.difference(expected[best], self.values[lane]))?;
        self.coder.charge(lane);
        let value = step.offset(expected[best], miss);

        self.values[lane] = value;
        self.misses[lane] = expected.map(|code| size_of_miss(step.difference(code, value)));
        *surprise = surprise.after(self.misses[lane][best], score);
        Ok(())
    }

    /// Predicts the whole quaternion, so that it does not matter which component is left out.
    #[inline]
    fn code_rotation(
        &mut self,
        step: &RotationStep,
        baseline: &Baseline,
        surprise: &mut Surprise,
    ) -> Result<(), RangeError> {
        let first = step.lane;
        let expected = step.predict(baseline, self.values);
        let best = [0, 1, 2, 3].map(|part| baseline.lanes[first + part].best());

        let sizes = [0, 1, 2, 3].map(|part| expected[best[part].0][part].abs());
        let largest = (1..4)
            .fold(0, |largest, part| if sizes[part] > sizes[largest] { part } else { largest });
        let runner_up =
            (0..4).filter(|&part| part != largest).fold(0, |most, part| sizes[part].max(most));
        // The nearer the two largest are, beside the usual miss, the likelier they swap.
        let lead = u16::from(size_of_miss(sizes[largest] - runner_up)) * (SCORE_BIT / 4);
        let doubt = best[largest].1.saturating_add(5 * SCORE_BIT).saturating_sub(lead) / 2;
        let scale = self.contexts.miss(first, doubt.min(4 * SCORE_BIT), Surprise::default());
        let guess = left_out(largest as i64) as u64;
        self.values[first] =
            ((self.coder.unsigned(scale, self.values[first] as u64 & 3 ^ guess)? ^ guess) & 3)
                as i64;
        self.coder.charge(first);

        let omitted = left_out(self.values[first]);
        let expected = expected
            .map(|parts| if parts[omitted] < 0 { parts.map(i64::wrapping_neg) } else { parts });
        let misses_of = |part: usize, value: i64| {
            expected.map(|parts| size_of_miss(value.wrapping_sub(parts[part])))
        };
        for (lane, part) in (first + 1..).zip((0..4).filter(|&part| part != omitted)) {
            let (predictor, score) = best[part];
            let (guess, scale) =
                (expected[predictor][part], self.contexts.miss(lane, score, *surprise));
            self.values[lane] = guess
                .wrapping_add(self.coder.signed(scale, self.values[lane].wrapping_sub(guess))?);
            self.coder.charge(lane);
            self.misses[first + part] = misses_of(part, self.values[lane]);
            *surprise = surprise.after(self.misses[first + part][predictor], score);
        }
        self.misses[first + omitted] = misses_of(omitted, step.rebuilt(self.values));
        Ok(())
    }
}

/// Codes an update's shift against its baseline's, if that has one. Whole ticks and the rest are
/// coded apart, since jitter changes the one and an owner's frame rate the other.
#[inline]
pub(super) fn code_shift(
    coder: &mut impl Coder,
    agreed: Option<Shift>,
    shift: Option<Shift>,
) -> Result<Option<Shift>, RangeError> {
    let Some(Shift(agreed)) = agreed else { return Ok(None) };
    let (miss, tick) =
        (i64::from(shift.unwrap_or_default().0) - i64::from(agreed), i64::from(Shift::TICK));
    let whole = (miss + tick / 2).div_euclid(tick);
    let form = shift.map_or(0, |_| if miss == 0 { 1 } else { zigzag(whole) + 2 });
    let miss = match coder.unsigned(contexts::address(Address::ShiftTicks), form)? {
        0 => return Ok(None),
        1 => 0,
        form => unzigzag(form - 2).wrapping_mul(tick).wrapping_add(
            coder.signed(contexts::address(Address::ShiftSteps), miss - whole * tick)?,
        ),
    };
    Ok(Some(Shift(agreed.wrapping_add(miss as i32))))
}

/// Refuses a row with a code that its field does not have.
#[inline]
pub(super) fn check(layout: &Layout, values: &[i64]) -> Result<(), PacketError> {
    let Some(lane) =
        layout.codes.iter().zip(values).position(|(codes, &value)| !codes.contains(value))
    else {
        return Ok(());
    };
    let (codes, field) = (layout.codes[lane], layout.schema.path_of_lane(lane));
    Err(PacketError::OutOfRange { field, code: values[lane], min: codes.min(), max: codes.max() })
}
