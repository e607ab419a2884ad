//! One actor on the server: its queue of moves, and running them in each tick.

use std::collections::{BTreeMap, VecDeque};

use tickwire_replication::{ClientId, Frame, NetId, Tick, Time};

use crate::{
    client::spawns::is_spawn,
    error::MoveError,
    event_queue::EventQueue,
    interpolator::PoseInterpolator,
    limits::{MAX_TICK_LAG, MAX_TICK_LEAD},
    pose::Pose,
    server::{
        controller::Controller,
        event::{MoveEvent, OpenSpawn},
        rate_limit::{MoveRateLimiter, RateLimits},
    },
    shared_settings::Setting,
    simulation::{MoveNumber, Simulation},
    spawn::SpawnKey,
    stats::MoveStats,
    stepper::{Snapshot, StepResult, Stepper},
    wire::{check::Digest, moves::Camera},
};

/// An event that the client whose move it was has not been sent yet.
pub(super) struct UnsentEvent<E> {
    pub epoch: u64,
    pub number: MoveNumber,
    pub event: E,
}

/// A client's move that has arrived and not run yet.
pub(super) struct QueuedMove<I> {
    pub input: I,
    pub tick: Tick,
    pub frame: Option<Frame>,
    /// The client's digest of its state after the move. `None` for an unchecked move, and for one
    /// that the client made before it applied the newest correction.
    pub digest: Option<Digest>,
}

/// What has happened to an actor since its client was last answered.
#[derive(Default)]
pub(super) struct PendingAnswer {
    /// The newest move that passed its check.
    pub checked: Option<MoveNumber>,
    /// Whether the client's state failed its check, or its moves were discarded.
    pub is_wrong: bool,
    /// Whether the game has changed the state.
    pub is_edited: bool,
    /// Whether the client should draw that change as a jump.
    pub is_teleport: bool,
    /// Whether the server made the last move itself, because the client's was overdue.
    pub is_late: bool,
}

/// What every actor's moves use during one call of `MoveServer::run`.
pub(super) struct RunContext<'a, 'w, S: Simulation> {
    pub stepper: &'a mut Stepper<S>,
    pub world: &'a S::World<'w>,
    pub events: &'a mut EventQueue<MoveEvent<S>>,
    pub unsent_events: &'a mut BTreeMap<ClientId, Vec<UnsentEvent<S::Event>>>,
    pub open_spawns: &'a mut Vec<OpenSpawn>,
    pub error: &'a mut Option<MoveError>,
    pub limits: RateLimits,
    pub now: Time,
    pub tick: Tick,
    /// The real time since the last run, in moves.
    pub elapsed: f64,
    /// The server's ticks since the last run.
    pub ticks: u64,
}

/// An actor that a move server moves. The server's stream fills its queue, and reads its pending
/// answer.
pub(super) struct ServerActor<S: Simulation> {
    pub id: NetId,
    pub snapshot: Snapshot<S::State>,
    /// The state before the last move, until the interpolator has taken it.
    previous_state: Option<S::State>,
    pub controller: Controller,
    /// The control epoch, which changes with every change of controller or ragdoll. A client's
    /// moves count only in the epoch that they were made for.
    pub epoch: u64,
    /// Whether the controlling client has yet to be told of this epoch.
    pub is_starting: bool,
    /// The checksums of the settings that the client compares when its control starts.
    pub unlisted_settings: Vec<u32>,
    pub is_ragdoll: bool,
    pub camera: Option<Camera>,
    /// The last input, or the one that the server's game has set.
    pub input: S::Input,
    pub queue: VecDeque<QueuedMove<S::Input>>,
    pub rate_limiter: MoveRateLimiter,
    /// Whether later moves have arrived behind a lost one, which the client is sending again.
    pub awaits_lost_move: bool,
    /// Whether the last step changed nothing.
    pub is_unchanged: bool,
    /// The last tick at which a neutral move would have changed nothing, so that none was needed.
    pub idle_until: Tick,
    pub pending: PendingAnswer,
    pub interpolator: PoseInterpolator,
    pub stats: MoveStats,
}

