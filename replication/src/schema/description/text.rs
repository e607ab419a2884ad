//! Writes a description. `docs/description-format.md` specifies the text, which is a stored format.

use std::fmt::{self, Formatter};

use tickwire_codec::mapping::Quoted;

use super::value::{Description, TypeSettings};
use crate::schema::{
    audience::Audience,
    definition::Schema,
    field::Field,
    rpc::{Direction, RpcType},
};

pub(super) const TITLE: &str = "tickwire protocol";
pub(super) const VERSION: u32 = 1;

pub(super) const DIRECTIONS: [(&str, Direction); 3] = [
    ("to the server", Direction::ToServer),
    ("to clients", Direction::ToClients),
    ("both ways", Direction::Both),
];

impl fmt::Display for Description {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "{TITLE} {VERSION}")?;
        f.write_str(if self.is_of_capture { "of a capture\n" } else { "" })?;
        writeln!(f, "tick rate {}", self.tick_rate.per_second())?;
        for (name, value) in &self.settings {
            writeln!(f, "setting {}: {}", Quoted(name), Quoted(value))?;
        }
        for stream in &self.streams {
            writeln!(f, "stream {}: {} a second", Quoted(&stream.name), stream.rate_limit)?;
        }
        for schema in &self.schemas {
            write_type(schema, self.type_settings.get(schema.name()), f)?;
        }
        self.rpcs.iter().try_for_each(|rpc| write_rpc(rpc, f))?;
        writeln!(f, "\nend")
    }
}

fn write_type(schema: &Schema, settings: Option<&TypeSettings>, f: &mut Formatter) -> fmt::Result {
    let declared = schema.declarations();
    let optional = declared.is_optional.then(|| "optional".into());
    writeln!(f, "\ntype {}", declared.names.with_attributes(optional))?;
    if let Some(TypeSettings { smoothing, subobjects }) = settings {
        smoothing.iter().try_for_each(|text| writeln!(f, "  smoothing {}", Quoted(text)))?;
        subobjects.iter().try_for_each(|name| writeln!(f, "  subobject {}", Quoted(name)))?;
    }
    schema.fields().iter().try_for_each(|field| write_field(field, f))?;
    declared.removed.iter().try_for_each(|name| writeln!(f, "  removed {}", Quoted(name)))
}

fn write_field(field: &Field, f: &mut Formatter) -> fmt::Result {
    let attributes = [
        field.member.has_default().then(|| "default".into()),
        field.position.then(|| "position".into()),
        field.rate_name().map(|rate| format!("rate {}", Quoted(rate))),
        field.is_discrete.then(|| "discrete".into()),
        field.on_request.then(|| "on request".into()),
        (field.audience != Audience::ALL).then(|| format!("to {}", field.audience.name_or_bits())),
    ];
    let names = field.member.names.with_attributes(attributes.into_iter().flatten());
    writeln!(f, "  field {names}: {:#2}", field.member.layout)
}

fn write_rpc(rpc: &RpcType, f: &mut Formatter) -> fmt::Result {
    let config = &rpc.config;
    let direction = DIRECTIONS.into_iter().find(|&(_, known)| config.direction == Some(known));
    let attributes = [
        config.optional.then(|| "optional".into()),
        direction.map(|(words, _)| words.into()),
        (!config.reliable).then(|| "unreliable".into()),
        Some(format!("stream {}", Quoted(&config.stream))),
        Some(format!("up to {} bytes", config.max_size)),
    ];
    let names = rpc.names().with_attributes(attributes.into_iter().flatten());
    writeln!(f, "\nrpc {names}: {:#}", rpc.layout)
}
