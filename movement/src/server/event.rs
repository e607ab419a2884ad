//! A step's event, as the server's game is given it.

use std::fmt;

use tickwire_replication::{Actor, ClientId, Frame, NetId, Server, Tick};

use crate::{
    collision::queries::Collision,
    placement::Placed,
    pose::Pose,
    remote::rewind::seen_pose,
    server::controller::Controller,
    simulation::{MoveNumber, Simulation},
    spawn::SpawnKey,
};

/// An event that a step reported on the server. Unlike a predicted one, it is never cancelled.
#[non_exhaustive]
pub struct MoveEvent<S: Simulation> {
    /// What happened.
    pub event: S::Event,
    /// The actor whose move it was.
    pub actor: NetId,
    /// Who controlled it.
    pub controller: Controller,
    /// The move's number.
    pub number: MoveNumber,
    /// The move's [tick](crate::Context::tick).
    pub tick: Tick,
    /// The state after the move.
    pub state: S::State,
    /// The frame that the client was drawing, for [`seen`](Self::seen). A move has
    /// one if the client's own step reported an event too.
    pub frame: Option<Frame>,
    /// Its key, if the event is a spawn.
    pub(super) spawn: Option<SpawnKey>,
}

impl<S: Simulation> MoveEvent<S> {
    /// Where the player saw `target` when it made this move, to check a shot against. `world` has the
    /// moving bodies that the target may stand on, or is `&()`.
    ///
    /// The server's own player or AI sees the present. So does a client that did not predict the event.
    /// It is nothing if the client did not have the target, or claims a frame outside the rewind window.
    pub fn seen<T: Placed, W: Collision + ?Sized>(
        &self,
        server: &Server,
        target: Actor<T>,
        world: &W,
    ) -> Option<Pose> {
        let client =
            if let Controller::Client(client) = self.controller { Some(client) } else { None };
        seen_pose(server, client.zip(self.frame), target, world, self.tick)
    }
}

impl<S: Simulation<Event: fmt::Debug>> fmt::Debug for MoveEvent<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { event, actor, number, .. } = self;
        write!(f, "{event:?} in move {} of actor {actor}", number.0)
    }
}

/// A spawn in a client's move, of which the client has not been told what became.
pub(super) struct OpenSpawn {
    pub client: ClientId,
    pub key: SpawnKey,
    /// The tick in which the move ran.
    pub tick: Tick,
    pub actor: Option<NetId>,
}
