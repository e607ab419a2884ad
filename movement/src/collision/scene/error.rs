//! What a scene refuses, and the id that such an error may name.

use crate::collision::queries::BodyId;

/// Why a shape could not be made, or a scene changed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message says it")]
pub enum SceneError {
    #[error("the {name} {value} is outside 0..=1e9")]
    #[non_exhaustive]
    Size { name: &'static str, value: f64 },
    #[error("the point {0:?} has a coordinate outside -1e9..=1e9")]
    Point([f64; 3]),
    #[error("the rotation {0:?} is not finite")]
    Rotation([f64; 4]),
    #[error("triangle {triangle} names vertex {index}, but there are only {vertices}")]
    #[non_exhaustive]
    NoSuchVertex { triangle: usize, index: u32, vertices: usize },
    #[error("the shape has no triangle with an area")]
    EmptyShape,
    #[error("a parry shape of the type {0} is not supported")]
    UnsupportedShape(String),
    #[error("{0:?} is in the scene already")]
    BodyExists(BodyId),
    #[error("{0:?} is not in the scene")]
    NoSuchBody(BodyId),
    #[error("{0:?} follows a function, so its poses cannot be recorded")]
    NotRecorded(BodyId),
    #[error("{0:?} is recorded, so its bounds come from its poses")]
    NotAFunction(BodyId),
    #[error("{0:?} is not in the scene")]
    NoSuchFixed(FixedId),
}

/// Names a fixed shape in one scene, in order to remove it. It never travels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FixedId {
    pub(super) slot: u32,
    pub(super) serial: u64,
}
