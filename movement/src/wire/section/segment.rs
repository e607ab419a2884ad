//! A segment's header, which is short because segments are: a format, the low bits of the offset, the
//! length, and the number of bytes of parity.

use std::ops::{Range, RangeInclusive};

use tickwire_replication::codec::{BitReader, BitWriter, DecodeError};

use crate::wire::golomb;

/// The most bytes that may be in flight.
pub(super) const WINDOW: u64 = 16 * 1024;

/// The most bytes of parity in a segment, and the most bytes of copies that they stand in for.
pub(super) const MAX_PARITY: usize = 16;

/// The Golomb order of a segment's length.
const LENGTH_ORDER: u32 = 2;

/// A segment's offset is truncated to `bits`. It must lie in a span of `2^bits` that starts `behind`
/// before the first byte that the receiver lacks.
struct Format {
    bits: u32,
    behind: u64,
    parity: RangeInclusive<usize>,
}

/// The shortest first. The last fits every segment.
const FORMATS: [Format; 4] = [
    Format { bits: 6, behind: 8, parity: 0..=0 },
    Format { bits: 6, behind: 0, parity: 1..=MAX_PARITY },
    Format { bits: 7, behind: 32, parity: 0..=MAX_PARITY },
    Format { bits: 16, behind: 2 * WINDOW, parity: 0..=MAX_PARITY },
];

const FORMAT_NUMBERS: RangeInclusive<usize> = 0..=FORMATS.len() - 1;

/// Some bytes of the stream, and how many bytes of parity over those before them.
#[derive(Clone, Default)]
pub(super) struct Segment {
    pub range: Range<u64>,
    pub parity: usize,
}

impl Segment {
    pub fn length(&self) -> usize {
        (self.range.end - self.range.start) as usize
    }

    /// Writes the header, for a receiver whose first missing byte is in `unacked` or at its end.
    pub fn write(&self, unacked: Range<u64>, writer: &mut BitWriter<'_>) {
        let (number, format) = self.format(unacked);
        unary(number, &FORMAT_NUMBERS).for_each(|bit| writer.write_bit(bit));
        writer.write_bits(self.range.start, format.bits);
        golomb::write(self.length() as u64 - 1, LENGTH_ORDER, writer);
        unary(self.parity, &format.parity).for_each(|bit| writer.write_bit(bit));
    }

    /// Reads a header, at a receiver that has all bytes before `received`.
    pub fn read(received: u64, reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        let at = reader.position();
        let format = &FORMATS[read_unary(&FORMAT_NUMBERS, reader)?];
        let lowest = received.wrapping_sub(format.behind);
        let above_lowest = reader.read_bits(format.bits)?.wrapping_sub(lowest) % (1 << format.bits);
        // An offset before the stream's start wraps around, and so lies outside the window too.
        let start = lowest.wrapping_add(above_lowest);
        let last = start.saturating_add(golomb::read(LENGTH_ORDER, reader)?);
        if last >= received + WINDOW {
            return Err(DecodeError::new(at, "a segment lies beyond the window"));
        }
        Ok(Self { range: start..last + 1, parity: read_unary(&format.parity, reader)? })
    }

    /// The bits of the header, the bytes and the parity.
    pub fn bits(&self, unacked: Range<u64>) -> usize {
        let (number, format) = self.format(unacked);
        unary(number, &FORMAT_NUMBERS).chain(unary(self.parity, &format.parity)).count()
            + format.bits as usize
            + golomb::length(self.length() as u64 - 1, LENGTH_ORDER)
            + 8 * (self.length() + self.parity)
    }

    /// The shortest format that the receiver can resolve, and its number.
    fn format(&self, unacked: Range<u64>) -> (usize, &'static Format) {
        let fits = |format: &Format| {
            let shifted = self.range.start + format.behind;
            format.parity.contains(&self.parity)
                && shifted >= unacked.end
                && shifted - unacked.start < 1 << format.bits
        };
        let number = FORMATS.iter().position(fits).unwrap_or(*FORMAT_NUMBERS.end());
        (number, &FORMATS[number])
    }
}

/// A one for each step up from the start of `range`, and then a zero unless the end is reached.
fn unary(value: usize, range: &RangeInclusive<usize>) -> impl Iterator<Item = bool> {
    (*range.start()..*range.end().min(&(value + 1))).map(move |step| step < value)
}

fn read_unary(
    range: &RangeInclusive<usize>,
    reader: &mut BitReader<'_>,
) -> Result<usize, DecodeError> {
    let mut value = *range.start();
    while value < *range.end() && reader.read_bit()? {
        value += 1;
    }
    Ok(value)
}
