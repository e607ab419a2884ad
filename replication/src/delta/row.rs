//! Codes one row, in either direction.

use std::sync::Arc;

use tickwire_codec::range::RangeError;

use super::{
    Snapshot, WirePart,
    coder::Coder,
    contexts::{self, Lane, SHIFT_STEPS, SHIFT_TICKS},
    diff,
    miss::{self, Expectation, Mood},
    motion::{Motion, size_of_miss},
    predict::{Baseline, Guess, left_out},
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

/// What a row is coded against.
#[derive(Clone, Copy)]
pub(super) enum Reference<'a> {
    Baseline(Baseline<'a>),
    /// The object is new. These are the lanes that the last new one of its type had.
    Fresh(&'a [i64]),
}

/// A row on its way through a coder. The sender's `values` and `parts` are the row; the receiver's
/// become it.
pub(super) struct Row<'a, C> {
    pub coder: &'a mut C,
    pub values: &'a mut [i64],
    pub parts: &'a mut [WirePart],
    changes: &'a mut Vec<u8>,
}

/// The memory of one row after another.
#[derive(Debug, Default)]
pub(super) struct Buffers {
    values: Vec<i64>,
    parts: Vec<WirePart>,
    changes: Vec<u8>,
}

impl Buffers {
    /// A row to read into.
    #[inline]
    pub fn blank<'a, C>(&'a mut self, coder: &'a mut C, layout: &Layout) -> Row<'a, C> {
        self.values.resize(layout.codes.len(), 0);
        self.parts.resize(layout.schema.part_count(), None);
        Row { coder, values: &mut self.values, parts: &mut self.parts, changes: &mut self.changes }
    }

    /// A row to write.
    #[inline]
    pub fn holding<'a, C>(&'a mut self, coder: &'a mut C, row: &Snapshot) -> Row<'a, C> {
        row.lanes().clone_into(&mut self.values);
        row.parts().clone_into(&mut self.parts);
        Row { coder, values: &mut self.values, parts: &mut self.parts, changes: &mut self.changes }
    }
}

impl<C: Coder> Row<'_, C> {
    /// Returns the row's weight in lanes.
    #[inline]
    pub fn code(&mut self, layout: &Layout, reference: Reference) -> Result<usize, PacketError> {
        let agreed = match reference {
            Reference::Baseline(baseline) => {
                self.code_misses(layout, &baseline)?;
                baseline.row.parts()
            }
            Reference::Fresh(last) => {
                self.code_whole(layout.schema.blank(), last)?;
                &[]
            }
        };
        Ok(self.values.len() + self.code_parts(agreed)?)
    }

    #[inline]
    fn code_misses(&mut self, layout: &Layout, baseline: &Baseline) -> Result<(), RangeError> {
        let (old, mut mood) = (baseline.row.lanes(), Mood::default());
        let resting = match baseline.motion {
            Some(motion) => (!self.code_stir(layout, motion, old)?).then_some(motion),
            None => None,
        };
        for step in &layout.steps {
            match step {
                _ if resting.is_some_and(|motion| is_calm(motion, step)) => {
                    if !C::IS_WRITING {
                        step.lanes().for_each(|lane| self.values[lane] = old[lane]);
                    }
                }
                Step::Number(step) => self.code_number(step, baseline, &mut mood)?,
                Step::Rotation(step) => self.code_rotation(step, baseline, &mut mood)?,
            }
        }
        Ok(())
    }

    /// Says whether any calm lane has changed. If none has, they are all left out, so the lanes of a
    /// wide type cost time only while they move.
    #[inline]
    fn code_stir(
        &mut self,
        layout: &Layout,
        motion: &Motion,
        old: &[i64],
    ) -> Result<bool, RangeError> {
        let (mut count, mut last, mut stirred) = (0, 0, None);
        for step in layout.steps.iter().filter(|step| is_calm(motion, step)) {
            (count, last) = (count + 1, step.lanes().start);
            if C::IS_WRITING {
                stirred = stirred.or(step.lanes().find(|&lane| self.values[lane] != old[lane]));
            }
        }
        if count == 0 {
            return Ok(true);
        }
        self.coder.turn_to(stirred.unwrap_or(last));
        self.coder.flag(contexts::stirred(count, layout.steps.len() - count), stirred.is_some())
    }

    /// Codes the row's parts against those of its baseline, and returns their weight in lanes.
    #[inline]
    fn code_parts(&mut self, agreed: &[WirePart]) -> Result<usize, PacketError> {
        let (mut weight, changes) = (self.parts.len(), &mut *self.changes);
        for (index, part) in self.parts.iter_mut().enumerate() {
            let lane = self.values.len() + index;
            self.coder.turn_to(lane);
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
            match self.coder.unsigned(Lane::new(lane).opening(), form)? {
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
        }
        Ok(weight)
    }

    fn code_whole(&mut self, blank: &[i64], last: &[i64]) -> Result<(), RangeError> {
        for (lane, value) in self.values.iter_mut().enumerate() {
            let (contexts, blank, last) = (Lane::new(lane), blank[lane], last[lane]);
            self.coder.turn_to(lane);
            *value = if last != blank && self.coder.flag(contexts.as_before(), *value == last)? {
                last
            } else {
                blank
                    .wrapping_add(self.coder.signed(contexts.opening(), value.wrapping_sub(blank))?)
            };
        }
        Ok(())
    }

    #[inline]
    fn code_number(
        &mut self,
        step: &NumberStep,
        baseline: &Baseline,
        mood: &mut Mood,
    ) -> Result<(), RangeError> {
        let (lane, guess) = (step.lane, step.predict(baseline, self.values));
        let doubt = baseline.motion.map(|motion| motion.doubt(lane));
        let miss = step.difference(guess.code, self.values[lane]);
        let miss = miss::code(self.coder, lane, doubt, guess.lean, mood, miss)?;
        if !C::IS_WRITING {
            self.values[lane] = step.offset(guess.code, miss);
        }
        Ok(())
    }

    /// Predicts the whole quaternion, so that it does not matter which component is left out.
    #[inline]
    fn code_rotation(
        &mut self,
        step: &RotationStep,
        baseline: &Baseline,
        mood: &mut Mood,
    ) -> Result<(), RangeError> {
        let (first, expected) = (step.lane, step.predict(baseline, self.values));
        let doubt = |part| baseline.motion.map(|motion| motion.doubt(first + part));

        let sizes = expected.map(f64::abs);
        let largest = (1..4)
            .fold(0, |largest, part| if sizes[part] > sizes[largest] { part } else { largest });
        let runner_up =
            (0..4).filter(|&part| part != largest).fold(0.0, |most, part| sizes[part].max(most));
        // The nearer the two largest are, beside the usual miss, the likelier they swap.
        let lead = size_of_miss((sizes[largest] - runner_up) as f32);
        let risk = (doubt(largest).unwrap_or(2.0) + 5.0 - lead) / 2.0;
        let context = Lane::new(first).miss(Expectation::of(risk.clamp(0.0, 3.0)));
        let guess = left_out(largest as i64) as u8;
        self.coder.turn_to(first);
        let swap = self.coder.symbol(context, self.values[first] as u8 & 3 ^ guess)?;
        self.values[first] = i64::from((swap ^ guess) & 3);

        let omitted = left_out(self.values[first]);
        let sign = if expected[omitted] < 0.0 { -1.0 } else { 1.0 };
        for (lane, part) in (first + 1..).zip((0..4).filter(|&part| part != omitted)) {
            let guess = Guess::at(sign * expected[part]);
            let miss = self.values[lane].wrapping_sub(guess.code);
            let miss = miss::code(self.coder, lane, doubt(part), guess.lean, mood, miss)?;
            self.values[lane] = guess.code.wrapping_add(miss);
        }
        Ok(())
    }
}

#[inline]
fn is_calm(motion: &Motion, step: &Step) -> bool {
    match step {
        Step::Number(step) => motion.is_calm(step.lane),
        Step::Rotation(_) => step.lanes().all(|lane| motion.is_calm(lane)),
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
    let miss = match coder.unsigned(SHIFT_TICKS, form)? {
        0 => return Ok(None),
        1 => 0,
        form => unzigzag(form - 2)
            .wrapping_mul(tick)
            .wrapping_add(coder.signed(SHIFT_STEPS, miss - whole * tick)?),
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
