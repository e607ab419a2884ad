use alloc::vec::Vec;
use core::{iter::repeat_n, ops::Add};

use super::{Encoding, Items, Value};
use crate::{BitWriter, EncodeError, Exemptions, NetId, Problem, checks::Checks};

/// How many values and parts a field takes in a row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RowWidth {
    pub(crate) values: usize,
    pub(crate) parts: usize,
}

impl RowWidth {
    /// One value.
    pub const VALUE: Self = Self { values: 1, parts: 0 };

    /// One part.
    pub const PART: Self = Self { values: 0, parts: 1 };

    /// The sum of `widths`.
    #[inline]
    pub fn total(widths: &[Self]) -> Self {
        widths.iter().fold(Self::default(), |sum, &width| sum + width)
    }

    /// This width `count` times over.
    #[inline]
    pub const fn times(self, count: usize) -> Self {
        Self { values: self.values * count, parts: self.parts * count }
    }
}

impl Add for RowWidth {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self { values: self.values + other.values, parts: self.parts + other.parts }
    }
}

/// Collects a value's numbers and parts. Reusing one writer avoids allocation.
#[derive(Debug, Default)]
pub struct RowWriter {
    values: Vec<Value>,
    /// Each part, with the reason if it does not fit. Those beyond `part_count` are kept for their
    /// memory only.
    parts: Vec<(Items, Option<EncodeError>)>,
    part_count: usize,
    checks: Checks,
    /// Each place in `values` at which the checks changed, with those that applied before it.
    earlier_checks: Vec<(usize, Checks)>,
    references: Vec<NetId>,
    /// The numbers of the parts that were cut or clamped.
    clamped_parts: Vec<usize>,
}

impl RowWriter {
    /// A writer for which a NaN or an infinity does not fit, unless its field is marked
    /// `#[wire(non_finite)]`.
    pub fn finite_only() -> Self {
        Self { checks: Checks { requires_finite: true, clamps: false }, ..Self::default() }
    }

    /// Starts a new row.
    #[inline]
    pub fn clear(&mut self) {
        self.values.clear();
        self.earlier_checks.clear();
        self.references.clear();
        self.clamped_parts.clear();
        self.part_count = 0;
    }

    /// Appends a number.
    #[inline]
    pub fn value(&mut self, value: impl Into<Value>) {
        self.values.push(value.into());
    }

    /// Appends a variable-length part. `fill` gets it empty, and fails if the value does not fit.
    pub fn part(&mut self, fill: impl FnOnce(&mut PartWriter) -> Result<(), EncodeError>) {
        if self.part_count == self.parts.len() {
            self.parts.push(Default::default());
        }
        let (items, error) = &mut self.parts[self.part_count];
        items.clear();
        let mut part = PartWriter {
            items,
            checks: self.checks,
            has_clamped: false,
            references: &mut self.references,
        };
        *error = fill(&mut part).err();
        self.clamped_parts.extend(part.has_clamped.then_some(self.part_count));
        self.part_count += 1;
    }

    /// Appends [zeros](Value::Blank) and empty parts, for a variant that is not there.
    #[inline]
    pub fn blank(&mut self, width: RowWidth) {
        self.values.extend(repeat_n(Value::Blank, width.values));
        (0..width.parts).for_each(|_| self.part(|_| Ok(())));
    }

    /// Runs `write` without the checks that a field's attributes switch off.
    #[inline]
    pub fn exempt(&mut self, exemptions: Exemptions, write: impl FnOnce(&mut Self)) {
        let outer = self.checks;
        self.switch_checks(outer.except(exemptions));
        write(self);
        self.switch_checks(outer);
    }

    /// Whether `value` is finite, or the field that is being written need not be.
    pub fn allows_float(&self, value: f64) -> bool {
        self.checks.check_float(value).is_ok()
    }

    /// The numbers written.
    #[inline]
    pub fn values(&self) -> &[Value] {
        &self.values
    }

    /// Quantises the values from number `at` on into the start of `lanes`, unless they do not fit.
    /// Returns whether they were clamped.
    ///
    /// # Panics
    /// If there are fewer values or lanes than the encoding has.
    #[inline(always)]
    pub fn quantise(
        &self,
        at: usize,
        encoding: &Encoding,
        lanes: &mut [i64],
    ) -> Result<bool, Problem> {
        let values = &self.values[at..][..encoding.lanes()];
        let fits = encoding.quantise(values, lanes);
        // No exemption can ask for a check, so a row that fits needs one only if its writer does.
        if fits && !self.checks.requires_finite {
            return Ok(false);
        }
        let earlier = self.earlier_checks.iter().find(|&&(end, _)| at < end);
        let checks = earlier.map_or(self.checks, |&(_, checks)| checks);
        match fits {
            true => {
                values.iter().try_for_each(|value| checks.check_float(value.real())).map(|()| false)
            }
            false if checks.clamps => Ok(true),
            false => Err(encoding.problem(values)),
        }
    }

    /// The parts written, or for one that does not fit, why not.
    pub fn parts(&self) -> impl ExactSizeIterator<Item = Result<&Items, &EncodeError>> {
        self.parts[..self.part_count]
            .iter()
            .map(|(items, error)| error.as_ref().map_or(Ok(items), Err))
    }

    /// Whether any field has switched a check off.
    pub fn has_exemptions(&self) -> bool {
        self.earlier_checks.iter().any(|&(_, checks)| checks != self.checks)
            || !self.clamped_parts.is_empty()
    }

    /// The numbers of the parts in which something was cut or clamped.
    pub fn clamped_parts(&self) -> &[usize] {
        &self.clamped_parts
    }

    /// The ids that lie within the parts written.
    pub fn references_in_parts(&self) -> &[NetId] {
        &self.references
    }

    #[inline]
    fn switch_checks(&mut self, checks: Checks) {
        self.earlier_checks.push((self.values.len(), core::mem::replace(&mut self.checks, checks)));
    }
}

/// Fills one variable-length part of a row.
#[derive(Debug)]
pub struct PartWriter<'a> {
    items: &'a mut Items,
    checks: Checks,
    has_clamped: bool,
    references: &'a mut Vec<NetId>,
}

impl PartWriter<'_> {
    /// Appends an item.
    pub fn push(&mut self, item: &[u8]) {
        self.items.push(item);
    }

    /// Appends what `write` encodes as an item.
    pub fn push_encoded(
        &mut self,
        write: impl FnOnce(&mut BitWriter<'_>) -> Result<(), EncodeError>,
    ) -> Result<(), EncodeError> {
        self.items.push_with(|bytes| {
            let mut writer = BitWriter::appending(bytes);
            (writer.checks, writer.references) = (self.checks, Some(&mut *self.references));
            write(&mut writer)?;
            self.has_clamped |= writer.has_clamped;
            writer.finish().map(drop)
        })
    }

    /// How many of `len` elements to write: all, or in a field that clamps at most `limit`.
    pub fn fit_len(&mut self, len: usize, limit: usize) -> Result<usize, EncodeError> {
        if len > limit && !self.checks.clamps {
            return Err(EncodeError::new(Problem::TooLong { len: len as u64, limit }));
        }
        self.has_clamped |= len > limit;
        Ok(len.min(limit))
    }
}
