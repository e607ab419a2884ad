//! The types, RPCs, streams and sections that both ends agree on.

use std::{
    any::{TypeId, type_name},
    sync::Arc,
    time::Duration,
};

use foldhash::HashMap;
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
    pub tick_rate: TickRate,
    pub smoothing: Smoothing,
    pub schemas: Vec<Schema>,
    pub by_rust_type: HashMap<TypeId, TypeIndex>,
    /// The static subobjects of each type, by [`TypeIndex`].
    pub subobjects: Vec<Vec<StaticSubobject>>,
    pub rpcs: Vec<RpcType>,
    pub rpc_by_rust_type: HashMap<TypeId, RpcIndex>,
    pub streams: Vec<StreamConfig>,
    pub sections: Vec<SectionType>,
    pub description: Description,
}

impl Protocol {
    /// Ticks per second.
    pub fn tick_rate(&self) -> f64 {
        self.0.tick_rate.per_second()
    }

    /// How long this many ticks take.
    pub fn duration_of(&self, ticks: u64) -> Duration {
        self.0.tick_rate.duration(ticks)
    }

    /// The replicated types, sorted by name.
    pub fn schemas(&self) -> &[Schema] {
        &self.0.schemas
    }

    /// The replicated type with this name.
    pub fn schema(&self, name: &str) -> Option<&Schema> {
        self.index_of_name(name).map(|index| self.schema_at(index))
    }

    pub(crate) fn rate(&self) -> TickRate {
        self.0.tick_rate
    }

    pub(crate) fn default_smoothing(&self) -> &Smoothing {
        &self.0.smoothing
    }

    pub(crate) fn smoothing_at(&self, index: TypeIndex) -> &Smoothing {
        self.schema_at(index).smoothing().unwrap_or(&self.0.smoothing)
    }

    pub(crate) fn description(&self) -> &Description {
        &self.0.description
    }

    pub(crate) fn schema_at(&self, index: TypeIndex) -> &Schema {
        &self.0.schemas[index.get()]
    }

    /// The index that a peer sent as `number`, if there is such a type.
    pub(crate) fn checked_index(&self, number: u64) -> Option<TypeIndex> {
        (number < self.0.schemas.len() as u64).then_some(TypeIndex(number as u16))
    }

    /// The error for asking for a `T` of actor `id`, which is of type `actual`.
    pub(crate) fn wrong_type<T>(&self, id: NetId, actual: TypeIndex) -> Error {
        let actual = self.schema_at(actual).name().into();
        Error::WrongType { id, actual, asked: type_name::<T>().into() }
    }

    pub(crate) fn static_subobjects(&self, index: TypeIndex) -> &[StaticSubobject] {
        &self.0.subobjects[index.get()]
    }

    pub(crate) fn rpcs(&self) -> &[RpcType] {
        &self.0.rpcs
    }

    pub(crate) fn rpc_of<T: 'static>(&self) -> Result<RpcIndex, Error> {
        let index = self.0.rpc_by_rust_type.get(&TypeId::of::<T>());
        index.copied().ok_or_else(|| Error::Unregistered(type_name::<T>().into()))
    }

    pub(crate) fn streams(&self) -> &[StreamConfig] {
        &self.0.streams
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
        let index = self.index_of_name(schema.name());
        let index = index.filter(|&index| is_same(self.schema_at(index)));
        index.ok_or_else(|| Error::Unregistered(schema.name().into()))
    }

    fn index_of_name(&self, name: &str) -> Option<TypeIndex> {
        let found = self.0.schemas.binary_search_by(|schema| schema.name().cmp(name));
        found.ok().map(|index| TypeIndex(index as u16))
    }
}
