//! The reasons for a disconnect that arise below tickwire.
//!
//! A refusal, a kick and a mismatch travel in tickwire's own goodbye, which is acknowledged. The
//! reasons here travel as the code with which QUIC, WebTransport or WebSocket closes.

use tickwire_replication::DisconnectReason;

/// WebSocket leaves the codes from this one on to applications.
pub(crate) const WEBSOCKET_CODES: u16 = 4000;

/// A number must keep its meaning in every version.
#[derive(Clone, Copy, Debug)]
pub(crate) enum CloseCode {
    Dropped = 0,
    TimedOut = 1,
    ServerFull = 2,
    ShutDown = 3,
}

impl CloseCode {
    /// What a server means by closing with this number.
    pub fn from_server(number: u64) -> Self {
        let known = [Self::TimedOut, Self::ServerFull, Self::ShutDown];
        known.into_iter().find(|&code| code as u64 == number).unwrap_or(Self::Dropped)
    }

    /// What a client means by it. A client cannot claim that the server is full, or was shut down.
    pub fn from_client(number: u64) -> Self {
        if number == Self::TimedOut as u64 { Self::TimedOut } else { Self::Dropped }
    }
}

impl From<CloseCode> for DisconnectReason {
    fn from(close: CloseCode) -> Self {
        match close {
            CloseCode::Dropped => Self::TransportClosed,
            CloseCode::TimedOut => Self::TimedOut,
            CloseCode::ServerFull => Self::ServerFull,
            CloseCode::ShutDown => Self::ShutDown,
        }
    }
}

/// The reason for a failed handshake. Its cause may have text from an unverified peer, and will be
/// printed, so it is cleaned and cut.
pub(crate) fn handshake_failed(cause: impl ToString) -> DisconnectReason {
    let cause = cause.to_string();
    let printable = cause.chars().filter(|character| !character.is_control());
    DisconnectReason::HandshakeFailed(printable.take(200).collect())
}
