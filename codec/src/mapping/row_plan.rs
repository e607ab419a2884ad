//! Compares two replicated types, and makes the moves that turn the row of one into that of the other.

use alloc::{format, string::String, vec, vec::Vec};

use super::{
    comparison::{ANOTHER_NAME, Comparison, Local, as_reals, have_same_bits},
    default_row::default_row,
    difference::Difference,
    parts::PartMapping,
    rows::{Move, RowMapping},
};
use crate::{
    lanes::RowWidth,
    layout::{Fields, Kind, Layout, RowLeaf, Variant},
};

impl RowMapping {
    /// Compares the fields of two types, each of which has [encodings](Layout::encodings). If a difference
    /// breaks, the mapping fails for the values that meet it.
    pub fn new(writer: &Fields, reader: &Fields, local: Local) -> (Self, Vec<Difference>) {
        let roots = writer.members.iter().chain(&reader.members).map(|member| &member.layout);
        let mut planner = Planner { comparison: Comparison::new(local, roots), moves: Vec::new() };
        let outcome = planner.members(writer, reader, Place::default(), false);
        planner.moves.extend(outcome.err().map(Move::Fail));
        (Self { moves: planner.moves }, planner.comparison.differences)
    }
}

/// Where a field starts in each of the two rows, and what holds for all that is within it.
#[derive(Clone, Copy, Default)]
struct Place {
    from: RowWidth,
    to: RowWidth,
    clamps: bool,
    /// Whether both ends have the very same layout here.
    is_unchanged: bool,
}

impl Place {
    fn after(self, from: RowWidth, to: RowWidth) -> Self {
        Self { from: self.from + from, to: self.to + to, ..self }
    }
}

struct Planner<'a> {
    comparison: Comparison<'a>,
    moves: Vec<Move>,
}

type Planned = Result<(), String>;

impl<'a> Planner<'a> {
    fn field(&mut self, writer: &'a Layout, reader: &'a Layout, place: Place) -> Planned {
        self.comparison.spend(writer.size() + reader.size())?;
        match (&writer.0, &reader.0) {
            // A writer still looks within, for the members that clamp.
            _ if place.is_unchanged && self.comparison.local == Local::Reader => {
                self.in_order(writer, reader, place)
            }
            (Kind::Lanes { .. }, _) | (_, Kind::Lanes { .. }) => {
                self.in_order(writer, reader, place)
            }
            _ if writer.is_part() && reader.is_part() => self.part(writer, reader, place),
            (Kind::Struct(from), Kind::Struct(to)) => self.members(from, to, place, false),
            (Kind::Optional(from), Kind::Optional(to)) => {
                let inner = place.after(RowWidth::VALUE, RowWidth::VALUE);
                let arms =
                    vec![(0, Vec::new()), (1, self.apart(|this| this.field(from, to, inner)))];
                self.moves.push(Move::Variant {
                    from: place.from.values,
                    to: place.to.values,
                    arms,
                });
                Ok(())
            }
            (Kind::Enum(from), Kind::Enum(to)) => self.variants(from, to, place),
            (Kind::Array(from, len), Kind::Array(to, other))
                if len == other && as_reals(writer).zip(as_reals(reader)).is_none() =>
            {
                let (widths, mut known) = ([from.row_width(), to.row_width()], usize::MAX);
                for index in 0..*len {
                    self.field(
                        from,
                        to,
                        place.after(widths[0].times(index), widths[1].times(index)),
                    )?;
                    // Every element has the differences of the first.
                    known = known.min(self.comparison.differences.len());
                    self.comparison.differences.truncate(known);
                }
                Ok(())
            }
            _ => self.numbers(writer, reader, place),
        }
    }

    fn variants(&mut self, writer: &'a [Variant], reader: &'a [Variant], place: Place) -> Planned {
        let pairs = self.comparison.pair_variants(writer, reader)?;
        let (writers, readers) = (variant_starts(writer), variant_starts(reader));
        let mut arms = Vec::new();
        for ((variant, start), pair) in writer.iter().zip(writers).zip(pairs) {
            let tag = pair.as_ref().map_or(0, |&(tag, _)| tag as i64);
            self.comparison.path.push(&variant.names.name);
            let moves = self.apart(|this| {
                let (tag, is_fallback) = pair?;
                let place = place.after(start, readers[tag]);
                this.members(&variant.fields, &reader[tag].fields, place, is_fallback)
            });
            self.comparison.path.pop();
            arms.push((tag, moves));
        }
        self.moves.push(Move::Variant { from: place.from.values, to: place.to.values, arms });
        Ok(())
    }

    /// The moves that `plan` makes, in a list of their own.
    fn apart(&mut self, plan: impl FnOnce(&mut Self) -> Planned) -> Vec<Move> {
        let outer = core::mem::take(&mut self.moves);
        let outcome = plan(self);
        self.moves.extend(outcome.err().map(Move::Fail));
        core::mem::replace(&mut self.moves, outer)
    }

