//! Inserts components whose types are known only at run time, all at once.
//!
//! Inserting them one by one would run the game's observers on half an entity. Bevy has no safe call for this.

#![allow(unsafe_code)]

use bevy::{
    ecs::bundle::{BundleScratch, BundleWriter},
    prelude::*,
};

/// The components that are about to be inserted into one entity. Pushing a type twice makes Bevy panic.
pub(crate) struct Batch<'a> {
    world: &'a mut World,
    entity: Entity,
    writer: BundleWriter<'a>,
}

impl Batch<'_> {
    /// The entity as it is before the insertion.
    pub fn entity(&self) -> EntityRef<'_> {
        self.world.entity(self.entity)
    }

    pub fn world(&self) -> &World {
        self.world
    }

    /// For what must be done to the world once the batch is in.
    pub fn commands(&mut self) -> Commands<'_, '_> {
        self.world.commands()
    }

    pub fn push(&mut self, component: impl Component) {
        // SAFETY: Every use of the writer is with `self.world`, which is never handed out mutably.
        unsafe { self.writer.push_component(&mut self.world.components_registrator(), component) }
    }
}

/// Inserts what `fill` pushes, unless the entity has been despawned.
pub(crate) fn insert_batch(world: &mut World, entity: Entity, fill: impl FnOnce(&mut Batch)) {
    if world.get_entity(entity).is_err() {
        return;
    }
    let mut scratch = BundleScratch::default();
    let mut batch = Batch { world, entity, writer: scratch.writer() };
    fill(&mut batch);
    if !batch.writer.is_empty() {
        // SAFETY: The components were registered in this same world.
        unsafe { batch.writer.write(&mut batch.world.entity_mut(entity)) }
    }
    world.flush();
}
