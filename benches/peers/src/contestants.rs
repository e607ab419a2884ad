//! Who takes part, and under which name.

mod tickwire;

use ::tickwire::{Baselines, ConnectionConfig};
use anyhow::{Result, ensure};

use self::tickwire::{Bodies, Model, Records, Tickwire};
use crate::{
    bytes::motion::Values, cli::measure::trace_schema::TraceSchema, ends::Entry, load::body::Body,
    peers, trace::Trace,
};

/// Each of these is a row in every table. The first is tickwire as it comes.
pub fn tickwire_connections() -> Vec<(&'static str, ConnectionConfig)> {
    vec![
        ("tickwire", ConnectionConfig::new()),
        ("tickwire-optimistic", ConnectionConfig::new().baselines(Baselines::Optimistic)),
    ]
}

fn tickwire_entries<M: Model>(model: M) -> impl Iterator<Item = Entry<M::Source>> {
    tickwire_connections().into_iter().map(move |(name, connection)| Entry {
        name,
        is_peer: false,
        contestant: Box::new(Tickwire { model: model.clone(), connection }),
    })
}

pub fn for_scenes() -> Vec<Entry<Body>> {
    tickwire_entries(Bodies).chain(peers::for_scenes()).collect()
}

pub fn for_trace(trace: &Trace, shape: &TraceSchema) -> Result<Vec<Entry<Values>>> {
    let peers = peers::for_trace(trace, shape)?;
    Ok(tickwire_entries(Records(shape.schema.clone())).chain(peers).collect())
}

/// The entries with these names, or all of them if there are no names.
pub fn choose<T>(
    mut entries: Vec<T>,
    names: &[String],
    name_of: fn(&T) -> &'static str,
) -> Result<Vec<T>> {
    let known: Vec<_> = entries.iter().map(name_of).collect();
    for name in names {
        ensure!(known.contains(&&**name), "`{name}` is none of {}", known.join(", "));
    }
    entries.retain(|entry| names.is_empty() || names.iter().any(|name| name == name_of(entry)));
    Ok(entries)
}
