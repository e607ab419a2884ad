//! One field of a replicated type, and its settings.

use std::{fmt, ops::Range, sync::Arc};

use tickwire_codec::{
    Exemptions, Layout, NetId, Wire,
    lanes::{Encoding, Lanes, RowWriter, Value},
    mapping::{Member, Names},
};

use super::{audience::Audience, uncompared::Uncompared};
use crate::base::limits::{MAX_LANES, MAX_PARTS};

/// One field of a [`Schema`](super::Schema).
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Field {
    name: String,
    encodings: Vec<Encoding>,
    /// The field as another version's is compared with it: its aliases, its default, and its layout, which
    /// has the names within it.
    pub(super) member: Uncompared<Box<Member>>,
    /// Why its default does not fit.
    pub(super) default_problem: Option<String>,
    pub(crate) position: bool,
    pub(crate) rate: Option<String>,
    pub(crate) audience: Audience,
    pub(crate) on_request: bool,
    pub(crate) tolerance: Option<f64>,
    pub(crate) is_discrete: bool,
    /// Whether the field may hold a [`NetId`].
    pub(crate) has_references: bool,
    /// The checks that are switched off for a [`Record`](super::Record)'s value. A derived type
    /// applies its own as it is lowered.
    pub(super) exemptions: Uncompared<Exemptions>,
    /// The field's lanes and parts in a row, and the index of its rate field. All three are set
    /// when the schema is built.
    pub(crate) lanes: Range<usize>,
    pub(crate) parts: Range<usize>,
    pub(crate) rate_index: Option<usize>,
}

impl Field {
    /// A field made of these encodings, one after the other.
    pub fn new(name: impl Into<String>, encodings: impl IntoIterator<Item = Encoding>) -> Self {
        let encodings: Vec<_> = encodings.into_iter().collect();
        Self::with_layout(name.into(), Layout::of_encodings(&encodings), encodings)
    }

    /// `layout` must [give](Layout::gives) these encodings.
    pub(crate) fn with_layout(name: String, layout: Layout, encodings: Vec<Encoding>) -> Self {
        let has_references = encodings.iter().any(|encoding| match encoding {
            // The layout of a serde value does not show what it holds.
            Encoding::Items(layout) => {
                layout.contains(&Layout::of::<NetId>().to_string())
                    || layout.contains("serde value")
            }
            other => *other == Encoding::Reference,
        });
        Self {
            member: Uncompared(Box::new(Member::new(Names::new(&name, &[]), layout))),
            name,
            encodings,
            default_problem: None,
            position: false,
            rate: None,
            audience: Audience::ALL,
            on_request: false,
            tolerance: None,
            is_discrete: false,
            has_references,
            exemptions: Uncompared(Exemptions { clamp: false, non_finite: false }),
            parts: 0..0,
            lanes: 0..0,
            rate_index: None,
        }
    }

    /// A field that holds what a `T` holds, in `format`: a quantiser, or `Lossless`.
    pub fn of<T: Lanes<F> + Wire<F>, F>(name: impl Into<String>, format: &F) -> Self {
        let mut encodings = Vec::new();
        T::describe(format, &mut encodings);
        let layout = Layout::in_format::<T, F>(format).for_encodings(&encodings, T::width(format));
        Self::with_layout(name.into(), layout, encodings)
    }

