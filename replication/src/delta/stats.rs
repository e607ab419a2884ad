//! Where the state stream's bits went, and how evenly its updates arrived.

use super::{layout::RowLayout, tokens::Token};
use crate::{
    base::Tick,
    entropy::Cost,
    link::Delivery,
    schema::{DetailLevel, Schema, TypeIndex},
    world::BLOCK_LANES,
};

#[derive(Clone, Debug, Default)]
pub(crate) struct StateStats {
    pub addressing: Cost,
    pub fragments: Cost,
    pub updates: u64,
    /// By detail level, what the rows that left in packets have cost.
    pub levels: [Cost; DetailLevel::COUNT],
    pub gaps: Gaps,
    /// What each lane and each part of each type has cost, and a block more. A token counts from when it
    /// is drafted.
    pub(super) columns: Vec<Cost>,
    /// By type, its first column, once it has been drafted.
    first_columns: Vec<Option<u32>>,
}

impl StateStats {
    pub(super) fn new(type_count: usize) -> Self {
        Self { first_columns: vec![None; type_count], ..Self::default() }
    }

    /// What each lane and then each part of a type has cost, unless none was ever sent.
    pub fn costs_of(&self, kind: usize, schema: &Schema) -> Option<&[Cost]> {
        let costs = &self.columns[self.first_columns[kind]? as usize..]
            [..schema.lane_count() + schema.part_count()];
        costs.iter().any(|&cost| cost > Cost::ZERO).then_some(costs)
    }

    #[inline(always)]
    pub(super) fn first_column(&mut self, kind: TypeIndex, layout: &RowLayout) -> u32 {
        *self.first_columns[kind.get()].get_or_insert_with(|| {
            let first = self.columns.len().saturating_sub(BLOCK_LANES);
            self.columns.resize(first + layout.width().max(1) + BLOCK_LANES, Cost::ZERO);
            first as u32
        })
    }

    /// Takes back the cost of tokens that were drafted, but not sent.
    pub(super) fn uncount(&mut self, tokens: &[Token]) {
        for token in tokens {
            self.columns[token.column as usize].0 -= token.cost().0;
        }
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
    /// Takes the ack of a packet with states.
    pub(super) fn note(&mut self, tick: Tick, delivery: Delivery) {
        match delivery {
            _ if self.last_received == Some(tick) => {}
            Delivery::Lost => _ = self.first_lost.get_or_insert(tick),
            Delivery::Received => {
                let gap = tick.since(self.first_lost.take().unwrap_or(tick)) + 1;
                (self.count, self.total) = (self.count + 1, self.total + gap);
                (self.longest, self.last_received) = (self.longest.max(gap), Some(tick));
            }
        }
    }
}
