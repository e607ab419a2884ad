//! The first chunk: the protocol, whose view it is, and the game's notes.
//!
//! The head is nested lists of tagged properties. A reader skips an odd tag that it does not know.

mod encoding;
mod smoothing;

use integer_encoding::VarInt;
use tickwire_codec::Layout;

use super::{
    bytes::{Input, push_within, skip_property, text_bytes, write_property},
    error::{CaptureError, ChunkError, ensure},
};
use crate::{
    base::{
        ClientId,
        limits::{MAX_LANES, MAX_PARTS, MAX_TYPES},
    },
    schema::{
        Audience, Declarations, Description, Direction, Field, Protocol, RpcConfig, RpcType,
        Schema, Smoothing, check_name,
    },
};

/// The most bytes in a head. It is several times what the largest protocol and its notes take.
pub(super) const MAX_HEAD: usize = 8 * 1024 * 1024;

// The tags of the head's properties.
const TICK_RATE: u64 = 2;
const TYPE: u64 = 4;
const RPC: u64 = 6;
const CLIENT: u64 = 3;
const NOTE: u64 = 5;
/// More about the RPC before it.
const RPC_DETAILS: u64 = 7;
// A tag that both the head and a type have.
const SMOOTHING: u64 = 1;
// The tags of a type's properties.
const FIELD: u64 = 2;
const UPDATE_RATE: u64 = 3;
const REMOVED: u64 = 5;
// The tags of a field's properties.
const ENCODING: u64 = 2;
const POSITION: u64 = 1;
const RATE: u64 = 3;
const DISCRETE: u64 = 5;
const TOLERANCE: u64 = 7;
const AUDIENCE: u64 = 9;
const ON_REQUEST: u64 = 11;
const DEFAULT: u64 = 19;
// The tags that a type, a field and an RPC's details share, as far as they apply.
const ALIAS: u64 = 13;
const OPTIONAL: u64 = 15;
const LAYOUT: u64 = 17;

/// What a capture says of itself beside its protocol.
#[derive(Clone, Debug, Default)]
pub(super) struct CaptureInfo {
    /// The client whose view it is, or `None` for a spectator.
    pub client: Option<ClientId>,
    pub notes: Vec<(String, String)>,
    /// How the types are drawn that do not say so themselves.
    pub smoothing: Smoothing,
}

/// Writes the properties that are known before anything is recorded.
pub(super) fn write(
    protocol: &Protocol,
    notes: &[(String, String)],
) -> Result<Vec<u8>, CaptureError> {
    let mut head = Vec::new();
    let ticks_per_kilosecond = (protocol.tick_rate() * 1000.0).round() as u64;
    write_property(&mut head, TICK_RATE, ticks_per_kilosecond.encode_var_vec());
    write_property(&mut head, SMOOTHING, smoothing::write(protocol.default_smoothing()));
    for schema in protocol.schemas() {
        write_property(&mut head, TYPE, write_type(schema)?);
    }
    for rpc in protocol.rpcs().iter().filter(|rpc| rpc.allows(Direction::ToClients)) {
        write_property(&mut head, RPC, [text_bytes(&rpc.name), text_bytes(&rpc.format)].concat());
        let details = write_rpc_details(rpc);
        if !details.is_empty() {
            write_property(&mut head, RPC_DETAILS, details);
        }
    }
    for (name, text) in notes {
        write_property(&mut head, NOTE, [text_bytes(name), text_bytes(text)].concat());
    }
    Ok(head)
}

/// Adds to a head whose view it is, which a client learns when it joins.
pub(super) fn write_client(client: ClientId, head: &mut Vec<u8>) {
    write_property(head, CLIENT, client.get().encode_var_vec());
}

