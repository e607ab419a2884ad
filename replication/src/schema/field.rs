use std::{fmt, ops::Range};

use tickwire_codec::lanes::{Encoding, Lanes};

use super::Audience;

/// One field of a [`Schema`](super::Schema).
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Field {
    name: String,
    encodings: Vec<Encoding>,
    position: bool,
    rate: Option<String>,
    pub(crate) audience: Audience,
    pub(crate) on_request: bool,
    pub(crate) tolerance: Option<f64>,
    pub(crate) is_discrete: bool,
    /// Set when the schema is built, like the two below.
    pub(crate) lanes: Range<usize>,
    pub(crate) parts: Range<usize>,
    pub(crate) rate_index: Option<usize>,
}

impl Field {
    /// A field made of these encodings, one after the other.
    pub fn new(name: impl Into<String>, encodings: impl IntoIterator<Item = Encoding>) -> Self {
        let encodings = encodings.into_iter().collect();
        Self {
            name: name.into(),
            encodings,
            position: false,
            rate: None,
            audience: Audience::ALL,
            on_request: false,
            tolerance: None,
            is_discrete: false,
            parts: 0..0,
            lanes: 0..0,
            rate_index: None,
        }
    }

    /// A field that holds what a `T` holds, in `format`: a quantiser, or `Lossless`.
    pub fn of<T: Lanes<F>, F>(name: impl Into<String>, format: &F) -> Self {
        let mut encodings = Vec::new();
        T::describe(format, &mut encodings);
        Self::new(name, encodings)
    }

    /// Marks the field, a vector of two or three floats, as where its actor is.
    pub fn position(mut self) -> Self {
        self.position = true;
        self
    }

    /// Names the field that holds this one's change per second, which both ends then use to
    /// predict it. For a rotation that is an angular velocity in the world's frame, in radians.
    pub fn rate(mut self, field: impl Into<String>) -> Self {
        self.rate = Some(field.into());
        self
    }

    /// Sends the field to these clients only. Its [rate](Self::rate) is kept from the others too,
    /// since it would give the field away.
    pub fn to(mut self, audience: Audience) -> Self {
        self.audience = audience;
        self
    }

    /// Sends the field only when a client [asks for it](crate::Client::request), once each time.
    pub fn on_request(mut self) -> Self {
        self.on_request = true;
        self
    }

    /// Sends no update for this field's sake while what the client shows is within this distance
    /// of the truth, quantisation included; for a rotation, in radians. A field that has come to
    /// rest is made exact.
    pub fn tolerance(mut self, distance: f64) -> Self {
        self.tolerance = Some(distance);
        self
    }

    /// Has the field switch at its tick, as an integer does, and never be blended or extrapolated.
    pub fn discrete(mut self) -> Self {
        self.is_discrete = true;
        self
    }

    /// The field's name on the wire.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// How the field's values are quantised.
    pub fn encodings(&self) -> &[Encoding] {
        &self.encodings
    }

    /// Whether the field is its actor's [position](Self::position).
    pub fn is_position(&self) -> bool {
        self.position
    }

    /// The name of the field that is this one's [rate](Self::rate).
    pub fn rate_name(&self) -> Option<&str> {
        self.rate.as_deref()
    }

    /// Each encoding with the index in the row of its first lane.
    pub(crate) fn placed_encodings(&self) -> impl Iterator<Item = (usize, &Encoding)> + Clone {
        self.encodings.iter().scan(self.lanes.start, |at, encoding| {
            *at += encoding.lanes();
            Some((*at - encoding.lanes(), encoding))
        })
    }

    pub(super) fn is_vector(&self) -> bool {
        self.encodings
            .iter()
            .all(|encoding| matches!(encoding, Encoding::Float(_) | Encoding::Scalar(_)))
    }

    pub(super) fn check_tolerance(&self) -> Result<(), String> {
        let is_no_number = |encoding: &Encoding| {
            matches!(encoding, Encoding::Variant(_) | Encoding::Reference | Encoding::Items(_))
        };
        match self.tolerance {
            Some(distance) if !(distance >= 0.0 && distance.is_finite()) => {
                Err(format!("a tolerance of {distance} is no distance"))
            }
            Some(_) if self.encodings.iter().any(is_no_number) => {
                Err("only numbers and rotations can have a tolerance".into())
            }
            _ => Ok(()),
        }
    }

    pub(super) fn check_rate(&self, rate: &Field) -> Result<(), String> {
        let is_number = |encoding: &Encoding| {
            matches!(encoding, Encoding::Float(_) | Encoding::Scalar(_) | Encoding::Angle(_))
        };
        let (fits, wanted) = match self.encodings() {
            [Encoding::Rotation(_) | Encoding::Quaternion(_)] => {
                (rate.lanes.len() == 3, "three floats")
            }
            numbers if numbers.iter().all(is_number) => (
                (1..=numbers.len()).contains(&rate.lanes.len()),
                "floats, no more than the field has",
            ),
            _ => return Err("only floats, angles and a rotation can have a rate".into()),
        };
        if fits && rate.is_vector() {
            Ok(())
        } else {
            Err(format!("its rate `{}` must be {wanted}", rate.name))
        }
    }
}

/// The field's encodings and settings in words, without its name.
impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&super::description::describe(self))?;
        self.tolerance.map_or(Ok(()), |distance| write!(f, ", tolerance {distance}"))?;
        if self.audience == Audience::ALL {
            Ok(())
        } else {
            write!(f, ", to {}", self.audience.name())
        }
    }
}
