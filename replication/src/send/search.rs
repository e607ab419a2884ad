//! Which actors a client should have.
//!
//! Nothing here looks at an actor unless something that decides its relevancy has changed.

use super::{interest::Interest, relevancy::source, viewer::Viewer};
use crate::world::{ObjectIndex, Point, World, distance_squared};

/// A viewer that has moved this many metres does not wait for the next recheck.
const JUMP: f64 = 15.0;

/// One connection's search for the actors whose relevancy may have changed.
#[derive(Debug, Default)]
pub(crate) struct RelevancySearch {
    /// Where the viewers were at the last recheck. Distances are taken from here, so that every
    /// crossing of a cull distance is seen either as an actor's move or as a recheck's.
    pub anchors: Vec<Point>,
    moved_anchors: Vec<Point>,
    has_looked: bool,
}

impl RelevancySearch {
    /// Lists in `actors` the actors to look at again, each once.
    pub fn update(
        &mut self,
        world: &World,
        interest: &mut Interest,
        is_recheck: bool,
        actors: &mut Vec<ObjectIndex>,
    ) {
        actors.clear();
        interest.follow_actors(world);
        if std::mem::take(&mut interest.needs_rescan)
            | !std::mem::replace(&mut self.has_looked, true)
        {
            self.anchor(interest);
            interest.reviewed.clear();
            return actors.extend(world.actors());
        }

        actors.extend(&world.changes.reviewed);
        actors.extend(interest.reviewed.drain().filter_map(|id| world.index_of(id).ok()));
        world.changes.moved.crossings(&self.anchors, actors);
        if is_recheck {
            actors.extend(&world.custom);
        } else if !world.custom.is_empty() {
            let deciding = world.changes.changed.iter().filter_map(|change| {
                std::iter::successors(Some(change.actor), |&below| source(world, below)).last()
            });
            actors.extend(deciding.filter(|actor| world.custom.contains(actor)));
        }

        let jump = JUMP * world.space.metre;
        let has_jumped = |(viewer, &anchor): (&Viewer, &Point)| {
            distance_squared(viewer.position, anchor) > jump * jump
        };
        if is_recheck
            || interest.viewers.len() != self.anchors.len()
            || interest.viewers.iter().zip(&self.anchors).any(has_jumped)
        {
            self.moved_anchors.clone_from(&self.anchors);
            self.anchor(interest);
            world.grid.crossings(&self.moved_anchors, &self.anchors, actors);
        }

        actors.sort_unstable();
        actors.dedup();
        actors.retain(|&actor| world.actor(actor).is_some());
        add_dependents(world, actors);
    }

    /// Before a verdict between ticks: viewers that a rescan is waiting for count already.
    pub fn prepare(&mut self, world: &World, interest: &mut Interest) {
        if interest.needs_rescan || !self.has_looked {
            interest.follow_actors(world);
            self.anchor(interest);
        }
    }

    fn anchor(&mut self, interest: &Interest) {
        self.anchors.clear();
        self.anchors.extend(interest.viewers.iter().map(|viewer| viewer.position));
    }
}

pub(crate) fn add_dependents(world: &World, actors: &mut Vec<ObjectIndex>) {
    let (direct, mut next) = (actors.len(), 0);
    while let Some(&actor) = actors.get(next) {
        actors.extend(&world.actor_data(actor).dependents);
        next += 1;
    }
    if actors.len() > direct {
        actors.sort_unstable();
        actors.dedup();
    }
}
