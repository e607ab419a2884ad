//! Ed25519 keys in the PEM files that OpenSSL and JWT libraries read, and signing with one.

use std::{fmt, time::SystemTime};

use aws_lc_rs::signature::{Ed25519KeyPair, KeyPair};
use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, crypto::CryptoProvider};
use pem::{EncodeConfig, LineEnding, Pem};

use crate::{
    claims::{Claims, seconds},
    error::{KeyError, TokenError},
    limits::{MAX_KEYS, MAX_TOKEN},
};

const PRIVATE_LABEL: &str = "PRIVATE KEY";
const PUBLIC_LABEL: &str = "PUBLIC KEY";

/// What comes before the 32 bytes of every Ed25519 public key in a PEM block (RFC 8410).
const PUBLIC_PREFIX: &[u8] = b"\x30\x2a\x30\x05\x06\x03\x2b\x65\x70\x03\x21\x00";

/// The claims that [`Claims`] has fields for.
const RESERVED: [&str; 4] = ["sub", "aud", "exp", "nbf"];

/// The key with which a backend signs tokens. No game server needs it.
#[derive(Clone)]
pub struct PrivateKey {
    pkcs8: Vec<u8>,
    public: Vec<u8>,
}

impl PrivateKey {
    /// A new, random key.
    pub fn generate() -> Result<Self, KeyError> {
        let pkcs8 = Ed25519KeyPair::generate().and_then(|pair| pair.to_pkcs8v1());
        Self::from_pkcs8(pkcs8.map_err(|_| KeyError::Generation)?.as_ref())
    }

    /// Reads the `PRIVATE KEY` block of a PEM file.
    pub fn from_pem(text: impl AsRef<[u8]>) -> Result<Self, KeyError> {
        match &with_label(parse(text)?, PRIVATE_LABEL)?[..] {
            [pkcs8] => Self::from_pkcs8(pkcs8),
            several => Err(KeyError::Several(several.len())),
        }
    }

    /// The key as a PEM file. Keep that secret.
    pub fn to_pem(&self) -> String {
        to_pem(PRIVATE_LABEL, self.pkcs8.clone())
    }

    /// What a server needs to check this key's tokens.
    pub fn public_keys(&self) -> PublicKeys {
        PublicKeys(vec![self.public.clone()])
    }

    /// A token with these claims, and with a random `jti` unless they have one, so that no two are alike.
    /// It fails for claims that no server would take.
    pub fn sign(&self, claims: &Claims) -> Result<String, TokenError> {
        if let Some(name) = RESERVED.into_iter().find(|&name| claims.custom.contains_key(name)) {
            return Err(TokenError::BadClaims(format!("`{name}` cannot be a claim of the game's")));
        }
        claims.check(seconds(SystemTime::now()))?;
        let failed = |error: &dyn fmt::Display| TokenError::BadClaims(error.to_string());
        let (mut claims, mut id) = (claims.clone(), [0; 12]);
        aws_lc_rs::rand::fill(&mut id).map_err(|error| failed(&error))?;
        claims.custom.entry("jti").or_insert(hex::encode(id).into());

        choose_provider();
        let (header, key) = (Header::new(Algorithm::EdDSA), EncodingKey::from_ed_der(&self.pkcs8));
        let token = jsonwebtoken::encode(&header, &claims, &key).map_err(|error| failed(&error))?;
        if token.len() > MAX_TOKEN { Err(TokenError::TooLong(token.len())) } else { Ok(token) }
    }

    fn from_pkcs8(pkcs8: &[u8]) -> Result<Self, KeyError> {
        let pair = Ed25519KeyPair::from_pkcs8(pkcs8).map_err(|_| KeyError::NotEd25519)?;
        Ok(Self { pkcs8: pkcs8.into(), public: pair.public_key().as_ref().into() })
    }
}

/// Leaves out the key.
impl fmt::Debug for PrivateKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PrivateKey").finish_non_exhaustive()
    }
}

/// The keys whose tokens a server takes: one, or during a rotation several.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PublicKeys(Vec<Vec<u8>>);

impl PublicKeys {
    /// Reads every `PUBLIC KEY` block of a PEM file, or of several that are joined. It refuses a text that
    /// also has a private key.
    pub fn from_pem(text: impl AsRef<[u8]>) -> Result<Self, KeyError> {
        let blocks = parse(text)?;
        if blocks.iter().any(|block| block.tag().ends_with(PRIVATE_LABEL)) {
            return Err(KeyError::Private);
        }
        let blocks = with_label(blocks, PUBLIC_LABEL)?;
        if blocks.len() > MAX_KEYS {
            return Err(KeyError::TooMany(blocks.len()));
        }
        let key_of = |block: &Vec<u8>| {
            block.strip_prefix(PUBLIC_PREFIX).filter(|key| key.len() == 32).map(Vec::from)
        };
        blocks.iter().map(key_of).collect::<Option<_>>().map(Self).ok_or(KeyError::NotEd25519)
    }

    /// The keys as a PEM file.
    pub fn to_pem(&self) -> String {
        self.0.iter().map(|key| to_pem(PUBLIC_LABEL, [PUBLIC_PREFIX, key].concat())).collect()
    }

    pub(crate) fn decoding_keys(&self) -> impl Iterator<Item = DecodingKey> {
        choose_provider();
        self.0.iter().map(|key| DecodingKey::from_ed_der(key))
    }
}

/// jsonwebtoken panics if another crate has turned its second provider on, and nobody has chosen.
fn choose_provider() {
    if CryptoProvider::try_get_default().is_none() {
        _ = jsonwebtoken::crypto::aws_lc::DEFAULT_PROVIDER.install_default();
    }
}

fn parse(text: impl AsRef<[u8]>) -> Result<Vec<Pem>, KeyError> {
    let blocks = pem::parse_many(&text).map_err(|error| KeyError::Damaged(error.to_string()))?;
    // The parser passes over a block that has no end.
    let starts = text.as_ref().windows(10).filter(|start| start == b"-----BEGIN").count();
    if starts == blocks.len() {
        Ok(blocks)
    } else {
        Err(KeyError::Damaged("a block has no end".into()))
    }
}

/// The contents of the blocks with a label, of which there must be one at least.
fn with_label(blocks: Vec<Pem>, label: &'static str) -> Result<Vec<Vec<u8>>, KeyError> {
    let found = blocks.into_iter().filter(|block| block.tag() == label).map(Pem::into_contents);
    Some(Vec::from_iter(found)).filter(|found| !found.is_empty()).ok_or(KeyError::NotFound(label))
}

fn to_pem(label: &str, contents: Vec<u8>) -> String {
    pem::encode_config(
        &Pem::new(label, contents),
        EncodeConfig::new().set_line_ending(LineEnding::LF),
    )
}
