//! A record's fields as plain values, as far as the schema alone tells what they are.

use std::fmt;

use serde::{Serialize, Serializer};
use tickwire::{
    Field, NetId, Record,
    codec::lanes::{Encoding, FloatWidth, Items, Value},
};

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Cell {
    Integer(i64),
    #[serde(serialize_with = "real")]
    Real(f64),
    /// The object's id, if it refers to one.
    Reference(Option<String>),
    Text(String),
    /// A list or an opaque value, which only the game's code can decode.
    List {
        items: usize,
        bytes: usize,
    },
}

/// JSON has no number for NaN or an infinity, and null would not say which it was.
fn real<S: Serializer>(value: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    if value.is_finite() { serializer.serialize_f64(*value) } else { serializer.collect_str(value) }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(value) => write!(f, "{value}"),
            Self::Real(value) => write!(f, "{value}"),
            Self::Reference(id) => f.write_str(id.as_deref().unwrap_or("nothing")),
            Self::Text(text) => write!(f, "{text:?}"),
            Self::List { items, bytes } => write!(f, "({items} items, {bytes} bytes)"),
        }
    }
}

pub fn is_text(encoding: &Encoding) -> bool {
    matches!(encoding, Encoding::Items(format) if format.starts_with("text of up to "))
}

/// The encoding of each of a field's cells.
pub fn encodings(field: &Field) -> impl Iterator<Item = &Encoding> {
    field
        .encodings()
        .iter()
        .flat_map(|encoding| std::iter::repeat_n(encoding, encoding.lanes().max(1)))
}

/// The cells of all fields, in the schema's order.
pub fn of(record: &Record) -> Vec<Cell> {
    let (mut values, mut cells) = (record.values().iter(), Vec::new());
    for field in record.schema().fields() {
        let mut parts = None;
        cells.extend(encodings(field).filter_map(|encoding| match encoding {
            Encoding::Items(_) => {
                let parts = parts
                    .get_or_insert_with(|| record.parts(field.name()).unwrap_or_default().iter());
                parts.next().map(|items| part(encoding, items))
            }
            _ => values.next().map(|&value| number(encoding, value)),
        }));
    }
    cells
}

fn part(encoding: &Encoding, items: &Items) -> Cell {
    match is_text(encoding) {
        true => Cell::Text(String::from_utf8_lossy(items.get(0).unwrap_or_default()).into()),
        false => Cell::List { items: items.len(), bytes: items.byte_len() },
    }
}

fn number(encoding: &Encoding, value: Value) -> Cell {
    match (encoding, value) {
        (Encoding::Reference, Value::Integer(bits)) => Cell::Reference(
            NetId::from_bits(bits as u64).filter(|_| bits != 0).map(|id| id.to_string()),
        ),
        (_, Value::Integer(integer)) => Cell::Integer(integer),
        (Encoding::Float(FloatWidth::Double) | Encoding::Quaternion(FloatWidth::Double), _) => {
            Cell::Real(value.real())
        }
        (Encoding::Scalar(_), _) => Cell::Real(short(format!("{:.14e}", value.real()))),
        _ => Cell::Real(short((value.real() as f32).to_string())),
    }
}

/// A number with the digits that mean something, so that 0.3 does not show as 0.30000001192092896.
fn short(digits: String) -> f64 {
    digits.parse().expect("a float that was printed can be read")
}
