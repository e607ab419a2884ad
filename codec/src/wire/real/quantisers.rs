//! Each quantiser's codes as the unsigned bit fields of a group.

use alloc::{
    format,
    string::{String, ToString},
};

use half::f16;

use super::packing::{GROUP, Packing, fill_first};
use crate::{
    AngleQuantiser, HalfQuantiser, Problem, RotationQuantiser, ScalarQuantiser, UnitQuantiser,
};

/// Turns a group of components into bit fields and back. Only the first `len` of each count.
pub(crate) trait Quantiser {
    fn packing(&self, len: usize) -> Packing;

    /// The highest bit field that stands for anything, where the widths allow higher ones.
    #[inline(always)]
    fn max_bit_field(&self) -> u64 {
        u64::MAX
    }

    fn group_fits(&self, group: [f64; GROUP], len: usize) -> bool;

    /// The [bit fields](Self::bit_fields), if one quick test shows that the group fits and is no special
    /// case.
    #[inline(always)]
    fn fast_bit_fields(&self, _: [f64; GROUP], _: usize) -> Option<[u64; GROUP]> {
        None
    }

    /// Why the group does not [fit](Self::group_fits).
    fn problem(&self, group: [f64; GROUP], len: usize) -> Problem;

    fn bit_fields(&self, group: [f64; GROUP], len: usize) -> [u64; GROUP];

    fn components(&self, fields: [u64; GROUP], len: usize) -> [f64; GROUP];

    /// The format as a [`Layout`](crate::Layout) spells it. Captures store this text.
    fn text(&self) -> String;
}

#[inline(always)]
fn all(group: [f64; GROUP], len: usize, fits: impl Fn(f64) -> bool) -> bool {
    let [a, b, c, d] = fill_first(len, |at| !fits(group[at]));
    !(a | b | c | d)
}

/// The first component that does not fit, printed as the `f32` that it probably was.
fn first_misfit(group: &[f64], fits: impl Fn(f64) -> bool) -> String {
    match group.iter().copied().find(|&value| !fits(value)).unwrap_or(f64::NAN) {
        value if f64::from(value as f32) == value => (value as f32).to_string(),
        value => value.to_string(),
    }
}

impl Quantiser for ScalarQuantiser {
    #[inline(always)]
    fn packing(&self, len: usize) -> Packing {
        match self.range() {
            Some(_) => Packing::equal(self.codes().bits(), len),
            None => Packing::Shared { len, zero: self.codes().min().unsigned_abs() },
        }
    }

    #[inline(always)]
    fn max_bit_field(&self) -> u64 {
        self.codes().max().abs_diff(self.codes().min())
    }

    #[inline(always)]
    fn group_fits(&self, group: [f64; GROUP], len: usize) -> bool {
        all(group, len, |value| self.fits(value))
    }

    #[inline(always)]
    fn fast_bit_fields(&self, group: [f64; GROUP], len: usize) -> Option<[u64; GROUP]> {
        if !all(group, len, |value| self.is_inner(value)) {
            return None;
        }
        Some(fill_first(len, |at| (self.quantise_inner(group[at]) - self.codes().min()) as u64))
    }

    #[cold]
    fn problem(&self, group: [f64; GROUP], len: usize) -> Problem {
        let [min, max] = [i64::MIN, i64::MAX].map(|code| self.dequantise(code));
        Problem::out_of_range(first_misfit(&group[..len], |value| self.fits(value)), min, max)
    }

    #[inline(always)]
    fn bit_fields(&self, group: [f64; GROUP], len: usize) -> [u64; GROUP] {
        fill_first(len, |at| (self.quantise(group[at]) - self.codes().min()) as u64)
    }

    #[inline(always)]
    fn components(&self, fields: [u64; GROUP], len: usize) -> [f64; GROUP] {
        fill_first(len, |at| self.dequantise_in_range(fields[at] as i64 + self.codes().min()))
    }

    fn text(&self) -> String {
        match self.range() {
            Some((min, max)) => format!("{min}..={max} at step {}", self.step()),
            None => format!("step {}", self.step()),
        }
    }
}

impl Quantiser for AngleQuantiser {
    #[inline(always)]
    fn packing(&self, len: usize) -> Packing {
        Packing::equal(self.bits(), len)
    }

    #[inline(always)]
    fn group_fits(&self, group: [f64; GROUP], len: usize) -> bool {
        all(group, len, |angle| self.fits(angle))
    }

