//! [`MoveServer`]: its update in each tick, and reading its actors.

use std::{any::Any, collections::BTreeMap, fmt};

use tickwire_replication::{ClientId, Error, NetId, Protocol, Server, State, Tick, Time};

use crate::{
    error::MoveError,
    event_queue::EventQueue,
    limits::MAX_UNANSWERED,
    movement::Movement,
    placement::Placement,
    pose::Pose,
    server::{
        actor::{RunContext, ServerActor, UnsentEvent},
        event::{MoveEvent, OpenSpawn},
        rate_limit::RateLimits,
        stream::{self, ServerStream},
    },
    simulation::Simulation,
    stats::MoveStats,
    stepper::Stepper,
    wire::section::MoveSection,
};

/// Moves the actors of one [`Simulation`] on a server: players, its own AI, and a host's character.
///
/// Call [`update`](Self::update) and [`publish`](Self::publish) before each `Server::tick`. A game
/// without a network uses it too, with a server that has no connections. The
/// [crate's front page](crate) has an example.
pub struct MoveServer<S: Simulation> {
    pub(super) stepper: Stepper<S>,
    pub(super) limits: RateLimits,
    pub(super) actors: BTreeMap<NetId, ServerActor<S>>,
    /// The actor that each client controls.
    pub(super) controlled: BTreeMap<ClientId, NetId>,
    pub(super) last_epoch: u64,
    /// The tick that the server is about to run.
    pub(super) tick: Tick,
    /// The time and the tick of the last call of `run`.
    pub(super) last_run: Option<(Time, Tick)>,
    pub(super) events: EventQueue<MoveEvent<S>>,
    /// The events from `run` that `answer` will send to each client.
    pub(super) unsent_events: BTreeMap<ClientId, Vec<UnsentEvent<S::Event>>>,
    pub(super) open_spawns: Vec<OpenSpawn>,
    /// An error from `run`, which `answer` returns once every client has been answered.
    pub(super) error: Option<MoveError>,
}

impl<S: Simulation> MoveServer<S> {
    /// A move server with no actors yet. It fails if a setting is outside its limits.
    pub fn new(movement: &Movement<S>, protocol: &Protocol) -> Result<Self, MoveError> {
        let stepper = movement.stepper(protocol)?;
        let limits = RateLimits {
            patience: stepper.moves_in(stepper.settings.patience).max(2) as f64,
            buffer: stepper.moves_in(stepper.settings.jitter_buffer) as usize,
            review_ticks: stepper.moves_in(MAX_UNANSWERED),
        };
        let (actors, controlled, last_epoch, tick, last_run, unsent_events, open_spawns, error) =
            Default::default();
        let events = EventQueue::new();
        Ok(Self {
            stepper,
            limits,
            actors,
            controlled,
            last_epoch,
            tick,
            last_run,
            events,
            unsent_events,
            open_spawns,
            error,
        })
    }

    /// Takes the clients' moves, runs those that are due, and answers them.
    ///
    /// It is [`receive`](Self::receive), [`run`](Self::run) and [`answer`](Self::answer). Call
    /// those instead if the world borrows the server.
    ///
    /// If a step's result does not fit its encoding, every actor is still moved and answered, and
    /// then the error names the actor and the field. Log it, and go on.
    pub fn update(
        &mut self,
        now: Time,
        server: &mut Server,
        world: &S::World<'_>,
    ) -> Result<(), MoveError> {
        self.receive(server)?;
        self.run(now, world);
        self.answer(server)
    }

    /// Queues the moves that have arrived. It also forgets despawned actors, and takes control from
    /// a client that no longer owns its actor.
    pub fn receive(&mut self, server: &mut Server) -> Result<(), MoveError> {
        self.tick = server.next_tick();
        self.sync_with_server(server)?;
        self.with_each_client(server, |_, section, entry, stepper| {
            stream::receive(section, entry, stepper)
        })
    }

    /// Runs the moves that real time allows, and one for each tick of the server's own actors.
    pub fn run(&mut self, now: Time, world: &S::World<'_>) {
        let (elapsed, ticks) = match self.last_run.replace((now, self.tick)) {
            Some((time, tick)) => (now.since(time).min(MAX_UNANSWERED), self.tick.since(tick)),
            None => (self.stepper.duration, 1),
        };
        let mut context = RunContext {
            elapsed: elapsed.div_duration_f64(self.stepper.duration),
            ticks: ticks.min(self.stepper.moves_in(MAX_UNANSWERED)),
            stepper: &mut self.stepper,
            events: &mut self.events,
            unsent_events: &mut self.unsent_events,
            open_spawns: &mut self.open_spawns,
            error: &mut self.error,
            limits: self.limits,
            tick: self.tick,
            world,
            now,
        };
        self.actors.values_mut().for_each(|entry| entry.run(&mut context));
    }

