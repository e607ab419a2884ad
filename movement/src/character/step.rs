//! [`Step`]: the start and the end of one move, and what a game's script can do in between.

use std::time::Duration;

use tickwire_replication::Tick;

use crate::{
    character::{
        angle::wrap_angle,
        body_motion::BodyMotion,
        clip_id::ClipId,
        collider::Collider,
        definition::Character,
        event::CharacterEvent,
        floor::Floor,
        input::CharacterInput,
        state::{CharacterState, MAX_SPEED, Mode},
        tuning::Tuning,
    },
    collision::queries::{Among, Collision, Contact, Hit},
    simulation::Context,
    vector::Vector,
};

/// A character in the middle of a move, as the script of [`Character::step_with`] sees it.
///
/// [`control`](Self::control), [`drive`](Self::drive) and [`slide`](Self::slide) each move it for
/// the whole duration of the move, so a script calls one of them once.
pub struct Step<'a> {
    pub(super) character: &'a Character,
    /// The state's place and velocity are out of date until the step is finished.
    pub(super) state: &'a mut CharacterState,
    pub(super) report: &'a mut dyn FnMut(CharacterEvent),
    pub(super) collider: Collider<'a>,
    pub(super) tuning: Tuning,
    pub(super) tick: Tick,
    pub(super) seconds: f64,
    /// What the velocity is relative to. A character that leaves its base keeps it to the end of the
    /// step, since the base has carried it through this tick already.
    pub(super) base: Option<BodyMotion>,
    pub(super) velocity: Vector,
    /// The floor that the character walks on. `None` while walking means that it has yet to be
    /// found.
    pub(super) floor: Option<Floor>,
}

impl<'a> Step<'a> {
    pub(super) fn begin(
        character: &'a Character,
        state: &'a mut CharacterState,
        context: &Context<'a, dyn Collision + 'a>,
        report: &'a mut dyn FnMut(CharacterEvent),
    ) -> Option<Self> {
        let &Context { world, tick, duration, repeats_tick, .. } = context;
        if state.mode == Mode::Ragdoll
            || duration.is_zero()
            || !Vector(state.place.anchor).is_finite()
        {
            return None;
        }
        let (mut base, mut anchor) = (None, state.place.anchor);
        if let Some(body) = state.place.base {
            let Some(found) = BodyMotion::find(world, body, tick) else {
                report(CharacterEvent::BaseUnknown(body));
                return None;
            };
            (base, anchor) = (Some(found), found.pose.to_world(anchor));
        }
        let (among, anchor) = (Among::All(tick), Vector(anchor));
        let mut step = Self {
            character,
            collider: Collider {
                character,
                world,
                among,
                anchor,
                crouched: state.crouched,
                drift: Vector::ZERO,
            },
            velocity: Vector::or_zero(state.velocity),
            state,
            report,
            tuning: character.config.tuning,
            tick,
            seconds: duration.as_secs_f64(),
            base,
            floor: None,
        };
        let had_room = step.move_with_bodies(repeats_tick);
        let (nearby, has_room) = step.collider.depenetrate();
        if !(had_room && has_room) {
            (step.report)(CharacterEvent::Crushed);
        }
        match step.state.mode {
            Mode::Walking => step.floor = step.collider.floor(&nearby, step.state.place.base),
            Mode::Falling => step.land_if_touching(&nearby),
            _ => {}
        }
        step.ensure_floor();
        Some(step)
    }

    /// Gives a walking character a floor, or else lets it fall.
    pub(super) fn ensure_floor(&mut self) {
        if self.state.mode != Mode::Walking || self.floor.is_some() {
            return;
        }
        let base = self.base.map(|base| base.body);
        let reach = self.character.config.step_height + self.collider.skin();
        let touching = self.collider.floor(&self.collider.nearby_contacts(), base);
        self.floor = touching.or_else(|| self.collider.drop_to_floor(reach, base));
        if self.floor.is_none() {
            self.start_falling();
        }
    }

    pub(super) fn finish(mut self) {
        self.ensure_floor();
        self.rebase(self.floor.and_then(|floor| floor.contact.body));
        if self.state.mode == Mode::Walking {
            self.velocity = self.velocity.reject_from(self.collider.up());
        }
        self.state.place = self.place();
        self.state.set_velocity(self.velocity.0);
    }

