//! Reasons for a disconnect, to and from QUIC's closes.
//!
//! A refusal, a kick and a mismatch travel in tickwire's own goodbye, which is acknowledged. The
//! reasons here arise below tickwire, so they travel as the error code of QUIC's close.

use quinn_proto::{ConnectionError, Side, TransportErrorCode};
use tickwire_replication::DisconnectReason;

/// The application error code in QUIC's close. A number must keep its meaning in every version.
#[derive(Clone, Copy, Debug)]
pub(crate) enum CloseCode {
    Dropped = 0,
    TimedOut = 1,
    ServerFull = 2,
    ShutDown = 3,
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

/// TLS's alerts about a certificate or its signature.
const CERTIFICATE_ALERTS: [u8; 7] = [42, 43, 44, 45, 46, 48, 51];

/// The reason that the game on `side` is given for a connection that QUIC has lost.
pub(crate) fn reason(error: &ConnectionError, side: Side, was_connected: bool) -> DisconnectReason {
    let refuses_certificate =
        |code| CERTIFICATE_ALERTS.map(TransportErrorCode::crypto).contains(&code);
    match error {
        ConnectionError::ApplicationClosed(close) => {
            let plausible: &[CloseCode] = match side {
                Side::Client => &[CloseCode::TimedOut, CloseCode::ServerFull, CloseCode::ShutDown],
                Side::Server => &[CloseCode::TimedOut],
            };
            let known =
                plausible.iter().find(|&&known| known as u64 == close.error_code.into_inner());
            known.copied().unwrap_or(CloseCode::Dropped).into()
        }
        ConnectionError::TimedOut => DisconnectReason::TimedOut,
        _ if was_connected => DisconnectReason::TransportClosed,
        ConnectionError::ConnectionClosed(close)
            if side.is_server() && refuses_certificate(close.error_code) =>
        {
            DisconnectReason::Untrusted("the client refused its certificate".into())
        }
        // The text may come from an unverified peer and will be printed, so it is cleaned and cut.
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
