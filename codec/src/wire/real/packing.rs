//! How the bit fields of one group of components are written.

use crate::{
    BitReader, BitWriter, DecodeError, Problem,
    bits::{
        bit_len, mask,
        varint::{self, unzigzag, zigzag},
    },
};

/// The most components that are encoded together.
pub(super) const GROUP: usize = 4;

/// The header's five bits hold a width up to 30, or this, and then five more bits to add to it.
const ESCAPE: u32 = 31;

/// Two codes lie at most 2^51 apart, which takes this many bits in zigzag form.
const MAX_WIDTH: u32 = 53;

/// How a group's bit fields are laid out. Those that it does not have are zero.
#[derive(Clone, Copy)]
pub(crate) enum Packing {
    /// One after another, in these widths.
    Fixed([u32; GROUP]),
    /// The distances of `len` fields from `zero`, in a width that they share.
    Shared { len: usize, zero: u64 },
}

impl Packing {
    /// `len` fields of one width.
    #[inline(always)]
    pub fn equal(width: u32, len: usize) -> Self {
        Self::Fixed(fill_first(len, |_| width))
    }

    pub fn max_bits(self) -> u32 {
        match self {
            Self::Fixed(widths) => widths.iter().sum(),
            Self::Shared { len: 1, zero } => varint::bits(2 * zero),
            Self::Shared { len, zero } => 10 + len as u32 * bit_len(2 * zero),
        }
    }

    #[inline(always)]
    pub fn write(self, fields: [u64; GROUP], writer: &mut BitWriter<'_>) {
        match self {
            Self::Fixed(widths) => write_fixed(fields, widths, writer),
            Self::Shared { len, zero } => write_shared(fields, [zero; GROUP], len, writer),
        }
    }

    #[inline(always)]
    pub fn read(self, reader: &mut BitReader<'_>) -> Result<[u64; GROUP], DecodeError> {
        match self {
            Self::Fixed(widths) => read_fixed(widths, reader),
            Self::Shared { len, zero } => read_shared([zero; GROUP], len, reader),
        }
    }

    #[inline]
    pub fn write_change(
        self,
        fields: [u64; GROUP],
        base: [u64; GROUP],
        writer: &mut BitWriter<'_>,
    ) {
        match self {
            Self::Fixed([width, 0, 0, 0]) => writer.write_near(fields[0], base[0], width),
            Self::Fixed(widths) => {
                for at in (0..GROUP).filter(|&at| widths[at] > 0) {
                    writer.write_bit(fields[at] != base[at]);
                    if fields[at] != base[at] {
                        writer.write_near(fields[at], base[at], widths[at]);
                    }
                }
            }
            Self::Shared { len, .. } => write_shared(fields, base, len, writer),
        }
    }

    #[inline]
    pub fn read_change(
        self,
        mut fields: [u64; GROUP],
        reader: &mut BitReader<'_>,
    ) -> Result<[u64; GROUP], DecodeError> {
        match self {
            Self::Fixed([width, 0, 0, 0]) => fields[0] = reader.read_near(fields[0], width)?,
            Self::Fixed(widths) => {
                for at in (0..GROUP).filter(|&at| widths[at] > 0) {
                    if reader.read_bit()? {
                        fields[at] = reader.read_near(fields[at], widths[at])?;
                    }
                }
            }
            Self::Shared { len, .. } => fields = read_shared(fields, len, reader)?,
        }
        Ok(fields)
    }
}

/// `each` of the first `len` indices, and zero for the rest. Unrolled by hand, as the compiler does
/// not always unroll a loop.
#[inline(always)]
pub(super) fn fill_first<T: Default>(len: usize, each: impl Fn(usize) -> T) -> [T; GROUP] {
    [
        if len > 0 { each(0) } else { T::default() },
        if len > 1 { each(1) } else { T::default() },
        if len > 2 { each(2) } else { T::default() },
        if len > 3 { each(3) } else { T::default() },
    ]
}

/// Bit fields that together fit in one load are read and written as one.
const MAX_JOINED_BITS: u32 = 57;

#[inline(always)]
fn write_fixed(fields: [u64; GROUP], widths: [u32; GROUP], writer: &mut BitWriter<'_>) {
    let [a, b, c, d] = widths;
    if a + b + c + d <= MAX_JOINED_BITS {
        let joined = fields[0] | (fields[1] | (fields[2] | fields[3] << c) << b) << a;
        writer.put(joined, a + b + c + d);
    } else {
        writer.put(fields[0], a);
        writer.put(fields[1], b);
        writer.put(fields[2], c);
        writer.put(fields[3], d);
    }
}

#[inline(always)]
fn read_fixed(
    widths: [u32; GROUP],
    reader: &mut BitReader<'_>,
) -> Result<[u64; GROUP], DecodeError> {
    let [a, b, c, d] = widths;
    if a + b + c + d <= MAX_JOINED_BITS {
        let joined = reader.take(a + b + c + d)?;
        Ok([
            joined & mask(a),
            joined >> a & mask(b),
            joined >> a >> b & mask(c),
            joined >> a >> b >> c & mask(d),
        ])
    } else {
        Ok([reader.read_bits(a)?, reader.read_bits(b)?, reader.read_bits(c)?, reader.read_bits(d)?])
    }
}

#[inline(always)]
fn write_shared(fields: [u64; GROUP], base: [u64; GROUP], len: usize, writer: &mut BitWriter<'_>) {
    let distances = fill_first(len, |at| zigzag(fields[at].wrapping_sub(base[at]) as i64));
    if len == 1 {
        return writer.write_varint(distances[0]);
    }
    let width = bit_len(distances[0] | distances[1] | distances[2] | distances[3]);
    if width < ESCAPE {
        writer.put(width.into(), 5);
    } else {
        writer.put((ESCAPE | (width - ESCAPE) << 5).into(), 10);
    }
    write_fixed(distances, fill_first(len, |_| width), writer);
}

#[inline(always)]
fn read_shared(
    base: [u64; GROUP],
    len: usize,
    reader: &mut BitReader<'_>,
) -> Result<[u64; GROUP], DecodeError> {
    let distances = if len == 1 {
        [reader.read_varint()?, 0, 0, 0]
    } else {
        let (start, mut width) = (reader.position(), reader.read_bits(5)? as u32);
        if width == ESCAPE {
            width += reader.read_bits(5)? as u32;
            if width > MAX_WIDTH {
                return Err(too_wide(start, width));
            }
        }
        read_fixed(fill_first(len, |_| width), reader)?
    };
    Ok(fill_first(len, |at| base[at].wrapping_add_signed(unzigzag(distances[at]))))
}

#[cold]
fn too_wide(start: usize, width: u32) -> DecodeError {
    DecodeError::new(start, Problem::out_of_range(format_args!("the width {width}"), 0, MAX_WIDTH))
}
