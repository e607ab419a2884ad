//! Which certificate a server shows to which peer, and the renewal of those for browsers.
//!
//! A browser takes a certificate by its hash only if that is valid now, and for at most two weeks in all.
//! A native client's pin should last for ever. So the two are shown different certificates.

use std::{
    sync::{Arc, PoisonError, RwLock},
    time::{Duration, SystemTime},
};

use rustls::{
    server::{ClientHello, ResolvesServerCert},
    sign::CertifiedKey,
};

use crate::{error::TransportError, hash::CertificateHash, identity::Identity, tls::APPLICATION};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// A self-signed certificate is announced for this long, and then shown for this long.
const PERIOD: Duration = DAY.saturating_mul(5);

/// It is valid for this long before and after those two periods, since players' clocks are not exact.
const CLOCK_SLACK: Duration = DAY;

/// Chooses the certificate for a handshake, by the protocol that the peer asks for.
#[derive(Debug)]
pub(super) struct Resolver {
    native: Arc<CertifiedKey>,
    /// Nothing if browsers are not let in.
    browsers: RwLock<Option<Arc<CertifiedKey>>>,
}

impl ResolvesServerCert for Resolver {
    fn resolve(&self, hello: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        let is_native = hello.alpn().is_some_and(|mut names| names.any(|name| name == APPLICATION));
        let browsers = self.browsers.read().unwrap_or_else(PoisonError::into_inner);
        Some(browsers.as_ref().filter(|_| !is_native).unwrap_or(&self.native).clone())
    }
}

/// The self-signed certificate that browsers are shown, and the one that follows it.
struct SelfSigned {
    current: Identity,
    next: Identity,
    /// When `next` was made.
    renewed: SystemTime,
}

impl SelfSigned {
    /// Without a `current` certificate, it makes one.
    fn new(current: Option<Identity>, now: SystemTime) -> Result<Self, TransportError> {
        let generate =
            || Identity::self_signed(Some(now - CLOCK_SLACK..now + 2 * PERIOD + CLOCK_SLACK));
        Ok(Self { current: current.map_or_else(generate, Ok)?, next: generate()?, renewed: now })
    }

    /// What replaces these two, if they are due.
    fn renewed(&self, now: SystemTime) -> Option<Result<Self, TransportError>> {
        // A clock may be set back, and a machine may sleep through a renewal.
        let age = (now + CLOCK_SLACK / 2).duration_since(self.renewed).unwrap_or(Duration::MAX);
        let age = age.saturating_sub(CLOCK_SLACK / 2);
        let is_next_usable = age < PERIOD + CLOCK_SLACK / 2;
        (age >= PERIOD).then(|| Self::new(is_next_usable.then(|| self.next.clone()), now))
    }
}

pub(super) struct Certificates {
    pub resolver: Arc<Resolver>,
    pub native_hash: CertificateHash,
    self_signed: Option<SelfSigned>,
}

impl Certificates {
    pub fn new(native: &Identity) -> Self {
        let resolver = Resolver { native: native.key.clone(), browsers: RwLock::new(None) };
        Self { resolver: Arc::new(resolver), native_hash: native.hash(), self_signed: None }
    }

    /// Shows browsers this chain from now on, or without one, self-signed certificates.
    pub fn show_browsers(&mut self, chain: Option<&Identity>) -> Result<(), TransportError> {
        match chain {
            Some(chain) => self.show_chain(chain),
            None => self.show_self_signed(SelfSigned::new(None, SystemTime::now())?),
        }
        Ok(())
    }

    pub fn show_chain(&mut self, chain: &Identity) {
        *self.resolver.browsers.write().unwrap_or_else(PoisonError::into_inner) =
            Some(chain.key.clone());
        self.self_signed = None;
    }

    fn show_self_signed(&mut self, certificates: SelfSigned) {
        self.show_chain(&certificates.current);
        self.self_signed = Some(certificates);
    }

    /// Replaces self-signed certificates that are due. It goes by the system's clock, as browsers do.
    pub fn renew(&mut self, now: SystemTime) {
        match self.self_signed.as_ref().and_then(|certificates| certificates.renewed(now)) {
            Some(Ok(renewed)) => self.show_self_signed(renewed),
            Some(Err(error)) => {
                tracing::error!(%error, "cannot renew the certificate for browsers")
            }
            None => {}
        }
    }

    pub fn browser_hashes(&self) -> Vec<CertificateHash> {
        self.self_signed.iter().flat_map(|both| [both.current.hash(), both.next.hash()]).collect()
    }
}

#[cfg(test)]
mod tests {
    use rustls::{
        RootCertStore, client::verify_server_cert_signed_by_trust_anchor, pki_types::UnixTime,
        server::ParsedCertificate,
    };

    use super::*;
    use crate::tls::provider;

    fn shown(certificates: &Certificates) -> Arc<CertifiedKey> {
        certificates.resolver.browsers.read().unwrap().clone().unwrap()
    }

    fn is_valid(key: &CertifiedKey, time: SystemTime) -> bool {
        let mut roots = RootCertStore::empty();
        roots.add(key.cert[0].clone()).unwrap();
        let time = UnixTime::since_unix_epoch(time.duration_since(SystemTime::UNIX_EPOCH).unwrap());
        let parsed = ParsedCertificate::try_from(&key.cert[0]).unwrap();
        let algorithms = provider().signature_verification_algorithms.all;
        verify_server_cert_signed_by_trust_anchor(&parsed, &roots, &[], time, algorithms).is_ok()
    }

    fn self_signed() -> Certificates {
        let mut certificates = Certificates::new(&Identity::generate().unwrap());
        certificates.show_browsers(None).unwrap();
        certificates
    }

    #[test]
    fn the_certificate_shown_is_always_valid_short_lived_and_announced_five_days_before() {
        let (mut certificates, start) = (self_signed(), SystemTime::now());
        let mut announced = Vec::new();
        for quarter_day in 0..4 * 40 {
            let now = start + DAY * quarter_day / 4;
            certificates.renew(now);
            announced.push(certificates.browser_hashes());

            let key = shown(&certificates);
            assert!(is_valid(&key, now - DAY / 2) && is_valid(&key, now + DAY / 2));
            assert!(
                (0..=14).any(|day| !is_valid(&key, now - DAY * day)
                    && !is_valid(&key, now + DAY * (14 - day)))
            );
            let five_days_ago = &announced[announced.len().saturating_sub(4 * 5 + 1)];
            assert!(five_days_ago.contains(&CertificateHash::of(&key.cert[0])));
        }
    }

    #[test]
    fn a_clock_that_jumps_either_way_gets_a_valid_certificate() {
        let (mut certificates, start) = (self_signed(), SystemTime::now());
        for now in [start + DAY * 9, start + DAY * 13, start + DAY * 90, start] {
            certificates.renew(now);
            assert!(is_valid(&shown(&certificates), now));
        }
    }
}
