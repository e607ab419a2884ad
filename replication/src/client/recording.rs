//! What a client tells its recorder: the states that it receives, writes and predicts.

use std::collections::BTreeMap;

use tickwire_codec::NetId;

use crate::{
    base::{Moment, Tick, TickOffset, Time},
    schema::{Row, RowRef},
    send::{Change, ChangeSender},
    timeline::Timestamp,
};

/// An object whose value the game has not given for this many seconds has stopped.
pub(super) const PAUSE: f64 = 0.1;

/// The last value that the game set of an object that it writes. The server does not send that back.
pub(super) struct OwnState {
    pub row: Row,
    pub moment: Moment,
    pub is_teleport: bool,
    pub is_recorded: bool,
}

/// An object whose recorded states are the game's predictions, in place of the server's states.
pub(super) struct PredictedObject {
    /// When the game last gave a value.
    pub given: Time,
    /// The tick of the object's last recorded state. A capture holds one state for each tick.
    pub tick: Tick,
    /// Whether the next recorded state is reached by a jump.
    pub is_teleport: bool,
}

#[derive(Default)]
pub(super) struct Recording {
    pub sender: ChangeSender,
    /// The tick that is being recorded.
    pub tick: Option<Tick>,
    pub own: BTreeMap<NetId, OwnState>,
    /// The objects that were set since the client's last update, and whether each was teleported.
    pub newly_set: BTreeMap<NetId, bool>,
    pub predicted: BTreeMap<NetId, PredictedObject>,
}

impl Recording {
    /// `change` is called only if there is a recorder.
    #[inline]
    pub fn record(&self, change: impl FnOnce() -> Change) {
        if self.sender.is_open() {
            self.sender.send([change()]);
        }
    }

    /// Records a state from the server, unless the game's predictions stand in for those.
    #[inline]
    pub fn record_received(&mut self, id: NetId, timestamp: Timestamp, row: RowRef) {
        if self.sender.is_open() && !self.predicted.contains_key(&id) {
            self.own.remove(&id);
            self.newly_set.remove(&id);
            self.sender.send([Change::State { id, timestamp, row: row.to_row() }]);
        }
    }

    /// Moves on to `tick`. The values that the game has set meanwhile belong to the tick before.
    pub fn advance(&mut self, tick: Tick, tick_rate: f64) {
        if !self.sender.is_open() || self.tick >= Some(tick) {
            return;
        }
        if let Some(last) = self.tick.replace(tick) {
            self.own.retain(|&id, own| {
                // A state that is repeated a moment later tells playback that the object has stopped.
                let has_stopped =
                    own.is_recorded && own.moment.ticks_since(last) < -PAUSE * tick_rate;
                if has_stopped || !std::mem::replace(&mut own.is_recorded, true) {
                    let is_teleport = std::mem::take(&mut own.is_teleport);
                    let offset = TickOffset::between(last, own.moment).0;
                    let offset = Some(TickOffset(offset.saturating_add(has_stopped.into())));
                    let timestamp = Timestamp { offset, is_teleport, ..Timestamp::at(last) };
                    self.sender.send([Change::State { id, timestamp, row: own.row.clone() }]);
                }
                !has_stopped
            });
        }
        self.sender.send([Change::Tick(tick)]);
    }

    /// The game has set or teleported an object that this client writes.
    pub fn on_set(&mut self, id: NetId, is_teleport: bool) {
        if self.sender.is_open() {
            *self.newly_set.entry(id).or_default() |= is_teleport;
        }
    }
}