pub(super) fn read(mut input: Input) -> Result<(Description, CaptureInfo), ChunkError> {
    let (mut tick_rate, mut info) = (0.0, CaptureInfo::default());
    let (mut schemas, mut rpcs) = (Vec::new(), Vec::new());
    while let Some((tag, mut value)) = input.property()? {
        match tag {
            TICK_RATE => tick_rate = value.unsigned()? as f64 / 1000.0,
            SMOOTHING => info.smoothing = smoothing::read(value)?,
            TYPE => push_within(&mut schemas, read_type(value)?, MAX_TYPES)?,
            RPC => push_within(&mut rpcs, read_rpc(value)?, MAX_TYPES)?,
            RPC_DETAILS => rpcs.last_mut().map_or(Ok(()), |rpc| read_rpc_details(value, rpc))?,
            CLIENT => info.client = Some(ClientId(value.unsigned()?)),
            NOTE => info.notes.push((value.text()?.into(), value.text()?.into())),
            _ => skip_property("a setting with the tag", tag)?,
        }
    }
    // Records number types and RPCs in the head's order, and a protocol does so by their names.
    let is_sorted = schemas.is_sorted_by(|a, b| a.name() < b.name())
        && rpcs.is_sorted_by(|a, b| a.name < b.name);
    ensure(is_sorted, "does not list its types and RPCs in the order of their names")?;
    let cannot_be = |error| ChunkError::invalid(format!("has a protocol that cannot be: {error}"));
    info.smoothing.check().map_err(cannot_be)?;
    let description = Description::of_capture(tick_rate, schemas, rpcs);
    Ok((description.map_err(|error| cannot_be(error.to_string()))?, info))
}

fn write_type(schema: &Schema) -> Result<Vec<u8>, CaptureError> {
    let mut out = text_bytes(schema.name());
    for field in schema.fields() {
        let what = || format!("the encoding of `{}.{}`", schema.name(), field.name());
        let bytes = write_field(field).ok_or_else(|| CaptureError::Unrecordable(what()))?;
        write_property(&mut out, FIELD, bytes);
    }
    let Declarations { names, is_optional, removed } = schema.declarations();
    write_declarations(&mut out, &names.aliases, *is_optional);
    removed.iter().for_each(|name| write_property(&mut out, REMOVED, text_bytes(name)));
    if let Some(own) = schema.smoothing() {
        write_property(&mut out, SMOOTHING, smoothing::write(own));
    }
    if let Some(rate) = schema.update_rate() {
        write_property(&mut out, UPDATE_RATE, rate.to_le_bytes());
    }
    Ok(out)
}

fn read_type(mut input: Input) -> Result<Schema, ChunkError> {
    let (mut builder, mut fields) = (Schema::builder(read_name(&mut input)?), Vec::new());
    while let Some((tag, mut value)) = input.property()? {
        match tag {
            FIELD => push_within(&mut fields, read_field(value)?, MAX_LANES)?,
            SMOOTHING => builder = builder.smoothing(smoothing::read(value)?),
            UPDATE_RATE => builder = builder.update_rate(value.float()?),
            ALIAS => builder = builder.alias(read_name(&mut value)?),
            OPTIONAL => builder = builder.optional(),
            REMOVED => builder = builder.removed(read_name(&mut value)?),
            _ => skip_property("a property of a type with the tag", tag)?,
        }
    }
    let schema = fields.into_iter().fold(builder, |builder, field| builder.field(field)).build();
    schema.map_err(|error| ChunkError::invalid(format!("has a type that cannot be: {error}")))
}

/// Returns `None` for a field with an encoding that the format cannot hold.
fn write_field(field: &Field) -> Option<Vec<u8>> {
    let mut out = text_bytes(field.name());
    for encoding in field.encodings() {
        write_property(&mut out, ENCODING, encoding::write(encoding)?);
    }
    let member = field.member();
    if !member.layout.has_only_encodings() {
        write_property(&mut out, LAYOUT, text_bytes(&format!("{:#}", member.layout)));
    }
    write_declarations(&mut out, &member.names.aliases, false);
    let flags = [
        (POSITION, field.position),
        (DISCRETE, field.is_discrete),
        (ON_REQUEST, field.on_request),
        (DEFAULT, member.has_default()),
    ];
    for (tag, _) in flags.into_iter().filter(|&(_, is_set)| is_set) {
        write_property(&mut out, tag, []);
    }
    if let Some(rate) = field.rate_name() {
        write_property(&mut out, RATE, text_bytes(rate));
    }
    if let Some(tolerance) = field.tolerance {
        write_property(&mut out, TOLERANCE, tolerance.to_le_bytes());
    }
    if field.audience != Audience::ALL {
        write_property(&mut out, AUDIENCE, field.audience.to_stored().encode_var_vec());
    }
    Some(out)
}

