//! The first chunk: the protocol, whose view it is, and the game's notes.
//!
//! It is nested lists of tagged properties. A reader passes over an odd tag that it does not know.

mod encoding;
mod smoothing;

use super::{
    bytes::{Input, push_within, put_bytes, put_float, put_property, skip_property},
    error::{CaptureError, Flaw, ensure},
};
use crate::{
    base::{
        ClientId,
        limits::{MAX_LANES, MAX_NAME, MAX_PARTS, MAX_TYPES},
        write_varint,
    },
    schema::{Audience, Direction, Field, Protocol, Recorded, Schema, Smoothing},
};

/// Several times what the largest protocol and its notes take.
pub(super) const MAX_HEAD: usize = 8 * 1024 * 1024;

// Of the head.
const TICK_RATE: u64 = 2;
const TYPE: u64 = 4;
const CALL: u64 = 6;
const CLIENT: u64 = 3;
const NOTE: u64 = 5;
// Of the head, and of a type.
const SMOOTHING: u64 = 1;
// Of a type.
const FIELD: u64 = 2;
const UPDATE_RATE: u64 = 3;
// Of a field.
const ENCODING: u64 = 2;
const POSITION: u64 = 1;
const RATE: u64 = 3;
const DISCRETE: u64 = 5;
const TOLERANCE: u64 = 7;
const AUDIENCE: u64 = 9;
const ON_REQUEST: u64 = 11;

/// What a capture says of itself beside its protocol.
#[derive(Clone, Debug, Default)]
pub(super) struct About {
    pub client: Option<ClientId>,
    pub notes: Vec<(String, String)>,
}

/// Writes the properties that are known before anything is recorded.
pub(super) fn write(
    protocol: &Protocol,
    notes: &[(String, String)],
) -> Result<Vec<u8>, CaptureError> {
    let mut head = Vec::new();
    put_property(&mut head, TICK_RATE, |out| {
        write_varint(out, (protocol.tick_rate() * 1000.0).round() as u64)
    });
    put_property(&mut head, SMOOTHING, |out| smoothing::write(protocol.default_smoothing(), out));
    for schema in protocol.schemas() {
        let bytes = write_type(schema)?;
        put_property(&mut head, TYPE, |out| *out = bytes);
    }
    let calls = protocol.rpcs().iter().filter(|call| call.allows(Direction::ToClients));
    let calls = calls.map(|call| (CALL, &call.name, &call.format));
    for (tag, name, text) in calls.chain(notes.iter().map(|(name, text)| (NOTE, name, text))) {
        put_property(&mut head, tag, |out| {
            [name, text].into_iter().for_each(|text| put_bytes(out, text))
        });
    }
    Ok(head)
}

pub(super) fn write_client(client: ClientId, head: &mut Vec<u8>) {
    put_property(head, CLIENT, |out| write_varint(out, client.get()));
}

pub(super) fn read(head: &[u8]) -> Result<(Recorded, About), Flaw> {
    let (schemas, calls, mut about) = (Vec::new(), Vec::new(), About::default());
    let mut recorded = Recorded { tick_rate: 0.0, smoothing: Smoothing::new(), schemas, calls };
    Input(head).properties(|tag, mut value| {
        match tag {
            TICK_RATE => recorded.tick_rate = value.unsigned()? as f64 / 1000.0,
            SMOOTHING => recorded.smoothing = smoothing::read(value)?,
            TYPE => push_within(&mut recorded.schemas, read_type(value)?, MAX_TYPES)?,
            CALL => push_within(
                &mut recorded.calls,
                (read_name(&mut value)?.into(), value.text()?.into()),
                MAX_TYPES,
            )?,
            CLIENT => about.client = Some(ClientId(value.unsigned()?)),
            NOTE => about.notes.push((value.text()?.into(), value.text()?.into())),
            _ => skip_property("a setting with the tag", tag)?,
        }
        Ok(())
    })?;
    // Records number them by their places here, and a protocol by their names.
    let is_sorted = recorded.schemas.is_sorted_by(|a, b| a.name() < b.name())
        && recorded.calls.is_sorted_by(|a, b| a.0 < b.0);
    ensure(is_sorted, "does not list its types and calls in the order of their names")?;
    Ok((recorded, about))
}

