//! Types and values, with an encoder and a reader of their own to hold the library against.
//!
//! Everything has an id that stays through renames, and the model pairs two versions by that alone.

use std::collections::BTreeMap;

use fastrand::Rng;
use tickwire_replication::{
    codec::{BitWriter, Layout, lanes::*},
    *,
};

#[derive(Clone, Debug)]
pub struct Version {
    pub types: Vec<Type>,
}

#[derive(Clone, Debug)]
pub struct Type {
    pub id: u64,
    /// The name, and then the aliases.
    pub names: Vec<String>,
    pub is_optional: bool,
    pub fields: Fields,
}

#[derive(Clone, Debug, Default)]
pub struct Fields {
    pub members: Vec<Member>,
    pub removed: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Member {
    pub id: u64,
    pub names: Vec<String>,
    pub kind: Kind,
    pub default: Option<Val>,
}

#[derive(Clone, Debug)]
pub struct Variant {
    pub id: u64,
    pub names: Vec<String>,
    pub fields: Fields,
    /// Whether it falls back to the variant `Plain`, which every enum has, without fields.
    pub has_fallback: bool,
}

/// Every range has 0 to 7, every step divides 1, and every limit is at least 3. A *modest* value keeps to
/// that, and so fits any version.
#[derive(Clone, Debug)]
pub enum Kind {
    Bool,
    /// A range, in a signed type of so many bits.
    Integer {
        min: i64,
        max: i64,
        bits: u32,
    },
    Real {
        reach: i64,
        per_unit: i64,
    },
    Text(usize),
    Optional(Box<Kind>),
    Array(Box<Kind>, usize),
    List(Box<Kind>, usize),
    Struct(Fields),
    Enum(Vec<Variant>),
}

#[derive(Clone, Debug)]
pub enum Val {
    Integer(i64),
    Real(f64),
    Text(String),
    /// An option, an array or a list.
    Many(Vec<Val>),
    /// The variant's id, or 0 for a struct, and the members by id.
    Members(u64, BTreeMap<u64, Val>),
}

pub fn fresh_name(random: &mut Rng) -> String {
    format!("{}{}", random.alphabetic(), random.u32(..))
}

impl Version {
    pub fn random(random: &mut Rng) -> Self {
        Self { types: (0..random.usize(1..4)).map(|_| Type::random(random)).collect() }
    }

    pub fn protocol(&self) -> Protocol {
        let schemas = self.types.iter().map(Type::schema);
        schemas.fold(Protocol::builder(), |all, schema| all.schema(&schema)).build().unwrap()
    }
}

impl Type {
    pub fn random(random: &mut Rng) -> Self {
        let members = (0..random.usize(1..6)).map(|_| Member::random(random, 3)).collect();
        let fields = Fields { members, removed: Vec::new() };
        Self { id: random.u64(..), names: vec![fresh_name(random)], is_optional: false, fields }
    }

    fn schema(&self) -> Schema {
        let mut schema = Schema::builder(&self.names[0]);
        schema = self.names[1..].iter().fold(schema, SchemaBuilder::alias);
        schema = self.fields.removed.iter().fold(schema, SchemaBuilder::removed);
        for Member { names, kind, default, .. } in &self.fields.members {
            let text = format!("tickwire layout 1 {} end", kind.text());
            let field = Field::from_layout(&names[0], Layout::from_description(&text).unwrap());
            let mut field = names[1..].iter().fold(field.unwrap(), Field::alias);
            if let Some(default) = default {
                field = field.default(&Lowered(kind.row(Some(default))), &());
            }
            schema = schema.field(field);
        }
        if self.is_optional { schema.optional() } else { schema }.build().unwrap()
    }
}

/// Numbers and parts, as `Field::default` takes them.
struct Lowered((Vec<Value>, Vec<Items>));

impl Lanes<()> for Lowered {
    fn describe(_: &(), _: &mut Vec<Encoding>) {
        unreachable!("it is only lowered")
    }

    fn lower(&self, _: &(), row: &mut RowWriter) {
        self.0.0.iter().for_each(|&value| row.value(value));
        for items in &self.0.1 {
            row.part(|part| {
                items.iter().for_each(|item| part.push(item));
                Ok(())
            });
        }
    }

