use alloc::vec::Vec;

use super::{MAX_DEPTH, mask};
use crate::{
    EncodeError, NetId, Problem,
    checks::{Checks, Exemptions},
};

#[derive(Debug)]
enum Sink<'a> {
    Fixed(&'a mut [u8]),
    Growing(&'a mut Vec<u8>),
}

/// Packs fields of any width into bytes.
///
/// Writing cannot fail. A writer whose buffer is full keeps counting, and
/// [`finish`](Self::finish) says how much room was needed.
///
/// ```
/// # use tickwire_codec::BitWriter;
/// let mut buffer = [0; 8];
/// let mut writer = BitWriter::new(&mut buffer);
/// writer.write_bit(true);
/// writer.write_bits(300, 9);
/// let len = writer.finish()?;
/// assert_eq!(buffer[..len], [0x59, 0x02]);
/// # Ok::<(), tickwire_codec::EncodeError>(())
/// ```
#[derive(Debug)]
pub struct BitWriter<'a> {
    sink: Sink<'a>,
    /// The bytes handed to the sink, whether or not they fitted.
    flushed: usize,
    /// The bits not yet handed over. `filled` is below 64, and the bits above it are zero.
    word: u64,
    filled: u32,
    depth: u32,
    pub(crate) checks: Checks,
    pub(crate) has_clamped: bool,
    /// Where the ids that are written are listed, if anywhere.
    pub(crate) references: Option<&'a mut Vec<NetId>>,
}

impl<'a> BitWriter<'a> {
    /// A writer at the start of `buffer`. It may also zero up to eight bytes after its output.
    #[inline]
    pub fn new(buffer: &'a mut [u8]) -> Self {
        Self::with_sink(Sink::Fixed(buffer))
    }

    /// A writer that adds to the end of `bytes`.
    #[inline]
    pub fn appending(bytes: &'a mut Vec<u8>) -> Self {
        Self::with_sink(Sink::Growing(bytes))
    }

    /// Makes a NaN or an infinity an error, unless its field is marked `#[wire(non_finite)]`. Writing a
    /// value that an untrusted peer sent with such a writer checks every float in it.
    #[inline]
    #[must_use]
    pub fn finite_only(mut self) -> Self {
        self.checks.requires_finite = true;
        self
    }

    #[inline]
    fn with_sink(sink: Sink<'a>) -> Self {
        Self {
            sink,
            flushed: 0,
            word: 0,
            filled: 0,
            depth: 0,
            checks: Checks::default(),
            has_clamped: false,
            references: None,
        }
    }

    /// The number of bits written.
    #[inline]
    pub fn position(&self) -> usize {
        self.flushed * 8 + self.filled as usize
    }

    /// Writes one bit.
    #[inline(always)]
    pub fn write_bit(&mut self, bit: bool) {
        self.put(bit.into(), 1);
    }

    /// Writes the low `count` bits of `value`, at most 64. Higher bits are ignored.
    #[inline(always)]
    pub fn write_bits(&mut self, value: u64, count: u32) {
        self.put(value & mask(count), count.min(64));
    }

    /// Writes a `value` that is known to fit in `count` bits.
    #[inline(always)]
    pub(crate) fn put(&mut self, value: u64, count: u32) {
        debug_assert!(count <= 64 && value <= mask(count), "{value} spills out of {count} bits");
        self.word |= value << self.filled;
        let filled = self.filled + count;
        if filled >= 64 {
            self.flush(8);
            // In two shifts, since one by 64 is not defined.
            self.word = value >> 1 >> (63 - self.filled);
        }
        self.filled = filled % 64;
    }

    /// Writes zeros up to the next whole byte, then `bytes`. No bytes need no padding.
    #[inline]
    pub fn write_aligned(&mut self, bytes: &[u8]) {
        if bytes.is_empty() {
            return;
        }
        self.flush(self.filled.div_ceil(8) as usize);
        (self.word, self.filled) = (0, 0);
        match &mut self.sink {
            Sink::Fixed(buffer) => copy_if_room(buffer, self.flushed, bytes),
            Sink::Growing(all) => all.extend_from_slice(bytes),
        }
        self.flushed += bytes.len();
    }

