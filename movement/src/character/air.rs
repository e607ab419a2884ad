//! Falling, and landing.

use crate::{
    character::{
        collider::{MAX_ITERATIONS, NearbyContacts},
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
        let (up, drift) = (self.collider.up(), self.collider.drift);
        let rising = (self.velocity - drift).dot(up);
        let pull = (self.tuning.gravity * self.seconds).min(rising + self.tuning.terminal_speed);
        let pull = up * pull.max(0.0);
        // The mean velocity gives the same arc at every tick rate.
        let mut wanted = (self.velocity - drift - pull * 0.5) * self.seconds;
        self.velocity -= pull;

        let (mut motion, initial) = (wanted, self.velocity);
        let (mut planes, mut speeds, mut seconds) =
            (Planes::default(), Planes::default(), self.seconds);
        for _ in 0..MAX_ITERATIONS {
            let Some(hit) = self.collider.advance(motion) else { return };
            (wanted, seconds) = (wanted * (1.0 - hit.fraction), seconds * (1.0 - hit.fraction));
            let normal = Vector(hit.contact.normal);
            if normal.dot(up) > 0.0
                && let Some(floor) = self.collider.floor(&self.collider.nearby_contacts(), None)
                && (!floor.perched || (self.velocity - drift).dot(up) <= 0.0)
            {
                self.land(floor, seconds);
                return self.walk(seconds);
            }
            planes.push(normal, 0.0);
            speeds.push(normal, self.collider.surface_speed(&hit.contact, normal));
            // A steep slope must not turn level speed into height.
            if planes.clip(wanted).dot(up) > wanted.dot(up).max(0.0)
                && let Some(wall) = normal.reject_from(up).try_normalize()
            {
                planes.push(wall, 0.0);
                speeds.push(wall, self.collider.surface_speed(&hit.contact, wall));
            }
            (motion, self.velocity) = (planes.clip(wanted), speeds.clip(initial));
        }
    }

    /// Lands on a floor that the capsule touches already, unless it is moving away from it.
    pub(super) fn land_if_touching(&mut self, nearby: &NearbyContacts) {
        let Some(floor) = self.collider.floor(nearby, None) else { return };
        let relative = self.velocity + self.velocity_gain(floor.contact.body);
        // The threshold of one skin a second allows for rounding in the velocity of a base.
        let rising = relative.dot(self.collider.up()) > self.collider.skin();
        if !rising || relative.dot(floor.plane) < 0.0 && !floor.perched {
            self.collider.snap_to_floor(&floor);
            self.land(floor, self.seconds);
        }
    }

    /// Lands with `seconds` of the step still to go.
    fn land(&mut self, floor: Floor, seconds: f64) {
        let (up, gain) = (self.collider.up(), self.velocity_gain(floor.contact.body));
        self.rebase(floor.contact.body);
        let landing = self.velocity;
        (self.state.mode, self.floor) = (Mode::Walking, Some(floor));
        (self.report)(CharacterEvent::Landed { speed: (-landing.dot(up)).max(0.0) });
        // The new base is at its pose for the end of the tick, but has not carried the character
        // there, so the character first walks that way.
        self.velocity = -gain;
        self.walk(seconds);
        self.velocity = landing.reject_from(up);
    }

    /// The part of a level wish that does not push into a steep slope, where it would hold the
    /// character up.
    pub(super) fn wish_in_air(&self, wish: Vector) -> Vector {
        if wish == Vector::ZERO {
            return wish;
        }
        let (up, mut walls) = (self.collider.up(), Planes::default());
        for contact in self.collider.nearby_contacts().contacts() {
            let normal = Vector(contact.normal);
            if let Some(wall) =
                normal.reject_from(up).try_normalize().filter(|_| normal.dot(up) > 0.0)
            {
                walls.push(wall, 0.0);
            }
        }
        walls.clip(wish)
    }
}
