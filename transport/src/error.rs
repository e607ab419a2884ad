use std::fmt;
#[cfg(not(target_family = "wasm"))]
use std::{io, net::SocketAddr, path::PathBuf};

/// Why a transport, an identity or a trust could not be set up.
///
/// `Debug` prints the same sentence as `Display`, since that is what a `main` that returns it shows.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum TransportError {
    /// Another socket has the port.
    #[error("cannot listen on {0}: the port is in use; stop what has it, or choose another")]
    #[cfg(not(target_family = "wasm"))]
    PortInUse(SocketAddr),
    /// The system gave no socket, as for an address that is not this machine's.
    #[error("cannot open a socket on {0}: {1}")]
    #[cfg(not(target_family = "wasm"))]
    Socket(SocketAddr, io::Error),
    /// The text is not a host and a port, or the host was not found.
    #[error("cannot resolve {0:?}: {1}")]
    Resolve(String, String),
    /// No server can have this address.
    #[error("cannot connect to {0}: a server's address needs a host and a port")]
    #[cfg(not(target_family = "wasm"))]
    NoSuchAddress(SocketAddr),
    /// An identity's file could not be read or written, or holds no identity.
    #[error("{path}: {1}", path = .0.display())]
    #[cfg(not(target_family = "wasm"))]
    File(PathBuf, io::Error),
    /// A certificate or a key is missing, damaged or of no use; the text says which.
    #[error("{0}")]
    Certificate(String),
    /// The text is neither a DNS name nor an IP address.
    #[error("{0:?} is not a server's name")]
    ServerName(String),
    /// The text is not a certificate's hash.
    #[error("a certificate's hash is 64 hexadecimal digits, but this {0}")]
    Hash(String),
    /// The text is not the origin of a web page.
    #[error(
        "{0:?} is not an origin: write a scheme and a host in ASCII, and perhaps a port, as in https://game.example"
    )]
    Origin(String),
    /// A server that other machines can reach has nothing with which to encrypt its WebSockets.
    #[error(
        "a WebSocket on {0} would not be encrypted: give `Browsers` a `certificate`, or choose `unencrypted_websocket` behind a proxy, or `without_websocket`"
    )]
    #[cfg(not(target_family = "wasm"))]
    UnprotectedWebSocket(SocketAddr),
    /// The client's settings say that its transport is reliable, which QUIC's datagrams are not.
    #[error(
        "this transport can lose packets: take `reliable(true)` off the client's `ConnectionConfig`"
    )]
    NotReliable,
    /// A connection's settings are outside their limits.
    #[error(transparent)]
    Settings(#[from] tickwire_replication::Error),
}

impl fmt::Debug for TransportError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl TransportError {
    pub(crate) fn not_an_address(text: &str) -> Self {
        let cause = "write a host and a port up to 65535, as in localhost:7777 or [::1]:7777";
        Self::Resolve(text.into(), cause.into())
    }

    #[cfg(not(target_family = "wasm"))]
    pub(crate) fn cannot_bind(address: SocketAddr, cause: io::Error) -> Self {
        match cause.kind() {
            io::ErrorKind::AddrInUse => Self::PortInUse(address),
            _ => Self::Socket(address, cause),
        }
    }

    pub(crate) fn certificate(what: &str, cause: impl fmt::Display) -> Self {
        Self::Certificate(format!("{what}: {cause}"))
    }
}
