//! The lanes and parts that a layout takes in a row.

use alloc::{
    boxed::Box,
    format,
    string::{String, ToString},
    vec::Vec,
};
use core::iter::repeat_n;

use super::{
    leaves::{Integer, IntegerForm, RealForm, Reals, Span},
    tree::{Fields, Kind, Layout},
};
use crate::{
    IntegerRange,
    lanes::{Encoding, RowWidth, current_text},
};

/// What one [`Encoding`] of a row holds.
#[derive(Clone, Debug)]
pub(crate) enum RowLeaf<'a> {
    /// A number, a rotation, a reference or a tag.
    Lanes(Layout),
    Part(&'a Layout),
}

/// The layouts of replicated fields.
#[doc(hidden)]
impl Layout {
    /// The layout of a field of which only the encodings are known.
    pub fn of_encodings(encodings: &[Encoding]) -> Self {
        Self::lanes(encodings, None, Self::of_encoding)
    }

    /// This layout as that of a field with these encodings. It loses its structure unless that gives the
    /// same encodings, which a hand-written `Lanes` need not.
    #[inline]
    pub fn for_encodings(self, encodings: &[Encoding], width: RowWidth) -> Self {
        // The width is usually a constant, so a program whose fields have no parts is built without the parser.
        let of_encoding =
            if width.parts == 0 { Self::of_plain_encoding } else { Self::of_encoding };
        if self.gives(encodings) {
            self
        } else {
            Self::lanes(encodings, Some(self.to_string()), of_encoding)
        }
    }

    /// Whether the layout takes these lanes, and parts where these encodings have them.
    pub fn gives(&self, encodings: &[Encoding]) -> bool {
        let are_alike = |pair: (&Encoding, &Encoding)| match pair {
            (Encoding::Items(_), Encoding::Items(_)) => true,
            (own, other) => own == other,
        };
        self.encodings(encodings.len()).is_some_and(|own| {
            own.len() == encodings.len() && own.iter().zip(encodings).all(are_alike)
        })
    }

    /// Whether it says no more than [its encodings do](Self::of_encodings).
    pub fn has_only_encodings(&self) -> bool {
        matches!(self.0, Kind::Lanes { text: None, .. })
    }

    /// The encodings of a field with this layout. Nothing if there are over `limit`, or no field can have it.
    pub fn encodings(&self, limit: usize) -> Option<Vec<Encoding>> {
        let leaves = self.row_leaves(limit)?;
        // An array repeats its parts, and with each a text that may be long.
        let parts = leaves.iter().filter(|leaf| matches!(leaf, RowLeaf::Part(_)));
        (parts.count() <= MAX_PARTS).then(|| leaves.iter().map(RowLeaf::encoding).collect())
    }
}

/// The most strings, lists and opaque values in one row.
pub const MAX_PARTS: usize = 64;

impl Layout {
    fn lanes(
        encodings: &[Encoding],
        text: Option<String>,
        of_encoding: fn(&Encoding) -> Self,
    ) -> Self {
        let leaf = |run: &[Encoding]| match run.len() {
            1 => of_encoding(&run[0]),
            len => Self(Kind::Array(Box::new(of_encoding(&run[0])), len)),
        };
        Self(Kind::Lanes { leaves: encodings.chunk_by(|a, b| a == b).map(leaf).collect(), text })
    }

    pub(crate) fn is_part(&self) -> bool {
        use Kind::*;
        matches!(self.0, Text(_) | BitArray(_) | Boxed(_) | List(_) | Opaque { .. })
    }

