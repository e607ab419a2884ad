//! The fates of the other direction's packets, as a packet reports them.

use super::{
    endpoint::{Delivery, WINDOW},
    pace::Width,
};
use crate::{
    base::{PacketError, PacketNumber, require},
    entropy::{RangeDecoder, SymbolSink},
};

/// Says that every packet before an end was received, except for some runs.
#[derive(Debug, Default)]
pub(super) struct Acks {
    /// The low bits of the first packet without a verdict.
    pub end: u64,
    /// From the end backward: how many packets were received, and then how many were lost.
    runs: Vec<(u64, u64)>,
}

impl Acks {
    /// Reports the fates from packet `start` on, stopping short where more than `max_runs` runs
    /// were lost. The rest follows once these are confirmed.
    pub fn report(
        &mut self,
        start: PacketNumber,
        deliveries: impl Iterator<Item = Delivery>,
        max_runs: usize,
    ) {
        self.runs.clear();
        self.end = start.0;
        let mut previous = Delivery::Received;
        for delivery in deliveries {
            if delivery == Delivery::Lost && previous == Delivery::Received {
                if self.runs.len() == max_runs {
                    break;
                }
                self.runs.push((0, 0));
            }
            if let Some((received, lost)) = self.runs.last_mut() {
                *(if delivery == Delivery::Lost { lost } else { received }) += 1;
            }
            previous = delivery;
            self.end += 1;
        }
        self.runs.reverse();
    }

    pub fn run_count(&self) -> usize {
        self.runs.len()
    }

    /// The fate of the packet that lies `back` before the end, counting from 1.
    pub fn delivery(&self, mut back: u64) -> Delivery {
        for &(received, lost) in &self.runs {
            if back <= received + lost {
                return if back <= received { Delivery::Received } else { Delivery::Lost };
            }
            back -= received + lost;
        }
        Delivery::Received
    }

    pub fn write(&self, width: Width, sink: &mut impl SymbolSink) {
        sink.bits(self.end, width.bits());
        for &(received, lost) in &self.runs {
            sink.bits(1, 1);
            sink.small(received);
            sink.small(lost - 1);
        }
        sink.bits(0, 1);
    }

    pub fn read(&mut self, width: Width, decoder: &mut RangeDecoder) -> Result<(), PacketError> {
        self.end = decoder.bits(width.bits())?;
        self.runs.clear();
        let mut covered = 0u64;
        while decoder.bits(1)? == 1 {
            let (received, lost) = (decoder.small()?, decoder.small()?.saturating_add(1));
            covered = covered.saturating_add(received).saturating_add(lost);
            require(covered <= WINDOW, "has more verdicts than the window holds")?;
            self.runs.push((received, lost));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::{Delivery::*, *};

    const FATES: [Delivery; 8] = [Received, Lost, Lost, Received, Received, Lost, Received, Lost];

    fn reported(max_runs: usize) -> Vec<Delivery> {
        let mut acks = Acks::default();
        acks.report(PacketNumber(10), FATES.into_iter(), max_runs);
        assert_eq!(acks.run_count(), max_runs);
        (10..acks.end).map(|number| acks.delivery(acks.end - number)).collect()
    }

    #[test]
    fn a_report_that_is_cut_short_is_still_true() {
        assert_eq!(reported(3), FATES);
        assert_eq!(reported(2), FATES[..7]);
        assert_eq!(reported(1), FATES[..5]);
    }
}
