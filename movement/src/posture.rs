//! What other clients need to animate a character.

use std::time::Duration;

use tickwire_replication::Replicate;

use crate::character::{clip_id::ClipId, state::Mode};

/// What other clients need beside a character's [`Placement`](crate::Placement) to animate it. Its
/// owner is not sent it, and a replay is not sent the clip.
#[derive(Replicate, Clone, Copy, Debug, Default, PartialEq)]
pub struct Posture {
    #[wire(to = simulated)]
    pub(crate) mode: Mode,
    #[wire(to = simulated)]
    pub(crate) is_crouched: bool,
    #[wire(range = -1.6..=1.6, step = 0.01, to = simulated)]
    pub(crate) pitch: f64,
    #[wire(to = simulated & no_replay)]
    pub(crate) clip: Option<ClipId>,
    #[wire(step = 0.001, discrete, to = simulated & no_replay)]
    pub(crate) clip_seconds: f64,
}

impl Posture {
    /// How the character moves.
    pub fn mode(&self) -> Mode {
        self.mode
    }

    /// Whether it is crouched.
    pub fn is_crouched(&self) -> bool {
        self.is_crouched
    }

    /// How far up it aims, in radians.
    pub fn pitch(&self) -> f64 {
        self.pitch
    }

    /// The clip of root motion that is playing, and how far it has got.
    pub fn clip(&self) -> Option<(ClipId, Duration)> {
        Some((self.clip?, Duration::try_from_secs_f64(self.clip_seconds).unwrap_or_default()))
    }
}
