//! Finds what changed, and where that has moved actors to.

use std::{any::Any, hint::black_box};

use tickwire_codec::NetId;

use super::{
    config::{Dormancy, Relevancy},
    grid::Sphere,
    object::{ObjectIndex, has_turn},
    objects::World,
    space::Axis,
};
use crate::{
    base::{Error, Tick},
    schema::{Audience, Row, TypeIndex},
    timeline::position_of,
};

/// In metres.
const CULL_DISTANCE: f64 = 150.0;

pub(super) type Hook = Box<dyn FnMut(NetId, Tick, &mut dyn Any) + Send + Sync>;

impl World {
    /// Quantises the objects that were touched.
    pub fn snapshot(&mut self) {
        self.run_hooks();
        self.prefetch_touched();
        // Overruling a client adds to the list.
        let mut next = 0;
        while let Some(&index) = self.touched.get(next) {
            self.snapshot_object(index);
            next += 1;
        }
        self.touched.clear();
        self.date_rows();
        self.changes.moved.sort(usize::from(self.space.ignored_axis == Some(Axis::X)));
    }

    /// Does so now for one actor, which a call is about to refer to.
    pub fn snapshot_actor(&mut self, actor: ObjectIndex) {
        self.snapshot_object(actor);
        for index in 0..self.actor_data(actor).subobjects.len() {
            self.snapshot_object(self.actor_data(actor).subobjects[index]);
        }
        self.locate(actor);
    }

    /// Sends the actor's changes up to the next tick, even if it is dormant or it is not its turn.
    pub fn flush(&mut self, actor: ObjectIndex) {
        let config = &mut self.actor_data_mut(actor).config;
        if config.dormancy == Dormancy::Initial {
            config.dormancy = Dormancy::All;
        }
        self.send_changes(actor);
    }

    pub fn set_hook(&mut self, kind: TypeIndex, hook: Hook) {
        self.hooks[kind.get()] = Some(hook);
        let objects = self.objects.iter().zip((0..).map(ObjectIndex));
        self.hooked.extend(
            objects
                .filter(|(object, _)| object.as_ref().is_some_and(|object| object.kind == kind))
                .map(|(_, index)| index),
        );
    }

    /// From here on, clients cannot take a static actor to be what its level says.
    pub fn disturb(&mut self, actor: ObjectIndex) {
        if std::mem::take(&mut self.actor_data_mut(actor).pristine) {
            self.changes.reviewed.push(actor);
        }
    }

    pub(super) fn send_changes(&mut self, actor: ObjectIndex) {
        let tick = Some(self.tick);
        self.changes.reviewed.push(actor);
        // What was touched while dormant has dropped off the list. The actor itself goes on it in
        // any case, since its position may have come or gone with a subobject.
        if std::mem::replace(&mut self.actor_data_mut(actor).flushed_at, tick) != tick {
            let data = self.objects[actor.index()]
                .as_ref()
                .and_then(|object| object.actor_data.as_deref());
            self.touched.extend(data.into_iter().flat_map(|data| &data.subobjects));
        }
        self[actor].touched = true;
        self.touched.push(actor);
    }

    pub(super) fn touch(&mut self, index: ObjectIndex) {
        if !std::mem::replace(&mut self[index].touched, true) {
            self.touched.push(index);
            self[index].stale_since = Some(self.tick);
            let actor = self[index].actor;
            self.changes.reviewed.extend((!self.is_watched(actor)).then_some(actor));
        }
    }

    /// Takes the actor's position from the first of its family that has one.
    pub(super) fn locate(&mut self, actor: ObjectIndex) {
        let holder = self.family(actor).find_map(|index| {
            let field = self.protocol.schema_at(self[index].kind).position()?;
            Some(position_of(field, self.row(index).lanes))
        });
        self.find_position_audience(actor);
        let (space, data) = (self.space, self.actor_data_mut(actor));
        // A position that is no number leaves the actor where it was.
        data.position =
            holder.and_then(|point| space.project(point).or(data.position).or(Some([0.0; 3])));

        let is_culled = matches!(
            data.config.relevancy,
            Relevancy::Distance | Relevancy::LikeOwner | Relevancy::Parent(_)
        );
        let radius = data.config.cull_distance.unwrap_or(CULL_DISTANCE * space.metre);
        let sphere = data.position.filter(|_| is_culled).map(|centre| Sphere { centre, radius });
        match (std::mem::replace(&mut data.sphere, sphere), sphere) {
            (before, after) if before == after => return,
            (Some(before), Some(after)) => self.changes.moved.push(actor, before, after),
            _ => self.changes.reviewed.push(actor),
        }
        self.grid.set(actor, sphere);
    }

