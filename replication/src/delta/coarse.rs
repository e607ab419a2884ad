//! Rows below full detail, which are predicted and coded in the coarse codes of their level.
//!
//! A sender's stored rows are exact, and a receiver's are rounded. Both give the same coarse codes.

use super::{changes::Basis, layout::RowLayout, predictor::PredictorBlock};
use crate::{
    base::growth,
    schema::DetailLevel,
    world::{BLOCK_LANES, RowId, Rows},
};

/// Whether a baseline and its next row are both at full detail, so that their stored lanes are their codes.
#[inline(always)]
pub(super) fn are_full_detail(old: RowId, new: DetailLevel) -> bool {
    old.level().max(new) == DetailLevel::FULL
}

impl RowLayout {
    /// The length of a row's codes with the lanes that a reader of blocks may take beyond their end.
    #[inline(always)]
    pub fn padded_length(&self) -> usize {
        (self.blocks.len() + 1) * BLOCK_LANES
    }

    /// Starts `codes`, which has at least the padded length, with those of a row at this layout's level. The row may
    /// be of another level, and then counts as the client has it.
    #[inline(always)]
    pub fn coarsen(&self, row: RowId, rows: Rows, codes: &mut [i64]) {
        let lanes = rows.padded(row, self.lanes.len());
        if row.level() != self.level {
            let pairs = self.schema.roundings().iter().zip(lanes);
            for (code, (lane, &exact)) in codes.iter_mut().zip(pairs) {
                *code = lane.coarse_code(lane.round(exact, row.level()), self.level);
            }
            return;
        }
        let (lanes, codes) =
            (lanes.as_chunks::<BLOCK_LANES>().0, codes.as_chunks_mut::<BLOCK_LANES>().0);
        for ((block, lanes), codes) in self.blocks.iter().zip(lanes).zip(codes) {
            for at in 0..BLOCK_LANES {
                let bits = block.lost_bits[at] % 64;
                codes[at] = (lanes[at].wrapping_add(1 << bits >> 1) & block.code_masks[at]) >> bits;
            }
        }
    }

    /// Turns a row's coarse codes into its rounded lanes.
    #[inline]
    pub fn expand(&self, codes: &mut [i64]) {
        if self.level != DetailLevel::FULL {
            for (code, lane) in codes.iter_mut().zip(self.schema.roundings()) {
                *code = lane.rounded_value(*code, self.level);
            }
        }
    }

    /// Has a predictor that has learned in the codes of the level `from` predict in those of this layout.
    #[inline(always)]
    pub fn rescale(&self, predictor: &mut [PredictorBlock], from: DetailLevel) {
        if from == self.level || predictor.is_empty() {
            return;
        }
        for (lane, rounding) in self.schema.roundings().iter().enumerate() {
            // A rotation's first lane is exact, but its predictor stands for a component like the others.
            let is_rotation = self.rotations.iter().any(|rotation| rotation.lane == lane);
            let rounding = if is_rotation { &self.schema.roundings()[lane + 1] } else { rounding };
            let [old, new] =
                [from, self.level].map(|level| (1 << rounding.lost_bits(level)) as f32);
            predictor[lane / BLOCK_LANES].scale(lane % BLOCK_LANES, old / new);
        }
    }
}

/// Working memory for what is coded in place of stored rows: of one update, or of a batch of one type.
#[derive(Debug, Default)]
pub(super) struct CoarseRows {
    /// For each update, the codes of its baseline and then those of its row.
    codes: Vec<i64>,
    /// For each update, its predictor at the row's level.
    predictors: Vec<PredictorBlock>,
    /// For each update, how many blocks its predictor has and how old its baseline is.
    bases: Vec<(usize, f32)>,
}

impl CoarseRows {
    /// Works out the update at `position`, from the row `old` with its `basis` to the row `new`. A
    /// receiver has no new row yet.
    #[inline(always)]
    pub fn set(
        &mut self,
        position: usize,
        layout: &RowLayout,
        basis: Basis,
        [old, new]: [RowId; 2],
        rows: Rows,
    ) {
        let (length, blocks) = (layout.padded_length(), layout.blocks.len());
        growth::resize(&mut self.codes, (position + 1) * 2 * length, 0);
        growth::resize(&mut self.predictors, (position + 1) * blocks, PredictorBlock::default());
        growth::resize(&mut self.bases, position + 1, (0, 0.0));

        let codes = &mut self.codes[position * 2 * length..];
        layout.coarsen(old, rows, codes);
        if new != RowId::NONE {
            layout.coarsen(new, rows, &mut codes[length..]);
        }
        let predictor = &mut self.predictors[position * blocks..][..basis.predictor.len()];
        predictor.copy_from_slice(basis.predictor);
        layout.rescale(predictor, old.level());
        self.bases[position] = (predictor.len(), basis.ticks);
    }

    /// The basis and the new codes of the update at `position`.
    #[inline(always)]
    pub fn get(&self, position: usize, layout: &RowLayout) -> (Basis<'_>, &[i64]) {
        let (length, (blocks, ticks)) = (layout.padded_length(), self.bases[position]);
        let (lanes, new) = self.codes[position * 2 * length..][..2 * length].split_at(length);
        let predictor = &self.predictors[position * layout.blocks.len()..][..blocks];
        (Basis { lanes, predictor, ticks }, new)
    }
}
