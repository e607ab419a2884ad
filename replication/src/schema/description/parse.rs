//! Reads a description, which may come from a peer.

use std::{collections::BTreeMap, str::FromStr};

use tickwire_codec::{DescriptionError, Layout, mapping::Parser};

use super::{
    text::{DIRECTIONS, TITLE, VERSION},
    value::{Description, TypeSettings},
};
use crate::{
    base::limits::{MAX_DESCRIBED_VALUES, MAX_LANES},
    schema::{
        audience::Audience,
        definition::Schema,
        error::SchemaError,
        field::Field,
        mismatch::SchemaMismatch,
        rpc::{RpcConfig, RpcType, StreamConfig},
    },
};

/// A client's description may have twice the bytes and the values of the server's own, and this many more.
/// That bounds the memory and the time that a stranger can make the server spend.
const SPARE_BYTES: usize = 64 * 1024;
const SPARE_VALUES: usize = 8 * 1024;

/// Any text is safe to pass in.
impl FromStr for Description {
    type Err = DescriptionError;

    fn from_str(text: &str) -> Result<Self, DescriptionError> {
        parse(text, MAX_DESCRIBED_VALUES)
    }
}

impl Description {
    /// The longest description that a server takes from a client, if its own has this many bytes.
    pub(crate) fn limit_for_clients(own_bytes: usize) -> usize {
        2 * own_bytes + SPARE_BYTES
    }

    /// Reads the description of a server.
    pub(crate) fn of_server(text: &str) -> Result<Self, SchemaMismatch> {
        text.parse()
            .map(Self::live)
            .map_err(|error| SchemaMismatch::of_description("the server's", error))
    }

    /// Reads the description of a client of this server. One that is over the limit sends an empty one.
    pub(crate) fn of_client(&self, text: &str) -> Result<Self, SchemaMismatch> {
        if text.is_empty() {
            let problem = format!("it is over {SPARE_BYTES} bytes longer than twice the server's");
            return Err(SchemaMismatch::of_description("the client's", problem));
        }
        let own: usize = self.schemas.iter().map(value_count).sum();
        let parsed = parse(text, MAX_DESCRIBED_VALUES.min(2 * own + SPARE_VALUES));
        parsed
            .map(Self::live)
            .map_err(|error| SchemaMismatch::of_description("the client's", error))
    }

    /// A peer that claims to be a capture is compared in full all the same.
    fn live(self) -> Self {
        Self { is_of_capture: false, ..self }
    }
}

fn parse(text: &str, max_values: usize) -> Result<Description, DescriptionError> {
    let parser = &mut Parser::document(text, TITLE, VERSION)?;
    let is_of_capture = parser.eat("of a capture");
    let tick_rate = parser.expect("tick rate").and_then(|()| parser.number())?;
    let (mut settings, mut type_settings) = (BTreeMap::new(), BTreeMap::new());
    let (mut streams, mut schemas, mut rpcs) = (Vec::new(), Vec::new(), Vec::new());
    while parser.eat("setting") {
        let name = parser.name()?;
        settings.insert(name, parser.expect(":").and_then(|()| parser.name())?);
    }
    while parser.eat("stream") {
        let stream = StreamConfig::new(parser.name()?);
        streams.push(stream.rate_limit(parser.expect(":").and_then(|()| parser.number())?));
        parser.expect("a second")?;
    }
    let mut values = 0;
    while parser.eat("type") {
        let (schema, settings) = read_type(parser)?;
        values += value_count(&schema);
        if values > max_values {
            return Err(parser.error(format!("its types have more than {max_values} values")));
        }
        type_settings.insert(schema.name().into(), settings);
        schemas.push(schema);
    }
    while parser.eat("rpc") {
        rpcs.push(read_rpc(parser)?);
    }
    parser.finish()?;
    let description = Description::new(tick_rate, schemas, rpcs, streams);
    let description = description.map_err(|error| invalid(parser, &error))?;
    Ok(Description { settings, type_settings, is_of_capture, ..description })
}

