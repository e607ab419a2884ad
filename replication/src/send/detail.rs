//! Detail by distance: the level at which a client is sent each actor.
//!
//! A channel's level is that of its wanted row. It becomes finer as soon as the actor is too near for it,
//! and coarser only when the object moves, so an object at rest is never disturbed by a viewer that leaves.

use super::{
    channel::{Channel, ChannelIndex, Life, Phase},
    channels::Channels,
    viewer::Viewer,
};
use crate::{
    schema::DetailLevel,
    world::{ActorData, Point, RowId, Rows, World, distance_squared},
};

/// An object gets a coarser level once it is this many times as far as that level needs.
const HYSTERESIS: f64 = 1.1;

/// A viewer may move by this share of the least full-detail distance before all levels are checked.
const DRIFT: f64 = 1.0 / 32.0;

/// Where a connection's viewers were when its levels were last checked. Every distance is taken from
/// there, less the drift, so that a level holds until its actor moves or the next check.
#[derive(Debug, Default)]
pub(crate) struct DetailViewpoints {
    /// Each position with its zoom. There are none if the client gets everything in full detail.
    points: Vec<(Point, f64)>,
    drift: f64,
}

impl DetailViewpoints {
    /// Follows the viewers, and returns whether the levels must be checked.
    pub fn update(&mut self, world: &World, viewers: &[Viewer]) -> bool {
        let Some(least_distance) = world.least_full_detail_distance else { return false };
        let sees_all = viewers.iter().any(|viewer| viewer.is_everywhere);
        let viewers = if sees_all { &[] } else { viewers };
        let is_near = |(viewer, &(point, zoom)): (&Viewer, &(Point, f64))| {
            viewer.zoom == zoom && distance_squared(viewer.position, point) <= self.drift.powi(2)
        };
        if viewers.len() == self.points.len() && viewers.iter().zip(&self.points).all(is_near) {
            return false;
        }
        self.drift = least_distance * DRIFT;
        self.points.clear();
        self.points.extend(viewers.iter().map(|viewer| (viewer.position, viewer.zoom)));
        true
    }

    /// The levels that suit an actor by its distance.
    #[inline]
    pub(super) fn levels(&self, actor: &ActorData) -> DetailRange {
        let (Some(position), Some(full)) = (actor.position, actor.config.full_detail_distance)
        else {
            return DetailRange::FULL;
        };
        let ratio = |&(point, zoom): &(Point, f64)| {
            (distance_squared(position, point).sqrt() - self.drift) / (zoom * full)
        };
        let ratio = self.points.iter().map(ratio).reduce(f64::min).unwrap_or(0.0);
        DetailRange {
            finest: DetailLevel::within(ratio / HYSTERESIS),
            coarsest: DetailLevel::within(ratio),
        }
    }
}

/// The levels at which a moving object may stay.
#[derive(Clone, Copy)]
pub(super) struct DetailRange {
    finest: DetailLevel,
    coarsest: DetailLevel,
}

impl DetailRange {
    pub const FULL: Self = Self { finest: DetailLevel::FULL, coarsest: DetailLevel::FULL };
}

impl Channel {
    /// Makes `row` the one that the client should have, at a level that suits `range`. If the client
    /// would have the same from it as from the last, it needs no update.
    #[inline]
    pub(super) fn take_row(&mut self, row: RowId, range: DetailRange, world: &World, rows: Rows) {
        let (schema, old) = (world.protocol.schema_at(self.kind), self.wanted);
        let has_moved = || {
            let pairs = rows.get(old, schema).lanes.iter().zip(rows.get(row, schema).lanes);
            pairs.zip(schema.roundings()).any(|((old, new), lane)| old != new && lane.is_spatial())
        };
        let level = match () {
            () if !schema.has_spatial_lanes() => DetailLevel::FULL,
            // A client has a static object from its level, in full detail.
            () if self.phase == Phase::Unsent && self.id.serial().is_some() => range.coarsest,
            () if old != RowId::NONE && old.level() < range.finest && has_moved() => range.finest,
            () => old.level().min(range.coarsest),
        };
        match row.at(level) {
            row if row == old => {}
            row if rows.are_equal(old, row, schema) => self.rename_row(old, row),
            row => self.want(row, world.tick, rows, &world.protocol),
        }
    }
}

impl Channels {
    /// Refines those of an actor's channels that are too coarse for `range`.
    #[inline]
    pub(super) fn refine(
        &mut self,
        actor: ChannelIndex,
        range: DetailRange,
        world: &World,
        rows: Rows,
    ) {
        let mut is_due = false;
        self.for_family(actor, |channel| {
            if channel.wanted.level() > range.coarsest && channel.life == Life::Live {
                channel.take_row(channel.wanted, range, world, rows);
                is_due |= channel.is_due();
            }
        });
        if is_due {
            self.list(actor);
        }
    }

    /// Refines every actor that the viewers have come too near to.
    pub(super) fn refine_all(&mut self, viewpoints: &DetailViewpoints, world: &World, rows: Rows) {
        for index in self.indices() {
            let channel = &self[index];
            if channel.wanted.level() != DetailLevel::FULL && channel.life == Life::Live {
                let actor = channel.actor;
                let range = viewpoints.levels(world.actor_data(self[actor].object));
                self.refine(actor, range, world, rows);
            }
        }
    }
}
