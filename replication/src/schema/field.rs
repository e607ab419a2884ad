use std::{fmt, ops::Range};

use tickwire_codec::lanes::{Encoding, Lanes};
use tickwire_codec::{Exemptions, Layout, NetId, Wire};

use super::audience::Audience;

/// One field of a [`Schema`](super::Schema).
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Field {
    name: String,
    encodings: Vec<Encoding>,
    /// The layout of a struct or an enum within the field. The encodings lack its members' names.
    pub(super) members: Option<String>,
    position: bool,
    rate: Option<String>,
    pub(crate) audience: Audience,
    pub(crate) on_request: bool,
    pub(crate) tolerance: Option<f64>,
    pub(crate) is_discrete: bool,
    /// Whether it may hold a [`NetId`](crate::NetId).
    pub(crate) has_references: bool,
    /// For a [`Record`](super::Record). A derived type applies its own as it is lowered.
    pub(super) exemptions: Exemptions,
    /// Set when the schema is built, like the two below.
    pub(crate) lanes: Range<usize>,
    pub(crate) parts: Range<usize>,
    pub(crate) rate_index: Option<usize>,
}

impl Field {
    /// A field made of these encodings, one after the other.
    pub fn new(name: impl Into<String>, encodings: impl IntoIterator<Item = Encoding>) -> Self {
        let encodings: Vec<_> = encodings.into_iter().collect();
        let has_references = encodings.iter().any(|encoding| match encoding {
            // The layout of a serde value does not show what it holds.
            Encoding::Items(layout) => {
                layout.contains(&Layout::of::<NetId>().to_string())
                    || layout.contains("serde value")
            }
            other => *other == Encoding::Reference,
        });
        Self {
            name: name.into(),
            encodings,
            members: None,
            position: false,
            rate: None,
            audience: Audience::ALL,
            on_request: false,
            tolerance: None,
            is_discrete: false,
            has_references,
            exemptions: Exemptions { clamp: false, non_finite: false },
            parts: 0..0,
            lanes: 0..0,
            rate_index: None,
        }
    }

    /// A field that holds what a `T` holds, in `format`: a quantiser, or `Lossless`.
    pub fn of<T: Lanes<F> + Wire<F>, F>(name: impl Into<String>, format: &F) -> Self {
        let mut encodings = Vec::new();
        T::describe(format, &mut encodings);
        let layout = Layout::in_format::<T, F>(format).to_string();
        let has_named_lanes =
            layout.contains(": ") && encodings.iter().any(|encoding| encoding.lanes() > 0);
        Self { members: has_named_lanes.then_some(layout), ..Self::new(name, encodings) }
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

    /// Sends the nearest number that fits in place of one that does not, which is otherwise an error.
    pub fn clamp(mut self) -> Self {
        self.exemptions.clamp = true;
        self
    }

    /// Lets a client that writes the object put a NaN or an infinity in the field.
    pub fn non_finite(mut self) -> Self {
        self.exemptions.non_finite = true;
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
    pub(crate) fn encodings_by_lane(&self) -> impl Iterator<Item = (usize, &Encoding)> + Clone {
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
