//! Reasons for a disconnect, to and from QUIC's closes.
//!
//! A refusal, a kick and a mismatch travel in tickwire's own goodbye, which is acknowledged. These
//! are the ones that cannot.

use quinn_proto::{ConnectionError, Side, TransportErrorCode};
use tickwire_replication::DisconnectReason;

/// The code in a close. A number keeps its meaning for good.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Close {
    Dropped = 0,
    TimedOut = 1,
    ServerFull = 2,
    ShutDown = 3,
}

impl From<Close> for DisconnectReason {
    fn from(close: Close) -> Self {
        match close {
            Close::Dropped => Self::TransportClosed,
            Close::TimedOut => Self::TimedOut,
            Close::ServerFull => Self::ServerFull,
            Close::ShutDown => Self::ShutDown,
        }
    }
}

/// TLS's alerts about a certificate or its signature.
const CERTIFICATE_ALERTS: [u8; 7] = [42, 43, 44, 45, 46, 48, 51];

/// What the game on `side` is told of a connection that QUIC has lost.
pub(crate) fn reason(error: &ConnectionError, side: Side, was_connected: bool) -> DisconnectReason {
    let refuses_certificate =
        |code| CERTIFICATE_ALERTS.map(TransportErrorCode::crypto).contains(&code);
    match error {
        ConnectionError::ApplicationClosed(close) => {
            let believed: &[Close] = match side {
                Side::Client => &[Close::TimedOut, Close::ServerFull, Close::ShutDown],
                Side::Server => &[Close::TimedOut],
            };
            let known =
                believed.iter().find(|&&known| known as u64 == close.error_code.into_inner());
            known.copied().unwrap_or(Close::Dropped).into()
        }
        ConnectionError::TimedOut => DisconnectReason::TimedOut,
        _ if was_connected => DisconnectReason::TransportClosed,
        ConnectionError::ConnectionClosed(close)
            if side.is_server() && refuses_certificate(close.error_code) =>
        {
            DisconnectReason::Untrusted("the client refused its certificate".into())
        }
        // The text may be a stranger's, and will be printed.
        _ => DisconnectReason::HandshakeFailed(
            error
                .to_string()
                .chars()
                .filter(|character| !character.is_control())
                .take(200)
                .collect(),
        ),
    }
}
