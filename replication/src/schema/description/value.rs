//! What a description holds, and the checks that every one has passed.

use std::collections::BTreeMap;

use tickwire_codec::mapping::Names;

use crate::{
    base::{
        TickRate,
        limits::{MAX_STREAMS, MAX_TYPES, MAX_VALUE},
    },
    schema::{
        definition::Schema,
        error::{SchemaError, check_count, check_name},
        rpc::{DEFAULT_STREAM, RpcType, StreamConfig},
    },
};

/// All of a [`Protocol`](crate::Protocol) that another version must know to work with it.
///
/// It prints as a text file that diffs well, and `parse` reads that in every later release. Save it with
/// each version that you ship, and [compare](Self::diff) the next with it:
///
/// ```
/// # use tickwire_replication::{Description, Protocol, Replicate};
/// # #[derive(Replicate, Clone)] struct Door { open: bool }
/// let protocol = Protocol::builder().actor::<Door>().build()?;
/// let saved = protocol.description().to_string();
///
/// let diff = Description::diff(&saved.parse()?, protocol.description());
/// assert!(diff.is_compatible(), "{diff}");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Description {
    pub(in crate::schema) tick_rate: TickRate,
    /// The settings that both ends must share word for word, by name: the smoothing, and the sections'.
    pub(in crate::schema) settings: BTreeMap<String, String>,
    /// These three lists are sorted by name, which is how packets and captures number them.
    pub(in crate::schema) schemas: Vec<Schema>,
    pub(in crate::schema) rpcs: Vec<RpcType>,
    pub(in crate::schema) streams: Vec<StreamConfig>,
    /// By a type's name.
    pub(in crate::schema) type_settings: BTreeMap<String, TypeSettings>,
    /// A capture's has no settings, no RPCs that go to the server alone, and no configuration of the others.
    pub(in crate::schema) is_of_capture: bool,
}

/// What a description has of a type beside its schema.
#[derive(Clone, Debug, Default, PartialEq)]
pub(in crate::schema) struct TypeSettings {
    /// Its own smoothing, in words.
    pub smoothing: Option<String>,
    /// The names of the types of its static subobjects.
    pub subobjects: Vec<String>,
}

impl Description {
    /// Sorts and checks the lists, and finds each RPC's stream.
    pub(in crate::schema) fn new(
        tick_rate: f64,
        schemas: Vec<Schema>,
        rpcs: Vec<RpcType>,
        streams: Vec<StreamConfig>,
    ) -> Result<Self, SchemaError> {
        let tick_rate = TickRate::new(tick_rate).ok_or_else(|| {
            SchemaError::of_protocol(format!("a tick rate of {tick_rate} is outside 1..=1000"))
        })?;
        let schemas =
            Self::sorted(schemas, "types", MAX_TYPES, |it| it.declarations().names.clone())?;
        let streams = sorted_streams(streams)?;
        let rpcs = sorted_rpcs(rpcs, &streams)?;
        let (settings, type_settings, is_of_capture) = Default::default();
        Ok(Self { tick_rate, settings, schemas, rpcs, streams, type_settings, is_of_capture })
    }

    pub(crate) fn of_capture(
        tick_rate: f64,
        schemas: Vec<Schema>,
        rpcs: Vec<RpcType>,
    ) -> Result<Self, SchemaError> {
        Ok(Self { is_of_capture: true, ..Self::new(tick_rate, schemas, rpcs, Vec::new())? })
    }

    /// The replicated types, sorted by name.
    pub fn schemas(&self) -> &[Schema] {
        &self.schemas
    }

    /// Checks the count and the names of `items`, and sorts them by name.
    pub(in crate::schema) fn sorted<T>(
        mut items: Vec<T>,
        what: &str,
        limit: usize,
        names_of: impl Fn(&T) -> Names,
    ) -> Result<Vec<T>, SchemaError> {
        check_count(items.len(), what, limit).map_err(SchemaError::of_protocol)?;
        let names: Vec<_> = items.iter().map(&names_of).collect();
        for name in names.iter().flat_map(Names::all) {
            check_name(name).map_err(|problem| SchemaError::new(name, problem))?;
        }
        if let Some(name) = Names::repeated(&names) {
            let problem = format!("two {what} have this name; give one another `name`");
            return Err(SchemaError::new(name, problem));
        }
        items.sort_by_cached_key(|item| names_of(item).name);
        Ok(items)
    }

    /// The index of the type with this name.
    pub(in crate::schema) fn find(&self, name: &str) -> Option<usize> {
        self.schemas.binary_search_by(|schema| schema.name().cmp(name)).ok()
    }
}

/// Adds the default stream if it is missing.
fn sorted_streams(mut streams: Vec<StreamConfig>) -> Result<Vec<StreamConfig>, SchemaError> {
    if streams.iter().all(|stream| stream.name != DEFAULT_STREAM) {
        streams.push(StreamConfig::new(DEFAULT_STREAM));
    }
    match streams.iter().find(|stream| stream.share == 0) {
        Some(stream) => Err(SchemaError::new(&stream.name, "a stream's share is at least 1")),
        None => {
            Description::sorted(streams, "streams", MAX_STREAMS, |it| Names::new(&it.name, &[]))
        }
    }
}

fn sorted_rpcs(
    mut rpcs: Vec<RpcType>,
    streams: &[StreamConfig],
) -> Result<Vec<RpcType>, SchemaError> {
    for RpcType { name, config, stream, layout, .. } in &mut rpcs {
        let found = streams.iter().position(|stream| stream.name == config.stream);
        *stream = found.ok_or_else(|| {
            SchemaError::new(name, format!("there is no stream `{}`", config.stream))
        })?;
        if config.direction.is_none() {
            let problem = "say who may send it, with `RpcConfig::direction` (see CHANGELOG.md)";
            return Err(SchemaError::new(name, problem));
        }
        if config.max_size > MAX_VALUE {
            let problem = format!("a size of {} is more than {MAX_VALUE}", config.max_size);
            return Err(SchemaError::new(name, problem));
        }
        layout.check_defaults().map_err(|problem| SchemaError::new(name, problem))?;
    }
    Description::sorted(rpcs, "RPCs", MAX_TYPES, RpcType::names)
}
