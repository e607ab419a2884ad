//! The questions that a character asks of the world, and their answers.

use std::collections::BTreeSet;

use tickwire_replication::{Moment, Tick, Wire};

use crate::pose::Pose;

/// Names a moving body. The game chooses the numbers, alike on every end; small ones are cheaper.
#[derive(Wire, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BodyId(#[wire(varint)] u32);

impl BodyId {
    /// The id with this number.
    pub const fn new(number: u32) -> Self {
        Self(number)
    }

    /// Its number.
    pub const fn get(self) -> u32 {
        self.0
    }
}

/// All points within a radius of a line segment. With equal ends it is a sphere.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Capsule {
    /// The centres of the two half spheres.
    pub ends: [[f64; 3]; 2],
    /// Above zero.
    pub radius: f64,
}

/// The part of the world that a query looks at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Among {
    /// Only what never moves.
    Fixed,
    /// Everything, with the moving bodies standing still at their poses of this tick.
    All(Tick),
}

impl Among {
    /// The tick at whose poses the moving bodies count, if they do.
    pub fn bodies_at(self) -> Option<Tick> {
        match self {
            Self::Fixed => None,
            Self::All(tick) => Some(tick),
        }
    }
}

/// Where a capsule meets a surface.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Contact {
    /// The surface's point that is nearest to the capsule's axis.
    pub point: [f64; 3],
    /// The unit direction in which the capsule gets away fastest. At an edge it is no face's normal.
    pub normal: [f64; 3],
    /// How far the capsule must move along the normal to be free.
    pub depth: f64,
    /// The moving body that the surface belongs to, or `None` for fixed geometry.
    pub body: Option<BodyId>,
}

impl Contact {
    /// A contact with these fields.
    pub fn new(point: [f64; 3], normal: [f64; 3], depth: f64, body: Option<BodyId>) -> Self {
        Self { point, normal, depth, body }
    }
}

/// What stops a moving capsule.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// The part of the motion that is free, from 0 to 1.
    pub fraction: f64,
    /// The contact after that part.
    pub contact: Contact,
}

impl Hit {
    /// A hit with these fields.
    pub fn new(fraction: f64, contact: Contact) -> Self {
        Self { fraction, contact }
    }
}

/// The world's geometry. Every end must give the same answers to the same questions.
///
/// ```
/// use tickwire_movement::collision::*;
///
/// /// Solid below y = 0.
/// struct Plain;
///
/// fn ground_contact(capsule: &Capsule) -> Contact {
///     let [a, b] = capsule.ends;
///     let [x, y, z] = if a[1] <= b[1] { a } else { b };
///     Contact::new([x, 0.0, z], [0.0, 1.0, 0.0], capsule.radius - y, None)
/// }
///
/// impl Collision for Plain {
///     fn sweep(&self, capsule: &Capsule, motion: [f64; 3], _: Among) -> Option<Hit> {
///         let mut contact = ground_contact(capsule);
///         let fraction = (contact.depth / motion[1]).max(0.0);
///         contact.point[0] += motion[0] * fraction;
///         contact.point[2] += motion[2] * fraction;
///         (motion[1] < 0.0 && fraction <= 1.0).then(|| Hit::new(fraction, contact))
///     }
///
///     fn contacts(&self, capsule: &Capsule, _: Among, found: &mut dyn FnMut(Contact)) {
///         Some(ground_contact(capsule)).filter(|contact| contact.depth > 0.0).map(found);
///     }
/// }
///
/// let ball = Capsule { ends: [[0.0, 3.0, 0.0]; 2], radius: 1.0 };
/// assert_eq!(Plain.sweep(&ball, [0.0, -4.0, 0.0], Among::Fixed).unwrap().fraction, 0.5);
/// ```
pub trait Collision {
    /// The first surface that `capsule` meets on its way along `motion`. One that it overlaps from
    /// the start is met at once if the motion leads further in, and otherwise not at all.
    fn sweep(&self, capsule: &Capsule, motion: [f64; 3], among: Among) -> Option<Hit>;

    /// Reports a contact for each convex piece that `capsule` overlaps, in any order.
    fn contacts(&self, capsule: &Capsule, among: Among, found: &mut dyn FnMut(Contact));

    /// A moving body's pose at a tick. It must still be known after the body has gone, for as long
    /// as any state stands on it. The default suits a world in which nothing moves.
    fn pose(&self, body: BodyId, tick: Tick) -> Option<Pose> {
        let _ = (body, tick);
        None
    }

    /// Reports, once each and in any order, the moving bodies that may come within `distance` of
    /// `capsule` on their way from the tick before to `tick`.
    ///
    /// The default looks at both ticks with two wide [`contacts`](Self::contacts) queries. It finds
    /// a body that moves up to 16 capsule radii in a tick, which is 160 m/s for the default
    /// character at 30 Hz. Override it for faster bodies, or to save those queries.
    fn bodies_near(
        &self,
        capsule: &Capsule,
        distance: f64,
        tick: Tick,
        found: &mut dyn FnMut(BodyId),
    ) {
        let wide = Capsule { radius: 9.0 * capsule.radius + distance, ..*capsule };
        let mut bodies = BTreeSet::new();
        for tick in [Tick::new(tick.get().saturating_sub(1)), tick] {
            self.contacts(&wide, Among::All(tick), &mut |contact| bodies.extend(contact.body));
        }
        bodies.into_iter().for_each(found);
    }

    /// A moving body's pose between two ticks, for drawing it and its riders.
    fn pose_at(&self, body: BodyId, moment: Moment) -> Option<Pose> {
        let before = self.pose(body, moment.tick())?;
        if moment.fraction() == 0.0 {
            return Some(before);
        }
        Some(before.blend(&self.pose(body, moment.tick() + 1)?, moment.fraction()))
    }
}

impl<T: Collision + ?Sized> Collision for &T {
    fn sweep(&self, capsule: &Capsule, motion: [f64; 3], among: Among) -> Option<Hit> {
        (**self).sweep(capsule, motion, among)
    }

    fn contacts(&self, capsule: &Capsule, among: Among, found: &mut dyn FnMut(Contact)) {
        (**self).contacts(capsule, among, found);
    }

    fn pose(&self, body: BodyId, tick: Tick) -> Option<Pose> {
        (**self).pose(body, tick)
    }

    fn bodies_near(
        &self,
        capsule: &Capsule,
        distance: f64,
        tick: Tick,
        found: &mut dyn FnMut(BodyId),
    ) {
        (**self).bodies_near(capsule, distance, tick, found);
    }

    fn pose_at(&self, body: BodyId, moment: Moment) -> Option<Pose> {
        (**self).pose_at(body, moment)
    }
}

/// A world with nothing in it.
impl Collision for () {
    fn sweep(&self, _: &Capsule, _: [f64; 3], _: Among) -> Option<Hit> {
        None
    }

    fn contacts(&self, _: &Capsule, _: Among, _: &mut dyn FnMut(Contact)) {}
}