    fn raise(_: &(), _: &mut RowReader<'_>) -> Result<Self, RaiseError> {
        unreachable!("it is only lowered")
    }
}

impl Member {
    pub fn random(random: &mut Rng, depth: u32) -> Self {
        let kind = Kind::random(random, depth);
        let default = random.bool().then(|| kind.random_value(random, true));
        Self { id: random.u64(..), names: vec![fresh_name(random)], kind, default }
    }
}

impl Variant {
    pub fn random(random: &mut Rng, depth: u32) -> Self {
        let (names, fields) = (vec![fresh_name(random)], Fields::random(random, depth));
        Self { id: random.u64(1..), names, fields, has_fallback: random.bool() }
    }
}

impl Val {
    pub fn member(&self, id: u64) -> &Self {
        let Self::Members(_, members) = self else { panic!("{self:?} has no members") };
        &members[&id]
    }
}

fn with_attributes(names: &[String], other: Option<String>) -> String {
    let aliases = names[1..].iter().map(|alias| format!("alias {alias}"));
    format!("{} ({})", names[0], aliases.chain(other).collect::<Vec<_>>().join(", "))
}

fn bits_for(highest: i64) -> u32 {
    i64::BITS - highest.leading_zeros()
}

impl Fields {
    fn random(random: &mut Rng, depth: u32) -> Self {
        let members = (0..random.usize(..3)).map(|_| Member::random(random, depth)).collect();
        Self { members, removed: Vec::new() }
    }

    pub fn random_value(&self, random: &mut Rng, is_modest: bool) -> Val {
        let values = self.members.iter().map(|it| (it.id, it.kind.random_value(random, is_modest)));
        Val::Members(0, values.collect())
    }

    /// What a reader with these fields makes of the `writer`'s value. `base` is what it had before.
    pub fn read(&self, writer: &Self, value: &Val, base: Option<&Val>) -> Val {
        let values = self.members.iter().map(|Member { id, kind, default, .. }| {
            let base = base.map(|base| base.member(*id));
            match writer.members.iter().find(|written| written.id == *id) {
                Some(written) => (*id, kind.read(&written.kind, value.member(*id), base)),
                None => (*id, base.or(default.as_ref()).unwrap().clone()),
            }
        });
        Val::Members(0, values.collect())
    }

    fn text(&self) -> String {
        let members = self.members.iter().map(|Member { names, kind, default, .. }| {
            let default = default.as_ref().map(|value| format!("default {:?}", kind.bytes(value)));
            format!("{}: {},", with_attributes(names, default), kind.text())
        });
        let removed = self.removed.iter().map(|name| format!("{name}: removed,"));
        format!("{{{}}}", members.chain(removed).collect::<String>())
    }
}

impl Kind {
    pub fn random_integer(random: &mut Rng, bits: u32) -> Self {
        let most = 1 << (bits - 1);
        Self::Integer { min: random.i64(-most..=0), max: random.i64(7..most), bits }
    }

    pub fn random_real(random: &mut Rng) -> Self {
        Self::Real { reach: random.i64(7..1000), per_unit: 1 << random.u32(..8) }
    }

    fn random(random: &mut Rng, depth: u32) -> Self {
        let inner = |random: &mut Rng| Box::new(Self::random(random, depth - 1));
        match random.u8(..if depth == 0 { 5 } else { 11 }) {
            0 => Self::Bool,
            1 => Self::random_integer(random, 8),
            2 => Self::random_integer(random, 16),
            3 => Self::random_real(random),
            4 => Self::Text(random.usize(3..40)),
            5 => Self::Optional(inner(random)),
            6 => Self::Array(inner(random), random.usize(1..3)),
            7 | 8 => Self::List(inner(random), random.usize(3..12)),
            9 => Self::Struct(Fields::random(random, depth - 1)),
            _ => {
                let names = vec!["Plain".into()];
                let plain =
                    Variant { id: 0, names, fields: Fields::default(), has_fallback: false };
                let others = (0..random.usize(..4)).map(|_| Variant::random(random, depth - 1));
                Self::Enum([plain].into_iter().chain(others).collect())
            }
        }
    }

