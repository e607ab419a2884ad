//! Connections that the game has ended, and whose goodbyes are still on their way.

use bevy::prelude::*;

use super::time::now;

/// Each function runs one frame of an end and its transport, and returns whether that has closed.
#[derive(Default)]
pub(crate) struct Closing(pub Vec<Box<dyn FnMut(tickwire::Time) -> bool>>);

pub(crate) fn finish_closing(world: &mut World) {
    let now = now(world);
    world.non_send_mut::<Closing>().0.retain_mut(|run_frame| !run_frame(now));
}
