//! What every end must agree on.

use tickwire::{SchemaError, movement::rollback::Rollback, prelude::*};

use crate::rules::{Soccer, TICK_RATE};

/// The goals of each team. It is a plain actor and is not predicted, so it never counts a goal back.
#[derive(Replicate, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Score {
    /// The goals of the blue team.
    pub blue: u32,
    /// The goals of the orange team.
    pub orange: u32,
}

/// The game with the settings of its prediction.
pub fn rollback() -> Rollback<Soccer> {
    // The ball can cross the pitch in two seconds, so no body is too far away to matter.
    Rollback::new(Soccer).predict_within(f64::INFINITY)
}

/// The protocol, which every end builds alike.
pub fn protocol() -> Result<Protocol, SchemaError> {
    rollback().register(Protocol::builder().tick_rate(TICK_RATE).actor::<Score>()).build()
}
