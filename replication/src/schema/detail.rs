//! Detail levels: a row with the low bits of its spatial lanes rounded off.
//!
//! A lane's *coarse code* counts steps of its level. Its *rounded* value is the same in the field's own
//! steps, which is what a client holds.

use std::iter::successors;

use smallvec::SmallVec;
use tickwire_codec::{IntegerRange, lanes::Encoding};

use super::field::Field;

/// No level leaves a lane fewer bits than this.
const LEAST_BITS: u32 = 4;

/// How many times the steps of a row's spatial lanes are doubled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct DetailLevel(u8);

impl DetailLevel {
    /// Each field has its own step.
    pub const FULL: Self = Self(0);

    pub const COUNT: usize = 8;

    /// The level with this number, unless there is none.
    #[inline(always)]
    pub fn new(number: u64) -> Option<Self> {
        (number < Self::COUNT as u64).then_some(Self(number as u8))
    }

    /// The coarsest level whose error is at most `ratio` of a field's own steps. A value is rounded twice,
    /// so its error is half a step of the level and half a step of the field.
    #[inline]
    pub fn within(ratio: f64) -> Self {
        let step = (2.0 * ratio - 1.0) as u32;
        Self(step.max(1).ilog2().min(Self::COUNT as u32 - 1) as u8)
    }

    #[inline(always)]
    pub fn get(self) -> usize {
        self.0.into()
    }
}

/// How one lane is rounded.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct LaneRounding {
    /// The most low bits that it can lose. Zero for a lane that stays exact.
    most_bits: u8,
    /// An angle's codes wrap, and this has a one for each of their bits. All ones for other lanes.
    pub mask: i64,
    codes: IntegerRange,
}

impl LaneRounding {
    /// How many low bits it loses at `level`.
    #[inline(always)]
    pub fn lost_bits(&self, level: DetailLevel) -> u32 {
        self.most_bits.min(level.0).into()
    }

    #[inline(always)]
    pub fn coarse_code(&self, code: i64, level: DetailLevel) -> i64 {
        let bits = self.lost_bits(level);
        (code.wrapping_add(1 << bits >> 1) & self.mask) >> bits
    }

    /// The coarse codes that the lane can have.
    pub fn coarse_codes(&self, level: DetailLevel) -> IntegerRange {
        let max = match self.mask {
            -1 => self.coarse_code(self.codes.max(), level),
            mask => mask >> self.lost_bits(level),
        };
        IntegerRange::new(self.coarse_code(self.codes.min(), level), max)
            .expect("rounding keeps the order")
    }

    /// The rounded value that one of the lane's coarse codes stands for.
    #[inline(always)]
    pub fn rounded_value(&self, coarse_code: i64, level: DetailLevel) -> i64 {
        self.codes.clamp(coarse_code << self.lost_bits(level))
    }

    #[inline(always)]
    pub fn round(&self, code: i64, level: DetailLevel) -> i64 {
        self.rounded_value(self.coarse_code(code, level), level)
    }

    pub fn is_spatial(&self) -> bool {
        self.most_bits > 0
    }
}

/// The rounding of each lane of a type whose actor is seen at the field `position`.
///
/// The spatial fields are the position, rotations, angles, and the rates of those. One that is discrete
/// or has no step stays exact.
pub(super) fn lane_roundings(fields: &[Field], position: Option<&Field>) -> Vec<LaneRounding> {
    let is_turn =
        |encoding: &Encoding| matches!(encoding, Encoding::Angle(_) | Encoding::Rotation(_));
    let roots = fields.iter().filter(|&field| {
        field.is_position()
            || position == Some(field)
            || field.encodings().iter().all(is_turn)
            || matches!(field.encodings(), [Encoding::Quaternion(_)])
    });
    let rate_of = |field: &&Field| field.rate_index.map(|index| &fields[index]);
    let spatial: SmallVec<[_; 8]> =
        roots.flat_map(|root| successors(Some(root), rate_of)).map(Field::name).collect();

    let mut roundings = Vec::new();
    for field in fields {
        let has_spatial_steps = spatial.contains(&field.name());
        for encoding in field.encodings() {
            for lane in 0..encoding.lanes() {
                let codes = encoding.codes(lane);
                let is_spatial = !field.is_discrete
                    && (is_turn(encoding)
                        || (has_spatial_steps && matches!(encoding, Encoding::Scalar(_))));
                let most_bits =
                    if is_spatial { codes.bits().saturating_sub(LEAST_BITS) } else { 0 };
                let mask = if let Encoding::Angle(_) = encoding { codes.max() } else { -1 };
                roundings.push(LaneRounding { most_bits: most_bits as u8, mask, codes });
            }
        }
    }
    roundings
}
