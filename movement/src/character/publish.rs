//! A character as other players are sent it.

use tickwire_replication::{Server, Tick};

use crate::{
    character::{definition::Character, state::CharacterState},
    collision::queries::Collision,
    error::MoveError,
    placement::{Base, Placement},
    pose::Pose,
    posture::Posture,
    server::move_server::MoveServer,
    simulation::Simulation,
    vector::Vector,
};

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