fn value_count(schema: &Schema) -> usize {
    schema.lane_count() + schema.part_count()
}

fn read_type(parser: &mut Parser) -> Result<(Schema, TypeSettings), DescriptionError> {
    let mut is_optional = false;
    let names = parser.names(|parser| parser.expect("optional").map(|()| is_optional = true))?;
    let mut builder =
        names.aliases.iter().fold(Schema::builder(names.name), |it, name| it.alias(name));
    if is_optional {
        builder = builder.optional();
    }
    let smoothing = parser.eat("smoothing").then(|| parser.name()).transpose()?;
    let mut settings = TypeSettings { smoothing, subobjects: Vec::new() };
    while parser.eat("subobject") {
        settings.subobjects.push(parser.name()?);
    }
    // Past this the builder refuses the type, whatever its other fields are.
    let mut room = 2 * MAX_LANES;
    while room > 0 && parser.eat("field") {
        let field = read_field(parser)?;
        room = room.saturating_sub(field.encodings().len().max(1));
        builder = builder.field(field);
    }
    while parser.eat("removed") {
        builder = builder.removed(parser.name()?);
    }
    Ok((builder.build().map_err(|error| invalid(parser, &error))?, settings))
}

fn read_field(parser: &mut Parser) -> Result<Field, DescriptionError> {
    let (mut has_default, mut position, mut is_discrete, mut on_request) = Default::default();
    let (mut rate, mut audience) = (None, Audience::ALL);
    let names = parser.names(|parser| {
        match () {
            () if parser.eat("default") => has_default = true,
            () if parser.eat("position") => position = true,
            () if parser.eat("rate") => rate = Some(parser.name()?),
            () if parser.eat("discrete") => is_discrete = true,
            () if parser.eat("on request") => on_request = true,
            () if parser.eat("to") => audience = read_audience(parser)?,
            () => return Err(parser.expected("an attribute of a field")),
        }
        Ok(())
    })?;
    let field = Field::from_layout(names.name, read_layout(parser)?);
    let field = field.ok_or_else(|| parser.error("no row has room for this field"))?;
    let mut field = names.aliases.iter().fold(field, |field, name| field.alias(name)).to(audience);
    (field.position, field.rate) = (position, rate);
    (field.is_discrete, field.on_request) = (is_discrete, on_request);
    if has_default {
        field.declare_default();
    }
    Ok(field)
}

fn read_audience(parser: &mut Parser) -> Result<Audience, DescriptionError> {
    match Audience::NAMED.into_iter().find(|(name, _)| parser.eat(name)) {
        Some((_, audience)) => Ok(audience),
        None => parser.number().map(Audience::from_stored),
    }
}

fn read_rpc(parser: &mut Parser) -> Result<RpcType, DescriptionError> {
    let mut config = RpcConfig::new();
    let names = parser.names(|parser| {
        match DIRECTIONS.into_iter().find(|(words, _)| parser.eat(words)) {
            Some((_, direction)) => config.direction = Some(direction),
            None if parser.eat("optional") => config.optional = true,
            None if parser.eat("unreliable") => config.reliable = false,
            None if parser.eat("stream") => config.stream = parser.name()?,
            None if parser.eat("up to") => {
                config.max_size = parser.number()?;
                parser.expect("bytes")?;
            }
            None => return Err(parser.expected("an attribute of an RPC")),
        }
        Ok(())
    })?;
    config.aliases = names.aliases;
    Ok(RpcType::described(names.name, config, read_layout(parser)?))
}

fn read_layout(parser: &mut Parser) -> Result<Layout, DescriptionError> {
    parser.expect(":")?;
    parser.layout()
}

fn invalid(parser: &Parser, error: &SchemaError) -> DescriptionError {
    parser.error(tickwire_codec::mapping::printable(error, 300))
}