impl<S: Simulation> ServerActor<S> {
    pub fn new(
        id: NetId,
        state: S::State,
        tick: Tick,
        stepper: &Stepper<S>,
        limits: RateLimits,
    ) -> Self {
        Self {
            id,
            snapshot: Snapshot {
                actor: id,
                state,
                number: MoveNumber::default(),
                tick: ticks_before(tick, 1),
            },
            previous_state: None,
            controller: Controller::Nobody,
            epoch: 0,
            is_starting: false,
            unlisted_settings: Vec::new(),
            is_ragdoll: false,
            camera: None,
            input: stepper.neutral(&S::Input::default()),
            queue: VecDeque::new(),
            rate_limiter: MoveRateLimiter::new(limits),
            awaits_lost_move: false,
            is_unchanged: false,
            idle_until: Tick::default(),
            pending: PendingAnswer::default(),
            interpolator: PoseInterpolator::new(stepper.settings.host_smoother, stepper.duration),
            stats: MoveStats::default(),
        }
    }

    /// Queues a client's move, unless a forced or discarded move has taken its number.
    pub fn enqueue(&mut self, number: MoveNumber, queued: QueuedMove<S::Input>) {
        if number == self.snapshot.number.after(self.queue.len() as u64 + 1) {
            self.queue.push_back(queued);
        } else {
            self.stats.discarded += 1;
        }
    }

    /// Whether the actor makes moves: always with a controller, and otherwise only if that is
    /// allowed.
    pub fn is_stepped(&self, stepper: &Stepper<S>) -> bool {
        self.controller != Controller::Nobody
            || stepper.settings.runs_uncontrolled
            || stepper.simulation.moves_uncontrolled(&self.snapshot.state)
    }

    pub fn run(&mut self, context: &mut RunContext<'_, '_, S>) {
        match self.controller {
            _ if self.is_ragdoll => {
                self.idle_until = context.tick;
                return self.interpolator.clear();
            }
            Controller::Client(_) => self.run_remote(context),
            Controller::Server | Controller::Nobody => self.run_local(context),
        }
        if std::mem::take(&mut self.is_starting) {
            let Snapshot { state, tick, .. } = &self.snapshot;
            let settings = context.stepper.unlisted_settings(state, *tick, context.world);
            self.unlisted_settings = settings.iter().map(Setting::checksum).collect();
        }
        if context.ticks > 0 {
            let poses = self.last_move_poses(context);
            self.interpolator.advance(context.now, poses);
        }
    }

    /// The poses before and after the last move, with each base where it is in the present tick.
    fn last_move_poses(&mut self, context: &RunContext<'_, '_, S>) -> Option<[Pose; 2]> {
        let (previous_state, state) = (self.previous_state.take(), &self.snapshot.state);
        let pose = |state, tick| context.stepper.simulation.pose(state, context.world, tick);
        let before = pose(previous_state.as_ref().unwrap_or(state), ticks_before(context.tick, 1))?;
        Some([before, pose(state, context.tick)?])
    }

    /// Steps an actor that no client controls, once for each tick.
    fn run_local(&mut self, context: &mut RunContext<'_, '_, S>) {
        for behind in (0..context.ticks).rev() {
            if self.is_stepped(context.stepper) {
                let tick = ticks_before(context.tick, behind);
                let result = context.stepper.step(&self.snapshot, &self.input, tick, context.world);
                self.apply_step(result, None, context);
            } else {
                self.snapshot.tick = self.snapshot.tick.max(context.tick);
            }
        }
    }

    /// Runs as many of the client's moves as real time allows.
    fn run_remote(&mut self, context: &mut RunContext<'_, '_, S>) {
        self.rate_limiter.add_time(context.elapsed, context.limits);
        self.discard_excess(context);
        for _ in 0..self.rate_limiter.quota(self.queue.len(), context.ticks, context.limits) {
            if let Some(queued) = self.queue.pop_front() {
                self.run_queued(queued, context);
            }
        }
        if self.queue.is_empty() {
            self.step_without_moves(context);
        }
    }

    /// Discards the queued moves that are too far ahead of real time. Their numbers stay used.
    fn discard_excess(&mut self, context: &RunContext<'_, '_, S>) {
        let keep = self.rate_limiter.moves_behind() as usize + context.limits.buffer + 1;
        if self.queue.len() > keep + 2 * context.limits.patience as usize {
            let excess = self.queue.len() - keep;
            self.queue.drain(..excess);
            self.snapshot.number = self.snapshot.number.after(excess as u64);
            self.stats.discarded += excess as u64;
            self.pending.is_wrong = true;
        }
    }

