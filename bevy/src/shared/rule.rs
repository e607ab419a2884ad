//! [`Rule`]: how one type of component is replicated.

use bevy::{
    ecs::{entity::MapEntities, relationship::Relationship},
    prelude::*,
};
use serde::{Serialize, de::DeserializeOwned};
use tickwire::{Audience, Replicate, SchemaBuilder, Smoothing, Wire};

use super::actors::MapWith;

/// How a component `C` is replicated: as the wire type `W`, to whom, and whether it is interpolated.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tickwire::prelude::*;
/// #[derive(Component, Replicate, Clone)]
/// struct Fuel(#[wire(step = 0.1)] f32);
///
/// App::new().replicate_with(Rule::<Fuel>::new().interpolated().to(Audience::OWNER));
/// ```
#[must_use]
pub struct Rule<C, W = C> {
    pub(crate) schema: SchemaBuilder,
    pub(crate) to_wire: fn(&C) -> W,
    pub(crate) from_wire: fn(W) -> C,
    pub(crate) clone: fn(&C) -> C,
    /// Gives a received value the fields of the present one that are not replicated.
    pub(crate) merge: fn(&C, C) -> C,
    pub(crate) map_entities: fn(&mut C, &mut dyn FnMut(Entity) -> Entity),
    pub(crate) options: Options,
}

/// The part of a [`Rule`] that does not depend on its types.
#[derive(Clone, Copy)]
pub(crate) struct Options {
    pub is_interpolated: bool,
    /// Whether its wire form is exact, so that a simulation need not round it.
    pub is_exact: bool,
    /// Whether a client has it only while it has the entity that it refers to.
    pub is_relationship: bool,
    pub audience: Audience,
}

impl<C: Component> Rule<C> {
    /// For a component that derives `Replicate`.
    pub fn new() -> Self
    where
        C: Replicate,
    {
        let merge = |present: &C, mut received: C| {
            let mut merged = present.clone();
            merged.swap_replicated(&mut received);
            merged
        };
        Self { schema: C::schema(), merge, ..Self::converted(C::clone, |it| it) }
    }

    /// For a component that has serde's traits. It is sent whole whenever it changes.
    pub fn serde() -> Rule<C, BySerde<C>>
    where
        C: Clone + Serialize + DeserializeOwned,
    {
        let mut rule = Self::converted(|it| BySerde(it.clone()), |it| it.0);
        rule.options.is_exact = true;
        rule
    }

    /// For a component that is sent as another type, as one from another crate may have to be.
    pub fn converted<W: Replicate>(to_wire: fn(&C) -> W, from_wire: fn(W) -> C) -> Rule<C, W>
    where
        C: Clone,
    {
        Rule::of(to_wire, from_wire, C::clone)
    }

    /// For a relationship. A client has it for as long as it has both entities.
    pub fn relationship() -> Rule<C, impl Replicate>
    where
        C: Relationship,
    {
        let from_wire = |it: Related| <C as Relationship>::from(it.target);
        let clone = |it: &C| <C as Relationship>::from(it.get());
        let mut rule = Rule::of(|it: &C| Related { target: it.get() }, from_wire, clone);
        (rule.options.is_exact, rule.options.is_relationship) = (true, true);
        rule
    }
}

impl<C: Component + Replicate> Default for Rule<C> {
    fn default() -> Self {
        Self::new()
    }
}

impl<C: Component, W: Replicate> Rule<C, W> {
    fn of(to_wire: fn(&C) -> W, from_wire: fn(W) -> C, clone: fn(&C) -> C) -> Self {
        let schema = W::schema().name(ShortName::of::<C>().to_string());
        let options = Options {
            is_interpolated: false,
            is_exact: false,
            is_relationship: false,
            audience: Audience::ALL,
        };
        let map_entities: fn(&mut C, &mut dyn FnMut(Entity) -> Entity) =
            |it, map| C::map_entities(it, &mut MapWith(map));
        Self {
            schema,
            to_wire,
            from_wire,
            clone,
            merge: |_, received| received,
            map_entities,
            options,
        }
    }

    /// Maps the value's entities by its `MapEntities`. A resource needs this, since only a component's derive takes
    /// `#[entities]`.
    pub fn map_entities(self) -> Self
    where
        C: MapEntities,
    {
        Self { map_entities: |it, map| MapEntities::map_entities(it, &mut MapWith(map)), ..self }
    }

    /// Has a client blend the component's floats between the states that it gets, in every frame. Otherwise
    /// it holds only values that the server had.
    pub fn interpolated(self) -> Self {
        Self { options: Options { is_interpolated: true, ..self.options }, ..self }
    }

    /// Like [`interpolated`](Self::interpolated), with other settings than the default.
    pub fn smoothing(self, smoothing: Smoothing) -> Self {
        Self { schema: self.schema.smoothing(smoothing), ..self }.interpolated()
    }

    /// Sends the component to these clients only. The others have the entity without it.
    pub fn to(self, audience: Audience) -> Self {
        Self { options: Options { audience, ..self.options }, ..self }
    }

    /// The name by which the ends match the component. Unless set, it is the type's own without its module.
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { schema: self.schema.name(name), ..self }
    }

    /// Lets the other end lack the component, as an older version of the game may.
    pub fn optional(self) -> Self {
        Self { schema: self.schema.optional(), ..self }
    }
}

/// The wire form of a component or a message that has serde's traits.
#[derive(Replicate, Wire, Clone, Debug)]
#[wire(bound(T: Clone + Serialize + DeserializeOwned + Send + Sync + 'static))]
pub struct BySerde<T>(#[wire(serde, name = "value")] pub(crate) T);

/// The wire form of a relationship.
#[derive(Replicate, Clone)]
struct Related {
    target: Entity,
}
