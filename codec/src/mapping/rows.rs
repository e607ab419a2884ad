//! Maps the numbers and parts of a replicated object.

use alloc::{string::String, sync::Arc, vec::Vec};

use super::{default_row::OwnedRow, parts::PartMapping, run::failure};
use crate::{
    DecodeError,
    lanes::{Encoding, Items, RowWidth, Value},
};

/// The numbers of a row before quantising, and its parts.
pub type RowSlices<'a> = (&'a [Value], &'a [Arc<Items>]);

/// Turns the row of one version of a replicated type into that of another.
#[derive(Clone, Debug)]
pub struct RowMapping {
    pub(super) moves: Vec<Move>,
}

/// Fills some of the reader's row. `from` is a place in the writer's row, and `to` one in the reader's.
#[derive(Clone, Debug)]
pub(super) enum Move {
    Values {
        from: usize,
        to: usize,
        len: usize,
    },
    /// Brings the reader's values within their encoding, for a field that says `clamp`.
    Clamp {
        to: usize,
        encoding: Encoding,
    },
    Part {
        from: usize,
        to: usize,
        mapping: PartMapping,
        path: String,
    },
    /// For each of the writer's tags, the reader's tag and the moves of the variant's fields.
    Variant {
        from: usize,
        to: usize,
        arms: Vec<(i64, Vec<Move>)>,
    },
    /// A field that the writer lacks.
    Default {
        to: RowWidth,
        width: RowWidth,
        row: Result<OwnedRow, String>,
    },
    Fail(String),
}

impl RowMapping {
    /// Fills the reader's row, which must be blank. What the writer lacks is taken from `base`, an earlier
    /// row of the reader's, or else is its default. Parts that are `for_type` suit only the reader's Rust type.
    /// Without `parts`, only the numbers are mapped.
    ///
    /// # Panics
    /// If a row is shorter than its type.
    #[inline]
    pub fn apply(
        &self,
        source: RowSlices<'_>,
        base: Option<RowSlices<'_>>,
        for_type: bool,
        values: &mut [Value],
        parts: Option<&mut [Arc<Items>]>,
    ) -> Result<(), DecodeError> {
        Target { source, for_type, values, parts }.fill(&self.moves, base)
    }

    /// Whether the reader's numbers are the writer's first ones, as they are.
    pub fn keeps_numbers(&self) -> bool {
        self.moves.iter().all(|next| match next {
            Move::Values { from, to, .. } => from == to,
            Move::Default { width, .. } => width.values == 0,
            other => matches!(other, Move::Part { .. }),
        })
    }

    /// Marks the reader's lanes and parts that the writer has too.
    pub fn mark_shared(&self, lanes: &mut [bool], parts: &mut [bool]) {
        let mut moves: Vec<_> = self.moves.iter().collect();
        while let Some(next) = moves.pop() {
            match *next {
                Move::Values { to, len, .. } => lanes[to..to + len].fill(true),
                Move::Part { to, .. } => parts[to] = true,
                Move::Variant { to, ref arms, .. } => {
                    lanes[to] = true;
                    moves.extend(arms.iter().flat_map(|(_, moves)| moves));
                }
                _ => {}
            }
        }
    }
}

/// The reader's row while it is filled.
struct Target<'a> {
    source: RowSlices<'a>,
    for_type: bool,
    values: &'a mut [Value],
    parts: Option<&'a mut [Arc<Items>]>,
}

impl Target<'_> {
    fn fill(&mut self, moves: &[Move], base: Option<RowSlices<'_>>) -> Result<(), DecodeError> {
        for next in moves {
            match *next {
                Move::Values { from, to, len } => {
                    self.values[to..to + len].copy_from_slice(&self.source.0[from..from + len]);
                }
                Move::Clamp { to, ref encoding } => {
                    let mut lanes = [0; 4];
                    if !encoding.quantise(&self.values[to..], &mut lanes) {
                        encoding.dequantise(&lanes, &mut self.values[to..]);
                    }
                }
                Move::Part { from, to, ref mapping, ref path } => {
                    let Some(parts) = &mut self.parts else { continue };
                    let part = mapping.apply(&self.source.1[from], self.for_type);
                    parts[to] = part.map_err(|error| error.in_field("", path))?;
                }
                Move::Variant { from, to, ref arms } => {
                    let arm = usize::try_from(self.source.0[from].integer()).ok();
                    let (tag, moves) = arm
                        .and_then(|arm| arms.get(arm))
                        .ok_or_else(|| DecodeError::new(0, "there is no such variant"))?;
                    self.values[to] = Value::Integer(*tag);
                    self.fill(moves, base.filter(|base| base.0[to].integer() == *tag))?;
                }
                Move::Default { to, width, ref row } => {
                    let (values, parts) = match (base, row) {
                        (Some((values, parts)), _) => (&values[to.values..], &parts[to.parts..]),
                        (None, Ok((values, parts))) => (&values[..], &parts[..]),
                        (None, Err(error)) => return Err(failure(0, error)),
                    };
                    self.values[to.values..][..width.values]
                        .copy_from_slice(&values[..width.values]);
                    if let Some(target) = &mut self.parts {
                        target[to.parts..][..width.parts].clone_from_slice(&parts[..width.parts]);
                    }
                }
                Move::Fail(ref error) => return Err(failure(0, error)),
            }
        }
        Ok(())
    }
}
