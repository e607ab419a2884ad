//! [`Predictor`]: its update in each frame, and reading the predicted actor.

use std::{fmt, sync::Arc, time::Duration};

use tickwire_replication::{
    Client, Frame, Moment, NetId, Protocol, Time, Wire,
    codec::{Components, Lossless, encode},
};

use crate::{
    client::{
        clock::MoveClock,
        events::{EVENT_DRIFT, EventTracker, PredictedEvent},
        history::{MoveHistory, PredictionContext},
        spawns::SpawnPreviews,
        stream::ClientStream,
    },
    error::MoveError,
    interpolator::PoseInterpolator,
    last_drawn::LastDrawn,
    limits::MAX_UNANSWERED,
    movement::Movement,
    placement::Placement,
    pose::Pose,
    posture::Posture,
    predictions::{Prediction, Predictions, Source},
    section_user::Claimed,
    settings::WorldTime,
    simulation::{MoveNumber, Simulation},
    smoother::Smoother,
    spawn::PredictedSpawn,
    stats::MoveStats,
    vector::to_f64_array,
    wire::{
        answer::Answer,
        moves::{Camera, Message},
        section::MoveSection,
    },
};

/// How far the ticks of moves may drift from the estimate of the server's.
const TICK_SLACK: Duration = Duration::from_millis(50);

/// The least time between two reports of a ragdoll's camera.
const CAMERA_INTERVAL: Duration = Duration::from_millis(100);

/// Predicts the actor that the server has given this client to control.
///
/// Call [`update`](Self::update) once a frame, at any frame rate, after the frame's packets and
/// before `Client::update`. It finds its actor by itself, and follows a new connection. The
/// [crate's front page](crate) has an example.
pub struct Predictor<S: Simulation> {
    pub(super) context: PredictionContext<S>,
    /// `None` while the client controls no actor, or a ragdoll.
    pub(super) history: Option<MoveHistory<S>>,
    pub(super) ragdoll: Option<NetId>,
    /// The answers that `receive` has read and `predict` has not applied.
    pub(super) answers: Vec<Answer<S::State, S::Event>>,
    /// The move that the last ack, correction or start was for.
    pub(super) answered: MoveNumber,
    pub(super) round_trip: Duration,
    /// The frame that the client draws now, which a move with an event carries for lag
    /// compensation.
    pub(super) frame: Option<Frame>,
    pub(super) clock: MoveClock,
    pub(super) interpolator: PoseInterpolator,
    /// Where the actor whose control starts in this frame was drawn until now.
    pub(super) last_drawn: Option<(NetId, LastDrawn)>,
    /// Blends from the pose at which the actor was drawn before control started.
    pub(super) handover: Smoother,
    /// The actor as it is drawn in this frame, for the client's recording.
    pub(super) replicated: Option<(Placement, Posture)>,
    /// Whether a correction in this frame was a teleport.
    pub(super) has_teleported: bool,
    pub(super) now: Time,
    /// The camera that the game set last.
    pub(super) camera: Option<Camera>,
    /// The camera that the server was sent last, and when.
    pub(super) reported_camera: Option<(Time, Camera)>,
}

impl<S: Simulation> Predictor<S> {
    /// A predictor that controls nothing yet. It fails if a setting is outside its limits.
    pub fn new(movement: &Movement<S>, protocol: &Protocol) -> Result<Self, MoveError> {
        let stepper = movement.stepper(protocol)?;
        let simulation = Arc::clone(&stepper.simulation);
        // The server's events have been rounded by their encoding.
        let is_same = move |predicted: &S::Event, other: &S::Event| {
            simulation.is_same_event(predicted, other) || predicted.wire_eq(other, &Lossless)
        };
        Ok(Self {
            history: None,
            ragdoll: None,
            answers: Vec::new(),
            answered: MoveNumber::default(),
            round_trip: Duration::ZERO,
            frame: None,
            clock: MoveClock::new(stepper.duration, stepper.moves_in(TICK_SLACK).max(2)),
            interpolator: PoseInterpolator::new(
                stepper.settings.correction_smoother,
                stepper.duration,
            ),
            last_drawn: None,
            handover: Smoother::default(),
            replicated: None,
            has_teleported: false,
            now: Time::ZERO,
            camera: None,
            reported_camera: None,
            context: PredictionContext {
                event_tracker: EventTracker::new(stepper.moves_in(EVENT_DRIFT), is_same),
                spawns: SpawnPreviews::new(),
                unsent: Vec::new(),
                stats: MoveStats::default(),
                error: None,
                stepper,
            },
        })
    }

