//! A server's check of a token, and its memory of those that it has taken.

use std::{
    collections::BTreeSet,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::SystemTime,
};

use aws_lc_rs::digest::{SHA256, digest};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use jsonwebtoken::{Algorithm, Validation, errors::ErrorKind};
use serde::Deserialize;
use serde_json::Value;
use tickwire_replication::{Credentials, LoginCheck};

use crate::{
    claims::{Claims, seconds},
    error::TokenError,
    keys::PublicKeys,
    limits::{MAX_TOKEN, MAX_USED_TOKENS},
};

/// Checks the tokens for one server. Give it to `ServerConfig::check_logins`, as the
/// [crate's page](crate) shows. Its clones share their keys, and the tokens that have been used.
#[derive(Clone, Debug)]
pub struct TokenVerifier(Arc<Mutex<Shared>>);

#[derive(Debug)]
struct Shared {
    server: String,
    keys: PublicKeys,
    /// The last second of each token that was taken and has not expired, and a hash of what it says.
    used: BTreeSet<(u64, Vec<u8>)>,
    /// The last second of the newest token that has been forgotten. A clock that is set back must not
    /// make that one good again.
    forgotten: u64,
}

impl TokenVerifier {
    /// A verifier for the server with this name. Used tokens are remembered in memory, so give each
    /// process a name of its own.
    pub fn new(server: impl Into<String>, keys: PublicKeys) -> Self {
        let shared = Shared { server: server.into(), keys, used: BTreeSet::new(), forgotten: 0 };
        Self(Arc::new(Mutex::new(shared)))
    }

    /// Changes the keys while the server runs. Players who have joined stay.
    pub fn set_keys(&self, keys: PublicKeys) {
        self.lock().keys = keys;
    }

    /// Checks a token by the system's clock, and uses it up if it is good.
    pub fn redeem(&self, token: impl AsRef<[u8]>) -> Result<Claims, TokenError> {
        self.redeem_at(token, SystemTime::now())
    }

    /// The same at any time.
    pub fn redeem_at(
        &self,
        token: impl AsRef<[u8]>,
        now: SystemTime,
    ) -> Result<Claims, TokenError> {
        let (token, now) = (token.as_ref().trim_ascii(), seconds(now));
        let signed_part = check_form(token)?;
        let shared = &mut *self.lock();
        let claims = read_signed(token, &shared.keys)?;
        claims.check(now)?;
        if claims.server()? != shared.server {
            return Err(TokenError::WrongServer);
        }
        if claims.last_second() < now || claims.last_second() <= shared.forgotten {
            return Err(TokenError::Expired);
        }
        while let Some(&(last_second, _)) = shared.used.first().filter(|(last, _)| *last < now) {
            shared.forgotten = last_second;
            shared.used.pop_first();
        }
        if shared.used.len() >= MAX_USED_TOKENS {
            return Err(TokenError::TooManyTokens);
        }
        let entry = (claims.last_second(), digest(&SHA256, signed_part).as_ref().into());
        shared.used.insert(entry).then_some(claims).ok_or(TokenError::Reused)
    }

    fn lock(&self) -> MutexGuard<'_, Shared> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl LoginCheck for TokenVerifier {
    fn check(&self, login: &[u8]) -> Result<Credentials, String> {
        self.redeem(login).map(Credentials::from).map_err(|error| error.to_string())
    }
}

impl From<Claims> for Credentials {
    fn from(claims: Claims) -> Self {
        Self::new(claims.player.clone(), claims)
    }
}

/// Checks that a token is a signed JWT of the right algorithm, and returns the part that is signed.
/// jsonwebtoken would refuse the same, but calls an algorithm that it does not know bad JSON.
fn check_form(token: &[u8]) -> Result<&[u8], TokenError> {
    #[derive(Deserialize)]
    struct Header {
        alg: String,
    }

    match token.len() {
        0 => return Err(TokenError::Missing),
        length if length > MAX_TOKEN => return Err(TokenError::TooLong(length)),
        _ => {}
    }
    let parts: Vec<_> = token.split(|&byte| byte == b'.').collect();
    let [header, _, signature] = parts[..] else { return Err(TokenError::Malformed) };
    let header = BASE64_URL_SAFE_NO_PAD.decode(header).map_err(|_| TokenError::Malformed)?;
    let Header { alg } = serde_json::from_slice(&header).map_err(|_| TokenError::Malformed)?;
    if alg.eq_ignore_ascii_case("none") || signature.is_empty() {
        Err(TokenError::Unsigned)
    } else if alg != "EdDSA" {
        Err(TokenError::WrongAlgorithm(alg.chars().take(16).collect()))
    } else {
        Ok(&token[..token.len() - signature.len()])
    }
}

/// The claims of a token that one of the keys has signed.
fn read_signed(token: &[u8], keys: &PublicKeys) -> Result<Claims, TokenError> {
    // The claims are checked here, by a clock that a test can set.
    let mut validation = Validation::new(Algorithm::EdDSA);
    (validation.validate_exp, validation.validate_aud) = (false, false);
    validation.required_spec_claims.clear();
    for key in keys.decoding_keys() {
        match jsonwebtoken::decode::<Value>(token, &key, &validation) {
            Ok(token) => {
                return serde_json::from_value(token.claims)
                    .map_err(|error| TokenError::BadClaims(error.to_string()));
            }
            Err(error) if *error.kind() == ErrorKind::InvalidSignature => {}
            Err(_) => return Err(TokenError::Malformed),
        }
    }
    Err(TokenError::BadSignature)
}
