//! Where an actor is, as it is replicated: on a base, as a rigid body, or attached to a parent.

use tickwire_replication::{NetId, Replicate, Wire, codec::Components};

use crate::{
    collision::queries::BodyId,
    pose::Pose,
    vector::{Vector, to_f64_array},
};

/// What a [`Placement`] is relative to.
#[derive(Wire, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Base {
    /// Nothing.
    #[default]
    World,
    /// A moving body of the [collision world](crate::collision::Collision::pose).
    Body(BodyId),
    /// Another actor with a placement, to which this one is attached.
    Actor(NetId),
}

impl Base {
    /// The actor, if the base is one.
    pub(crate) fn actor(self) -> Option<NetId> {
        if let Self::Actor(actor) = self { Some(actor) } else { None }
    }
}

#[derive(Wire, Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Kind {
    /// What a client outside the audience reads.
    #[default]
    Unknown,
    Moved,
    Awake,
    Asleep,
}

/// An actor's replicated movement, to a hundredth of the unit of length. Spawn it as an actor, or
/// make it a subobject of one, and draw it by [`Poses`](crate::Poses).
///
/// A client that predicts the actor is not sent it, unless the actor is flagged `physics`. It reads
/// the default, which is nowhere.
///
/// ```
/// # use tickwire_movement::*;
/// # let rider = tickwire_replication::NetId::dynamic(1);
/// let ball = Placement::body(Pose::at([0.0, 2.0, 0.0]), [1.0, 0.0, 0.0], [0.0; 3]);
/// assert_eq!(ball.asleep().velocity(), [0.0; 3]);
///
/// let hat = Placement::on(Base::Actor(rider), Pose::IDENTITY, Pose::at([0.0, 1.8, 0.0]));
/// assert_eq!(hat.local(), Some(Pose::at([0.0, 1.8, 0.0])));
/// ```
#[derive(Replicate, Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Placement {
    /// The position in the world, for relevancy alone. Sending it would make a rider at rest cost
    /// bytes.
    #[wire(position, step = 0.01, to = nobody)]
    in_world: [f64; 3],
    #[wire(to = simulated_or_physics)]
    kind: Kind,
    #[wire(to = simulated_or_physics)]
    base: Base,
    #[wire(step = 0.01, rate = velocity, to = simulated_or_physics)]
    position: [f64; 3],
    #[wire(rotation, bits = 11, rate = spin, to = simulated_or_physics)]
    rotation: [f64; 4],
    #[wire(step = 0.02, to = simulated_or_physics)]
    velocity: [f64; 3],
    #[wire(step = 0.02, to = simulated_or_physics)]
    spin: [f64; 3],
}

impl Default for Placement {
    fn default() -> Self {
        Self { kind: Kind::Unknown, ..Self::at(Pose::IDENTITY) }
    }
}

impl Placement {
    /// At rest in the world.
    #[inline]
    pub fn at(pose: Pose) -> Self {
        Self::on(Base::World, Pose::IDENTITY, pose)
    }

    /// At rest on a base or a parent, at `local` relative to it. Where the base is now serves for
    /// relevancy alone, and is not sent.
    #[inline]
    pub fn on(base: Base, base_pose: Pose, local: Pose) -> Self {
        Self {
            in_world: base_pose.to_world(local.position()),
            kind: Kind::Moved,
            base,
            position: local.position(),
            rotation: local.rotation(),
            velocity: [0.0; 3],
            spin: [0.0; 3],
        }
    }

    /// A rigid body that is awake. It is always in the world: a body is attached to nothing. The
    /// spin is in radians a second about the world's axes.
    pub fn body(pose: Pose, velocity: impl Components, spin: impl Components) -> Self {
        Self { kind: Kind::Awake, ..Self::at(pose).moving(velocity).spinning(spin) }
    }

    /// This placement with a velocity in the frame of its base.
    pub fn moving(self, velocity: impl Components) -> Self {
        Self { velocity: to_f64_array(&velocity), ..self }
    }

    /// This placement with an angular velocity in the frame of its base.
    pub fn spinning(self, spin: impl Components) -> Self {
        Self { spin: to_f64_array(&spin), ..self }
    }

    /// This placement as a rigid body that has gone to sleep, and so stays exactly where it is.
    pub fn asleep(self) -> Self {
        Self { kind: Kind::Asleep, velocity: [0.0; 3], spin: [0.0; 3], ..self }
    }

    /// What it is relative to.
    pub fn base(&self) -> Base {
        self.base
    }

    /// The pose relative to the base, unless it is nowhere.
    #[inline]
    pub fn local(&self) -> Option<Pose> {
        (self.kind != Kind::Unknown).then(|| Pose::new(self.position, self.rotation))
    }

    /// The velocity in the frame of the base.
    pub fn velocity(&self) -> [f64; 3] {
        self.velocity
    }

    /// The angular velocity in the frame of the base.
    pub fn spin(&self) -> [f64; 3] {
        self.spin
    }

    /// Whether it is a rigid body, awake or asleep.
    pub fn is_physics(&self) -> bool {
        matches!(self.kind, Kind::Awake | Kind::Asleep)
    }

    /// Whether it is a rigid body that sleeps.
    pub fn is_asleep(&self) -> bool {
        self.kind == Kind::Asleep
    }

    /// Where it was in the world when it was made. A client is not sent this.
    pub(crate) fn in_world(&self) -> [f64; 3] {
        self.in_world
    }

    /// This placement at another pose relative to its base.
    pub(crate) fn moved_to(self, local: Pose) -> Self {
        Self { position: local.position(), rotation: local.rotation(), ..self }
    }

    /// This placement extrapolated by its velocities.
    pub(crate) fn after(self, seconds: f64) -> Self {
        let spin = Vector(self.spin);
        let turned = Pose::new([0.0; 3], self.rotation).turned(spin.0, spin.length() * seconds);
        let position = Vector(self.position) + Vector(self.velocity) * seconds;
        Self { position: position.0, rotation: turned.rotation(), ..self }
    }
}

/// A replicated type that says where an actor is. Implement it for a type of your own to choose
/// other precisions, or two dimensions.
pub trait Placed: Replicate {
    /// The value as a placement.
    fn placement(&self) -> Placement;
}

impl Placed for Placement {
    fn placement(&self) -> Placement {
        *self
    }
}
