use std::net::SocketAddr;

use tickwire_replication::harness::Conditions;

use crate::{
    address, error::TransportError, limits::MAX_ADDRESSES, path::PathConfig, trust::Trust,
};

/// Where a client connects, and whom it expects there.
#[derive(Clone, Debug)]
#[must_use]
pub struct ConnectConfig {
    /// Never empty.
    pub(super) addresses: Vec<SocketAddr>,
    pub(super) trust: Trust,
    pub(super) path: PathConfig,
    pub(super) simulation: Option<(Conditions, u64)>,
}

impl ConnectConfig {
    /// For a server at an address as a user types it: `localhost:7777`, `game.example:7777` or
    /// `[::1]:7777`. It blocks while the system looks a name up.
    ///
    /// If the name has several addresses, the client takes the first at which the server answers.
    ///
    /// ```
    /// use tickwire_transport::{ConnectConfig, Identity, Trust};
    ///
    /// let trust = Trust::pinned(Identity::generate()?.hash());
    /// let config = ConnectConfig::resolve("localhost:7777", trust)?;
    /// # Ok::<(), tickwire_transport::TransportError>(())
    /// ```
    pub fn resolve(server: &str, trust: Trust) -> Result<Self, TransportError> {
        let found = address::resolve(server)?;
        Ok(found[1..].iter().copied().fold(Self::new(found[0], trust), Self::or_address))
    }

    /// For a server at this IP address and port.
    pub fn new(server: SocketAddr, trust: Trust) -> Self {
        Self { addresses: vec![server], trust, path: PathConfig::new(), simulation: None }
    }

    /// Adds another address of the same server, which is tried if the earlier ones do not answer at once.
    /// The first four of each IP version count.
    pub fn or_address(mut self, server: SocketAddr) -> Self {
        let alike = self.addresses.iter().filter(|known| known.is_ipv4() == server.is_ipv4());
        if alike.count() < MAX_ADDRESSES && !self.addresses.contains(&server) {
            self.addresses.push(server);
        }
        self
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
