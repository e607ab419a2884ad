//! How a state maps to naia's components, and an entity to its id on the wire.

use naia_shared::{LocalEntity, OwnedLocalEntity, Property, Protocol, Replicate, Serde};

use super::world::{Entity, World};
use crate::ends::WireId;

pub type NewEntity<'a> = naia_server::EntityMut<'a, Entity, &'a mut World>;

/// The one component that stands for a state. naia sends only the properties that have changed, so
/// more components would add only their headers.
pub trait Model<S>: Send + Sync {
    fn register(&self, protocol: &mut Protocol);

    fn insert(&self, state: &S, entity: &mut NewEntity);

    fn write(&self, state: &S, component: &mut dyn Replicate) -> Option<()>;

    fn read(&self, component: &dyn Replicate) -> Option<S>;
}

pub fn wire_id(entity: LocalEntity) -> WireId {
    WireId(OwnedLocalEntity::from(entity).id().into())
}

/// Any write to a property sends it, even one that changes nothing.
pub fn set_if_changed<T: Serde>(property: &mut Property<T>, value: T) {
    if **property != value {
        **property = value;
    }
}
