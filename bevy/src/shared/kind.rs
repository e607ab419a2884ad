//! A replicated type of component, with its Rust type erased.

use std::{
    any::{Any, TypeId},
    ops::Index,
    sync::{Arc, Mutex, PoisonError},
};

use bevy::{ecs::component::ComponentId, platform::collections::HashMap, prelude::*};
use tickwire::{
    Audience, Authority, Claim, Client, ClientId, Error, Frame, NetId, ProtocolBuilder, Replicate,
    Rounder, Schema, SchemaError, Server, Tick, Verdict,
    codec::bevy::{to_entity, to_id},
};

use super::{
    batch::Batch,
    row::KindIndex,
    rule::{Options, Rule},
    stored::{ClientAuthority, Proposal, Stored},
};

/// A component of some kind. It is the game's own type, and not its wire form.
pub(crate) type Value = Box<dyn Any + Send + Sync>;

/// Which of a client's states of an object to read.
#[derive(Clone, Copy)]
pub(crate) enum When {
    Newest,
    /// The newest up to this tick.
    At(Tick),
    /// What is drawn in the frame of this time.
    Drawn(tickwire::Time),
}

/// What the plugin does with one type of component. Entities in the values that go to or come from a
/// [`Server`] or a [`Client`] [stand for ids](tickwire::codec::bevy).
pub(crate) trait Kind: Send + Sync {
    fn options(&self) -> Options;

    fn register(&self, protocol: ProtocolBuilder) -> ProtocolBuilder;

    /// A copy of an entity's component.
    fn get(&self, entity: EntityRef) -> Option<Value>;

    fn duplicate(&self, value: &dyn Any) -> Value;

    fn map_entities(&self, value: &mut dyn Any, map: &mut dyn FnMut(Entity) -> Entity);

    /// Inserts a received value. The fields that are not replicated stay as the entity has them.
    fn insert(&self, value: Value, batch: &mut Batch);

    fn remove(&self, world: &mut World, entity: Entity);

    /// The value as a client would get it, unless that is the same or it does not fit.
    fn round(&self, value: &dyn Any) -> Option<Value>;

    /// Whether a client would be sent the same of both.
    fn are_equal(&self, one: &dyn Any, other: &dyn Any) -> bool;

    fn set_validator(&self, server: &mut Server);

    /// Adds a subobject to an actor.
    fn add(&self, server: &mut Server, actor: NetId, value: &dyn Any) -> Result<NetId, Error>;

    fn set(&self, server: &mut Server, object: NetId, value: &dyn Any) -> Result<(), Error>;

    fn on_server(&self, server: &Server, object: NetId) -> Option<Value>;

    fn rewind(&self, server: &Server, view: (ClientId, Frame), object: NetId) -> Option<Value>;

    /// Lets the owner write a subobject if `entity` has a [`ClientAuthority`] for it, and otherwise not.
    /// Returns which.
    fn set_authority(
        &self,
        server: &mut Server,
        object: NetId,
        entity: Option<EntityRef>,
    ) -> Result<bool, Error>;

    fn on_client(&self, client: &Client, object: NetId, when: When) -> Option<Value>;

    /// The value at which an object rests, once it is drawn as that.
    fn at_rest(&self, client: &Client, object: NetId, now: tickwire::Time) -> Option<Value>;

    /// Sends the server a value of an object that the client has authority over.
    fn propose(&self, client: &mut Client, object: NetId, value: &dyn Any) -> Result<(), Error>;
}

/// How to insert and to remove a resource, which has an entity of Bevy's choosing.
pub(crate) type ResourceCommands<C> = (fn(Commands, C), fn(&mut World));

/// The [`Kind`] of a [`Rule`].
pub(crate) struct TypedKind<C, W> {
    rule: Rule<C, W>,
    resource: Option<ResourceCommands<C>>,
    rounder: Mutex<Rounder<W>>,
}

impl<C: Component, W: Replicate> TypedKind<C, W> {
    pub fn new(
        rule: Rule<C, W>,
        resource: Option<ResourceCommands<C>>,
    ) -> Result<Self, SchemaError> {
        let rounder = Mutex::new(Rounder::with_schema(rule.schema.clone())?);
        Ok(Self { rule, resource, rounder })
    }

    fn lower(&self, value: &dyn Any) -> W {
        (self.rule.to_wire)(value.downcast_ref().expect(OWN_VALUES))
    }

