//! The types, RPCs, streams and sections that both ends agree on.

use std::{
    any::{TypeId, type_name},
    sync::Arc,
    time::Duration,
};

use foldhash::HashMap;
use siphasher::sip::SipHasher13;
use tickwire_codec::NetId;

use super::{
    definition::Schema,
    description::Description,
    dyn_state::DynState,
    rpc::{RpcIndex, RpcType, StreamConfig},
    section_type::SectionType,
    smoothing::Smoothing,
};
use crate::base::{Error, TickRate};

/// The index of a replicated type among the protocol's, which are sorted by name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct TypeIndex(pub u16);

impl TypeIndex {
    pub fn get(self) -> usize {
        self.0.into()
    }
}

/// Everything that a server and its clients must agree on. Cloning is cheap.
///
/// ```
/// # use tickwire_replication::{Protocol, Replicate};
/// #[derive(Replicate, Clone)]
/// struct Door {
///     open: bool,
/// }
///
/// let protocol = Protocol::builder().tick_rate(60).actor::<Door>().build()?;
/// assert!(protocol.schema("Door").is_some());
/// # Ok::<(), tickwire_replication::SchemaError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Protocol(pub(super) Arc<ProtocolData>);

/// A type of subobject that every actor of some type has, and how to make its first value.
pub(crate) type StaticSubobject = (TypeIndex, fn() -> Box<dyn DynState>);

#[derive(Debug)]
pub(super) struct ProtocolData {
    /// It holds the tick rate, the types, the RPCs and the streams.
    pub description: Description,
    /// The description as text.
    text: String,
    pub smoothing: Smoothing,
    pub by_rust_type: HashMap<TypeId, TypeIndex>,
    /// The static subobjects of each type, by [`TypeIndex`].
    subobjects: Vec<Vec<StaticSubobject>>,
    rpc_by_rust_type: HashMap<TypeId, RpcIndex>,
    sections: Vec<SectionType>,
}

impl Protocol {
    pub(super) fn new(
        description: Description,
        smoothing: Smoothing,
        by_rust_type: HashMap<TypeId, TypeIndex>,
        subobjects: Vec<Vec<StaticSubobject>>,
        sections: Vec<SectionType>,
    ) -> Self {
        let rpcs = description.rpcs.iter().enumerate();
        let rpc_by_rust_type =
            rpcs.filter_map(|(index, rpc)| Some((rpc.rust_type?, RpcIndex(index)))).collect();
        let text = description.to_string();
        Self(Arc::new(ProtocolData {
            description,
            text,
            smoothing,
            by_rust_type,
            subobjects,
            rpc_by_rust_type,
            sections,
        }))
    }

    /// Ticks per second.
    pub fn tick_rate(&self) -> f64 {
        self.0.description.tick_rate.per_second()
    }

    /// How long this many ticks take.
    pub fn duration_of(&self, ticks: u64) -> Duration {
        self.0.description.tick_rate.duration(ticks)
    }

    /// The replicated types, sorted by name.
    pub fn schemas(&self) -> &[Schema] {
        &self.0.description.schemas
    }

    /// The replicated type with this name.
    pub fn schema(&self, name: &str) -> Option<&Schema> {
        self.index_of_name(name).map(|index| self.schema_at(index))
    }

    /// The protocol without its Rust types, to save and to compare with a later version's.
    pub fn description(&self) -> &Description {
        &self.0.description
    }

    /// Whether `T` is one of the types of actors or subobjects.
    pub fn has_type<T: 'static>(&self) -> bool {
        self.index_of(TypeId::of::<T>()).is_some()
    }

    /// Whether a [section](crate::ProtocolBuilder::section) has this name.
    pub fn has_section(&self, name: &str) -> bool {
        self.sections().iter().any(|section| section.name == name)
    }

    pub(crate) fn rate(&self) -> TickRate {
        self.0.description.tick_rate
    }

    pub(crate) fn default_smoothing(&self) -> &Smoothing {
        &self.0.smoothing
    }

    pub(crate) fn smoothing_at(&self, index: TypeIndex) -> &Smoothing {
        self.schema_at(index).smoothing().unwrap_or(&self.0.smoothing)
    }

    /// Whether the two are clones of one protocol.
    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub(crate) fn description_text(&self) -> &str {
        &self.0.text
    }

    /// The hash that the handshake compares. It finds mistakes, and is no defence: a client that
    /// fakes it harms only itself.
    pub(crate) fn digest(&self) -> u64 {
        SipHasher13::new().hash(self.description_text().as_bytes())
    }

    pub(crate) fn schema_at(&self, index: TypeIndex) -> &Schema {
        &self.0.description.schemas[index.get()]
    }

    /// The index that a peer sent as `number`, if there is such a type.
    pub(crate) fn checked_index(&self, number: u64) -> Option<TypeIndex> {
        (number < self.0.description.schemas.len() as u64).then_some(TypeIndex(number as u16))
    }

    /// The error for asking for a `T` of actor `id`, which is of type `actual`.
    pub(crate) fn wrong_type<T>(&self, id: NetId, actual: TypeIndex) -> Error {
        let actual = self.schema_at(actual).for_game().name().into();
        Error::WrongType { id, actual, asked: type_name::<T>().into() }
    }

    pub(crate) fn static_subobjects(&self, index: TypeIndex) -> &[StaticSubobject] {
        &self.0.subobjects[index.get()]
    }

    pub(crate) fn rpcs(&self) -> &[RpcType] {
        &self.0.description.rpcs
    }

    pub(crate) fn rpc_of<T: 'static>(&self) -> Result<RpcIndex, Error> {
        let index = self.0.rpc_by_rust_type.get(&TypeId::of::<T>());
        index.copied().ok_or_else(|| Error::Unregistered(type_name::<T>().into()))
    }

    pub(crate) fn streams(&self) -> &[StreamConfig] {
        &self.0.description.streams
    }

    pub(crate) fn sections(&self) -> &[SectionType] {
        &self.0.sections
    }

    pub(crate) fn type_of<T: 'static>(&self) -> Result<TypeIndex, Error> {
        self.index_of(TypeId::of::<T>()).ok_or_else(|| Error::Unregistered(type_name::<T>().into()))
    }

    pub(super) fn index_of(&self, rust_type: TypeId) -> Option<TypeIndex> {
        self.0.by_rust_type.get(&rust_type).copied()
    }

    pub(super) fn type_of_schema(&self, schema: &Schema) -> Result<TypeIndex, Error> {
        let is_same = |ours: &Schema| Arc::ptr_eq(&ours.0, &schema.0) || ours == schema;
        let named =
            self.index_of_name(schema.name()).filter(|&index| is_same(self.schema_at(index)));
        let index = named.or_else(|| self.find_for_game(is_same));
        index.ok_or_else(|| Error::Unregistered(schema.name().into()))
    }

    /// The type whose [version in the game](Schema::for_game) `is_wanted`.
    pub(crate) fn find_for_game(&self, is_wanted: impl Fn(&Schema) -> bool) -> Option<TypeIndex> {
        let index = self.schemas().iter().position(|schema| is_wanted(schema.for_game()));
        index.map(|index| TypeIndex(index as u16))
    }

    pub(crate) fn type_named(&self, name: &str) -> Result<TypeIndex, Error> {
        self.index_of_name(name).ok_or_else(|| Error::Unregistered(name.into()))
    }

    fn index_of_name(&self, name: &str) -> Option<TypeIndex> {
        self.description().find(name).map(|index| TypeIndex(index as u16))
    }
}
