//! [`RollbackServer`]: its bodies, and its update in each tick.

mod event;
mod inputs;
mod occupant;
mod player;
mod predicted_set;
mod seats;

use std::{collections::BTreeMap, fmt};

use tickwire_replication::{Actor, ClientId, Dormancy, Error, NetId, Protocol, Server, Tick, Time};

pub use self::event::{BodyEvent, PlayerView};
use self::{
    occupant::Occupant,
    player::{Player, TickResult},
    predicted_set::BodyIndex,
};
use super::{
    config::Rollback,
    seat::Seat,
    simulation::{Body, SharedSimulation},
    stats::InputStats,
    stepper::{BodyStepper, StepOutcome},
    stream::RollbackStream,
};
use crate::{
    error::MoveError,
    event_queue::EventQueue,
    interpolator::PoseInterpolator,
    limits::MAX_ATTACHMENT_DEPTH,
    placement::Placed,
    pose::Pose,
    smoother::{Smoother, SmootherMode},
    spawn::BodyKey,
    wire::section::MoveSection,
};

/// What the server keeps of a body beside its state.
struct ServerBody {
    key: BodyKey,
    interpolator: PoseInterpolator,
    /// The actor that its pose is relative to.
    parent: Option<NetId>,
}

/// Steps the bodies of one [`SharedSimulation`] on a server, with its players' inputs.
///
/// A body is an actor like any other, so the game changes one with `Server::get_mut` and removes it with
/// `Server::despawn`. Call [`update`](Self::update) before each `Server::tick`. The
/// [module's page](super) has an example.
pub struct RollbackServer<S: SharedSimulation> {
    stepper: BodyStepper<S>,
    bodies: BTreeMap<NetId, ServerBody>,
    seats: BTreeMap<Seat, Occupant<S::Input>>,
    /// The connected clients.
    players: BTreeMap<ClientId, Player<S>>,
    /// The body that each client has or had last, which its viewers may follow.
    last_bodies: BTreeMap<ClientId, NetId>,
    events: EventQueue<BodyEvent<S>>,
    /// The tick that was stepped last.
    stepped: Option<Tick>,
    /// Whether the actor of a body that a step despawns is left for the game to despawn.
    keeps_actors: bool,
}

impl<S: SharedSimulation> RollbackServer<S> {
    /// A server with no bodies yet. It fails if a setting is outside its limits.
    pub fn new(rollback: &Rollback<S>, protocol: &Protocol) -> Result<Self, MoveError> {
        let (bodies, seats, players, last_bodies, stepped) = Default::default();
        Ok(Self {
            stepper: rollback.stepper(protocol)?,
            bodies,
            seats,
            players,
            last_bodies,
            events: EventQueue::new(),
            stepped,
            keeps_actors: false,
        })
    }

    /// Leaves it to the game to despawn the actor of a body that a step has despawned, so that it can first call
    /// RPCs on that. It must do so before the next `Server::tick`.
    #[must_use]
    pub fn keep_despawned_actors(self) -> Self {
        Self { keeps_actors: true, ..self }
    }

    /// Spawns an actor, and makes it a body.
    pub fn spawn(
        &mut self,
        server: &mut Server,
        state: S::State,
    ) -> Result<Actor<S::State>, MoveError> {
        let actor = server.spawn(state)?;
        self.insert(server, actor).map(|()| actor)
    }

    /// Makes an actor a body from the next update on, unless it is one. It cannot be dormant, and
    /// costs nothing while it rests and nobody predicts it.
    pub fn insert(
        &mut self,
        server: &mut Server,
        actor: impl Into<Actor<S::State>>,
    ) -> Result<(), MoveError> {
        let actor = actor.into();
        self.insert_with_key(server, actor, actor.into())
    }

    /// Makes a body an ordinary actor again, and empties its seats. It may be dormant from then on.
    pub fn remove(
        &mut self,
        server: &mut Server,
        actor: impl Into<NetId>,
    ) -> Result<(), MoveError> {
        let actor = actor.into();
        if let Some(driver) = self.client_in(actor) {
            self.release(server, driver)?;
        }
        self.seats.retain(|seat, _| seat.actor != actor);
        self.bodies.remove(&actor).ok_or(MoveError::NotABody(actor))?;
        Ok(server.configure(actor, |config| config.dormancy(Dormancy::Awake))?)
    }

    /// Takes the clients' inputs, steps all bodies to the server's next tick, and reports to each client.
    /// Another call before that tick does nothing.
    ///
    /// If a step's result does not fit its encoding, all that still happens, and then the error names the
    /// actor and the field. Log it, and go on.
    pub fn update(
        &mut self,
        now: Time,
        server: &mut Server,
        world: &S::World<'_>,
    ) -> Result<(), MoveError> {
        let tick = server.next_tick();
        if self.stepped.replace(tick) == Some(tick) {
            return Ok(());
        }
        self.bodies.retain(|&actor, _| server.contains(actor));
        self.vacate_lost_seats(server)?;
        self.receive_inputs(server)?;

        let mut bodies = self.load_bodies(server)?;
        let before = |body: &Body<S>| server.get::<S::State>(body.actor?).ok().cloned();
        let mut outcome = self.stepper.step(&mut bodies, (tick, world), before);
        self.queue_events(&outcome, tick);
        self.store_bodies(now, server, &mut bodies, &outcome, world)?;
        self.vacate_lost_seats(server)?;

        let result = TickResult {
            tick,
            index: BodyIndex::new(&bodies),
            outcome: &outcome,
            seats: &self.seats,
        };
        for (&client, player) in &mut self.players {
            player.report(client, server, &result, &self.stepper)?;
        }
        outcome.error.take().map_or_else(|| self.events.check(), Err)
    }

