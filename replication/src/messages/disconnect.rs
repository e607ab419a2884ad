/// Why a connection ended.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DisconnectReason {
    /// The client said goodbye.
    #[error("the client left")]
    Left,
    /// The game did not accept the login.
    #[error("refused: {0}")]
    Refused(String),
    /// The game sent the client away.
    #[error("kicked: {0}")]
    Kicked(String),
    /// The two ends' protocols differ in a way that is not allowed; the text names it.
    #[error("the protocols differ: {0}")]
    SchemaMismatch(String),
    /// The two ends run versions of tickwire that cannot talk to each other.
    #[error("the server speaks version {server} of the wire protocol, the client {client}")]
    #[non_exhaustive]
    VersionMismatch {
        /// The server's version.
        server: u8,
        /// The client's version.
        client: u8,
    },
    /// The other end was silent, or acknowledged nothing, for longer than the time-out.
    #[error("timed out")]
    TimedOut,
    /// The transport said that the connection is gone.
    #[error("the transport closed the connection")]
    TransportClosed,
    /// The server has as many clients as it allows.
    #[error("the server is full")]
    ServerFull,
    /// The server was shut down.
    #[error("the server was shut down")]
    ShutDown,
    /// The client did not accept the server's certificate; the text says why.
    #[error("the server is not trusted: {0}")]
    Untrusted(String),
    /// The transport could not make a connection, for another cause; the text names it.
    #[error("the handshake failed: {0}")]
    HandshakeFailed(String),
    /// One end did what the protocol does not allow.
    #[error("the protocol was broken: {0}")]
    Violation(String),
}
