//! How many copies of each byte, or how much parity, a link's recent losses call for.

/// For how many packets a run of losses is remembered.
const LOSS_MEMORY: u32 = 1024;

/// A new link is taken to lose single packets, until this many have arrived.
const INITIAL_LOSS_MEMORY: u32 = 128;

/// With more losses than this in the last 64 packets, too much parity would be lost as well.
const MAX_LOSSES_FOR_PARITY: u32 = 7;

/// Sets the number of copies to one more than the longest recent run of lost packets.
pub(super) struct LossHistory {
    /// For each length of run from one up, for how many more packets it is remembered.
    remembered: Vec<u32>,
    /// Which of the last 64 packets were lost, with the newest in the lowest bit.
    recent: u64,
    least: u8,
}

impl LossHistory {
    /// The number of copies stays from `least` to `most`.
    pub fn new((least, most): (u8, u8)) -> Self {
        let remembered =
            (1..most).map(|length| if length == 1 { INITIAL_LOSS_MEMORY } else { 0 }).collect();
        Self { remembered, recent: 0, least }
    }

    pub fn note(&mut self, has_arrived: bool) {
        self.recent = self.recent << 1 | u64::from(!has_arrived);
        let run = self.recent.trailing_ones();
        for (length, left) in (1..).zip(&mut self.remembered) {
            *left = if length == run { LOSS_MEMORY } else { left.saturating_sub(1) };
        }
    }

    pub fn copies(&self) -> u32 {
        let longest = self.remembered.iter().rposition(|&left| left > 0).map_or(0, |at| at + 1);
        (longest as u32 + 1).max(self.least.into())
    }

    /// The bytes of parity that stand in for copies of the `copied` bytes in the last two segments.
    /// There are none if the game insists on copies, or if the link loses too much.
    pub fn parity(&self, copied: usize) -> Option<usize> {
        let suits = self.least == 1 && self.recent.count_ones() <= MAX_LOSSES_FOR_PARITY;
        // An eighth for each copy: half the stream's own rate for single losses, three quarters for two.
        (suits && copied > 0).then(|| ((copied * self.copies() as usize + 4) / 8).max(1))
    }
}
