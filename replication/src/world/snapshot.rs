//! The way of a change through the world.
//!
//! [`get_mut`](World::get_mut) only lists an object as *touched*. The tick's
//! [`snapshot`](World::snapshot) quantises each touched object into a row. If that differs from the
//! object's last row, it is stored and listed in [`Changes`], which every connection then reads.

use std::{any::Any, hint::black_box};

use tickwire_codec::NetId;

use super::{
    Hook, World,
    changes::Changes,
    config::Dormancy,
    object::{ObjectIndex, has_turn},
    space::Axis,
};
use crate::{
    base::{Error, Tick},
    schema::{Row, State, TypeIndex, is_large},
};

/// Between ticks: noting what may have changed.
impl World {
    pub fn get_mut<T: State>(&mut self, id: NetId) -> Result<&mut T, Error> {
        let index = self.index_of(id)?;
        self.touch(index);
        let object = &mut self.objects[index];
        let value: &mut dyn Any = &mut *object.value;
        value.downcast_mut().ok_or_else(|| self.protocol.wrong_type::<T>(id, object.kind))
    }

    pub fn set<T: State>(&mut self, id: NetId, value: &T) -> Result<(), Error> {
        // `Record` is one Rust type for every schema, so the downcast alone would let a wrong one
        // in.
        let kind = self[self.index_of(id)?].kind;
        if value.type_index(&self.protocol)? != kind {
            return Err(self.protocol.wrong_type::<T>(id, kind));
        }
        self.get_mut::<T>(id)?.clone_from(value);
        Ok(())
    }

    /// Lists an object for the next snapshot.
    pub(super) fn touch(&mut self, index: ObjectIndex) {
        let object = &mut self.objects[index];
        if std::mem::replace(&mut object.is_touched, true) {
            return;
        }
        object.stale_since = Some(self.tick);
        let actor = object.actor;
        self.touched.push(index);
        if !self.sends_changes(actor) {
            // Connections must learn that their clients' copy of the dormant actor is out of date.
            self.changes.reviewed.push(actor);
        }
    }

    /// Marks this tick's change of an object, and of its descendants, as a jump.
    pub fn teleport(&mut self, id: NetId) -> Result<(), Error> {
        let index = self.index_of(id)?;
        for index in self.descendants(index).chain([index]).collect::<Vec<_>>() {
            self.objects[index].teleported_at = self.tick;
        }
        self.flush(self[index].actor);
        Ok(())
    }

    /// The game's flush: forces an update, and ends an initial dormancy.
    pub fn flush(&mut self, actor: ObjectIndex) {
        let config = &mut self.actor_data_mut(actor).config;
        if config.dormancy == Dormancy::Initial {
            config.dormancy = Dormancy::All;
        }
        self.force_update(actor);
    }

    /// Has the next tick send an actor's changes, even if it is dormant or it is not its turn.
    pub(super) fn force_update(&mut self, actor: ObjectIndex) {
        self.changes.reviewed.push(actor);
        let object = &mut self.objects[actor];
        // Subobjects that were touched while the actor was dormant have dropped off the list.
        if let Some(data) = &mut object.actor_data
            && data.flushed_at.replace(self.tick) != Some(self.tick)
        {
            self.touched.extend(&data.subobjects);
        }
        // The actor is touched in any case: its position may have come or gone with a subobject.
        object.is_touched = true;
        self.touched.push(actor);
    }

    /// Notes that a static actor is no longer what its level says, so that clients need a channel
    /// for it.
    pub fn mark_modified(&mut self, actor: ObjectIndex) {
        if std::mem::take(&mut self.actor_data_mut(actor).pristine) {
            self.changes.reviewed.push(actor);
        }
    }

    /// Whether this tick sends an actor's changes: it is awake, or has been flushed.
    pub(super) fn sends_changes(&self, actor: ObjectIndex) -> bool {
        let data = self.actor_data(actor);
        !data.config.is_asleep() || data.flushed_at == Some(self.tick)
    }

    pub fn set_hook(&mut self, kind: TypeIndex, hook: Hook) {
        self.hooks[kind.get()] = Some(hook);
        self.hooked
            .extend(self.objects.indices().filter(|&index| self.objects[index].kind == kind));
    }
}

/// In a tick: finding what did change.
impl World {
    /// Quantises the objects that were touched, and lists in `changes` those whose rows have
    /// changed.
    pub fn snapshot(&mut self) {
        self.run_hooks();
        self.prefetch_touched();
        // Not a `for` loop, because overruling a client's write adds to the list.
        let mut next = 0;
        while let Some(&index) = self.touched.get(next) {
            self.snapshot_object(index);
            next += 1;
        }
        self.touched.clear();
        self.update_timings();
        self.changes.index_changed();
        let sort_axis = if self.space.ignored_axis == Some(Axis::X) { Axis::Y } else { Axis::X };
        self.changes.moved.sort(sort_axis as usize);
    }

