//! A clip of root motion: the path of an animation's root.

use std::time::Duration;

use crate::{
    character::error::{CharacterError, check_range},
    checksum::checksum,
    vector::Vector,
};

/// The path of an animation's root. While it plays, it moves the character in place of the stick.
///
/// Only a clip's id travels, so a client cannot make up a displacement.
///
/// ```
/// # use std::time::Duration;
/// # use tickwire_movement::character::*;
/// let path = [[0.0, 0.0, 0.0], [2.0, 0.0, 0.0], [3.0, 0.0, 0.0]];
/// let roll = Clip::new(Duration::from_millis(600), path)?.on_request();
/// let character = Character::new(CharacterConfig::new().clip(ClipId::new(1), roll))?;
/// let input = CharacterInput::new().with_clip(Some(ClipId::new(1)));
/// # Ok::<(), CharacterError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Clip {
    pub(super) micros: u32,
    path: Vec<Vector>,
    yaws: Vec<f64>,
    on_request: bool,
}

impl Clip {
    /// A clip of up to ten minutes, through two or more points that are evenly spaced in time. Each
    /// is forward, right and up from how the character faces at the start. Up counts only in flight.
    pub fn new(
        duration: Duration,
        path: impl IntoIterator<Item = [f64; 3]>,
    ) -> Result<Self, CharacterError> {
        let path: Vec<_> = path.into_iter().map(Vector).collect();
        check_range("a clip's seconds", duration.as_secs_f64(), 0.001..=600.0)?;
        check_keys(path.len(), path.iter().flat_map(|point| point.0))?;
        Ok(Self {
            micros: duration.as_micros() as u32,
            path,
            yaws: vec![0.0; 2],
            on_request: false,
        })
    }

    /// Makes the clip turn the character too, through two or more yaws in radians that are evenly
    /// spaced in time.
    pub fn turning(self, yaws: impl IntoIterator<Item = f64>) -> Result<Self, CharacterError> {
        let yaws: Vec<_> = yaws.into_iter().collect();
        check_keys(yaws.len(), yaws.iter().copied())?;
        Ok(Self { yaws, ..self })
    }

    /// Lets a player start the clip with an input, whenever the character walks or flies and plays
    /// no other. Otherwise only the game starts it.
    #[must_use]
    pub fn on_request(self) -> Self {
        Self { on_request: true, ..self }
    }

    pub(super) fn is_on_request(&self) -> bool {
        self.on_request
    }

    /// A short text that differs for clips that differ.
    pub(super) fn summary(&self) -> String {
        let keys = self.path.iter().flat_map(|point| &point.0).chain(&self.yaws);
        let keys = checksum(self.path.len() as u64, keys.flat_map(|key| key.to_le_bytes()));
        let start = if self.on_request { ", on request" } else { "" };
        format!("{} microseconds, keys with the checksum {keys:016x}{start}", self.micros)
    }

    /// The root's position, and its yaw from the start.
    pub(super) fn sample(&self, micros: u32) -> (Vector, f64) {
        let locate = |keys: usize| {
            let place = f64::from(micros) / f64::from(self.micros) * (keys - 1) as f64;
            let key = (place as usize).min(keys - 2);
            (key, place - key as f64)
        };
        let (key, part) = locate(self.path.len());
        let point = self.path[key] + (self.path[key + 1] - self.path[key]) * part;
        let (key, part) = locate(self.yaws.len());
        (point, self.yaws[key] + (self.yaws[key + 1] - self.yaws[key]) * part - self.yaws[0])
    }
}

fn check_keys(count: usize, mut values: impl Iterator<Item = f64>) -> Result<(), CharacterError> {
    check_range("a clip's number of keys", count as f64, 2.0..=1e6)?;
    values.try_for_each(|value| check_range("a clip's key", value, -1e6..=1e6))
}
