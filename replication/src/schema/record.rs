use std::{ops::Range, sync::Arc};

use tickwire_codec::lanes::{Items, RaiseError, RowReader, RowWriter, Value};

use super::{
    definition::Schema,
    protocol::{Protocol, TypeIndex},
    row::{Part, Row},
    state::Lowering,
};
use crate::base::Error;

/// A value of a type that is known only by its [`Schema`].
///
/// It is spawned, changed and read like a struct. A client can read any actor as a record.
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    schema: Schema,
    values: Vec<Value>,
    parts: Vec<Part>,
}

impl Record {
    /// A record in which every number is zero, or as near as its range allows, and every quantised
    /// rotation is the identity.
    pub fn new(schema: &Schema) -> Self {
        let mut values = vec![Value::Integer(0); schema.lane_count()];
        schema.dequantise(schema.blank(), &mut values);
        Self { schema: schema.clone(), values, parts: Row::blank(schema).parts }
    }

    /// The record's type.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The numbers of one field.
    pub fn get(&self, field: &str) -> Result<&[Value], Error> {
        Ok(&self.values[self.lanes_of(field)?])
    }

    /// Replaces all the numbers of one field.
    pub fn set<I>(&mut self, field: &str, values: I) -> Result<(), Error>
    where
        I: IntoIterator<Item: Into<Value>, IntoIter: ExactSizeIterator>,
    {
        let (lanes, values) = (self.lanes_of(field)?, values.into_iter());
        if values.len() != lanes.len() {
            let name = format!("{}.{field}", self.schema.name());
            return Err(Error::ValueCount { name, expected: lanes.len(), given: values.len() });
        }
        self.values[lanes].iter_mut().zip(values).for_each(|(slot, value)| *slot = value.into());
        Ok(())
    }

    /// The numbers of all fields, in the schema's order.
    pub fn values(&self) -> &[Value] {
        &self.values
    }

    /// The numbers of all fields, to change in place.
    pub fn values_mut(&mut self) -> &mut [Value] {
        &mut self.values
    }

    /// The variable-length parts of one field: one for a string or a list.
    pub fn parts(&self, field: &str) -> Result<&[Arc<Items>], Error> {
        Ok(&self.parts[self.schema.fields()[self.schema.find(field)?].parts.clone()])
    }

    /// The variable-length parts of one field, to replace.
    pub fn parts_mut(&mut self, field: &str) -> Result<&mut [Arc<Items>], Error> {
        Ok(&mut self.parts[self.schema.fields()[self.schema.find(field)?].parts.clone()])
    }

    fn lanes_of(&self, name: &str) -> Result<Range<usize>, Error> {
        Ok(self.schema.fields()[self.schema.find(name)?].lanes.clone())
    }
}

impl Lowering for Record {
    fn type_index(&self, protocol: &Protocol) -> Result<TypeIndex, Error> {
        protocol
            .index_of_schema(&self.schema)
            .ok_or_else(|| Error::Unregistered(self.schema.name().into()))
    }

    fn reads(_: &Protocol, _: TypeIndex) -> bool {
        true
    }

    fn lower_row(&self, row: &mut RowWriter) {
        for field in self.schema.fields() {
            row.exempt(field.exemptions, |row| {
                self.values[field.lanes.clone()].iter().for_each(|&value| row.value(value));
                for part in &self.parts[field.parts.clone()] {
                    row.part(|items| {
                        part.iter().for_each(|item| items.push(item));
                        Ok(())
                    });
                }
            });
        }
    }

    fn raise_row(schema: &Schema, row: &mut RowReader<'_>) -> Result<Self, RaiseError> {
        let values = (0..schema.lane_count()).map(|_| row.value()).collect::<Result<_, _>>()?;
        let parts =
            (0..schema.part_count()).map(|_| row.part().cloned()).collect::<Result<_, _>>()?;
        Ok(Self { schema: schema.clone(), values, parts })
    }
}
