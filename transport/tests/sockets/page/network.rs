//! What the stand-ins for WebTransport and for WebSocket share.

use std::sync::Arc;

use rustls::pki_types::{CertificateDer, pem::PemObject};
use tickwire_replication::Time;
use tickwire_transport::Identity;

pub fn tls_config(chain: &Identity, protocol: &str) -> Arc<rustls::ClientConfig> {
    let mut roots = rustls::RootCertStore::empty();
    roots.add(CertificateDer::from_pem_slice(chain.to_pem().as_bytes()).unwrap()).unwrap();
    #[allow(deprecated, reason = "it is the provider that the crate uses")]
    let provider = rustls::crypto::aws_lc_rs::default_provider();
    let mut tls = rustls::ClientConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_root_certificates(roots)
        .with_no_client_auth();
    tls.alpn_protocols = vec![protocol.into()];
    tls.into()
}

/// What a browser holds for its page.
#[derive(Default)]
pub struct Inbox {
    pub is_open: bool,
    pub packets: Vec<Vec<u8>>,
    /// The code with which the server closed, or the error.
    pub ended: Option<Result<u32, String>>,
}

/// The part of a browser that runs even while the page does not.
pub trait Network {
    fn run(&mut self, now: Time, inbox: &mut Inbox);
    fn send(&mut self, packet: &[u8]);
    fn close(&mut self);
}
