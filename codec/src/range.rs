//! The live protocol's adaptive range coder. Its API and its bytes may change in any release.
//!
//! A symbol costs the fraction of a bit that its [`SymbolModel`] says it is worth, and a packet
//! ends in as few bytes as tell it apart. Coding never changes a model: both ends call
//! [`SymbolModel::learn`] when they choose to, so they can learn from delivered packets only.
//!
//! ```
//! use tickwire_codec::range::{RangeDecoder, RangeEncoder, SymbolModel};
//!
//! let mostly_zero = SymbolModel::new(&[990, 10]);
//! let mut encoder = RangeEncoder::new();
//! for _ in 0..100 {
//!     encoder.symbol(&mostly_zero, 0);
//! }
//! encoder.bits(5, 3);
//! let packet = encoder.finish();
//! assert_eq!(packet.len(), 1);
//!
//! let mut decoder = RangeDecoder::new(packet);
//! for _ in 0..100 {
//!     assert_eq!(decoder.symbol(&mostly_zero)?, 0);
//! }
//! assert_eq!(decoder.bits(3)?, 5);
//! decoder.finish()?;
//! # Ok::<(), tickwire_codec::range::RangeError>(())
//! ```

mod decoder;
mod encoder;
mod model;
#[cfg(test)]
mod tests;

pub use decoder::{RangeDecoder, RangeError};
pub use encoder::RangeEncoder;
pub use model::SymbolModel;

/// The coder moves on by a 32-bit word when its range falls below this.
const MIN_RANGE: u64 = 1 << 32;

/// Raw bits are coded this many at a time, which leaves the range 16 bits of precision.
const RAW_CHUNK: u32 = 16;

/// The most zero bytes that are left off a packet's end. Without a limit, an empty packet could
/// keep a decoder busy for ever.
const MAX_OMITTED: usize = 12;

/// How far above `low` lies the number in `low..low + range` that ends in the most zero bytes.
fn shortest_offset(low: u64, range: u64) -> u64 {
    (0..4)
        .map(|bytes| low.wrapping_neg() & (u64::MAX >> (8 * bytes)))
        .find(|&offset| offset < range)
        .unwrap_or(low.wrapping_neg() & (MIN_RANGE - 1))
}
