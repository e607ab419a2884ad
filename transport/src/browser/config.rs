use std::fmt;

use crate::{error::TransportError, hash::CertificateHash};

/// What carries a page's packets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BrowserProtocol {
    /// Datagrams over QUIC, which are lost one at a time.
    WebTransport,
    /// Messages over TCP, where a loss holds up all that follow.
    WebSocket,
}

impl fmt::Display for BrowserProtocol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// Where a page connects, and whom it expects there. `BrowserTransport`, which exists when building for
/// `wasm32-unknown-unknown`, takes it.
///
/// ```
/// use tickwire_transport::BrowserConfig;
///
/// let config = BrowserConfig::new("game.example:7777")?;
/// assert_eq!(config.webtransport_url().unwrap(), "https://game.example:7777");
/// assert_eq!(config.websocket_url().unwrap(), "wss://game.example:7777");
/// # Ok::<(), tickwire_transport::TransportError>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct BrowserConfig {
    /// A name, an IPv4 address, or an IPv6 address in brackets.
    host: String,
    port: u16,
    pub(super) hashes: Vec<CertificateHash>,
    /// The one protocol to try, if not both.
    only: Option<BrowserProtocol>,
    websocket_url: Option<String>,
}

impl BrowserConfig {
    /// For a server at an address such as `game.example:7777`, with a certificate that the browser trusts.
    pub fn new(server: &str) -> Result<Self, TransportError> {
        let (host, port) = split_address(server)?;
        Ok(Self { host, port, hashes: Vec::new(), only: None, websocket_url: None })
    }

    /// Trusts the server's self-signed certificate, by the hashes that the server
    /// [gives for browsers](crate::ServerTransport::browser_hashes).
    ///
    /// They count for WebTransport alone. A WebSocket still needs a certificate that the browser trusts,
    /// except to `localhost`, `127.0.0.1` or `[::1]`, where it then has no TLS.
    pub fn pinned(mut self, hashes: impl IntoIterator<Item = CertificateHash>) -> Self {
        self.hashes = hashes.into_iter().collect();
        self
    }

    /// Tries this protocol alone.
    pub fn only(mut self, protocol: BrowserProtocol) -> Self {
        self.only = Some(protocol);
        self
    }

    /// Falls back to a WebSocket elsewhere than at the server's address, as at a proxy's
    /// `wss://game.example/match/7`.
    pub fn websocket(mut self, url: &str) -> Result<Self, TransportError> {
        if !url.starts_with("wss://") {
            let cause = "write a URL that starts with wss://, or use `unencrypted_websocket`";
            return Err(TransportError::Resolve(url.into(), cause.into()));
        }
        self.websocket_url = Some(url.into());
        Ok(self)
    }

    /// Falls back to a WebSocket without TLS, at an address such as `192.168.0.2:7777`. Anyone on the path
    /// can then read the login and change the packets.
    pub fn unencrypted_websocket(mut self, server: &str) -> Result<Self, TransportError> {
        let (host, port) = split_address(server)?;
        self.websocket_url = Some(format!("ws://{host}:{port}"));
        Ok(self)
    }

    /// The URL that is tried first, if WebTransport is tried.
    pub fn webtransport_url(&self) -> Option<String> {
        let url = format!("https://{}:{}", self.url_host(), self.port);
        Some(url).filter(|_| self.only != Some(BrowserProtocol::WebSocket))
    }

    /// The URL to fall back to, if a WebSocket is tried.
    pub fn websocket_url(&self) -> Option<String> {
        let host = self.url_host();
        let is_loopback = matches!(host, "127.0.0.1" | "[::1]");
        let scheme = if is_loopback && !self.hashes.is_empty() { "ws" } else { "wss" };
        let url = self
            .websocket_url
            .clone()
            .unwrap_or_else(|| format!("{scheme}://{host}:{}", self.port));
        Some(url).filter(|_| self.only != Some(BrowserProtocol::WebTransport))
    }

    /// A server on `localhost` listens in IPv4, where a browser's WebTransport may try IPv6 alone. A pinned
    /// certificate does not need the name.
    fn url_host(&self) -> &str {
        if self.host == "localhost" && !self.hashes.is_empty() { "127.0.0.1" } else { &self.host }
    }
}

/// The host and the port of an address, which has nothing else that would mean something in a URL.
fn split_address(address: &str) -> Result<(String, u16), TransportError> {
    let is_host = |host: &str| match host.strip_prefix('[').and_then(|host| host.strip_suffix(']'))
    {
        Some(ipv6) => {
            ipv6.contains(':') && ipv6.chars().all(|c| c.is_ascii_hexdigit() || ":.".contains(c))
        }
        None => {
            !host.is_empty() && host.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c))
        }
    };
    let (host, port) = address.trim().rsplit_once(':').unwrap_or_default();
    match port.parse() {
        Ok(port @ 1..) if is_host(host) => Ok((host.to_ascii_lowercase(), port)),
        _ => Err(TransportError::not_an_address(address)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pinned(address: &str) -> BrowserConfig {
        BrowserConfig::new(address).unwrap().pinned([CertificateHash::from_bytes([1; 32])])
    }

    #[test]
    fn the_fallback_drops_tls_only_for_loopback_or_when_told_to() {
        let url = |config: BrowserConfig| config.websocket_url().unwrap();
        assert_eq!(url(pinned(" LocalHost:1 ")), "ws://127.0.0.1:1");
        assert_eq!(url(pinned("[::1]:1")), "ws://[::1]:1");
        assert_eq!(url(pinned("192.0.2.1:1")), "wss://192.0.2.1:1");
        assert_eq!(url(pinned("localhost.example:1")), "wss://localhost.example:1");
        assert_eq!(url(BrowserConfig::new("localhost:1").unwrap()), "wss://localhost:1");
        assert!(pinned("192.0.2.1:1").websocket("ws://192.0.2.1:1").is_err());
        assert_eq!(url(pinned("a:1").unencrypted_websocket("b:2").unwrap()), "ws://b:2");
    }

    #[test]
    fn an_address_is_a_host_and_a_port_and_nothing_more() {
        for text in [
            "",
            "a",
            ":1",
            "a:0",
            "a:65536",
            "https://a:1",
            "a@b:1",
            "a/b:1",
            "a#:1",
            "::1:1",
            "[a]:1",
        ] {
            assert!(BrowserConfig::new(text).is_err(), "{text}");
        }
    }
}
