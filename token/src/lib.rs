//! Lets in only the players whom a game's backend has sent.
//!
//! The backend signs a *join token* with its [`PrivateKey`]. That is a JWT, signed with EdDSA, which names
//! the player, the server and an expiry. The client gives it as its login. The server's [`TokenVerifier`]
//! checks it with [`PublicKeys`] alone, and takes each token once. `docs/transport/tokens.md` is the manual.
//!
//! ```
//! use tickwire_replication::{harness::*, *};
//! use tickwire_token::*;
//!
//! // The backend.
//! let key = PrivateKey::generate()?;
//! let token = key.sign(&Claims::new("ada", "match-7").with("team", "red"))?;
//!
//! // The server.
//! let verifier = TokenVerifier::new("match-7", key.public_keys());
//! let protocol = Protocol::builder().build()?;
//! let server = Server::with_config(&protocol, ServerConfig::new().check_logins(verifier));
//!
//! let mut harness = Harness::new(server, 0);
//! let login = ClientConfig::new().login(token);
//! let peer = harness.join_with(login, ConnectionConfig::new(), Conditions::new())?;
//! let claims = Claims::of(harness.server(), harness.client_id(peer).unwrap()).unwrap();
//! assert_eq!((&*claims.player, &claims.custom["team"]), ("ada", &"red".into()));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod claims;
mod error;
mod keys;
pub mod limits;
mod verifier;

pub use self::{
    claims::Claims,
    error::{KeyError, TokenError},
    keys::{PrivateKey, PublicKeys},
    verifier::TokenVerifier,
};