    pub fn random_value(&self, random: &mut Rng, is_modest: bool) -> Val {
        let mut length = |limit: usize| random.usize(..=if is_modest { 3 } else { limit });
        let (kind, count, is_modest) = match self {
            Self::Bool => return Val::Integer(random.i64(0..2)),
            Self::Integer { .. } if is_modest => return Val::Integer(random.i64(0..8)),
            Self::Integer { min, max, .. } => return Val::Integer(random.i64(*min..=*max)),
            Self::Real { .. } if is_modest => return Val::Real(random.i64(0..8) as f64),
            Self::Real { reach, per_unit } => {
                let steps = random.i64(-reach * per_unit..=reach * per_unit);
                return Val::Real(steps as f64 / *per_unit as f64);
            }
            Self::Text(limit) => {
                return Val::Text((0..length(*limit)).map(|_| random.alphabetic()).collect());
            }
            Self::Struct(fields) => return fields.random_value(random, is_modest),
            Self::Enum(variants) => {
                let variant = random.choice(variants).unwrap();
                return variant.holding(variant.fields.random_value(random, is_modest));
            }
            Self::Optional(kind) => (kind, random.usize(..2), is_modest),
            Self::Array(kind, len) => (kind, *len, is_modest),
            // A record has a list's elements as bytes in its own encoding, so they must fit that.
            Self::List(kind, limit) => (kind, length(*limit), true),
        };
        Val::Many((0..count).map(|_| kind.random_value(random, is_modest)).collect())
    }

    fn read(&self, writer: &Self, value: &Val, base: Option<&Val>) -> Val {
        match (self, writer, value) {
            (Self::Struct(own), Self::Struct(written), _) => own.read(written, value, base),
            (Self::Enum(own), Self::Enum(written), Val::Members(id, _)) => {
                let Some(own) = own.iter().find(|own| own.id == *id) else {
                    return Val::Members(0, BTreeMap::new());
                };
                let written = written.iter().find(|written| written.id == *id).unwrap();
                let base = base.filter(|base| matches!(base, Val::Members(old, _) if old == id));
                own.holding(own.fields.read(&written.fields, value, base))
            }
            (Self::List(own, _), Self::List(written, _), Val::Many(values)) => {
                Val::Many(values.iter().map(|value| own.read(written, value, None)).collect())
            }
            (Self::Optional(own), Self::Optional(written), Val::Many(values))
            | (Self::Array(own, _), Self::Array(written, _), Val::Many(values)) => {
                let bases = if let Some(Val::Many(bases)) = base { &bases[..] } else { &[] };
                let read = |(at, value)| own.read(written, value, bases.get(at));
                Val::Many(values.iter().enumerate().map(read).collect())
            }
            _ => value.clone(),
        }
    }

    fn text(&self) -> String {
        match self {
            Self::Bool => "bool".into(),
            Self::Integer { min, max, bits } => format!("{min}..={max} in i{bits}"),
            Self::Real { reach, per_unit } => {
                format!("-{reach}..={reach} at step {}", 1.0 / *per_unit as f64)
            }
            Self::Text(limit) => format!("text of up to {limit} bytes"),
            Self::Optional(kind) => format!("optional {}", kind.text()),
            Self::Array(kind, len) => format!("[{}; {len}]", kind.text()),
            Self::List(kind, limit) => format!("list of up to {limit} {}", kind.text()),
            Self::Struct(fields) => fields.text(),
            Self::Enum(variants) => {
                let variants =
                    variants.iter().map(|Variant { names, fields, has_fallback, .. }| {
                        let fallback = has_fallback.then(|| "fallback Plain".into());
                        format!("{}: {},", with_attributes(names, fallback), fields.text())
                    });
                format!("one of {{{}}}", variants.collect::<String>())
            }
        }
    }

