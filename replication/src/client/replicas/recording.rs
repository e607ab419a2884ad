//! Tells a recorder what happens to a client's copies.

use std::collections::BTreeMap;

use tickwire_codec::{NetId, lanes::RowWriter};

use super::{Replica, Replicas};
use crate::{
    base::{Actor, Error, Moment, Tick, TickOffset, Time},
    client::end::Client,
    schema::{Part, Row, State},
    send::{Change, ChangeReceiver, ChangeSender, Identity},
    timeline::Timestamp,
};

/// An object whose writer has set nothing for this many seconds has stopped.
const PAUSE: f64 = 0.1;

/// The last value that the game set, which the server does not send back.
struct OwnState {
    row: Row,
    date: Moment,
    is_cut: bool,
    is_recorded: bool,
}

/// An object whose recorded states are the game's predictions, in place of the server's states.
struct Prediction {
    /// When the game last gave a value.
    given: Time,
    /// The tick of the object's last recorded state. A capture holds one state for each tick.
    tick: Tick,
    /// Whether the next recorded state is reached by a jump.
    is_cut: bool,
}

#[derive(Default)]
pub(in crate::client) struct Recording {
    changes_out: ChangeSender,
    tick: Option<Tick>,
    own: BTreeMap<NetId, OwnState>,
    /// The objects that were set since the last update, each with whether by a jump.
    undated: BTreeMap<NetId, bool>,
    predictions: BTreeMap<NetId, Prediction>,
}

impl Recording {
    #[inline]
    pub fn note(&self, change: impl FnOnce() -> Change) {
        if self.changes_out.is_open() {
            self.changes_out.send([change()]);
        }
    }

    #[inline]
    pub fn note_state(&mut self, id: NetId, timestamp: Timestamp, lanes: &[i64], parts: &[Part]) {
        if self.changes_out.is_open() && !self.predictions.contains_key(&id) {
            self.own.remove(&id);
            self.undated.remove(&id);
            self.changes_out.send([Change::State { id, timestamp, row: row(lanes, parts) }]);
        }
    }

    pub fn note_spawn(&self, id: NetId, replica: &Replica) {
        self.note(|| spawn(id, replica, 0));
    }

    /// A packet of `tick` has come. What the game has set since the last one belongs to that.
    pub fn note_tick(&mut self, tick: Tick, tick_rate: f64) {
        if !self.changes_out.is_open() || self.tick >= Some(tick) {
            return;
        }
        if let Some(last) = self.tick.replace(tick) {
            self.own.retain(|&id, own| {
                let has_stopped =
                    own.is_recorded && own.date.ticks_since(last) < -PAUSE * tick_rate;
                if has_stopped || !std::mem::replace(&mut own.is_recorded, true) {
                    let is_cut = std::mem::take(&mut own.is_cut);
                    let offset =
                        TickOffset::between(last, own.date).0.saturating_add(has_stopped.into());
                    let timestamp = Timestamp {
                        offset: Some(TickOffset(offset)),
                        is_teleport: is_cut,
                        ..Timestamp::at(last)
                    };
                    self.changes_out.send([Change::State { id, timestamp, row: own.row.clone() }]);
                }
                !has_stopped
            });
        }
        self.changes_out.send([Change::Tick(tick)]);
    }

    /// The game has set the value of an object that this client writes, or marked that as a jump.
    pub fn note_own(&mut self, id: NetId, is_cut: bool) {
        if self.changes_out.is_open() {
            *self.undated.entry(id).or_default() |= is_cut;
        }
    }
}

impl Client {
    /// Adds to this client's recording a value that it predicts and is not sent, as drawn at `now`.
    /// `write` gets the newest state received, and sets the predicted fields. Nothing is called
    /// unless the client is being recorded, and the client's own copy never changes.
    ///
    /// Call it in every frame, before [`update`](Self::update). A tenth of a second after the last
    /// call, the recording goes back to the server's states.
    pub fn record_prediction<T: State>(
        &mut self,
        object: impl Into<Actor<T>>,
        now: Time,
        is_teleport: bool,
        write: impl FnOnce(&mut T),
    ) -> Result<(), Error> {
        let Some((tick, date)) = self.advance_recording(now).zip(self.render_time(now)) else {
            return Ok(());
        };
        let id = object.into().id();
        let (mut value, mut lowered) = (self.get::<T>(id)?, RowWriter::default());
        write(&mut value);
        value.lower_row(&mut lowered);
        let replica = self.replicas.get(id, None)?;
        let (newest, lanes, parts) = replica.states.newest();
        let (mut row, first) =
            (row(lanes, parts), Prediction { given: now, tick: newest.tick, is_cut: true });
        row.update(self.protocol.schema_at(replica.kind), &lowered, |_, _| ())?;

        let Recording { changes_out, predictions, .. } = &mut self.replicas.recording;
        let prediction = predictions.entry(id).or_insert(first);
        (prediction.given, prediction.is_cut) = (now, prediction.is_cut || is_teleport);
        if prediction.tick < tick {
            prediction.tick = tick;
            let is_cut = std::mem::take(&mut prediction.is_cut);
            let timestamp = Timestamp {
                offset: Some(TickOffset::between(tick, date)),
                is_teleport: is_cut,
                ..Timestamp::at(tick)
            };
            changes_out.send([Change::State { id, timestamp, row }]);
        }
        Ok(())
    }