    /// Pads the last byte with zeros, and returns the number of bytes written.
    #[inline]
    pub fn finish(mut self) -> Result<usize, EncodeError> {
        self.flush(self.filled.div_ceil(8) as usize);
        match self.sink {
            Sink::Fixed(buffer) if buffer.len() < self.flushed => {
                let (needed, capacity) = (self.flushed, buffer.len());
                Err(EncodeError::new(Problem::BufferTooSmall { needed, capacity }))
            }
            _ => Ok(self.flushed),
        }
    }

    /// Runs `write` one level deeper, or fails beyond [`MAX_DEPTH`] levels. A type that can
    /// contain itself writes its contents through this.
    #[inline(always)]
    pub fn nested(
        &mut self,
        write: impl FnOnce(&mut Self) -> Result<(), EncodeError>,
    ) -> Result<(), EncodeError> {
        if self.depth >= MAX_DEPTH {
            return Err(EncodeError::new(Problem::TooDeep(MAX_DEPTH)));
        }
        self.depth += 1;
        let written = write(self);
        self.depth -= 1;
        written
    }

    /// Runs `write` without the checks that a field's attributes switch off.
    #[inline(always)]
    pub fn exempt<R>(&mut self, exemptions: Exemptions, write: impl FnOnce(&mut Self) -> R) -> R {
        let outer = self.checks;
        self.checks = outer.except(exemptions);
        let written = write(self);
        self.checks = outer;
        written
    }

    /// Reports a value that its format has no room for. That is an error, except within a field
    /// marked `#[wire(clamp)]`: the caller then goes on, and writes the nearest value that does fit.
    #[inline(always)]
    pub fn misfit(&mut self, problem: impl FnOnce() -> Problem) -> Result<(), EncodeError> {
        self.has_clamped = true;
        if self.checks.clamps { Ok(()) } else { Err(EncodeError::new(problem())) }
    }

    /// Fails if `value` is not finite and this writer is [`finite_only`](Self::finite_only). A type
    /// that writes a float's bits by itself calls this first.
    #[inline(always)]
    pub fn check_float(&self, value: f64) -> Result<(), EncodeError> {
        self.checks.check_float(value).map_err(EncodeError::new)
    }

    /// Hands over the word's first `len` bytes. Storing all eight is faster than a copy of `len`.
    #[inline(always)]
    fn flush(&mut self, len: usize) {
        let word = self.word.to_le_bytes();
        match &mut self.sink {
            Sink::Fixed(buffer) => match buffer.get_mut(self.flushed..self.flushed + 8) {
                Some(slot) => slot.copy_from_slice(&word),
                None => flush_at_end(buffer, self.flushed, self.word, len),
            },
            Sink::Growing(all) => {
                all.extend_from_slice(&word);
                all.truncate(all.len() - (8 - len));
            }
        }
        self.flushed += len;
    }
}

#[cold]
fn flush_at_end(buffer: &mut [u8], at: usize, word: u64, len: usize) {
    copy_if_room(buffer, at, &word.to_le_bytes()[..len]);
}

#[inline]
fn copy_if_room(buffer: &mut [u8], at: usize, bytes: &[u8]) {
    if let Some(slot) = buffer.get_mut(at..at + bytes.len()) {
        slot.copy_from_slice(bytes);
    }
}

/// The bytes that `write` writes.
#[inline]
pub(crate) fn write_to_vec(
    write: impl FnOnce(&mut BitWriter<'_>) -> Result<(), EncodeError>,
) -> Result<Vec<u8>, EncodeError> {
    // Most messages then need one allocation.
    let mut bytes = Vec::with_capacity(64);
    let mut writer = BitWriter::appending(&mut bytes);
    write(&mut writer)?;
    writer.finish()?;
    Ok(bytes)
}
