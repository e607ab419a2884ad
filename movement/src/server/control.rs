//! Who moves which actor, and the changes that the server's game makes to one.

use tickwire_replication::{ClientId, NetId, Owner, Server, Viewer, codec::Components};

use crate::{
    error::MoveError,
    pose::Pose,
    server::{
        actor::ServerActor, controller::Controller, move_server::MoveServer, rate_limit::Pace,
    },
    simulation::Simulation,
    vector::widen,
};

/// Adding actors, and changing them outside their moves.
impl<S: Simulation> MoveServer<S> {
    /// Starts to move a spawned actor from `state`, or starts it afresh. It is forgotten when it is
    /// despawned.
    pub fn insert(
        &mut self,
        server: &mut Server,
        actor: impl Into<NetId>,
        state: S::State,
        controller: impl Into<Controller>,
    ) -> Result<(), MoveError> {
        let (actor, controller) = (actor.into(), controller.into());
        let state = self.stepper.round(&state).map_err(MoveError::State)?;
        self.transfer(server, actor, controller)?;
        if self.mover(actor).is_ok() {
            self.set_ragdoll(server, actor, false)?;
        }
        let mut mover =
            ServerActor::new(actor, state, server.next_tick(), &self.stepper, self.terms);
        mover.news.is_teleport = self.movers.contains_key(&actor);
        self.movers.insert(actor, mover);
        self.begin_spell(actor, controller)
    }

    /// Stops moving an actor, and returns its state.
    pub fn remove(
        &mut self,
        server: &mut Server,
        actor: impl Into<NetId>,
    ) -> Result<S::State, MoveError> {
        let actor = actor.into();
        self.set_controller(server, actor, Controller::Nobody)?;
        self.set_ragdoll(server, actor, false)?;
        let mover = self.movers.remove(&actor).ok_or(MoveError::UnknownActor(actor))?;
        Ok(mover.progress.state)
    }

    /// Hands an actor over. A client becomes its owner, with the role of an autonomous proxy, and
    /// one that loses control loses both. When the controlling client leaves for good, the actor is
    /// despawned, unless its `when_owner_leaves` says otherwise.
    pub fn set_controller(
        &mut self,
        server: &mut Server,
        actor: impl Into<NetId>,
        controller: impl Into<Controller>,
    ) -> Result<(), MoveError> {
        let (actor, controller) = (actor.into(), controller.into());
        if self.controller(actor)? == controller {
            return Ok(());
        }
        self.transfer(server, actor, controller)?;
        self.begin_spell(actor, controller)
    }

    /// Who controls an actor.
    pub fn controller(&self, actor: impl Into<NetId>) -> Result<Controller, MoveError> {
        Ok(self.mover(actor)?.controller)
    }

    /// The actor that a client controls.
    pub fn controlled_by(&self, client: ClientId) -> Option<NetId> {
        self.controlled.get(&client).copied()
    }

    /// Sets the input of an actor that the server controls, for every move until it is set again.
    pub fn set_input(&mut self, actor: impl Into<NetId>, input: S::Input) -> Result<(), MoveError> {
        let (actor, (_, input)) =
            (actor.into(), self.stepper.prepare(&input).map_err(MoveError::Input)?);
        match self.mover_mut(actor)? {
            mover if mover.controller == Controller::Server => mover.input = input,
            _ => return Err(MoveError::NotLocal(actor)),
        }
        Ok(())
    }

    /// Changes an actor's state, as for a knock-back or a buff. Its owner gets one correction.
    pub fn edit(
        &mut self,
        actor: impl Into<NetId>,
        change: impl FnOnce(&mut S::State),
    ) -> Result<(), MoveError> {
        let actor = actor.into();
        let mut state = self.state(actor)?.clone();
        change(&mut state);
        let state = self.stepper.round(&state).map_err(MoveError::State)?;
        let mover = self.mover_mut(actor)?;
        if state != mover.progress.state {
            // What passed by during a rest did not pass the place that it is put in now.
            (mover.progress.state, mover.progress.tick) =
                (state, mover.progress.tick.max(mover.rested));
            (mover.news.is_edited, mover.is_still) = (true, false);
            mover.unlisted_settings.clear();
        }
        Ok(())
    }