    /// The recording's tick, if there is a recording. It goes on by the clock while no packet comes,
    /// because predictions go on too.
    fn advance_recording(&mut self, now: Time) -> Option<Tick> {
        let recording = &mut self.replicas.recording;
        recording.tick.filter(|_| recording.changes_out.is_open())?;
        recording
            .note_tick(self.playout.arriving(now)?.offset(-1.0).tick(), self.protocol.tick_rate());
        recording.tick
    }

    /// Records the server's newest state of each object that the game has stopped predicting.
    fn end_predictions(&mut self) {
        let now = self.now;
        let has_ended = |prediction: &Prediction| now.since(prediction.given).as_secs_f64() > PAUSE;
        if !self.replicas.recording.predictions.values().any(has_ended) {
            return;
        }
        let tick = self.advance_recording(now).unwrap_or(Tick::new(u64::MAX));
        let mut predictions = std::mem::take(&mut self.replicas.recording.predictions);
        predictions.retain(|&id, prediction| {
            let goes_on = !has_ended(prediction) || prediction.tick >= tick;
            if !goes_on && let Ok(replica) = self.replicas.get(id, None) {
                let (timestamp, lanes, parts) = replica.states.newest();
                self.replicas.recording.note(|| Change::State {
                    id,
                    timestamp,
                    row: row(lanes, parts),
                });
            }
            goes_on
        });
        self.replicas.recording.predictions = predictions;
    }

    /// Starts with all that the client has. Nothing while another recorder has a tap.
    pub(crate) fn start_recording(&mut self) -> Option<ChangeReceiver> {
        if self.replicas.recording.changes_out.is_open() {
            return None;
        }
        let (changes_out, changes_in) = ChangeSender::open();
        changes_out.send(self.replicas.as_changes());
        self.replicas.recording = Recording { changes_out, ..Recording::default() };
        if let Some(client) = self.id() {
            self.replicas.recording.note(|| Change::Joined(client));
            self.replicas.recording.note_tick(self.replicas.newest_tick, self.protocol.tick_rate());
        }
        Some(changes_in)
    }

    /// Dates the values that the game has set since the last update.
    pub(in crate::client) fn record_own(&mut self) {
        self.end_predictions();
        while let Some((id, is_cut)) = self.replicas.recording.undated.pop_first() {
            let (Ok(replica), Ok(lowered), Some(date)) = (
                self.replicas.get(id, None),
                self.uplink.world.lower(id),
                self.playout.arriving(self.now),
            ) else {
                continue;
            };
            let (_, lanes, parts) = replica.states.newest();
            let mut row = row(lanes, parts);
            if row.update(self.protocol.schema_at(replica.kind), &lowered, |_, _| ()).is_ok() {
                let own = &mut self.replicas.recording.own;
                let is_cut = is_cut || own.get(&id).is_some_and(|own| own.is_cut);
                own.insert(id, OwnState { row, date, is_cut, is_recorded: false });
            }
        }
    }
}

impl Replicas {
    /// What would bring a view from nothing to this one, with two states where there are.
    fn as_changes(&self) -> Vec<Change> {
        let mut changes = Vec::new();
        for (id, replica) in self.parents_first() {
            let newest = replica.states.len() - 1;
            changes.push(spawn(id, replica, newest.saturating_sub(1)));
            let (timestamp, lanes, parts) = replica.states.newest();
            changes.extend((newest > 0).then(|| Change::State {
                id,
                timestamp,
                row: row(lanes, parts),
            }));
        }
        changes.extend(self.complete_ticks.latest(self.newest_tick).map(Change::Complete));
        changes
    }

    /// The live objects in the order of their ids, except that none comes before its parent.
    pub(super) fn parents_first(&self) -> Vec<(NetId, &Replica)> {
        let mut live: Vec<_> = self.live().collect();
        // A spawned subobject of a static actor is the only one with a lower id than its parent's.
        live.sort_unstable_by_key(|&(id, replica)| (replica.actor, id.serial().is_some(), id));
        live
    }
}

fn spawn(id: NetId, replica: &Replica, state: usize) -> Change {
    let Replica { kind, parent, flags, ref states, .. } = *replica;
    let (identity, timestamp) = (Identity { kind, parent, flags }, states.timestamp(state));
    Change::Spawn { id, identity, timestamp, row: row(states.row(state), states.parts(state)) }
}

fn row(lanes: &[i64], parts: &[Part]) -> Row {
    Row { lanes: lanes.to_vec(), parts: parts.to_vec() }
}
