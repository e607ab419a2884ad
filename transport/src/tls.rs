//! What both ends of a TLS handshake use.

use std::sync::Arc;

use rustls::{
    ServerConfig,
    crypto::{
        CryptoProvider,
        aws_lc_rs::{default_provider, kx_group},
    },
    server::ResolvesServerCert,
    version::TLS13,
};

/// The ALPN name, so that no other QUIC program is taken for a peer.
pub(crate) const APPLICATION: &[u8] = b"tickwire";

/// The ALPN names under WebTransport and under WebSocket.
pub(crate) const HTTP3: &[u8] = b"h3";
pub(crate) const HTTP1: &[u8] = b"http/1.1";

/// A server's TLS for these ALPN names, of which it prefers the first.
pub(crate) fn server_config(
    certificates: Arc<dyn ResolvesServerCert>,
    protocols: &[&[u8]],
) -> ServerConfig {
    let mut tls = ServerConfig::builder_with_provider(provider())
        .with_protocol_versions(&[&TLS13])
        .expect("the provider has TLS 1.3")
        .with_no_client_auth()
        .with_cert_resolver(certificates);
    tls.alpn_protocols = protocols.iter().map(|&name| name.into()).collect();
    tls.send_tls13_tickets = 0;
    tls
}

/// The cryptography for TLS. It is never installed as the process's default, which the game chooses.
pub(crate) fn provider() -> Arc<CryptoProvider> {
    // P-384 is left out because it is slow, and many handshakes at once would delay the tick.
    let kx_groups = vec![kx_group::X25519MLKEM768, kx_group::X25519, kx_group::SECP256R1];
    CryptoProvider { kx_groups, ..default_provider() }.into()
}
