//! How a character sees the world: the [`Collision`] trait, and with the feature `parry` a ready
//! implementation of it, `Scene`.
//!
//! Points and directions are arrays in the game's own units. A rotation is a quaternion in the
//! order `x, y, z, w`.

pub(crate) mod queries;
#[cfg(feature = "parry")]
mod scene;

pub use queries::{Among, BodyId, Capsule, Collision, Contact, Hit};
#[cfg(feature = "parry")]
pub use scene::{
    contents::Scene,
    error::{FixedId, SceneError},
    shape::Shape,
};

pub use crate::pose::Pose;