    pub(super) fn find_position_audience(&mut self, actor: ObjectIndex) {
        let audience = self.family(actor).find_map(|index| {
            let (object, schema) = (&self[index], self.protocol.schema_at(self[index].kind));
            let shown = schema.shown_position()?;
            let mut audience = shown.audience;
            for &(field, switched) in &object.field_audiences {
                if schema.fields()[field].lanes == shown.lanes {
                    audience = switched;
                }
            }
            let holders = std::iter::successors(Some(index), |&below| self[below].parent);
            Some(holders.fold(audience, |audience, holder| audience & self[holder].audience))
        });
        self.actor_data_mut(actor).position_audience = audience.unwrap_or(Audience::ALL);
    }

    pub(super) fn is_watched(&self, actor: ObjectIndex) -> bool {
        let data = self.actor_data(actor);
        !data.config.is_asleep() || data.flushed_at == Some(self.tick)
    }

    /// In a loop this short the cache misses overlap, which in a large world are most of a snapshot's time.
    fn prefetch_touched(&self) {
        for object in self.touched.iter().filter_map(|index| self.objects[index.index()].as_ref()) {
            let data = object
                .actor_data
                .as_deref()
                .map(|data| (data.sphere, data.flushed_at, data.config.dormancy));
            black_box((
                self.rows
                    .get(object.row, self.protocol.schema_at(object.kind))
                    .lanes
                    .first()
                    .copied(),
                data,
            ));
        }
        self.touched.iter().for_each(|&index| self.grid.prefetch(index));
    }

    fn run_hooks(&mut self) {
        let (hooked, tick) = (std::mem::take(&mut self.hooked), self.tick);
        for &index in &hooked {
            let actor = self[index].actor;
            let (data, last) = (self.actor_data(actor), Tick::new(tick.get().saturating_sub(1)));
            let rate =
                data.config.update_rate.or(self.protocol.schema_at(self[index].kind).update_rate());
            let per_tick = rate.map(|rate| rate / self.protocol.tick_rate());
            if (data.flushed_at == Some(tick) || has_turn(self[actor].id, per_tick, last, tick))
                && self.is_watched(actor)
            {
                self.touch(index);
                let object = self.objects[index.index()].as_mut().expect("the object exists");
                let hook = self.hooks[object.kind.get()]
                    .as_mut()
                    .expect("a listed object's type has a hook");
                hook(object.id, tick, &mut *object.value);
            }
        }
        self.hooked = hooked;
    }

    fn snapshot_object(&mut self, index: ObjectIndex) {
        let touched = self.objects[index.index()].as_ref().filter(|object| object.touched);
        let Some(actor) =
            touched.map(|object| object.actor).filter(|&actor| self.is_watched(actor))
        else {
            return;
        };
        if self[index].delegation.is_some() {
            self.take_own_change(index);
            self.stirring.insert(index);
        }
        let object = self.objects[index.index()].as_mut().expect("it was just found");
        (object.touched, object.stale_since) = (false, None);
        self.writer.clear();
        object.value.lower(&mut self.writer);

        let (id, schema) = (object.id, self.protocol.schema_at(object.kind));
        self.new_row.set(self.rows.get(object.row, schema));
        let refused = |_, error| self.errors.push(Error::InvalidField { id, error });
        let changed = self.new_row.update(schema, &self.writer, refused);
        if changed.is_ok() {
            for field in Row::clamped_fields(schema, &self.writer) {
                *self.clamped.entry((object.kind.get(), field)).or_default() += 1;
            }
        }
        let changed = changed.map_err(|error| self.errors.push(error)).unwrap_or(false);
        let is_flushed = self.actor_data(actor).flushed_at == Some(self.tick);
        if changed {
            self.store_new_row(index);
            self.disturb(actor);
        }
        if changed || is_flushed {
            self.locate(actor);
        }
    }
}
