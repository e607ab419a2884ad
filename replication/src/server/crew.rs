//! Gives each connection its turn in a tick, on one thread or on several.
//!
//! A turn reads the world and changes its own connection alone, so the order of turns cannot show.

use std::collections::BTreeMap;

use tickwire_codec::range::RangeEncoder;

use super::{connection::Connection, roster::Roster};
use crate::{
    ClientId, ConnectionId, Time,
    feed::{Policy, Scene, Workspace},
    interest::Profile,
    world::World,
};

/// Fewer connections than this gain more from sharing a worker than from having a thread.
const LEAST_SHARE: usize = 4;

/// The memory of one thread, which its connections use in turn.
#[derive(Default)]
pub(super) struct Worker {
    pub workspace: Workspace,
    pub encoder: RangeEncoder,
}

/// What all of a tick's turns go by.
pub(super) struct Round<'a, F> {
    pub now: Time,
    pub world: &'a World,
    pub policy: &'a Policy,
    /// Whether the connection at an index sends in this tick. The others only follow the world.
    pub is_served: F,
}

#[derive(Default)]
pub(super) struct Crew {
    workers: Vec<Worker>,
}

impl Crew {
    /// The worker for what happens between ticks.
    pub fn first(&mut self) -> &mut Worker {
        self.workers.resize_with(self.workers.len().max(1), Worker::default);
        &mut self.workers[0]
    }

    pub fn serve(
        &mut self,
        round: &Round<impl Fn(usize) -> bool + Sync>,
        connections: &mut BTreeMap<ConnectionId, Connection>,
        roster: &mut Roster,
    ) {
        // Each worker keeps a run of connections from tick to tick, and with them what they share.
        let threads = if connections.len() > LEAST_SHARE { thread_count() } else { 1 };
        let share = connections.len().div_ceil(threads).max(LEAST_SHARE);
        self.workers.resize_with(connections.len().div_ceil(share).max(1), Worker::default);
        let is_sharing = connections.len() > 1;
        self.workers.iter_mut().for_each(|worker| worker.workspace.draft.set_sharing(is_sharing));

        #[cfg(feature = "rayon")]
        if self.workers.len() > 1 && parallel::is_worthwhile(round.world, connections.len()) {
            return parallel::serve(&mut self.workers, share, round, connections, roster);
        }
        for (index, connection) in connections.values_mut().enumerate() {
            let seat = connection.accepted().and_then(|id| Some((id, roster.seats.get_mut(&id)?)));
            let client = seat.map(|(id, seat)| (id, &mut seat.profile));
            self.workers[index / share].take_turn(round, index, connection, client);
        }
        self.workers.iter_mut().for_each(|worker| worker.workspace.finish_tick());
    }
}

impl Worker {
    fn take_turn(
        &mut self,
        round: &Round<impl Fn(usize) -> bool>,
        index: usize,
        connection: &mut Connection,
        client: Option<(ClientId, &mut Profile)>,
    ) {
        let &Round { now, world, policy, .. } = round;
        let mut scene = client.map(|(client, profile)| Scene { world, policy, client, profile });
        connection.feed.catch_up(&mut self.workspace);
        if let Some(scene) = &mut scene {
            connection.feed.follow(scene, &mut self.workspace);
        }
        if (round.is_served)(index) {
            connection.send(now, world, scene.as_ref(), self);
        }
    }
}

#[cfg(not(feature = "rayon"))]
fn thread_count() -> usize {
    1
}

#[cfg(feature = "rayon")]
use rayon::current_num_threads as thread_count;

#[cfg(feature = "rayon")]
mod parallel {
    use foldhash::HashMap;
    use rayon::prelude::*;

    use super::*;

    /// Waking threads takes about as long as following so many changes on one connection each.
    const LEAST_WORK: usize = 512;

    /// What a connection with nothing to send counts as.
    const IDLE_WORK: usize = 4;

    pub fn is_worthwhile(world: &World, connections: usize) -> bool {
        let changes = world.changes.changed.len() + world.changes.reviewed.len();
        (changes + IDLE_WORK) * connections >= LEAST_WORK
    }

    pub fn serve(
        workers: &mut [Worker],
        share: usize,
        round: &Round<impl Fn(usize) -> bool + Sync>,
        connections: &mut BTreeMap<ConnectionId, Connection>,
        roster: &mut Roster,
    ) {
        let mut profiles: HashMap<_, _> =
            roster.seats.iter_mut().map(|(&id, seat)| (id, &mut seat.profile)).collect();
        let turns = connections.values_mut().enumerate().map(|(index, connection)| {
            (index, connection.accepted().and_then(|id| profiles.remove_entry(&id)), connection)
        });
        let mut turns: Vec<_> = turns.collect();
        turns.par_chunks_mut(share).zip(workers).for_each(|(turns, worker)| {
            for (index, client, connection) in turns {
                worker.take_turn(round, *index, connection, client.take());
            }
            worker.workspace.finish_tick();
        });
    }
}
