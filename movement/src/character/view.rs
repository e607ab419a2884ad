//! A state as seen from the world.

use std::time::Duration;

use tickwire_replication::Moment;

use crate::{
    character::{
        angle::wrap_angle, body_motion::BodyMotion, definition::Character, state::CharacterState,
    },
    collision::queries::{Capsule, Collision},
    pose::Pose,
    vector::Vector,
};

/// Where a character is in the world at one moment, for drawing, replicating and shooting at.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct CharacterView {
    /// The feet: the point of a level floor on which it would stand.
    pub position: [f64; 3],
    /// Where it faces, in radians about the up axis, within half a turn of zero.
    pub yaw: f64,
    /// How far up it aims, in radians.
    pub pitch: f64,
    /// The part of the yaw that comes from bases and clips. A camera adds it to the mouse's yaw.
    pub turn: f64,
    /// The yaw as a quaternion.
    pub rotation: [f64; 4],
    /// The unit direction of the aim.
    pub aim: [f64; 3],
    /// What collides.
    pub capsule: Capsule,
}

impl Character {
    /// The state in the world, with its base where that is at `moment`, which may be a tick. So a
    /// rider is carried without a step, and two states can be blended even if their bases differ.
    ///
    /// It is `None` if the world has no pose for the base.
    pub fn view<W: Collision + ?Sized>(
        &self,
        state: &CharacterState,
        world: &W,
        moment: impl Into<Moment>,
    ) -> Option<CharacterView> {
        let (anchor, heading) = match state.place.base {
            Some(body) => {
                let pose = world.pose_at(body, moment.into())?;
                (Vector(pose.to_world(state.place.anchor)), self.heading(&pose))
            }
            None => (Vector(state.place.anchor), 0.0),
        };
        let turn = wrap_angle(state.turn + heading);
        let (yaw, pitch) = (wrap_angle(state.aim.yaw.radians() + turn), state.aim.pitch());
        let ends = [anchor.0, (anchor + self.capsule_axis(state.crouched)).0];
        Some(CharacterView {
            position: (anchor - self.feet_to_anchor()).0,
            yaw,
            pitch,
            turn,
            rotation: Pose::IDENTITY.turned(self.axes.up.0, yaw).rotation(),
            aim: self.axes.turned(yaw).pitched(pitch).forward.0,
            capsule: Capsule { ends, radius: self.config.radius },
        })
    }

    /// Turns the character so that with its present aim it faces `yaw` at `moment`, as after a
    /// respawn. The player's input need not change. It does nothing if the world has no pose for the
    /// base, or if `yaw` is not finite.
    pub fn face<W: Collision + ?Sized>(
        &self,
        state: &mut CharacterState,
        world: &W,
        moment: impl Into<Moment>,
        yaw: f64,
    ) {
        if let Some(view) = self.view(state, world, moment).filter(|_| yaw.is_finite()) {
            state.turn = wrap_angle(state.turn + yaw - view.yaw);
        }
    }

    /// The velocity with that of the base added, where a tick lasts `tick_duration`: what a ragdoll
    /// starts with. It is `None` if the world has no pose for the base.
    pub fn world_velocity<W: Collision + ?Sized>(
        &self,
        state: &CharacterState,
        world: &W,
        moment: impl Into<Moment>,
        tick_duration: Duration,
    ) -> Option<[f64; 3]> {
        let Some(body) = state.place.base else { return Some(state.velocity) };
        let base = BodyMotion::find(&world, body, moment.into().tick())?;
        let anchor = Vector(base.pose.to_world(state.place.anchor));
        Some((Vector(state.velocity) + base.velocity(anchor, tick_duration.as_secs_f64())).0)
    }
}