    #[cold]
    fn problem(&self, group: [f64; GROUP], len: usize) -> Problem {
        format!("{} is not an angle", first_misfit(&group[..len], |angle| self.fits(angle))).into()
    }

    #[inline(always)]
    fn bit_fields(&self, group: [f64; GROUP], len: usize) -> [u64; GROUP] {
        fill_first(len, |at| self.quantise(group[at]).into())
    }

    #[inline(always)]
    fn components(&self, fields: [u64; GROUP], len: usize) -> [f64; GROUP] {
        fill_first(len, |at| self.dequantise(fields[at] as u32))
    }

    fn text(&self) -> String {
        format!("{}-bit angle with a turn of {}", self.bits(), self.turn())
    }
}

impl Quantiser for HalfQuantiser {
    #[inline(always)]
    fn packing(&self, len: usize) -> Packing {
        Packing::equal(16, len)
    }

    #[inline(always)]
    fn group_fits(&self, group: [f64; GROUP], len: usize) -> bool {
        all(group, len, |value| self.fits(value))
    }

    #[cold]
    fn problem(&self, group: [f64; GROUP], len: usize) -> Problem {
        Problem::out_of_range(
            first_misfit(&group[..len], |value| self.fits(value)),
            f16::MIN,
            f16::MAX,
        )
    }

    #[inline(always)]
    fn bit_fields(&self, group: [f64; GROUP], len: usize) -> [u64; GROUP] {
        fill_first(len, |at| self.quantise(group[at]).to_bits().into())
    }

    #[inline(always)]
    fn components(&self, fields: [u64; GROUP], len: usize) -> [f64; GROUP] {
        fill_first(len, |at| f16::from_bits(fields[at] as u16).to_f64())
    }

    fn text(&self) -> String {
        "f16".into()
    }
}

impl Quantiser for RotationQuantiser {
    #[inline(always)]
    fn packing(&self, _: usize) -> Packing {
        Packing::Fixed([2, self.bits(), self.bits(), self.bits()])
    }

    #[inline(always)]
    fn max_bit_field(&self) -> u64 {
        2 * self.codes().max() as u64
    }

    #[inline(always)]
    fn group_fits(&self, group: [f64; GROUP], _: usize) -> bool {
        self.fits(group)
    }

    #[cold]
    fn problem(&self, group: [f64; GROUP], _: usize) -> Problem {
        format!("{group:?} is not a rotation").into()
    }

    #[inline(always)]
    fn bit_fields(&self, group: [f64; GROUP], _: usize) -> [u64; GROUP] {
        let (index, [a, b, c]) = self.quantise(group);
        let field = |code: i64| (code + self.codes().max()) as u64;
        [index as u64, field(a), field(b), field(c)]
    }

    #[inline(always)]
    fn components(&self, [index, a, b, c]: [u64; GROUP], _: usize) -> [f64; GROUP] {
        let code = |field: u64| field as i64 - self.codes().max();
        self.dequantise(index as usize, [code(a), code(b), code(c)])
    }

    fn text(&self) -> String {
        format!("{}-bit rotation", self.bits())
    }
}

impl Quantiser for UnitQuantiser {
    #[inline(always)]
    fn packing(&self, len: usize) -> Packing {
        Packing::Fixed([self.bits(), if len == 2 { 1 } else { self.bits() }, 0, 0])
    }

    #[inline(always)]
    fn group_fits(&self, [x, y, z, _]: [f64; GROUP], _: usize) -> bool {
        self.fits([x, y, z])
    }

    #[cold]
    fn problem(&self, group: [f64; GROUP], len: usize) -> Problem {
        format!("{:?} is not a direction", &group[..len]).into()
    }

    #[inline(always)]
    fn bit_fields(&self, [x, y, z, _]: [f64; GROUP], len: usize) -> [u64; GROUP] {
        let [u, v] = if len == 2 { self.quantise_2d([x, y]) } else { self.quantise([x, y, z]) };
        [u.into(), v.into(), 0, 0]
    }

    #[inline(always)]
    fn components(&self, [u, v, ..]: [u64; GROUP], len: usize) -> [f64; GROUP] {
        let codes = [u as u32, v as u32];
        if len == 2 {
            let [x, y] = self.dequantise_2d(codes);
            [x, y, 0.0, 0.0]
        } else {
            let [x, y, z] = self.dequantise(codes);
            [x, y, z, 0.0]
        }
    }

    fn text(&self) -> String {
        format!("{}-bit unit vector", self.bits())
    }
}