fn read_field(mut input: Input) -> Result<Field, ChunkError> {
    let (name, mut encodings, mut layout) = (read_name(&mut input)?, Vec::new(), None);
    // A field is made from its encodings and its layout, so a first pass reads those alone.
    let mut first_pass = input;
    while let Some((tag, value)) = first_pass.property()? {
        match tag {
            ENCODING => push_within(&mut encodings, encoding::read(value)?, MAX_LANES + MAX_PARTS)?,
            LAYOUT => layout = read_layout(value)?,
            _ => {}
        }
    }
    let mut field = match layout.filter(|layout| layout.gives(&encodings)) {
        Some(layout) => Field::with_layout(name.into(), layout, encodings),
        None => Field::new(name, encodings),
    };
    while let Some((tag, mut value)) = input.property()? {
        match tag {
            ENCODING | LAYOUT => {}
            ALIAS => field = field.alias(read_name(&mut value)?),
            DEFAULT => field.declare_default(),
            POSITION => field.position = true,
            RATE => field.rate = Some(read_name(&mut value)?.into()),
            DISCRETE => field.is_discrete = true,
            TOLERANCE => field.tolerance = Some(value.float()?),
            AUDIENCE => field.audience = Audience::from_stored(value.unsigned()?),
            ON_REQUEST => field.on_request = true,
            _ => skip_property("a property of a field with the tag", tag)?,
        }
    }
    Ok(field)
}

fn write_declarations(out: &mut Vec<u8>, aliases: &[String], is_optional: bool) {
    aliases.iter().for_each(|alias| write_property(out, ALIAS, text_bytes(alias)));
    if is_optional {
        write_property(out, OPTIONAL, []);
    }
}

fn write_rpc_details(rpc: &RpcType) -> Vec<u8> {
    let (mut out, layout) = (Vec::new(), format!("{:#}", rpc.layout));
    write_declarations(&mut out, &rpc.config.aliases, rpc.config.optional);
    if layout != format!("{:#}", Layout::from_short_text(&rpc.format)) {
        write_property(&mut out, LAYOUT, text_bytes(&layout));
    }
    out
}

fn read_rpc(mut input: Input) -> Result<RpcType, ChunkError> {
    let (name, format) = (read_name(&mut input)?.into(), input.text()?);
    let config = RpcConfig::new().direction(Direction::ToClients);
    Ok(RpcType {
        format: format.into(),
        ..RpcType::described(name, config, Layout::from_short_text(format))
    })
}

fn read_rpc_details(mut input: Input, rpc: &mut RpcType) -> Result<(), ChunkError> {
    while let Some((tag, mut value)) = input.property()? {
        match tag {
            ALIAS => rpc.config.aliases.push(read_name(&mut value)?.into()),
            OPTIONAL => rpc.config.optional = true,
            LAYOUT => read_layout(value)?.into_iter().for_each(|layout| rpc.layout = layout),
            _ => skip_property("a property of an RPC with the tag", tag)?,
        }
    }
    Ok(())
}

/// A layout that cannot be read, such as a later release's, is passed over as an unknown property is.
fn read_layout(mut input: Input) -> Result<Option<Layout>, ChunkError> {
    Ok(Layout::from_full_text(input.text()?).ok())
}

fn read_name<'a>(input: &mut Input<'a>) -> Result<&'a str, ChunkError> {
    let name = input.text()?;
    ensure(check_name(name).is_ok(), "has a name that is empty, too long or not printable")?;
    Ok(name)
}
