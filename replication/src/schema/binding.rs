//! How the rows of one type relate to those of another version of it.

use tickwire_codec::{
    DecodeError,
    lanes::{RaiseError, RowReader, Value},
    mapping::{RowMapping, RowSlices},
};

use super::part::{Part, empty_part};

/// Whether a client can take on the protocol of another version. That is a third of a page's download, and
/// a page usually comes with its server, so there it takes the feature `versions`.
pub(crate) const CAN_ADOPT: bool = cfg!(any(feature = "versions", not(target_family = "wasm")));

/// Rows of up to this many numbers are mapped on the stack.
const SHORT_ROW: usize = 16;

type OwnedRow = (Vec<Value>, Vec<Part>);

/// Joins a type as the server or a capture has it, the *writer's*, to the game's *own*.
#[derive(Clone, Debug)]
pub(super) struct Binding {
    /// For each own field, the index of the writer's.
    pub fields: Vec<Option<usize>>,
    /// From the writer's rows to the own. Nothing if they are the same.
    pub read: Option<RowMapping>,
    /// Whether `read` leaves the numbers where they are.
    pub keeps_numbers: bool,
    /// From the own rows to the writer's, for what a client writes.
    pub write: RowMapping,
    /// The lanes and parts of an own row.
    pub own_width: (usize, usize),
}

impl Binding {
    /// The own row for one of the writer's. [`RowMapping::apply`] explains the rest.
    pub fn own_row(
        &self,
        row: RowSlices,
        base: Option<RowSlices>,
        for_type: bool,
    ) -> Result<OwnedRow, DecodeError> {
        match &self.read {
            Some(read) => apply(read, row, base, for_type, self.own_width),
            None => Ok((row.0.into(), row.1.into())),
        }
    }

    /// Calls `raise` with the own numbers for the writer's `values`, and with `parts`, which are own already.
    #[inline]
    pub fn with_own_values<T>(
        &self,
        values: &[Value],
        parts: &[Part],
        raise: impl FnOnce(&mut RowReader) -> Result<T, RaiseError>,
    ) -> Result<T, RaiseError> {
        let Some(read) = self.read.as_ref().filter(|_| !self.keeps_numbers) else {
            return raise(&mut RowReader::new(&values[..self.own_width.0], parts));
        };
        let (mut short, mut long) = ([Value::Blank; SHORT_ROW], Vec::new());
        let own = short.get_mut(..self.own_width.0).unwrap_or_else(|| {
            long.resize(self.own_width.0, Value::Blank);
            &mut long
        });
        read.apply((values, &[]), None, true, own, None)?;
        raise(&mut RowReader::new(own, parts))
    }

    /// Whether an own row's parts have to be made from the writer's.
    #[inline]
    pub fn maps_parts(&self) -> bool {
        self.read.is_some() && self.own_width.1 > 0
    }

    /// The writer's row for an own one. What the game lacks stays as it is in `base`, a row of the writer's.
    pub fn writers_row(&self, own: RowSlices, base: RowSlices) -> Result<OwnedRow, DecodeError> {
        apply(&self.write, own, Some(base), false, (base.0.len(), base.1.len()))
    }
}

fn apply(
    mapping: &RowMapping,
    source: RowSlices,
    base: Option<RowSlices>,
    for_type: bool,
    (lanes, parts): (usize, usize),
) -> Result<OwnedRow, DecodeError> {
    let (mut values, mut parts) = (vec![Value::Blank; lanes], vec![empty_part(); parts]);
    mapping.apply(source, base, for_type, &mut values, Some(&mut parts))?;
    Ok((values, parts))
}
