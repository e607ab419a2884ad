//! What a replicated type is made of, whether it was derived or built at run time.

mod versions;

use std::{any::TypeId, borrow::Cow, iter::successors, sync::Arc};

use smallvec::SmallVec;
use tickwire_codec::{
    NetId,
    lanes::{Encoding, Value},
    mapping::Names,
};

use super::{
    audience::{Audience, Relation, Visibility},
    binding::Binding,
    detail::{DetailLevel, LaneRounding, lane_roundings},
    error::{SchemaError, check_count, check_name},
    field::Field,
    part::Part,
    smoothing::Smoothing,
    uncompared::Uncompared,
};
use crate::base::{
    Error,
    limits::{MAX_LANES, MAX_PARTS},
};

/// The longest chain of rates: velocity, acceleration and jerk, with one to spare.
const MAX_RATE_CHAIN: usize = 4;

/// The dequantised lanes of a row.
pub(crate) type Values = SmallVec<[Value; 32]>;

/// The name and the fields of a replicated type. Cloning is cheap.
///
/// [`derive(Replicate)`](macro@crate::Replicate) writes one for a struct. A script or a tool builds
/// its own, and keeps its values in [`Record`](crate::Record)s:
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
pub struct Schema(pub(super) Arc<Definition>);

/// The contents of a [`Schema`]. The fields from `blank` on are worked out when it is built.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Definition {
    name: String,
    fields: Vec<Field>,
    pub smoothing: Option<Smoothing>,
    pub update_rate: Option<f64>,
    declarations: Uncompared<Declarations>,
    own: Uncompared<Option<Box<OwnType>>>,
    rust_type: Uncompared<Option<TypeId>>,
    /// Lists the ids within a row's parts, for a schema that has a Rust type to decode them with.
    reference_finder: Uncompared<Option<FindReferences>>,
    /// The row in which every lane is as near to zero as it can be.
    blank: Vec<i64>,
    part_count: usize,
    /// The index of the position field.
    position: Option<usize>,
    /// The lanes that hold a [`NetId`].
    reference_lanes: Vec<usize>,
    /// The lanes that hold the rate of a field that is not discrete.
    rate_lanes: Vec<usize>,
    roundings: Vec<LaneRounding>,
    has_spatial_lanes: bool,
    is_plain: bool,
    has_references: bool,
    has_tolerance: bool,
}

type FindReferences = fn(&Schema, &[i64], &[Part]) -> Vec<NetId>;

/// What a type says about its other versions.
#[derive(Clone, Debug, Default)]
pub(crate) struct Declarations {
    pub names: Names,
    pub is_optional: bool,
    /// The fields that other versions have, and this one passes over.
    pub removed: Vec<String>,
}

/// The game's own version of a type that the server, or a capture, has in another.
#[derive(Clone, Debug)]
pub(super) struct OwnType {
    pub schema: Schema,
    pub binding: Binding,
    /// For each own field the writer's, or an empty one.
    fields: Vec<Field>,
}

impl Schema {
    /// Starts a schema. Both ends match types by `name`.
    pub fn builder(name: impl Into<String>) -> SchemaBuilder {
        SchemaBuilder { definition: Definition::default(), problem: None }.name(name)
    }

    /// The type's name on the wire.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The fields, in order.
    pub fn fields(&self) -> &[Field] {
        &self.0.fields
    }

    /// The Rust type that a protocol has this schema for, unless its values are [`Record`](crate::Record)s.
    pub fn rust_type(&self) -> Option<TypeId> {
        *self.for_game().0.rust_type
    }

