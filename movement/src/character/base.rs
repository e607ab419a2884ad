//! Riding a moving body: being carried by it, and getting on and off.

use std::f64::consts::TAU;

use tickwire_replication::Tick;

use super::{Character, CharacterEvent, CharacterState, Step, bodies::Base, state::Place};
use crate::{
    Context,
    collision::{BodyId, Collision, Pose, Vector},
};

/// The most skipped ticks that are made up for.
const MAX_SKIPPED: u64 = 512;

/// The same direction, within half a turn of zero.
pub(super) fn wrapped(radians: f64) -> f64 {
    radians - (radians / TAU).round() * TAU
}

impl Character {
    /// Carries and pushes the character through the ticks that it has missed, at which it does nothing
    /// itself. A step looks back one tick only, so a longer skip could otherwise take a rider through
    /// a wall, or a moving body past a character that it should have pushed.
    pub(super) fn catch_up<W: Collision + ?Sized, E: From<CharacterEvent>>(
        &self,
        state: &mut CharacterState,
        context: &Context<'_, W>,
        events: &mut Vec<E>,
    ) {
        let report = &mut |event| events.push(E::from(event));
        for ago in (1..=context.skipped.min(MAX_SKIPPED).min(context.tick.get())).rev() {
            let tick = Tick::new(context.tick.get() - ago);
            let missed = Context::new(&context.world as &dyn Collision, tick, context.duration);
            match Step::begin(self, state, &missed, report) {
                Some(step) => step.finish(),
                None => return,
            }
        }
    }

    /// What a base in this pose adds to its rider's yaw.
    pub(super) fn heading(&self, pose: &Pose) -> f64 {
        if self.config.turns_with_base { pose.heading(self.axes.up) } else { 0.0 }
    }
}

impl Step<'_> {
    /// The velocity of a body, or of the fixed world, where the character is.
    pub(super) fn velocity_of(&self, body: Option<BodyId>) -> Vector {
        let base = match self.base {
            Some(base) if Some(base.body) == body => Some(base),
            _ => body.and_then(|body| Base::find(self.mover.world, body, self.tick)),
        };
        base.map_or(Vector::ZERO, |base| base.velocity(self.mover.anchor, self.seconds))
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
        let base = body.and_then(|body| Base::find(self.mover.world, body, self.tick));
        let heading = self.heading_of(self.base) - self.heading_of(base);
        self.add_turn(heading);
        self.base = base;
    }

    pub(super) fn heading_of(&self, base: Option<Base>) -> f64 {
        base.map_or(0.0, |base| self.character.heading(&base.pose))
    }

    pub(super) fn add_turn(&mut self, radians: f64) {
        if radians != 0.0 {
            self.state.turn = wrapped(self.state.turn + radians);
        }
    }

    pub(super) fn place(&self) -> Place {
        let (anchor, old) = (self.mover.anchor, self.state.place);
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
