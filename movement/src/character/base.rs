//! Riding a moving body: being carried by it, and getting on and off.

use crate::{
    character::{angle::wrap_angle, body_motion::BodyMotion, state::Place, step::Step},
    collision::queries::BodyId,
    vector::Vector,
};

impl Step<'_> {
    /// The velocity of a body, or of the fixed world, where the character is.
    pub(super) fn velocity_of(&self, body: Option<BodyId>) -> Vector {
        let base = match self.base {
            Some(base) if Some(base.body) == body => Some(base),
            _ => body.and_then(|body| BodyMotion::find(self.collider.world, body, self.tick)),
        };
        base.map_or(Vector::ZERO, |base| base.velocity(self.collider.anchor, self.seconds))
    }

    /// What the velocity gains by being measured from `body` instead of the present base.
    pub(super) fn velocity_gain(&self, body: Option<BodyId>) -> Vector {
        let own = self.base.map(|base| base.body);
        if own == body { Vector::ZERO } else { self.velocity_of(own) - self.velocity_of(body) }
    }

    /// Makes the state relative to `body`, leaving the velocity and the yaw in the world as they are.
    pub(super) fn rebase(&mut self, body: Option<BodyId>) {
        if self.base.map(|base| base.body) == body {
            return;
        }
        self.velocity += self.velocity_gain(body);
        let base = body.and_then(|body| BodyMotion::find(self.collider.world, body, self.tick));
        let heading = self.heading_of(self.base) - self.heading_of(base);
        self.add_turn(heading);
        self.base = base;
    }

    pub(super) fn heading_of(&self, base: Option<BodyMotion>) -> f64 {
        base.map_or(0.0, |base| self.character.heading(&base.pose))
    }

    pub(super) fn add_turn(&mut self, radians: f64) {
        if radians != 0.0 {
            self.state.turn = wrap_angle(self.state.turn + radians);
        }
    }

    pub(super) fn place(&self) -> Place {
        let (anchor, old) = (self.collider.anchor, self.state.place);
        match self.base {
            // Converting there and back would change the last bits of a rider at rest.
            Some(base)
                if old.base == Some(base.body) && base.pose.to_world(old.anchor) == anchor.0 =>
            {
                old
            }
            Some(base) => Place::new(Some(base.body), base.pose.to_local(anchor.0)),
            None => Place::in_world(anchor),
        }
    }
}
