//! The fates of the other direction's packets, as a packet reports them.

use tickwire_codec::range::RangeDecoder;

use super::{Fate, Seq, Sink, Source, WINDOW, pace::Width};
use crate::{PacketError, error::require};

/// Says that every packet before an end was received, except for some runs.
#[derive(Debug, Default)]
pub(super) struct Verdicts {
    /// The low bits of the first packet without a verdict.
    pub end: u64,
    /// From the end backward: how many packets were received, and then how many were lost.
    runs: Vec<(u64, u64)>,
}

impl Verdicts {
    /// Reports the fates from packet `start` on, stopping short where more than `max_runs` runs
    /// were lost. The rest follows once these are confirmed.
    pub fn report(&mut self, start: Seq, fates: impl Iterator<Item = Fate>, max_runs: usize) {
        self.runs.clear();
        self.end = start.0;
        let mut previous = Fate::Received;
        for fate in fates {
            if fate == Fate::Lost && previous == Fate::Received {
                if self.runs.len() == max_runs {
                    break;
                }
                self.runs.push((0, 0));
            }
            if let Some((received, lost)) = self.runs.last_mut() {
                *(if fate == Fate::Lost { lost } else { received }) += 1;
            }
            previous = fate;
            self.end += 1;
        }
        self.runs.reverse();
    }

    pub fn run_count(&self) -> usize {
        self.runs.len()
    }

    /// The fate of the packet that lies `back` before the end, counting from 1.
    pub fn fate(&self, mut back: u64) -> Fate {
        for &(received, lost) in &self.runs {
            if back <= received + lost {
                return if back <= received { Fate::Received } else { Fate::Lost };
            }
            back -= received + lost;
        }
        Fate::Received
    }

    pub fn write(&self, width: Width, sink: &mut impl Sink) {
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
    use super::{Fate::*, *};

    const FATES: [Fate; 8] = [Received, Lost, Lost, Received, Received, Lost, Received, Lost];

    fn reported(max_runs: usize) -> Vec<Fate> {
        let mut verdicts = Verdicts::default();
        verdicts.report(Seq(10), FATES.into_iter(), max_runs);
        assert_eq!(verdicts.run_count(), max_runs);
        (10..verdicts.end).map(|seq| verdicts.fate(verdicts.end - seq)).collect()
    }

    #[test]
    fn a_report_that_is_cut_short_is_still_true() {
        assert_eq!(reported(3), FATES);
        assert_eq!(reported(2), FATES[..7]);
        assert_eq!(reported(1), FATES[..5]);
    }
}