    /// The numbers and parts of a value, or the blanks of one that is not there.
    pub fn row(&self, value: Option<&Val>) -> (Vec<Value>, Vec<Items>) {
        let many = if let Some(Val::Many(values)) = value { &values[..] } else { &[] };
        let (mut numbers, mut items) = (Vec::new(), Items::default());
        let inner: Vec<(&Kind, Option<&Val>)> = match (self, value) {
            (Self::Text(_) | Self::List(..), _) => {
                match (self, value) {
                    (_, Some(Val::Text(text))) if !text.is_empty() => items.push(text.as_bytes()),
                    (Self::List(kind, _), _) => {
                        many.iter().for_each(|it| items.push(&kind.bytes(it)))
                    }
                    _ => {}
                }
                return (numbers, vec![items]);
            }
            (Self::Optional(kind), _) => {
                numbers.push(Value::Integer(many.len() as i64));
                vec![(kind, many.first())]
            }
            (Self::Array(kind, len), _) => (0..*len).map(|at| (&**kind, many.get(at))).collect(),
            (Self::Struct(fields), _) => fields
                .members
                .iter()
                .map(|it| (&it.kind, value.map(|all| all.member(it.id))))
                .collect(),
            (Self::Enum(variants), _) => {
                let is_held =
                    |it: &Variant| matches!(value, Some(Val::Members(id, _)) if *id == it.id);
                numbers.push(Value::Integer(variants.iter().position(is_held).unwrap_or(0) as i64));
                let members = variants.iter().flat_map(|variant| {
                    let value = value.filter(|_| is_held(variant));
                    variant
                        .fields
                        .members
                        .iter()
                        .map(move |it| (&it.kind, value.map(|all| all.member(it.id))))
                });
                members.collect()
            }
            (_, Some(&Val::Integer(number))) => return (vec![number.into()], Vec::new()),
            (_, Some(&Val::Real(number))) => return (vec![number.into()], Vec::new()),
            _ => return (vec![Value::Blank], Vec::new()),
        };
        let (inner, parts): (Vec<_>, Vec<_>) =
            inner.into_iter().map(|(kind, it)| kind.row(it)).unzip();
        ([numbers, inner.concat()].concat(), parts.concat())
    }

    fn bytes(&self, value: &Val) -> Vec<u8> {
        let mut bytes = Vec::new();
        let mut writer = BitWriter::appending(&mut bytes);
        self.write(value, &mut writer);
        writer.finish().unwrap();
        bytes
    }

    /// Writes a value as `docs/wire-format.md` says.
    fn write(&self, value: &Val, writer: &mut BitWriter) {
        let write_members = |fields: &Fields, writer: &mut BitWriter| {
            fields.members.iter().for_each(|it| it.kind.write(value.member(it.id), writer));
        };
        match (self, value) {
            (Self::Bool, Val::Integer(number)) => writer.write_bit(*number == 1),
            (Self::Integer { min, max, .. }, Val::Integer(number)) => {
                writer.write_bits((number - min) as u64, bits_for(max - min));
            }
            (Self::Real { reach, per_unit }, Val::Real(number)) => {
                let steps = (number + *reach as f64) * *per_unit as f64;
                writer.write_bits(steps as u64, bits_for(2 * reach * per_unit));
            }
            (Self::Text(_), Val::Text(text)) => {
                writer.write_varint(text.len() as u64);
                writer.write_aligned(text.as_bytes());
            }
            (Self::Optional(kind), Val::Many(values)) => {
                writer.write_bit(!values.is_empty());
                values.iter().for_each(|value| kind.write(value, writer));
            }
            (Self::Array(kind, _), Val::Many(values)) => {
                values.iter().for_each(|value| kind.write(value, writer));
            }
            (Self::List(kind, _), Val::Many(values)) => {
                writer.write_varint(values.len() as u64);
                for value in values {
                    let start = writer.position();
                    kind.write(value, writer);
                    writer.write_bits(0, (writer.position() == start).into());
                }
            }
            (Self::Struct(fields), _) => write_members(fields, writer),
            (Self::Enum(variants), Val::Members(id, _)) => {
                let tag = variants.iter().position(|variant| variant.id == *id).unwrap();
                writer.write_bits(tag as u64, bits_for(variants.len() as i64 - 1));
                write_members(&variants[tag].fields, writer);
            }
            _ => panic!("{value:?} is no {self:?}"),
        }
    }
}

impl Variant {
    fn holding(&self, value: Val) -> Val {
        let Val::Members(_, members) = value else { panic!("{value:?} has no members") };
        Val::Members(self.id, members)
    }
}
