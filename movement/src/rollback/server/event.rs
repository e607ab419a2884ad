//! A step's event, as the server's game is given it.

use std::fmt;

use tickwire_replication::{Actor, ClientId, Frame, NetId, Server, Tick};

use crate::{
    collision::queries::Collision, placement::Placed, pose::Pose, remote::rewind::seen_pose,
    rollback::simulation::SharedSimulation,
};

/// What one player was drawing when it made the input of a tick.
#[derive(Clone, Debug)]
pub struct PlayerView {
    pub(super) seat: u8,
    pub(super) client: ClientId,
    /// An input has one if it has a press, or if the client predicted an event with it.
    pub(super) frame: Option<Frame>,
    pub(super) predicted: Vec<NetId>,
}

impl PlayerView {
    /// What to pass to `Server::rewind` for an object of `actor`. It is nothing if the player saw the actor
    /// as it is now, as it does one that it predicts.
    pub fn rewind_for(&self, actor: NetId) -> Option<(ClientId, Frame)> {
        Some((self.client, self.frame?)).filter(|_| !self.predicted.contains(&actor))
    }
}

/// An event that a step reported on the server. Unlike a predicted one, it is never cancelled.
#[non_exhaustive]
pub struct BodyEvent<S: SharedSimulation> {
    /// What happened.
    pub event: S::Event,
    /// The body that it was reported of, which the same step may have despawned.
    pub actor: NetId,
    /// The tick of the step.
    pub tick: Tick,
    pub(super) views: Vec<PlayerView>,
}

impl<S: SharedSimulation> BodyEvent<S> {
    /// The client in one of the body's seats, if any.
    pub fn client(&self, seat: u8) -> Option<ClientId> {
        self.view(seat).map(|view| view.client)
    }

    /// What the client in one of the body's seats was drawing, if there is one.
    pub fn view(&self, seat: u8) -> Option<&PlayerView> {
        self.views.iter().find(|view| view.seat == seat)
    }

    /// Where the player in `seat` saw `target`, to check a shot against. Ask before the next update.
    /// `world` has the moving bodies that the target may stand on, or is `&()`.
    ///
    /// A target that the player predicts is where it is now, since both are of this tick. Any other is
    /// rewound, and is nothing if the client did not have it, or claims a frame outside the window.
    pub fn seen<T: Placed, W: Collision + ?Sized>(
        &self,
        seat: u8,
        server: &Server,
        target: Actor<T>,
        world: &W,
    ) -> Option<Pose> {
        let shooter = self.view(seat).and_then(|view| view.rewind_for(target.id()));
        seen_pose(server, shooter, target, world, self.tick)
    }
}

impl<S: SharedSimulation<Event: fmt::Debug>> fmt::Debug for BodyEvent<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} of actor {} in tick {}", self.event, self.actor, self.tick.get())
    }
}
