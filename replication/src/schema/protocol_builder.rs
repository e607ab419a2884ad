//! Builds a protocol, and checks its parts against each other.

use std::{any::TypeId, sync::Arc};

use foldhash::HashMap;
use tickwire_codec::Wire;

use super::{
    definition::Schema,
    description::Description,
    dyn_state::DynState,
    error::{SchemaError, check_count, check_name},
    protocol::{Protocol, ProtocolData, StaticSubobject, TypeIndex},
    replicate::{Replicate, schema_of},
    rpc::{DEFAULT_STREAM, Direction, RpcConfig, RpcIndex, RpcType, StreamConfig},
    section::Section,
    section_type::{Factory, SectionType},
    smoothing::Smoothing,
};
use crate::base::{
    TickRate,
    limits::{MAX_DESCRIPTION, MAX_SECTIONS, MAX_STREAMS, MAX_SUBOBJECTS, MAX_TYPES, MAX_VALUE},
};

/// The parent's type, the type of its static subobject, and how to make that.
type Attachment = (TypeId, TypeId, fn() -> Box<dyn DynState>);

/// Collects the parts of a [`Protocol`], in any order.
#[derive(Clone, Debug)]
#[must_use]
pub struct ProtocolBuilder {
    tick_rate: f64,
    smoothing: Smoothing,
    /// Each schema with its Rust type, if it has one.
    pub(super) types: Vec<(Result<Schema, SchemaError>, Option<TypeId>)>,
    attachments: Vec<Attachment>,
    rpcs: Vec<RpcType>,
    streams: Vec<StreamConfig>,
    sections: Vec<SectionType>,
}

impl Protocol {
    /// Starts a protocol of 30 ticks a second, with no types.
    pub fn builder() -> ProtocolBuilder {
        ProtocolBuilder {
            tick_rate: 30.0,
            smoothing: Smoothing::new(),
            types: Vec::new(),
            attachments: Vec::new(),
            rpcs: Vec::new(),
            streams: Vec::new(),
            sections: Vec::new(),
        }
    }
}

impl ProtocolBuilder {
    /// Ticks per second, from 1 to 1,000, kept to three decimals.
    pub fn tick_rate(mut self, per_second: impl Into<f64>) -> Self {
        self.tick_rate = per_second.into();
        self
    }

    /// How the types are drawn that do not say so themselves.
    pub fn smoothing(mut self, smoothing: Smoothing) -> Self {
        self.smoothing = smoothing;
        self
    }

    /// Adds a derived type, for actors and for subobjects. Adding it again changes nothing.
    pub fn actor<T: Replicate>(mut self) -> Self {
        if self.types.iter().all(|(_, rust_type)| *rust_type != Some(TypeId::of::<T>())) {
            self.types.push((schema_of::<T>().build(), Some(TypeId::of::<T>())));
        }
        self
    }

    /// Adds a derived type that is drawn in a way of its own.
    pub fn actor_with<T: Replicate>(mut self, smoothing: Smoothing) -> Self {
        self.types.retain(|(_, rust_type)| *rust_type != Some(TypeId::of::<T>()));
        self.types.push((schema_of::<T>().smoothing(smoothing).build(), Some(TypeId::of::<T>())));
        self
    }

    /// Adds a type that was built at run time.
    pub fn schema(mut self, schema: &Schema) -> Self {
        self.types.push((Ok(schema.clone()), None));
        self
    }

    /// Adds both types, and gives every `T` a static subobject `S`: one that is made with it from
    /// its default value, and lives as long.
    pub fn subobject<T: Replicate, S: Replicate + Default>(mut self) -> Self {
        self.attachments.push((TypeId::of::<T>(), TypeId::of::<S>(), || Box::new(S::default())));
        self.actor::<T>().actor::<S>()
    }

