//! The settings of a movement's prediction, and their limits.

use std::time::Duration;

use crate::{error::MoveError, limits::MAX_COPIES, smoother::Smoother, wire::check::Check};

/// Which of the server's ticks a client's moves take the world's moving parts from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum WorldTime {
    /// The tick that the server is at. For platforms whose pose is a function of the tick.
    #[default]
    Present,
    /// The tick that the client draws. For platforms that it knows only by replication.
    Rendered,
}

#[derive(Clone, Debug)]
pub(crate) struct MovementSettings {
    pub name: String,
    pub check: Check,
    pub check_interval: Duration,
    pub send_interval: Duration,
    pub copies: (u8, u8),
    pub patience: Duration,
    pub jitter_buffer: Duration,
    pub world_time: WorldTime,
    pub runs_uncontrolled: bool,
    pub camera_reach: f64,
    pub correction_smoother: Smoother,
    pub host_smoother: Smoother,
}

impl MovementSettings {
    pub fn check(&self) -> Result<(), MoveError> {
        let require = |holds: bool, setting, limits| {
            holds.then_some(()).ok_or(MoveError::Setting(setting, limits))
        };
        let (millis, (least, most)) = (Duration::from_millis, self.copies);
        require(
            (millis(50)..=millis(500)).contains(&self.patience),
            "the patience",
            "50 to 500 ms",
        )?;
        require(self.check_interval <= millis(500), "the check interval", "500 ms at most")?;
        let half = self.patience / 2;
        require(self.send_interval <= half, "the send interval", "half the patience at most")?;
        require(self.jitter_buffer <= self.patience, "the jitter buffer", "the patience at most")?;
        require(0 < least && least <= most && most <= MAX_COPIES, "the copies", "within 1..=16")?;
        require(self.camera_reach >= 0.0, "the camera's reach", "zero or more")?;
        if let Check::Tolerance(distance) = self.check {
            require(distance.is_normal() && distance > 0.0, "the tolerance", "above zero")?;
        }
        self.correction_smoother.check().and(self.host_smoother.check())
    }
}
