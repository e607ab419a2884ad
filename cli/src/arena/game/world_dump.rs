//! All that a client has of the world, for the server to compare with its own at the end.

use std::{f64::consts::TAU, fmt};

use glam::DQuat;
use tickwire::prelude::*;

use super::{
    actors::{Ball, Door, Inventory, Match, Pickup, Player, Rocket, Weapon},
    fighter::FighterState,
    player_pose::PlayerPose,
};

#[derive(Wire)]
pub struct WorldDump {
    pub objects: Vec<(NetId, ObjectDump)>,
    /// The client's own character.
    pub predicted: Option<FighterState>,
}

impl WorldDump {
    /// The largest dump in bytes, which holds over 5,000 objects.
    pub const MAX_SIZE: usize = 1024 * 1024;
}

/// The server or a client, as something to read objects from.
pub trait ObjectSource {
    /// The object's value, or `None` if it is of another type.
    fn read<T: Replicate>(&self, id: NetId) -> Option<T>;
}

impl ObjectSource for Server {
    fn read<T: Replicate>(&self, id: NetId) -> Option<T> {
        self.get::<T>(id).ok().cloned()
    }
}

impl ObjectSource for Client {
    fn read<T: Replicate>(&self, id: NetId) -> Option<T> {
        self.get::<T>(id).ok()
    }
}

/// Which fields to blank in a dump, because the client that it is compared with is not sent them.
#[derive(Clone, Copy, PartialEq)]
pub enum Redaction {
    /// The dump is the client's own, and lacks those fields already.
    None,
    /// The client owns the object, and is not sent the pose that it predicts.
    ForOwner,
    /// The client does not own the object, and is not sent its ammunition.
    ForOthers,
}

/// The value of an actor or a subobject, in one form for every type.
#[derive(Wire, Clone, Default)]
pub struct ObjectDump {
    /// The type, and the fields that are sent exactly.
    exact: String,
    numbers: Vec<f64>,
    rotation: Option<[f64; 4]>,
    /// How far quantisation may move each of the numbers, and turn the rotation.
    #[wire(skip)]
    tolerances: (Vec<f64>, f64),
}

impl ObjectDump {
    pub fn of(source: &impl ObjectSource, id: NetId, redaction: Redaction) -> Option<Self> {
        Some(if let Some(Pickup { position, kind, is_taken }) = source.read(id) {
            Self::new(format!("Pickup {kind:?}, taken: {is_taken}")).with_numbers(position, 0.1)
        } else if let Some(Ball { position, velocity, rotation, spin }) = source.read(id) {
            let ball =
                Self::new("Ball".into()).with_numbers(position, 0.01).with_numbers(velocity, 0.05);
            ball.with_numbers(spin, 0.1).with_rotation(rotation, 0.57)
        } else if let Some(Door { position, is_open }) = source.read(id) {
            Self::new(format!("Door, open: {is_open}")).with_numbers(position, 0.1)
        } else if let Some(Rocket { position, velocity, shooter }) = source.read(id) {
            Self::new(format!("Rocket of {shooter}"))
                .with_numbers(position, 0.01)
                .with_numbers(velocity, 0.02)
        } else if let Some(Weapon { kind, ammunition }) = source.read(id) {
            let ammunition = if redaction == Redaction::ForOthers { 0 } else { ammunition };
            Self::new(format!("{kind:?} with {ammunition} rounds"))
        } else if let Some(pose) = source.read(id) {
            let PlayerPose { in_world: _, base, position, velocity, yaw, pitch, is_crouched } =
                if redaction == Redaction::ForOwner { PlayerPose::default() } else { pose };
            let placed = Self::new(format!("Figure on {base:?}, crouched: {is_crouched}"));
            let moving = placed
                .with_numbers(position, 0.01)
                .with_numbers(velocity, 0.1)
                .with_numbers([pitch], TAU / 256.0);
            moving.with_rotation(DQuat::from_rotation_y(yaw).into(), 0.36)
        } else {
            let exact = source.read::<Inventory>(id).map(|it| format!("{it:?}"));
            let exact = exact.or_else(|| source.read::<Player>(id).map(|it| format!("{it:?}")));
            Self::new(exact.or_else(|| source.read::<Match>(id).map(|it| format!("{it:?}")))?)
        })
    }

    /// Whether a client's copy of this is the same but for quantisation.
    pub fn matches(&self, copy: &Self) -> bool {
        let mut numbers = self.numbers.iter().zip(&copy.numbers).zip(&self.tolerances.0);
        let unit = |rotation| DQuat::from_array(rotation).normalize();
        let is_turned_alike = match (self.rotation, copy.rotation) {
            (Some(a), Some(b)) => {
                2.0 * unit(a).dot(unit(b)).abs().clamp(0.0, 1.0).acos() <= self.tolerances.1
            }
            (a, b) => a == b,
        };
        (&self.exact, self.numbers.len()) == (&copy.exact, copy.numbers.len())
            && numbers.all(|((a, b), tolerances)| (a - b).abs() <= *tolerances)
            && is_turned_alike
    }

    /// Forgives errors that are so many times as large, as those of a far object may be.
    pub fn with_errors_times(mut self, factor: f64) -> Self {
        self.tolerances.0.iter_mut().chain([&mut self.tolerances.1]).for_each(|it| *it *= factor);
        self
    }

    fn new(exact: String) -> Self {
        Self { exact, ..Self::default() }
    }

    fn with_numbers<const N: usize>(mut self, numbers: [f64; N], step: f64) -> Self {
        self.numbers.extend(numbers);
        self.tolerances.0.extend([step * 0.501; N]);
        self
    }

    fn with_rotation(mut self, rotation: [f64; 4], tolerance_degrees: f64) -> Self {
        (self.rotation, self.tolerances.1) = (Some(rotation), tolerance_degrees.to_radians());
        self
    }
}

/// A client may have written anything, so this is short and has no control characters.
impl fmt::Display for ObjectDump {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({:.120}", self.exact.replace(char::is_control, "?"))?;
        let numbers = self.numbers.iter().take(12).chain(self.rotation.iter().flatten());
        numbers.copied().try_for_each(|number| write!(f, " {:?}", number as f32))?;
        write!(f, ")")
    }
}
