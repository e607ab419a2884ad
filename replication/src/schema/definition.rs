//! What a replicated type is made of, whether it was derived or built at run time.

use std::sync::Arc;

use tickwire_codec::lanes::{RowReader, RowWriter};
use tickwire_codec::{
    NetId,
    lanes::{Encoding, Value},
};

use super::{
    audience::{Audience, Relation, Visibility},
    field::Field,
    row::Part,
    smoothing::Smoothing,
    state::Replicate,
};
use crate::base::{
    Error,
    limits::{MAX_LANES, MAX_NAME, MAX_PARTS},
};
use smallvec::SmallVec;

/// The name and the fields of a replicated type. Cloning is cheap.
///
/// [`derive(Replicate)`](macro@crate::Replicate) writes one for a struct. A script or a tool builds
/// its own, and keeps its values in [`Record`]s:
///
/// ```
/// use tickwire_replication::{Field, Record, Schema, codec::{Lossless, ScalarQuantiser}};
///
/// let centimetres = ScalarQuantiser::with_step(0.01)?;
/// let schema = Schema::builder("Crate")
///     .field(Field::of::<[f32; 2], _>("position", &centimetres).position())
///     .field(Field::of::<u8, _>("health", &Lossless))
///     .build()?;
///
/// let mut record = Record::new(&schema);
/// record.set("position", [1.5, -2.0])?;
/// record.set("health", [100])?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Schema(pub(super) Arc<Layout>);

#[derive(Debug, PartialEq)]
pub(super) struct Layout {
    name: String,
    fields: Vec<Field>,
    /// The row in which every lane is as near to zero as it can be.
    blank: Vec<i64>,
    part_count: usize,
    position: Option<usize>,
    reference_lanes: Vec<usize>,
    find_references: ReferenceFinder,
    /// Those that hold the rate of a field that is not discrete.
    rate_lanes: Vec<usize>,
    is_plain: bool,
    has_references: bool,
    has_tolerance: bool,
    smoothing: Option<Smoothing>,
    update_rate: Option<f64>,
}

/// Lists the ids within a row's parts, for a schema that has a Rust type to decode them with.
#[derive(Clone, Copy, Debug, Default)]
#[expect(clippy::type_complexity, reason = "the struct is its name")]
struct ReferenceFinder(Option<fn(&Schema, &[i64], &[Part]) -> Vec<NetId>>);

/// A schema that is built at run time may equal a derived one.
impl PartialEq for ReferenceFinder {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Schema {
    /// Starts a schema. Both ends match types by `name`.
    pub fn builder(name: impl Into<String>) -> SchemaBuilder {
        SchemaBuilder {
            name: name.into(),
            fields: Vec::new(),
            problem: None,
            find_references: ReferenceFinder::default(),
            smoothing: None,
            update_rate: None,
        }
    }

    /// The type's name on the wire.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The fields, in order.
    pub fn fields(&self) -> &[Field] {
        &self.0.fields
    }

    pub(crate) fn lane_count(&self) -> usize {
        self.0.blank.len()
    }

    pub(crate) fn part_count(&self) -> usize {
        self.0.part_count
    }

    /// The index of the field with this name.
    pub(crate) fn find(&self, name: &str) -> Result<usize, Error> {
        let found = self.fields().iter().position(|field| field.name() == name);
        found.ok_or_else(|| Error::UnknownField(format!("{}.{name}", self.name())))
    }

    pub(crate) fn position(&self) -> Option<&Field> {
        self.0.position.map(|index| &self.0.fields[index])
    }

    /// The field by which clients see where the actor is. If the position is for the server alone, that
    /// is the first vector with a rate.
    pub(crate) fn shown_position(&self) -> Option<&Field> {
        let position = self.position()?;
        let stand_in =
            || self.fields().iter().find(|field| field.is_vector() && field.rate_index.is_some());
        (position.audience == Audience::NOBODY).then(stand_in).flatten().or(Some(position))
    }

    /// Whether it is all numbers, which every client gets as they change.
    pub(crate) fn is_plain(&self) -> bool {
        self.0.is_plain
    }

    /// How much of each field a client may see, at most `limit`. `overrides` replace fields' audiences.
    /// A rate would give away the field that it belongs to, so it is never the more visible of the two.
    pub(crate) fn visibilities(
        &self,
        overrides: &[(usize, Audience)],
        relation: Relation,
        limit: Visibility,
    ) -> SmallVec<[Visibility; 32]> {
        let mut visibilities: SmallVec<[_; 32]> =
            self.fields().iter().map(|field| field.audience.visibility(relation)).collect();
        for &(field, audience) in overrides {
            visibilities[field] = audience.visibility(relation);
        }
        for (index, field) in self.fields().iter().enumerate() {
            visibilities[index] = visibilities[index].min(limit);
            for rate in
                std::iter::successors(field.rate_index, |&rate| self.fields()[rate].rate_index)
            {
                visibilities[rate] = visibilities[rate].min(visibilities[index]);
            }
        }
        visibilities
    }

