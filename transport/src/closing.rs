//! The reason for a disconnect, from the error with which QUIC lost the connection.

use quinn_proto::{ConnectionError, Side, TransportErrorCode};
use tickwire_replication::DisconnectReason;

use crate::close_code::{CloseCode, handshake_failed};

/// TLS's alerts about a certificate or its signature.
const CERTIFICATE_ALERTS: [u8; 7] = [42, 43, 44, 45, 46, 48, 51];

/// The reason that the game on `side` is given for a connection that QUIC has lost.
pub(crate) fn reason(error: &ConnectionError, side: Side, was_connected: bool) -> DisconnectReason {
    let refuses_certificate =
        |code| CERTIFICATE_ALERTS.map(TransportErrorCode::crypto).contains(&code);
    match error {
        ConnectionError::ApplicationClosed(close) => match side {
            Side::Client => CloseCode::from_server(close.error_code.into()).into(),
            Side::Server => CloseCode::from_client(close.error_code.into()).into(),
        },
        ConnectionError::TimedOut => DisconnectReason::TimedOut,
        _ if was_connected => DisconnectReason::TransportClosed,
        ConnectionError::ConnectionClosed(close)
            if side.is_server() && refuses_certificate(close.error_code) =>
        {
            DisconnectReason::Untrusted("the client refused its certificate".into())
        }
        _ => handshake_failed(error),
    }
}
