//! Runs each connection's part of a tick, on one thread or on several.
//!
//! A connection only reads the world and changes itself, so the packets are the same in any order.

use std::collections::BTreeMap;

use super::{
    client_table::ClientTable,
    connection::{Connection, Worker},
};
use crate::{
    base::{ConnectionId, Time},
    send::Policy,
    world::World,
};

/// The working memory of each thread. There is always at least one.
pub(super) struct WorkerPool(Vec<Worker>);

impl WorkerPool {
    pub fn new() -> Self {
        Self(vec![Worker::default()])
    }

    /// The worker of the thread that the game calls the server on.
    pub fn main(&mut self) -> &mut Worker {
        &mut self.0[0]
    }

    /// Calls [`Connection::tick`] on each connection. `is_served` says whether the connection at a
    /// position sends in this tick.
    pub fn tick(
        &mut self,
        now: Time,
        world: &World,
        policy: &Policy,
        connections: &mut BTreeMap<ConnectionId, Connection>,
        clients: &mut ClientTable,
        is_served: impl Fn(usize) -> bool + Sync,
    ) {
        #[cfg(feature = "rayon")]
        if let threads @ 2.. = useful_threads(world, connections.len()) {
            use crate::send::Recipient;

            // Each job takes its client's interest out of this map, and so borrows that one alone.
            let mut interests: foldhash::HashMap<_, _> = clients.interests().collect();
            let jobs = connections.values_mut().enumerate().map(|(position, connection)| {
                let recipient = connection.accepted_client().and_then(|client| {
                    Some(Recipient { client, interest: interests.remove(&client)?, policy })
                });
                (connection, recipient, is_served(position))
            });
            return self.run_parallel(
                threads,
                jobs,
                |(connection, recipient, is_served), worker| {
                    connection.tick(now, world, recipient, is_served, worker);
                },
            );
        }
        for (position, connection) in connections.values_mut().enumerate() {
            let recipient = connection.recipient(policy, clients);
            connection.tick(now, world, recipient, is_served(position), self.main());
        }
    }

    /// Each thread takes the next job when it is free, since some jobs take far longer than others.
    #[cfg(feature = "rayon")]
    fn run_parallel<Job>(
        &mut self,
        threads: usize,
        jobs: impl Iterator<Item = Job> + Send,
        run: impl Fn(Job, &mut Worker) + Sync,
    ) {
        let jobs = std::sync::Mutex::new(jobs);
        let work = |worker: &mut Worker| {
            while let Some(job) = jobs.lock().ok().and_then(|mut jobs| jobs.next()) {
                run(job, worker);
            }
        };
        self.0.resize_with(threads, Worker::default);
        let (main, others) = self.0.split_at_mut(1);
        rayon::in_place_scope(|scope| {
            others.iter_mut().for_each(|worker| scope.spawn(|_| work(worker)));
            work(&mut main[0]);
        });
    }
}

/// How many threads the tick has enough work for.
#[cfg(feature = "rayon")]
fn useful_threads(world: &World, connections: usize) -> usize {
    /// Waking a thread takes about as long as one connection takes to follow this many changes.
    const MIN_WORK: usize = 512;
    /// How many changes a connection with nothing to send counts as.
    const IDLE_WORK: usize = 4;

    let changes = world.changes.changed.len() + world.changes.reviewed.len() + IDLE_WORK;
    rayon::current_num_threads().min(connections).min(1 + changes * connections / MIN_WORK)
}