    /// The same, for a change that every end draws as a jump.
    pub fn teleport(
        &mut self,
        server: &mut Server,
        actor: impl Into<NetId>,
        change: impl FnOnce(&mut S::State),
    ) -> Result<(), MoveError> {
        let actor = actor.into();
        self.edit(actor, change)?;
        server.teleport(actor)?;
        let mover = self.mover_mut(actor)?;
        mover.news.is_teleport = mover.news.is_edited;
        mover.trail.clear();
        Ok(())
    }

    /// Gives an actor to the game's physics. Its moves stop on both ends, and it is flagged
    /// `physics`, so that its owner too gets the fields that are sent `to = simulated_or_physics`.
    pub fn ragdoll(
        &mut self,
        server: &mut Server,
        actor: impl Into<NetId>,
    ) -> Result<(), MoveError> {
        self.set_ragdoll(server, actor.into(), true)
    }

    /// Takes a ragdoll back. `place` moves its state to where the body lies.
    pub fn get_up(
        &mut self,
        server: &mut Server,
        actor: impl Into<NetId>,
        place: impl FnOnce(&mut S::State),
    ) -> Result<(), MoveError> {
        let actor = actor.into();
        self.edit(actor, place)?;
        self.set_ragdoll(server, actor, false)
    }

    /// The camera that a ragdoll's owner last [reported](crate::Predictor::set_camera), for
    /// `Server::set_viewers`. It is kept within [reach](crate::Movement::camera_reach) of `body`.
    pub fn camera(&self, actor: impl Into<NetId>, body: impl Components) -> Option<Viewer> {
        let (camera, body) = (self.mover(actor).ok()?.camera?, Pose::at(widen(&body)));
        let claimed = Pose::at(camera.position);
        let share = (self.stepper.settings.camera_reach / body.distance(&claimed)).min(1.0);
        Some(Viewer::at(body.blend(&claimed, share).position()).facing(camera.direction))
    }

    /// Catches up with what the game has done to the server.
    pub(super) fn follow(&mut self, server: &mut Server) -> Result<(), MoveError> {
        self.movers.retain(|&actor, _| server.contains(actor));
        self.controlled.retain(|_, actor| self.movers.contains_key(actor));
        let is_lost = |&(client, actor): &(_, _)| server.owner_of(actor) != Ok(Some(client));
        let lost: Vec<_> = self.controlled.iter().map(|(&c, &a)| (c, a)).filter(is_lost).collect();
        for (_, actor) in lost {
            server.configure(actor, |config| config.autonomous(false))?;
            self.begin_spell(actor, Controller::Nobody)?;
        }
        Ok(())
    }

    fn set_ragdoll(
        &mut self,
        server: &mut Server,
        actor: NetId,
        is: bool,
    ) -> Result<(), MoveError> {
        if self.mover(actor)?.is_ragdoll == is {
            return Ok(());
        }
        server.configure(actor, |config| config.physics(is))?;
        let mover = self.mover_mut(actor)?;
        mover.is_ragdoll = is;
        let controller = mover.controller;
        self.begin_spell(actor, controller)
    }

    /// Makes replication's ownership agree with a new controller.
    fn transfer(
        &mut self,
        server: &mut Server,
        actor: NetId,
        controller: Controller,
    ) -> Result<(), MoveError> {
        server.owner_of(actor)?;
        // Not for a new actor of the server's own, so that adding many takes linear time.
        if matches!(controller, Controller::Client(_))
            || self.controlled.values().any(|&it| it == actor)
        {
            self.follow(server)?;
        }
        if let Controller::Client(client) = controller {
            if let Some(other) = self.controlled_by(client).filter(|&other| other != actor) {
                return Err(MoveError::AlreadyControls(client, other));
            }
            server.configure(actor, |config| config.owner(client).autonomous(true))?;
        } else if let Ok(Controller::Client(_)) = self.controller(actor) {
            server.configure(actor, |config| config.owner(Owner::Server).autonomous(false))?;
        }
        Ok(())
    }

    /// From here on, moves that were made for the actor before count for nothing.
    fn begin_spell(&mut self, actor: NetId, controller: Controller) -> Result<(), MoveError> {
        let mover = self.movers.get_mut(&actor).ok_or(MoveError::UnknownActor(actor))?;
        self.controlled.retain(|_, controlled| *controlled != actor);
        if let Controller::Client(client) = controller {
            self.controlled.insert(client, actor);
        }
        self.spells += 1;
        (mover.controller, mover.spell, mover.camera) = (controller, self.spells, None);
        (mover.input, mover.pace) = (self.stepper.neutral(&mover.input), Pace::new(self.terms));
        mover.queue.clear();
        Ok(())
    }
}
