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
        actor::{Run, ServerActor, UnsentEvent},
        event::MoveEvent,
        rate_limit::Terms,
        stream::{self, ServerStream},
    },
    simulation::Simulation,
    stats::MoveStats,
    stepper::Stepper,
    wire::pipe::End,
};

/// Moves the actors of one [`Simulation`] on a server: players, its own AI, and a host's character.
///
/// Call [`update`](Self::update) and [`publish`](Self::publish) before each `Server::tick`. A game
/// without a network uses it too, with a server that has no connections. The
/// [crate's front page](crate) has an example.
pub struct MoveServer<S: Simulation> {
    pub(super) stepper: Stepper<S>,
    pub(super) terms: Terms,
    pub(super) movers: BTreeMap<NetId, ServerActor<S>>,
    pub(super) controlled: BTreeMap<ClientId, NetId>,
    pub(super) spells: u64,
    /// The tick that the server is about to run.
    pub(super) tick: Tick,
    pub(super) last_run: Option<(Time, Tick)>,
    pub(super) events: EventQueue<MoveEvent<S>>,
    pub(super) unsent_events: BTreeMap<ClientId, Vec<UnsentEvent<S::Event>>>,
    /// What the game is told once the clients have been answered.
    pub(super) error: Option<MoveError>,
}

impl<S: Simulation> MoveServer<S> {
    /// One with no actors yet. It fails if a setting is outside its limits.
    pub fn new(movement: &Movement<S>, protocol: &Protocol) -> Result<Self, MoveError> {
        let stepper = movement.stepper(protocol)?;
        let terms = Terms {
            patience: stepper.moves_in(stepper.settings.patience).max(2) as f64,
            buffer: stepper.moves_in(stepper.settings.jitter_buffer) as usize,
            review: stepper.moves_in(MAX_UNANSWERED),
        };
        let (movers, controlled, spells, tick, last_run, unsent_events, error) = Default::default();
        let events = EventQueue::new();
        Ok(Self {
            stepper,
            terms,
            movers,
            controlled,
            spells,
            tick,
            last_run,
            events,
            unsent_events,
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
        self.follow(server)?;
        self.with_each_client(server, |_, end, mover, stepper| stream::hear(end, mover, stepper))
    }

    /// Runs the moves that real time allows, and one for each tick of the server's own actors.
    pub fn run(&mut self, now: Time, world: &S::World<'_>) {
        let (elapsed, ticks) = match self.last_run.replace((now, self.tick)) {
            Some((time, tick)) => (now.since(time).min(MAX_UNANSWERED), self.tick.since(tick)),
            None => (self.stepper.duration, 1),
        };
        let mut run = Run {
            elapsed: elapsed.div_duration_f64(self.stepper.duration),
            ticks: ticks.min(self.stepper.moves_in(MAX_UNANSWERED)),
            stepper: &mut self.stepper,
            events: &mut self.events,
            unsent_events: &mut self.unsent_events,
            error: &mut self.error,
            terms: self.terms,
            tick: self.tick,
            world,
            now,
        };
        self.movers.values_mut().for_each(|mover| mover.run(&mut run));
    }

    /// Gives each client its acknowledgement or correction, for the server's next tick to send.
    pub fn answer(&mut self, server: &mut Server) -> Result<(), MoveError> {
        let now = self.last_run.map_or(Time::ZERO, |(time, _)| time);
        let mut events = std::mem::take(&mut self.unsent_events);
        self.with_each_client(server, |client, end, mover, _| {
            stream::answer(end, mover, events.remove(&client).unwrap_or_default(), now)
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
        for mover in self.movers.values().filter(|mover| !mover.is_ragdoll) {
            let object = match server.get::<T>(mover.actor) {
                Ok(_) => mover.actor.into(),
                Err(Error::UnknownActor(_)) => continue,
                Err(_) => server.subobject::<T>(mover.actor)?,
            };
            let value = server.get_mut::<T>(object)?;
            write(&mover.progress.state, value);
            if !mover.is_stepped(&self.stepper)
                && let Some(placement) = (value as &mut dyn Any).downcast_mut::<Placement>()
            {
                *placement = placement.moving([0.0; 3]).spinning([0.0; 3]);
            }
        }
        Ok(())
    }

    /// The next thing that a step reported.
    pub fn poll_event(&mut self) -> Option<MoveEvent<S>> {
        self.events.poll()
    }

    /// Each actor with its state, in the order of their ids.
    pub fn states(&self) -> impl Iterator<Item = (NetId, &S::State)> {
        self.movers.iter().map(|(&actor, mover)| (actor, &mover.progress.state))
    }

    /// An actor's state after its last move.
    pub fn state(&self, actor: impl Into<NetId>) -> Result<&S::State, MoveError> {
        Ok(&self.mover(actor)?.progress.state)
    }

    /// Where an actor was in the last tick that ran. Its base carries it even while no move comes.
    /// Nothing for a ragdoll, or a simulation without a [pose](Simulation::pose).
    pub fn pose(&self, actor: impl Into<NetId>) -> Option<Pose> {
        self.mover(actor).ok()?.trail.last()
    }

    /// Where a listen server draws an actor: on its way through the last tick, and smoothed.
    pub fn drawn(&self, actor: impl Into<NetId>, now: Time) -> Option<Pose> {
        self.mover(actor).ok()?.trail.drawn(now)
    }

    /// What has happened to an actor's moves.
    pub fn stats(&self, actor: impl Into<NetId>) -> Result<MoveStats, MoveError> {
        self.mover(actor)
            .map(|mover| MoveStats { waiting: mover.queue.len(), ..mover.stats.clone() })
    }

    pub(super) fn mover(&self, actor: impl Into<NetId>) -> Result<&ServerActor<S>, MoveError> {
        let actor = actor.into();
        self.movers.get(&actor).ok_or(MoveError::UnknownActor(actor))
    }

    pub(super) fn mover_mut(&mut self, actor: NetId) -> Result<&mut ServerActor<S>, MoveError> {
        self.movers.get_mut(&actor).ok_or(MoveError::UnknownActor(actor))
    }

    fn with_each_client(
        &mut self,
        server: &mut Server,
        mut act: impl FnMut(
            ClientId,
            &mut End<ServerStream>,
            Option<&mut ServerActor<S>>,
            &Stepper<S>,
        ) -> Result<(), MoveError>,
    ) -> Result<(), MoveError> {
        for client in server.clients().collect::<Vec<_>>() {
            let mover = self.controlled.get(&client).and_then(|actor| self.movers.get_mut(actor));
            match server.named_section_mut(client, &self.stepper.user.section) {
                Ok(end) => act(client, end, mover, &self.stepper)?,
                Err(Error::NotConnected | Error::UnknownClient(_)) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }
}

impl<S: Simulation> fmt::Debug for MoveServer<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MoveServer").field("actors", &self.movers.len()).finish_non_exhaustive()
    }
}
