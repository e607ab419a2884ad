//! Which web pages may connect.
//!
//! Any page that a player visits can make the browser connect to any address, also on the player's own
//! machine or network. The browser names that page's origin in its request, and the page cannot alter that.

use tickwire_replication::DisconnectReason;
use tungstenite::http::Uri;

use crate::{close_code::handshake_failed, error::TransportError};

#[derive(Clone, Debug)]
pub(super) enum Origins {
    /// Pages that the browser has loaded from its own machine.
    Local,
    /// These, as a browser writes them.
    Listed(Vec<String>),
    Any,
}

impl Origins {
    pub fn allow(&mut self, text: &str) -> Result<(), TransportError> {
        let (origin, _) = parse(text).ok_or_else(|| TransportError::Origin(text.into()))?;
        match self {
            Self::Local => *self = Self::Listed(vec![origin]),
            Self::Listed(listed) => listed.push(origin),
            Self::Any => {}
        }
        Ok(())
    }

    /// Checks the value of a request's `origin` header.
    pub fn check(&self, header: Option<&[u8]>) -> Result<(), DisconnectReason> {
        let text = header.map(String::from_utf8_lossy);
        let is_allowed = match (self, text.as_deref().and_then(parse)) {
            (Self::Any, _) => true,
            (Self::Local, Some((_, host))) => ["localhost", "127.0.0.1", "[::1]"].contains(&&*host),
            (Self::Listed(listed), Some((origin, _))) => listed.contains(&origin),
            (_, None) => false,
        };
        match text {
            _ if is_allowed => Ok(()),
            Some(text) => Err(handshake_failed(format_args!("the origin {text:?} is not allowed"))),
            None => Err(handshake_failed("the request names no origin")),
        }
    }
}

/// An origin as a browser writes it, and its host. Nothing if the text has more than a scheme, a host
/// and a port.
fn parse(text: &str) -> Option<(String, String)> {
    let text = text.trim().to_ascii_lowercase();
    let uri: Uri = text.parse().ok()?;
    let (scheme, host) = (uri.scheme_str()?, uri.host()?);
    let port = uri.port_u16().map(|port| format!(":{port}")).unwrap_or_default();
    let is_plain = text.strip_suffix('/').unwrap_or(&text) == format!("{scheme}://{host}{port}");
    let port =
        if matches!((scheme, &*port), ("http", ":80") | ("https", ":443")) { "" } else { &port };
    (is_plain && !host.contains('*')).then(|| (format!("{scheme}://{host}{port}"), host.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allows(origins: &Origins, header: &str) -> bool {
        origins.check(Some(header.as_bytes())).is_ok()
    }

    #[test]
    fn by_default_only_pages_from_the_browsers_own_machine_are_allowed() {
        for local in ["http://localhost:8080", "https://127.0.0.1", "http://[::1]:1"] {
            assert!(allows(&Origins::Local, local), "{local}");
        }
        for other in
            ["http://localhost.example", "http://localhost@example", "null", "", "localhost"]
        {
            assert!(!allows(&Origins::Local, other), "{other}");
        }
        assert!(Origins::Local.check(None).is_err());
    }

    #[test]
    fn a_listed_origin_matches_however_it_was_typed_and_replaces_the_default() {
        let mut origins = Origins::Local;
        origins.allow(" HTTPS://Game.Example:443/").unwrap();
        assert!(allows(&origins, "https://game.example"));
        for other in ["http://game.example", "https://game.example:444", "http://localhost"] {
            assert!(!allows(&origins, other), "{other}");
        }
    }

    #[test]
    fn a_text_that_no_browser_would_send_as_its_origin_is_refused() {
        for text in
            ["game.example", "https://game.example/play", "https://*.example", "*", "https://a:b"]
        {
            assert!(Origins::Local.allow(text).is_err(), "{text}");
        }
    }
}