    /// The next event that a step reported.
    pub fn poll_event(&mut self) -> Option<BodyEvent<S>> {
        self.events.poll()
    }

    /// The bodies, in the order of their ids.
    pub fn bodies(&self) -> impl Iterator<Item = Actor<S::State>> {
        self.bodies.keys().map(|&actor| actor.into())
    }

    /// The bodies that a client was last told to predict, the most important first.
    pub fn predicted_by(&self, client: ClientId) -> &[NetId] {
        self.players.get(&client).map_or(&[], |player| player.set.actors())
    }

    /// Where a listen server draws a body: on its way through the last tick.
    pub fn drawn(&self, actor: impl Into<NetId>, now: Time) -> Option<Pose> {
        let mut body = self.bodies.get(&actor.into())?;
        let mut pose = body.interpolator.drawn(now)?;
        for _ in 0..=MAX_ATTACHMENT_DEPTH {
            let Some(parent) = body.parent else { return Some(pose) };
            body = self.bodies.get(&parent)?;
            pose = body.interpolator.drawn(now)?.compose(&pose);
        }
        None
    }

    /// What has become of a connected client's inputs.
    pub fn stats(&self, client: ClientId) -> Option<&InputStats> {
        self.players.get(&client).map(|player| &player.inputs.stats)
    }

    fn insert_with_key(
        &mut self,
        server: &mut Server,
        actor: Actor<S::State>,
        key: BodyKey,
    ) -> Result<(), MoveError> {
        server.get(actor)?;
        server.configure(actor, |config| config.dormancy(Dormancy::Never))?;
        let interpolator =
            PoseInterpolator::new(Smoother::new(SmootherMode::Disabled), self.stepper.duration);
        self.bodies.entry(actor.id()).or_insert(ServerBody { key, interpolator, parent: None });
        Ok(())
    }

    /// Reads what each client has sent, and gives each seat its input of this tick.
    fn receive_inputs(&mut self, server: &mut Server) -> Result<(), MoveError> {
        let (tick, mut earlier) = (server.next_tick(), std::mem::take(&mut self.players));
        for client in server.clients().collect::<Vec<_>>() {
            let section = match server.named_section_mut::<MoveSection<RollbackStream>>(
                client,
                &self.stepper.user.section,
            ) {
                Err(Error::NotConnected | Error::UnknownClient(_)) => continue,
                section => section?,
            };
            let mut player = Player::resume(earlier.remove(&client), section, &self.stepper)?;
            player.inputs.receive(section, tick, &self.stepper);
            self.players.insert(client, player);
        }
        for (&seat, occupant) in &mut self.seats {
            let player = occupant.client.and_then(|client| self.players.get_mut(&client));
            let inputs = player.map(|player| {
                player.seat = Some(seat);
                &mut player.inputs
            });
            occupant.advance(inputs, tick, &self.stepper);
        }
        let unseated = self.players.values_mut().filter(|player| player.seat.is_none());
        unseated.for_each(|player| player.inputs.skip(tick));
        Ok(())
    }

    /// The bodies as the game has left them, rounded as clients got them, and with their inputs.
    fn load_bodies(&mut self, server: &Server) -> Result<Vec<Body<S>>, MoveError> {
        let mut bodies = Vec::with_capacity(self.bodies.len());
        for (&actor, ServerBody { key, .. }) in &self.bodies {
            let mut body =
                Body::<S>::with_key(*key, Some(actor), server.get::<S::State>(actor)?.clone());
            // What does not fit is an error of the step.
            _ = self.stepper.rounder.round(&mut body.state);
            for (seat, occupant) in
                self.seats.range(Seat::new(actor, 0)..=Seat::new(actor, u8::MAX))
            {
                body.set_input(seat.number, occupant.input.1.clone());
            }
            bodies.push(body);
        }
        bodies.sort_by_key(|body| body.key);
        Ok(bodies)
    }

    /// Gives the stepped bodies back to the server, and the new ones their actors.
    fn store_bodies(
        &mut self,
        now: Time,
        server: &mut Server,
        bodies: &mut [Body<S>],
        outcome: &StepOutcome<S::Event>,
        world: &S::World<'_>,
    ) -> Result<(), MoveError> {
        for &actor in &outcome.despawned {
            self.bodies.remove(&actor);
            self.seats.retain(|seat, _| seat.actor != actor);
            if !self.keeps_actors {
                server.despawn(actor)?;
            }
        }
        for body in bodies {
            let actor = match body.actor {
                Some(actor) => server.set(actor, &body.state).map(|()| actor)?,
                None => {
                    let actor = server.spawn(body.state.clone())?;
                    self.insert_with_key(server, actor, body.key)?;
                    *body.actor.insert(actor.id())
                }
            };
            if body.has_teleported {
                server.teleport(actor)?;
            }
            let Some(kept) = self.bodies.get_mut(&actor) else { continue };
            let parent = body.state.placement().base().actor();
            let pose = self.stepper.simulation.pose(&body.state, world, server.next_tick());
            let last =
                kept.interpolator.last().filter(|_| !body.has_teleported && parent == kept.parent);
            kept.interpolator.advance(now, pose.map(|pose| [last.unwrap_or(pose), pose]));
            kept.parent = parent;
        }
        Ok(())
    }
}

impl<S: SharedSimulation> fmt::Debug for RollbackServer<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RollbackServer").field("bodies", &self.bodies.len()).finish_non_exhaustive()
    }
}
