//! How many bits of a packet's number travel.
//!
//! A stale duplicate must not pass for a new packet, so the span of the numbers must exceed the
//! window plus what is sent in a packet's lifetime. Twelve bits do at game rates. A sender that
//! goes faster switches to twenty, and a receiver that has gone faster ignores the short form.

use std::time::Duration;

use super::endpoint::WINDOW;
use crate::base::{PacketNumber, Time};

/// The longest that a packet is taken to stay in the network, whatever the rate. At 30 packets a
/// second the short numbers cover two minutes.
const LIFETIME: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Width {
    #[default]
    Narrow,
    Wide,
}

/// Where a truncated number lies, seen from the range in which it is expected.
pub(super) enum Placed {
    Within(PacketNumber),
    Before,
    Beyond,
}

impl Width {
    pub const fn bits(self) -> u32 {
        match self {
            Self::Narrow => 12,
            Self::Wide => 20,
        }
    }

    pub const fn span(self) -> u64 {
        1 << self.bits()
    }

    /// Finds the number from `first` to `last` that has these low bits.
    pub fn place(self, low_bits: u64, first: PacketNumber, last: PacketNumber) -> Placed {
        match low_bits.wrapping_sub(first.0) % self.span() {
            offset if offset <= last.0 - first.0 => Placed::Within(PacketNumber(first.0 + offset)),
            offset if offset >= self.span() / 2 => Placed::Before,
            _ => Placed::Beyond,
        }
    }
}

/// The count of packets at the start of each of the last few lifetimes, newest first.
#[derive(Debug)]
pub(super) struct Pace {
    started: Time,
    counts: [u64; 4],
}

impl Pace {
    pub fn new(now: Time) -> Self {
        Self { started: now, counts: [0; 4] }
    }

    pub fn advance(&mut self, now: Time, count: u64) {
        let lifetimes = now.since(self.started).as_nanos() / LIFETIME.as_nanos();
        for _ in 0..lifetimes.min(4) {
            self.counts.rotate_right(1);
            (self.counts[0], self.started) = (count, now);
        }
    }

    /// Looks further back, and leaves more slack, than the receiver's check.
    pub fn width(&self, count: u64) -> Width {
        if count - self.counts[3] > Width::Narrow.span() - 2 * WINDOW {
            Width::Wide
        } else {
            Width::Narrow
        }
    }

    pub fn is_unambiguous(&self, width: Width, count: u64) -> bool {
        width == Width::Wide || count - self.counts[1] < width.span() - WINDOW
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// After a minute at each of these rates, in packets a second: the width that a sender uses, and
    /// whether a receiver takes the narrow one.
    fn after(rates: &[u64]) -> (Width, bool) {
        let (mut pace, mut count) = (Pace::new(Time::ZERO), 0);
        for second in 0..60 * rates.len() {
            pace.advance(Duration::from_secs(second as u64).into(), count);
            count += rates[second / 60];
            let width = pace.width(count);
            assert!(pace.is_unambiguous(width, count), "{width:?} is refused at {second} s");
        }
        (pace.width(count), pace.is_unambiguous(Width::Narrow, count))
    }

    #[test]
    fn a_sender_widens_its_numbers_before_a_receiver_distrusts_the_narrow_ones() {
        assert_eq!(after(&[153]), (Width::Narrow, true));
        assert_eq!(after(&[154]), (Width::Wide, true));
        assert_eq!(after(&[358]), (Width::Wide, true));
        assert_eq!(after(&[359]), (Width::Wide, false));
        assert_eq!(after(&[30, 5000, 30]), (Width::Narrow, true));
    }
}
