//! From a player's input to movement.

use crate::{
    character::{
        event::CharacterEvent, input::CharacterInput, state::Mode, step::Step, tuning::Propulsion,
    },
    vector::Vector,
};

impl Step<'_> {
    /// The standard move. It takes the aim, handles the jump, then the crouch and any clip, turns the
    /// stick into an acceleration, and moves. In a custom mode it only takes the aim.
    pub fn control(&mut self, input: &CharacterInput) {
        self.aim(input);
        if matches!(self.state.mode, Mode::Custom(_) | Mode::Ragdoll) {
            return;
        }
        self.tuning.clamp();
        self.ensure_floor();
        self.jump(input.jump());
        self.crouch(input.crouch() && self.state.mode != Mode::Flying);
        if self.state.playing.is_none()
            && self.state.mode != Mode::Falling
            && let Some(clip) = self.character.requested_clip(input)
        {
            self.state.play(clip);
        }
        match self.advance_clip() {
            Some(velocity) => self.drive(velocity.0),
            None => {
                self.accelerate(input);
                self.travel();
            }
        }
    }

    /// Moves at a velocity of the game's choice, in place of the stick's, as a dash does. Steps,
    /// slopes and bases work as usual. Only a flying character or a custom mode takes the upward
    /// part; a falling one keeps its own, under gravity.
    pub fn drive(&mut self, velocity: [f64; 3]) {
        self.tuning.clamp();
        self.ensure_floor();
        let (up, own) = (self.collider.up(), self.velocity);
        self.set_velocity(velocity);
        if matches!(self.state.mode, Mode::Walking | Mode::Falling) {
            self.velocity = self.velocity.reject_from(up) + up * own.dot(up);
        }
        self.travel();
    }

    /// Changes the capsule's height. It stays crouched while there is no room to stand.
    pub fn crouch(&mut self, crouch: bool) {
        if crouch == self.collider.crouched {
            return;
        }
        let growth = self.character.capsule_axis(false) - self.character.capsule_axis(true);
        if crouch || { self.collider }.advance(growth).is_none() {
            (self.collider.crouched, self.state.crouched) = (crouch, crouch);
            (self.report)(if crouch { CharacterEvent::Crouched } else { CharacterEvent::Stood });
        }
    }

    fn jump(&mut self, pressed: bool) {
        let state = &*self.state;
        let able = state.mode == Mode::Walking && !state.crouched && state.playing.is_none();
        if pressed && able && !state.jump_spent && self.tuning.jump_speed > 0.0 {
            let up = self.collider.up();
            self.velocity = self.velocity.reject_from(up) + up * self.tuning.jump_speed;
            (self.state.mode, self.state.jump_spent, self.floor) = (Mode::Falling, true, None);
            (self.report)(CharacterEvent::Jumped);
        }
        self.state.jump_spent &= pressed;
    }

    fn accelerate(&mut self, input: &CharacterInput) {
        let (tuning, up, mode) = (&self.tuning, self.collider.up(), self.state.mode);
        let (top_speed, friction) = match mode {
            Mode::Flying => (tuning.fly_speed, tuning.flying_friction),
            _ if self.state.crouched => (tuning.crouch_speed, tuning.ground_friction),
            _ => (tuning.walk_speed, tuning.ground_friction),
        };
        let grip = if mode == Mode::Falling { 0.0 } else { 1.0 };
        let propulsion = Propulsion {
            top_speed: top_speed * self.state.speed_factor(),
            acceleration: tuning.acceleration * if grip == 0.0 { tuning.air_control } else { 1.0 },
            friction: friction * grip,
            braking: tuning.braking * grip,
            braking_friction: friction * tuning.braking_friction_factor * grip,
        };
        let wish = Vector(self.wish(input));
        let (wish, kept) = match mode {
            Mode::Flying => (wish, Vector::ZERO),
            Mode::Falling => (self.wish_in_air(wish), up * self.velocity.dot(up)),
            _ => (wish, up * self.velocity.dot(up)),
        };
        self.velocity = propulsion.apply(self.velocity - kept, wish, self.seconds) + kept;
    }

    fn travel(&mut self) {
        match self.state.mode {
            Mode::Walking => self.walk(self.seconds),
            Mode::Falling => self.fall(),
            Mode::Ragdoll => {}
            Mode::Flying | Mode::Custom(_) => {
                self.slide(self.velocity.0);
            }
        }
    }
}
