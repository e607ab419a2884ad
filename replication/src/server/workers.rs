//! Gives each connection its turn in a tick, on one thread or on several.
//!
//! A turn reads the world and changes its own connection alone, so the order of turns cannot show.

use std::collections::BTreeMap;

use super::{
    connection::{Connection, Worker},
    roster::Roster,
};
use crate::{
    base::{ConnectionId, Time},
    send::Policy,
    world::World,
};

/// A worker for each thread.
pub(super) struct Workers(Vec<Worker>);

impl Default for Workers {
    fn default() -> Self {
        Self(vec![Worker::default()])
    }
}

impl Workers {
    /// The worker for what happens between ticks.
    pub fn first(&mut self) -> &mut Worker {
        &mut self.0[0]
    }

    /// `is_served` says whether the connection at a position sends in this tick.
    pub fn tick(
        &mut self,
        now: Time,
        world: &World,
        policy: &Policy,
        connections: &mut BTreeMap<ConnectionId, Connection>,
        roster: &mut Roster,
        is_served: impl Fn(usize) -> bool + Sync,
    ) {
        #[cfg(feature = "rayon")]
        if let threads @ 2.. = useful_threads(world, connections.len()) {
            let mut interests: foldhash::HashMap<_, _> =
                roster.seats.iter_mut().map(|(&id, seat)| (id, &mut seat.interest)).collect();
            let turns = std::sync::Mutex::new(connections.values_mut().enumerate().map(
                |(position, connection)| {
                    let client =
                        connection.accepted().and_then(|client| interests.remove_entry(&client));
                    (
                        position,
                        client.map(|(client, interest)| crate::send::Recipient {
                            client,
                            interest,
                            policy,
                        }),
                        connection,
                    )
                },
            ));
            // Each thread takes the next connection, since some have far more to do than others.
            let work = |worker: &mut Worker| {
                while let Some((position, recipient, connection)) =
                    turns.lock().ok().and_then(|mut turns| turns.next())
                {
                    connection.tick(now, world, recipient, is_served(position), worker);
                }
            };
            self.0.resize_with(threads, Worker::default);
            let (first, others) = self.0.split_at_mut(1);
            return rayon::in_place_scope(|scope| {
                others.iter_mut().for_each(|worker| scope.spawn(|_| work(worker)));
                work(&mut first[0]);
            });
        }
        for (position, connection) in connections.values_mut().enumerate() {
            let recipient = connection.recipient(policy, roster);
            connection.tick(now, world, recipient, is_served(position), self.first());
        }
    }
}

#[cfg(feature = "rayon")]
fn useful_threads(world: &World, connections: usize) -> usize {
    /// Waking a thread takes about as long as following so many changes on one connection each.
    const LEAST_WORK: usize = 512;
    /// What a connection with nothing to send counts as.
    const IDLE_WORK: usize = 4;

    let changes = world.changes.changed.len() + world.changes.reviewed.len() + IDLE_WORK;
    rayon::current_num_threads().min(connections).min(1 + changes * connections / LEAST_WORK)
}
