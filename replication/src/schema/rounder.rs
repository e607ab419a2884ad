//! Rounds a game's values as sending them does.

use std::marker::PhantomData;

use tickwire_codec::{
    EncodeError,
    lanes::{Encoding, RowReader, RowWriter, Value},
};

use super::{
    audience::Audience,
    definition::{Schema, SchemaBuilder},
    error::SchemaError,
    field::Field,
    replicate::Replicate,
    row::Row,
};

/// Gives a value the precision that a client gets it with. A simulation that does so after every
/// step, on both ends, can start again on a client from exactly what the server had.
///
/// ```
/// # use tickwire_replication::*;
/// #[derive(Replicate, Clone)]
/// struct Puck {
///     #[wire(step = 0.25)]
///     x: f32,
/// }
///
/// let mut puck = Puck { x: 1.3 };
/// Rounder::new()?.round(&mut puck)?;
/// assert_eq!(puck.x, 1.25);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Rounder<T> {
    pub(crate) schema: Schema,
    lowered: RowWriter,
    rows: [Row; 2],
    /// The encodings of all fields, each with its first lane.
    encodings: Vec<(usize, Encoding)>,
    /// Working memory.
    values: Vec<Value>,
    value: PhantomData<fn(T)>,
}

impl<T: Replicate> Rounder<T> {
    /// A rounder, unless the type's attributes are wrong.
    pub fn new() -> Result<Self, SchemaError> {
        Self::with_schema(T::schema())
    }

    /// A rounder for a type that a protocol has [with another schema](crate::ProtocolBuilder::actor_as).
    pub fn with_schema(schema: SchemaBuilder) -> Result<Self, SchemaError> {
        let schema = schema.build()?;
        let rows = [(); 2].map(|()| Row::blank(&schema));
        let encodings = schema.fields().iter().flat_map(Field::encodings_by_lane);
        let encodings = encodings.map(|(at, encoding)| (at, encoding.clone())).collect();
        let (lowered, values) = (RowWriter::finite_only(), Vec::new());
        Ok(Self { schema, lowered, rows, encodings, values, value: PhantomData })
    }

    /// Rounds the replicated fields of `value`. If one does not fit its attributes, or is not finite, it
    /// fails and changes nothing.
    pub fn round(&mut self, value: &mut T) -> Result<(), EncodeError> {
        if let Some(mut rounded) = self.round_numbers(value) {
            value.swap_replicated(&mut rounded);
            return Ok(());
        }
        self.quantise(value, 0)?;
        self.raise(value)
    }

    /// Rounds a value that does not fit. Each field that is at fault gets its value from `last_good`, or
    /// else its blank.
    pub fn repair(&mut self, value: &mut T, last_good: Option<&T>) {
        self.rows[0] = Row::blank(&self.schema);
        last_good.into_iter().chain([&*value]).for_each(|value| _ = self.quantise(value, 0));
        if let (Err(_), Some(last_good)) = (self.raise(value), last_good) {
            value.clone_from(last_good);
        }
    }

    /// Whether a client would be sent the same of both values.
    pub fn are_equal(&mut self, one: &T, other: &T) -> bool {
        let fit = self.quantise(one, 0).and(self.quantise(other, 1)).is_ok();
        let [one, other] = self.rows.each_ref().map(Row::as_ref);
        let mut sent = self.schema.fields().iter().filter(|it| it.audience != Audience::NOBODY);
        fit && sent.all(|field| one.field(field) == other.field(field))
    }

    /// The usual case, which needs no row: a value that has only numbers, all finite and fitting. A replay
    /// rounds every body in every tick, and this is several times faster.
    fn round_numbers(&mut self, value: &T) -> Option<T> {
        if self.schema.part_count() > 0 {
            return None;
        }
        self.lowered.clear();
        value.lower(&mut self.lowered);
        Row::check_value_count(&self.schema, &self.lowered).ok()?;
        self.lowered.values().clone_into(&mut self.values);
        let fits = round_all(&self.encodings, &mut self.values);
        fits.then(|| T::raise(&mut RowReader::new(&self.values, &[])).ok())?
    }

    fn raise(&self, value: &mut T) -> Result<(), EncodeError> {
        let Row { lanes, parts } = &self.rows[0];
        let rounded = T::raise(&mut RowReader::new(&self.schema.values_of(lanes), parts));
        value.swap_replicated(&mut rounded.map_err(|error| EncodeError::new(error.to_string()))?);
        Ok(())
    }

    /// Quantises the fields of `value` that fit into one of the rows.
    fn quantise(&mut self, value: &T, row: usize) -> Result<(), EncodeError> {
        self.lowered.clear();
        value.lower(&mut self.lowered);
        let mut misfit = None;
        self.rows[row]
            .update(&self.schema, &self.lowered, |_, error| _ = misfit.get_or_insert(error))
            .map_err(|error| EncodeError::new(error.to_string()))?;
        misfit.map_or(Ok(()), Err)
    }
}

fn round_all(encodings: &[(usize, Encoding)], values: &mut [Value]) -> bool {
    encodings.iter().all(|(at, encoding)| encoding.round(&mut values[*at..]))
}
