use std::{io, net::SocketAddr, path::PathBuf};

/// Why a transport, an identity or a trust could not be set up.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TransportError {
    /// Another socket has the port.
    #[error("cannot listen on {0}: the port is in use; stop what has it, or choose another")]
    PortInUse(SocketAddr),
    /// The system gave no socket, as for an address that is not this machine's.
    #[error("cannot open a UDP socket on {0}: {1}")]
    Socket(SocketAddr, io::Error),
    /// No server can have this address.
    #[error("cannot connect to {0}: a server's address needs a host and a port")]
    NoSuchAddress(SocketAddr),
    /// An identity's file could not be read or written, or holds no identity.
    #[error("{path}: {1}", path = .0.display())]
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
    /// A connection's settings are outside their limits.
    #[error(transparent)]
    Settings(#[from] tickwire_replication::Error),
}

impl TransportError {
    pub(crate) fn certificate(what: &str, cause: impl std::fmt::Display) -> Self {
        Self::Certificate(format!("{what}: {cause}"))
    }
}
