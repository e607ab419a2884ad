//! Starts a client's recording, and adds to it the values that come from the game.

use tickwire_codec::{NetId, lanes::RowWriter};

use super::{
    end::Client,
    recording::{OwnState, PAUSE, PredictedObject, Recording},
    replica::Replica,
};
use crate::{
    base::{Actor, Error, Tick, TickOffset, Time},
    schema::{DynState, Protocol, Row, RowRef, State, record_for_writer},
    send::{Change, ChangeReceiver, ChangeSender},
    timeline::Timestamp,
};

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
        let Some((tick, moment)) = self.advance_recording(now).zip(self.render_time(now)) else {
            return Ok(());
        };
        let id = object.into().id();
        let (mut value, mut lowered) = (self.get::<T>(id)?, RowWriter::default());
        write(&mut value);
        value.lower_row(&mut lowered);
        let replica = self.replicas.get(id)?;
        let schema = self.protocol.schema_at(replica.kind);
        // A value that the server's version has no room for is left out, as a field that does not fit is.
        let Ok(mapped) = record_for_writer(schema, &lowered, replica.newest_row()) else {
            return Ok(());
        };
        if let Some(record) = mapped {
            lowered.clear();
            DynState::lower(&record, &mut lowered);
        }
        let row = self.row_with(id, &lowered)?;
        let newest = replica.newest_timestamp();

        let Recording { sender, predicted, .. } = &mut self.replicas.recording;
        let first = PredictedObject { given: now, tick: newest.tick, is_teleport: true };
        let object = predicted.entry(id).or_insert(first);
        object.given = now;
        object.is_teleport |= is_teleport;
        if object.tick < tick {
            object.tick = tick;
            let is_teleport = std::mem::take(&mut object.is_teleport);
            let offset = Some(TickOffset::between(tick, moment));
            let timestamp = Timestamp { offset, is_teleport, ..Timestamp::at(tick) };
            sender.send([Change::State { id, timestamp, row }]);
        }
        Ok(())
    }

    /// The protocol that the changes of a recording are in.
    pub(crate) fn recorded_protocol(&self) -> &Protocol {
        &self.protocol
    }

    /// Starts a recording with all that the client has. Returns nothing if it has a recorder already.
    pub(crate) fn start_recording(&mut self) -> Option<ChangeReceiver> {
        let (client, replicas) = (self.id(), &mut self.replicas);
        if replicas.recording.sender.is_open() {
            return None;
        }
        let (sender, receiver) = ChangeSender::open();
        let objects = replicas.parents_first().into_iter().flat_map(first_changes);
        let complete = replicas.complete_ticks.latest(replicas.newest_tick).map(Change::Complete);
        sender.send(objects.chain(complete));
        replicas.recording = Recording { sender, ..Recording::default() };
        if let Some(client) = client {
            replicas.recording.record(|| Change::Joined(client));
            replicas.recording.advance(replicas.newest_tick, self.protocol.tick_rate());
        }
        Some(receiver)
    }

    /// Gives the values that the game has set since the last update their moment in the recording.
    pub(super) fn record_own_states(&mut self) {
        while let Some((id, is_teleport)) = self.replicas.recording.newly_set.pop_first() {
            let row = self.uplink.world.lower(id).and_then(|lowered| self.row_with(id, &lowered));
            if let (Ok(row), Some(moment)) = (row, self.playout.arriving(self.now)) {
                let own = &mut self.replicas.recording.own;
                let is_teleport = is_teleport || own.get(&id).is_some_and(|own| own.is_teleport);
                own.insert(id, OwnState { row, moment, is_teleport, is_recorded: false });
            }
        }
    }

    /// Records the server's newest state of each object that the game has stopped predicting.
    pub(super) fn end_predictions(&mut self) {
        let now = self.now;
        let has_ended = |object: &PredictedObject| now.since(object.given).as_secs_f64() > PAUSE;
        if !self.replicas.recording.predicted.values().any(has_ended) {
            return;
        }
        let tick = self.advance_recording(now).unwrap_or(Tick::new(u64::MAX));
        let mut predicted = std::mem::take(&mut self.replicas.recording.predicted);
        predicted.retain(|&id, object| {
            let goes_on = !has_ended(object) || object.tick >= tick;
            if !goes_on && let Ok(replica) = self.replicas.get(id) {
                self.replicas.recording.record(|| newest_state(id, replica));
            }
            goes_on
        });
        self.replicas.recording.predicted = predicted;
    }

    /// The recording's tick, if there is a recording. It follows the clock while no packet comes,
    /// because predictions go on too.
    fn advance_recording(&mut self, now: Time) -> Option<Tick> {
        let recording = &mut self.replicas.recording;
        recording.tick.filter(|_| recording.sender.is_open())?;
        let tick = self.playout.arriving(now)?.offset(-1.0).tick();
        recording.advance(tick, self.protocol.tick_rate());
        recording.tick
    }

    /// An object's newest row, with the game's values in it as far as they fit.
    fn row_with(&self, id: NetId, lowered: &RowWriter) -> Result<Row, Error> {
        let replica = self.replicas.get(id)?;
        let mut row = replica.newest_row().to_row();
        row.update(self.protocol.schema_at(replica.kind), lowered, |_, _| ())?;
        Ok(row)
    }
}

/// The changes that bring a replica into a recording. They hold its last two states, if it has two, so
/// that playback can tell how it moves.
fn first_changes((id, replica): (NetId, &Replica)) -> impl Iterator<Item = Change> {
    let (states, first) = (&replica.states, replica.states.len().saturating_sub(2));
    let row = RowRef { lanes: states.row(first), parts: states.parts(first) }.to_row();
    let (identity, timestamp) = (replica.identity(), states.timestamp(first));
    let spawn = Change::Spawn { id, identity, timestamp, row };
    [spawn].into_iter().chain((states.len() > 1).then(|| newest_state(id, replica)))
}

fn newest_state(id: NetId, replica: &Replica) -> Change {
    Change::State { id, timestamp: replica.newest_timestamp(), row: replica.newest_row().to_row() }
}
