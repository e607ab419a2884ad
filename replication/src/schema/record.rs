//! Values of types that are built at run time.

use std::sync::Arc;

use tickwire_codec::lanes::{Items, Value};

use super::{definition::Schema, field::Field, part::Part, row::Row};
use crate::base::Error;

/// A value of a type that is known only by its [`Schema`].
///
/// It is spawned, changed and read like a struct. A client can read any actor as a record.
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    pub(super) schema: Schema,
    pub(super) values: Vec<Value>,
    pub(super) parts: Vec<Part>,
}

impl Record {
    /// A record in which every number is zero, or as near as its range allows, and every quantised
    /// rotation is the identity.
    pub fn new(schema: &Schema) -> Self {
        let values = schema.values_of(schema.blank()).into_vec();
        Self { schema: schema.clone(), values, parts: Row::blank(schema).parts }
    }

    /// The record's type.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The numbers of one field.
    pub fn get(&self, field: &str) -> Result<&[Value], Error> {
        Ok(&self.values[self.field(field)?.lanes.clone()])
    }

    /// Replaces all the numbers of one field.
    pub fn set<I>(&mut self, field: &str, values: I) -> Result<(), Error>
    where
        I: IntoIterator<Item: Into<Value>, IntoIter: ExactSizeIterator>,
    {
        let (lanes, values) = (self.field(field)?.lanes.clone(), values.into_iter());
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
        Ok(&self.parts[self.field(field)?.parts.clone()])
    }

    /// The variable-length parts of one field, to replace.
    pub fn parts_mut(&mut self, field: &str) -> Result<&mut [Arc<Items>], Error> {
        Ok(&mut self.parts[self.schema.fields()[self.schema.find(field)?].parts.clone()])
    }

    fn field(&self, name: &str) -> Result<&Field, Error> {
        Ok(&self.schema.fields()[self.schema.find(name)?])
    }
}
