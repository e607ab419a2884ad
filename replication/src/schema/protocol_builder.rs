//! Builds a protocol, and checks its parts against each other.

use std::{any::TypeId, sync::Arc};

use foldhash::{HashMap, HashSet};
use tickwire_codec::{Wire, mapping::Names};

use super::{
    definition::{Schema, SchemaBuilder},
    description::{Description, TypeSettings},
    dyn_state::DynState,
    error::SchemaError,
    protocol::{Protocol, StaticSubobject, TypeIndex},
    replicate::{Replicate, bound_to},
    rpc::{Direction, RpcConfig, RpcType, StreamConfig},
    section::Section,
    section_type::{Factory, SectionType},
    smoothing::Smoothing,
};
use crate::base::limits::{MAX_DESCRIPTION, MAX_SECTIONS, MAX_SUBOBJECTS};

/// The parent's type, the type of its static subobject, and how to make that.
type Attachment = (TypeId, TypeId, fn() -> Box<dyn DynState>);

/// Collects the parts of a [`Protocol`], in any order.
#[derive(Clone, Debug)]
#[must_use]
pub struct ProtocolBuilder {
    tick_rate: f64,
    smoothing: Smoothing,
    /// Each schema with its Rust type, if it has one.
    types: Vec<(Result<Schema, SchemaError>, Option<TypeId>)>,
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
    pub fn actor<T: Replicate>(self) -> Self {
        let is_known = self.types.iter().any(|(_, known)| *known == Some(TypeId::of::<T>()));
        if is_known { self } else { self.actor_as::<T>(T::schema()) }
    }

    /// Adds a derived type that is drawn in a way of its own.
    pub fn actor_with<T: Replicate>(self, smoothing: Smoothing) -> Self {
        self.actor_as::<T>(T::schema().smoothing(smoothing))
    }

    /// Adds a Rust type with a schema that is chosen at run time, such as for a precision that is a setting.
    /// The schema must have the numbers and parts of the type's own, in the same order.
    pub fn actor_as<T: Replicate>(mut self, schema: SchemaBuilder) -> Self {
        self.types.retain(|(_, rust_type)| *rust_type != Some(TypeId::of::<T>()));
        self.types.push((bound_to::<T>(schema).build(), Some(TypeId::of::<T>())));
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
        self.smoothing.check().map_err(SchemaError::of_protocol)?;
        let types = self.types.into_iter().map(|(schema, rust_type)| Ok((schema?, rust_type)));
        let types: Vec<_> = types.collect::<Result<_, SchemaError>>()?;
        let schemas = types.iter().map(|(schema, _)| schema.clone()).collect();
        let mut description = Description::new(self.tick_rate, schemas, self.rpcs, self.streams)?;
        let (schemas, rpcs) = (&description.schemas, &description.rpcs);
        if HashSet::from_iter(rpcs.iter().map(|rpc| rpc.rust_type)).len() < rpcs.len() {
            return Err(SchemaError::of_protocol("one Rust type is added as two RPCs".into()));
        }
        let index = |schema: &Schema| Some(TypeIndex(description.find(schema.name())? as u16));
        let indexed = types.iter().filter_map(|(schema, rust_type)| rust_type.zip(index(schema)));
        let by_rust_type = indexed.collect();
        let subobjects = static_subobjects(&self.attachments, &by_rust_type, schemas)?;
        let names = |section: &SectionType| Names::new(&section.name, &[]);
        let sections = Description::sorted(self.sections, "sections", MAX_SECTIONS, names)?;

        for (schema, children) in schemas.iter().zip(&subobjects) {
            let settings = TypeSettings {
                smoothing: schema.smoothing().map(ToString::to_string),
                subobjects: children
                    .iter()
                    .map(|(kind, _)| schemas[kind.get()].name().into())
                    .collect(),
            };
            description.type_settings.insert(schema.name().into(), settings);
        }
        description.settings.insert("smoothing".into(), self.smoothing.to_string());
        description.settings.extend(sections.iter().flat_map(SectionType::settings));

        let protocol =
            Protocol::new(description, self.smoothing, by_rust_type, subobjects, sections);
        if protocol.description_text().len() > MAX_DESCRIPTION {
            let problem = format!("its description is longer than {MAX_DESCRIPTION} bytes");
            return Err(SchemaError::of_protocol(problem));
        }
        Ok(protocol)
    }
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
    subobjects.iter_mut().for_each(|children| children.sort_by_cached_key(|(kind, _)| kind.get()));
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