fn write_type(schema: &Schema) -> Result<Vec<u8>, CaptureError> {
    let mut bytes = Vec::new();
    put_bytes(&mut bytes, schema.name());
    for field in schema.fields() {
        let field = write_field(field).ok_or_else(|| {
            CaptureError::Unrecordable(format!(
                "the encoding of `{}.{}`",
                schema.name(),
                field.name()
            ))
        })?;
        put_property(&mut bytes, FIELD, |out| *out = field);
    }
    if let Some(own) = schema.smoothing() {
        put_property(&mut bytes, SMOOTHING, |out| smoothing::write(own, out));
    }
    if let Some(rate) = schema.update_rate() {
        put_property(&mut bytes, UPDATE_RATE, |out| put_float(out, rate));
    }
    Ok(bytes)
}

fn read_type(mut input: Input) -> Result<Schema, Flaw> {
    let name = read_name(&mut input)?;
    let (mut fields, mut smoothing, mut update_rate) = (Vec::new(), None, None);
    input.properties(|tag, mut value| {
        match tag {
            FIELD => push_within(&mut fields, read_field(value)?, MAX_LANES)?,
            SMOOTHING => smoothing = Some(smoothing::read(value)?),
            UPDATE_RATE => update_rate = Some(value.float()?),
            _ => skip_property("a property of a type with the tag", tag)?,
        }
        Ok(())
    })?;
    let builder =
        fields.into_iter().fold(Schema::builder(name), |builder, field| builder.field(field));
    let builder = smoothing.into_iter().fold(builder, |builder, own| builder.smoothing(own));
    let builder = update_rate.into_iter().fold(builder, |builder, rate| builder.update_rate(rate));
    builder.build().map_err(|error| Flaw::invalid(format!("has a type that cannot be: {error}")))
}

fn write_field(field: &Field) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    put_bytes(&mut bytes, field.name());
    for encoding in field.encodings() {
        let encoding = encoding::write(encoding)?;
        put_property(&mut bytes, ENCODING, |out| *out = encoding);
    }
    let flags = [
        (POSITION, field.is_position()),
        (DISCRETE, field.is_discrete),
        (ON_REQUEST, field.on_request),
    ];
    for (tag, _) in flags.into_iter().filter(|&(_, is_set)| is_set) {
        put_property(&mut bytes, tag, |_| ());
    }
    if let Some(rate) = field.rate_name() {
        put_property(&mut bytes, RATE, |out| put_bytes(out, rate));
    }
    if let Some(tolerance) = field.tolerance {
        put_property(&mut bytes, TOLERANCE, |out| put_float(out, tolerance));
    }
    if field.audience != Audience::ALL {
        put_property(&mut bytes, AUDIENCE, |out| write_varint(out, field.audience.to_stored()));
    }
    Some(bytes)
}

fn read_field(mut input: Input) -> Result<Field, Flaw> {
    let (name, mut encodings) = (read_name(&mut input)?, Vec::new());
    input.properties(|tag, value| match tag {
        ENCODING => push_within(&mut encodings, encoding::read(value)?, MAX_LANES + MAX_PARTS),
        _ => Ok(()),
    })?;
    let (mut field, mut is_position, mut rate) = (Field::new(name, encodings), false, None);
    input.properties(|tag, mut value| {
        match tag {
            ENCODING => {}
            POSITION => is_position = true,
            RATE => rate = Some(read_name(&mut value)?),
            DISCRETE => field.is_discrete = true,
            TOLERANCE => field.tolerance = Some(value.float()?),
            AUDIENCE => field.audience = Audience::from_stored(value.small()?),
            ON_REQUEST => field.on_request = true,
            _ => skip_property("a property of a field with the tag", tag)?,
        }
        Ok(())
    })?;
    let field = rate.into_iter().fold(field, Field::rate);
    Ok(if is_position { field.position() } else { field })
}

fn read_name<'a>(input: &mut Input<'a>) -> Result<&'a str, Flaw> {
    let name = input.text()?;
    let is_name = (1..=MAX_NAME).contains(&name.len()) && !name.contains(char::is_control);
    ensure(is_name, "has a name that is empty, too long or not printable").map(|()| name)
}
