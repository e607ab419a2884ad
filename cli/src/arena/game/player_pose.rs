//! A character as the other players are sent it.

use tickwire::{
    movement::{
        Base, Character, CharacterState, Placed, Placement, Pose,
        collision::{BodyId, Scene},
    },
    prelude::*,
};

const UP: [f64; 3] = [0.0, 1.0, 0.0];

/// The library's `Placement` and `Posture` would do. But these characters stay upright and play no
/// clips, so half the numbers are enough, and a server's time goes by the numbers that it sends.
#[derive(Replicate, Clone, Copy, Default)]
pub struct PlayerPose {
    /// The position that relevancy uses. It is not sent, or a player at rest on a platform would cost
    /// bytes.
    #[wire(position, step = 0.01, to = nobody)]
    pub in_world: [f64; 3],
    /// The platform that the position, the velocity and the yaw are relative to.
    #[wire(to = simulated)]
    pub base: Option<BodyId>,
    #[wire(step = 0.01, rate = velocity, to = simulated)]
    pub position: [f64; 3],
    #[wire(step = 0.1, to = simulated)]
    pub velocity: [f64; 3],
    #[wire(angle, bits = 9, to = simulated)]
    pub yaw: f64,
    #[wire(angle, bits = 8, to = simulated)]
    pub pitch: f64,
    #[wire(to = simulated)]
    pub is_crouched: bool,
}

impl PlayerPose {
    /// The pose of a character, or `None` if it stands on a platform that the scene lacks.
    pub fn of(
        character: &Character,
        body: &CharacterState,
        scene: &Scene,
        tick: Tick,
    ) -> Option<Self> {
        let (placement, posture) = character.replicated(body, scene, tick)?;
        let local = placement.local()?;
        let [_, sine, _, cosine] = local.rotation();
        Some(Self {
            in_world: character.view(body, scene, tick)?.position,
            base: body.base(),
            position: local.position(),
            velocity: placement.velocity(),
            yaw: 2.0 * sine.atan2(cosine),
            pitch: posture.pitch(),
            is_crouched: posture.is_crouched(),
        })
    }
}

/// Lets a `Proxy` draw the pose, and the server rewind it.
impl Placed for PlayerPose {
    fn placement(&self) -> Placement {
        let base = self.base.map_or(Base::World, Base::Body);
        let local = Pose::at(self.position).turned(UP, self.yaw);
        Placement::on(base, Pose::IDENTITY, local).moving(self.velocity)
    }
}
