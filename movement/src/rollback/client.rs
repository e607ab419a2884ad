//! [`RollbackClient`]: its update in each frame, and reading its predicted bodies.

mod clock;
mod drawing;
mod history;
mod picture;
mod prediction;
mod reports;

use std::{collections::VecDeque, fmt, sync::Arc, time::Duration};

use tickwire_replication::{
    Client, Frame, Moment, NetId, Protocol, Tick, Time, codec::DecodeError,
};

use self::{
    clock::PredictionClock,
    history::History,
    picture::Picture,
    reports::{ConfirmedTick, PendingReports},
};
use super::{
    config::Rollback,
    report::{Change, Report, ReportCoder},
    seat::Seat,
    simulation::{Body, SharedSimulation},
    stats::RollbackStats,
    stepper::BodyStepper,
    stream::RollbackStream,
};
use crate::{
    client::events::{EVENT_DRIFT, EventStage, EventTracker},
    error::MoveError,
    limits::{MAX_PREDICTED_BODIES, MAX_REPLAY},
    pose::Pose,
    section_user::Claimed,
    simulation::MoveNumber,
    spawn::{BodyKey, PredictedSpawn, SpawnTracker},
    wire::{
        moves::{Message, Move},
        section::MoveSection,
    },
};

/// A change in the stage of a predicted body's event. Each event is predicted once, and then either
/// confirmed or cancelled once. One that only the server had is predicted late, and confirmed at once.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PredictedBodyEvent<E> {
    /// What happened, as it was predicted.
    pub event: E,
    /// The body that it was reported of.
    pub body: BodyKey,
    /// The tick that it was predicted in.
    pub tick: Tick,
    /// What has become of it.
    pub stage: EventStage,
}

/// Predicts the body in which the server has seated this client, and the bodies around it.
///
/// Call [`update`](Self::update) once a frame, at any frame rate, after the frame's packets and before
/// `Client::update`. Then ask [`Poses`](crate::Poses) where to draw. It finds its bodies by itself, and
/// follows a new connection. The [module's page](super) has an example.
pub struct RollbackClient<S: SharedSimulation> {
    stepper: BodyStepper<S>,
    clock: PredictionClock,
    reports: PendingReports,
    /// The tick that `receive` has confirmed and `predict` has not compared.
    confirmed: Option<ConfirmedTick<S>>,
    /// Nothing while the client predicts no body.
    history: Option<History<S>>,
    /// The bodies that it has ceased to predict most recently, whose events may still come.
    departed: VecDeque<(NetId, BodyKey)>,

    /// Whether the client had a seat in the last frame.
    was_seated: bool,
    next_input: Tick,
    last_input: S::Input,
    unsent: Vec<Move>,

    events: EventTracker<(BodyKey, S::Event)>,
    spawns: SpawnTracker,
    picture: Picture,
    correction: Option<[Pose; 2]>,
    stats: RollbackStats,
    /// An error from this frame's steps, which `send` returns once the inputs have been sent.
    error: Option<MoveError>,

    now: Time,
    render_time: Moment,
    back_time: Duration,
    /// What the client draws now, which an input with a press carries for lag compensation.
    frame: Option<Frame>,
}

impl<S: SharedSimulation> RollbackClient<S> {
    /// A client that predicts nothing yet. It fails if a setting is outside its limits.
    pub fn new(rollback: &Rollback<S>, protocol: &Protocol) -> Result<Self, MoveError> {
        let stepper = rollback.stepper(protocol)?;
        let simulation = Arc::clone(&stepper.simulation);
        let is_same = move |predicted: &(BodyKey, _), other: &(BodyKey, _)| {
            predicted.0 == other.0 && simulation.is_same_event(&predicted.1, &other.1)
        };
        Ok(Self {
            clock: PredictionClock::new(stepper.duration, &stepper.settings),
            reports: PendingReports::default(),
            confirmed: None,
            history: None,
            departed: VecDeque::new(),
            was_seated: false,
            next_input: Tick::default(),
            last_input: stepper.hands_off.1.clone(),
            unsent: Vec::new(),
            events: EventTracker::new(stepper.ticks_in(EVENT_DRIFT), is_same),
            spawns: SpawnTracker::new(),
            picture: Picture::default(),
            correction: None,
            stats: RollbackStats::default(),
            error: None,
            now: Time::ZERO,
            render_time: Moment::default(),
            back_time: Duration::ZERO,
            frame: None,
            stepper,
        })
    }

