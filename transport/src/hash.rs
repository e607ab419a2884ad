use std::{fmt, str::FromStr};

use hex::FromHex;

use crate::error::TransportError;

/// The SHA-256 of a certificate, by which a client can [pin](crate::Trust::pinned) its server. It is
/// no secret.
///
/// It prints as 64 hexadecimal digits. It parses from those in either case, also with the colons
/// that `openssl x509 -fingerprint -sha256` puts between them.
///
/// ```
/// use tickwire_transport::{CertificateHash, Identity};
///
/// let hash = Identity::generate()?.hash();
/// assert_eq!(hash.to_string().parse::<CertificateHash>()?, hash);
/// # Ok::<(), tickwire_transport::TransportError>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct CertificateHash([u8; 32]);

impl CertificateHash {
    #[cfg(not(target_family = "wasm"))]
    pub(crate) fn of(certificate: &[u8]) -> Self {
        let hash = aws_lc_rs::digest::digest(&aws_lc_rs::digest::SHA256, certificate);
        Self(std::array::from_fn(|at| hash.as_ref()[at]))
    }

    /// The hash with these bytes.
    pub const fn from_bytes(bytes: [u8; 32]) -> Self {
        Self(bytes)
    }

    /// The hash as bytes.
    pub const fn to_bytes(self) -> [u8; 32] {
        self.0
    }
}

impl fmt::Display for CertificateHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

impl fmt::Debug for CertificateHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "CertificateHash({self})")
    }
}

impl FromStr for CertificateHash {
    type Err = TransportError;

    fn from_str(text: &str) -> Result<Self, TransportError> {
        let digits = text.trim().replace(':', "");
        FromHex::from_hex(&digits).map(Self).map_err(|_| {
            TransportError::Hash(match digits.chars().find(|c| !c.is_ascii_hexdigit()) {
                Some(character) => format!("has a {character:?}"),
                None => format!("has {}", digits.len()),
            })
        })
    }
}
