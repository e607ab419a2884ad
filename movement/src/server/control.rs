//! Who moves which actor, and the changes that the server's game makes to one.

use tickwire_replication::{ClientId, NetId, Owner, Server, Viewer, codec::Components};

use crate::{
    error::MoveError,
    pose::Pose,
    server::{
        actor::ServerActor, controller::Controller, move_server::MoveServer,
        rate_limit::MoveRateLimiter,
    },
    simulation::Simulation,
    vector::to_f64_array,
};

/// Adding actors, and changing them outside their moves.
impl<S: Simulation> MoveServer<S> {
    /// Starts to move a spawned actor from `state`. An actor that is moved already starts again,
    /// with a teleport. The move server forgets an actor when it is despawned.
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
        if self.entry(actor).is_ok() {
            self.set_ragdoll(server, actor, false)?;
        }
        let mut entry =
            ServerActor::new(actor, state, server.next_tick(), &self.stepper, self.limits);
        entry.pending.is_teleport = self.actors.contains_key(&actor);
        self.actors.insert(actor, entry);
        self.begin_epoch(actor, controller)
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
        let entry = self.actors.remove(&actor).ok_or(MoveError::UnknownActor(actor))?;
        Ok(entry.snapshot.state)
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
        self.begin_epoch(actor, controller)
    }

    /// Gives a client an actor to control in place of the one that it has, or with `None` takes that
    /// away. The old one is left to nobody, and a viewer that followed it follows the new one.
    pub fn possess(
        &mut self,
        server: &mut Server,
        client: ClientId,
        actor: impl Into<Option<NetId>>,
    ) -> Result<(), MoveError> {
        self.sync_with_server(server)?;
        let new = actor.into();
        new.map(|new| self.controller(new)).transpose()?;
        if let Some(old) = self.controlled_by(client).filter(|&old| Some(old) != new) {
            self.set_controller(server, old, Controller::Nobody)?;
            new.map(|new| server.retarget_viewers(client, old, new)).transpose()?;
        }
        new.map_or(Ok(()), |new| self.set_controller(server, new, client))
    }

    /// Who controls an actor.
    pub fn controller(&self, actor: impl Into<NetId>) -> Result<Controller, MoveError> {
        Ok(self.entry(actor)?.controller)
    }

    /// The actor that a client controls.
    pub fn controlled_by(&self, client: ClientId) -> Option<NetId> {
        self.controlled.get(&client).copied()
    }

    /// Sets the input of an actor that the server controls, for every move until it is set again.
    pub fn set_input(&mut self, actor: impl Into<NetId>, input: S::Input) -> Result<(), MoveError> {
        let (actor, (_, input)) =
            (actor.into(), self.stepper.prepare(&input).map_err(MoveError::Input)?);
        match self.entry_mut(actor)? {
            entry if entry.controller == Controller::Server => entry.input = input,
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
        let entry = self.entry_mut(actor)?;
        if state != entry.snapshot.state {
            // The next step must not catch up on the idle ticks, since the actor was not in its new
            // place then.
            (entry.snapshot.state, entry.snapshot.tick) =
                (state, entry.snapshot.tick.max(entry.idle_until));
            (entry.pending.is_edited, entry.is_unchanged) = (true, false);
            entry.unlisted_settings.clear();
        }
        Ok(())
    }

    /// An [`edit`](Self::edit) that every end draws as a jump.
    pub fn teleport(
        &mut self,
        server: &mut Server,
        actor: impl Into<NetId>,
        change: impl FnOnce(&mut S::State),
    ) -> Result<(), MoveError> {
        let actor = actor.into();
        self.edit(actor, change)?;
        server.teleport(actor)?;
        let entry = self.entry_mut(actor)?;
        entry.pending.is_teleport = entry.pending.is_edited;
        entry.interpolator.clear();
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
        let (camera, body) = (self.entry(actor).ok()?.camera?, Pose::at(to_f64_array(&body)));
        let claimed = Pose::at(camera.position);
        let share = (self.stepper.settings.camera_reach / body.distance(&claimed)).min(1.0);
        Some(Viewer::at(body.blend(&claimed, share).position()).facing(camera.direction))
    }

    /// Forgets the despawned actors, and takes control from clients that no longer own theirs.
    pub(super) fn sync_with_server(&mut self, server: &mut Server) -> Result<(), MoveError> {
        self.actors.retain(|&actor, _| server.contains(actor));
        self.controlled.retain(|_, actor| self.actors.contains_key(actor));
        let is_lost = |&(client, actor): &(_, _)| server.owner_of(actor) != Ok(Some(client));
        let lost: Vec<_> = self.controlled.iter().map(|(&c, &a)| (c, a)).filter(is_lost).collect();
        for (_, actor) in lost {
            server.configure(actor, |config| config.autonomous(false))?;
            self.begin_epoch(actor, Controller::Nobody)?;
        }
        Ok(())
    }

    fn set_ragdoll(
        &mut self,
        server: &mut Server,
        actor: NetId,
        is: bool,
    ) -> Result<(), MoveError> {
        if self.entry(actor)?.is_ragdoll == is {
            return Ok(());
        }
        server.configure(actor, |config| config.physics(is))?;
        let entry = self.entry_mut(actor)?;
        entry.is_ragdoll = is;
        let controller = entry.controller;
        self.begin_epoch(actor, controller)
    }

    /// Makes replication's ownership agree with a new controller.
    fn transfer(
        &mut self,
        server: &mut Server,
        actor: NetId,
        controller: Controller,
    ) -> Result<(), MoveError> {
        server.owner_of(actor)?;
        // Syncing looks at every actor, so it is skipped where no client is involved.
        if matches!(controller, Controller::Client(_))
            || self.controlled.values().any(|&it| it == actor)
        {
            self.sync_with_server(server)?;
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

    /// Starts a new control epoch. Moves that were made for the actor before it are discarded.
    fn begin_epoch(&mut self, actor: NetId, controller: Controller) -> Result<(), MoveError> {
        let entry = self.actors.get_mut(&actor).ok_or(MoveError::UnknownActor(actor))?;
        self.controlled.retain(|_, controlled| *controlled != actor);
        if let Controller::Client(client) = controller {
            self.controlled.insert(client, actor);
        }
        self.last_epoch += 1;
        (entry.controller, entry.epoch, entry.camera) = (controller, self.last_epoch, None);
        (entry.input, entry.rate_limiter) =
            (self.stepper.neutral(&entry.input), MoveRateLimiter::new(self.limits));
        entry.queue.clear();
        Ok(())
    }
}
