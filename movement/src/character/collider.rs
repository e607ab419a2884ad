//! The capsule in the world: moving it without entering anything, and getting it out again.
//!
//! The capsule aims for a gap of one skin. Sweeps stop it at half a skin, so rounding and a mesh's
//! inner edges cannot catch it, and it is pushed out only from nearer still, so rest is stable.

use crate::{
    character::{
        definition::Character,
        planes::{MAX_PLANES, Planes},
    },
    collision::queries::{Among, Capsule, Collision, Contact, Hit},
    vector::Vector,
};

/// Surfaces within this gap count as contacts. Like the three gaps below, it is in skins.
const CONTACT_GAP: f64 = 1.5;
/// A sweep meets a surface at this gap.
const SWEEP_GAP: f64 = 0.5;
/// The capsule is pushed out of a smaller gap than this.
const PUSH_OUT_GAP: f64 = 0.45;
/// A capsule that cannot get this gap is crushed.
const CRUSHED_GAP: f64 = 0.1;

/// The most surfaces that one motion slides along, and the most pushes out of an overlap.
pub(super) const MAX_ITERATIONS: usize = 5;

/// The capsule at one place in one world. It is copied to try a motion out.
#[derive(Clone, Copy)]
pub(super) struct Collider<'a> {
    pub character: &'a Character,
    pub world: &'a dyn Collision,
    pub among: Among,
    /// The centre of the lower half sphere.
    pub anchor: Vector,
    pub crouched: bool,
    /// The velocity at which a capsule with no base has been carried through this tick, to keep up
    /// with the bodies around it. Its own motion in the step leaves that part out.
    pub drift: Vector,
}

/// The surfaces next to the capsule, nearest first. Each `depth` is the negative of the gap.
#[derive(Clone, Copy)]
pub(super) struct NearbyContacts {
    list: [Contact; 2 * MAX_PLANES],
    len: usize,
}

impl NearbyContacts {
    pub fn contacts(&self) -> &[Contact] {
        &self.list[..self.len]
    }

    fn least_gap(&self) -> f64 {
        self.contacts().first().map_or(f64::INFINITY, |contact| -contact.depth)
    }

    /// Adds a contact. Only the nearest are kept, in an order that does not depend on the world's.
    fn insert(&mut self, contact: Contact) {
        let rank = |it: &Contact| (-it.depth, it.body, it.normal, it.point);
        let at = self.contacts().partition_point(|other| rank(other) < rank(&contact));
        if at < self.list.len() {
            self.len = (self.len + 1).min(self.list.len());
            self.list.copy_within(at..self.len - 1, at + 1);
            self.list[at] = contact;
        }
    }

    /// Drops the edges and corners that lie in or behind a nearer surface, such as a mesh's seams.
    fn drop_hidden(&mut self, tolerance: f64) {
        let mut kept = 0;
        for at in 0..self.len {
            let contact = self.list[at];
            let hides = |nearer: &Contact| {
                let normal = Vector(nearer.normal);
                let flush =
                    nearer.body != contact.body && normal.dot(Vector(contact.normal)) > 1.0 - 1e-9;
                !flush && (Vector(contact.point) - Vector(nearer.point)).dot(normal) <= tolerance
            };
            if kept < MAX_PLANES && !self.list[..kept].iter().any(hides) {
                self.list[kept] = contact;
                kept += 1;
            }
        }
        self.len = kept;
    }

    /// The shortest push that opens every gap to `gap`, unless the surfaces all but oppose each
    /// other.
    fn separating_push(&self, gap: f64) -> Option<Vector> {
        let mut planes = Planes::default();
        for contact in self.contacts() {
            planes.push(Vector(contact.normal), gap + contact.depth);
        }
        planes.nearest(Vector::ZERO).filter(|push| push.length() <= 10.0 * (gap - self.least_gap()))
    }
}

