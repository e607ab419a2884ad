//! Counts the bytes at the server's socket, and what they were spent on.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;
use tickwire::{
    ClientId, ConnectionId, Traffic,
    transport::{Flow, Stats},
};

use super::host::Host;
use crate::baselines::UpdateGaps;

/// In ticks. Reading every client's traffic takes a tenth as long as a tick.
const TRAFFIC_INTERVAL: u64 = 8;

const OVERHEAD: &str = "Overhead";

/// The bytes in one direction.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Bytes {
    pub datagrams: u64,
    pub payload_bytes: u64,
    /// With QUIC, its encryption, UDP and IP.
    pub wire_bytes: u64,
}

/// What has crossed one socket or several.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Exchange {
    pub sent: Bytes,
    pub received: Bytes,
}

impl Exchange {
    /// Adds what crossed a socket between two readings of its statistics.
    pub fn add(&mut self, before: Stats, after: Stats) {
        let add = |bytes: &mut Bytes, before: Flow, after: Flow| {
            bytes.datagrams += after.datagrams - before.datagrams;
            bytes.payload_bytes += after.payload_bytes - before.payload_bytes;
            bytes.wire_bytes += after.wire_bytes - before.wire_bytes;
        };
        add(&mut self.sent, before.sent, after.sent);
        add(&mut self.received, before.received, after.received);
    }

    fn between(before: Stats, after: Stats) -> Self {
        let mut exchange = Self::default();
        exchange.add(before, after);
        exchange
    }
}

#[derive(Default)]
pub struct Meter {
    /// Over the whole run.
    pub total: Exchange,
    /// The most payload to one client in a tick, over the whole run.
    pub max_tick_bytes: u64,
    pub play: Exchange,
    /// The ticks of the play, each counted once for every connection.
    pub client_ticks: u64,
    /// Those in which something had to wait for room.
    pub saturated_ticks: f64,
    pub gaps: UpdateGaps,
    /// What each client exchanged in the last tick.
    pub last_tick: Vec<(ClientId, Exchange)>,
    socket: Stats,
    connections: HashMap<ConnectionId, Stats>,
    /// The last reading of each connection: the server forgets one's traffic when it ends.
    traffic: HashMap<ConnectionId, Traffic>,
    /// The bits of the play, by group and name.
    bits: BTreeMap<(String, String), f64>,
}

impl Meter {
    /// After each tick.
    pub fn read(&mut self, host: &Host, was_play: bool) {
        let Host { server, transport, .. } = host;
        let before = std::mem::replace(&mut self.socket, transport.total_stats());
        self.total.add(before, self.socket);

        let earlier = std::mem::take(&mut self.connections);
        self.last_tick.clear();
        for connection in transport.connections() {
            let stats = transport.stats(connection).unwrap_or_default();
            let tick =
                Exchange::between(earlier.get(&connection).copied().unwrap_or_default(), stats);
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

    /// Before the play's first tick.
    pub fn begin_play(&mut self, host: &Host) {
        self.read_traffic(host);
        // What the lobby cost is taken off in advance.
        for traffic in std::mem::take(&mut self.traffic).values() {
            self.book(traffic, -1.0);
        }
    }

    /// After its last.
    pub fn end_play(&mut self, host: &Host) {
        if self.client_ticks > 0 {
            self.read_traffic(host);
        }
        for traffic in std::mem::take(&mut self.traffic).values() {
            self.book(traffic, 1.0);
        }
        // Before a client is accepted and since the last reading of one that left, nothing is known.
        let rest = self.play.sent.payload_bytes as f64 * 8.0 - self.bits.values().sum::<f64>();
        *self.bits.entry((OVERHEAD.into(), "joining and leaving".into())).or_default() += rest;
    }

    /// The mean for one client.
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
                self.book(&last, 1.0);
            }
        }
    }

    fn book(&mut self, traffic: &Traffic, sign: f64) {
        if sign > 0.0 {
            self.gaps = self.gaps.with(traffic);
        }
        self.saturated_ticks += sign * traffic.saturated_ticks as f64;
        let mut book = |group: &str, name: &str, bits: f64| {
            *self.bits.entry((group.into(), name.into())).or_default() += sign * bits;
        };
        for field in &traffic.fields {
            book(&field.type_name, &field.field, field.bits);
        }
        let mut framing = traffic.rpc_bits;
        for call in &traffic.rpcs {
            book("Calls", &call.name, call.bytes as f64 * 8.0);
            framing -= call.bytes as f64 * 8.0;
        }
        book("Calls", "framing and resends", framing);
        for section in &traffic.sections {
            book("Prediction", "answers to moves", section.bits);
        }
        book(OVERHEAD, "which actors", traffic.addressing_bits);
        book(OVERHEAD, "fragments", traffic.fragment_bits + traffic.large_value_bits);
        book(OVERHEAD, "joining and leaving", traffic.control_bits);
        book(OVERHEAD, "headers", traffic.header_bits);
    }
}
