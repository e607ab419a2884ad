/// What one sighting adds to a symbol's count.
const SIGHTING: u16 = 32;

/// How likely each of up to 16 symbols is, kept as counts.
///
/// Each sighting counts 32. All counts are halved before their sum passes 65,535, so the model
/// follows the last one or two thousand symbols.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SymbolModel {
    /// Running sums of the counts. The last is never zero.
    sums: [u16; Self::SYMBOLS],
}

impl SymbolModel {
    /// The size of the largest alphabet.
    pub const SYMBOLS: usize = 16;

    /// The unit of [`cost`](Self::cost), in which one bit costs this much.
    pub const BIT: u32 = 256;

    /// A model of `counts.len()` symbols that starts from these counts.
    ///
    /// # Panics
    /// Unless there are 1 to 16 counts, none is zero, and their sum is at most 65,535.
    pub const fn new(counts: &[u16]) -> Self {
        assert!(!counts.is_empty() && counts.len() <= Self::SYMBOLS, "a model has 1 to 16 symbols");
        let mut sums = [0; Self::SYMBOLS];
        let (mut symbol, mut sum) = (0, 0u16);
        while symbol < Self::SYMBOLS {
            if symbol < counts.len() {
                assert!(counts[symbol] > 0, "every symbol needs a count");
                sum = sum.checked_add(counts[symbol]).expect("the counts sum to at most 65,535");
            }
            sums[symbol] = sum;
            symbol += 1;
        }
        Self { sums }
    }

    /// Counts one more sighting of `symbol`.
    #[inline]
    pub fn learn(&mut self, symbol: u8) {
        if self.total() > u32::from(u16::MAX - SIGHTING) {
            *self = self.scaled(self.total() / 2);
        }
        for (at, sum) in (0u16..).zip(&mut self.sums) {
            *sum += if at >= u16::from(symbol) { SIGHTING } else { 0 };
        }
    }

    /// The same odds held as firmly as `sightings` sightings would hold them (1,024 at most): a
    /// start for a new context, taken from a broader one.
    pub fn weakened(&self, sightings: u16) -> Self {
        self.scaled(u32::from(sightings.min(1024) * SIGHTING))
    }

    /// What `symbol` costs, in 256ths of a bit, to within two of those.
    #[inline]
    pub fn cost(&self, symbol: u8) -> u32 {
        log2(self.total()) - log2(self.span(symbol).1.max(1))
    }

    /// Scales the counts to sum to about `total`, leaving no symbol impossible.
    #[cold]
    fn scaled(&self, total: u32) -> Self {
        let mut sum = 0;
        let sums = core::array::from_fn(|symbol| {
            let count = self.span(symbol as u8).1;
            sum += (count * total / self.total()).max(count.min(1)) as u16;
            sum
        });
        Self { sums }
    }

    #[inline]
    fn total(&self) -> u32 {
        self.sums[Self::SYMBOLS - 1].into()
    }

    /// The sum of the counts before `symbol`, and its own count.
    #[inline]
    pub(super) fn span(&self, symbol: u8) -> (u32, u32) {
        let symbol = usize::from(symbol) % Self::SYMBOLS;
        let start = if symbol == 0 { 0 } else { self.sums[symbol - 1] };
        (start.into(), (self.sums[symbol] - start).into())
    }

    /// The share of `range` that one count gets. The division does not wait for `range`, so it
    /// overlaps with the previous symbol's work.
    #[inline]
    pub(super) fn unit(&self, range: u64) -> u64 {
        // The same quotient as in integers, which many processors divide far more slowly.
        let share = (f64::from(u32::MAX) / f64::from(self.total())) as u32;
        ((u128::from(range) * u128::from(share)) >> 32) as u64
    }

    /// The symbol whose span holds `count`.
    #[inline]
    pub(super) fn find(&self, count: u64) -> Option<u8> {
        let count = u16::try_from(count).ok().filter(|&count| u32::from(count) < self.total())?;
        Some(self.sums.iter().map(|&sum| u8::from(sum <= count)).sum())
    }
}

/// The base-2 logarithm of a `value` from 1 to 65,535, in 256ths: a float's exponent, and a table for its digits.
#[inline]
fn log2(value: u32) -> u32 {
    let float = f32::from(value as u16).to_bits();
    ((float >> 23) - 127) * SymbolModel::BIT + u32::from(FRACTIONS[(float >> 15) as usize & 255])
}

/// `log2(1 + i / 256)` in 256ths, one binary digit for each squaring.
const FRACTIONS: [u8; 256] = {
    let mut table = [0; 256];
    let mut i = 0;
    while i < 256 {
        let (mut value, mut digit) = (1.0 + i as f64 / 256.0, 128);
        while digit > 0 {
            value *= value;
            if value >= 2.0 {
                value /= 2.0;
                table[i] |= digit;
            }
            digit >>= 1;
        }
        i += 1;
    }
    table
};
