//! The least world that naia can replicate: a list of entities, each with one component.

use naia_shared::{
    ComponentFieldUpdate, ComponentKind, ComponentKinds, ComponentUpdate,
    EntityAndGlobalEntityConverter, GlobalWorldManagerType, LocalEntityAndGlobalEntityConverter,
    ReplicaDynMutWrapper, ReplicaDynRefWrapper, ReplicaMutTrait, ReplicaMutWrapper,
    ReplicaRefTrait, ReplicaRefWrapper, Replicate, ReplicatedComponent, SerdeErr, WorldMutType,
    WorldRefType,
};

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
pub struct World(Vec<Slot>);

impl World {
    pub fn components(&self) -> impl Iterator<Item = (Entity, &dyn Replicate)> {
        (0..self.0.len()).map(Entity::nth).filter_map(|entity| Some((entity, self.get(entity)?)))
    }

    pub fn get_mut(&mut self, entity: Entity) -> Option<&mut dyn Replicate> {
        let Slot::Filled(component) = self.0.get_mut(entity.0 as usize)? else { return None };
        Some(&mut **component)
    }

    fn get(&self, entity: Entity) -> Option<&dyn Replicate> {
        let Slot::Filled(component) = self.0.get(entity.0 as usize)? else { return None };
        Some(&**component)
    }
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

/// A protocol here has one kind of component, so no kind needs to be compared.
macro_rules! readable {
    ($($world:ty),*) => {$(
        impl WorldRefType<Entity> for $world {
            fn has_entity(&self, entity: &Entity) -> bool {
                matches!(self.0.get(entity.0 as usize), Some(Slot::Bare | Slot::Filled(_)))
            }

            fn entities(&self) -> Vec<Entity> {
                (0..self.0.len()).map(Entity::nth).filter(|it| self.has_entity(it)).collect()
            }

            fn has_component<R: ReplicatedComponent>(&self, entity: &Entity) -> bool {
                self.get(*entity).is_some()
            }

            fn has_component_of_kind(&self, entity: &Entity, _: &ComponentKind) -> bool {
                self.get(*entity).is_some()
            }

            fn component<R: ReplicatedComponent>(
                &self,
                entity: &Entity,
            ) -> Option<ReplicaRefWrapper<'_, R>> {
                let component = self.get(*entity)?.to_any().downcast_ref::<R>()?;
                Some(ReplicaRefWrapper::new(Borrowed(component)))
            }

            fn component_of_kind(
                &self,
                entity: &Entity,
                _: &ComponentKind,
            ) -> Option<ReplicaDynRefWrapper<'_>> {
                Some(ReplicaDynRefWrapper::new(self.get(*entity)?.dyn_ref()))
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
        self.0.push(Slot::Bare);
        Entity::nth(self.0.len() - 1)
    }

    fn despawn_entity(&mut self, entity: &Entity) {
        self.0[entity.0 as usize] = Slot::Despawned;
    }

    fn component_kinds(&mut self, entity: &Entity) -> Vec<ComponentKind> {
        self.get(*entity).map(Replicate::kind).into_iter().collect()
    }

    fn component_mut<R: ReplicatedComponent>(
        &mut self,
        entity: &Entity,
    ) -> Option<ReplicaMutWrapper<'_, R>> {
        let component = self.get_mut(*entity)?.to_any_mut().downcast_mut::<R>()?;
        Some(ReplicaMutWrapper::new(Borrowed(component)))
    }

    fn component_mut_of_kind(
        &mut self,
        entity: &Entity,
        _: &ComponentKind,
    ) -> Option<ReplicaDynMutWrapper<'_>> {
        Some(ReplicaDynMutWrapper::new(self.get_mut(*entity)?.dyn_mut()))
    }

    fn component_apply_update(
        &mut self,
        converter: &dyn LocalEntityAndGlobalEntityConverter,
        entity: &Entity,
        _: &ComponentKind,
        update: ComponentUpdate,
    ) -> Result<(), SerdeErr> {
        self.get_mut(*entity).map_or(Ok(()), |it| it.read_apply_update(converter, update))
    }

    fn component_apply_field_update(
        &mut self,
        converter: &dyn LocalEntityAndGlobalEntityConverter,
        entity: &Entity,
        _: &ComponentKind,
        update: ComponentFieldUpdate,
    ) -> Result<(), SerdeErr> {
        self.get_mut(*entity).map_or(Ok(()), |it| it.read_apply_field_update(converter, update))
    }

    fn insert_component<R: ReplicatedComponent>(&mut self, entity: &Entity, component: R) {
        self.insert_boxed_component(entity, Box::new(component));
    }

    fn insert_boxed_component(&mut self, entity: &Entity, component: Box<dyn Replicate>) {
        self.0[entity.0 as usize] = Slot::Filled(component);
    }

    fn remove_component<R: ReplicatedComponent>(&mut self, entity: &Entity) -> Option<R> {
        let component = self.remove_component_of_kind(entity, &ComponentKind::of::<R>())?;
        component.to_boxed_any().downcast().ok().map(|component| *component)
    }

    fn remove_component_of_kind(
        &mut self,
        entity: &Entity,
        _: &ComponentKind,
    ) -> Option<Box<dyn Replicate>> {
        self.get(*entity)?;
        match std::mem::replace(&mut self.0[entity.0 as usize], Slot::Bare) {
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
