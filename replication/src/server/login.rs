//! Checking a peer's login before it becomes a client.

use std::any::Any;

/// Decides who may ask to join. [`ServerConfig::check_logins`](crate::ServerConfig::check_logins) takes
/// one. `tickwire::token` has one for signed join tokens, and any function with this signature is one.
pub trait LoginCheck: Send + Sync + 'static {
    /// Who has sent this login, or the reason that the peer is told for its refusal. The bytes are
    /// untrusted. It is called while packets are received, so it must not wait for anything.
    fn check(&self, login: &[u8]) -> Result<Credentials, String>;
}

impl<F: Fn(&[u8]) -> Result<Credentials, String> + Send + Sync + 'static> LoginCheck for F {
    fn check(&self, login: &[u8]) -> Result<Credentials, String> {
        self(login)
    }
}

/// What a [`LoginCheck`] has learned of a client.
#[derive(Debug)]
#[non_exhaustive]
pub struct Credentials {
    /// Who it is. When the game accepts a client, an earlier one of the same player is kicked.
    pub player: String,
    /// Whatever else the check has for the game.
    pub details: Box<dyn Any + Send + Sync>,
}

impl Credentials {
    /// The credentials of a player. `details` may be `()`.
    pub fn new(player: impl Into<String>, details: impl Any + Send + Sync) -> Self {
        Self { player: player.into(), details: Box::new(details) }
    }
}
