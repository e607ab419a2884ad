//! The settings of a rollback, and their limits.

use std::time::Duration;

use crate::{
    error::MoveError,
    limits::{MAX_COPIES, MAX_PREDICTED_BODIES, MAX_PREDICTION},
    smoother::Smoother,
};

#[derive(Clone, Debug)]
pub(super) struct RollbackSettings {
    pub name: String,
    pub range: f64,
    pub touch_distance: f64,
    pub max_bodies: usize,
    pub max_prediction: Duration,
    pub input_margin: Duration,
    pub copies: (u8, u8),
    pub smoother: Smoother,
}

impl Default for RollbackSettings {
    fn default() -> Self {
        let smoother = Smoother::default().time(Duration::from_millis(200)).max_speed(5.0);
        Self {
            name: "rollback".into(),
            range: 30.0,
            touch_distance: 3.0,
            max_bodies: 16,
            max_prediction: Duration::from_millis(300),
            input_margin: Duration::from_millis(33),
            copies: (4, 8),
            smoother: smoother.max_lag(10.0).snap_distance(10.0),
        }
    }
}

impl RollbackSettings {
    pub fn check(&self) -> Result<(), MoveError> {
        let require = |holds: bool, setting, limits| {
            holds.then_some(()).ok_or(MoveError::Setting(setting, limits))
        };
        let (least, most) = self.copies;
        require(
            self.range >= 0.0 && self.touch_distance >= 0.0,
            "a distance to predict within",
            "zero or more",
        )?;
        require(
            (1..=MAX_PREDICTED_BODIES / 2).contains(&self.max_bodies),
            "the most predicted bodies",
            "1 to 128",
        )?;
        require(self.max_prediction <= MAX_PREDICTION, "the longest prediction", "600 ms at most")?;
        require(
            self.input_margin <= Duration::from_millis(250),
            "the input margin",
            "250 ms at most",
        )?;
        require(0 < least && least <= most && most <= MAX_COPIES, "the copies", "within 1..=16")?;
        self.smoother.check()
    }
}
