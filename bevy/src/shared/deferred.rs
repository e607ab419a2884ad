//! Holds back the commands that start and end a role while the plugin has an end out of the world, as it has in the
//! [`Simulation`](crate::Simulation) schedule and for the observers of what it inserts.

use bevy::{platform::cell::SyncCell, prelude::*};

use super::error::checked;
use crate::{
    client::end::{ClientEnd, HasClient},
    server::end::{ServerEnd, Serving},
};

#[derive(Resource, Default)]
pub(crate) struct Deferred(Vec<SyncCell<Box<dyn FnOnce(&mut World) -> Result + Send>>>);

/// Runs a command now if it can be, and otherwise at the start of the next frame. Commands keep their order.
pub(crate) fn now_or_next_frame(
    world: &mut World,
    command: impl FnOnce(&mut World) -> Result + Send + 'static,
) -> Result {
    let is_end_out = (world.contains_resource::<Serving>()
        && !world.contains_resource::<ServerEnd>())
        || (world.contains_resource::<HasClient>() && !world.contains_non_send::<ClientEnd>());
    let waiting = &mut world.resource_mut::<Deferred>().into_inner().0;
    if !is_end_out && waiting.is_empty() {
        return command(world);
    }
    waiting.push(SyncCell::new(Box::new(command)));
    Ok(())
}

pub(crate) fn run_deferred(world: &mut World) {
    for command in std::mem::take(&mut world.resource_mut::<Deferred>().0) {
        let result = SyncCell::to_inner(command)(world);
        checked(world, result);
    }
}
