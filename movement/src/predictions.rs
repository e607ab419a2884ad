//! What a predictor or a rollback client draws in a frame. Each leaves it in its client's section,
//! where [`Poses`](crate::Poses) finds it.

use tickwire_replication::{Moment, NetId, Tick};

use crate::{pose::Pose, spawn::BodyKey};

/// Where a drawn pose comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    Interpolation,
    /// A predictor, which blends to and from a proxy by itself.
    Predictor,
    /// A predictor's spawn, which stands in until its actor is drawn.
    Preview,
    Rollback,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Prediction {
    pub key: BodyKey,
    /// Nothing for a spawn that the server has not confirmed.
    pub actor: Option<NetId>,
    /// Nothing for an actor that is gone in the prediction, though it may not be at render time.
    pub pose: Option<Pose>,
    /// The actor that the pose is relative to.
    pub parent: Option<NetId>,
    pub source: Source,
    /// Whether it is a spawn whose actor may be drawn before the server's word on it has come.
    pub is_overdue: bool,
    /// The newest tick, from the confirmed one on, in which it jumps.
    pub teleported: Option<Tick>,
}

impl Prediction {
    pub fn new(key: BodyKey, source: Source) -> Self {
        Self {
            key,
            actor: None,
            pose: None,
            parent: None,
            source,
            is_overdue: false,
            teleported: None,
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Predictions {
    pub bodies: Vec<Prediction>,
    /// The moment of the world in which they are drawn.
    pub moment: Option<Moment>,
}