    /// A field that holds what a type with this layout does, for a tool that has only the type's
    /// [description](Layout::from_description). Nothing if no row has room for that.
    pub fn from_layout(name: impl Into<String>, layout: Layout) -> Option<Self> {
        let encodings = layout.encodings(MAX_LANES + MAX_PARTS)?;
        Some(Self::with_layout(name.into(), layout, encodings))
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

    /// Sends the nearest number that fits in place of one that does not, which is otherwise an
    /// error.
    pub fn clamp(mut self) -> Self {
        (self.exemptions.clamp, self.member.clamps) = (true, true);
        self
    }

    /// Lets a client that writes the object put a NaN or an infinity in the field.
    pub fn non_finite(mut self) -> Self {
        self.exemptions.non_finite = true;
        self
    }

    /// Adds a name that another version may have for the field.
    pub fn alias(mut self, name: impl Into<String>) -> Self {
        self.member.names.aliases.push(name.into());
        self
    }

    /// Lets the other end lack the field, which then has `value` here. `T` and `format` are those that the
    /// field was [made of](Self::of).
    pub fn default<T: Lanes<F>, F>(self, value: &T, format: &F) -> Self {
        let mut lowered = RowWriter::default();
        value.lower(format, &mut lowered);
        self.default_row(&lowered)
    }

    /// The same with the default's numbers, as [`Record::set`](crate::Record::set) takes them. Its strings
    /// and lists are empty.
    pub fn default_numbers(self, values: impl IntoIterator<Item: Into<Value>>) -> Self {
        let mut lowered = RowWriter::default();
        values.into_iter().for_each(|value| lowered.value(value));
        (0..self.part_count()).for_each(|_| lowered.part(|_| Ok(())));
        self.default_row(&lowered)
    }

    fn default_row(mut self, lowered: &RowWriter) -> Self {
        let parts = lowered.parts().flatten().map(|items| Arc::new(items.clone())).collect();
        self.member.set_default_row(Some((lowered.values().into(), parts)));
        self.default_problem = self.check_default(lowered).err();
        self
    }

    fn check_default(&self, lowered: &RowWriter) -> Result<(), String> {
        let lanes = self.encodings.iter().map(Encoding::lanes).sum();
        if (lowered.values().len(), lowered.parts().len()) != (lanes, self.part_count()) {
            return Err("it has another number of values than the field".into());
        }
        for (at, encoding) in self.encodings_by_lane() {
            let fitted = lowered.quantise(at - self.lanes.start, encoding, &mut [0; 4]);
            fitted.map_err(|problem| problem.to_string())?;
        }
        lowered.parts().try_for_each(|part| part.map(drop).map_err(ToString::to_string))
    }

    fn part_count(&self) -> usize {
        self.encodings.iter().filter(|encoding| encoding.lanes() == 0).count()
    }

    pub(crate) fn member(&self) -> &Member {
        &self.member
    }

    /// Notes that the field has a default, as a capture or a description says without giving it.
    pub(crate) fn declare_default(&mut self) {
        self.member.set_default_row(None);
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
    #[inline]
    pub(crate) fn encodings_by_lane(&self) -> impl Iterator<Item = (usize, &Encoding)> + Clone {
        self.encodings.iter().scan(self.lanes.start, |at, encoding| {
            *at += encoding.lanes();
            Some((*at - encoding.lanes(), encoding))
        })
    }

    /// Whether the field consists of plain or quantised floats.
    pub(super) fn is_vector(&self) -> bool {
        self.encodings
            .iter()
            .all(|encoding| matches!(encoding, Encoding::Float(_) | Encoding::Scalar(_)))
    }

    /// The encodings and the settings that decide how the field is sent, in words.
    fn shared_settings(&self) -> String {
        let describe_run = |run: &[Encoding]| match run.len() {
            1 => run[0].to_string(),
            count => format!("{count} x {}", run[0]),
        };
        let mut words: Vec<_> = self.encodings.chunk_by(|a, b| a == b).map(describe_run).collect();
        words.extend(self.position.then(|| "the position".into()));
        words.extend(self.rate_name().map(|rate| format!("rate `{rate}`")));
        words.extend(self.is_discrete.then(|| "discrete".into()));
        words.extend(self.on_request.then(|| "on request".into()));
        words.join(", ").replace(char::is_control, " ")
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
        let (lengths, wanted) = match self.encodings() {
            [Encoding::Rotation(_) | Encoding::Quaternion(_)] => (3..=3, "three floats"),
            numbers if numbers.iter().all(is_number) => {
                (1..=numbers.len(), "floats, no more than the field has")
            }
            _ => return Err("only floats, angles and a rotation can have a rate".into()),
        };
        if !rate.is_vector() || !lengths.contains(&rate.lanes.len()) {
            return Err(format!("its rate `{}` must be {wanted}", rate.name));
        }
        Ok(())
    }
}

/// The field's encodings and settings in words, without its name.
impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.shared_settings())?;
        self.tolerance.map_or(Ok(()), |distance| write!(f, ", tolerance {distance}"))?;
        match self.audience {
            Audience::ALL => Ok(()),
            audience => write!(f, ", to {}", audience.name().unwrap_or("some clients")),
        }
    }
}