    /// Applies the server's answers, makes the moves that have fallen due, and has them sent.
    /// `input` is asked once for each move, which in a short frame is not at all.
    ///
    /// It is [`receive`](Self::receive), [`predict`](Self::predict) and [`send`](Self::send). Call
    /// those instead if the world or the input borrows the client.
    ///
    /// If an input or a step's result does not fit its encoding, the moves are still made and sent,
    /// and then the error names the field.
    pub fn update(
        &mut self,
        now: Time,
        client: &mut Client,
        world: &S::World<'_>,
        input: impl FnMut(&S::State) -> S::Input,
    ) -> Result<(), MoveError> {
        self.receive(now, client)?;
        self.predict(world, input)?;
        self.send(client)
    }

    /// Reads the server's answers that have arrived, and notes the frame's time.
    pub fn receive(&mut self, now: Time, client: &mut Client) -> Result<(), MoveError> {
        let is_connected = client.id().is_some();
        let user = &self.context.stepper.user;
        let section = client.named_section_mut::<MoveSection<ClientStream>>(&user.section)?;
        let claimed = section.stream.claim.claim(user)?;
        if claimed != Claimed::Before || !is_connected {
            self.stop();
            self.answers.clear();
            self.context.spawns.on_connection_end();
            self.context.unsent.clear();
            self.context.unsent.extend((claimed == Claimed::TakenOver).then_some(Message::Restart));
        }
        if is_connected && let Err(error) = self.read(section) {
            self.stop();
            self.answers.clear();
            return Err(MoveError::Unreadable(error));
        }
        if self
            .answers
            .iter()
            .any(|answer| matches!(answer, Answer::Correction { .. } | Answer::Start { .. }))
        {
            self.round_trip = client.traffic().round_trip.unwrap_or_default();
        }
        self.last_drawn = self.answers.iter().rev().find_map(|answer| {
            let &Answer::Start { actor, .. } = answer else { return None };
            let poses = ClientStream::drawn_poses(client)
                .flat_map(|it| [it.by_proxy(actor), it.by_predictor(actor)]);
            let last =
                poses.flatten().filter(|last| last.is_fresh(now)).max_by_key(|last| last.time);
            Some((actor, last?))
        });
        self.has_teleported = false;
        let target = match self.context.stepper.settings.world_time {
            WorldTime::Present => client.server_tick(now),
            WorldTime::Rendered => client.render_time(now).map(Moment::tick),
        };
        self.clock.target = target.unwrap_or_default();
        (self.now, self.context.spawns.now, self.frame) = (now, now, client.frame(now));
        Ok(())
    }

    /// Replays after any correction, and then makes the new moves.
    pub fn predict(
        &mut self,
        world: &S::World<'_>,
        input: impl FnMut(&S::State) -> S::Input,
    ) -> Result<(), MoveError> {
        for answer in std::mem::take(&mut self.answers) {
            self.apply(answer, self.now, world)?;
        }
        self.make_due_moves(world, input)?;
        self.replicated = self.replicated_as_drawn(world);
        Ok(())
    }

    /// Gives the connection the new moves. It returns any error in their inputs or results.
    pub fn send(&mut self, client: &mut Client) -> Result<(), MoveError> {
        let back_time = client.back_time(self.now).unwrap_or_default();
        let section = client
            .named_section_mut::<MoveSection<ClientStream>>(&self.context.stepper.user.section)?;
        section.stream.drawn.note_predictor(self.now, self.actor().zip(self.drawn(self.now)));
        self.list_predictions(back_time, &mut section.stream.predictions);
        if self.ragdoll.is_some() && !section.is_backed_up() {
            self.report_camera();
        }
        let PredictionContext { stepper, unsent, .. } = &mut self.context;
        let (unsent, settings, batch) = (unsent.drain(..), &stepper.settings, &mut section.batch);
        let can_wait = |it: &Message| matches!(it, Message::Move(sent) if sent.frame.is_none());
        batch.messages += unsent.len() as u64;
        batch.is_due |= batch.messages >= stepper.moves_in(settings.send_interval)
            || !unsent.as_slice().iter().all(can_wait)
            || self.history.as_ref().is_none_or(MoveHistory::is_idle_on_server);
        batch.is_due &= batch.messages > 0;
        // If a send rate held them any longer, one lost packet would have the server force moves.
        batch.is_urgent = batch.is_due && batch.messages >= stepper.moves_in(settings.patience / 3);
        (section.stream.coder.write(unsent.as_slice(), stepper.check_every(), &mut batch.bytes))
            .map_err(MoveError::Input)?;
        drop(unsent);
        self.record_replicated(client)?;
        self.context.error.take().map_or(Ok(()), Err)?;
        self.context.event_tracker.reports.check().and(self.context.spawns.tracker.reports.check())
    }

    /// The actor that the client controls, even as a ragdoll. Its spawn may not have arrived yet.
    pub fn actor(&self) -> Option<NetId> {
        self.history.as_ref().map(|history| history.present.actor).or(self.ragdoll)
    }

