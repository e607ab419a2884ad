//! Validates and applies a state from the client that writes an object.

use std::{
    any::{Any, TypeId},
    time::Duration,
};

use smallvec::SmallVec;
use tickwire_codec::{
    NetId,
    lanes::{RowReader, RowWriter},
};

use super::{
    World,
    claim::{Claim, Verdict, erase_type},
    object::ObjectIndex,
};
use crate::{
    base::{ClientId, Moment},
    schema::{DynState, Field, Part, Row, RowRef, State, TypeIndex, Visibility, is_large},
};

/// A writer has fallen silent if its newest state of a moving object is more ticks old than this.
const SILENT_TICKS: f64 = 2.0;

/// One state that a client has sent of an object.
pub(crate) struct ClientWrite<'a> {
    pub client: ClientId,
    /// Whether the client records a replay, which decides what fields it is sent.
    pub is_replay: bool,
    pub kind: TypeIndex,
    pub row: RowRef<'a>,
    /// When the state was true, on the client's clock.
    pub owner_moment: Moment,
    /// `owner_moment`, translated to the server's clock.
    pub nominal: Moment,
    pub is_teleport: bool,
    /// Whether the server has made this state up for a client that fell silent.
    pub is_extrapolated: bool,
}

/// What became of a [`ClientWrite`].
pub(crate) struct WriteOutcome {
    pub has_changed: bool,
    pub is_corrected: bool,
}

