//! One actor on the server, and the running of its moves.

use std::collections::{BTreeMap, VecDeque};

use tickwire_replication::{ClientId, Frame, NetId, Tick, Time};

use crate::{
    error::MoveError,
    event_queue::EventQueue,
    interpolator::Trail,
    limits::{MAX_TICK_LAG, MAX_TICK_LEAD},
    pose::Pose,
    server::{
        controller::Controller,
        event::MoveEvent,
        rate_limit::{Pace, Terms},
    },
    shared_settings::Setting,
    simulation::{MoveNumber, Simulation},
    stats::MoveStats,
    stepper::{Outcome, Progress, Stepper},
    wire::{check::Digest, moves::Camera},
};

/// An event that the client whose move it was has not been sent yet.
pub(super) struct UnsentEvent<E> {
    pub spell: u64,
    pub number: MoveNumber,
    pub event: E,
}

pub(super) struct Queued<I> {
    pub input: I,
    pub tick: Tick,
    pub frame: Option<Frame>,
    /// Nothing also if a correction has overtaken it.
    pub digest: Option<Digest>,
}

/// What the controlling client has yet to be told.
#[derive(Default)]
pub(super) struct News {
    /// The newest move that passed its check.
    pub agreed: Option<MoveNumber>,
    pub is_wrong: bool,
    pub is_edited: bool,
    pub is_teleport: bool,
    /// Whether the last move was made for the client.
    pub is_late: bool,
}

/// What all actors share in one run.
pub(super) struct Run<'a, 'w, S: Simulation> {
    pub stepper: &'a mut Stepper<S>,
    pub world: &'a S::World<'w>,
    pub events: &'a mut EventQueue<MoveEvent<S>>,
    pub unsent_events: &'a mut BTreeMap<ClientId, Vec<UnsentEvent<S::Event>>>,
    pub error: &'a mut Option<MoveError>,
    pub terms: Terms,
    pub now: Time,
    pub tick: Tick,
    /// The time since the last run, in moves, and the ticks.
    pub elapsed: f64,
    pub ticks: u64,
}

pub(super) struct ServerActor<S: Simulation> {
    pub actor: NetId,
    pub progress: Progress<S::State>,
    /// The state before the last move, until it has been drawn.
    earlier: Option<S::State>,
    pub controller: Controller,
    /// Tells this spell of control from any other.
    pub spell: u64,
    /// Whether its client has yet to be told of this spell.
    pub is_starting: bool,
    /// The checksums of the settings that the start will have the client compare.
    pub unlisted_settings: Vec<u32>,
    pub is_ragdoll: bool,
    pub camera: Option<Camera>,
    /// The last input, or the one that the server's game has set.
    pub input: S::Input,
    pub queue: VecDeque<Queued<S::Input>>,
    pub pace: Pace,
    /// Whether a lost move is on its way again.
    pub has_gap: bool,
    /// Whether the last step changed nothing.
    pub is_still: bool,
    /// The last tick at which it needed no move.
    pub rested: Tick,

    pub news: News,
    pub trail: Trail,
    pub stats: MoveStats,
}

impl<S: Simulation> ServerActor<S> {
    pub fn new(
        actor: NetId,
        state: S::State,
        tick: Tick,
        stepper: &Stepper<S>,
        terms: Terms,
    ) -> Self {
        Self {
            actor,
            progress: Progress { state, number: MoveNumber::default(), tick: back(tick, 1) },
            earlier: None,
            controller: Controller::Nobody,
            spell: 0,
            is_starting: false,
            unlisted_settings: Vec::new(),
            is_ragdoll: false,
            camera: None,
            input: stepper.neutral(&S::Input::default()),
            queue: VecDeque::new(),
            pace: Pace::new(terms),
            has_gap: false,
            is_still: false,
            rested: Tick::default(),

            news: News::default(),
            trail: Trail::new(stepper.settings.host_smoother, stepper.duration),
            stats: MoveStats::default(),
        }
    }

    /// Queues a client's move, unless its number has been used up.
    pub fn offer(&mut self, number: MoveNumber, queued: Queued<S::Input>) {
        if number == self.progress.number.after(self.queue.len() as u64 + 1) {
            self.queue.push_back(queued);
        } else {
            self.stats.discarded += 1;
        }
    }

    /// Whether it makes moves, which it does with a controller, and otherwise only if it may.
    pub fn is_stepped(&self, stepper: &Stepper<S>) -> bool {
        self.controller != Controller::Nobody
            || stepper.settings.runs_uncontrolled
            || stepper.simulation.moves_uncontrolled(&self.progress.state)
    }

    pub fn run(&mut self, run: &mut Run<'_, '_, S>) {
        match self.controller {
            _ if self.is_ragdoll => {
                self.rested = run.tick;
                return self.trail.clear();
            }
            Controller::Client(_) => self.run_remote(run),
            Controller::Server | Controller::Nobody => self.run_local(run),
        }
        if std::mem::take(&mut self.is_starting) {
            let Progress { state, tick, .. } = &self.progress;
            let settings = run.stepper.unlisted_settings(state, *tick, run.world);
            self.unlisted_settings = settings.iter().map(Setting::checksum).collect();
        }
        if run.ticks > 0 {
            let ends = self.ends(run);
            self.trail.advance(run.now, ends);
        }
    }

