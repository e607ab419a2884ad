use std::net::SocketAddr;

use tickwire_replication::harness::Conditions;

use crate::{PathConfig, Trust};

/// Where a client connects, and whom it expects there.
#[derive(Clone, Debug)]
#[must_use]
pub struct ConnectConfig {
    pub(super) server: SocketAddr,
    pub(super) trust: Trust,
    pub(super) path: PathConfig,
    pub(super) simulation: Option<(Conditions, u64)>,
}

impl ConnectConfig {
    /// For a server at this address. Looking up a name can block, so that is left to the game: see
    /// [`ToSocketAddrs`](std::net::ToSocketAddrs).
    pub fn new(server: SocketAddr, trust: Trust) -> Self {
        Self { server, trust, path: PathConfig::new(), simulation: None }
    }

    /// What the client assumes of the network.
    pub fn path(mut self, path: PathConfig) -> Self {
        self.path = path;
        self
    }

    /// Delays and loses the UDP datagrams in both directions, below QUIC and from the handshake on.
    pub fn simulate(mut self, conditions: Conditions, seed: u64) -> Self {
        self.simulation = Some((conditions, seed));
        self
    }
}
