use std::{any::TypeId, sync::Arc};

use foldhash::HashMap;
use tickwire_codec::Wire;

use super::{
    definition::{Schema, SchemaBuilder, SchemaError, check_name},
    description::Description,
    protocol::{Agreement, Protocol, StaticSubobject, TypeIndex},
    rpc::{DEFAULT_STREAM, Direction, RpcConfig, RpcIndex, RpcType, StreamConfig},
    section::Section,
    section_type::SectionType,
    smoothing::Smoothing,
    state::{DynState, Replicate},
};
use crate::base::{
    TickRate,
    limits::{MAX_DESCRIPTION, MAX_SECTIONS, MAX_STREAMS, MAX_SUBOBJECTS, MAX_TYPES, MAX_VALUE},
};

/// The holder's type, the subobject's type, and how to make the subobject.
type Attachment = (TypeId, TypeId, fn() -> Box<dyn DynState>);

/// Collects the parts of a [`Protocol`], in any order.
#[derive(Clone, Debug)]
#[must_use]
pub struct ProtocolBuilder {
    tick_rate: f64,
    smoothing: Smoothing,
    types: Vec<(Result<Schema, SchemaError>, Option<TypeId>)>,
    attachments: Vec<Attachment>,
    rpcs: Vec<RpcType>,
    streams: Vec<StreamConfig>,
    sections: Vec<SectionType>,
}

impl ProtocolBuilder {
    pub(super) fn new() -> Self {
        let (types, attachments, rpcs, streams, sections) = Default::default();
        Self {
            tick_rate: 30.0,
            smoothing: Smoothing::new(),
            types,
            attachments,
            rpcs,
            streams,
            sections,
        }
    }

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
            self.types.push((SchemaBuilder::of::<T>().build(), Some(TypeId::of::<T>())));
        }
        self
    }

    /// Adds a derived type that is drawn in a way of its own.
    pub fn actor_with<T: Replicate>(mut self, smoothing: Smoothing) -> Self {
        self.types.retain(|(_, rust_type)| *rust_type != Some(TypeId::of::<T>()));
        self.types
            .push((SchemaBuilder::of::<T>().smoothing(smoothing).build(), Some(TypeId::of::<T>())));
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

    /// Adds a type of call that goes in `direction`, with the [default settings](RpcConfig::new).
    pub fn rpc<T: Wire + 'static>(self, direction: Direction) -> Self {
        self.rpc_with::<T>(RpcConfig::new().direction(direction))
    }

    /// Adds a type of call. `config` must have a [`direction`](RpcConfig::direction).
    pub fn rpc_with<T: Wire + 'static>(mut self, config: RpcConfig) -> Self {
        self.rpcs.push(RpcType::of::<T>(config));
        self
    }

    /// Adds a stream for calls to name.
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
        self.sections.push(SectionType::new(name.into(), format.into(), on_server, on_client));
        self
    }

    /// Checks every part.
    pub fn build(self) -> Result<Protocol, SchemaError> {
        let tick_rate = TickRate::new(self.tick_rate).ok_or_else(|| {
            refusal(format!("a tick rate of {} is outside 1..=1000", self.tick_rate))
        })?;
        self.smoothing.check().map_err(refusal)?;
        let built = self.types.into_iter().map(|(schema, rust_type)| Ok((schema?, rust_type)));
        let types = sorted(
            built.collect::<Result<_, SchemaError>>()?,
            "types",
            MAX_TYPES,
            |(schema, _)| schema.name(),
        )?;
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
            return Err(refusal("one Rust type is added as two calls".into()));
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
        for (schema, subobjects) in
            schemas.iter().zip(&subobjects).filter(|(_, subobjects)| !subobjects.is_empty())
        {
            let names: Vec<_> =
                subobjects.iter().map(|(kind, _)| schemas[kind.get()].name()).collect();
            settings.push((
                format!("the set of static subobjects of {}", schema.name()),
                names.join(", "),
            ));
        }
        let description = Description::new(&settings, &schemas, &rpcs);
        if description.text().len() > MAX_DESCRIPTION {
            return Err(refusal(format!("its description is longer than {MAX_DESCRIPTION} bytes")));
        }

        Ok(Protocol(Arc::new(Agreement {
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

fn refusal(problem: String) -> SchemaError {
    SchemaError::new("the protocol", problem)
}

/// Sorts things by name, so that both ends number them alike.
fn sorted<T>(
    mut things: Vec<T>,
    what: &str,
    limit: usize,
    name: impl Fn(&T) -> &str,
) -> Result<Vec<T>, SchemaError> {
    if things.len() > limit {
        return Err(refusal(format!("{} {what} are more than {limit}", things.len())));
    }
    things.iter().try_for_each(|thing| {
        check_name(name(thing)).map_err(|problem| SchemaError::new(name(thing), problem))
    })?;
    things.sort_by(|a, b| name(a).cmp(name(b)));
    match things.windows(2).find(|pair| name(&pair[0]) == name(&pair[1])) {
        Some(pair) => Err(SchemaError::new(
            name(&pair[0]),
            format!("two {what} have this name; give one another `name`"),
        )),
        None => Ok(things),
    }
}

fn streams(mut streams: Vec<StreamConfig>) -> Result<Vec<StreamConfig>, SchemaError> {
    if streams.iter().all(|stream| stream.name != DEFAULT_STREAM) {
        streams.push(StreamConfig::new(DEFAULT_STREAM));
    }
    match streams.iter().find(|stream| stream.share == 0) {
        Some(stream) => Err(SchemaError::new(&stream.name, "a stream's share is at least 1")),
        None => sorted(streams, "streams", MAX_STREAMS, |stream| &stream.name),
    }
}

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
            return Err(SchemaError::new(
                name,
                format!("a size of {} is more than {MAX_VALUE}", config.max_size),
            ));
        }
    }
    sorted(rpcs, "calls", MAX_TYPES, |rpc| &rpc.name)
}

fn static_subobjects(
    attachments: &[Attachment],
    indices: &HashMap<TypeId, TypeIndex>,
    schemas: &[Schema],
) -> Result<Vec<Vec<StaticSubobject>>, SchemaError> {
    let mut subobjects: Vec<Vec<StaticSubobject>> = vec![Vec::new(); schemas.len()];
    for (holder, held, make) in attachments {
        subobjects[indices[holder].get()].push((indices[held], *make));
    }
    subobjects.iter_mut().for_each(|held| held.sort_by_key(|(kind, _)| kind.0));
    for (index, schema) in schemas.iter().enumerate() {
        let mut nested = vec![index];
        let mut count = 0;
        while let Some(holder) = nested.pop() {
            nested.extend(subobjects[holder].iter().map(|(kind, _)| kind.get()));
            count += subobjects[holder].len();
            if count > MAX_SUBOBJECTS {
                return Err(SchemaError::new(
                    schema.name(),
                    format!("it holds itself, or more than {MAX_SUBOBJECTS} subobjects"),
                ));
            }
        }
    }
    Ok(subobjects)
}