    /// The last move as it is drawn: on bases that are where they are now, whenever it was made.
    fn ends(&mut self, run: &Run<'_, '_, S>) -> Option<[Pose; 2]> {
        let (earlier, state) = (self.earlier.take(), &self.progress.state);
        let pose = |state, tick| run.stepper.simulation.pose(state, run.world, tick);
        let before = pose(earlier.as_ref().unwrap_or(state), back(run.tick, 1))?;
        Some([before, pose(state, run.tick)?])
    }

    fn run_local(&mut self, run: &mut Run<'_, '_, S>) {
        for behind in (0..run.ticks).rev() {
            if self.is_stepped(run.stepper) {
                let tick = back(run.tick, behind);
                let outcome = run.stepper.step(&self.progress, &self.input, tick, run.world);
                self.adopt(outcome, None, run);
            } else {
                self.progress.tick = self.progress.tick.max(run.tick);
            }
        }
    }

    fn run_remote(&mut self, run: &mut Run<'_, '_, S>) {
        self.pace.pass(run.elapsed, run.terms);
        self.discard_excess(run);
        for _ in 0..self.pace.quota(self.queue.len(), run.ticks, run.terms) {
            if let Some(queued) = self.queue.pop_front() {
                self.run_queued(queued, run);
            }
        }
        if self.queue.is_empty() {
            self.step_unattended(run);
        }
    }

    /// Moves beyond what time has covered, or soon will, use up their numbers and nothing else.
    fn discard_excess(&mut self, run: &Run<'_, '_, S>) {
        let keep = self.pace.debt() as usize + run.terms.buffer + 1;
        if self.queue.len() > keep + 2 * run.terms.patience as usize {
            let excess = self.queue.len() - keep;
            self.queue.drain(..excess);
            self.progress.number = self.progress.number.after(excess as u64);
            self.stats.discarded += excess as u64;
            self.news.is_wrong = true;
        }
    }

    fn run_queued(&mut self, queued: Queued<S::Input>, run: &mut Run<'_, '_, S>) {
        let oldest = back(run.tick, run.stepper.moves_in(MAX_TICK_LAG));
        let tick = queued.tick.clamp(oldest, run.tick + run.stepper.moves_in(MAX_TICK_LEAD));
        let outcome = run.stepper.step(&self.progress, &queued.input, tick, run.world);
        if let Some(claim) = queued.digest {
            let (after, check) = (&outcome.after, run.stepper.settings.check);
            let pose = run.stepper.pose(after, run.world);
            self.news.is_wrong = !check.accepts(claim, after.number, run.stepper.encoded(), pose);
            self.news.agreed = Some(after.number).filter(|_| !self.news.is_wrong);
        }
        (self.input, self.news.is_late) = (queued.input, false);
        self.pace.spend();
        self.adopt(outcome, queued.frame, run);
    }

    /// Lets the actor rest if a neutral move would change nothing, and else makes those that are
    /// overdue.
    fn step_unattended(&mut self, run: &mut Run<'_, '_, S>) {
        let patience = run.terms.patience * if self.has_gap { 2.0 } else { 1.0 };
        while self.pace.debt() > patience || (self.is_still && run.ticks > 0) {
            let input = run.stepper.neutral(&self.input);
            let tick = (self.progress.tick + 1).max(back(run.tick, self.pace.debt() as u64));
            // The ticks of a rest have been looked at already.
            let before =
                Progress { tick: self.progress.tick.max(self.rested), ..self.progress.clone() };
            let outcome = run.stepper.step(&before, &input, tick.min(run.tick), run.world);
            self.is_still = outcome.is_still;
            if self.is_still {
                self.rested = outcome.after.tick;
                return self.pace.rest();
            }
            if self.pace.debt() > patience {
                (self.input, self.news.is_late) = (input, true);
                self.stats.forced += 1;
                self.pace.spend();
                self.adopt(outcome, None, run);
            }
        }
    }

    fn adopt(&mut self, outcome: Outcome<S>, frame: Option<Frame>, run: &mut Run<'_, '_, S>) {
        let Outcome { after, events, is_still, misfit } = outcome;
        for event in events {
            let Progress { state, number, tick } = after.clone();
            let (actor, controller) = (self.actor, self.controller);
            if let Controller::Client(client) = controller {
                let unsent = UnsentEvent { spell: self.spell, number, event: event.clone() };
                run.unsent_events.entry(client).or_default().push(unsent);
            }
            run.events.push(MoveEvent { event, actor, controller, number, tick, state, frame });
        }
        self.earlier = Some(std::mem::replace(&mut self.progress, after).state);
        self.is_still = is_still;

        self.stats.moves += 1;
        if let Some(misfit) = misfit {
            *run.error = Some(MoveError::Step(self.actor, misfit.clone()));
            self.stats.misfit = Some(misfit);
        }
    }
}

fn back(tick: Tick, ticks: u64) -> Tick {
    Tick::new(tick.get().saturating_sub(ticks))
}
