//! [`Predictor`]: its update in each frame, and reading the predicted actor.

use std::{fmt, time::Duration};

use tickwire_replication::{
    Client, Frame, Moment, NetId, Protocol, Time,
    codec::{Components, encode},
};

use crate::{
    client::{
        clock::MoveClock,
        events::{EventTracker, PredictedEvent},
        history::{Bench, Course},
        stream::ClientStream,
    },
    error::MoveError,
    interpolator::Trail,
    last_drawn::LastDrawn,
    limits::MAX_UNANSWERED,
    movement::Movement,
    placement::Placement,
    pose::Pose,
    posture::Posture,
    section_user::Claimed,
    settings::WorldTime,
    simulation::{MoveNumber, Simulation},
    smoother::Smoother,
    stats::MoveStats,
    vector::widen,
    wire::{
        answer::Answer,
        moves::{Camera, Item},
        pipe::End,
    },
};

/// How far a correction may shift an event in time and leave it the same one.
const EVENT_DRIFT: Duration = Duration::from_millis(200);

/// How far the ticks of moves may drift from the estimate of the server's.
const TICK_SLACK: Duration = Duration::from_millis(50);

const CAMERA_INTERVAL: Duration = Duration::from_millis(100);

/// Predicts the actor that the server has given this client to control.
///
/// Call [`update`](Self::update) once a frame, at any frame rate, after the frame's packets and
/// before `Client::update`. It finds its actor by itself, and follows a new connection. The
/// [crate's front page](crate) has an example.
pub struct Predictor<S: Simulation> {
    pub(super) bench: Bench<S>,
    pub(super) course: Option<Course<S>>,
    pub(super) ragdoll: Option<NetId>,
    pub(super) answers: Vec<Answer<S::State, S::Event>>,
    pub(super) answered: MoveNumber,
    pub(super) round_trip: Duration,
    pub(super) frame: Option<Frame>,
    pub(super) clock: MoveClock,
    pub(super) trail: Trail,
    /// Where the actor of the newest start was drawn before that.
    pub(super) last_drawn: Option<(NetId, LastDrawn)>,
    /// Takes the picture from there to the trail.
    pub(super) handover: Smoother,
    /// What a recording is given of the actor in this frame.
    pub(super) replicated: Option<(Placement, Posture)>,
    /// Whether a correction in this frame was a teleport.
    pub(super) has_teleported: bool,
    pub(super) now: Time,
    /// The newest camera, and the last that was reported, with its time.
    pub(super) camera: Option<Camera>,
    pub(super) reported: Option<(Time, Camera)>,
}

