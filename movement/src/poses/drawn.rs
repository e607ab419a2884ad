//! [`Drawn`]: one pose of a frame.

use tickwire_replication::NetId;

use crate::{pose::Pose, spawn::BodyKey};

/// One thing to draw in a frame.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Drawn {
    /// It stays the same for as long as the thing is drawn, so keep its mesh or its entity by this.
    pub key: BodyKey,
    /// Nothing for a predicted spawn that the server has not confirmed.
    pub actor: Option<NetId>,
    /// Where to draw it.
    pub pose: Pose,
    /// Whether it is drawn in the predicted present, and not at render time.
    pub is_predicted: bool,
}
