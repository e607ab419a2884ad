//! Parity, from which a receiver restores lost bytes of a stream: a sliding-window random linear code.
//!
//! A byte of parity is a weighted sum, in the field GF(256), of the [`SPAN`] bytes before its segment.
//! Each is one equation, so `n` lost bytes are restored by about `n` bytes of parity from any of the
//! packets that follow. Copies need `n` bytes in each of several packets to be as sure.

use std::ops::Range;

use crate::checksum::mix;

/// How many bytes before its segment a byte of parity covers.
pub(super) const SPAN: u64 = 64;

/// Something for each of the last [`SPAN`] bytes of the stream, indexed by [`slot`].
type Ring<T> = [T; SPAN as usize];

fn slot(offset: u64) -> usize {
    (offset % SPAN) as usize
}

/// The weights, none of them zero, in byte `index` of the parity of a segment that starts at `start`.
fn weights(start: u64, index: usize) -> Ring<u8> {
    let seed = mix(mix(start) ^ index as u64);
    std::array::from_fn(|slot| (mix(seed ^ slot as u64) % 255) as u8 + 1)
}

/// Multiplies in GF(256), modulo x^8 + x^4 + x^3 + x + 1. Addition and subtraction there are both XOR.
fn multiply(mut one: u8, other: u8) -> u8 {
    let mut product = 0;
    for bit in 0..8 {
        product ^= one * (other >> bit & 1);
        one = (one << 1) ^ ((one >> 7) * 0x1b);
    }
    product
}

/// The inverse of a number is its 254th power, which is the product of its 2nd, 4th, ... and 128th.
fn inverse(number: u8) -> u8 {
    let squares = std::iter::successors(Some(number), |&power| Some(multiply(power, power)));
    squares.skip(1).take(7).fold(1, multiply)
}

/// The last bytes that were sent. Those before the stream's start count as zero.
pub(super) struct ParityEncoder {
    bytes: Ring<u8>,
    end: u64,
}

impl Default for ParityEncoder {
    fn default() -> Self {
        Self { bytes: [0; _], end: 0 }
    }
}

impl ParityEncoder {
    pub fn push(&mut self, byte: u8) {
        self.bytes[slot(self.end)] = byte;
        self.end += 1;
    }

    /// Byte `index` of the parity for the segment that follows the bytes pushed.
    pub fn parity(&self, index: usize) -> u8 {
        let terms = weights(self.end, index).into_iter().zip(self.bytes);
        terms.fold(0, |sum, (weight, byte)| sum ^ multiply(weight, byte))
    }
}

/// Says that the weighted sum of the last bytes is `sum`.
struct Equation {
    weights: Ring<u8>,
    sum: u8,
}

impl Equation {
    fn subtract(&mut self, other: &Self, times: u8) {
        let pairs = self.weights.iter_mut().zip(other.weights);
        pairs.for_each(|(own, other)| *own ^= multiply(other, times));
        self.sum ^= multiply(other.sum, times);
    }
}

/// The last bytes of a stream as far as they are known, and what parity has said of the others.
///
/// Which bytes it restores depends only on which segments it was given, and not on their values.
pub(super) struct ParityDecoder {
    bytes: Ring<Option<u8>>,
    end: u64,
    /// In reduced row echelon form: each has the offset of its oldest unknown byte, whose weight is
    /// one there and zero in the others. Known bytes have no weight.
    equations: Vec<(u64, Equation)>,
}

impl Default for ParityDecoder {
    fn default() -> Self {
        Self { bytes: [Some(0); _], end: 0, equations: Vec::new() }
    }
}

impl ParityDecoder {
    /// Takes a segment that starts at `start`, and reports the offset and value of each byte that it
    /// restores.
    pub fn add(
        &mut self,
        start: u64,
        bytes: impl Iterator<Item = u8>,
        parity: impl Iterator<Item = u8>,
        mut on_restored: impl FnMut(u64, u8),
    ) {
        self.advance_to(start);
        if self.end == start && self.bytes.contains(&None) {
            for (index, sum) in parity.enumerate() {
                self.solve(Equation { weights: weights(start, index), sum }, &mut on_restored);
            }
        }
        for (offset, byte) in (start..).zip(bytes) {
            if offset == self.end {
                self.advance_to(offset + 1);
                self.bytes[slot(offset)] = Some(byte);
            } else if self.span().contains(&offset) && self.bytes[slot(offset)].is_none() {
                let weights = std::array::from_fn(|other| u8::from(other == slot(offset)));
                self.solve(Equation { weights, sum: byte }, &mut on_restored);
            }
        }
    }

    /// Whether these bytes are among the last ones, and all known.
    pub fn has(&self, range: &Range<u64>) -> bool {
        range.clone().all(|at| self.span().contains(&at) && self.bytes[slot(at)].is_some())
    }

    /// The fewest further bytes of parity that could restore all the last bytes.
    pub fn parity_needed(&self) -> usize {
        self.bytes.iter().filter(|byte| byte.is_none()).count() - self.equations.len()
    }

    fn span(&self) -> Range<u64> {
        self.end.saturating_sub(SPAN)..self.end
    }

    /// Moves the span on, with the bytes up to `end` unknown.
    fn advance_to(&mut self, end: u64) {
        let new = self.end.max(end.saturating_sub(SPAN))..end;
        new.for_each(|offset| self.bytes[slot(offset)] = None);
        self.end = self.end.max(end);
        self.equations.retain(|&(oldest, _)| oldest + SPAN >= self.end);
    }

    /// Adds an equation by Gauss-Jordan elimination, and takes out those with one unknown left.
    fn solve(&mut self, mut new: Equation, on_restored: &mut impl FnMut(u64, u8)) {
        for (weight, byte) in new.weights.iter_mut().zip(self.bytes) {
            new.sum ^= byte.map_or(0, |byte| multiply(std::mem::take(weight), byte));
        }
        for (oldest, equation) in &self.equations {
            new.subtract(equation, new.weights[slot(*oldest)]);
        }
        let Some(oldest) = self.span().find(|&at| new.weights[slot(at)] != 0) else { return };
        let scale = inverse(new.weights[slot(oldest)]);
        let weights = new.weights.map(|weight| multiply(weight, scale));
        let new = Equation { weights, sum: multiply(new.sum, scale) };
        for (_, equation) in &mut self.equations {
            equation.subtract(&new, equation.weights[slot(oldest)]);
        }
        self.equations.push((oldest, new));
        self.equations.retain(|(oldest, Equation { weights, sum })| {
            let is_solved = weights.iter().filter(|&&weight| weight != 0).count() == 1;
            if is_solved {
                self.bytes[slot(*oldest)] = Some(*sum);
                on_restored(*oldest, *sum);
            }
            !is_solved
        });
    }
}
