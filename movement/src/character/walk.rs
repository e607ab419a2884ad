//! Moving over the ground: along slopes and walls, and up and down steps.

use crate::{
    character::{
        collider::{Collider, MAX_ITERATIONS},
        event::CharacterEvent,
        floor::{Floor, MIN_PERCH_COSINE},
        planes::Planes,
        state::Mode,
        step::Step,
    },
    collision::queries::Contact,
    vector::Vector,
};

/// A move is cut into strides of half a radius, so that it meets each stair, but into no more than
/// this many.
const MAX_STRIDES: f64 = 32.0;

/// Allows for rounding when heights are compared, in skins.
const HEIGHT_SLACK: f64 = 0.1;

impl Step<'_> {
    /// Walks at the present velocity, and falls for the rest of the time if the floor ends.
    pub(super) fn walk(&mut self, seconds: f64) {
        // A character that began the step in the air has moved by its drift already.
        let drift = std::mem::take(&mut self.collider.drift);
        self.velocity -= drift;
        self.walk_in_strides(seconds);
        self.velocity += drift;
    }

    fn walk_in_strides(&mut self, seconds: f64) {
        let Some(mut floor) = self.floor else { return };
        self.velocity = self.velocity.reject_from(self.collider.up());
        let half_radii = self.velocity.length() * seconds * 2.0 / self.character.config.radius;
        let strides = half_radii.ceil().min(MAX_STRIDES);
        for done in 1..=strides as u32 {
            let motion = self.velocity * (seconds / strides);
            let stepped =
                self.collider.stride(motion, floor.plane, Some(&floor), &mut self.velocity);
            match stepped.or_else(|| self.collider.follow_ground(&floor, motion.length())) {
                Some(next) => floor = next,
                None => {
                    self.start_falling();
                    let left = seconds * (1.0 - f64::from(done) / strides);
                    self.collider.slide(self.velocity * left, &mut self.velocity);
                    return;
                }
            }
        }
        self.floor = Some(floor);
    }

    pub(super) fn start_falling(&mut self) {
        (self.state.mode, self.floor) = (Mode::Falling, None);
        (self.report)(CharacterEvent::Fell);
    }
}

impl Collider<'_> {
    /// Moves by a level `motion`, rising and sinking with `plane`. From a `floor` it may climb a
    /// step, and then returns the new one.
    fn stride(
        &mut self,
        mut motion: Vector,
        mut plane: Vector,
        floor: Option<&Floor>,
        velocity: &mut Vector,
    ) -> Option<Floor> {
        let (up, mut walls) = (self.up(), Planes::default());
        let (mut wanted, initial) = (motion, *velocity);
        for _ in 0..MAX_ITERATIONS {
            let hit = self.advance(motion - up * (motion.dot(plane) / plane.dot(up)))?;
            (wanted, motion) = (wanted * (1.0 - hit.fraction), motion * (1.0 - hit.fraction));
            let normal = Vector(hit.contact.normal);
            if self.is_walkable(normal) {
                plane = normal;
                continue;
            }
            if let Some(next) =
                floor.and_then(|it| self.step_up(it, &hit.contact, motion, velocity))
            {
                return Some(next);
            }
            // The level normal of the line where the wall meets the plane. Sliding along the wall
            // itself would climb a steep slope.
            let Some(wall) = (normal - plane * (normal.dot(up) / plane.dot(up))).try_normalize()
            else {
                break;
            };
            walls.push(wall, 0.0);
            (motion, *velocity) = (walls.clip(wanted), walls.clip(initial));
        }
        None
    }

    /// Goes up, over and down on to an obstacle, or stays where it is.
    fn step_up(
        &mut self,
        floor: &Floor,
        obstacle: &Contact,
        motion: Vector,
        velocity: &mut Vector,
    ) -> Option<Floor> {
        let (up, skin, config) = (self.up(), self.skin(), &self.character.config);
        let height = |contact: &Contact| Vector(contact.point).dot(up);
        let feet = (self.anchor - self.character.feet_to_anchor()).dot(up);
        // On a slope, the ground at the obstacle is not as high as it is under the capsule.
        let ahead = (Vector(obstacle.point) - Vector(floor.contact.point)).reject_from(up);
        let climb = (-ahead.dot(floor.plane) / floor.plane.dot(up)).max(0.0);
        let highest = height(&floor.contact) + climb + config.step_height + HEIGHT_SLACK * skin;
        let inward = -Vector(obstacle.normal).reject_from(up).try_normalize()?;
        if height(obstacle) > highest {
            return None;
        }
        // However slow the capsule is, it must get far enough over the edge to hang on it.
        let is_upright = Vector(obstacle.normal).dot(up) < 2.0 * MIN_PERCH_COSINE;
        let least = if is_upright {
            skin + MIN_PERCH_COSINE * MIN_PERCH_COSINE * 1.5 * config.radius
        } else {
            0.0
        };
        let motion = motion + inward * (least - motion.dot(inward)).max(0.0);

        let (mut raised, mut slowed) = (*self, *velocity);
        raised.advance(up * (highest - feet));
        raised.stride(motion, up, None, &mut slowed);
        let way = raised.anchor - self.anchor;
        if way.dot(inward) < 0.1 * motion.dot(inward) {
            return None;
        }
        let next = raised.drop_to_floor(way.dot(up) + skin, floor.contact.body)?;
        let top = height(&next.contact);
        let gained = raised.anchor - self.anchor;
        if top > highest || top < feet + skin || gained.dot(inward) < 0.1 * motion.dot(inward) {
            return None;
        }
        (*self, *velocity) = (raised, slowed);
        Some(next)
    }

    /// Finds the floor after a stride of `length` from `previous`, going down a slope or a step.
    pub(super) fn follow_ground(&mut self, previous: &Floor, length: f64) -> Option<Floor> {
        let (up, config, base) = (self.up(), &self.character.config, previous.contact.body);
        if let Some(floor) = self.floor(&self.nearby_contacts(), base) {
            self.snap_to_floor(&floor);
            return Some(floor);
        }
        // Over a ridge the stride may have risen as steeply as the ground then falls.
        let cosine = config.floor_cosine;
        let slope = length * (1.0 - cosine * cosine).sqrt() / cosine;
        let mut lowered = *self;
        let floor =
            lowered.drop_to_floor(config.step_height + 2.0 * (slope + self.skin()), base)?;
        let descent = (Vector(previous.contact.point) - Vector(floor.contact.point)).dot(up);
        let is_level = floor.plane.dot(up).min(previous.plane.dot(up)) > 1.0 - 1e-6;
        let allowed = config.step_height + if is_level { 0.0 } else { slope };
        (descent <= allowed + HEIGHT_SLACK * self.skin()).then(|| {
            *self = lowered;
            floor
        })
    }
}