impl<S: Simulation> Predictor<S> {
    /// A predictor that controls nothing yet. It fails if a setting is outside its limits.
    pub fn new(movement: &Movement<S>, protocol: &Protocol) -> Result<Self, MoveError> {
        let stepper = movement.stepper(protocol)?;
        Ok(Self {
            course: None,
            ragdoll: None,
            answers: Vec::new(),
            answered: MoveNumber::default(),
            round_trip: Duration::ZERO,
            frame: None,
            clock: MoveClock::new(stepper.duration, stepper.moves_in(TICK_SLACK).max(2)),
            trail: Trail::new(stepper.settings.own_smoother, stepper.duration),
            last_drawn: None,
            handover: Smoother::default(),
            replicated: None,
            has_teleported: false,
            now: Time::ZERO,
            camera: None,
            reported: None,
            bench: Bench {
                ledger: EventTracker::new(stepper.moves_in(EVENT_DRIFT)),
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

    /// Takes the answers that have arrived, and the time.
    pub fn receive(&mut self, now: Time, client: &mut Client) -> Result<(), MoveError> {
        let is_connected = client.id().is_some();
        let user = &self.bench.stepper.user;
        let end = client.named_section_mut::<End<ClientStream>>(&user.section)?;
        let claimed = end.talk.claim.claim(user)?;
        if claimed != Claimed::Before || !is_connected {
            self.stop();
            self.answers.clear();
            self.bench.unsent.clear();
            self.bench.unsent.extend((claimed == Claimed::TakenOver).then_some(Item::Restart));
        }
        if is_connected && let Err(error) = self.read(end) {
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
        let target = match self.bench.stepper.settings.world_time {
            WorldTime::Present => client.server_tick(now),
            WorldTime::Rendered => client.render_time(now).map(Moment::tick),
        };
        self.clock.target = target.unwrap_or_default();
        (self.now, self.frame) = (now, client.frame(now));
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

    /// Gives the connection the moves that have gathered for a send interval.
    pub fn send(&mut self, client: &mut Client) -> Result<(), MoveError> {
        let End { pipe, talk } =
            client.named_section_mut::<End<ClientStream>>(&self.bench.stepper.user.section)?;
        talk.drawn.note_predictor(self.now, self.actor().zip(self.drawn(self.now)));
        if self.ragdoll.is_some() && !pipe.sender.is_backed_up() {
            self.report_camera();
        }
        let Bench { stepper, unsent, .. } = &mut self.bench;
        let can_wait = |item: &Item| matches!(item, Item::Move(made) if made.frame.is_none());
        let will_wait = (unsent.len() as u64) < stepper.moves_in(stepper.settings.send_interval)
            && unsent.iter().all(can_wait)
            && self.course.as_ref().is_some_and(|course| !course.is_resting());
        if !will_wait {
            let bytes = talk.coder.write(unsent, stepper.check_every());
            unsent.clear();
            pipe.sender.push(&bytes.map_err(MoveError::Input)?);
        }
        self.record_replicated(client)?;
        self.bench.error.take().map_or_else(|| self.bench.ledger.reports.check(), Err)
    }

    /// The actor that the client controls, even as a ragdoll. Its spawn may not have arrived yet.
    pub fn actor(&self) -> Option<NetId> {
        self.course.as_ref().map(|course| course.actor).or(self.ragdoll)
    }

    /// The state after the newest move, for the game's logic. Nothing while there is no actor, or
    /// it is a ragdoll.
    pub fn state(&self) -> Option<&S::State> {
        self.course.as_ref().map(|course| &course.present.state)
    }

    /// The [pose](Simulation::pose) of that state.
    pub fn pose(&self) -> Option<Pose> {
        self.trail.last()
    }

    /// Where to draw the actor: on its way through the newest move, with corrections smoothed.
    /// When control starts, it goes on from where a [`Proxy`](crate::Proxy) drew the actor.
    pub fn drawn(&self, now: Time) -> Option<Pose> {
        self.trail.drawn(now).map(|pose| self.handover.drawn(now, pose))
    }

    /// The moment of the world in which the actor is [drawn](Self::drawn). Draw the platforms that
    /// it can stand on at this moment, so that its feet stay on them.
    pub fn moment(&self, now: Time) -> Option<Moment> {
        let Course { previous, present, .. } = self.course.as_ref()?;
        let ticks = present.tick.since(previous.tick) as f64 * self.trail.share(now);
        Some(Moment::from(previous.tick).offset(ticks))
    }

    /// The next news of a step's event.
    pub fn poll_event(&mut self) -> Option<PredictedEvent<S::Event>> {
        self.bench.ledger.reports.poll()
    }

    /// Whether the server's physics has the actor. Draw it then as any other, from replication.
    pub fn is_ragdoll(&self) -> bool {
        self.ragdoll.is_some()
    }

    /// Says where the camera is and looks. The server [hears](crate::MoveServer::camera) of that ten
    /// times a second, while the actor is a ragdoll.
    pub fn set_camera(
        &mut self,
        position: impl Components,
        direction: impl Components,
    ) -> Result<(), MoveError> {
        let camera = Camera { position: widen(&position), direction: widen(&direction) };
        encode(&camera).map_err(MoveError::Input)?;
        self.camera = Some(camera);
        Ok(())
    }

    /// What has happened to this client's moves.
    pub fn stats(&self) -> MoveStats {
        let waiting = self.course.as_ref().map_or(0, Course::unanswered);
        MoveStats { waiting, ..self.bench.stats.clone() }
    }

    fn make_due_moves(
        &mut self,
        world: &S::World<'_>,
        mut input: impl FnMut(&S::State) -> S::Input,
    ) -> Result<(), MoveError> {
        let bench = &mut self.bench;
        let most = bench.stepper.moves_in(bench.stepper.settings.patience).max(1);
        let due = self.clock.take_due(self.now, most);
        let Some(course) = &mut self.course else { return Ok(()) };
        for left in (0..due).rev() {
            if course.unanswered() as u64 >= bench.stepper.moves_in(MAX_UNANSWERED) {
                break;
            }
            let input = input(&course.present.state);
            let input = bench.stepper.prepare(&input).or_else(|error| {
                bench.error = Some(MoveError::Input(error));
                bench.stepper.prepare_repaired(&input, &course.last_input)
            });
            let input = input.map_err(MoveError::Input)?;
            let tick = self.clock.tick_after(course.present.tick, left);
            course.advance(input, (tick, self.frame), world, bench);
            self.trail.advance(self.clock.due_at(left), course.ends(&bench.stepper, world));
        }
        Ok(())
    }

    fn report_camera(&mut self) {
        let Some(camera) = self.camera else { return };
        let is_due = |(time, last)| last != camera && self.now.since(time) >= CAMERA_INTERVAL;
        if self.reported.is_none_or(is_due) {
            self.reported = Some((self.now, camera));
            self.bench.unsent.push(Item::Camera(camera));
        }
    }
}

impl<S: Simulation> fmt::Debug for Predictor<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Predictor").field("actor", &self.actor()).finish_non_exhaustive()
    }
}
