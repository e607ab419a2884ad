//! All that a client has of the world, for the server to compare with its own at the end.

use std::fmt;

use glam::DQuat;
use tickwire::prelude::*;

use super::{
    actors::{Ball, Door, Inventory, Match, Pickup, Player, Rocket, Weapon},
    fighter::FighterState,
    figure::Figure,
};

#[derive(Wire)]
pub struct Holdings {
    pub objects: Vec<(NetId, Object)>,
    /// The client's own character.
    pub predicted: Option<FighterState>,
}

impl Holdings {
    /// In bytes: room for 5,000 objects and more.
    pub const MAX_SIZE: usize = 1024 * 1024;
}

/// An end that has objects.
pub trait End {
    /// Nothing if the object is of another type.
    fn read<T: Replicate>(&self, id: NetId) -> Option<T>;
}

impl End for Server {
    fn read<T: Replicate>(&self, id: NetId) -> Option<T> {
        self.get::<T>(id).ok().cloned()
    }
}

impl End for Client {
    fn read<T: Replicate>(&self, id: NetId) -> Option<T> {
        self.get::<T>(id).ok()
    }
}

/// Which fields an end has that the client in question is not sent.
#[derive(Clone, Copy, PartialEq)]
pub enum Blanks {
    /// The end is that client.
    None,
    /// It owns the object, and so predicts it.
    ForOwner,
    ForOthers,
}

/// The value of an actor or a subobject, in one form for every type.
#[derive(Wire, Clone, Default)]
pub struct Object {
    /// The type, and the fields that are sent exactly.
    words: String,
    numbers: Vec<f64>,
    rotation: Option<[f64; 4]>,
    /// How far quantisation may move each of the numbers, and turn the rotation.
    #[wire(skip)]
    slack: (Vec<f64>, f64),
}

impl Object {
    pub fn of(end: &impl End, id: NetId, blanks: Blanks) -> Option<Self> {
        Some(if let Some(Pickup { position, gift, is_taken }) = end.read(id) {
            Self::new(format!("Pickup {gift:?}, taken: {is_taken}")).near(position, 0.1)
        } else if let Some(Ball { position, velocity, rotation, spin }) = end.read(id) {
            let ball = Self::new("Ball".into()).near(position, 0.01).near(velocity, 0.05);
            ball.near(spin, 0.1).turned(rotation, 0.57)
        } else if let Some(Door { position, is_open }) = end.read(id) {
            Self::new(format!("Door, open: {is_open}")).near(position, 0.1)
        } else if let Some(Rocket { position, velocity, shooter }) = end.read(id) {
            Self::new(format!("Rocket of {shooter}")).near(position, 0.01).near(velocity, 0.02)
        } else if let Some(Weapon { kind, ammunition }) = end.read(id) {
            let ammunition = if blanks == Blanks::ForOthers { 0 } else { ammunition };
            Self::new(format!("{kind:?} with {ammunition} rounds"))
        } else if let Some(figure) = end.read(id) {
            let Figure { in_world: _, base, position, velocity, yaw, pitch, is_crouched } =
                if blanks == Blanks::ForOwner { Figure::default() } else { figure };
            let placed = Self::new(format!("Figure on {base:?}, crouched: {is_crouched}"));
            let moving = placed.near(position, 0.01).near(velocity, 0.1).near([pitch], 0.02);
            moving.turned(DQuat::from_rotation_y(yaw).into(), 0.36)
        } else {
            let words = end.read::<Inventory>(id).map(|it| format!("{it:?}"));
            let words = words.or_else(|| end.read::<Player>(id).map(|it| format!("{it:?}")));
            Self::new(words.or_else(|| end.read::<Match>(id).map(|it| format!("{it:?}")))?)
        })
    }

    /// Whether a client's copy of this is the same but for quantisation.
    pub fn matches(&self, copy: &Self) -> bool {
        let mut numbers = self.numbers.iter().zip(&copy.numbers).zip(&self.slack.0);
        let unit = |rotation| DQuat::from_array(rotation).normalize();
        let is_turned_alike = match (self.rotation, copy.rotation) {
            (Some(a), Some(b)) => {
                2.0 * unit(a).dot(unit(b)).abs().clamp(0.0, 1.0).acos() <= self.slack.1
            }
            (a, b) => a == b,
        };
        (&self.words, self.numbers.len()) == (&copy.words, copy.numbers.len())
            && numbers.all(|((a, b), slack)| (a - b).abs() <= *slack)
            && is_turned_alike
    }

    fn new(words: String) -> Self {
        Self { words, ..Self::default() }
    }

    fn near<const N: usize>(mut self, numbers: [f64; N], step: f64) -> Self {
        self.numbers.extend(numbers);
        self.slack.0.extend([step * 0.501; N]);
        self
    }

    fn turned(mut self, rotation: [f64; 4], slack_degrees: f64) -> Self {
        (self.rotation, self.slack.1) = (Some(rotation), slack_degrees.to_radians());
        self
    }
}

/// A client may have written anything, so this is short and has no control characters.
impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({:.120}", self.words.replace(char::is_control, "?"))?;
        let numbers = self.numbers.iter().take(12).chain(self.rotation.iter().flatten());
        numbers.copied().try_for_each(|number| write!(f, " {:?}", number as f32))?;
        write!(f, ")")
    }
}
