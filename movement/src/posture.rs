//! A character as other players are sent it.

use std::time::Duration;

use tickwire_replication::{Replicate, Server, Tick};

use crate::{
    Base, Character, CharacterState, MoveError, MoveServer, Placement, Pose, Simulation,
    character::{ClipId, Mode},
    collision::{Collision, Vector},
};

/// What other clients need beside a character's [`Placement`] to animate it. Its owner is not sent
/// it, and a replay is not sent the clip.
#[derive(Replicate, Clone, Copy, Debug, Default, PartialEq)]
pub struct Posture {
    #[wire(to = simulated)]
    mode: Mode,
    #[wire(to = simulated)]
    is_crouched: bool,
    #[wire(range = -1.6..=1.6, step = 0.01, to = simulated)]
    pitch: f64,
    #[wire(to = simulated & no_replay)]
    clip: Option<ClipId>,
    #[wire(step = 0.001, discrete, to = simulated & no_replay)]
    clip_seconds: f64,
}

impl Posture {
    /// How the character moves.
    pub fn mode(&self) -> Mode {
        self.mode
    }

    /// Whether it is crouched.
    pub fn is_crouched(&self) -> bool {
        self.is_crouched
    }

    /// How far up it aims, in radians.
    pub fn pitch(&self) -> f64 {
        self.pitch
    }

    /// The clip of root motion that is playing, and how far it has got.
    pub fn clip(&self) -> Option<(ClipId, Duration)> {
        Some((self.clip?, Duration::try_from_secs_f64(self.clip_seconds).unwrap_or_default()))
    }
}

impl Character {
    /// A state as it is replicated, relative to its base. Nothing if the world has no pose for that.
    pub fn replicated<W: Collision + ?Sized>(
        &self,
        state: &CharacterState,
        world: &W,
        tick: Tick,
    ) -> Option<(Placement, Posture)> {
        let view = self.view(state, world, tick)?;
        let (base, base_pose) = match state.base() {
            Some(body) => (Base::Body(body), world.pose(body, tick)?),
            None => (Base::World, Pose::IDENTITY),
        };
        let local = Pose::new(view.position, view.rotation).relative_to(&base_pose);
        let velocity = base_pose.unrotate(Vector(state.velocity()));
        let posture = Posture {
            mode: state.mode(),
            is_crouched: state.is_crouched(),
            pitch: view.pitch,
            clip: state.clip().map(|(clip, _)| clip),
            clip_seconds: state.clip().map_or(0.0, |(_, time)| time.as_secs_f64()),
        };
        Some((Placement::on(base, base_pose, local).moving(velocity.0), posture))
    }

    /// [Publishes](MoveServer::publish) each character as a [`Placement`] and a [`Posture`], which
    /// its actor must be or have. `inner` finds the character in a state of the game's own.
    pub fn publish<S: Simulation, W: Collision + ?Sized>(
        &self,
        move_server: &MoveServer<S>,
        server: &mut Server,
        world: &W,
        inner: impl Fn(&S::State) -> &CharacterState,
    ) -> Result<(), MoveError> {
        let tick = server.next_tick();
        let replicated = |state: &S::State| self.replicated(inner(state), world, tick);
        move_server.publish(server, |state, placement: &mut Placement| {
            *placement = replicated(state).map_or(*placement, |(placement, _)| placement);
        })?;
        move_server.publish(server, |state, posture: &mut Posture| {
            *posture = replicated(state).map_or(*posture, |(_, posture)| posture);
        })
    }
}
