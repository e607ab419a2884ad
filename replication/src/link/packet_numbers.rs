//! How many bits of a packet's number travel.
//!
//! A stale duplicate must not pass for a new packet, so the span of the numbers must exceed the
//! window plus what is sent in a packet's lifetime. Twelve bits do at game rates. A sender that
//! goes faster switches to twenty, and a receiver that has gone faster ignores the short form.

use std::{ops::RangeInclusive, time::Duration};

use crate::base::{PacketError, PacketNumber, Time, require};

/// The window: the most packets that may wait for their acks.
pub(super) const MAX_UNACKED: u64 = 512;

/// The longest that a packet is taken to stay in the network, whatever the rate. At 30 packets a
/// second the short numbers cover two minutes.
const LIFETIME: Duration = Duration::from_secs(5);

/// The size of the truncated packet numbers in one packet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Width {
    #[default]
    Narrow,
    Wide,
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

    /// The number in `expected` that has these low bits, or nothing if it lies before them and so is
    /// stale. One that lies after them is refused with the words `if_ahead`.
    pub fn expand(
        self,
        low_bits: u64,
        expected: RangeInclusive<PacketNumber>,
        if_ahead: &'static str,
    ) -> Result<Option<PacketNumber>, PacketError> {
        let offset = low_bits.wrapping_sub(expected.start().0) % self.span();
        let number = Some(PacketNumber(expected.start().0 + offset));
        let number = number.filter(|number| expected.contains(number));
        require(number.is_some() || offset >= self.span() / 2, if_ahead).map(|()| number)
    }
}

/// How many packets a link has lately had in both directions, which decides the [`Width`].
#[derive(Debug)]
pub(super) struct PacketRate {
    /// When the present lifetime began.
    started: Time,
    /// The count of packets at the start of each of the last few lifetimes, newest first.
    counts: [u64; 4],
}

impl PacketRate {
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

    /// The width to send. It looks further back, and leaves more slack, than the receiver's check.
    pub fn width(&self, count: u64) -> Width {
        if count - self.counts[3] > Width::Narrow.span() - 2 * MAX_UNACKED {
            Width::Wide
        } else {
            Width::Narrow
        }
    }

    /// Whether a received number of this width cannot be that of an old duplicate.
    pub fn is_unambiguous(&self, width: Width, count: u64) -> bool {
        width == Width::Wide || count - self.counts[1] < width.span() - MAX_UNACKED
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// After a minute at each of these rates, in packets a second: the width that a sender uses, and
    /// whether a receiver takes the narrow one.
    fn after(rates: &[u64]) -> (Width, bool) {
        let (mut rate, mut count) = (PacketRate::new(Time::ZERO), 0);
        for second in 0..60 * rates.len() {
            rate.advance(Duration::from_secs(second as u64).into(), count);
            count += rates[second / 60];
            let width = rate.width(count);
            assert!(rate.is_unambiguous(width, count), "{width:?} is refused at {second} s");
        }
        (rate.width(count), rate.is_unambiguous(Width::Narrow, count))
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
