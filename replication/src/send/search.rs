//! Which actors a client should have.
//!
//! Nothing here looks at an actor unless something that decides its relevancy has changed.

use super::{detail::DetailViewpoints, interest::Interest, relevancy::source, viewer::Viewer};
use crate::world::{ObjectIndex, Point, World, distance_squared};

/// A viewer that has moved this many metres does not wait for the next recheck.
const JUMP: f64 = 15.0;

/// One connection's search for the actors whose relevancy may have changed.
#[derive(Debug, Default)]
pub(crate) struct RelevancySearch {
    /// Where the viewers were at the last recheck. Distances are taken from here, so that every
    /// crossing of a cull distance is seen either as an actor's move or as a recheck's.
    pub viewpoints: Vec<Point>,
    pub detail: DetailViewpoints,
    old_viewpoints: Vec<Point>,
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
            self.take_viewpoints(interest);
            interest.reviewed.clear();
            return actors.extend(world.actors());
        }

        actors.extend(&world.changes.reviewed);
        actors.extend(interest.reviewed.drain().filter_map(|id| world.index_of(id).ok()));
        world.changes.moved.crossings(&self.viewpoints, actors);
        if is_recheck {
            actors.extend(&world.custom_relevancy);
        } else if !world.custom_relevancy.is_empty() {
            let deciding = world.changes.changed.iter().filter_map(|change| {
                std::iter::successors(Some(change.actor), |&below| source(world, below)).last()
            });
            actors.extend(deciding.filter(|actor| world.custom_relevancy.contains(actor)));
        }

        let jump = JUMP * world.space.metre;
        let has_jumped = |(viewer, &viewpoint): (&Viewer, &Point)| {
            distance_squared(viewer.position, viewpoint) > jump * jump
        };
        if is_recheck
            || interest.viewers.len() != self.viewpoints.len()
            || interest.viewers.iter().zip(&self.viewpoints).any(has_jumped)
        {
            self.old_viewpoints.clone_from(&self.viewpoints);
            self.take_viewpoints(interest);
            world.grid.crossings(&self.old_viewpoints, &self.viewpoints, actors);
        }

        actors.sort_unstable();
        actors.dedup();
        actors.retain(|&actor| world.actor(actor).is_some());
        add_dependents(world, actors);
    }

    /// Makes viewers that were set since the last tick count, for a decision on relevancy between ticks.
    pub fn prepare(&mut self, world: &World, interest: &mut Interest) {
        if interest.needs_rescan || !self.has_looked {
            interest.follow_actors(world);
            self.take_viewpoints(interest);
        }
    }

    fn take_viewpoints(&mut self, interest: &Interest) {
        self.viewpoints.clear();
        self.viewpoints.extend(interest.viewers.iter().map(|viewer| viewer.position));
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
