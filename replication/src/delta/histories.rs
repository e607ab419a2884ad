//! What each end of a state stream remembers: the acknowledged history, and the packets sent since.

use super::{
    history::History,
    layout::RowLayouts,
    packet_log::{LoggedPacket, PacketLog},
};
use crate::{
    base::{PacketNumber, Tick},
    schema::TypeIndex,
    world::{RowStore, Rows},
};

/// Stale slots are dropped from the set of recent ones every so many ticks.
const PRUNE_INTERVAL: u64 = 8;

#[derive(Debug)]
pub(super) struct Histories {
    pub acknowledged: History,
    /// The packets whose delivery is not yet known to both ends.
    pub log: PacketLog,
    /// History as it will be if the logged packets arrive, with the first packet that it has not taken
    /// in. It is kept only while packets are optimistic.
    optimistic: Option<(Box<History>, PacketNumber)>,
    pruned_at: Tick,
}

impl Histories {
    pub fn new(layouts: &RowLayouts) -> Self {
        Self {
            acknowledged: History::new(layouts),
            log: PacketLog::default(),
            optimistic: None,
            pruned_at: Tick::default(),
        }
    }

    /// The history that a packet is coded against.
    #[inline(always)]
    pub fn get(&self, is_optimistic: bool) -> &History {
        self.optimistic
            .as_ref()
            .filter(|_| is_optimistic)
            .map_or(&self.acknowledged, |(history, _)| history)
    }

    /// Where the models of a type start, which is the same in both histories.
    #[inline(always)]
    pub fn first_model(&mut self, kind: TypeIndex) -> u32 {
        let width = self.acknowledged.layouts.of(kind).width();
        if let Some((history, _)) = &mut self.optimistic {
            history.models.start_of(kind, width);
        }
        self.acknowledged.models.start_of(kind, width)
    }

    /// Readies the optimistic history for packets of `tick`. The acknowledged history has taken in the
    /// first `applied` of the logged packets.
    pub fn assume_arrival(&mut self, tick: Tick, applied: usize, rows: Rows) {
        let (history, next) = self.optimistic.get_or_insert_with(|| {
            let next =
                self.log.packets().take(applied).last().map_or(0, |packet| packet.number.0 + 1);
            (Box::new(self.acknowledged.clone()), PacketNumber(next))
        });
        for packet in self.log.packets().filter(|packet| packet.tick < tick) {
            apply_once(history, next, packet, rows);
        }
    }

    pub fn end_optimism(&mut self) {
        self.optimistic = None;
    }

    /// Forgets the oldest logged packet, which the acknowledged history has taken in for good.
    pub fn retire_packet(&mut self, rows: Rows) {
        if let (Some((history, next)), Some(packet)) =
            (&mut self.optimistic, self.log.packets().next())
        {
            apply_once(history, next, packet, rows);
        }
        self.log.pop();
    }

    /// Keeps the search for recent objects short. Nothing that history has taken in may be undone afterwards.
    pub fn prune_recent(&mut self) {
        let newest = self.acknowledged.totals.newest_tick;
        if newest.since(self.pruned_at) >= PRUNE_INTERVAL {
            self.pruned_at = newest;
            self.acknowledged.prune_recent();
            self.optimistic.iter_mut().for_each(|(history, _)| history.prune_recent());
        }
    }

    /// About how many rows [`mark_rows`](Self::mark_rows) marks.
    pub fn row_count(&self) -> usize {
        self.acknowledged.baselines.by_slot.len() + self.log.len()
    }

    /// The optimistic history has no rows but these.
    pub fn mark_rows(&self, store: &mut RowStore) {
        self.acknowledged.mark_rows(store);
        self.log.mark_rows(store);
    }
}

fn apply_once(history: &mut History, next: &mut PacketNumber, packet: LoggedPacket, rows: Rows) {
    if packet.number >= *next {
        *next = PacketNumber(packet.number.0 + 1);
        history.apply_packet(packet, rows, &mut ());
    }
}
