use std::net::{Ipv4Addr, SocketAddr};

use tickwire_replication::ConnectionConfig;

use super::browsers::Browsers;
use crate::{address, error::TransportError, identity::Identity, path::PathConfig};

/// Where a server listens, and as whom.
#[derive(Clone, Debug)]
#[must_use]
pub struct ListenConfig {
    pub(super) identity: Identity,
    pub(super) address: SocketAddr,
    pub(super) connection: ConnectionConfig,
    pub(super) path: PathConfig,
    pub(super) browsers: Option<Browsers>,
}

impl ListenConfig {
    /// On any free port of 127.0.0.1, where no other machine can reach it.
    pub fn new(identity: &Identity) -> Self {
        Self {
            identity: identity.clone(),
            address: (Ipv4Addr::LOCALHOST, 0).into(),
            connection: ConnectionConfig::new(),
            path: PathConfig::new(),
            browsers: None,
        }
    }

    /// Changes the port alone.
    pub fn port(mut self, port: u16) -> Self {
        self.address.set_port(port);
        self
    }

    /// The address and the port. `0.0.0.0` is every IPv4 address of the machine, and `[::]` every
    /// address of both versions.
    pub fn address(mut self, address: SocketAddr) -> Self {
        self.address = address;
        self
    }

    /// The same from text as a user types it, such as `localhost:7777` or `0.0.0.0:7777`. It blocks while
    /// the system looks a name up. Of several addresses it takes the first in IPv4, if there is one.
    pub fn resolve(self, address: &str) -> Result<Self, TransportError> {
        let found = address::resolve(address)?;
        Ok(self.address(found.iter().copied().find(SocketAddr::is_ipv4).unwrap_or(found[0])))
    }

    /// The budget, time-out and packet size that each connection starts with. The path may allow less.
    pub fn connection(mut self, config: ConnectionConfig) -> Self {
        self.connection = config.reliable(false);
        self
    }

    /// Lets browsers in too, by WebTransport and by WebSocket. Unless set, only native clients can connect.
    pub fn browsers(mut self, browsers: Browsers) -> Self {
        self.browsers = Some(browsers);
        self
    }

    /// What the server assumes of the network to each client.
    pub fn path(mut self, path: PathConfig) -> Self {
        self.path = path;
        self
    }
}
