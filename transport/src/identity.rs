//! A server's certificate and key.

use std::{
    fmt,
    fs::{self, File, OpenOptions},
    io::{self, Read, Write},
    ops::Range,
    path::Path,
    sync::Arc,
    time::SystemTime,
};

use rcgen::{CertificateParams, KeyPair, PKCS_ECDSA_P256_SHA256};
use rustls::{
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    sign::CertifiedKey,
};

use crate::{
    error::TransportError, hash::CertificateHash, limits::MAX_IDENTITY_FILE, tls::provider,
};

/// A server's certificate chain and private key.
///
/// ```
/// use tickwire_transport::Identity;
///
/// let identity = Identity::generate()?;
/// let saved = identity.to_pem();
/// assert_eq!(Identity::from_pem(saved, saved)?.hash(), identity.hash());
/// # Ok::<(), tickwire_transport::TransportError>(())
/// ```
#[derive(Clone)]
pub struct Identity {
    pem: Arc<str>,
    hash: CertificateHash,
    pub(crate) key: Arc<CertifiedKey>,
}

impl Identity {
    /// A new key with a self-signed certificate, for clients that pin its [hash](Self::hash).
    pub fn generate() -> Result<Self, TransportError> {
        Self::self_signed(None)
    }

    /// Without a time in which it is `valid`, it never expires.
    pub(crate) fn self_signed(valid: Option<Range<SystemTime>>) -> Result<Self, TransportError> {
        let failed = |cause| TransportError::certificate("cannot make a certificate", cause);
        // The server signs in every handshake, and P-256 is far quicker at that than the default.
        // It is also the one kind that every browser takes by its hash.
        let key = KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256).map_err(failed)?;
        let mut params = CertificateParams::new(["localhost".to_owned()]).map_err(failed)?;
        if let Some(valid) = valid {
            (params.not_before, params.not_after) = (valid.start.into(), valid.end.into());
        }
        let certificate = params.self_signed(&key).map_err(failed)?;
        Self::from_pem(&certificate.pem(), &key.serialize_pem())
    }

    /// From a chain of certificates, the server's own first, and its key: ECDSA, Ed25519 or RSA, not
    /// encrypted. If one text holds both, pass it twice.
    pub fn from_pem(chain: &str, key: &str) -> Result<Self, TransportError> {
        let certificates = read_certificates(chain)?;
        let hash = CertificateHash::of(&certificates[0]);
        let private = PrivateKeyDer::from_pem_slice(pem_bytes(key))
            .map_err(|cause| TransportError::certificate("cannot read a private key", cause))?;
        let certified = CertifiedKey::from_der(certificates, private, &provider()).map_err(
            |cause| match cause {
                rustls::Error::InconsistentKeys(_) => TransportError::Certificate(
                    "the key is not that of the first certificate".into(),
                ),
                _ => TransportError::certificate("cannot use the certificate and its key", cause),
            },
        )?;
        let pem = if chain == key {
            chain.into()
        } else {
            format!("{chain}\n{}", key.trim_start_matches('\u{feff}')).into()
        };
        Ok(Self { pem, hash, key: certified.into() })
    }

    /// The identity in a PEM file. If there is no such file, it [generates](Self::generate) one and
    /// writes it there, so that the hash outlives a restart. On Unix only its owner can read the file.
    ///
    /// A file that holds no identity is an error, and is left as it is.
    pub fn load_or_generate(path: impl AsRef<Path>) -> Result<Self, TransportError> {
        let path = path.as_ref();
        let identity = match Self::load(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                let new = Self::generate()?;
                match new.save(path) {
                    // Another process has created the file meanwhile.
                    Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Self::load(path),
                    saved => saved.map(|()| new),
                }
            }
            loaded => loaded,
        };
        identity.map_err(|cause| TransportError::File(path.into(), cause))
    }

    /// The hash of the server's own certificate.
    pub fn hash(&self) -> CertificateHash {
        self.hash
    }

    /// The chain and the private key. Keep this secret.
    pub fn to_pem(&self) -> &str {
        &self.pem
    }

    fn load(path: &Path) -> io::Result<Self> {
        let mut text = String::new();
        File::open(path)?.take(MAX_IDENTITY_FILE + 1).read_to_string(&mut text)?;
        if text.len() as u64 > MAX_IDENTITY_FILE {
            let limit = format!("an identity has at most {MAX_IDENTITY_FILE} bytes");
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, limit));
        }
        Self::from_pem(&text, &text)
            .map_err(|cause| io::Error::new(io::ErrorKind::InvalidData, cause))
    }

    /// Writes a temporary file and then links it, so that the file appears whole and replaces nothing.
    fn save(&self, path: &Path) -> io::Result<()> {
        let temporary = path.with_extension(&self.hash.to_string()[..16]);
        let saved = self.write_new(&temporary).and_then(|()| {
            // Some file systems have no links.
            fs::hard_link(&temporary, path).or_else(|_| self.write_new(path))
        });
        fs::remove_file(&temporary).ok();
        saved
    }

    fn write_new(&self, path: &Path) -> io::Result<()> {
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let mut file = options.write(true).create_new(true).open(path)?;
        file.write_all(self.pem.as_bytes())?;
        file.sync_all()
    }
}

/// Leaves out the key.
impl fmt::Debug for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Identity").field("hash", &self.hash).finish_non_exhaustive()
    }
}

/// Without the byte-order mark that an editor may have added, which would hide the first section.
fn pem_bytes(text: &str) -> &[u8] {
    text.trim_start_matches('\u{feff}').as_bytes()
}

/// The certificates in a PEM text, of which there must be at least one.
pub(crate) fn read_certificates(pem: &str) -> Result<Vec<CertificateDer<'static>>, TransportError> {
    let certificates = CertificateDer::pem_slice_iter(pem_bytes(pem))
        .collect::<Result<Vec<_>, _>>()
        .map_err(|cause| TransportError::certificate("cannot read a certificate", cause))?;
    if certificates.is_empty() {
        return Err(TransportError::Certificate("the text holds no certificate in PEM".into()));
    }
    Ok(certificates)
}