    fn run_queued(&mut self, queued: QueuedMove<S::Input>, context: &mut RunContext<'_, '_, S>) {
        let oldest = ticks_before(context.tick, context.stepper.moves_in(MAX_TICK_LAG));
        let tick =
            queued.tick.clamp(oldest, context.tick + context.stepper.moves_in(MAX_TICK_LEAD));
        let result = context.stepper.step(&self.snapshot, &queued.input, tick, context.world);
        if let Some(digest) = queued.digest {
            let (after, check) = (&result.after, context.stepper.settings.check);
            let pose = context.stepper.pose(after, context.world);
            self.pending.is_wrong =
                !check.accepts(digest, after.number, context.stepper.encoded(), pose);
            self.pending.checked = Some(after.number).filter(|_| !self.pending.is_wrong);
        }
        (self.input, self.pending.is_late) = (queued.input, false);
        self.rate_limiter.on_move();
        self.apply_step(result, queued.frame, context);
    }

    /// With no move queued, leaves the actor idle if a neutral move would change nothing. Otherwise
    /// forces a neutral move for each one that is overdue.
    fn step_without_moves(&mut self, context: &mut RunContext<'_, '_, S>) {
        let patience = context.limits.patience * if self.awaits_lost_move { 2.0 } else { 1.0 };
        while self.rate_limiter.moves_behind() > patience
            || (self.is_unchanged && context.ticks > 0)
        {
            let input = context.stepper.neutral(&self.input);
            let tick = (self.snapshot.tick + 1)
                .max(ticks_before(context.tick, self.rate_limiter.moves_behind() as u64));
            // The idle ticks have each been tried already, so the step need not catch up on them.
            let before =
                Snapshot { tick: self.snapshot.tick.max(self.idle_until), ..self.snapshot.clone() };
            let result =
                context.stepper.step(&before, &input, tick.min(context.tick), context.world);
            self.is_unchanged = result.is_unchanged;
            if self.is_unchanged {
                self.idle_until = result.after.tick;
                return self.rate_limiter.on_idle();
            }
            if self.rate_limiter.moves_behind() > patience {
                (self.input, self.pending.is_late) = (input, true);
                self.stats.forced += 1;
                self.rate_limiter.on_move();
                self.apply_step(result, None, context);
            }
        }
    }

    /// Makes a step's result the actor's state, and passes its events on.
    fn apply_step(
        &mut self,
        result: StepResult<S>,
        frame: Option<Frame>,
        context: &mut RunContext<'_, '_, S>,
    ) {
        let StepResult { after, events, is_unchanged, encode_error } = result;
        let mut spawn_count = 0..;
        for event in events {
            let (Snapshot { actor, state, number, tick }, controller) =
                (after.clone(), self.controller);
            let count = is_spawn(&*context.stepper.simulation, &event)
                .then(|| spawn_count.next())
                .flatten();
            let spawn = count.map(|count| SpawnKey::new(actor.into(), number.0, count));
            if let Controller::Client(client) = controller {
                let open =
                    spawn.map(|key| OpenSpawn { client, key, tick: context.tick, actor: None });
                context.open_spawns.extend(open);
                let unsent = UnsentEvent { epoch: self.epoch, number, event: event.clone() };
                context.unsent_events.entry(client).or_default().push(unsent);
            }
            context.events.push(MoveEvent {
                event,
                actor,
                controller,
                number,
                tick,
                state,
                frame,
                spawn,
            });
        }
        self.previous_state = Some(std::mem::replace(&mut self.snapshot, after).state);
        self.is_unchanged = is_unchanged;
        self.stats.moves += 1;
        if let Some(encode_error) = encode_error {
            *context.error = Some(MoveError::Step(self.id, encode_error.clone()));
            self.stats.misfit = Some(encode_error);
        }
    }
}

fn ticks_before(tick: Tick, ticks: u64) -> Tick {
    Tick::new(tick.get().saturating_sub(ticks))
}
