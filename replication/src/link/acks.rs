//! The acks in a packet: which of the peer's packets were received, and which were lost.

use smallvec::SmallVec;

use super::packet_numbers::MAX_UNACKED;
use crate::{
    base::{PacketError, PacketNumber, require},
    entropy::{Model, RangeDecoder, SymbolSink},
};

/// Whether another run of lost packets follows.
const MORE_RUNS: Model = Model::new(&[3, 1]);

/// The lengths in bits of the number of packets that were received after a run, and of the number
/// that it lost beyond its first.
const RECEIVED: Model = Model::new(&[5, 10, 20, 32, 24, 6, 2, 1, 1, 1, 1]);
const LOST: Model = Model::new(&[200, 20, 12, 6, 4, 3, 2, 1, 1, 1]);

/// A packet's delivery status. It is final: a packet that arrives after it was declared lost is dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Delivery {
    Received,
    Lost,
}

/// Says that every packet before `end` was received, except for some runs.
#[derive(Debug, Default)]
pub(super) struct Acks {
    /// The low bits of the number of the first packet that is not covered. It travels in the header.
    pub end: u64,
    /// From the end backward: how many packets were received, and then how many were lost.
    runs: SmallVec<[(u16, u16); 16]>,
}

impl Acks {
    /// Covers the packets from `start` on, and stops short where more than `max_runs` runs were lost.
    /// The others follow once the peer has confirmed these.
    pub fn new(
        start: PacketNumber,
        deliveries: impl Iterator<Item = Delivery>,
        max_runs: usize,
    ) -> Self {
        let mut acks = Self { end: start.0, runs: SmallVec::new() };
        let mut previous = Delivery::Received;
        for delivery in deliveries {
            if delivery == Delivery::Lost && previous == Delivery::Received {
                if acks.runs.len() == max_runs {
                    break;
                }
                acks.runs.push((0, 0));
            }
            if let Some((received, lost)) = acks.runs.last_mut() {
                *(if delivery == Delivery::Lost { lost } else { received }) += 1;
            }
            previous = delivery;
            acks.end += 1;
        }
        acks.runs.reverse();
        acks
    }

    pub fn run_count(&self) -> usize {
        self.runs.len()
    }

    /// The status of the packet that lies `back` before the end, counting from 1.
    pub fn delivery(&self, mut back: u64) -> Delivery {
        for &(received, lost) in &self.runs {
            if back <= u64::from(received + lost) {
                return if back <= u64::from(received) {
                    Delivery::Received
                } else {
                    Delivery::Lost
                };
            }
            back -= u64::from(received + lost);
        }
        Delivery::Received
    }

    pub fn write_runs(&self, sink: &mut impl SymbolSink) {
        for &(received, lost) in &self.runs {
            sink.symbol(&MORE_RUNS, 1);
            sink.number(&RECEIVED, received.into());
            sink.number(&LOST, (lost - 1).into());
        }
        sink.symbol(&MORE_RUNS, 0);
    }

    pub fn read_runs(end: u64, decoder: &mut RangeDecoder) -> Result<Self, PacketError> {
        let mut acks = Self { end, runs: SmallVec::new() };
        let mut covered = 0u64;
        while let more @ 1.. = decoder.symbol(&MORE_RUNS)? {
            require(more == 1, "has acks of no known form")?;
            let received = decoder.number(&RECEIVED)?;
            let lost = decoder.number(&LOST)?.saturating_add(1);
            covered = covered.saturating_add(received).saturating_add(lost);
            require(covered <= MAX_UNACKED, "has more acks than the window holds")?;
            acks.runs.push((received as u16, lost as u16));
        }
        Ok(acks)
    }
}

#[cfg(test)]
mod tests {
    use super::{Delivery::*, *};

    const DELIVERIES: [Delivery; 8] =
        [Received, Lost, Lost, Received, Received, Lost, Received, Lost];

    fn reported(max_runs: usize) -> Vec<Delivery> {
        let acks = Acks::new(PacketNumber(10), DELIVERIES.into_iter(), max_runs);
        assert_eq!(acks.run_count(), max_runs);
        (10..acks.end).map(|number| acks.delivery(acks.end - number)).collect()
    }

    #[test]
    fn acks_that_are_cut_short_are_still_true() {
        assert_eq!(reported(3), DELIVERIES);
        assert_eq!(reported(2), DELIVERIES[..7]);
        assert_eq!(reported(1), DELIVERIES[..5]);
    }
}