    /// Compares what the server has confirmed, replays if that differs, predicts the ticks that have
    /// fallen due, and has their inputs sent. `input` is given the client's own body, and is asked once
    /// for each tick, which in a short frame is not at all.
    ///
    /// It is [`receive`](Self::receive), [`predict`](Self::predict) and [`send`](Self::send). Call those
    /// instead if the world or the input borrows the client.
    ///
    /// If an input or a step's result does not fit its encoding, all that still happens, and then the
    /// error names the field.
    pub fn update(
        &mut self,
        now: Time,
        client: &mut Client,
        world: &S::World<'_>,
        input: impl FnMut(&S::State) -> S::Input,
    ) -> Result<(), MoveError> {
        self.receive(now, client)?;
        self.predict(world, input);
        self.send(client)
    }

    /// Reads the server's reports and states that have arrived, and notes the frame's time.
    pub fn receive(&mut self, now: Time, client: &mut Client) -> Result<(), MoveError> {
        (self.now, self.frame) = (now, client.frame(now));
        self.render_time = client.render_time(now).unwrap_or_default();
        self.back_time = client.back_time(now).unwrap_or_default();
        let is_connected = client.id().is_some();
        let section =
            client.named_section_mut::<MoveSection<RollbackStream>>(&self.stepper.user.section)?;
        if section.stream.claim.claim(&self.stepper.user)? != Claimed::Before || !is_connected {
            self.stop();
        }
        if !is_connected {
            return Ok(());
        }
        match self.read(section).and_then(|()| self.reports.confirm(client, &self.stepper)) {
            Ok(confirmed) => self.confirmed = confirmed.or(self.confirmed.take()),
            Err(error) => {
                self.stop();
                return Err(MoveError::Unreadable(error));
            }
        }
        self.clock.advance(now, client);
        Ok(())
    }

    /// Replays if a confirmed tick differs, and then predicts the new ticks.
    pub fn predict(&mut self, world: &S::World<'_>, input: impl FnMut(&S::State) -> S::Input) {
        let mut history = self.history.take();
        self.correction = None;
        if let Some(confirmed) = self.confirmed.take() {
            history = self.reconcile(history, confirmed, world);
        }
        match &mut history {
            Some(history) => self.advance(history, world, input),
            None => self.was_seated = false,
        }
        self.draw(history.as_ref(), world);
        self.history = history;
    }

    /// Gives the connection this frame's inputs. It returns any error in them, or in the steps.
    pub fn send(&mut self, client: &mut Client) -> Result<(), MoveError> {
        let MoveSection { stream, batch, .. } =
            client.named_section_mut::<MoveSection<RollbackStream>>(&self.stepper.user.section)?;
        stream.predictions.bodies.clone_from(&self.picture.bodies);
        stream.predictions.moment = self.picture.moment;
        let inputs: Vec<_> = self.unsent.drain(..).map(Message::Move).collect();
        batch.is_due |= !inputs.is_empty();
        stream.inputs.write(&inputs, 1, &mut batch.bytes).map_err(MoveError::Input)?;
        self.error.take().map_or(Ok(()), Err)?;
        self.events.reports.check().and(self.spawns.reports.check())
    }

    /// The seat that the client has.
    pub fn seat(&self) -> Option<Seat> {
        self.history.as_ref()?.known.own_seat
    }

    /// The state of the client's own body after the newest tick, for the game's logic.
    pub fn state(&self) -> Option<&S::State> {
        Some(&self.history.as_ref()?.own_body()?.state)
    }

    /// All predicted bodies after the newest tick.
    pub fn bodies(&self) -> &[Body<S>] {
        self.history.as_ref().map_or(&[], |history| history.at(history.present))
    }

    /// The newest tick that has been predicted.
    pub fn tick(&self) -> Option<Tick> {
        Some(self.history.as_ref()?.present)
    }

