//! Who takes part, and under which name.

mod tickwire;

use ::tickwire::ConnectionConfig;
use anyhow::{Result, ensure};

use self::tickwire::{Bodies, Tickwire};
use crate::{ends::Contestant, load::body::Body};

pub struct Entry<S> {
    pub name: &'static str,
    /// Whether it is another library than tickwire.
    pub is_peer: bool,
    pub contestant: Box<dyn Contestant<S>>,
}

/// Each of these is a row in every table. The first is tickwire as it comes.
fn tickwire_connections() -> Vec<(&'static str, ConnectionConfig)> {
    vec![("tickwire", ConnectionConfig::new())]
}

pub fn for_scenes() -> Vec<Entry<Body>> {
    let entry = |(name, connection)| Entry {
        name,
        is_peer: false,
        contestant: Box::new(Tickwire { model: Bodies, connection }),
    };
    tickwire_connections().into_iter().map(entry).collect()
}

/// The entries with these names, or all of them if there are no names.
pub fn choose<S>(mut entries: Vec<Entry<S>>, names: &[String]) -> Result<Vec<Entry<S>>> {
    let known: Vec<_> = entries.iter().map(|entry| entry.name).collect();
    for name in names {
        ensure!(known.contains(&&**name), "`{name}` is none of {}", known.join(", "));
    }
    entries.retain(|entry| names.is_empty() || names.iter().any(|name| name == entry.name));
    Ok(entries)
}
