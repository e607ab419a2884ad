//! How a client verifies its server.

use std::sync::{Arc, OnceLock};

use quinn_proto::crypto::rustls::QuicClientConfig;
use rustls::{
    CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
    client::{
        Resumption,
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        verify_server_cert_signed_by_trust_anchor, verify_server_name,
    },
    crypto::{WebPkiSupportedAlgorithms, verify_tls13_signature},
    pki_types::{CertificateDer, ServerName, UnixTime},
    server::ParsedCertificate,
    version::TLS13,
};

use crate::{
    error::TransportError,
    hash::CertificateHash,
    identity::read_certificates,
    tls::{APPLICATION, provider},
};

/// Which servers a client accepts. There is no way to accept any.
///
/// ```
/// use tickwire_transport::Trust;
///
/// let hash = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08".parse()?;
/// let trust = Trust::pinned(hash);
/// # Ok::<(), tickwire_transport::TransportError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Trust(Rule);

#[derive(Clone, Debug)]
enum Rule {
    Pinned(Vec<CertificateHash>),
    Chain(String, Arc<RootCertStore>),
}

impl Trust {
    /// The server that has the certificate with this hash, and its key. The certificate's names and
    /// dates do not count.
    pub fn pinned(hash: CertificateHash) -> Self {
        Self::pinned_any([hash])
    }

    /// The same for any of several, as while one certificate replaces another.
    pub fn pinned_any(hashes: impl IntoIterator<Item = CertificateHash>) -> Self {
        Self(Rule::Pinned(hashes.into_iter().collect()))
    }

    /// A server whose certificate is for `name`, a DNS name or an IP address, is valid by the
    /// system's clock, and has a chain to one of the certificates in `roots_pem`.
    pub fn chain(name: &str, roots_pem: &str) -> Result<Self, TransportError> {
        ServerName::try_from(name).map_err(|_| TransportError::ServerName(name.into()))?;
        let mut roots = RootCertStore::empty();
        // A system's bundle may hold some that are too old to parse.
        roots.add_parsable_certificates(read_certificates(roots_pem)?);
        if roots.is_empty() {
            return Err(TransportError::Certificate("every root certificate is damaged".into()));
        }
        Ok(Self(Rule::Chain(name.into(), roots.into())))
    }

    pub(crate) fn name(&self) -> Option<&str> {
        match &self.0 {
            Rule::Pinned(_) => None,
            Rule::Chain(name, _) => Some(name),
        }
    }
}

/// Checks one connection's server.
#[derive(Debug)]
pub(crate) struct Verifier {
    trust: Trust,
    algorithms: WebPkiSupportedAlgorithms,
    /// Why the server was rejected. It is kept here, since QUIC passes on only a TLS alert and a text
    /// that is not meant for players.
    rejection: OnceLock<String>,
}

impl Verifier {
    pub fn new(trust: Trust) -> Arc<Self> {
        let algorithms = provider().signature_verification_algorithms;
        Arc::new(Self { trust, algorithms, rejection: OnceLock::new() })
    }

    pub fn crypto(self: &Arc<Self>) -> Arc<QuicClientConfig> {
        let mut tls = rustls::ClientConfig::builder_with_provider(provider())
            .with_protocol_versions(&[&TLS13])
            .expect("the provider has TLS 1.3")
            .dangerous()
            .with_custom_certificate_verifier(self.clone())
            .with_no_client_auth();
        tls.alpn_protocols = vec![APPLICATION.into()];
        tls.resumption = Resumption::disabled();
        Arc::new(tls.try_into().expect("the provider has QUIC's first cipher suite"))
    }

    /// Why the server was refused, if it was.
    pub fn rejection(&self) -> Option<&str> {
        self.rejection.get().map(String::as_str)
    }

    fn reject(&self, text: String, error: impl Into<Error>) -> Error {
        self.rejection.get_or_init(|| text);
        error.into()
    }

    fn explain(&self, error: Error) -> Error {
        let text = match &error {
            Error::InvalidCertificate(CertificateError::UnknownIssuer) => {
                "its certificate has no chain to a trusted root".into()
            }
            Error::InvalidCertificate(CertificateError::BadSignature) => {
                "a signature does not match its certificate".into()
            }
            Error::InvalidCertificate(cause) => cause.to_string(),
            _ => error.to_string(),
        };
        self.reject(text, error)
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        match &self.trust.0 {
            Rule::Pinned(pins) => {
                let hash = CertificateHash::of(certificate);
                if !pins.contains(&hash) {
                    let text = format!("its certificate has the hash {hash}, which is not pinned");
                    return Err(self.reject(text, CertificateError::UnknownIssuer));
                }
            }
            Rule::Chain(_, roots) => ParsedCertificate::try_from(certificate)
                .and_then(|parsed| {
                    let algorithms = self.algorithms.all;
                    verify_server_cert_signed_by_trust_anchor(
                        &parsed,
                        roots,
                        intermediates,
                        now,
                        algorithms,
                    )?;
                    verify_server_name(&parsed, name)
                })
                .map_err(|error| self.explain(error))?,
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        _: &[u8],
        _: &CertificateDer<'_>,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        Err(rustls::PeerIncompatible::Tls13RequiredForQuic.into())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
            .map_err(|error| self.explain(error))
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

#[cfg(test)]
mod tests {
    use rustls::{
        pki_types::{PrivateKeyDer, pem::PemObject},
        sign::CertifiedKey,
    };
    use tickwire_replication::{Client, ClientConfig, ClientEvent, Protocol, Server, Time};

    use super::*;
    use crate::{ClientTransport, ConnectConfig, Identity, ListenConfig, ServerTransport};

    /// An identity that shows the certificate of `genuine`, which is public, and signs with a key of
    /// its own.
    fn impostor(genuine: &Identity) -> Identity {
        let mut identity = Identity::generate().unwrap();
        let key = PrivateKeyDer::from_pem_slice(identity.to_pem().as_bytes()).unwrap();
        let key = provider().key_provider.load_private_key(key).unwrap();
        let forged = CertifiedKey::new(read_certificates(genuine.to_pem()).unwrap(), key);
        identity.key = forged.into();
        identity
    }

    #[test]
    fn the_pinned_certificate_without_its_key_is_refused() {
        let (protocol, genuine) =
            (Protocol::builder().build().unwrap(), Identity::generate().unwrap());
        let mut server = Server::new(&protocol);
        let mut listener =
            ServerTransport::bind(&server, ListenConfig::new(&impostor(&genuine))).unwrap();
        let mut client = Client::new(Time::ZERO, &protocol, ClientConfig::new()).unwrap();
        let config = ConnectConfig::new(listener.local_address(), Trust::pinned(genuine.hash()));
        let mut transport = ClientTransport::connect(&mut client, config).unwrap();

        let event = (0..100).map(|tick| Time::from(protocol.duration_of(tick))).find_map(|now| {
            transport.send(now, &mut client);
            listener.receive(now, &mut server);
            listener.send(now, &mut server);
            transport.receive(now, &mut client);
            client.poll_event()
        });
        let Some(ClientEvent::Disconnected { reason, .. }) = event else { panic!("{event:?}") };
        assert_eq!(
            reason.to_string(),
            "the server is not trusted: a signature does not match its certificate"
        );
    }
}