    /// The speeds and rates of this step alone. What is out of range is clamped.
    pub fn tuning_mut(&mut self) -> &mut Tuning {
        &mut self.tuning
    }

    /// Takes the aim of an input, without moving.
    pub fn aim(&mut self, input: &CharacterInput) {
        self.state.aim = input.aim;
    }

    /// Moves at `velocity` with no gravity and no steps, sliding along whatever is in the way, and
    /// keeps what is left of that velocity. Returns the first thing that was in the way.
    pub fn slide(&mut self, velocity: [f64; 3]) -> Option<Hit> {
        self.set_velocity(velocity);
        self.floor = None;
        self.collider
            .slide((self.velocity - self.collider.drift) * self.seconds, &mut self.velocity)
    }

    /// What would stop the capsule on its way along `motion`, such as a wall to climb.
    pub fn probe(&self, motion: [f64; 3]) -> Option<Hit> {
        { self.collider }.advance(Vector::or_zero(motion))
    }

    /// Where the feet are in the world.
    pub fn position(&self) -> [f64; 3] {
        (self.collider.anchor - self.character.feet_to_anchor()).0
    }

    /// Puts the feet elsewhere in the world, or next to that if it is taken, and keeps the velocity.
    /// It stays where it is if the position is not finite.
    pub fn teleport(&mut self, position: [f64; 3]) {
        if !Vector(position).is_finite() {
            return;
        }
        self.rebase(None);
        self.collider.anchor = Vector(position) + self.character.feet_to_anchor();
        (self.floor, self.collider.drift) = (None, Vector::ZERO);
        self.collider.depenetrate();
    }

    /// Where the character faces, in radians about the up axis.
    pub fn yaw(&self) -> f64 {
        wrap_angle(self.state.aim.yaw.radians() + self.state.turn + self.heading_of(self.base))
    }

    /// The level unit direction in which the character faces.
    pub fn forward(&self) -> [f64; 3] {
        self.character.axes.turned(self.yaw()).forward.0
    }

    /// The stick as a direction in the world, of at most unit length. It is level except in flight.
    pub fn wish(&self, input: &CharacterInput) -> [f64; 3] {
        let ([forward, right], flying) = (input.stick(), self.state.mode == Mode::Flying);
        let stick = [forward, right, if flying { input.rise() } else { 0.0 }];
        if stick == [0.0; 3] {
            return stick;
        }
        let axes = self.character.axes.turned(self.yaw());
        let axes = if flying { axes.pitched(self.state.aim.pitch()) } else { axes };
        axes.combine(stick).clamp_length(1.0).0
    }

    /// What the character walks on.
    pub fn floor(&self) -> Option<Contact> {
        self.floor.map(|floor| floor.contact)
    }

    /// See [`CharacterState::velocity`].
    pub fn velocity(&self) -> [f64; 3] {
        self.velocity.0
    }

    /// See [`CharacterState::set_velocity`]. One that is not finite counts as zero.
    pub fn set_velocity(&mut self, velocity: [f64; 3]) {
        self.velocity = Vector::or_zero(velocity).clamp_length(MAX_SPEED);
    }

    /// See [`CharacterState::launch`].
    pub fn launch(&mut self, velocity: [f64; 3]) {
        self.state.velocity = self.velocity.0;
        self.state.launch(Vector::or_zero(velocity).0);
        (self.velocity, self.floor) = (Vector(self.state.velocity), None);
    }

    /// How the character moves.
    pub fn mode(&self) -> Mode {
        self.state.mode
    }

    /// See [`CharacterState::set_mode`].
    pub fn set_mode(&mut self, mode: Mode) {
        self.state.set_mode(mode);
        self.floor = self.floor.filter(|_| mode == Mode::Walking);
    }

    /// Whether the capsule has its crouched height.
    pub fn is_crouched(&self) -> bool {
        self.state.crouched
    }

    /// See [`CharacterState::clip`].
    pub fn clip(&self) -> Option<(ClipId, Duration)> {
        self.state.clip()
    }

    /// See [`CharacterState::play`].
    pub fn play(&mut self, clip: ClipId) {
        self.state.play(clip);
    }

    /// See [`CharacterState::stop_clip`].
    pub fn stop_clip(&mut self) {
        self.state.stop_clip();
    }
}