    /// The objects that a row refers to. Only a derived type can find those within its parts.
    pub(crate) fn references(&self, lanes: &[i64], parts: &[Part]) -> impl Iterator<Item = NetId> {
        let has_nested =
            self.fields().iter().any(|field| field.has_references && !field.parts.is_empty());
        let nested =
            self.0.find_references.0.filter(|_| has_nested).map(|find| find(self, lanes, parts));
        // No object has the id zero, which is what an absent option leaves.
        let codes =
            self.0.reference_lanes.iter().map(|&lane| lanes[lane] as u64).filter(|&code| code != 0);
        codes.filter_map(NetId::from_bits).chain(nested.into_iter().flatten())
    }

    /// Whether some field's rate says that it is changing.
    #[inline]
    pub(crate) fn has_velocity(&self, row: &[i64]) -> bool {
        self.0.rate_lanes.iter().any(|&lane| row[lane] != 0)
    }

    pub(crate) fn has_references(&self) -> bool {
        self.0.has_references
    }

    #[inline]
    pub(crate) fn has_tolerance(&self) -> bool {
        self.0.has_tolerance
    }

    pub(crate) fn smoothing(&self) -> Option<&Smoothing> {
        self.0.smoothing.as_ref()
    }

    pub(crate) fn update_rate(&self) -> Option<f64> {
        self.0.update_rate
    }

    /// Whether a value of it is ever extrapolated.
    pub(crate) fn can_move(&self) -> bool {
        self.fields().iter().any(|field| field.is_position() || field.rate_index.is_some())
    }

    pub(crate) fn blank(&self) -> &[i64] {
        &self.0.blank
    }

    /// The field whose value says how fast `field` changes.
    pub(crate) fn rate_of(&self, field: &Field) -> Option<&Field> {
        field.rate_index.map(|index| &self.0.fields[index])
    }

    /// `Type.field`, for the field that has `lane`.
    pub(crate) fn path_of_lane(&self, lane: usize) -> String {
        let field = self.fields().iter().find(|field| field.lanes.contains(&lane));
        format!("{}.{}", self.name(), field.map_or("?", Field::name))
    }

    pub(crate) fn dequantise(&self, lanes: &[i64], values: &mut [Value]) {
        for (at, encoding) in self.fields().iter().flat_map(Field::encodings_by_lane) {
            encoding.dequantise(&lanes[at..], &mut values[at..]);
        }
    }
}

/// Collects the fields of a [`Schema`].
#[derive(Clone, Debug)]
#[must_use]
pub struct SchemaBuilder {
    name: String,
    problem: Option<String>,
    find_references: ReferenceFinder,
    fields: Vec<Field>,
    smoothing: Option<Smoothing>,
    update_rate: Option<f64>,
}

impl SchemaBuilder {
    /// Adds a field after those so far.
    pub fn field(mut self, field: Field) -> Self {
        self.fields.push(field);
        self
    }

    /// Draws the type in this way, in place of [the protocol's](ProtocolBuilder::smoothing).
    pub fn smoothing(mut self, smoothing: Smoothing) -> Self {
        self.smoothing = Some(smoothing);
        self
    }

    /// Sends at most this many updates a second for the sake of an object of this type, unless its
    /// actor has [a rate of its own](crate::ActorConfig::update_rate).
    pub fn update_rate(mut self, per_second: f64) -> Self {
        self.update_rate = Some(per_second);
        self
    }

    /// The schema of the derived type `T`.
    pub(crate) fn of<T: Replicate>() -> Self {
        let find = |schema: &Schema, lanes: &[i64], parts: &[Part]| {
            let (mut values, mut lowered) = (vec![Value::Blank; lanes.len()], RowWriter::default());
            schema.dequantise(lanes, &mut values);
            T::raise(&mut RowReader::new(&values, parts))
                .iter()
                .for_each(|value| value.lower(&mut lowered));
            lowered.references_in_parts().to_vec()
        };
        Self { find_references: ReferenceFinder(Some(find)), ..T::schema() }
    }

    /// Makes [`build`](Self::build) fail, for this reason.
    pub(crate) fn refuse(self, problem: String) -> Self {
        Self { problem: Some(problem), ..self }
    }