    /// The moment that this frame draws, which is within that tick.
    pub fn moment(&self) -> Option<Moment> {
        self.picture.moment
    }

    /// Where the prediction now has a body at a moment from the confirmed tick on, without smoothing.
    pub fn pose_at(
        &self,
        body: BodyKey,
        moment: impl Into<Moment>,
        world: &S::World<'_>,
    ) -> Option<Pose> {
        let history = self.history.as_ref()?;
        Some(history.pose_at(body, moment.into(), &self.stepper.simulation, world)?.0)
    }

    /// Where the client's own body was before this frame's replay and after it, if that has moved it.
    pub fn correction(&self) -> Option<[Pose; 2]> {
        self.correction
    }

    /// The next event of a predicted body that has been predicted, confirmed or cancelled.
    pub fn poll_event(&mut self) -> Option<PredictedBodyEvent<S::Event>> {
        let report = self.events.reports.poll()?;
        let ((body, event), tick) = (report.event, Tick::new(report.number.0));
        Some(PredictedBodyEvent { event, body, tick, stage: report.stage })
    }

    /// The next spawn that has been predicted, confirmed or cancelled.
    pub fn poll_spawn(&mut self) -> Option<PredictedSpawn> {
        self.spawns.reports.poll()
    }

    /// How the prediction has gone.
    pub fn stats(&self) -> RollbackStats {
        let delay = self.clock.input.ticks_since(self.clock.prediction).round().clamp(0.0, 1e6);
        RollbackStats {
            ticks_ahead: self.history.as_ref().map_or(0, |it| it.present.since(it.known.tick)),
            input_delay: self.stepper.duration.mul_f64(delay),
            ..self.stats
        }
    }

    /// Takes the whole reports that have arrived out of the stream.
    fn read(&mut self, section: &mut MoveSection<RollbackStream>) -> Result<(), DecodeError> {
        let MoveSection { receiver, stream, .. } = section;
        let mut taken = 0;
        while let Some((report, length)) = stream.reports.read(&receiver.ready()[taken..])? {
            self.on_report(report, &stream.reports);
            taken += length;
        }
        receiver.consume(taken);
        Ok(())
    }

    fn on_report(&mut self, mut report: Report<S::Event>, coder: &ReportCoder) {
        let (tick, before) = (report.tick, self.reports.newest.as_ref());
        self.clock.on_report(report.newest_input, report.lateness);
        let left = report.changes.iter().filter_map(|change| match *change {
            Change::Left { actor, .. } => Some((actor, *before?.1.get(&actor)?)),
            _ => None,
        });
        self.departed.extend(left);
        self.departed.drain(..self.departed.len().saturating_sub(4 * MAX_PREDICTED_BODIES));
        let key_of = |actor| {
            let departed = || self.departed.iter().rfind(|it| it.0 == actor).map(|it| it.1);
            coder.bodies.get(&actor).copied().or_else(departed).unwrap_or(BodyKey::Actor(actor))
        };
        for &change in &report.changes {
            match change {
                Change::Joined(actor, Some(key)) => self.spawns.confirm(key, actor),
                Change::Left { actor, is_despawned: true } => {
                    self.picture.despawned.push((actor, key_of(actor), self.now))
                }
                _ => {}
            }
        }
        // A client without bodies is told of no more spawns.
        self.spawns.cancel(|key| key.step() <= tick.get() || coder.bodies.is_empty());
        for (actor, event) in report.events.drain(..) {
            self.events.on_server_event(MoveNumber(tick.get()), (key_of(actor), event));
        }
        self.reports.push(report, coder, self.stepper.ticks_in(MAX_REPLAY).max(1) as usize);
    }

    /// Forgets the connection, and confirms or cancels what is pending.
    fn stop(&mut self) {
        self.clock = PredictionClock::new(self.stepper.duration, &self.stepper.settings);
        (self.reports, self.confirmed, self.history, self.picture, self.next_input) =
            Default::default();
        self.unsent.clear();
        self.events.on_control_end();
        self.spawns.cancel(|_| true);
    }
}

impl<S: SharedSimulation> fmt::Debug for RollbackClient<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RollbackClient").field("seat", &self.seat()).finish_non_exhaustive()
    }
}