    /// Whether a protocol has this schema for the Rust type `T`.
    pub fn is<T: 'static>(&self) -> bool {
        self.rust_type() == Some(TypeId::of::<T>())
    }

    pub(crate) fn declarations(&self) -> &Declarations {
        &self.0.declarations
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

    /// The field by which clients see where the actor is.
    pub(crate) fn shown_position(&self) -> Option<&Field> {
        self.0.shown_position()
    }

    /// How each lane is rounded below full detail.
    #[inline(always)]
    pub(crate) fn roundings(&self) -> &[LaneRounding] {
        &self.0.roundings
    }

    #[inline(always)]
    pub(crate) fn has_spatial_lanes(&self) -> bool {
        self.0.has_spatial_lanes
    }

    /// How many times its own tolerance a field has at `level`. It grows as the field's steps do.
    pub(crate) fn tolerance_factor(&self, field: &Field, level: DetailLevel) -> f64 {
        let lanes = self.roundings()[field.lanes.clone()].iter().filter(|lane| lane.is_spatial());
        f64::from(1 << lanes.map(|lane| lane.lost_bits(level)).min().unwrap_or(0))
    }

    /// The lanes of a row as a client has them at `level`.
    #[inline]
    pub(crate) fn rounded<'a>(&self, lanes: &'a [i64], level: DetailLevel) -> Cow<'a, [i64]> {
        if level == DetailLevel::FULL {
            return lanes.into();
        }
        self.roundings().iter().zip(lanes).map(|(lane, &code)| lane.round(code, level)).collect()
    }

    /// Whether the type has only numbers, all of which every client gets as they change.
    pub(crate) fn is_plain(&self) -> bool {
        self.0.is_plain
    }

    /// How much of each field a client may see, at most `limit`. `overrides` replace fields'
    /// audiences. A rate would reveal the field that it belongs to, so it is never the more visible
    /// of the two.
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
            let rates = successors(field.rate_index, |&rate| self.fields()[rate].rate_index);
            for rate in rates {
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
            self.0.reference_finder.0.filter(|_| has_nested).map(|find| find(self, lanes, parts));
        // No object has the id zero, which is what an absent option leaves.
        let codes =
            self.0.reference_lanes.iter().map(|&lane| lanes[lane] as u64).filter(|&code| code != 0);
        codes.filter_map(NetId::from_bits).chain(nested.into_iter().flatten())
    }

    /// Whether any rate in `row` is not zero, so that the field it belongs to is changing.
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

    /// Whether an object of this type is ever extrapolated.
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
        for field in self.fields() {
            for (at, encoding) in field.encodings_by_lane() {
                encoding.dequantise(&lanes[at..], &mut values[at..]);
            }
        }
    }

    /// The dequantised lanes of a row.
    pub(crate) fn values_of(&self, lanes: &[i64]) -> Values {
        let mut values = Values::from_elem(Value::Integer(0), lanes.len());
        self.dequantise(lanes, &mut values);
        values
    }
}

/// Collects the fields of a [`Schema`].
#[derive(Clone, Debug)]
#[must_use]
pub struct SchemaBuilder {
    pub(super) definition: Definition,
    /// Why `build` must fail, if a reason is known before it is called.
    problem: Option<String>,
}

impl SchemaBuilder {
    /// Adds a field after those so far.
    pub fn field(mut self, field: Field) -> Self {
        self.definition.fields.push(field);
        self
    }

    /// Draws the type in this way, in place of [the protocol's](crate::ProtocolBuilder::smoothing).
    pub fn smoothing(mut self, smoothing: Smoothing) -> Self {
        self.definition.smoothing = Some(smoothing);
        self
    }

    /// Sends at most this many updates a second for the sake of an object of this type, unless its
    /// actor has [a rate of its own](crate::ActorConfig::update_rate).
    pub fn update_rate(mut self, per_second: f64) -> Self {
        self.definition.update_rate = Some(per_second);
        self
    }

    /// Adds a name that another version may have for the type.
    pub fn alias(mut self, name: impl Into<String>) -> Self {
        self.definition.declarations.names.aliases.push(name.into());
        self
    }

    /// Lets the other end lack the type. A client that does is sent no object of it.
    pub fn optional(mut self) -> Self {
        self.definition.declarations.is_optional = true;
        self
    }

    /// Lets the other end, or a capture, have a field of this name, which is then passed over.
    pub fn removed(mut self, field: impl Into<String>) -> Self {
        self.definition.declarations.removed.push(field.into());
        self
    }

    /// Gives the type another name on the wire.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.definition.name = name.into();
        self.definition.declarations.names.name.clone_from(&self.definition.name);
        self
    }

    pub(super) fn for_rust_type(mut self, rust_type: TypeId, find: FindReferences) -> Self {
        self.definition.rust_type = Uncompared(Some(rust_type));
        self.definition.reference_finder = Uncompared(Some(find));
        self
    }

    /// Makes [`build`](Self::build) fail, for this reason.
    pub(super) fn refuse(self, problem: String) -> Self {
        Self { problem: Some(problem), ..self }
    }

    /// Checks the fields, and lays them out.
    pub fn build(self) -> Result<Schema, SchemaError> {
        let Self { mut definition, problem } = self;
        check_name(&definition.name)
            .and(problem.map_or(Ok(()), Err))
            .and(definition.check_settings())
            .and_then(|()| definition.lay_out())
            .map_err(|problem| SchemaError::new(&definition.name, problem))?;

        let Definition { name, fields, .. } = &mut definition;
        for index in 0..fields.len() {
            let path = format!("{name}.{}", fields[index].name());
            fields[index].rate_index =
                check_field(fields, index).map_err(|problem| SchemaError::new(&path, problem))?;
        }
        definition.check_names().map_err(|problem| SchemaError::new(&definition.name, problem))?;
        definition.summarise_fields();
        Ok(Schema(Arc::new(definition)))
    }
}

