use super::{Decimals, PackedInt, PackedVector, Rotator};
use crate::{BitReader, BitWriter, DecodeError, EncodeError, Lossless, Wire};

/// `FRepMovement`: an actor's replicated motion.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct RepMovement {
    /// Whether the physics body sleeps.
    pub asleep: bool,
    /// In centimetres.
    pub location: [f64; 3],
    /// Pitch, yaw and roll in degrees.
    pub rotation: [f64; 3],
    /// In centimetres a second.
    pub linear_velocity: [f64; 3],
    /// There exactly if physics is replicated.
    pub angular_velocity: Option<[f64; 3]>,
    /// From version 25 on, except 26.
    pub server_frame: Option<u32>,
    /// From version 25 on, except 26.
    pub physics_handle: Option<u32>,
    /// From version 35 on.
    pub acceleration: Option<[f64; 3]>,
}

/// What both ends must know of a [`RepMovement`] beforehand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RepMovementFormat {
    /// The engine network version.
    pub version: u32,
    /// Two decimals by default.
    pub location: Decimals,
    /// The byte form by default.
    pub rotation: Rotator,
    /// Of both velocities and the acceleration; whole numbers by default.
    pub velocity: Decimals,
}

impl RepMovementFormat {
    /// The default precisions.
    pub const fn new(version: u32) -> Self {
        Self { version, location: Decimals::Two, rotation: Rotator::Byte, velocity: Decimals::Zero }
    }

    fn has_frame(self) -> bool {
        self.version >= 25 && self.version != 26
    }

    fn has_acceleration(self) -> bool {
        self.version >= 35
    }

    fn vectors(self) -> [PackedVector; 2] {
        [self.location, self.velocity]
            .map(|decimals| PackedVector::in_movement(decimals, self.version))
    }
}

fn write<T: Wire<F>, F>(
    field: &str,
    value: Option<T>,
    format: F,
    writer: &mut BitWriter<'_>,
) -> Result<(), EncodeError> {
    value
        .map_or(Ok(()), |value| value.write_wire(&format, writer))
        .map_err(|error| error.in_field("RepMovement", field))
}

fn read<T: Wire<F>, F>(
    field: &str,
    format: F,
    reader: &mut BitReader<'_>,
) -> Result<T, DecodeError> {
    T::read_wire(&format, reader).map_err(|error| error.in_field("RepMovement", field))
}

impl RepMovement {
    fn write(
        &self,
        format: RepMovementFormat,
        writer: &mut BitWriter<'_>,
    ) -> Result<(), EncodeError> {
        let frame = [self.server_frame.is_some(), self.physics_handle.is_some()];
        if (frame != [false; 2] && !format.has_frame())
            || (self.acceleration.is_some() && !format.has_acceleration())
        {
            let text =
                alloc::format!("version {} has no room for a field that is set", format.version);
            return Err(EncodeError::new(text).in_field("RepMovement", ""));
        }
        let [location, velocity] = format.vectors();
        [self.asleep, self.angular_velocity.is_some()].write_wire(&Lossless, writer)?;
        write("flags", format.has_frame().then_some(frame), Lossless, writer)?;
        write("location", Some(self.location), location, writer)?;
        write("rotation", Some(self.rotation), format.rotation, writer)?;
        write("linear_velocity", Some(self.linear_velocity), velocity, writer)?;
        write("angular_velocity", self.angular_velocity, velocity, writer)?;
        write("server_frame", self.server_frame, PackedInt, writer)?;
        write("physics_handle", self.physics_handle, PackedInt, writer)?;
        write(
            "flags",
            format.has_acceleration().then_some(self.acceleration.is_some()),
            Lossless,
            writer,
        )?;
        write("acceleration", self.acceleration, velocity, writer)
    }

    fn read(format: RepMovementFormat, reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        let [location, velocity] = format.vectors();
        let [asleep, physics]: [bool; 2] = read("flags", Lossless, reader)?;
        let [frame, handle] =
            if format.has_frame() { read("flags", Lossless, reader)? } else { [false; 2] };
        Ok(Self {
            asleep,
            location: read("location", location, reader)?,
            rotation: read("rotation", format.rotation, reader)?,
            linear_velocity: read("linear_velocity", velocity, reader)?,
            angular_velocity: physics
                .then(|| read("angular_velocity", velocity, reader))
                .transpose()?,
            server_frame: frame.then(|| read("server_frame", PackedInt, reader)).transpose()?,
            physics_handle: handle
                .then(|| read("physics_handle", PackedInt, reader))
                .transpose()?,
            acceleration: (format.has_acceleration() && read("flags", Lossless, reader)?)
                .then(|| read("acceleration", velocity, reader))
                .transpose()?,
        })
    }
}

wire! {
    [] RepMovement, RepMovementFormat, Some(5 + 4 * 199 + 51 + 2 * 40);
    |value, format, writer| { value.write(*format, writer)?; }
    |reader| { Self::read(*format, reader) }
}

/// The byte of flags in a character's move.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MoveFlags(pub u8);

impl MoveFlags {
    /// Jump is pressed.
    pub const JUMP: u8 = 0x01;
    /// The player wants to crouch.
    pub const CROUCH: u8 = 0x02;
    /// The four flags for the game's own use.
    pub const CUSTOM: [u8; 4] = [0x10, 0x20, 0x40, 0x80];
}

wire! {
    [] MoveFlags, Lossless, Some(8);
    |value, format, writer| { value.0.write_wire(format, writer)?; }
    |reader| { u8::read_wire(format, reader).map(Self) }
}
