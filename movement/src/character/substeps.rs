//! The start of a step, in which the moving bodies go from their last tick's poses to this tick's.
//!
//! They carry the capsule and push it, in substeps so short that none can pass through it. The rest
//! of the step then moves the capsule among bodies that stand still.

use tickwire_replication::Tick;

use crate::{
    character::{body_motion::each_body_near, collider::Collider, state::Mode, step::Step},
    collision::queries::{Among, Capsule, Collision, Contact, Hit},
    vector::Vector,
};

/// How far a body may move relative to the capsule in one substep, in capsule radii.
const SUBSTEP: f64 = 0.5;

const MAX_SUBSTEPS: f64 = 1024.0;

/// The world a `fraction` of the way from the tick before to `tick`, for pushing a capsule out.
struct MidTick<'a> {
    world: &'a dyn Collision,
    tick: Tick,
    fraction: f64,
}

impl Collision for MidTick<'_> {
    /// Only fixed geometry stops a push.
    fn sweep(&self, capsule: &Capsule, motion: [f64; 3], _: Among) -> Option<Hit> {
        self.world.sweep(capsule, motion, Among::Fixed)
    }

    /// The world answers for whole ticks only, so the capsule is moved along with each body to there.
    fn contacts(&self, capsule: &Capsule, among: Among, found: &mut dyn FnMut(Contact)) {
        self.world.contacts(capsule, Among::Fixed, found);
        if among == Among::Fixed {
            return;
        }
        each_body_near(self.world, capsule, 0.0, self.tick, |body| {
            let (now, then) = (body.pose_after(self.fraction), body.pose);
            let ends = capsule.ends.map(|end| then.to_world(now.to_local(end)));
            self.world.contacts(&Capsule { ends, ..*capsule }, among, &mut |contact| {
                if contact.body == Some(body.body) {
                    let point = now.to_world(then.to_local(contact.point));
                    let normal = now.rotate(then.unrotate(Vector(contact.normal))).0;
                    found(Contact { point, normal, ..contact });
                }
            });
        });
    }
}

impl Step<'_> {
    /// Carries the capsule through the tick, with its base or its [drift](Collider::drift), and lets
    /// the bodies push it. Fixed geometry stops it. Returns whether it had room all the way.
    pub(super) fn move_with_bodies(&mut self, repeats_tick: bool) -> bool {
        if self.base.is_none() && self.state.mode != Mode::Walking {
            self.collider.drift = self.choose_drift();
        }
        if repeats_tick {
            return true;
        }
        let start = self.base.map_or(self.collider.anchor, |base| {
            Vector(base.previous.to_world(self.state.place.anchor))
        });
        let start = Collider { anchor: start, ..self.collider };
        self.collider.anchor += self.collider.drift * self.seconds;

        let count = self.count_substeps(&start);
        let (mut collider, mut is_disturbed, mut has_room) =
            (Collider { among: Among::Fixed, ..start }, false, true);
        for index in 1..=count {
            let [from, to] = [index - 1, index].map(|index| f64::from(index) / f64::from(count));
            let motion = self.base.map_or(collider.drift * (self.seconds * (to - from)), |base| {
                let local = base.pose_after(from).to_local(collider.anchor.0);
                Vector(base.pose_after(to).to_world(local)) - collider.anchor
            });
            is_disturbed |= collider.slide(motion, &mut { Vector::ZERO }).is_some();
            if index < count {
                let world = MidTick { world: start.world, tick: self.tick, fraction: to };
                let mut pushed = Collider { world: &world, anchor: collider.anchor, ..start };
                has_room &= pushed.depenetrate().1;
                is_disturbed |= pushed.anchor != collider.anchor;
                collider.anchor = pushed.anchor;
            }
        }
        // The capsule was never inside a wall, so if the start is, it was not there a tick ago.
        if is_disturbed && (Collider { among: Among::Fixed, ..start }).least_gap() >= 0.0 {
            self.collider.anchor = collider.anchor;
        }
        has_room
    }

    /// Of the velocities of the fixed world and the nearby bodies, the one nearest to the
    /// character's. The level and the upward part are chosen apart, so that a jump in a train
    /// drifts with the train whatever its own upward speed.
    fn choose_drift(&self) -> Vector {
        let Collider { world, anchor, .. } = self.collider;
        let split = |velocity: Vector| {
            let level = velocity.reject_from(self.collider.up());
            [level, velocity - level]
        };
        let (own, mut nearest) = (split(self.velocity), [Vector::ZERO; 2]);
        let reach = self.velocity.length() * self.seconds + self.character.config.height;
        each_body_near(world, &self.collider.capsule(0.0), reach, self.tick, |body| {
            let parts = split(body.displacement(anchor) * (1.0 / self.seconds));
            for ((nearest, part), own) in nearest.iter_mut().zip(parts).zip(own) {
                // Ties must not depend on the order of the bodies.
                let rank = |part: Vector| ((part - own).length(), part.0);
                if rank(part) < rank(*nearest) {
                    *nearest = part;
                }
            }
        });
        let drift = nearest[0] + nearest[1];
        let hit = Collider { among: Among::Fixed, ..self.collider }.advance(drift * self.seconds);
        if hit.is_none() { drift } else { Vector::ZERO }
    }

    /// Into how many substeps the tick is cut, by the fastest body relative to the carried capsule.
    fn count_substeps(&self, start: &Collider) -> u32 {
        let (world, capsule) = (start.world, start.capsule(0.0));
        let carried =
            |point| self.base.map_or(start.drift * self.seconds, |it| it.displacement(point));
        let fastest_within = |distance: f64| {
            let mut fastest = 0.0f64;
            each_body_near(world, &capsule, distance, self.tick, |body| {
                for end in capsule.ends.map(Vector) {
                    fastest = fastest.max((body.displacement(end) - carried(end)).length());
                }
            });
            fastest
        };
        let (travel, substep) = (carried(start.anchor).length(), SUBSTEP * capsule.radius);
        let fastest = fastest_within(travel);
        if fastest <= substep
            || self.base.is_some_and(|it| it.is_teleported(world, self.tick, &capsule))
        {
            return 1;
        }
        // A capsule that was deep inside a body a tick ago has been put here since.
        let before = MidTick { world, tick: self.tick, fraction: 0.0 };
        if (Collider { world: &before, ..*start }).least_gap() < -capsule.radius {
            return 1;
        }
        // A push can take the capsule within reach of other bodies.
        (fastest_within(travel + fastest) / substep).ceil().min(MAX_SUBSTEPS) as u32
    }
}
