//! Maps one part of a row: a string, a collection or a whole value.

use alloc::{string::String, sync::Arc, vec::Vec};

use super::{
    comparison::{ANOTHER_NAME, Comparison, Local, have_same_bits},
    run::{Output, Run},
    steps::Mapping,
};
use crate::{
    BitReader, BitWriter, DecodeError, Lossless, Problem, Wire,
    bits::write_to_vec,
    lanes::{ItemForm, Items, parts::CHUNK},
    layout::{Collection, Kind, Layout},
    wire::{length::within_limit, text},
};

/// How a value is cut into the items of a part.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Cut {
    /// It is one item.
    Whole,
    Text,
    /// Each element is an item.
    Elements,
    /// So many bytes are an item: [`CHUNK`].
    Bytes,
    /// As many bits as those bytes have are an item, after their number.
    Bits,
}

/// How a part is cut, the limit on its length, and the layout of the value or of an element.
fn shape(layout: &Layout) -> (Cut, usize, &Layout) {
    match &layout.0 {
        &Kind::Text(limit) => (Cut::Text, limit, layout),
        &Kind::BitArray(len) => (Cut::Bits, len, layout),
        Kind::List(list) => match list.collection {
            Collection::Bytes => (Cut::Bytes, list.limit, &list.element),
            Collection::Bits => (Cut::Bits, list.limit, &list.element),
            _ => (Cut::Elements, list.limit, &list.element),
        },
        _ => (Cut::Whole, 1, layout),
    }
}

#[derive(Clone, Debug)]
pub(super) struct PartMapping {
    from: (Cut, usize),
    to: (Cut, usize),
    element: Mapping,
    clamps: bool,
}

impl PartMapping {
    /// `is_unchanged` says that the two layouts are already known to be the same.
    pub fn plan<'a>(
        comparison: &mut Comparison<'a>,
        writer: &'a Layout,
        reader: &'a Layout,
        clamps: bool,
        is_unchanged: bool,
    ) -> Result<Self, String> {
        let (from, to) = (shape(writer), shape(reader));
        match (&writer.0, &reader.0) {
            (Kind::Text(_), Kind::Text(_)) => comparison.compare_limits(from.1, to.1),
            (Kind::List(from), Kind::List(to)) if from.is_like(to) => {
                comparison.compare_lists(from, to)
            }
            (Kind::BitArray(from), Kind::BitArray(to)) if from == to => {}
            _ if from.0 == Cut::Whole && to.0 == Cut::Whole => {}
            _ => return Err(comparison.refuse(writer, reader, ANOTHER_NAME)),
        }
        let element = match from.0 {
            _ if from.0 != to.0 => Mapping::steps(comparison, from.2, to.2, true),
            Cut::Whole | Cut::Elements if !is_unchanged => {
                Mapping::plan(comparison, from.2, to.2, || have_same_bits(from.2, to.2))
            }
            _ => Mapping::identity(comparison.local),
        };
        Ok(Self { from: (from.0, from.1), to: (to.0, to.1), element, clamps })
    }

    /// The part for the reader. If it `is_for_type`, only that Rust type may read it.
    pub fn apply(&self, part: &Arc<Items>, is_for_type: bool) -> Result<Arc<Items>, DecodeError> {
        let is_local_reader = self.element.local == Local::Reader;
        if self.element.is_identity() && self.from == self.to {
            return Ok(part.clone());
        }
        let len = len_of(part, self.from.0)?;
        let kept = if is_local_reader {
            within_limit(0, len as u64, self.from.1)?
        } else if self.clamps && self.to.0 != Cut::Bits {
            len.min(self.to.1)
        } else {
            within_limit(0, len as u64, self.to.1)?
        };
        let (items, form) = if self.element.is_identity() && len <= self.to.1 {
            return Ok(part.clone());
        } else if self.element.is_identity() && kept == len {
            (Items::clone(part), ItemForm::AnyLength)
        } else if !is_for_type || self.to.0 == Cut::Bytes {
            (self.convert(part, kept, Output::Plain)?, ItemForm::AnyLength)
        } else {
            // A type reads its own encoding faster than the wide form, and a part is read in every frame.
            match self.element.rounds_nothing().then(|| self.convert(part, kept, Output::Plain)) {
                Some(Ok(items)) => (items, ItemForm::AnyLength),
                _ => (self.convert(part, kept, Output::Wide)?, ItemForm::Wide),
            }
        };
        Ok(Arc::new(if is_for_type { items.in_form(form) } else { items }))
    }

    /// The first `kept` elements, for the reader.
    fn convert(&self, part: &Items, kept: usize, output: Output) -> Result<Items, DecodeError> {
        if self.from.0 == Cut::Text {
            let whole = text::utf8(part.get(0).unwrap_or_default(), 0)?;
            return Ok(Items::of(text::cut(whole, kept).as_bytes().chunks(usize::MAX)));
        }
        let size = if self.from.0 == Cut::Bytes { 1 } else { usize::MAX };
        // An element that takes no bits is an empty item, and has no chunk.
        let elements =
            part.iter().flat_map(|item| item.chunks(size).chain(item.is_empty().then_some(item)));
        let (mut run, mut items) =
            (Run::new(&self.element, part.byte_len() + part.len()), Items::default());
        for (index, element) in elements.take(kept).enumerate() {
            match self.element.is_identity() {
                true => items.push(element),
                false => items.push(
                    &run.whole(element, output, self.clamps)
                        .map_err(|error| error.in_element(index))?,
                ),
            }
        }
        Ok(if self.to.0 == Cut::Bytes { in_chunks(&items) } else { items })
    }
}

