//! [`EntityRow`]: the value of an entity's actor. Its components are subobjects of that actor.

use std::{any::Any, sync::Arc};

use tickwire::{
    NetId, Replicate, Wire,
    movement::{Placed, Placement, Pose, SpawnKey},
};

/// The index of a replicated component's type in [`Kinds`](super::kind::Kinds). It is never sent.
pub(crate) type KindIndex = usize;

/// What an entity is.
#[derive(Wire, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Form {
    #[default]
    Plain,
    /// It is [`Simulated`](crate::Simulated).
    Body,
    /// It holds a resource.
    Resource,
}

/// What a client must know of an entity before it can spawn it.
#[derive(Replicate, Clone, Debug, Default)]
#[wire(name = "Entity")]
pub(crate) struct EntityRow {
    pub form: Form,
    /// The actor of its parent in Bevy's hierarchy.
    pub parent: Option<NetId>,
    /// Whether every client that gets the parent gets this entity too.
    pub follows_parent: bool,
    /// How many of its children follow it. A client spawns it once they have all arrived.
    #[wire(varint)]
    pub followers: u32,
    /// The key of a [`SceneEntity`](crate::SceneEntity).
    pub scene: Option<u64>,
    /// The key of a body that a step spawned, by which a client finds the entity that it has predicted.
    pub spawn: Option<SpawnKey>,
    /// A body's components after a step. A rollback keeps it with the rest in its history.
    #[wire(skip)]
    pub snapshot: Option<Arc<Snapshot>>,
}

/// The replicated components of a body at one tick.
#[derive(Debug, Default)]
pub(crate) struct Snapshot {
    /// From its `Transform`.
    pub pose: Option<Pose>,
    /// In the order of their kinds. Their entities [stand for ids](tickwire::codec::bevy), if they have actors.
    pub components: Vec<(KindIndex, Arc<dyn Any + Send + Sync>)>,
}

impl Snapshot {
    pub fn get(&self, kind: KindIndex) -> Option<&Arc<dyn Any + Send + Sync>> {
        self.components.iter().find(|(other, _)| *other == kind).map(|(_, value)| value)
    }
}

impl Placed for EntityRow {
    fn placement(&self) -> Placement {
        self.snapshot.as_ref().and_then(|it| it.pose).map_or_else(Placement::default, Placement::at)
    }
}
