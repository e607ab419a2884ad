//! Draws a listen server's bodies between their ticks.
//!
//! The server's own `Transform`s move only once in a tick, which shows on a faster display. So from the end of the
//! fixed schedules until the next frame, each holds a pose on its way through the last tick.

use bevy::{ecs::entity_disabling::Disabled, prelude::*};

use super::{input::PlayerInput, server::ServerBodies};
use crate::shared::transform::with_pose;

/// Each entity that is drawn between ticks, with its true `Transform` and the one that is drawn.
#[derive(Resource, Default)]
pub(super) struct DrawnBodies(Vec<(Entity, [Transform; 2])>);

pub(super) fn draw<I: PlayerInput>(
    bodies: Res<ServerBodies<I>>,
    time: Res<Time<Fixed>>,
    mut transforms: Query<&mut Transform>,
    mut drawn_bodies: ResMut<DrawnBodies>,
) {
    for (&actor, &entity) in &bodies.entities {
        let pose_after = |passed: std::time::Duration| {
            bodies.rollback.drawn(actor, (time.elapsed() + passed).into())
        };
        let poses = pose_after(time.overstep()).zip(pose_after(time.timestep()));
        let (Some((pose, stepped)), Ok(mut transform)) = (poses, transforms.get_mut(entity)) else {
            continue;
        };
        // The game may have moved the body since its step.
        let is_as_stepped = transform.translation == with_pose(*transform, stepped).translation;
        if pose != stepped && is_as_stepped {
            let (real, drawn) = (*transform, with_pose(*transform, pose));
            drawn_bodies.0.push((entity, [real, drawn]));
            *transform = drawn;
        }
    }
}

/// Puts the true `Transform`s back. What the game has changed of one meanwhile stays.
pub(super) fn restore(
    mut transforms: Query<&mut Transform, Allow<Disabled>>,
    mut drawn_bodies: ResMut<DrawnBodies>,
) {
    for (entity, [real, drawn]) in drawn_bodies.0.drain(..) {
        let Ok(mut transform) = transforms.get_mut(entity) else { continue };
        if transform.translation == drawn.translation {
            transform.translation = real.translation;
        }
        if transform.rotation == drawn.rotation {
            transform.rotation = real.rotation;
        }
    }
}
