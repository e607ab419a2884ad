//! Where the state stream's bits went, and how evenly its updates arrived.

use super::{Entry, coder::Token};
use crate::{
    Tick,
    link::{Cost, Fate},
};

#[derive(Clone, Debug, Default)]
pub(crate) struct Ledger {
    /// By type, and then by lane and part; empty for a type that was never sent.
    pub lanes: Vec<Vec<Cost>>,
    pub addressing: Cost,
    pub fragments: Cost,
    pub updates: u64,
    pub gaps: Gaps,
}

impl Ledger {
    pub(super) fn new(type_count: usize) -> Self {
        Self { lanes: vec![Vec::new(); type_count], ..Self::default() }
    }

    #[inline]
    pub(super) fn charge(&mut self, entry: &Entry, tokens: &[Token]) {
        let Some(row) = &entry.row else { return };
        let totals = &mut self.lanes[entry.kind.get()];
        if totals.is_empty() {
            totals.resize((row.lanes().len() + row.parts().len()).max(1), Cost::ZERO);
        }
        tokens.iter().for_each(|token| totals[usize::from(token.lane)] += token.cost());
        self.updates += 1;
    }
}

/// The waits for a tick whose states arrive, in ticks. A wait starts with the first packet that is lost,
/// so a world at rest has none.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Gaps {
    pub count: u64,
    pub total: u64,
    pub longest: u64,
    last_received: Option<Tick>,
    first_lost: Option<Tick>,
}

impl Gaps {
    /// Takes the fate of a packet with states.
    pub(super) fn note(&mut self, tick: Tick, fate: Fate) {
        match fate {
            _ if self.last_received == Some(tick) => {}
            Fate::Lost => _ = self.first_lost.get_or_insert(tick),
            Fate::Received => {
                let gap = tick.since(self.first_lost.take().unwrap_or(tick)) + 1;
                (self.count, self.total) = (self.count + 1, self.total + gap);
                (self.longest, self.last_received) = (self.longest.max(gap), Some(tick));
            }
        }
    }
}
