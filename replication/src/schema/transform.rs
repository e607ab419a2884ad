//! Ready-made replicated transforms, as an actor or as a subobject.
//!
//! ```
//! use tickwire_replication::{harness::*, transform::*, *};
//!
//! /// A kart stays on the ground, turns about Y alone, and is sent 15 times a second.
//! struct Kart;
//!
//! impl Profile for Kart {
//!     const NAME: &str = "Kart";
//!     const SYNC: Settings = Settings::new()
//!         .position(Part::steps(0.01).axes(Axes::XZ).tolerance(0.05))
//!         .rotation(Part::steps(0.005).axes(Axes::Y))
//!         .velocity(Part::halves().axes(Axes::XZ).tolerance(0.5))
//!         .spin(Part::OFF)
//!         .update_rate(15.0);
//! }
//!
//! let protocol = Protocol::builder().actor::<Transform3<Kart>>().build()?;
//! let mut harness = Harness::new(Server::new(&protocol), 0);
//! let peer = harness.join(Conditions::new())?;
//! let kart = harness.server_mut().spawn(Transform3::<Kart>::at([3.0, 1.0, -4.0]))?;
//! harness.run(10);
//! assert_eq!(harness.client(peer).sample(kart, harness.now())?.position, [3.0, 0.0, -4.0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod euler;
mod settings;

use std::{fmt, marker::PhantomData, slice};

use tickwire_codec::lanes::{RaiseError, RowReader, RowWriter};

pub use settings::{Axes, Part, Settings};

use super::{definition::SchemaBuilder, replicate::Replicate};

/// Names one way of syncing a transform. A game has one for each kind of thing that differs.
pub trait Profile: 'static {
    /// The name by which both ends match it.
    const NAME: &'static str;
    /// What is sent.
    const SYNC: Settings;
}

/// The profile with the [default settings](Settings::new).
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Standard;

impl Profile for Standard {
    const NAME: &'static str = "Standard";
    const SYNC: Settings = Settings::new();
}

/// Where something is in 3D, and how it moves. What its [`Profile`] does not send arrives as it is
/// in the default.
pub struct Transform3<P = Standard> {
    /// The position.
    pub position: [f32; 3],
    /// A quaternion: x, y, z and w.
    pub rotation: [f32; 4],
    /// The scale.
    pub scale: [f32; 3],
    /// In units a second. If it is sent, keep it true: the path is drawn by it.
    pub velocity: [f32; 3],
    /// The angular velocity in the world's frame, in radians a second.
    pub spin: [f32; 3],
    profile: PhantomData<fn() -> P>,
}

/// Where something is in 2D, and how it moves. What its [`Profile`] does not send arrives as it is
/// in the default. Its rotation and its spin are about Z.
pub struct Transform2<P = Standard> {
    /// The position.
    pub position: [f32; 2],
    /// In radians. It arrives within half a turn of zero.
    pub rotation: f32,
    /// The scale.
    pub scale: [f32; 2],
    /// In units a second. If it is sent, keep it true: the path is drawn by it.
    pub velocity: [f32; 2],
    /// In radians a second.
    pub spin: f32,
    profile: PhantomData<fn() -> P>,
}

impl<P: Profile> Transform3<P> {
    /// At rest at `position`, neither turned nor scaled.
    pub fn at(position: impl Into<[f32; 3]>) -> Self {
        Self {
            position: position.into(),
            rotation: [0.0, 0.0, 0.0, 1.0],
            scale: [1.0; 3],
            velocity: [0.0; 3],
            spin: [0.0; 3],
            profile: PhantomData,
        }
    }

    /// Copies the axes that are synced to `local`, and leaves it the others.
    pub fn apply_to(&self, local: &mut Self) {
        let Settings { position, rotation, scale, velocity, spin, .. } = P::SYNC;
        local.position = position.select(self.position, local.position);
        local.rotation = euler::select_axes(rotation, self.rotation, local.rotation);
        local.scale = scale.select(self.scale, local.scale);
        local.velocity = velocity.select(self.velocity, local.velocity);
        local.spin = spin.select(self.spin, local.spin);
    }

    /// The five parts, in the order of the schema's fields.
    fn parts_mut(&mut self) -> [&mut [f32]; 5] {
        let Self { position, rotation, scale, velocity, spin, .. } = self;
        [position, rotation, scale, velocity, spin]
    }
}

