//! Takes in a state from the client that writes an object.

use std::{any::Any, time::Duration};

use smallvec::SmallVec;
use tickwire_codec::{
    NetId,
    lanes::{RowReader, RowWriter},
};

use super::{
    claim::{Particulars, Verdict},
    object::ObjectIndex,
    objects::World,
};
use crate::{
    base::{ClientId, Moment},
    schema::{Field, Part, Row, RowRef, TypeIndex, Values, is_large},
};

/// A writer whose newest state of a moving object is older than this has fallen silent.
const SILENT_TICKS: f64 = 2.0;

/// What a client has sent of an object.
pub(crate) struct Writing<'a> {
    pub client: ClientId,
    pub is_replay: bool,
    pub kind: TypeIndex,
    pub row: RowRef<'a>,
    /// When the state was true, on the client's clock.
    pub owner_moment: Moment,
    pub is_teleport: bool,
    pub is_extrapolated: bool,
    /// Its date on the server's timeline.
    pub natural: Moment,
}

/// What became of it.
pub(crate) struct Written {
    pub has_changed: bool,
    pub is_corrected: bool,
}

impl World {
    /// The object that an entry is about, if it is this client's to write, under this epoch.
    pub fn written_by(&mut self, client: ClientId, id: NetId, epoch: u32) -> Option<ObjectIndex> {
        let index = self
            .index_of(id)
            .ok()
            .filter(|&index| self.writer(index) == Some(client) && self[index].epoch == epoch)?;
        // What the game has written since the last tick must not be lost under the client's.
        (!(self[index].touched && self.take_own_change(index))).then_some(index)
    }

    /// Has the state judged, and applies the verdict.
    pub fn write(&mut self, index: ObjectIndex, writing: &Writing) -> Written {
        let time = self.next_date(index, writing.natural);
        let verdict = self.judge(index, writing, time);
        let has_changed = self.requantise(index);
        if has_changed {
            let is_cut = writing.is_teleport && verdict == Verdict::Accept;
            self[index].teleported_at = if is_cut { self.tick } else { self[index].teleported_at };
            self.push_change(index, writing.natural, Some(time), is_cut);
            self.touch(index);
        } else {
            self.repeat(index, writing.natural);
        }
        self[index].delegation.iter_mut().for_each(|delegation| delegation.stops_at = None);
        if verdict != Verdict::Accept {
            tracing::debug!(client = %writing.client, id = %self[index].id, ?verdict, "corrected a client's state");
            self.overrule(index);
        }
        Written { has_changed, is_corrected: verdict != Verdict::Accept }
    }

    /// `client` no longer writes the object. If it has fallen silent, every other screen has carried
    /// the object on, so the server takes that as the writer's last state instead of pulling it back.
    pub(super) fn take_extrapolated(&mut self, index: ObjectIndex, client: ClientId) {
        self.take_own_change(index);
        let (now, object) = (Moment::from(self.tick), &self[index]);
        let Some(timeline) = self.timeline(index) else {
            return;
        };
        let reading = timeline.sample(now);
        if now.ticks_since(reading.from_moment) <= SILENT_TICKS || !timeline.is_moving() {
            return;
        }
        let Some(delegation) = object.delegation.as_ref() else {
            return;
        };
        let mut lanes = delegation.row.lanes.clone();
        for (at, encoding) in timeline.schema.fields().iter().flat_map(Field::encodings_by_lane) {
            encoding.quantise(&reading.values[at..], &mut lanes[at..]);
        }
        let parts = delegation.row.parts.clone();
        let writing = Writing {
            client,
            is_replay: false,
            kind: object.kind,
            row: RowRef { lanes: &lanes, parts: &parts },
            owner_moment: now,
            is_teleport: false,
            is_extrapolated: true,
            natural: now,
        };
        if self.judge(index, &writing, now) != Verdict::Refuse && self.requantise(index) {
            // Screens are at this state already, so they must not travel to it from the last one.
            self[index].teleported_at = self.tick;
            self.push_change(index, now, Some(now), true);
            self.touch(index);
        }
    }

    /// Gives the object the value that the verdict calls for.
    fn judge(&mut self, index: ObjectIndex, writing: &Writing, time: Moment) -> Verdict<()> {
        let Some((values, parts, last)) = self.permitted(index, writing) else {
            return Verdict::Refuse;
        };
        let object = &self[index];
        let schema = self.protocol.schema_at(object.kind);
        // A client must not save up a long rest for one leap.
        let rate = self.actor_data(object.actor).config.update_rate.or(schema.update_rate());
        let longest = rate.map_or(0.0, |rate| 2.0 / rate).max(1.0);
        let particulars = Particulars {
            client: writing.client,
            id: object.id,
            elapsed: Duration::from_secs_f64(
                (time.ticks_since(last) / self.protocol.tick_rate()).clamp(0.0, longest),
            ),
            is_teleport: writing.is_teleport,
            is_extrapolated: writing.is_extrapolated,
            owner_moment: writing.owner_moment,
            moment: time,
        };
        let Ok(mut proposed) = object.value.propose(schema, &mut RowReader::new(&values, &parts))
        else {
            return Verdict::Refuse;
        };
        let (mut lowered, mut is_valid) = (RowWriter::finite_only(), true);
        proposed.lower(&mut lowered);
        let writable = self.writable(index, writing.client, writing.is_replay);
        let checked =
            Row::blank(schema).update(schema, &lowered, |field, _| is_valid &= !writable[field]);
        if checked.is_err() || !is_valid {
            return Verdict::Refuse;
        }
        // A validator may read the whole world, so it cannot be part of that meanwhile.
        let mut validators = std::mem::take(&mut self.validators);
        let current: &dyn Any = &*self[index].value;
        let verdict = validators
            .get_mut(&current.type_id())
            .map_or(Verdict::Accept, |judge| judge(self, particulars, current, &mut *proposed));
        self.validators = validators;
        if verdict != Verdict::Refuse {
            self[index].value.adopt(proposed);
        }
        verdict
    }

    /// The client's row, with the server's exact values in the fields that the client is not sent, and
    /// the date of the last change.
    fn permitted(
        &mut self,
        index: ObjectIndex,
        writing: &Writing,
    ) -> Option<(Values, SmallVec<[Part; 8]>, Moment)> {
        let writable = self.writable(index, writing.client, writing.is_replay);
        let object = self.objects[index.index()].as_ref()?;
        let delegation = object.delegation.as_ref().filter(|_| object.kind == writing.kind)?;
        let schema = self.protocol.schema_at(object.kind);
        let (mut values, mut parts) =
            (schema.values_of(writing.row.lanes), SmallVec::from(&delegation.row.parts[..]));
        if writable.contains(&false) {
            self.writer.clear();
            object.value.lower(&mut self.writer);
        }
        for (field, is_writable) in schema.fields().iter().zip(writable) {
            if is_writable {
                for part in field.parts.clone() {
                    parts[part] =
                        Some(&writing.row.parts[part]).filter(|part| !is_large(part))?.clone();
                }
            } else {
                values[field.lanes.clone()]
                    .copy_from_slice(self.writer.values().get(field.lanes.clone())?);
            }
        }
        Some((values, parts, delegation.moved))
    }
}
