//! What a token says.

use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Number, Value};
use tickwire_replication::{ClientId, Server};

use crate::{
    error::TokenError,
    limits::{CLOCK_SKEW, MAX_LIFETIME, MAX_PLAYER},
};

/// How long a new token lasts, unless set.
const DEFAULT_LIFETIME: Duration = Duration::from_secs(5 * 60);

/// What a backend says of a player whom it sends to a server. The player can read it, but not change it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Claims {
    /// Who the player is: the JWT's `sub`.
    #[serde(rename = "sub")]
    pub player: String,
    #[serde(rename = "aud")]
    servers: Servers,
    /// In seconds since 1970.
    #[serde(rename = "exp")]
    expiry: Number,
    #[serde(rename = "nbf", default, skip_serializing_if = "Option::is_none")]
    start: Option<Number>,
    /// The game's own claims, and whatever else the token has.
    #[serde(flatten)]
    pub custom: Map<String, Value>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "`aud` is neither a text nor a list of texts")]
enum Servers {
    One(String),
    List(Vec<String>),
}

impl Claims {
    /// Claims that let `player` into the server with this name, within five minutes from now.
    pub fn new(player: impl Into<String>, server: impl Into<String>) -> Self {
        let (player, servers) = (player.into(), Servers::One(server.into()));
        let claims = Self { player, servers, expiry: 0.into(), start: None, custom: Map::new() };
        claims.expiring_at(SystemTime::now() + DEFAULT_LIFETIME)
    }

    /// The same with another expiry. It limits when the player may join, and not how long it may stay.
    #[must_use]
    pub fn expiring_at(self, time: SystemTime) -> Self {
        Self { expiry: seconds(time).into(), ..self }
    }

    /// The same with a claim of the game's, such as a team.
    #[must_use]
    pub fn with(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.custom.insert(name.into(), value.into());
        self
    }

    /// The claims of the token with which a client has joined. They stay when it resumes.
    pub fn of(server: &Server, client: ClientId) -> Option<&Self> {
        server.credentials(client)?.details.downcast_ref()
    }

    /// The last second in which a server takes the token.
    pub(crate) fn last_second(&self) -> u64 {
        whole_seconds(&self.expiry).saturating_add(CLOCK_SKEW.as_secs())
    }

    /// The server that the token is for. One for several is refused, since it would work once on each.
    pub(crate) fn server(&self) -> Result<&str, TokenError> {
        match &self.servers {
            Servers::One(name) => Ok(name),
            Servers::List(names) if names.len() == 1 => Ok(&names[0]),
            Servers::List(_) => Err(TokenError::BadClaims("`aud` must name one server".into())),
        }
    }

    /// Checks what does not depend on the server, at `now` seconds since 1970.
    pub(crate) fn check(&self, now: u64) -> Result<(), TokenError> {
        let latest_now = now.saturating_add(CLOCK_SKEW.as_secs());
        if !(1..=MAX_PLAYER).contains(&self.player.len()) {
            Err(TokenError::BadPlayer)
        } else if whole_seconds(&self.expiry).saturating_sub(latest_now) > MAX_LIFETIME.as_secs() {
            Err(TokenError::TooLongLived)
        } else if self.start.as_ref().is_some_and(|start| whole_seconds(start) > latest_now) {
            Err(TokenError::NotYetValid)
        } else {
            Ok(())
        }
    }
}

/// A JWT's time may have a fraction.
fn whole_seconds(time: &Number) -> u64 {
    time.as_f64().unwrap_or_default() as u64
}

/// The seconds since 1970.
pub(crate) fn seconds(time: SystemTime) -> u64 {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs()
}