    /// Gives each client its events and its ack or correction, for the server's next tick to send.
    /// It returns any error that [`run`](Self::run) met.
    pub fn answer(&mut self, server: &mut Server) -> Result<(), MoveError> {
        let now = self.last_run.map_or(Time::ZERO, |(time, _)| time);
        let mut events = std::mem::take(&mut self.unsent_events);
        let spawns = self.take_decided_spawns();
        self.with_each_client(server, |client, section, entry, _| {
            stream::answer(section, entry, events.remove(&client).unwrap_or_default(), now)?;
            let mut own = spawns.iter().filter(|spawn| spawn.client == client);
            own.try_for_each(|spawn| stream::answer_spawn::<S>(section, spawn))
        })?;
        self.error.take().map_or_else(|| self.events.check(), Err)
    }

    /// Has `write` copy each actor's state into the replicated `T` that the actor is or has, for
    /// other clients. A ragdoll is left to the game. The [`Placement`] of an actor that stands still
    /// for want of a controller has no velocity, whatever its state was left with.
    pub fn publish<T: State>(
        &self,
        server: &mut Server,
        mut write: impl FnMut(&S::State, &mut T),
    ) -> Result<(), MoveError> {
        for entry in self.actors.values().filter(|entry| !entry.is_ragdoll) {
            let object = match server.get::<T>(entry.id) {
                Ok(_) => entry.id.into(),
                Err(Error::UnknownActor(_)) => continue,
                Err(_) => server.subobject::<T>(entry.id)?,
            };
            let value = server.get_mut::<T>(object)?;
            write(&entry.snapshot.state, value);
            if !entry.is_stepped(&self.stepper)
                && let Some(placement) = (value as &mut dyn Any).downcast_mut::<Placement>()
            {
                *placement = placement.moving([0.0; 3]).spinning([0.0; 3]);
            }
        }
        Ok(())
    }

    /// The next event that a step reported.
    pub fn poll_event(&mut self) -> Option<MoveEvent<S>> {
        self.events.poll()
    }

    /// Each actor with its state, in the order of their ids.
    pub fn states(&self) -> impl Iterator<Item = (NetId, &S::State)> {
        self.actors.iter().map(|(&actor, entry)| (actor, &entry.snapshot.state))
    }

    /// An actor's state after its last move.
    pub fn state(&self, actor: impl Into<NetId>) -> Result<&S::State, MoveError> {
        Ok(&self.entry(actor)?.snapshot.state)
    }

    /// Where an actor was in the last tick that ran. Its base carries it even while no move comes.
    /// Nothing for a ragdoll, or a simulation without a [pose](Simulation::pose).
    pub fn pose(&self, actor: impl Into<NetId>) -> Option<Pose> {
        self.entry(actor).ok()?.interpolator.last()
    }

    /// Where a listen server draws an actor: on its way through the last tick, and smoothed.
    pub fn drawn(&self, actor: impl Into<NetId>, now: Time) -> Option<Pose> {
        self.entry(actor).ok()?.interpolator.drawn(now)
    }

    /// What has happened to an actor's moves.
    pub fn stats(&self, actor: impl Into<NetId>) -> Result<MoveStats, MoveError> {
        self.entry(actor)
            .map(|entry| MoveStats { waiting: entry.queue.len(), ..entry.stats.clone() })
    }

    pub(super) fn entry(&self, actor: impl Into<NetId>) -> Result<&ServerActor<S>, MoveError> {
        let actor = actor.into();
        self.actors.get(&actor).ok_or(MoveError::UnknownActor(actor))
    }

    pub(super) fn entry_mut(&mut self, actor: NetId) -> Result<&mut ServerActor<S>, MoveError> {
        self.actors.get_mut(&actor).ok_or(MoveError::UnknownActor(actor))
    }

    fn with_each_client(
        &mut self,
        server: &mut Server,
        mut act: impl FnMut(
            ClientId,
            &mut MoveSection<ServerStream>,
            Option<&mut ServerActor<S>>,
            &Stepper<S>,
        ) -> Result<(), MoveError>,
    ) -> Result<(), MoveError> {
        for client in server.clients().collect::<Vec<_>>() {
            let entry = self.controlled.get(&client).and_then(|actor| self.actors.get_mut(actor));
            match server.named_section_mut(client, &self.stepper.user.section) {
                Ok(section) => act(client, section, entry, &self.stepper)?,
                Err(Error::NotConnected | Error::UnknownClient(_)) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }
}

impl<S: Simulation> fmt::Debug for MoveServer<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MoveServer").field("actors", &self.actors.len()).finish_non_exhaustive()
    }
}
