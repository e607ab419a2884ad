use std::net::SocketAddr;

use super::origins::Origins;
use crate::{error::TransportError, identity::Identity};

/// How a server lets browsers in: by WebTransport on its UDP port, and by WebSocket for those that cannot
/// use that. Pass it to [`ListenConfig::browsers`](crate::ListenConfig::browsers).
///
/// ```
/// use tickwire_transport::{Browsers, Identity, ListenConfig};
///
/// # let chain = Identity::generate()?;
/// let browsers = Browsers::new().allow_origin("https://game.example")?.certificate(&chain);
/// let config = ListenConfig::new(&Identity::generate()?).browsers(browsers);
/// # Ok::<(), tickwire_transport::TransportError>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Browsers {
    pub(super) origins: Origins,
    pub(super) certificate: Option<Identity>,
    websocket: WebSocketPort,
}

#[derive(Clone, Copy, Debug)]
enum WebSocketPort {
    /// The TCP port with the address and the number of the UDP port.
    BesideUdp,
    Unencrypted(SocketAddr),
    None,
}

/// Where a server listens for WebSockets.
pub(super) struct WebSocketAddress {
    pub address: SocketAddr,
    pub has_tls: bool,
}

impl Browsers {
    /// For pages from `localhost`, with [self-signed certificates](crate::ServerTransport::browser_hashes)
    /// that the server makes and renews.
    ///
    /// Browsers take no self-signed certificate for a WebSocket. On loopback it needs none. A server on
    /// any other address must have a [certificate](Self::certificate), or
    /// [a proxy](Self::unencrypted_websocket), or [no WebSocket](Self::without_websocket).
    pub fn new() -> Self {
        Self { origins: Origins::Local, certificate: None, websocket: WebSocketPort::BesideUdp }
    }

    /// Lets in the pages of an origin such as `https://game.example`, in place of those from `localhost`.
    /// Call it once for each origin.
    pub fn allow_origin(mut self, origin: &str) -> Result<Self, TransportError> {
        self.origins.allow(origin)?;
        Ok(self)
    }

    /// Lets in any page. Every site that a player visits can then reach the server through that player's
    /// browser, even if the server is on a private network.
    pub fn allow_any_origin(mut self) -> Self {
        self.origins = Origins::Any;
        self
    }

    /// A chain from an authority that browsers trust, for WebTransport and for WebSocket. Native clients
    /// are still shown the server's own identity.
    pub fn certificate(mut self, chain: &Identity) -> Self {
        self.certificate = Some(chain.clone());
        self
    }

    /// Takes WebSockets on this TCP address without TLS, for a proxy in front of the server that adds it.
    pub fn unencrypted_websocket(mut self, address: SocketAddr) -> Self {
        self.websocket = WebSocketPort::Unencrypted(address);
        self
    }

    /// Opens no TCP port, so that a browser needs WebTransport, and a network that lets UDP through.
    pub fn without_websocket(mut self) -> Self {
        self.websocket = WebSocketPort::None;
        self
    }

    /// Where a server whose UDP socket has this address listens for WebSockets, if it does.
    pub(super) fn websocket_address(
        &self,
        udp: SocketAddr,
    ) -> Result<Option<WebSocketAddress>, TransportError> {
        let has_tls = self.certificate.is_some();
        match self.websocket {
            WebSocketPort::BesideUdp if has_tls || udp.ip().to_canonical().is_loopback() => {
                Ok(Some(WebSocketAddress { address: udp, has_tls }))
            }
            WebSocketPort::BesideUdp => Err(TransportError::UnprotectedWebSocket(udp)),
            WebSocketPort::Unencrypted(address) => {
                Ok(Some(WebSocketAddress { address, has_tls: false }))
            }
            WebSocketPort::None => Ok(None),
        }
    }
}

impl Default for Browsers {
    fn default() -> Self {
        Self::new()
    }
}
