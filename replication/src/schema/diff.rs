//! What works between two versions of a protocol, for a check before shipping.

use std::fmt;

use super::{
    description::Description,
    matching::{Matching, Purpose},
    mismatch::SchemaMismatch,
};

/// What works and what breaks between two versions, for each way in which they can meet. It prints as the
/// report of `tickwire schema diff`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SchemaDiff {
    /// An old client joins a new server.
    pub old_client: Compatibility,
    /// A new client joins an old server.
    pub old_server: Compatibility,
    /// The new code plays a capture of the old.
    pub old_capture: Compatibility,
}

/// The differences that count when two versions meet in one way.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Compatibility {
    /// A sentence for each difference that is allowed.
    pub works: Vec<String>,
    /// The others. The handshake, or playback, reports the first.
    pub breaks: Vec<SchemaMismatch>,
}

impl Description {
    /// Compares two versions, by the rules of the handshake and of playback.
    pub fn diff(old: &Self, new: &Self) -> SchemaDiff {
        SchemaDiff {
            old_client: Compatibility::of_connection(new, old),
            old_server: Compatibility::of_connection(old, new),
            old_capture: Compatibility::of(old, new, Purpose::Playback),
        }
    }
}

impl Compatibility {
    fn of(writer: &Description, reader: &Description, purpose: Purpose) -> Self {
        let Matching { allowed, mismatches, .. } = Matching::new(writer, reader, purpose);
        Self { works: allowed, breaks: mismatches }
    }

    fn of_connection(server: &Description, client: &Description) -> Self {
        let [own, text] = [server, client].map(ToString::to_string);
        let mut found = Self::of(server, client, Purpose::Connection);
        if own != text && !server.is_of_capture && !client.is_of_capture {
            let text =
                Some(text).filter(|text| text.len() <= Description::limit_for_clients(own.len()));
            found.breaks.splice(..0, server.of_client(&text.unwrap_or_default()).err());
        }
        found
    }
}

impl SchemaDiff {
    /// Whether nothing breaks, in any of the three ways.
    pub fn is_compatible(&self) -> bool {
        self.titled().iter().all(|(_, way)| way.breaks.is_empty())
    }

    fn titled(&self) -> [(&str, &Compatibility); 3] {
        [
            ("An old client with a new server", &self.old_client),
            ("A new client with an old server", &self.old_server),
            ("An old capture with the new code", &self.old_capture),
        ]
    }
}

impl fmt::Display for SchemaDiff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, (title, Compatibility { works, breaks })) in
            self.titled().into_iter().enumerate()
        {
            let gap = if index > 0 { "\n" } else { "" };
            writeln!(f, "{gap}{title}: {}", if breaks.is_empty() { "works" } else { "BREAKS" })?;
            breaks.iter().try_for_each(|mismatch| writeln!(f, "  breaks  {mismatch}"))?;
            works.iter().try_for_each(|sentence| writeln!(f, "  works   {sentence}"))?;
        }
        Ok(())
    }
}
