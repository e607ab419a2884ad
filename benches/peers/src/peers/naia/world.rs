//! The least world that naia can replicate: a list of entities, each with a component for its
//! state, and a map of the players' gear.

use std::collections::HashMap;

use naia_shared::{
    ComponentFieldUpdate, ComponentKind, ComponentKinds, ComponentUpdate,
    EntityAndGlobalEntityConverter, GlobalWorldManagerType, LocalEntityAndGlobalEntityConverter,
    ReplicaDynMutWrapper, ReplicaDynRefWrapper, ReplicaMutTrait, ReplicaMutWrapper,
    ReplicaRefTrait, ReplicaRefWrapper, Replicate, ReplicatedComponent, SerdeErr, WorldMutType,
    WorldRefType,
};

use super::gear::{ShieldComponent, WeaponComponent};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Entity(u32);

impl Entity {
    /// The entity of a world's spawn number `number`.
    pub fn nth(number: usize) -> Self {
        Self(number as u32)
    }
}

enum Slot {
    Bare,
    Filled(Box<dyn Replicate>),
    Despawned,
}

#[derive(Default)]
pub struct World {
    /// By entity, the component that stands for its state.
    slots: Vec<Slot>,
    /// The players' other components. Few entities have any, so the others pay nothing for them.
    gear: HashMap<(Entity, ComponentKind), Box<dyn Replicate>>,
}

impl World {
    pub fn states(&self) -> impl Iterator<Item = (Entity, &dyn Replicate)> {
        let entities = (0..self.slots.len()).map(Entity::nth);
        entities.filter_map(|entity| Some((entity, self.state(entity)?)))
    }

    pub fn state_mut(&mut self, entity: Entity) -> Option<&mut dyn Replicate> {
        let Slot::Filled(component) = self.slots.get_mut(entity.0 as usize)? else { return None };
        Some(&mut **component)
    }

    fn state(&self, entity: Entity) -> Option<&dyn Replicate> {
        let Slot::Filled(component) = self.slots.get(entity.0 as usize)? else { return None };
        Some(&**component)
    }

    fn get(&self, entity: Entity, kind: ComponentKind) -> Option<&dyn Replicate> {
        match gear_kinds().contains(&kind) {
            true => Some(&**self.gear.get(&(entity, kind))?),
            false => self.state(entity),
        }
    }

    fn get_mut(&mut self, entity: Entity, kind: ComponentKind) -> Option<&mut dyn Replicate> {
        match gear_kinds().contains(&kind) {
            true => Some(&mut **self.gear.get_mut(&(entity, kind))?),
            false => self.state_mut(entity),
        }
    }
}

fn gear_kinds() -> [ComponentKind; 2] {
    [ComponentKind::of::<WeaponComponent>(), ComponentKind::of::<ShieldComponent>()]
}

struct Borrowed<T>(T);

impl<R: Replicate, T: std::ops::Deref<Target = R>> ReplicaRefTrait<R> for Borrowed<T> {
    fn to_ref(&self) -> &R {
        &self.0
    }
}

impl<R: Replicate> ReplicaMutTrait<R> for Borrowed<&mut R> {
    fn to_mut(&mut self) -> &mut R {
        self.0
    }
}

macro_rules! readable {
    ($($world:ty),*) => {$(
        impl WorldRefType<Entity> for $world {
            fn has_entity(&self, entity: &Entity) -> bool {
                matches!(self.slots.get(entity.0 as usize), Some(Slot::Bare | Slot::Filled(_)))
            }

            fn entities(&self) -> Vec<Entity> {
                (0..self.slots.len()).map(Entity::nth).filter(|it| self.has_entity(it)).collect()
            }

            fn has_component<R: ReplicatedComponent>(&self, entity: &Entity) -> bool {
                self.get(*entity, ComponentKind::of::<R>()).is_some()
            }

            fn has_component_of_kind(&self, entity: &Entity, kind: &ComponentKind) -> bool {
                self.get(*entity, *kind).is_some()
            }

            fn component<R: ReplicatedComponent>(
                &self,
                entity: &Entity,
            ) -> Option<ReplicaRefWrapper<'_, R>> {
                let component = self.get(*entity, ComponentKind::of::<R>())?;
                Some(ReplicaRefWrapper::new(Borrowed(component.to_any().downcast_ref::<R>()?)))
            }

            fn component_of_kind(
                &self,
                entity: &Entity,
                kind: &ComponentKind,
            ) -> Option<ReplicaDynRefWrapper<'_>> {
                Some(ReplicaDynRefWrapper::new(self.get(*entity, *kind)?.dyn_ref()))
            }
        }
    )*};
}

readable!(&World, &mut World);