    fn members(
        &mut self,
        writer: &'a Fields,
        reader: &'a Fields,
        place: Place,
        may_drop: bool,
    ) -> Planned {
        let pairs = self.comparison.pair_members(writer, reader, may_drop)?;
        let (writers, readers) = (writer.row_offsets(place.from), reader.row_offsets(place.to));
        for ((member, pair), to) in reader.members.iter().zip(pairs).zip(readers) {
            let is_outermost = self.comparison.path.is_empty();
            self.comparison.path.push(&member.names.name);
            if let Some(index) = pair {
                let written = &writer.members[index];
                let (from, layout) = (writers[index], &written.layout);
                let clamps = place.clamps || self.comparison.clamps(written);
                let is_unchanged = place.is_unchanged
                    || (is_outermost && format!("{layout:#}") == format!("{:#}", member.layout));
                let outcome =
                    self.field(layout, &member.layout, Place { from, to, clamps, is_unchanged });
                self.moves.extend(outcome.err().map(Move::Fail));
            } else {
                let row = default_row(&mut self.comparison, member);
                self.moves.push(Move::Default { to, width: member.layout.row_width(), row });
            }
            self.comparison.path.pop();
        }
        Ok(())
    }

    /// Maps a field whose structure one end does not know, encoding by encoding.
    fn in_order(&mut self, writer: &'a Layout, reader: &'a Layout, mut place: Place) -> Planned {
        let is_known = !writer.has_only_encodings() && !reader.has_only_encodings();
        let [from, to] =
            [writer, reader].map(|layout| layout.row_leaves(usize::MAX).unwrap_or_default());
        self.comparison.spend(from.len())?;
        if from.len() != to.len()
            || (is_known && !place.is_unchanged && !have_same_bits(writer, reader))
        {
            return Err(self.comparison.refuse(writer, reader, ANOTHER_NAME));
        }
        let known = self.comparison.differences.len();
        for (from, to) in from.iter().zip(&to) {
            match (from, to) {
                (RowLeaf::Part(from), RowLeaf::Part(to)) => self.part(from, to, place)?,
                (RowLeaf::Lanes(layout), RowLeaf::Lanes(_)) if from.encoding() == to.encoding() => {
                    self.copy(layout, place);
                }
                // Without its type, a boolean is an integer.
                (RowLeaf::Lanes(Layout(Kind::Bool)), _) => {
                    self.numbers(&Layout::of_encoding(&from.encoding()), to.layout(), place)?;
                }
                _ => self.numbers(from.layout(), to.layout(), place)?,
            }
            place = place.after(from.layout().row_width(), to.layout().row_width());
        }
        let mut found = self.comparison.differences.split_off(known);
        found.dedup();
        self.comparison.differences.append(&mut found);
        Ok(())
    }

    fn part(&mut self, writer: &'a Layout, reader: &'a Layout, place: Place) -> Planned {
        let Place { from, to, clamps, is_unchanged } = place;
        let mapping =
            PartMapping::plan(&mut self.comparison, writer, reader, clamps, is_unchanged)?;
        let path = self.comparison.path.join(".");
        self.moves.push(Move::Part { from: from.parts, to: to.parts, mapping, path });
        Ok(())
    }

    fn numbers(&mut self, writer: &Layout, reader: &Layout, place: Place) -> Planned {
        match (&writer.0, &reader.0, as_reals(writer).zip(as_reals(reader))) {
            (_, _, Some((from, to))) => self.comparison.compare_reals(from, to)?,
            (&Kind::Integer(from), &Kind::Integer(to), _) => {
                self.comparison.compare_integers(from, to)
            }
            (Kind::Bool, Kind::Bool, _) | (Kind::Reference, Kind::Reference, _) => {}
            _ => {
                // A box is the one thing that makes a part and does not show in the short form.
                let boxed =
                    |layout: &Layout| if let Kind::Boxed(_) = layout.0 { "boxed " } else { "" };
                let (from, to) = (boxed(writer), boxed(reader));
                let (writer, reader) =
                    (format_args!("{from}{writer}"), format_args!("{to}{reader}"));
                return Err(self.comparison.refuse(writer, reader, ANOTHER_NAME));
            }
        }
        self.copy(reader, place);
        Ok(())
    }

    /// Copies the numbers that the reader has as `layout`. They are not quantised, so no step matters.
    fn copy(&mut self, layout: &Layout, place: Place) {
        let (from, mut to, len) = (place.from.values, place.to.values, layout.row_width().values);
        match self.moves.last_mut() {
            Some(Move::Values { from: first, to: target, len: count })
                if (*first + *count, *target + *count) == (from, to) =>
            {
                *count += len
            }
            _ => self.moves.push(Move::Values { from, to, len }),
        }
        if place.clamps {
            for encoding in layout.encodings(len).unwrap_or_default() {
                to += encoding.lanes();
                self.moves.push(Move::Clamp { to: to - encoding.lanes(), encoding });
            }
        }
    }
}

/// Where each variant's fields start, counted from the enum's tag.
fn variant_starts(variants: &[Variant]) -> Vec<RowWidth> {
    let mut end = RowWidth::VALUE;
    let start_of = |variant: &Variant| {
        let offsets = variant.fields.row_offsets(end);
        end = offsets[offsets.len() - 1];
        offsets[0]
    };
    variants.iter().map(start_of).collect()
}