    /// Adds a type of RPC that goes in `direction`, with the [default settings](RpcConfig::new).
    pub fn rpc<T: Wire + 'static>(self, direction: Direction) -> Self {
        self.rpc_with::<T>(RpcConfig::new().direction(direction))
    }

    /// Adds a type of RPC. `config` must have a [`direction`](RpcConfig::direction).
    pub fn rpc_with<T: Wire + 'static>(mut self, config: RpcConfig) -> Self {
        self.rpcs.push(RpcType::of::<T>(config));
        self
    }

    /// Adds a stream, which an [`RpcConfig`] can then name.
    pub fn stream(mut self, config: StreamConfig) -> Self {
        self.streams.push(config);
        self
    }

    /// Adds a [`Section`] to each connection, with the functions that make its two ends. The
    /// handshake compares `format`, which should change whenever the meaning of its bits does.
    /// After its first line, `format` may list settings, a line `name: value` for each. A
    /// [mismatch](crate::SchemaMismatch) then names the setting.
    pub fn section<S: Section, C: Section>(
        mut self,
        name: impl Into<String>,
        format: impl Into<String>,
        on_server: impl Fn() -> S + Send + Sync + 'static,
        on_client: impl Fn() -> C + Send + Sync + 'static,
    ) -> Self {
        let factories: [Factory; 2] =
            [Arc::new(move || Box::new(on_server())), Arc::new(move || Box::new(on_client()))];
        self.sections.push(SectionType { name: name.into(), format: format.into(), factories });
        self
    }

    /// Checks every part.
    pub fn build(self) -> Result<Protocol, SchemaError> {
        let tick_rate = TickRate::new(self.tick_rate).ok_or_else(|| {
            protocol_error(format!("a tick rate of {} is outside 1..=1000", self.tick_rate))
        })?;
        self.smoothing.check().map_err(protocol_error)?;
        let built = self.types.into_iter().map(|(schema, rust_type)| Ok((schema?, rust_type)));
        let built = built.collect::<Result<_, SchemaError>>()?;
        let types = sorted(built, "types", MAX_TYPES, |(schema, _)| schema.name())?;
        let indexed = (0..).map(TypeIndex).zip(&types);
        let by_rust_type =
            indexed.filter_map(|(index, (_, rust_type))| Some(((*rust_type)?, index))).collect();
        let schemas: Vec<_> = types.into_iter().map(|(schema, _)| schema).collect();
        let subobjects = static_subobjects(&self.attachments, &by_rust_type, &schemas)?;
        let streams = streams(self.streams)?;
        let rpcs = rpcs(self.rpcs, &streams)?;
        let rpc_by_rust_type: HashMap<_, _> =
            rpcs.iter().enumerate().map(|(index, rpc)| (rpc.rust_type, RpcIndex(index))).collect();
        if rpc_by_rust_type.len() < rpcs.len() {
            return Err(protocol_error("one Rust type is added as two RPCs".into()));
        }

        let sections = sorted(self.sections, "sections", MAX_SECTIONS, |section| &section.name)?;

        let mut settings = vec![
            ("tick rate".into(), tick_rate.per_second().to_string()),
            ("smoothing".into(), self.smoothing.to_string()),
        ];
        settings.extend(streams.iter().map(|stream| {
            (format!("stream `{}`", stream.name), format!("{} calls a second", stream.rate_limit))
        }));
        settings.extend(sections.iter().flat_map(SectionType::settings));
        for (schema, children) in schemas.iter().zip(&subobjects) {
            let subject = format!("the set of static subobjects of {}", schema.name());
            let names: Vec<_> =
                children.iter().map(|(kind, _)| schemas[kind.get()].name()).collect();
            settings.extend((!names.is_empty()).then(|| (subject, names.join(", "))));
        }
        let description = Description::new(&settings, &schemas, &rpcs);
        if description.text().len() > MAX_DESCRIPTION {
            return Err(protocol_error(format!(
                "its description is longer than {MAX_DESCRIPTION} bytes"
            )));
        }

        Ok(Protocol(Arc::new(ProtocolData {
            tick_rate,
            smoothing: self.smoothing,
            schemas,
            by_rust_type,
            subobjects,
            rpcs,
            rpc_by_rust_type,
            streams,
            sections,
            description,
        })))
    }
}

fn protocol_error(problem: String) -> SchemaError {
    SchemaError::new("the protocol", problem)
}

/// Checks the count and the names of `items`, and sorts them by name so that both ends number them
/// alike.
fn sorted<T>(
    mut items: Vec<T>,
    what: &str,
    limit: usize,
    name: impl Fn(&T) -> &str,
) -> Result<Vec<T>, SchemaError> {
    check_count(items.len(), what, limit).map_err(protocol_error)?;
    for name in items.iter().map(&name) {
        check_name(name).map_err(|problem| SchemaError::new(name, problem))?;
    }
    items.sort_by(|a, b| name(a).cmp(name(b)));
    if let Some(pair) = items.windows(2).find(|pair| name(&pair[0]) == name(&pair[1])) {
        let problem = format!("two {what} have this name; give one another `name`");
        return Err(SchemaError::new(name(&pair[0]), problem));
    }
    Ok(items)
}

/// Adds the default stream if it is missing, and checks and sorts the streams.
fn streams(mut streams: Vec<StreamConfig>) -> Result<Vec<StreamConfig>, SchemaError> {
    if streams.iter().all(|stream| stream.name != DEFAULT_STREAM) {
        streams.push(StreamConfig::new(DEFAULT_STREAM));
    }
    match streams.iter().find(|stream| stream.share == 0) {
        Some(stream) => Err(SchemaError::new(&stream.name, "a stream's share is at least 1")),
        None => sorted(streams, "streams", MAX_STREAMS, |stream| &stream.name),
    }
}

/// Finds each RPC's stream, and checks and sorts the RPCs.
fn rpcs(mut rpcs: Vec<RpcType>, streams: &[StreamConfig]) -> Result<Vec<RpcType>, SchemaError> {
    for RpcType { name, config, stream, .. } in &mut rpcs {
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
    }
    sorted(rpcs, "RPCs", MAX_TYPES, |rpc| &rpc.name)
}

/// Lists the static subobjects of each type, and checks how many each has with the nested ones.
fn static_subobjects(
    attachments: &[Attachment],
    indices: &HashMap<TypeId, TypeIndex>,
    schemas: &[Schema],
) -> Result<Vec<Vec<StaticSubobject>>, SchemaError> {
    let mut subobjects: Vec<Vec<StaticSubobject>> = vec![Vec::new(); schemas.len()];
    for (parent, child, make) in attachments {
        subobjects[indices[parent].get()].push((indices[child], *make));
    }
    subobjects.iter_mut().for_each(|children| children.sort_by_key(|(kind, _)| kind.0));
    for (index, schema) in schemas.iter().enumerate() {
        let mut nested = vec![index];
        let mut count = 0;
        while let Some(parent) = nested.pop() {
            nested.extend(subobjects[parent].iter().map(|(kind, _)| kind.get()));
            count += subobjects[parent].len();
            if count > MAX_SUBOBJECTS {
                let problem = format!("it holds itself, or more than {MAX_SUBOBJECTS} subobjects");
                return Err(SchemaError::new(schema.name(), problem));
            }
        }
    }
    Ok(subobjects)
}