    /// Takes the snapshot of one actor and its subobjects ahead of the tick.
    pub fn snapshot_actor(&mut self, actor: ObjectIndex) {
        self.snapshot_object(actor);
        for nth in 0..self.actor_data(actor).subobjects.len() {
            self.snapshot_object(self.actor_data(actor).subobjects[nth]);
        }
        self.update_position_audience(actor);
        self.update_position(actor);
    }

    /// Starts the next tick. Every connection must have read this one's changes.
    pub fn finish_tick(&mut self) {
        let Changes { changed, group_bits, reviewed, moved, despawned } = &mut self.changes;
        changed.clear();
        group_bits.clear();
        reviewed.clear();
        moved.clear();
        self.objects.free.extend(despawned.drain(..).map(|despawn| despawn.object));
        self.tick = self.tick + 1;
    }

    /// Quantises one object, unless it is gone, has been quantised already, or is dormant.
    fn snapshot_object(&mut self, index: ObjectIndex) {
        let actor = match self.objects.get(index) {
            Some(object) if object.is_touched && self.sends_changes(object.actor) => object.actor,
            _ => return,
        };
        if self[index].delegation.is_some() {
            self.apply_server_write(index);
            self.pending_timing.insert(index);
        }
        let object = &mut self.objects[index];
        (object.is_touched, object.stale_since) = (false, None);

        let has_changed = self.quantise(index).unwrap_or_else(|error| {
            self.errors.push(error);
            false
        });
        if has_changed {
            self.store_new_row(index);
            self.mark_modified(actor);
        }
        let is_flushed = self.actor_data(actor).flushed_at == Some(self.tick);
        if is_flushed {
            self.update_position_audience(actor);
        }
        if has_changed || is_flushed {
            self.update_position(actor);
        }
    }

    /// Quantises an object's value into `new_row`, and returns whether that differs from its row. A
    /// field that does not fit keeps its old value, and is reported in `errors`.
    fn quantise(&mut self, index: ObjectIndex) -> Result<bool, Error> {
        let object = &self.objects[index];
        let schema = self.protocol.schema_at(object.kind);
        self.lowered.clear();
        object.value.lower(&mut self.lowered);
        self.new_row.set(self.rows.get(object.row, schema));
        let report = |_, error| self.errors.push(Error::InvalidField { id: object.id, error });
        let has_changed = self.new_row.update(schema, &self.lowered, report)?;
        for field in Row::clamped_fields(schema, &self.lowered) {
            *self.clamped.entry((object.kind.get(), field)).or_default() += 1;
        }
        Ok(has_changed)
    }

    /// Makes `new_row` an object's row, derives its public row, and lists the change.
    fn store_new_row(&mut self, index: ObjectIndex) {
        let Self { objects, rows, new_row: new, changes, tick, .. } = self;
        let object = &mut objects[index];
        let schema = self.protocol.schema_at(object.kind);
        let view = &self.public_views[object.kind.get()];

        // After either of these changes, a connection can no longer send one of the two shared
        // rows.
        let old = rows.get(object.row, schema);
        if new.parts.iter().zip(old.parts).any(|(new, old)| is_large(new) && !is_large(old))
            || view.initial_field_differs(schema, old, new.as_ref())
        {
            changes.reviewed.push(object.actor);
        }

        object.row = rows.replace(object.row, object.kind, new.as_ref(), schema, *tick);
        if view.is_whole {
            object.public_row = object.row;
        } else {
            view.blank_hidden_fields(schema, new);
            if rows.get(object.public_row, schema) != new.as_ref() {
                object.public_row =
                    rows.replace(object.public_row, object.kind, new.as_ref(), schema, *tick);
            }
        }
        object.changed_at = *tick;
        changes.push_row(index, object);
    }

    /// Calls the hook of each object that has one, if this tick is one of its turns to be sent.
    fn run_hooks(&mut self) {
        let hooked = std::mem::take(&mut self.hooked);
        let (tick, last_tick) = (self.tick, Tick::new(self.tick.get().saturating_sub(1)));
        for &index in &hooked {
            let actor = self[index].actor;
            let per_tick = self.update_rate(index).map(|rate| rate / self.protocol.tick_rate());
            let is_due = self.actor_data(actor).flushed_at == Some(tick)
                || has_turn(self[actor].id, per_tick, last_tick, tick);
            if is_due && self.sends_changes(actor) {
                self.touch(index);
                let object = &mut self.objects[index];
                let hook = self.hooks[object.kind.get()].as_mut().expect("the type has a hook");
                hook(object.id, tick, &mut *object.value);
            }
        }
        self.hooked = hooked;
    }

    /// Reads what the snapshot is about to need. In a large world, cache misses are most of a
    /// snapshot's time, and in a loop this short they overlap.
    fn prefetch_touched(&self) {
        for object in self.touched.iter().filter_map(|&index| self.objects.get(index)) {
            let row = self.rows.get(object.row, self.protocol.schema_at(object.kind));
            let data = object.actor_data.as_deref();
            black_box(row.lanes.first().copied());
            black_box(data.map(|data| (data.sphere, data.flushed_at, data.config.dormancy)));
        }
        self.touched.iter().for_each(|&index| self.grid.prefetch(index));
    }
}
