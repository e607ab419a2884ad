//! Falling, and landing.

use crate::{
    character::{
        collider::{MAX_ROUNDS, Surroundings},
        event::CharacterEvent,
        floor::Floor,
        planes::Planes,
        state::Mode,
        step::Step,
    },
    vector::Vector,
};

impl Step<'_> {
    /// Falls at the present level velocity, and walks for the rest of the time if it lands.
    pub(super) fn fall(&mut self) {
        let (up, drift) = (self.mover.up(), self.mover.drift);
        let rising = (self.velocity - drift).dot(up);
        let pull = (self.tuning.gravity * self.seconds).min(rising + self.tuning.terminal_speed);
        let pull = up * pull.max(0.0);
        // The mean velocity gives the same arc at every tick rate.
        let mut wanted = (self.velocity - drift - pull * 0.5) * self.seconds;
        self.velocity -= pull;

        let (mut motion, initial) = (wanted, self.velocity);
        let (mut planes, mut speeds, mut seconds) =
            (Planes::default(), Planes::default(), self.seconds);
        for _ in 0..MAX_ROUNDS {
            let Some(hit) = self.mover.advance(motion) else { return };
            (wanted, seconds) = (wanted * (1.0 - hit.fraction), seconds * (1.0 - hit.fraction));
            let normal = Vector(hit.contact.normal);
            if normal.dot(up) > 0.0
                && let Some(floor) = self.mover.floor(&self.mover.survey(), None)
                && (!floor.perched || (self.velocity - drift).dot(up) <= 0.0)
            {
                self.land(floor, seconds);
                return self.walk(seconds);
            }
            planes.push(normal, 0.0);
            speeds.push(normal, self.mover.surface_speed(&hit.contact, normal));
            // A steep slope must not turn level speed into height.
            if planes.clip(wanted).dot(up) > wanted.dot(up).max(0.0)
                && let Some(wall) = normal.across(up).direction()
            {
                planes.push(wall, 0.0);
                speeds.push(wall, self.mover.surface_speed(&hit.contact, wall));
            }
            (motion, self.velocity) = (planes.clip(wanted), speeds.clip(initial));
        }
    }

    /// Lands on a floor that the capsule touches already, unless it is moving away from it.
    pub(super) fn land_if_touching(&mut self, around: &Surroundings) {
        let Some(floor) = self.mover.floor(around, None) else { return };
        let relative = self.velocity + self.velocity_gain(floor.contact.body);
        // A skin a second allows for rounding in the velocity of a base.
        let rising = relative.dot(self.mover.up()) > self.mover.skin();
        if !rising || relative.dot(floor.plane) < 0.0 && !floor.perched {
            self.mover.settle_on(&floor);
            self.land(floor, self.seconds);
        }
    }

    /// Lands with `seconds` of the step still to go.
    fn land(&mut self, floor: Floor, seconds: f64) {
        let (up, gain) = (self.mover.up(), self.velocity_gain(floor.contact.body));
        self.rebase(floor.contact.body);
        let landing = self.velocity;
        (self.state.mode, self.floor) = (Mode::Walking, Some(floor));
        (self.report)(CharacterEvent::Landed { speed: (-landing.dot(up)).max(0.0) });
        // The new base stands at the end of the tick, and has not carried the character there.
        self.velocity = -gain;
        self.walk(seconds);
        self.velocity = landing.across(up);
    }

    /// The part of a level wish that does not push into a steep slope, where it would hold the
    /// character up.
    pub(super) fn wish_in_air(&self, wish: Vector) -> Vector {
        if wish == Vector::ZERO {
            return wish;
        }
        let (up, mut walls) = (self.mover.up(), Planes::default());
        for contact in self.mover.survey().contacts() {
            let normal = Vector(contact.normal);
            if let Some(wall) = normal.across(up).direction().filter(|_| normal.dot(up) > 0.0) {
                walls.push(wall, 0.0);
            }
        }
        walls.clip(wish)
    }
}