    /// The row's encodings in order, unless there are over `limit`, or the layout is that of no row.
    pub(crate) fn row_leaves(&self, limit: usize) -> Option<Vec<RowLeaf<'_>>> {
        let mut leaves = Vec::new();
        self.add_leaves(&mut leaves, limit).map(|()| leaves)
    }

    fn add_leaves<'a>(&'a self, leaves: &mut Vec<RowLeaf<'a>>, limit: usize) -> Option<()> {
        let lanes = |kind| RowLeaf::Lanes(Self(kind));
        let start = leaves.len();
        match &self.0 {
            _ if self.is_part() => leaves.push(RowLeaf::Part(self)),
            Kind::Outer(_) => return None,
            Kind::Reals(reals) => {
                let (form, len) = match reals.form {
                    RealForm::Rotation(_) | RealForm::Quaternion(_) => (reals.form, 4),
                    RealForm::Unit(unit) => (RealForm::Scalar(unit.component()), 1),
                    form => (form, 1),
                };
                let count = Some(reals.len / len).filter(|&count| count <= limit)?;
                leaves.extend(repeat_n(lanes(Kind::Reals(Reals { form, len, ..*reals })), count));
            }
            Kind::Array(element, len) => {
                element.add_leaves(leaves, limit)?;
                let width = leaves.len() - start;
                let total = width.checked_mul(*len).filter(|&total| total <= limit)?;
                (width..total).for_each(|at| leaves.push(leaves[start + at % width].clone()));
                leaves.truncate(start + total);
            }
            Kind::Optional(_) | Kind::Enum(_) | Kind::Struct(_) | Kind::Lanes { .. } => {
                leaves.extend(self.variant_count().map(|count| lanes(Kind::Tag(count))));
                self.children().iter().try_for_each(|child| child.add_leaves(leaves, limit))?;
            }
            kind => leaves.push(lanes(kind.clone())),
        }
        (leaves.len() <= limit).then_some(())
    }

    fn variant_count(&self) -> Option<u32> {
        match &self.0 {
            Kind::Optional(_) => Some(2),
            Kind::Enum(variants) => Some(variants.len() as u32),
            _ => None,
        }
    }

    /// The values and parts of a layout that has [encodings](Self::encodings).
    pub(crate) fn row_width(&self) -> RowWidth {
        match &self.0 {
            _ if self.is_part() => RowWidth::PART,
            Kind::Reals(reals) => RowWidth::VALUE.times(reals.len),
            Kind::Array(element, len) => element.row_width().times(*len),
            Kind::Optional(_) | Kind::Enum(_) | Kind::Struct(_) | Kind::Lanes { .. } => {
                let tag = RowWidth::VALUE.times(self.variant_count().is_some().into());
                self.children().iter().fold(tag, |sum, child| sum + child.row_width())
            }
            _ => RowWidth::VALUE,
        }
    }
}

impl Fields {
    /// Where each member starts in a row, and then where the last ends.
    pub(crate) fn row_offsets(&self, start: RowWidth) -> Vec<RowWidth> {
        let mut offsets = Vec::from([start]);
        for (index, member) in self.members.iter().enumerate() {
            offsets.push(offsets[index] + member.layout.row_width());
        }
        offsets
    }
}

impl RowLeaf<'_> {
    pub fn layout(&self) -> &Layout {
        match self {
            Self::Lanes(layout) => layout,
            Self::Part(layout) => layout,
        }
    }

    pub fn encoding(&self) -> Encoding {
        let range = |min, max| Encoding::Integer(IntegerRange::ordered(min, max));
        match &self.layout().0 {
            Kind::Bool => range(0, 1),
            Kind::Integer(integer) if integer.values.wraps() => range(i64::MIN, i64::MAX),
            Kind::Integer(Integer { values, .. }) => range(values.min as i64, values.max as i64),
            Kind::Reals(reals) => match reals.form {
                RealForm::Float(width) => Encoding::Float(width),
                RealForm::Quaternion(width) => Encoding::Quaternion(width),
                RealForm::Scalar(grid) => Encoding::Scalar(grid),
                RealForm::Unit(unit) => Encoding::Scalar(unit.component()),
                RealForm::Angle(angle) => Encoding::Angle(angle),
                RealForm::Rotation(rotation) => Encoding::Rotation(rotation),
            },
            Kind::Reference => Encoding::Reference,
            &Kind::Tag(count) => Encoding::Variant(count),
            Kind::Boxed(_) | Kind::Opaque { .. } => {
                Encoding::Items(format!("one {}", self.layout()))
            }
            _ => Encoding::Items(self.layout().to_string()),
        }
    }
}

impl Layout {
    /// The layout of what one encoding holds.
    pub(crate) fn of_encoding(encoding: &Encoding) -> Layout {
        let Encoding::Items(text) = encoding else { return Self::of_plain_encoding(encoding) };
        match current_text(text).strip_prefix("one ") {
            Some(whole) => Layout(Kind::Boxed(Box::new(Layout::from_short_text(whole)))),
            None => Some(Layout::from_short_text(current_text(text)))
                .filter(Layout::is_part)
                .unwrap_or_else(|| Self::of_plain_encoding(encoding)),
        }
    }

    /// The same without parsing, so that a part is opaque.
    fn of_plain_encoding(encoding: &Encoding) -> Layout {
        let reals = |form| Kind::Reals(Reals::new(form, encoding.lanes()));
        Layout(match *encoding {
            Encoding::Integer(range) => {
                let values = Span { min: range.min().into(), max: range.max().into() };
                Kind::Integer(Integer::new(IntegerForm::Range, values))
            }
            Encoding::Variant(count) => Kind::Tag(count),
            Encoding::Reference => Kind::Reference,
            Encoding::Float(width) => reals(RealForm::Float(width)),
            Encoding::Quaternion(width) => reals(RealForm::Quaternion(width)),
            Encoding::Scalar(grid) => reals(RealForm::Scalar(grid)),
            Encoding::Angle(angle) => reals(RealForm::Angle(angle)),
            Encoding::Rotation(rotation) => reals(RealForm::Rotation(rotation)),
            Encoding::Items(ref text) => return Layout::new(current_text(text), None),
        })
    }
}