impl Definition {
    /// The position field. If that is sent to nobody, the first vector with a rate stands for it.
    fn shown_position(&self) -> Option<&Field> {
        let position = &self.fields[self.position?];
        let first_moving_vector =
            || self.fields.iter().find(|field| field.is_vector() && field.rate_index.is_some());
        (position.audience == Audience::NOBODY)
            .then(first_moving_vector)
            .flatten()
            .or(Some(position))
    }

    fn check_settings(&self) -> Result<(), String> {
        self.smoothing.as_ref().map_or(Ok(()), Smoothing::check)?;
        let Some(rate) = self.update_rate else { return Ok(()) };
        Error::check_positive("the update rate", rate).map_err(|error| error.to_string())
    }

    /// Checks the aliases and the removed fields.
    fn check_names(&self) -> Result<(), String> {
        let Declarations { names, removed, .. } = &*self.declarations;
        let removed: Vec<_> = removed.iter().map(|name| Names::new(name, &[])).collect();
        let of_fields = || self.fields.iter().map(|field| &field.member.names).chain(&removed);
        of_fields().chain([names]).flat_map(Names::all).try_for_each(check_name)?;
        let repeated = Names::repeated(of_fields());
        repeated.map_or(Ok(()), |name| Err(format!("`{name}` is the name or alias of two fields")))
    }

    /// Gives each field its lanes and parts in the row, and makes the blank row.
    fn lay_out(&mut self) -> Result<(), String> {
        let Self { fields, blank, part_count, .. } = self;
        check_count(fields.len(), "fields", MAX_LANES)?;
        for field in fields {
            let (first_lane, first_part) = (blank.len(), *part_count);
            for encoding in field.encodings() {
                blank.extend((0..encoding.lanes()).map(|lane| encoding.codes(lane).clamp(0)));
                *part_count += usize::from(encoding.lanes() == 0);
            }
            field.lanes = first_lane..blank.len();
            field.parts = first_part..*part_count;
        }
        check_count(*part_count, "strings and lists", MAX_PARTS)?;
        check_count(blank.len(), "numbers", MAX_LANES)
    }

    /// Caches the facts about the fields that are needed for each update.
    fn summarise_fields(&mut self) {
        let fields = &self.fields;
        self.position = fields.iter().position(Field::is_position);
        self.has_tolerance = fields.iter().any(|field| field.tolerance.is_some());
        self.has_references = fields.iter().any(|field| field.has_references);
        self.is_plain = self.part_count == 0
            && fields.iter().all(|field| field.audience == Audience::ALL && !field.on_request);

        let holders = fields.iter().filter(|field| field.has_references);
        let encodings = holders.flat_map(Field::encodings_by_lane);
        let references = encodings.filter(|(_, encoding)| **encoding == Encoding::Reference);
        self.reference_lanes = references.map(|(lane, _)| lane).collect();

        let blended = fields.iter().filter(|field| !field.is_discrete);
        let rates = blended.filter_map(|field| field.rate_index);
        self.rate_lanes = rates.flat_map(|rate| fields[rate].lanes.clone()).collect();
        self.roundings = lane_roundings(fields, self.shown_position());
        self.has_spatial_lanes = self.roundings.iter().any(LaneRounding::is_spatial);
    }
}

/// Checks the field at `index` against the others. Returns the index of its rate field.
fn check_field(fields: &[Field], index: usize) -> Result<Option<usize>, String> {
    let (field, before) = (&fields[index], &fields[..index]);
    check_name(field.name())?;
    if before.iter().any(|other| other.name() == field.name()) {
        return Err("two fields have this name".into());
    }
    field.check_tolerance()?;
    field.member.layout.check_defaults()?;
    if let Some(problem) = &field.default_problem {
        return Err(format!("its default does not fit: {problem}"));
    }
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
    let mut chain = successors(Some(index), |&at| fields[at].rate_name().and_then(find));
    if chain.nth(MAX_RATE_CHAIN + 1).is_some() {
        return Err(format!("its rates form a loop, or a chain of more than {MAX_RATE_CHAIN}"));
    }
    field.check_rate(&fields[rate_index])?;
    Ok(Some(rate_index))
}