    /// The state after the newest move, for the game's logic. Nothing while there is no actor, or
    /// it is a ragdoll.
    pub fn state(&self) -> Option<&S::State> {
        self.history.as_ref().map(|history| &history.present.state)
    }

    /// The [pose](Simulation::pose) of the state after the newest move.
    pub fn pose(&self) -> Option<Pose> {
        self.interpolator.last()
    }

    /// Where to draw the actor: on its way through the newest move, with corrections smoothed.
    /// When control starts, it goes on from where a [`Proxy`](crate::Proxy) drew the actor.
    pub fn drawn(&self, now: Time) -> Option<Pose> {
        self.interpolator.drawn(now).map(|pose| self.handover.drawn(now, pose))
    }

    /// The moment of the world in which the actor is [drawn](Self::drawn). Draw the platforms that
    /// it can stand on at this moment, so that its feet stay on them.
    pub fn moment(&self, now: Time) -> Option<Moment> {
        let MoveHistory { previous, present, .. } = self.history.as_ref()?;
        let ticks = present.tick.since(previous.tick) as f64 * self.interpolator.fraction(now);
        Some(Moment::from(previous.tick).offset(ticks))
    }

    /// The next event that has been predicted, confirmed or cancelled.
    pub fn poll_event(&mut self) -> Option<PredictedEvent<S::Event>> {
        self.context.event_tracker.reports.poll()
    }

    /// The next [spawn](Simulation::spawn_pose) that has been predicted, confirmed or cancelled.
    pub fn poll_spawn(&mut self) -> Option<PredictedSpawn> {
        self.context.spawns.tracker.reports.poll()
    }

    /// Whether the server's physics has the actor. Draw it then as any other, from replication.
    pub fn is_ragdoll(&self) -> bool {
        self.ragdoll.is_some()
    }

    /// Says where the camera is and looks. While the actor is a ragdoll, the server [gets
    /// that](crate::MoveServer::camera) ten times a second.
    pub fn set_camera(
        &mut self,
        position: impl Components,
        direction: impl Components,
    ) -> Result<(), MoveError> {
        let camera =
            Camera { position: to_f64_array(&position), direction: to_f64_array(&direction) };
        encode(&camera).map_err(MoveError::Input)?;
        self.camera = Some(camera);
        Ok(())
    }

    /// What has happened to this client's moves.
    pub fn stats(&self) -> MoveStats {
        let waiting = self.history.as_ref().map_or(0, MoveHistory::unanswered);
        MoveStats { waiting, ..self.context.stats.clone() }
    }

    fn make_due_moves(
        &mut self,
        world: &S::World<'_>,
        mut input: impl FnMut(&S::State) -> S::Input,
    ) -> Result<(), MoveError> {
        let context = &mut self.context;
        let most = context.stepper.moves_in(context.stepper.settings.patience).max(1);
        let due = self.clock.take_due(self.now, most);
        let Some(history) = &mut self.history else { return Ok(()) };
        for remaining in (0..due).rev() {
            if history.unanswered() as u64 >= context.stepper.moves_in(MAX_UNANSWERED) {
                break;
            }
            let input = input(&history.present.state);
            let input = context.stepper.prepare(&input).or_else(|error| {
                context.error = Some(MoveError::Input(error));
                context.stepper.prepare_repaired(&input, &history.last_input)
            });
            let input = input.map_err(MoveError::Input)?;
            let tick = self.clock.tick_after(history.present.tick, remaining);
            history.advance(input, (tick, self.frame), world, context);
            self.interpolator.advance(
                self.clock.due_at(remaining),
                history.last_move_poses(&context.stepper, world),
            );
        }
        Ok(())
    }

    fn list_predictions(&mut self, back_time: Duration, predictions: &mut Predictions) {
        let own = self.actor().zip(self.drawn(self.now)).map(|(actor, pose)| Prediction {
            actor: Some(actor),
            pose: Some(pose),
            ..Prediction::new(actor.into(), Source::Predictor)
        });
        predictions.moment = self.moment(self.now);
        predictions.bodies.clear();
        let PredictionContext { spawns, stepper, .. } = &mut self.context;
        predictions
            .bodies
            .extend(own.into_iter().chain(spawns.draw(back_time, &stepper.simulation)));
    }

    fn report_camera(&mut self) {
        let Some(camera) = self.camera else { return };
        let is_due = |(time, last)| last != camera && self.now.since(time) >= CAMERA_INTERVAL;
        if self.reported_camera.is_none_or(is_due) {
            self.reported_camera = Some((self.now, camera));
            self.context.unsent.push(Message::Camera(camera));
        }
    }
}

impl<S: Simulation> fmt::Debug for Predictor<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Predictor").field("actor", &self.actor()).finish_non_exhaustive()
    }
}
