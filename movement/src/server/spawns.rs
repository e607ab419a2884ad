//! Tells a client which actor the game has made for a spawn that the client may have predicted.

use tickwire_replication::{NetId, Server};

use crate::{
    error::MoveError,
    server::{
        controller::Controller,
        event::{MoveEvent, OpenSpawn},
        move_server::MoveServer,
    },
    simulation::Simulation,
};

impl<S: Simulation> MoveServer<S> {
    /// Says which actor the game has spawned for an event that [is a spawn](Simulation::spawn_pose). The
    /// client whose move it was becomes its owner, and draws it in place of its prediction.
    ///
    /// Call it in the event's tick or the next. Without it, the client cancels its spawn.
    pub fn confirm_spawn(
        &mut self,
        server: &mut Server,
        event: &MoveEvent<S>,
        actor: impl Into<NetId>,
    ) -> Result<(), MoveError> {
        let (actor, key) = (actor.into(), event.spawn.ok_or(MoveError::NoSpawn)?);
        let Controller::Client(client) = event.controller else { return Ok(()) };
        let open = self.open_spawns.iter_mut().find(|open| open.key == key && open.actor.is_none());
        let open = open.ok_or(MoveError::NoSpawn)?;
        server.configure(actor, |config| config.owner(client))?;
        open.actor = Some(actor);
        Ok(())
    }

    /// Takes the spawns that have an actor, or have had their time for one.
    pub(super) fn take_decided_spawns(&mut self) -> Vec<OpenSpawn> {
        let is_decided =
            |open: &mut OpenSpawn| open.actor.is_some() || self.tick.since(open.tick) > 1;
        self.open_spawns.extract_if(.., is_decided).collect()
    }
}