/// The length that a part's limit applies to.
fn len_of(part: &Items, cut: Cut) -> Result<usize, DecodeError> {
    Ok(match (cut, part.iter().next_back()) {
        (Cut::Text | Cut::Bytes, _) => part.byte_len(),
        (Cut::Bits, Some(last)) => {
            ((part.len() - 1) * 8 * CHUNK) + BitReader::new(last).read_len(8 * CHUNK)?
        }
        _ => part.len(),
    })
}

fn in_chunks(bytes: &Items) -> Items {
    Items::of(bytes.iter().flatten().copied().collect::<Vec<_>>().chunks(CHUNK))
}

/// Reads a value from a default's bits, as the part that a row has for it.
pub(super) fn read_part<'a>(
    comparison: &mut Comparison<'a>,
    layout: &'a Layout,
    reader: &mut BitReader<'_>,
) -> Result<Items, DecodeError> {
    let (cut, limit, element) = shape(layout);
    let len = match (cut, &layout.0) {
        (Cut::Text, _) => return Ok(Items::of(reader.read_byte_string(limit)?.chunks(usize::MAX))),
        (Cut::Bytes, _) => return Ok(Items::of(reader.read_byte_string(limit)?.chunks(CHUNK))),
        (Cut::Whole, _) | (_, Kind::BitArray(_)) => limit,
        _ => reader.read_len(limit)?,
    };
    let mut items = Items::default();
    if cut == Cut::Bits {
        reader.require(len as u64)?;
        for count in (0..len).step_by(8 * CHUNK).map(|first| (len - first).min(8 * CHUNK)) {
            let copy = |writer: &mut BitWriter<'_>| {
                writer.write_varint(count as u64);
                (0..count).try_for_each(|_| reader.read_bit()?.write_wire(&Lossless, writer))
            };
            items.push(&write_to_vec(copy).map_err(|error| error.at(0))?);
        }
    } else if len > 0 {
        // Only the steps are wanted. What they cannot read is an error of the run.
        let known = comparison.differences.len();
        let copy = Mapping::steps(comparison, element, element, false);
        comparison.differences.truncate(known);
        let mut run = Run::new(&copy, reader.remaining() / 8);
        for _ in 0..len {
            let start = reader.position();
            let item = run.next(reader, Output::Plain, false);
            items.push(&item.map_err(|_| DecodeError::new(start, Problem::from(UNREADABLE)))?);
            if reader.position() == start && cut == Cut::Elements {
                reader.read_filler()?;
            }
        }
        comparison.spend(run.steps_taken()).map_err(|error| DecodeError::new(0, error))?;
    }
    Ok(items)
}

const UNREADABLE: &str = "it holds a serde or hand-written value, or is damaged";
