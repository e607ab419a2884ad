//! Counts the bytes at the server's socket, and what they were spent on.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;
use tickwire::{
    ClientId, ConnectionId, Traffic,
    transport::{Flow, Stats},
};

use super::host::Host;
use crate::baselines::UpdateGaps;

/// The ticks between readings of every client's `Traffic`, each of which takes a tenth as long as a tick.
const TRAFFIC_INTERVAL: u64 = 8;

const OVERHEAD: &str = "Overhead";

/// The bytes in one direction.
#[derive(Clone, Copy, Default, Serialize)]
pub struct ByteCounts {
    pub datagrams: u64,
    pub payload_bytes: u64,
    /// With QUIC, its encryption, UDP and IP.
    pub wire_bytes: u64,
}

/// What has crossed one socket or several.
#[derive(Clone, Copy, Default, Serialize)]
pub struct SocketTraffic {
    pub sent: ByteCounts,
    pub received: ByteCounts,
}

impl SocketTraffic {
    /// Adds what crossed a socket between two readings of its statistics.
    pub fn add(&mut self, before: Stats, after: Stats) {
        let add = |bytes: &mut ByteCounts, before: Flow, after: Flow| {
            bytes.datagrams += after.datagrams - before.datagrams;
            bytes.payload_bytes += after.payload_bytes - before.payload_bytes;
            bytes.wire_bytes += after.wire_bytes - before.wire_bytes;
        };
        add(&mut self.sent, before.sent, after.sent);
        add(&mut self.received, before.received, after.received);
    }

    fn between(before: Stats, after: Stats) -> Self {
        let mut traffic = Self::default();
        traffic.add(before, after);
        traffic
    }
}

#[derive(Default)]
pub struct Meter {
    /// The socket's traffic over the whole run.
    pub total: SocketTraffic,
    /// The most payload to one client in a tick, over the whole run.
    pub max_tick_bytes: u64,
    /// The socket's traffic during the play.
    pub play: SocketTraffic,
    /// The ticks of the play, each counted once for every connection.
    pub client_ticks: u64,
    /// Of `client_ticks`, those in which the budget held back an update.
    pub saturated_ticks: f64,
    pub gaps: UpdateGaps,
    /// What each client exchanged in the last tick.
    pub last_tick: Vec<(ClientId, SocketTraffic)>,
    /// The bits that fields took during the play, by detail level.
    pub detail_level_bits: Vec<f64>,
    socket: Stats,
    connections: HashMap<ConnectionId, Stats>,
    /// The last reading of each connection: the server forgets one's traffic when it ends.
    traffic: HashMap<ConnectionId, Traffic>,
    /// The bits of the play, by group and name.
    bits: BTreeMap<(String, String), f64>,
}

impl Meter {
    /// Reads the counters. Call it after each tick.
    pub fn read(&mut self, host: &Host, was_play: bool) {
        let Host { server, transport, .. } = host;
        let before = std::mem::replace(&mut self.socket, transport.total_stats());
        self.total.add(before, self.socket);

        let earlier = std::mem::take(&mut self.connections);
        self.last_tick.clear();
        for connection in transport.connections() {
            let stats = transport.stats(connection).unwrap_or_default();
            let tick = SocketTraffic::between(
                earlier.get(&connection).copied().unwrap_or_default(),
                stats,
            );
            self.connections.insert(connection, stats);
            self.max_tick_bytes = self.max_tick_bytes.max(tick.sent.payload_bytes);
            self.last_tick.extend(server.client_on(connection).map(|client| (client, tick)));
        }
        if was_play {
            self.play.add(before, self.socket);
            self.client_ticks += self.connections.len() as u64;
            if server.next_tick().get().is_multiple_of(TRAFFIC_INTERVAL) {
                self.read_traffic(host);
            }
        }
    }

    /// Call it before the play's first tick.
    pub fn begin_play(&mut self, host: &Host) {
        self.read_traffic(host);
        // What the lobby cost is taken off in advance.
        for traffic in std::mem::take(&mut self.traffic).values() {
            self.accumulate(traffic, -1.0);
        }
    }

    /// Call it after the play's last tick.
    pub fn end_play(&mut self, host: &Host) {
        if self.client_ticks > 0 {
            self.read_traffic(host);
        }
        for traffic in std::mem::take(&mut self.traffic).values() {
            self.accumulate(traffic, 1.0);
        }
        // Before a client is accepted and since the last reading of one that left, nothing is known.
        let rest = self.play.sent.payload_bytes as f64 * 8.0 - self.bits.values().sum::<f64>();
        *self.bits.entry((OVERHEAD.into(), "joining and leaving".into())).or_default() += rest;
    }

    /// Turns a total of the play into the mean for one client and one tick.
    pub fn per_tick(&self, bytes: f64) -> f64 {
        bytes / self.client_ticks.max(1) as f64
    }

    /// Each group, name and its bytes per tick. They add up to the payload.
    pub fn shares(&self) -> impl Iterator<Item = (&str, &str, f64)> {
        let spent = self.bits.iter().filter(|(_, bits)| **bits >= 1.0);
        spent
            .map(|((group, name), bits)| (group.as_str(), name.as_str(), self.per_tick(bits / 8.0)))
    }

    fn read_traffic(&mut self, Host { server, .. }: &Host) {
        let read = |client| Some((server.connection_of(client)?, server.traffic(client).ok()?));
        let earlier =
            std::mem::replace(&mut self.traffic, server.clients().filter_map(read).collect());
        for (connection, last) in earlier {
            if !self.traffic.contains_key(&connection) {
                self.accumulate(&last, 1.0);
            }
        }
    }

    /// Adds a connection's traffic to the totals, or with a `sign` of -1 subtracts it.
    fn accumulate(&mut self, traffic: &Traffic, sign: f64) {
        if sign > 0.0 {
            self.gaps = self.gaps.with(traffic);
        }
        self.saturated_ticks += sign * traffic.saturated_ticks as f64;
        let levels = &mut self.detail_level_bits;
        levels.resize(levels.len().max(traffic.detail_level_bits.len()), 0.0);
        levels
            .iter_mut()
            .zip(&traffic.detail_level_bits)
            .for_each(|(sum, bits)| *sum += sign * bits);
        let mut accumulate = |group: &str, name: &str, bits: f64| {
            *self.bits.entry((group.into(), name.into())).or_default() += sign * bits;
        };
        for field in &traffic.fields {
            accumulate(&field.type_name, &field.field, field.bits);
        }
        let mut framing = traffic.rpc_bits;
        for call in &traffic.rpcs {
            accumulate("Calls", &call.name, call.bytes as f64 * 8.0);
            framing -= call.bytes as f64 * 8.0;
        }
        accumulate("Calls", "framing and resends", framing);
        for section in &traffic.sections {
            accumulate("Prediction", "answers to moves", section.bits);
        }
        accumulate(OVERHEAD, "which actors", traffic.addressing_bits);
        accumulate(OVERHEAD, "fragments", traffic.fragment_bits + traffic.large_value_bits);
        accumulate(OVERHEAD, "joining and leaving", traffic.control_bits);
        accumulate(OVERHEAD, "headers", traffic.header_bits);
    }
}
