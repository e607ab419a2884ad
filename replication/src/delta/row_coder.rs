//! Codes an entry's row, with its offset and its parts, in either direction.

use std::sync::Arc;

use super::{
    coder::Coder,
    contexts::{Context, LaneContexts},
    diff,
    layout::RowLayout,
    tokens::TokenWriter,
};
use crate::{
    base::{PacketError, TickOffset, limits::MAX_INLINE_VALUE, require},
    schema::{EMPTY_PART, Part, Row, is_large, large_part_marker, size_of_part},
    world::{RowId, Rows},
};
use tickwire_codec::{unzigzag, zigzag};

/// The part is the baseline's.
const PART_SAME: u64 = 0;
/// The part is the last version that came through the stream of large values.
const PART_LARGE: u64 = 1;
/// From here on, the number is also the length of the changes that follow.
const PART_CHANGED: u64 = 2;

/// A row on its way through a coder. On the sender it holds the row, and on the receiver it becomes it.
#[derive(Debug, Default)]
pub(super) struct RowCoder {
    pub row: Row,
    changes: Vec<u8>,
    /// The codes with which the last new object of the type opened.
    last: Vec<i64>,
}

impl RowCoder {
    /// Makes the lanes of the row the codes of a stored one.
    pub fn set_codes(&mut self, layout: &RowLayout, row: RowId, rows: Rows) {
        self.row.lanes.resize(layout.padded_length(), 0);
        layout.coarsen(row, rows, &mut self.row.lanes);
        self.row.lanes.truncate(layout.lanes.len());
    }

    /// Codes the lanes of an object that has no baseline. `last` is the row of the last such object of its
    /// type, or no row.
    pub fn code_whole(
        &mut self,
        coder: &mut impl Coder,
        layout: &RowLayout,
        last: RowId,
        rows: Rows,
    ) -> Result<(), PacketError> {
        // A spatial lane's blank is zero at every level.
        let blank = layout.schema.blank();
        blank.clone_into(&mut self.last);
        if last != RowId::NONE {
            self.last.resize(layout.padded_length(), 0);
            layout.coarsen(last, rows, &mut self.last);
        }
        for (lane, value) in self.row.lanes.iter_mut().enumerate() {
            let (contexts, blank, last) = (LaneContexts::of(lane), blank[lane], self.last[lane]);
            coder.charge_to(lane);
            *value = if last != blank && coder.flag(contexts.as_last_opened(), *value == last)? {
                last
            } else {
                blank.wrapping_add(coder.signed(contexts.whole_value(), value.wrapping_sub(blank))?)
            };
        }
        Ok(())
    }

    /// Writes the parts of the row `new`, if it has any, against those of `old`, which may be no row.
    #[inline(always)]
    pub fn write_parts(
        &mut self,
        writer: &mut TokenWriter,
        layout: &RowLayout,
        rows: Rows,
        old: RowId,
        new: RowId,
    ) -> usize {
        if layout.part_count == 0 {
            return 0;
        }
        self.row.set(rows.get(new, &layout.schema));
        let old = if old == RowId::NONE { &[] } else { rows.get(old, &layout.schema).parts };
        self.code_parts(writer, old).expect("only reading can fail")
    }

    /// Returns what the parts count toward the most lanes that a packet may have.
    pub fn code_parts<C: Coder>(
        &mut self,
        coder: &mut C,
        old: &[Part],
    ) -> Result<usize, PacketError> {
        let (mut weight, changes) = (self.row.parts.len(), &mut self.changes);
        for (index, part) in self.row.parts.iter_mut().enumerate() {
            let lane = self.row.lanes.len() + index;
            // The two ends may hold different versions of a large value, so neither builds on one.
            let base = old.get(index).filter(|old| !is_large(old)).unwrap_or(&EMPTY_PART);
            changes.clear();
            let form = match () {
                () if !C::IS_WRITING || part == base => PART_SAME,
                () if is_large(part) => PART_LARGE,
                () => {
                    diff::write(base, part, changes);
                    PART_CHANGED + changes.len() as u64
                }
            };
            coder.charge_to(lane);
            match coder.unsigned(LaneContexts::of(lane).whole_value(), form)? {
                PART_SAME | PART_LARGE if C::IS_WRITING => {}
                PART_SAME => *part = base.clone(),
                PART_LARGE => *part = large_part_marker(),
                form => {
                    require(
                        form <= 4 * MAX_INLINE_VALUE as u64,
                        "has changes that are longer than any small value's",
                    )?;
                    changes.resize((form - PART_CHANGED) as usize, 0);
                    for byte in changes.iter_mut() {
                        *byte = coder.bits((*byte).into(), 8)? as u8;
                    }
                    if !C::IS_WRITING {
                        *part = Arc::new(diff::apply(base, changes, MAX_INLINE_VALUE)?);
                    }
                    weight += size_of_part(part) / 8;
                }
            }
        }
        Ok(weight)
    }
}

/// Codes an update's offset against that of its baseline. Whole ticks and the fraction are coded apart,
/// since jitter changes the one and the writer's frame rate the other.
#[inline(always)]
pub(super) fn code_offset(
    coder: &mut impl Coder,
    old: Option<TickOffset>,
    new: Option<TickOffset>,
) -> Result<Option<TickOffset>, PacketError> {
    let Some(old) = old else { return Ok(None) };
    let change = i64::from(new.unwrap_or_default().0) - i64::from(old.0);
    let tick = i64::from(TickOffset::TICK);
    let whole = (change + tick / 2).div_euclid(tick);
    let form = new.map_or(0, |_| if change == 0 { 1 } else { zigzag(whole) + 2 });
    let change = match coder.unsigned(Context::OFFSET_TICKS, form)? {
        0 => return Ok(None),
        1 => 0,
        form => unzigzag(form - 2)
            .wrapping_mul(tick)
            .wrapping_add(coder.signed(Context::OFFSET_FRACTION, change - whole * tick)?),
    };
    Ok(Some(TickOffset(old.0.wrapping_add(change as i32))))
}
