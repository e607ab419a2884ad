//! What a player does in one move, in as few bits as will do.

use std::f64::consts::{FRAC_PI_2, TAU};

use tickwire_replication::{
    Wire,
    codec::{
        AngleQuantiser, BitReader, BitWriter, DecodeError, EncodeError, Layout, Lossless, Nesting,
        lanes::{Encoding, Lanes, RaiseError, RowReader, RowWriter},
    },
};

use super::ClipId;
use crate::collision::Vector;

/// The stick's code at full deflection. There is one more, so that a full diagonal can round outward.
const FULL: f64 = 14.0;

/// Full deflection in any direction has at least the length [`FULL`] when scaled by this and rounded.
const FULL_BEFORE_ROUNDING: f64 = 14.9;

/// One move's input: a stick, an aim, and buttons. Values are rounded as they are set, so any float
/// is harmless, and NaN counts as zero.
///
/// ```
/// # use tickwire_movement::CharacterInput;
/// # use tickwire_replication::codec::encode_delta;
/// let before = CharacterInput::new().with_stick(1.0, 0.0).with_aim(0.5, 0.0);
/// let after = before.with_aim(0.51, -0.002);
/// assert_eq!(encode_delta(&after, &before)?.len(), 3);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Wire, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct CharacterInput {
    pub(super) aim: Aim,
    /// Apart from the aim, so that one bit says that none of it has changed.
    keys: Keys,
}

#[derive(Wire, Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Keys {
    #[wire(range = -15..=15)]
    forward: i8,
    #[wire(range = -15..=15)]
    right: i8,
    #[wire(range = -15..=15)]
    rise: i8,
    jump: bool,
    crouch: bool,
    clip: Option<ClipId>,
}

impl CharacterInput {
    /// Hands off, aiming level at zero yaw.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the stick, relative to where the character faces. A length of one is full speed, and a
    /// longer stick gives no more. It has 14 steps each way.
    pub fn with_stick(mut self, forward: f64, right: f64) -> Self {
        let finite = |part: f64| if part.is_nan() { 0.0 } else { part.clamp(-1e9, 1e9) };
        let stick = Vector([finite(forward), finite(right), 0.0]);
        let scale =
            if stick.length() < 0.99 { FULL } else { FULL_BEFORE_ROUNDING / stick.length() };
        [self.keys.forward, self.keys.right, _] = (stick * scale).0.map(|part| part.round() as i8);
        self
    }

    /// Sets how hard a flying character climbs, from -1 to 1.
    pub fn with_rise(mut self, rise: f64) -> Self {
        self.keys.rise = (rise.clamp(-1.0, 1.0) * FULL).round() as i8;
        self
    }

    /// Sets the aim in radians, to 14 bits of a turn. The pitch is positive upward, and stops at the
    /// vertical. The yaw leaves out what bases and clips have
    /// [turned](super::CharacterView::turn) the character by.
    pub fn with_aim(self, yaw: f64, pitch: f64) -> Self {
        let pitch = Angle::new(pitch.clamp(-FRAC_PI_2, FRAC_PI_2));
        Self { aim: Aim { yaw: Angle::new(yaw), pitch }, ..self }
    }

    /// Sets whether the jump button is down. One press is one jump.
    pub fn with_jump(mut self, jump: bool) -> Self {
        self.keys.jump = jump;
        self
    }

    /// Sets whether the player wants to be crouched.
    pub fn with_crouch(mut self, crouch: bool) -> Self {
        self.keys.crouch = crouch;
        self
    }

    /// Asks for a clip that may be played [on request](super::Clip::on_request).
    pub fn with_clip(mut self, clip: Option<ClipId>) -> Self {
        self.keys.clip = clip;
        self
    }

    /// The stick's forward and right parts. Its length is at most one.
    pub fn stick(&self) -> [f64; 2] {
        let stick = Vector([self.keys.forward.into(), self.keys.right.into(), 0.0]);
        let [forward, right, _] = (stick * (1.0 / FULL)).limited(1.0).0;
        [forward, right]
    }

    /// How hard to climb, from -1 to 1.
    pub fn rise(&self) -> f64 {
        (f64::from(self.keys.rise) / FULL).clamp(-1.0, 1.0)
    }

    /// The yaw in radians, within half a turn of zero.
    pub fn yaw(&self) -> f64 {
        self.aim.yaw.radians()
    }

    /// The pitch in radians, within a quarter turn of zero.
    pub fn pitch(&self) -> f64 {
        self.aim.pitch()
    }