impl Collider<'_> {
    pub fn up(&self) -> Vector {
        self.character.axes.up
    }

    pub fn skin(&self) -> f64 {
        self.character.config.skin
    }

    pub fn capsule(&self, skins: f64) -> Capsule {
        let ends = [self.anchor.0, (self.anchor + self.character.capsule_axis(self.crouched)).0];
        Capsule { ends, radius: self.character.config.radius + skins * self.skin() }
    }

    pub fn nearby_contacts(&self) -> NearbyContacts {
        let blank = Contact::new([0.0; 3], [0.0; 3], 0.0, None);
        let mut nearby = NearbyContacts { list: [blank; 2 * MAX_PLANES], len: 0 };
        self.world.contacts(&self.capsule(CONTACT_GAP), self.among, &mut |contact| {
            nearby.insert(Contact { depth: contact.depth - CONTACT_GAP * self.skin(), ..contact });
        });
        nearby.drop_hidden(0.01 * self.skin());
        nearby
    }

    /// The gap to the nearest surface, which is negative if the capsule overlaps it.
    pub fn least_gap(&self) -> f64 {
        self.nearby_contacts().least_gap()
    }

    /// How fast a surface moves along `normal`. Every moving body is taken to have the drift.
    pub fn surface_speed(&self, contact: &Contact, normal: Vector) -> f64 {
        contact.body.map_or(0.0, |_| self.drift.dot(normal))
    }

    /// Moves as far along `motion` as it can. The hit's fraction is the part that it moved.
    pub fn advance(&mut self, motion: Vector) -> Option<Hit> {
        motion.try_normalize()?;
        let Some(mut hit) = self.world.sweep(&self.capsule(SWEEP_GAP), motion.0, self.among) else {
            self.anchor += motion;
            return None;
        };
        let approach = -motion.dot(Vector(hit.contact.normal));
        let free = hit.fraction - (1.0 - SWEEP_GAP) * self.skin() / approach;
        hit.fraction = if approach > 0.0 && free > 0.0 { free.min(1.0) } else { 0.0 };
        self.anchor += motion * hit.fraction;
        Some(hit)
    }

    /// Moves along `motion` and whatever is in its way, which also clips `velocity`. Returns the
    /// first thing that was.
    pub fn slide(&mut self, mut motion: Vector, velocity: &mut Vector) -> Option<Hit> {
        let (mut planes, mut speeds, mut first) = (Planes::default(), Planes::default(), None);
        let (mut wanted, initial) = (motion, *velocity);
        for _ in 0..MAX_ITERATIONS {
            let Some(hit) = self.advance(motion) else { break };
            first = first.or(Some(hit));
            let normal = Vector(hit.contact.normal);
            planes.push(normal, 0.0);
            speeds.push(normal, self.surface_speed(&hit.contact, normal));
            wanted = wanted * (1.0 - hit.fraction);
            (motion, *velocity) = (planes.clip(wanted), speeds.clip(initial));
        }
        first
    }

    /// Pushes the capsule out of what is too near. Returns the contacts after that, and whether it
    /// has room.
    pub fn depenetrate(&mut self) -> (NearbyContacts, bool) {
        let (nearby, has_room) = self.push_out();
        if has_room {
            return (nearby, true);
        }
        let mut among_fixed = Self { among: Among::Fixed, ..*self };
        among_fixed.push_out();
        self.anchor = among_fixed.anchor;
        (self.nearby_contacts(), false)
    }

    fn push_out(&mut self) -> (NearbyContacts, bool) {
        let (skin, mut nearby) = (self.skin(), self.nearby_contacts());
        for _ in 0..MAX_ITERATIONS {
            if nearby.least_gap() >= PUSH_OUT_GAP * skin {
                break;
            }
            // The smallest gap is twice the crushed one, so that rounding does not cause another
            // push in the next step.
            let gaps = [1.0, 1.2 * SWEEP_GAP, 2.0 * CRUSHED_GAP].map(|gap| gap * skin);
            let gaps = &gaps[..if nearby.least_gap() < 1.5 * CRUSHED_GAP * skin { 3 } else { 2 }];
            let Some(push) = gaps.iter().find_map(|&gap| nearby.separating_push(gap)) else {
                break;
            };
            self.push(push);
            nearby = self.nearby_contacts();
        }
        (nearby, nearby.least_gap() >= CRUSHED_GAP * skin)
    }

    /// Moves the capsule without its skin, so that it can come close to a fixed wall but not pass
    /// through.
    fn push(&mut self, push: Vector) {
        let hit = self.world.sweep(&self.capsule(CRUSHED_GAP), push.0, Among::Fixed);
        // A surface that the capsule is deep inside must not block the push out of it.
        let hit = hit
            .filter(|hit| hit.fraction > 0.0 || hit.contact.depth < self.character.config.radius);
        self.anchor += push * hit.map_or(1.0, |hit| hit.fraction);
    }
}
