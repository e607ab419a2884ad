//! The first chunk: the protocol, whose view it is, and the game's notes.
//!
//! The head is nested lists of tagged properties. A reader skips an odd tag that it does not know.

mod encoding;
mod smoothing;

use integer_encoding::VarInt;

use super::{
    bytes::{Input, push_within, skip_property, text_bytes, write_property},
    error::{CaptureError, ChunkError, ensure},
};
use crate::{
    base::{
        ClientId,
        limits::{MAX_LANES, MAX_PARTS, MAX_TYPES},
    },
    schema::{Audience, Direction, Field, Protocol, RecordedProtocol, Schema, check_name},
};

/// The most bytes in a head. It is several times what the largest protocol and its notes take.
pub(super) const MAX_HEAD: usize = 8 * 1024 * 1024;

// The tags of the head's properties.
const TICK_RATE: u64 = 2;
const TYPE: u64 = 4;
const RPC: u64 = 6;
const CLIENT: u64 = 3;
const NOTE: u64 = 5;
// A tag that both the head and a type have.
const SMOOTHING: u64 = 1;
// The tags of a type's properties.
const FIELD: u64 = 2;
const UPDATE_RATE: u64 = 3;
// The tags of a field's properties.
const ENCODING: u64 = 2;
const POSITION: u64 = 1;
const RATE: u64 = 3;
const DISCRETE: u64 = 5;
const TOLERANCE: u64 = 7;
const AUDIENCE: u64 = 9;
const ON_REQUEST: u64 = 11;

/// What a capture says of itself beside its protocol.
#[derive(Clone, Debug, Default)]
pub(super) struct CaptureInfo {
    /// The client whose view it is, or `None` for a spectator.
    pub client: Option<ClientId>,
    pub notes: Vec<(String, String)>,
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

pub(super) fn read(mut input: Input) -> Result<(RecordedProtocol, CaptureInfo), ChunkError> {
    let (mut protocol, mut info) = (RecordedProtocol::default(), CaptureInfo::default());
    while let Some((tag, mut value)) = input.property()? {
        match tag {
            TICK_RATE => protocol.tick_rate = value.unsigned()? as f64 / 1000.0,
            SMOOTHING => protocol.smoothing = smoothing::read(value)?,
            TYPE => push_within(&mut protocol.schemas, read_type(value)?, MAX_TYPES)?,
            RPC => {
                let rpc = (read_name(&mut value)?.into(), value.text()?.into());
                push_within(&mut protocol.rpcs, rpc, MAX_TYPES)?;
            }
            CLIENT => info.client = Some(ClientId(value.unsigned()?)),
            NOTE => info.notes.push((value.text()?.into(), value.text()?.into())),
            _ => skip_property("a setting with the tag", tag)?,
        }
    }
    // Records number types and RPCs in the head's order, and a protocol does so by their names.
    let is_sorted = protocol.schemas.is_sorted_by(|a, b| a.name() < b.name())
        && protocol.rpcs.is_sorted_by(|a, b| a.0 < b.0);
    ensure(is_sorted, "does not list its types and RPCs in the order of their names")?;
    Ok((protocol, info))
}

fn write_type(schema: &Schema) -> Result<Vec<u8>, CaptureError> {
    let mut out = text_bytes(schema.name());
    for field in schema.fields() {
        let what = || format!("the encoding of `{}.{}`", schema.name(), field.name());
        let bytes = write_field(field).ok_or_else(|| CaptureError::Unrecordable(what()))?;
        write_property(&mut out, FIELD, bytes);
    }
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
    let flags =
        [(POSITION, field.position), (DISCRETE, field.is_discrete), (ON_REQUEST, field.on_request)];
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
    let (name, mut encodings) = (read_name(&mut input)?, Vec::new());
    // A field is made from its encodings, so a first pass reads those alone.
    let mut first_pass = input;
    while let Some((tag, value)) = first_pass.property()? {
        if tag == ENCODING {
            push_within(&mut encodings, encoding::read(value)?, MAX_LANES + MAX_PARTS)?;
        }
    }
    let mut field = Field::new(name, encodings);
    while let Some((tag, mut value)) = input.property()? {
        match tag {
            ENCODING => {}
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

fn read_name<'a>(input: &mut Input<'a>) -> Result<&'a str, ChunkError> {
    let name = input.text()?;
    ensure(check_name(name).is_ok(), "has a name that is empty, too long or not printable")?;
    Ok(name)
}
