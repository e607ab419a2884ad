//! What `--schema` prints.

use std::fmt;

use serde::Serialize;

use super::{capture::Capture, options::Options};
use crate::{table, trace::printable};

#[derive(Serialize)]
pub struct Types {
    tick_rate: f64,
    types: Vec<Type>,
    calls: Vec<Rpc>,
}

#[derive(Serialize)]
struct Type {
    name: String,
    fields: Vec<Field>,
}

#[derive(Serialize)]
struct Field {
    name: String,
    encodings: Vec<String>,
    is_position: bool,
    rate: Option<String>,
    description: String,
}

#[derive(Serialize)]
struct Rpc {
    name: String,
    layout: String,
}

impl Types {
    pub fn of(capture: &Capture, options: &Options) -> Self {
        let field = |field: &tickwire::Field| Field {
            name: field.name().into(),
            encodings: field.encodings().iter().map(ToString::to_string).collect(),
            is_position: field.is_position(),
            rate: field.rate_name().map(Into::into),
            description: field.to_string(),
        };
        let protocol = capture.client().protocol();
        let schemas = protocol.schemas().iter().filter(|schema| options.shows(schema.name()));
        let calls = capture.rpcs().filter(|(name, _)| options.shows(name));
        Self {
            tick_rate: protocol.tick_rate(),
            types: schemas
                .map(|schema| Type {
                    name: schema.name().into(),
                    fields: schema.fields().iter().map(field).collect(),
                })
                .collect(),
            calls: calls
                .map(|(name, layout)| Rpc { name: name.into(), layout: layout.into() })
                .collect(),
        }
    }
}

impl fmt::Display for Types {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let row = |name: &str, words: &str| [printable(name), words.escape_debug().to_string()];
        writeln!(f, "Schema, at {} ticks a second", self.tick_rate)?;
        for Type { name, fields } in &self.types {
            writeln!(f, "\n{}", printable(name))?;
            let rows = fields.iter().map(|field| row(&field.name, &field.description));
            f.write_str(&table::render(2, 0..0, rows))?;
        }
        if !self.calls.is_empty() {
            let rows = self.calls.iter().map(|call| row(&call.name, &call.layout));
            write!(f, "\nCalls to clients\n{}", table::render(2, 0..0, rows))?;
        }
        Ok(())
    }
}