    /// Checks the fields, and lays them out.
    pub fn build(self) -> Result<Schema, SchemaError> {
        let Self { name, problem, mut fields, smoothing, update_rate, find_references } = self;
        let check_rate = |rate| {
            Error::check_positive("the update rate", rate).map_err(|error| error.to_string())
        };
        check_name(&name)
            .and(problem.map_or(Ok(()), Err))
            .and(smoothing.as_ref().map_or(Ok(()), Smoothing::check))
            .and(update_rate.map_or(Ok(()), check_rate))
            .map_err(|problem| SchemaError::new(&name, problem))?;
        if fields.len() > MAX_LANES {
            return Err(SchemaError::new(
                &name,
                format!("{} fields are more than {MAX_LANES}", fields.len()),
            ));
        }

        let (mut blank, mut part_count) = (Vec::new(), 0);
        for field in &mut fields {
            let start = blank.len();
            for encoding in field.encodings() {
                blank.extend((0..encoding.lanes()).map(|lane| encoding.codes(lane).clamp(0)));
            }
            field.lanes = start..blank.len();
            let parts = field.encodings().iter().filter(|encoding| encoding.lanes() == 0).count();
            field.parts = part_count..part_count + parts;
            part_count += parts;
        }
        if part_count > MAX_PARTS {
            return Err(SchemaError::new(
                &name,
                format!("{part_count} strings and lists are more than {MAX_PARTS}"),
            ));
        }
        if blank.len() > MAX_LANES {
            return Err(SchemaError::new(
                &name,
                format!("{} numbers are more than {MAX_LANES}", blank.len()),
            ));
        }

        for index in 0..fields.len() {
            let path = format!("{name}.{}", fields[index].name());
            fields[index].rate_index =
                check_field(&fields, index).map_err(|problem| SchemaError::new(&path, problem))?;
        }
        let position = fields.iter().position(Field::is_position);
        let is_plain = part_count == 0
            && fields.iter().all(|field| field.audience == Audience::ALL && !field.on_request);
        let encodings = fields.iter().flat_map(Field::encodings_by_lane);
        let reference_lanes = encodings
            .filter(|(_, encoding)| **encoding == Encoding::Reference)
            .map(|(lane, _)| lane)
            .collect();
        let rates =
            fields.iter().filter(|field| !field.is_discrete).filter_map(|field| field.rate_index);
        let rate_lanes = rates.flat_map(|rate| fields[rate].lanes.clone()).collect();
        let has_tolerance = fields.iter().any(|field| field.tolerance.is_some());
        let has_references = fields.iter().any(|field| field.has_references);
        Ok(Schema(Arc::new(Layout {
            has_references,
            name,
            fields,
            blank,
            part_count,
            position,
            reference_lanes,
            find_references,
            rate_lanes,
            is_plain,
            has_tolerance,
            smoothing,
            update_rate,
        })))
    }
}

/// Checks one field against the others, and finds its rate field.
fn check_field(fields: &[Field], index: usize) -> Result<Option<usize>, String> {
    let (field, before) = (&fields[index], &fields[..index]);
    check_name(field.name())?;
    if before.iter().any(|other| other.name() == field.name()) {
        return Err("two fields have this name".into());
    }
    field.check_tolerance()?;
    if field.is_position() && before.iter().any(Field::is_position) {
        return Err("another field is already the position".into());
    }
    if field.is_position() && !(field.is_vector() && (2..=3).contains(&field.lanes.len())) {
        return Err("a position is a vector of two or three floats".into());
    }

    let Some(rate_name) = field.rate_name() else {
        return Ok(None);
    };
    let find = |name: &str| fields.iter().position(|other| other.name() == name);
    let rate_index =
        find(rate_name).ok_or_else(|| format!("its rate `{rate_name}` is not a field"))?;
    let mut chain = std::iter::successors(Some(index), |&at| fields[at].rate_name().and_then(find));
    if chain.nth(MAX_RATE_CHAIN + 1).is_some() {
        return Err(format!("its rates form a loop, or a chain of more than {MAX_RATE_CHAIN}"));
    }
    field.check_rate(&fields[rate_index])?;
    Ok(Some(rate_index))
}

/// Velocity, acceleration and jerk, with one to spare.
const MAX_RATE_CHAIN: usize = 4;

pub(super) fn check_name(name: &str) -> Result<(), String> {
    if name.is_empty() || name.len() > MAX_NAME || name.contains(char::is_control) {
        return Err(format!("a name is 1 to {MAX_NAME} bytes long, without control characters"));
    }
    Ok(())
}

/// Why a schema or a protocol cannot be built.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{subject}: {problem}")]
pub struct SchemaError {
    subject: String,
    problem: String,
}

impl SchemaError {
    pub(super) fn new(subject: &str, problem: impl Into<String>) -> Self {
        Self { subject: subject.into(), problem: problem.into() }
    }
}
