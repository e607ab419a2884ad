//! What a character's step reports.

use tickwire_replication::Wire;

use crate::{character::clip_id::ClipId, collision::queries::BodyId};

/// What happened in a step.
#[derive(Wire, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum CharacterEvent {
    /// It left the ground by jumping.
    Jumped,
    /// A fall ended.
    #[non_exhaustive]
    Landed {
        /// How fast it came down, relative to what it landed on.
        speed: f64,
    },
    /// It lost its floor without jumping.
    Fell,
    /// The capsule became low.
    Crouched,
    /// The capsule became tall again.
    Stood,
    /// A clip of root motion began.
    ClipStarted(ClipId),
    /// A clip of root motion reached its end.
    ClipEnded(ClipId),
    /// There is no room for the capsule, in this step. It keeps out of fixed geometry if it can, and
    /// moving bodies pass through it.
    Crushed,
    /// The world has no pose for the character's base, so the step did nothing.
    BaseUnknown(BodyId),
}