    fn raise(&self, stored: Stored<C, W>) -> Value {
        Box::new((self.rule.from_wire)(stored.wire))
    }

    fn with_rounder<T>(&self, round: impl FnOnce(&mut Rounder<W>) -> T) -> T {
        round(&mut self.rounder.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

const OWN_VALUES: &str = "a kind is given only its own values";

impl<C: Component, W: Replicate> Kind for TypedKind<C, W> {
    fn options(&self) -> Options {
        self.rule.options
    }

    fn register(&self, protocol: ProtocolBuilder) -> ProtocolBuilder {
        protocol.actor_as::<Stored<C, W>>(self.rule.schema.clone())
    }

    fn get(&self, entity: EntityRef) -> Option<Value> {
        entity.get::<C>().map(|component| self.duplicate(component))
    }

    fn duplicate(&self, value: &dyn Any) -> Value {
        Box::new((self.rule.clone)(value.downcast_ref().expect(OWN_VALUES)))
    }

    fn map_entities(&self, value: &mut dyn Any, map: &mut dyn FnMut(Entity) -> Entity) {
        (self.rule.map_entities)(value.downcast_mut().expect(OWN_VALUES), map);
    }

    fn insert(&self, value: Value, batch: &mut Batch) {
        let value = *value.downcast::<C>().expect(OWN_VALUES);
        let world = batch.world();
        let holder = match self.resource {
            Some(_) => world.component_id::<C>().and_then(|id| world.resource_entities().get(id)),
            None => Some(batch.entity().id()),
        };
        let value = match holder.and_then(|holder| world.get::<C>(holder)) {
            Some(present) => (self.rule.merge)(present, value),
            None => value,
        };
        match self.resource {
            Some((insert, _)) => insert(batch.commands(), value),
            None => batch.push(value),
        }
    }

    fn remove(&self, world: &mut World, entity: Entity) {
        match (self.resource, world.get_entity_mut(entity)) {
            (Some((_, remove)), _) => remove(world),
            (None, Ok(mut entity)) => _ = entity.remove::<C>(),
            (None, Err(_)) => {}
        }
    }

    fn round(&self, value: &dyn Any) -> Option<Value> {
        // Only an entity that stands for an id can be encoded, so each gets its number in this list for one.
        let mut entities = Vec::new();
        let mut numbered = (!self.rule.options.is_exact).then(|| self.duplicate(value))?;
        self.map_entities(&mut *numbered, &mut |entity| {
            entities.push(entity);
            to_entity(NetId::dynamic(entities.len() as u64 - 1))
        });
        let mut wire = self.lower(&*numbered);
        self.with_rounder(|rounder| rounder.round(&mut wire)).ok()?;
        let mut rounded = self.raise(Stored::new(wire));
        let listed = |entity| entities.get(to_id(entity)?.to_bits() as usize).copied();
        self.map_entities(&mut *rounded, &mut |entity| listed(entity).unwrap_or(entity));
        Some(rounded)
    }

    fn are_equal(&self, one: &dyn Any, other: &dyn Any) -> bool {
        let [one, other] = [one, other].map(|value| {
            let mut value = self.duplicate(value);
            self.map_entities(&mut *value, &mut |it| {
                to_id(it).map_or(Entity::PLACEHOLDER, to_entity)
            });
            self.lower(&*value)
        });
        self.with_rounder(|rounder| rounder.are_equal(&one, &other))
    }

    fn set_validator(&self, server: &mut Server) {
        let Rule { to_wire, from_wire, .. } = self.rule;
        server.set_validator(move |claim: &Claim<Stored<C, W>>| {
            let Some(validator) = claim.current.validator else { return Verdict::Refuse };
            let [current, proposed] =
                [claim.current, claim.proposed].map(|it| from_wire(it.wire.clone()));
            match validator(Proposal { current, proposed, elapsed: claim.elapsed }) {
                Verdict::Accept => Verdict::Accept,
                Verdict::Change(value) => {
                    Verdict::Change(Stored { wire: to_wire(&value), validator: Some(validator) })
                }
                _ => Verdict::Refuse,
            }
        });
    }

    fn add(&self, server: &mut Server, actor: NetId, value: &dyn Any) -> Result<NetId, Error> {
        let object = server.add_subobject(actor, Stored::<C, W>::new(self.lower(value)))?.id();
        if self.rule.options.audience != Audience::ALL {
            server.set_audience(object, self.rule.options.audience)?;
        }
        Ok(object)
    }

    fn set(&self, server: &mut Server, object: NetId, value: &dyn Any) -> Result<(), Error> {
        server.get_mut::<Stored<C, W>>(object).map(|stored| stored.wire = self.lower(value))
    }

    fn on_server(&self, server: &Server, object: NetId) -> Option<Value> {
        server.get(object).ok().cloned().map(|stored| self.raise(stored))
    }

    fn rewind(
        &self,
        server: &Server,
        (client, frame): (ClientId, Frame),
        object: NetId,
    ) -> Option<Value> {
        server.rewind(client, object, frame).ok().map(|stored| self.raise(stored))
    }

    fn set_authority(
        &self,
        server: &mut Server,
        object: NetId,
        entity: Option<EntityRef>,
    ) -> Result<bool, Error> {
        let validator = entity.and_then(|entity| Some(entity.get::<ClientAuthority<C>>()?.0));
        if validator.is_some() || server.get::<Stored<C, W>>(object)?.validator.is_some() {
            server.get_mut::<Stored<C, W>>(object)?.validator = validator;
            server
                .set_authority(object, validator.map_or(Authority::Server, |_| Authority::Owner))?;
        }
        Ok(validator.is_some())
    }

    fn on_client(&self, client: &Client, object: NetId, when: When) -> Option<Value> {
        let stored = match when {
            When::Newest => client.get(object),
            When::At(tick) => client.get_at(object, tick),
            When::Drawn(now) => client.sample(object, now),
        };
        stored.ok().map(|stored| self.raise(stored))
    }

    fn at_rest(&self, client: &Client, object: NetId, now: tickwire::Time) -> Option<Value> {
        let drawn: Stored<C, W> = client.sample(object, now).ok()?;
        let exact: Stored<C, W> = client.sample_at(object, client.render_time(now)?).ok()?;
        self.with_rounder(|rounder| rounder.are_equal(&drawn.wire, &exact.wire))
            .then(|| self.raise(exact))
    }

    fn propose(&self, client: &mut Client, object: NetId, value: &dyn Any) -> Result<(), Error> {
        client.set(object, &Stored::<C, W>::new(self.lower(value)))
    }
}

/// All replicated types of component and resource. Cloning is cheap.
#[derive(Resource, Clone, Default)]
pub(crate) struct Kinds(Arc<KindTable>);

#[derive(Clone, Default)]
struct KindTable {
    all: Vec<(ComponentId, Arc<dyn Kind>)>,
    by_component: HashMap<ComponentId, KindIndex>,
    /// By the Rust type of the subobjects.
    by_stored_type: HashMap<TypeId, KindIndex>,
}

impl Kinds {
    /// Adds a kind, unless the component has one.
    pub fn add<C: Component, W: Replicate>(
        &mut self,
        component: ComponentId,
        kind: TypedKind<C, W>,
    ) -> Option<KindIndex> {
        let table = Arc::make_mut(&mut self.0);
        let index = table.all.len();
        table.by_component.try_insert(component, index).ok()?;
        table.by_stored_type.insert(TypeId::of::<Stored<C, W>>(), index);
        table.all.push((component, Arc::new(kind)));
        Some(index)
    }

    pub fn iter(&self) -> impl Iterator<Item = &dyn Kind> {
        self.0.all.iter().map(|(_, kind)| &**kind)
    }

    pub fn component(&self, index: KindIndex) -> ComponentId {
        self.0.all[index].0
    }

    pub fn of_type<C: Component>(&self, world: &World) -> Option<KindIndex> {
        self.of_component(world.component_id::<C>()?)
    }

    pub fn of_component(&self, component: ComponentId) -> Option<KindIndex> {
        self.0.by_component.get(&component).copied()
    }

    pub fn of_schema(&self, schema: &Schema) -> Option<KindIndex> {
        self.0.by_stored_type.get(&schema.rust_type()?).copied()
    }

    /// The kinds of an entity's components, in order. One that has been despawned has none.
    pub fn of_entity(&self, world: &World, entity: Entity) -> Vec<KindIndex> {
        let Ok(entity) = world.get_entity(entity) else { return Vec::new() };
        let components = entity.archetype().iter_components();
        let mut kinds: Vec<_> = components.filter_map(|it| self.of_component(it)).collect();
        kinds.sort_unstable();
        kinds
    }
}

impl Index<KindIndex> for Kinds {
    type Output = dyn Kind;

    fn index(&self, index: KindIndex) -> &Self::Output {
        &*self.0.all[index].1
    }
}
