//! How many copies of each byte a link's recent losses call for.

/// For how many packets a run of losses is remembered.
const LOSS_MEMORY: u32 = 1024;

/// A new link is taken to lose single packets, until this many have arrived.
const INITIAL_LOSS_MEMORY: u32 = 128;

/// Sets the number of copies to one more than the longest recent run of lost packets.
pub(super) struct LossHistory {
    /// For each length of run from one up, for how many more packets it is remembered.
    remembered: Vec<u32>,
    /// How many packets in a row have just been lost.
    run: usize,
    least: u8,
}

impl LossHistory {
    /// The number of copies stays from `least` to `most`.
    pub fn new((least, most): (u8, u8)) -> Self {
        let remembered =
            (1..most).map(|length| if length == 1 { INITIAL_LOSS_MEMORY } else { 0 }).collect();
        Self { remembered, run: 0, least }
    }

    pub fn note(&mut self, has_arrived: bool) {
        self.run = if has_arrived { 0 } else { self.run + 1 };
        for (length, left) in (1..).zip(&mut self.remembered) {
            *left = if length == self.run { LOSS_MEMORY } else { left.saturating_sub(1) };
        }
    }

    pub fn copies(&self) -> u32 {
        let longest = self.remembered.iter().rposition(|&left| left > 0).map_or(0, |at| at + 1);
        (longest as u32 + 1).max(self.least.into())
    }
}
