//! What is sent of a transform.

use std::f64::consts::TAU;

use tickwire_codec::{
    AngleQuantiser, RotationQuantiser, ScalarQuantiser,
    lanes::{Encoding, FloatWidth},
};

use crate::schema::{
    definition::{Schema, SchemaBuilder},
    field::Field,
    smoothing::Smoothing,
};

/// A set of axes. A rotation's are yaw about Y, pitch about X and roll about Z, in that order from
/// the outside in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Axes(u8);

#[expect(missing_docs, reason = "the names say it all")]
impl Axes {
    pub const NONE: Self = Self(0);
    pub const X: Self = Self(1);
    pub const Y: Self = Self(2);
    pub const Z: Self = Self(4);
    pub const XY: Self = Self(3);
    pub const XZ: Self = Self(5);
    pub const YZ: Self = Self(6);
    pub const XYZ: Self = Self(7);
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Precision {
    Float(FloatWidth),
    Step(f64),
}

/// How one of a transform's five parts is sent.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Part {
    pub(super) axes: Axes,
    precision: Precision,
    tolerance: Option<f64>,
}

impl Part {
    /// The part is not sent.
    pub const OFF: Self = Self::floats().axes(Axes::NONE);

    /// Sends exact floats. A 2D rotation is as fine as a float is at half a turn.
    pub const fn floats() -> Self {
        Self::new(Precision::Float(FloatWidth::Single))
    }

    /// Sends half floats, which keep three digits up to 65,504. A 2D rotation is as fine as a half
    /// float is at half a turn.
    pub const fn halves() -> Self {
        Self::new(Precision::Float(FloatWidth::Half))
    }

    /// Sends steps of this size, or for a rotation of at most this many radians. Steps take the
    /// fewest bytes.
    pub const fn steps(step: f64) -> Self {
        Self::new(Precision::Step(step))
    }

    /// Sends these axes only.
    pub const fn axes(mut self, axes: Axes) -> Self {
        self.axes = axes;
        self
    }

    /// Sends nothing for this part's sake while what others see is within this distance of it, or
    /// this many radians. It is the field's [tolerance](Field::tolerance).
    pub const fn tolerance(mut self, distance: f64) -> Self {
        self.tolerance = Some(distance);
        self
    }

    const fn new(precision: Precision) -> Self {
        Self { axes: Axes::XYZ, precision, tolerance: None }
    }

    pub(super) fn is_on(self) -> bool {
        self.axes != Axes::NONE
    }

    /// Takes this part's axes from `synced`, and the others from `local`.
    pub(super) fn select<T: Copy, const N: usize>(self, synced: [T; N], local: [T; N]) -> [T; N] {
        let is_sent = |axis: usize| self.axes.0 >> axis & 1 == 1;
        std::array::from_fn(|axis| if is_sent(axis) { synced[axis] } else { local[axis] })
    }

    fn vector_encodings(self, count: usize) -> Result<Vec<Encoding>, String> {
        let encoding = match self.precision {
            Precision::Float(width) => Ok(Encoding::Float(width)),
            Precision::Step(step) => ScalarQuantiser::with_step(step).map(Encoding::Scalar),
        };
        Ok(vec![encoding.map_err(|error| error.to_string())?; count])
    }

    /// The encoding with the fewest bits that is as fine as this part asks.
    fn rotation_encodings(self, dimensions: usize) -> Result<Vec<Encoding>, String> {
        let step = match self.precision {
            Precision::Float(width) if dimensions == 3 => {
                return Ok(vec![Encoding::Quaternion(width)]);
            }
            Precision::Float(FloatWidth::Half) => 2f64.powi(-9),
            Precision::Float(_) => 2f64.powi(-22),
            Precision::Step(step) => step,
        };
        let found = if dimensions == 3 {
            let mut rotations = (1..=32).flat_map(RotationQuantiser::new);
            rotations.find(|rotation| rotation.max_error() <= step / 2.0).map(Encoding::Rotation)
        } else {
            let mut angles = (1..=32).flat_map(AngleQuantiser::radians);
            angles.find(|angle| TAU / 2f64.powi(angle.bits() as i32) <= step).map(Encoding::Angle)
        };
        Ok(vec![found.ok_or_else(|| format!("no rotation has steps of {step}"))?])
    }
}

