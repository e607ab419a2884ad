//! Why a token is refused, and why a key cannot be used.

use crate::limits::{MAX_KEYS, MAX_LIFETIME, MAX_PLAYER, MAX_TOKEN};

/// Why a token is refused, or cannot be made. A refused client is told this.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TokenError {
    /// The login is empty.
    #[error("this server needs a join token")]
    Missing,
    /// It is longer than a login may be.
    #[error("the token has {0} bytes, and the most is {MAX_TOKEN}")]
    TooLong(usize),
    /// It is not a JWT.
    #[error("the token is not a JWT")]
    Malformed,
    /// Its algorithm is `none`, or its signature is empty.
    #[error("the token is not signed")]
    Unsigned,
    /// Its algorithm, of which this is the start, is not EdDSA.
    #[error("the token's algorithm is {0:?}, and not \"EdDSA\"")]
    WrongAlgorithm(String),
    /// None of the server's keys has signed it as it is.
    #[error("the token has been altered, or is signed with a key that this server lacks")]
    BadSignature,
    /// A claim is missing, or has the wrong type.
    #[error("the token's claims are wrong: {0}")]
    BadClaims(String),
    /// Its `sub` is empty or too long.
    #[error("the token's player must have 1 to {MAX_PLAYER} bytes")]
    BadPlayer,
    /// Its `aud` names another server.
    #[error("the token is for another server")]
    WrongServer,
    /// Its `exp` has passed.
    #[error("the token has expired")]
    Expired,
    /// Its `nbf` has not come.
    #[error("the token is not valid yet")]
    NotYetValid,
    /// Its `exp` is too far ahead, as it is if it counts milliseconds.
    #[error("the token expires in over {} hours; `exp` counts seconds", MAX_LIFETIME.as_secs() / 3600)]
    TooLongLived,
    /// This server has taken it before.
    #[error("the token has been used")]
    Reused,
    /// The server remembers as many tokens as it can.
    #[error("the server has taken too many tokens; try again later")]
    TooManyTokens,
}

impl TokenError {
    /// A fixed word for the kind of error, such as `expired`, for a metric's label.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Missing => "missing",
            Self::TooLong(_) | Self::Malformed => "malformed",
            Self::Unsigned => "unsigned",
            Self::WrongAlgorithm(_) => "wrong_algorithm",
            Self::BadSignature => "bad_signature",
            Self::BadClaims(_) | Self::BadPlayer | Self::TooLongLived => "bad_claims",
            Self::WrongServer => "wrong_server",
            Self::Expired => "expired",
            Self::NotYetValid => "not_yet_valid",
            Self::Reused => "reused",
            Self::TooManyTokens => "too_many_tokens",
        }
    }
}

/// Why a key cannot be read or made.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum KeyError {
    /// The text has no block with this label.
    #[error("there is no `-----BEGIN {0}-----` block")]
    NotFound(&'static str),
    /// A block is damaged.
    #[error("the PEM text is damaged: {0}")]
    Damaged(String),
    /// A key is of another kind, such as RSA.
    #[error("a key is not an Ed25519 key")]
    NotEd25519,
    /// A private key is among the public ones.
    #[error(
        "this has a private key, which only the backend may hold; give the server the public key"
    )]
    Private,
    /// There are several private keys, of which any might be meant.
    #[error("there are {0} private keys; keep one in each file")]
    Several(usize),
    /// There are too many public keys.
    #[error("there are {0} public keys, and the most is {MAX_KEYS}")]
    TooMany(usize),
    /// The system has no randomness to make a key of.
    #[error("a key could not be generated")]
    Generation,
}