impl World {
    pub fn set_validator<T: State>(
        &mut self,
        validator: impl FnMut(&Claim<'_, T>) -> Verdict<T> + Send + Sync + 'static,
    ) {
        self.validators.insert(TypeId::of::<T>(), erase_type(validator));
    }

    /// The index of the object `id`, if `client` may write it under `epoch`.
    pub fn check_writer(&mut self, client: ClientId, id: NetId, epoch: u32) -> Option<ObjectIndex> {
        let index = self.index_of(id).ok()?;
        if self.writer(index) != Some(client) || self[index].epoch != epoch {
            return None;
        }
        // What the server's game has written since the last tick must not be lost under the
        // client's state.
        let is_overruled = self[index].is_touched && self.apply_server_write(index);
        (!is_overruled).then_some(index)
    }

    /// Validates a client's state, and adds the result to the object's history.
    pub fn apply_client_write(&mut self, index: ObjectIndex, write: &ClientWrite) -> WriteOutcome {
        let now = self.tick;
        let moment = self.delegation(index).next_moment(now, write.nominal);
        let verdict = self.validate(index, write, moment);
        let has_changed = self.quantise_delegated(index);
        let is_corrected = verdict != Verdict::Accept;
        if has_changed {
            self.push_client_change(
                index,
                write.nominal,
                moment,
                write.is_teleport && !is_corrected,
            );
        } else {
            self.repeat_state(index, write.nominal);
        }
        self.delegation_mut(index).stops_at = None;
        if is_corrected {
            tracing::debug!(client = %write.client, id = %self[index].id, ?verdict, "corrected a client's state");
            self.overrule(index);
        }
        WriteOutcome { has_changed, is_corrected }
    }

    /// For an object that `client` no longer writes. If the client had fallen silent, all others
    /// have extrapolated the object, so the server takes that as the last state instead of pulling
    /// it back.
    pub(super) fn apply_extrapolated_state(&mut self, index: ObjectIndex, client: ClientId) {
        self.apply_server_write(index);
        let now = Moment::from(self.tick);
        let Some(timeline) = self.timeline(index) else { return };
        let sample = timeline.sample(now);
        if now.ticks_since(sample.from_moment) <= SILENT_TICKS || !timeline.is_moving() {
            return;
        }
        let mut row = self.delegation(index).row.clone();
        for (at, encoding) in timeline.schema.fields().iter().flat_map(Field::encodings_by_lane) {
            encoding.quantise(&sample.values[at..], &mut row.lanes[at..]);
        }
        let write = ClientWrite {
            client,
            is_replay: false,
            kind: self[index].kind,
            row: row.as_ref(),
            owner_moment: now,
            nominal: now,
            is_teleport: false,
            is_extrapolated: true,
        };
        if self.validate(index, &write, now) != Verdict::Refuse && self.quantise_delegated(index) {
            // It counts as a teleport because clients show this state already, and must not blend
            // to it from the last.
            self.push_client_change(index, now, now, true);
        }
    }

    fn push_client_change(
        &mut self,
        index: ObjectIndex,
        nominal: Moment,
        at: Moment,
        is_teleport: bool,
    ) {
        let now = self.tick;
        if is_teleport {
            self.objects[index].teleported_at = now;
        }
        self.delegation_mut(index).push_change(now, nominal, Some(at), is_teleport);
        self.touch(index);
    }

    /// Asks the type's validator about a state for `moment`, and gives the object the value that it
    /// allows.
    fn validate(&mut self, index: ObjectIndex, write: &ClientWrite, moment: Moment) -> Verdict<()> {
        let Some(proposed) = self.proposed_value(index, write) else { return Verdict::Refuse };
        // The elapsed time has a limit, so that a client cannot save up a long pause for one leap.
        let max_seconds = self.update_rate(index).map_or(0.0, |rate| 2.0 / rate).max(1.0);
        let seconds =
            moment.ticks_since(self.delegation(index).last_change) / self.protocol.tick_rate();
        let claim = Claim::<dyn Any> {
            client: write.client,
            id: self[index].id,
            current: &*self.objects[index].value,
            proposed: &*proposed,
            elapsed: Duration::from_secs_f64(seconds.clamp(0.0, max_seconds)),
            is_teleport: write.is_teleport,
            is_extrapolated: write.is_extrapolated,
            owner_moment: write.owner_moment,
            moment,
            objects: &self.objects,
            protocol: &self.protocol,
        };
        let validator = self.validators.get_mut(&claim.current.type_id());
        let (verdict, value) =
            match validator.map_or(Verdict::Accept, |validator| validator(&claim)) {
                Verdict::Accept => (Verdict::Accept, proposed as Box<dyn Any>),
                Verdict::Change(changed) => (Verdict::Change(()), changed),
                Verdict::Refuse => return Verdict::Refuse,
            };
        self.objects[index].value.adopt(value);
        verdict
    }

    /// The value that a client's row stands for, with the server's exact values in the fields that
    /// the client may not write. Nothing if it is not a valid value of the object's type.
    fn proposed_value(
        &mut self,
        index: ObjectIndex,
        write: &ClientWrite,
    ) -> Option<Box<dyn DynState>> {
        let object = Some(&self.objects[index]).filter(|object| object.kind == write.kind)?;
        let schema = self.protocol.schema_at(object.kind);
        let writable = self.writable_fields(index, write.client, write.is_replay);
        let mut values = schema.values_of(write.row.lanes);
        let mut parts = SmallVec::<[Part; 8]>::from(&self.delegation(index).row.parts[..]);
        if writable.contains(&false) {
            self.lowered.clear();
            object.value.lower(&mut self.lowered);
        }
        for (field, &is_writable) in schema.fields().iter().zip(&writable) {
            let (lanes, written_parts) = (field.lanes.clone(), write.row.field(field).parts);
            if !is_writable {
                values[lanes.clone()].copy_from_slice(self.lowered.values().get(lanes)?);
            } else if written_parts.iter().any(|part| is_large(part)) {
                return None;
            } else {
                parts[field.parts.clone()].clone_from_slice(written_parts);
            }
        }
        let proposed = object.value.propose(schema, &mut RowReader::new(&values, &parts)).ok()?;

        // The fields that the client wrote must be finite, and must fit when they are sent on.
        let (mut lowered, mut is_valid) = (RowWriter::finite_only(), true);
        proposed.lower(&mut lowered);
        Row::blank(schema)
            .update(schema, &lowered, |field, _| is_valid &= !writable[field])
            .ok()?;
        is_valid.then_some(proposed)
    }

    /// For each field of an object, whether `client` may write it: only if it is sent the field's
    /// changes.
    pub(super) fn writable_fields(
        &self,
        index: ObjectIndex,
        client: ClientId,
        is_replay: bool,
    ) -> SmallVec<[bool; 32]> {
        let (object, schema) = (&self[index], self.protocol.schema_at(self[index].kind));
        let relation = self.actor_data(object.actor).relation(client, is_replay);
        let limit = self.visibility_limit(index, relation);
        let visibilities = schema.visibilities(&object.field_audiences, relation, limit);
        let fields = schema.fields().iter().zip(visibilities);
        fields
            .map(|(field, visibility)| visibility == Visibility::Live && !field.on_request)
            .collect()
    }
}