impl<P: Profile> Transform2<P> {
    /// At rest at `position`, neither turned nor scaled.
    pub fn at(position: impl Into<[f32; 2]>) -> Self {
        Self {
            position: position.into(),
            rotation: 0.0,
            scale: [1.0; 2],
            velocity: [0.0; 2],
            spin: 0.0,
            profile: PhantomData,
        }
    }

    /// Copies the axes that are synced to `local`, and leaves it the others.
    pub fn apply_to(&self, local: &mut Self) {
        let Settings { position, rotation, scale, velocity, spin, .. } = P::SYNC.for_2d();
        local.position = position.select(self.position, local.position);
        [local.rotation] = rotation.select([self.rotation], [local.rotation]);
        local.scale = scale.select(self.scale, local.scale);
        local.velocity = velocity.select(self.velocity, local.velocity);
        [local.spin] = spin.select([self.spin], [local.spin]);
    }

    /// The five parts, in the order of the schema's fields.
    fn parts_mut(&mut self) -> [&mut [f32]; 5] {
        let Self { position, rotation, scale, velocity, spin, .. } = self;
        [position, slice::from_mut(rotation), scale, velocity, slice::from_mut(spin)]
    }
}

impl<P: Profile> Replicate for Transform3<P> {
    const HAS_BLENDS: bool = false;

    fn schema() -> SchemaBuilder {
        P::SYNC.schema(format!("Transform3<{}>", P::NAME), 3)
    }

    fn lower(&self, row: &mut RowWriter) {
        let mut sent = Self::default();
        self.apply_to(&mut sent);
        for number in sent_numbers(P::SYNC, sent.parts_mut()) {
            row.value(f64::from(*number));
        }
    }

    fn raise(row: &mut RowReader<'_>) -> Result<Self, RaiseError> {
        let (mut sent, mut raised) = (Self::default(), Self::default());
        for number in sent_numbers(P::SYNC, sent.parts_mut()) {
            *number = row.value()?.real() as f32;
        }
        sent.apply_to(&mut raised);
        Ok(raised)
    }

    fn swap_replicated(&mut self, other: &mut Self) {
        let before = *self;
        other.apply_to(self);
        before.apply_to(other);
    }
}

impl<P: Profile> Replicate for Transform2<P> {
    const HAS_BLENDS: bool = false;

    fn schema() -> SchemaBuilder {
        P::SYNC.for_2d().schema(format!("Transform2<{}>", P::NAME), 2)
    }

    fn lower(&self, row: &mut RowWriter) {
        let mut sent = Self::default();
        self.apply_to(&mut sent);
        for number in sent_numbers(P::SYNC.for_2d(), sent.parts_mut()) {
            row.value(f64::from(*number));
        }
    }

    fn raise(row: &mut RowReader<'_>) -> Result<Self, RaiseError> {
        let (mut sent, mut raised) = (Self::default(), Self::default());
        for number in sent_numbers(P::SYNC.for_2d(), sent.parts_mut()) {
            *number = row.value()?.real() as f32;
        }
        sent.apply_to(&mut raised);
        Ok(raised)
    }

    fn swap_replicated(&mut self, other: &mut Self) {
        let before = *self;
        other.apply_to(self);
        before.apply_to(other);
    }
}

/// The numbers of the parts that are sent. An axis that is off keeps its lane, which never changes
/// and so costs next to nothing.
fn sent_numbers(settings: Settings, parts: [&mut [f32]; 5]) -> impl Iterator<Item = &mut f32> {
    let sent = settings.parts().into_iter().zip(parts).filter(|(part, _)| part.is_on());
    sent.flat_map(|(_, numbers)| numbers)
}

/// Implements the standard traits, which if derived would each be required of the profile `P` too.
macro_rules! impl_standard_traits {
    ($transform:ident, $dimensions:literal) => {
        impl<P: Profile> Default for $transform<P> {
            fn default() -> Self {
                Self::at([0.0; $dimensions])
            }
        }

        impl<P> Clone for $transform<P> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<P> Copy for $transform<P> {}

        impl<P> PartialEq for $transform<P> {
            fn eq(&self, other: &Self) -> bool {
                let parts = |of: &Self| (of.position, of.rotation, of.scale, of.velocity, of.spin);
                parts(self) == parts(other)
            }
        }

        impl<P> fmt::Debug for $transform<P> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($transform))
                    .field("position", &self.position)
                    .field("rotation", &self.rotation)
                    .field("scale", &self.scale)
                    .field("velocity", &self.velocity)
                    .field("spin", &self.spin)
                    .finish()
            }
        }
    };
}

impl_standard_traits!(Transform2, 2);
impl_standard_traits!(Transform3, 3);