/// What is sent of a transform, how finely and how often. A wrong number is refused when the
/// protocol is built.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Settings {
    pub(super) position: Part,
    pub(super) rotation: Part,
    pub(super) scale: Part,
    pub(super) velocity: Part,
    pub(super) spin: Part,
    update_rate: Option<f64>,
    smoothing: Option<Smoothing>,
}

impl Settings {
    /// Every axis of every part, in each tick in which one changes: position and scale in steps of
    /// 0.001, and the others of 0.01.
    pub const fn new() -> Self {
        let (fine, coarse) = (Part::steps(0.001), Part::steps(0.01));
        Self {
            position: fine,
            rotation: coarse,
            scale: fine,
            velocity: coarse,
            spin: coarse,
            update_rate: None,
            smoothing: None,
        }
    }

    /// How the position is sent.
    pub const fn position(mut self, part: Part) -> Self {
        self.position = part;
        self
    }

    /// How the rotation is sent.
    pub const fn rotation(mut self, part: Part) -> Self {
        self.rotation = part;
        self
    }

    /// How the scale is sent.
    pub const fn scale(mut self, part: Part) -> Self {
        self.scale = part;
        self
    }

    /// How the velocity is sent. The position is drawn by it if it has all of that one's axes. Turn
    /// it off in a game that does not know it.
    pub const fn velocity(mut self, part: Part) -> Self {
        self.velocity = part;
        self
    }

    /// How the spin is sent. The rotation is drawn by it if both have all axes, or the same single
    /// one.
    pub const fn spin(mut self, part: Part) -> Self {
        self.spin = part;
        self
    }

    /// The most updates a second, from the server or from an owner.
    pub const fn update_rate(mut self, per_second: f64) -> Self {
        self.update_rate = Some(per_second);
        self
    }

    /// How it is drawn, in place of [the protocol's way](crate::ProtocolBuilder::smoothing).
    pub const fn smoothing(mut self, smoothing: Smoothing) -> Self {
        self.smoothing = Some(smoothing);
        self
    }

    pub(super) fn parts(self) -> [Part; 5] {
        [self.position, self.rotation, self.scale, self.velocity, self.spin]
    }

    /// The settings for a 2D transform, whose rotation and spin are single numbers about Z.
    pub(super) fn for_2d(self) -> Self {
        let [position, scale, velocity] =
            [self.position, self.scale, self.velocity].map(|part| part.axes(Axes(part.axes.0 & 3)));
        let [rotation, spin] =
            [self.rotation, self.spin].map(|part| part.axes(Axes(part.axes.0 >> 2)));
        Self { position, rotation, scale, velocity, spin, ..self }
    }

    pub(super) fn schema(self, name: String, dimensions: usize) -> SchemaBuilder {
        let Self { position, rotation, scale, velocity, spin, .. } = self;
        let has_velocity = position.axes.0 & !velocity.axes.0 == 0;
        let has_spin = spin.axes == Axes::XYZ && rotation.axes == Axes::XYZ
            || (spin.axes == rotation.axes && spin.axes.0.is_power_of_two());
        let fields = [
            ("position", position.vector_encodings(dimensions), has_velocity.then_some("velocity")),
            ("rotation", rotation.rotation_encodings(dimensions), has_spin.then_some("spin")),
            ("scale", scale.vector_encodings(dimensions), None),
            ("velocity", velocity.vector_encodings(dimensions), None),
            ("spin", spin.vector_encodings(if dimensions == 3 { 3 } else { 1 }), None),
        ];
        let mut schema = Schema::builder(name);
        let sent = self.parts().into_iter().zip(fields).filter(|(part, _)| part.is_on());
        for (part, (name, encodings, rate)) in sent {
            let mut field = match encodings {
                Ok(encodings) => Field::new(name, encodings),
                Err(problem) => return schema.refuse(format!("its {name}: {problem}")),
            };
            // So that another version's profile may have the part off.
            let lanes = field.encodings().iter().map(Encoding::lanes).sum();
            let is_one = |lane| name == "scale" || (name == "rotation" && lane == 3);
            field = field.default_numbers((0..lanes).map(|lane| f64::from(u8::from(is_one(lane)))));
            field.position = name == "position";
            field.rate = rate.map(String::from);
            field.tolerance = part.tolerance;
            schema = schema.field(field);
        }
        schema.definition.update_rate = self.update_rate;
        schema.definition.smoothing = self.smoothing;
        schema
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self::new()
    }
}
