//! Frees the world's old rows once no connection refers to them.
//!
//! A collection marks one connection's rows at a time, over as many ticks as it takes. That is safe
//! because a connection only ever takes up an object's current row, which no collection frees.

use std::collections::BTreeMap;

use super::connection::Connection;
use crate::{
    base::{ConnectionId, Tick},
    world::World,
};

/// A tick marks this many rows for each word of the rows that it releases. More would free them
/// sooner.
const MARKS_PER_WORD: usize = 8;

/// A tick marks this many more, so that a world that has stopped changing gets its memory back too.
const MIN_MARKS: usize = 64;

#[derive(Debug, Default)]
pub(super) struct RowCollector {
    /// The first connection that the collection has yet to mark. Nothing between two collections.
    unmarked: Option<ConnectionId>,
    /// When the last collection began.
    began_at: Tick,
    /// How many rows may be marked. A connection is marked whole, so this can fall below zero.
    credit: isize,
}

impl RowCollector {
    /// Does a tick's share of the work. Every connection must have followed the tick's changes.
    pub fn advance(&mut self, world: &mut World, connections: &BTreeMap<ConnectionId, Connection>) {
        let earned = MARKS_PER_WORD * std::mem::take(&mut world.rows.released_words) + MIN_MARKS;
        self.credit = self.credit.min(0).saturating_add_unsigned(earned);
        if self.unmarked.is_none() {
            // Rewinding steps back through an object's rows, so those of the window are kept. A quarter
            // of that between collections takes little more memory, and saves most of the marking.
            let is_due = world.tick.since(self.began_at) >= world.rewind_ticks / 4;
            if !is_due || !world.rows.begin_collection(world.tick, world.rewind_ticks + 1) {
                return;
            }
            self.began_at = world.tick;
        }
        let first = self.unmarked.unwrap_or(ConnectionId(0));
        for (&id, connection) in connections.range(first..) {
            if self.credit <= 0 {
                self.unmarked = Some(id);
                return;
            }
            connection.sender.mark_rows(&mut world.rows);
            self.credit -= connection.sender.row_count() as isize;
        }
        world.rows.sweep(&world.protocol);
        self.unmarked = None;
    }
}
