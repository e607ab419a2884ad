//! What both ends of a TLS handshake use.

use std::sync::Arc;

use rustls::crypto::{CryptoProvider, ring::kx_group};

/// The ALPN name, so that no other QUIC program is taken for a peer.
pub(crate) const APPLICATION: &[u8] = b"tickwire";

/// The cryptography for TLS. It is never installed as the process's default, which the game chooses.
#[allow(deprecated, reason = "ring has no post-quantum key exchange, but is far lighter to build")]
pub(crate) fn provider() -> Arc<CryptoProvider> {
    // The default puts P-384 first, which ring computes so slowly that many handshakes at once delay
    // the tick.
    let kx_groups = vec![kx_group::X25519, kx_group::SECP256R1];
    CryptoProvider { kx_groups, ..rustls::crypto::ring::default_provider() }.into()
}