    /// Whether the jump button is down.
    pub fn jump(&self) -> bool {
        self.keys.jump
    }

    /// Whether the player wants to be crouched.
    pub fn crouch(&self) -> bool {
        self.keys.crouch
    }

    /// The clip asked for.
    pub fn clip(&self) -> Option<ClipId> {
        self.keys.clip
    }

    pub(super) fn hands_off(aim: Aim, crouch: bool) -> Self {
        Self { aim, keys: Keys { crouch, ..Keys::default() } }
    }

    /// What the setters could have made. The stick needs no bound, as its getter has one.
    pub(super) fn bounded(self) -> Self {
        self.with_aim(self.yaw(), self.pitch()).with_rise(self.rise())
    }
}

#[derive(Wire, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Aim {
    pub yaw: Angle,
    pitch: Angle,
}

impl Aim {
    pub fn pitch(self) -> f64 {
        self.pitch.radians().clamp(-FRAC_PI_2, FRAC_PI_2)
    }
}

/// An angle whose change is an exponential Golomb code, which suits a mouse better than a varint.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Angle(i16);

impl Angle {
    const BITS: u32 = 14;
    const STEP: f64 = TAU / (1 << Self::BITS) as f64;
    /// The bits that follow the shortest prefix: the best for recorded QuakeWorld players.
    const ORDER: u32 = 4;

    fn new(radians: f64) -> Self {
        Self::wrapped((libm::fmod(radians, TAU) / Self::STEP).round() as i64)
    }

    fn wrapped(steps: i64) -> Self {
        Self((steps << (64 - Self::BITS) >> (64 - Self::BITS)) as i16)
    }

    pub fn radians(self) -> f64 {
        f64::from(self.0) * Self::STEP
    }
}

impl Wire for Angle {
    fn write_wire(&self, _: &Lossless, writer: &mut BitWriter<'_>) -> Result<(), EncodeError> {
        writer.write_bits(self.0 as u64 % (1 << Self::BITS), Self::BITS);
        Ok(())
    }

    fn read_wire(_: &Lossless, reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        Ok(Self::wrapped(reader.read_bits(Self::BITS)? as i64))
    }

    fn wire_layout(_: &Lossless, _: &mut Nesting) -> Layout {
        Layout::new("angle in 14 bits, changes in Golomb order 4", Some(Self::BITS.into()))
    }

    fn wire_eq(&self, other: &Self, _: &Lossless) -> bool {
        self == other
    }

    fn write_wire_change(
        &self,
        baseline: &Self,
        _: &Lossless,
        writer: &mut BitWriter<'_>,
    ) -> Result<(), EncodeError> {
        let change = Self::wrapped(i64::from(self.0) - i64::from(baseline.0)).0;
        // A change is never zero; a caller that sends one anyway sends a whole turn.
        let size = if change == 0 { 1 << Self::BITS } else { u64::from(change.unsigned_abs()) };
        let code = size - 1 + (1 << Self::ORDER);
        let width = code.ilog2();
        writer.write_bits(1 << (width - Self::ORDER), width - Self::ORDER + 1);
        writer.write_bits(code - (1 << width), width);
        writer.write_bit(change < 0);
        Ok(())
    }

    fn read_wire_change(
        &mut self,
        _: &Lossless,
        reader: &mut BitReader<'_>,
    ) -> Result<(), DecodeError> {
        let (start, mut width) = (reader.position(), Self::ORDER);
        while !reader.read_bit()? {
            width += 1;
            if width > Self::BITS {
                return Err(DecodeError::new(start, "an angle changes by more than a turn"));
            }
        }
        let size = (reader.read_bits(width)? + (1 << width) + 1 - (1 << Self::ORDER)) as i64;
        *self = Self::wrapped(i64::from(self.0) + if reader.read_bit()? { -size } else { size });
        Ok(())
    }
}

/// As a lane, so that a move's aim is predicted from the moves before.
impl Lanes for Angle {
    fn describe(_: &Lossless, encodings: &mut Vec<Encoding>) {
        let quantiser = AngleQuantiser::radians(Self::BITS).expect("the width is in range");
        encodings.push(Encoding::Angle(quantiser));
    }

    fn lower(&self, _: &Lossless, row: &mut RowWriter) {
        row.value(self.radians());
    }

    fn raise(_: &Lossless, row: &mut RowReader<'_>) -> Result<Self, RaiseError> {
        Ok(Self::new(row.value()?.real()))
    }
}
