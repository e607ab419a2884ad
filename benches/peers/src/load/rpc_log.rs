//! Checks the RPCs that arrive against those that were sent.

use std::{
    collections::{HashMap, VecDeque},
    mem::{Discriminant, discriminant},
};

use crate::gameplay::Rpc;

/// The share of each type of unreliable RPC that must arrive, so that no end gains by dropping
/// them. The link loses 2%, and a shooter may have come into range before its actor has arrived.
const MIN_UNRELIABLE_ARRIVED: f64 = 0.85;

/// Each RPC is logged with the client that it is from or for. Its type gives the direction.
#[derive(Default)]
pub struct RpcLog {
    /// The reliable RPCs that have yet to arrive. Order is checked within a type, as
    /// bevy_replicon gives each type a channel of its own.
    reliable: HashMap<(usize, Discriminant<Rpc>), VecDeque<Rpc>>,
    /// How many more times each unreliable RPC may arrive.
    unreliable: HashMap<(usize, Rpc), usize>,
    totals: HashMap<Discriminant<Rpc>, UnreliableTotals>,
    /// RPCs that arrived altered, twice, out of order or at the wrong client.
    unexpected: usize,
}

#[derive(Default)]
struct UnreliableTotals {
    sent: usize,
    arrived: usize,
}

impl RpcLog {
    pub fn on_sent(&mut self, client: usize, rpc: Rpc) {
        if rpc.is_reliable() {
            self.reliable.entry((client, discriminant(&rpc))).or_default().push_back(rpc);
        } else {
            self.allow(client, rpc);
            self.totals.entry(discriminant(&rpc)).or_default().sent += 1;
        }
    }

    /// Lets an unreliable RPC arrive at a client that is not owed it.
    pub fn allow(&mut self, client: usize, rpc: Rpc) {
        *self.unreliable.entry((client, rpc)).or_default() += 1;
    }

    pub fn on_received(&mut self, client: usize, rpc: Rpc) {
        if rpc.is_reliable() {
            let queue = self.reliable.get_mut(&(client, discriminant(&rpc)));
            self.unexpected += usize::from(queue.and_then(VecDeque::pop_front) != Some(rpc));
        } else if let Some(left @ 1..) = self.unreliable.get_mut(&(client, rpc)) {
            *left -= 1;
            self.totals.entry(discriminant(&rpc)).or_default().arrived += 1;
        } else {
            self.unexpected += 1;
        }
    }

    /// The RPCs that were unexpected, and those that should have arrived and have not.
    pub fn wrong(&self) -> usize {
        let shortfall = |totals: &UnreliableTotals| {
            ((totals.sent as f64 * MIN_UNRELIABLE_ARRIVED) as usize).saturating_sub(totals.arrived)
        };
        self.unexpected
            + self.reliable.values().map(VecDeque::len).sum::<usize>()
            + self.totals.values().map(shortfall).sum::<usize>()
    }
}