macro_rules! for_client_authority_only {
    ($($method:ident($($parameter:ty),*) $(-> $result:ty)?;)*) => {$(
        fn $method(&mut self, $(_: $parameter),*) $(-> $result)? {
            unreachable!("no client here has authority over an entity")
        }
    )*};
}

type Converter<'a> = &'a dyn EntityAndGlobalEntityConverter<Entity>;
type Manager<'a> = &'a dyn GlobalWorldManagerType;

impl WorldMutType<Entity> for &mut World {
    fn spawn_entity(&mut self) -> Entity {
        self.slots.push(Slot::Bare);
        Entity::nth(self.slots.len() - 1)
    }

    fn despawn_entity(&mut self, entity: &Entity) {
        self.slots[entity.0 as usize] = Slot::Despawned;
        gear_kinds().into_iter().for_each(|kind| _ = self.gear.remove(&(*entity, kind)));
    }

    fn component_kinds(&mut self, entity: &Entity) -> Vec<ComponentKind> {
        let gear =
            gear_kinds().into_iter().filter(|&kind| self.gear.contains_key(&(*entity, kind)));
        self.state(*entity).map(Replicate::kind).into_iter().chain(gear).collect()
    }

    fn component_mut<R: ReplicatedComponent>(
        &mut self,
        entity: &Entity,
    ) -> Option<ReplicaMutWrapper<'_, R>> {
        let component =
            self.get_mut(*entity, ComponentKind::of::<R>())?.to_any_mut().downcast_mut::<R>()?;
        Some(ReplicaMutWrapper::new(Borrowed(component)))
    }

    fn component_mut_of_kind(
        &mut self,
        entity: &Entity,
        kind: &ComponentKind,
    ) -> Option<ReplicaDynMutWrapper<'_>> {
        Some(ReplicaDynMutWrapper::new(self.get_mut(*entity, *kind)?.dyn_mut()))
    }

    fn component_apply_update(
        &mut self,
        converter: &dyn LocalEntityAndGlobalEntityConverter,
        entity: &Entity,
        kind: &ComponentKind,
        update: ComponentUpdate,
    ) -> Result<(), SerdeErr> {
        self.get_mut(*entity, *kind).map_or(Ok(()), |it| it.read_apply_update(converter, update))
    }

    fn component_apply_field_update(
        &mut self,
        converter: &dyn LocalEntityAndGlobalEntityConverter,
        entity: &Entity,
        kind: &ComponentKind,
        update: ComponentFieldUpdate,
    ) -> Result<(), SerdeErr> {
        self.get_mut(*entity, *kind)
            .map_or(Ok(()), |it| it.read_apply_field_update(converter, update))
    }

    fn insert_component<R: ReplicatedComponent>(&mut self, entity: &Entity, component: R) {
        self.insert_boxed_component(entity, Box::new(component));
    }

    fn insert_boxed_component(&mut self, entity: &Entity, component: Box<dyn Replicate>) {
        match gear_kinds().contains(&component.kind()) {
            true => _ = self.gear.insert((*entity, component.kind()), component),
            false => self.slots[entity.0 as usize] = Slot::Filled(component),
        }
    }

    fn remove_component<R: ReplicatedComponent>(&mut self, entity: &Entity) -> Option<R> {
        let component = self.remove_component_of_kind(entity, &ComponentKind::of::<R>())?;
        component.to_boxed_any().downcast().ok().map(|component| *component)
    }

    fn remove_component_of_kind(
        &mut self,
        entity: &Entity,
        kind: &ComponentKind,
    ) -> Option<Box<dyn Replicate>> {
        if gear_kinds().contains(kind) {
            return self.gear.remove(&(*entity, *kind));
        }
        self.state(*entity)?;
        match std::mem::replace(&mut self.slots[entity.0 as usize], Slot::Bare) {
            Slot::Filled(component) => Some(component),
            Slot::Bare | Slot::Despawned => None,
        }
    }

    for_client_authority_only! {
        local_duplicate_entity(&Entity) -> Entity;
        local_duplicate_components(&Entity, &Entity);
        mirror_entities(&Entity, &Entity);
        mirror_components(&Entity, &Entity, &ComponentKind);
        entity_publish(&ComponentKinds, Converter, Manager, &Entity);
        component_publish(&ComponentKinds, Converter, Manager, &Entity, &ComponentKind);
        entity_unpublish(&Entity);
        component_unpublish(&Entity, &ComponentKind);
        entity_enable_delegation(&ComponentKinds, Converter, Manager, &Entity);
        component_enable_delegation(&ComponentKinds, Converter, Manager, &Entity, &ComponentKind);
        entity_disable_delegation(&Entity);
        component_disable_delegation(&Entity, &ComponentKind);
    }
}
