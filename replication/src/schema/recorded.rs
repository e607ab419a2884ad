//! Matches the protocol that a capture has stored with the game's present one.

use std::{any::TypeId, sync::Arc};

use foldhash::HashMap;
use tickwire_codec::{Layout, lanes::Encoding};

use super::{
    definition::Schema,
    error::SchemaError,
    field::Field,
    protocol::Protocol,
    rpc::{Direction, RpcConfig, RpcIndex, RpcType},
    smoothing::Smoothing,
};

/// The Rust type of a recorded RPC that the game does not have. Nothing can be read as it.
struct UnknownRpc;

/// What a capture says of its protocol. Both lists are in the order of their names.
#[derive(Default)]
pub(crate) struct RecordedProtocol {
    pub tick_rate: f64,
    pub smoothing: Smoothing,
    pub schemas: Vec<Schema>,
    /// Each RPC's name and format.
    pub rpcs: Vec<(String, String)>,
}

impl RecordedProtocol {
    /// A protocol that numbers types and RPCs as the capture does, and reads those that `game`
    /// still has as the game's. The list has a sentence for each of the others.
    pub fn into_protocol(
        self,
        game: Option<&Protocol>,
    ) -> Result<(Protocol, Vec<String>), SchemaError> {
        let smoothing = game.map_or(self.smoothing, |game| game.0.smoothing);
        let mut builder = Protocol::builder().tick_rate(self.tick_rate).smoothing(smoothing);
        let mut differences = Vec::new();
        let rust_types = game.map(rust_types_by_name).unwrap_or_default();
        for stored in &self.schemas {
            let found = game.map(|game| matching_schema(stored, game)).transpose();
            let found = found.map_err(|difference| differences.push(difference)).ok().flatten();
            let rust_type = found.and_then(|own| rust_types.get(own.name()).copied());
            builder.types.push((Ok(found.unwrap_or(stored).clone()), rust_type));
        }
        let mut protocol = builder.build()?;

        // The builder would refuse two RPCs of one Rust type, as the unknown ones are.
        let data = Arc::get_mut(&mut protocol.0).expect("it was just built");
        for (name, format) in self.rpcs {
            let found = game.map(|game| matching_rpc(&name, &format, game)).transpose();
            let found = found.map_err(|difference| differences.push(difference)).ok().flatten();
            let index = RpcIndex(data.rpcs.len());
            data.rpc_by_rust_type.extend(found.map(|own| (own.rust_type, index)));
            data.rpcs.push(RpcType {
                name,
                config: RpcConfig::new().direction(Direction::ToClients),
                stream: 0,
                rust_type: found.map_or(TypeId::of::<UnknownRpc>(), |own| own.rust_type),
                format,
                check: |_| Ok(()),
                check_finite: |_| Ok(()),
            });
        }
        Ok((protocol, differences))
    }
}

fn rust_types_by_name(game: &Protocol) -> HashMap<&str, TypeId> {
    let types = game.0.by_rust_type.iter();
    types.map(|(&rust_type, &index)| (game.schema_at(index).name(), rust_type)).collect()
}

/// The game's schema for a stored one, or else how the two differ. Only what gives a row its
/// meaning must be the same: the fields' names, order and encodings.
fn matching_schema<'a>(stored: &Schema, game: &'a Protocol) -> Result<&'a Schema, String> {
    let name = stored.name();
    let own = game.schema(name).ok_or_else(|| format!("the type `{name}` is not in the game"))?;
    let find = |schema: &Schema, field: &Field| schema.find(field.name()).ok();
    if let Some(field) = own.fields().iter().find(|field| find(stored, field).is_none()) {
        return Err(format!("`{name}.{}` is not in the capture", field.name()));
    }
    if let Some(field) = stored.fields().iter().find(|field| find(own, field).is_none()) {
        return Err(format!("`{name}.{}` is not in the game", field.name()));
    }
    for (old, new) in stored.fields().iter().zip(own.fields()) {
        if old.name() != new.name() {
            return Err(format!("`{name}.{}` has moved among its type's fields", old.name()));
        }
        if !can_read(new.encodings(), old.encodings()) {
            let subject = format!("{name}.{}", old.name());
            return Err(describe_change(&subject, &old.to_string(), &new.to_string()));
        }
    }
    Ok(own)
}

/// Whether values that were written with the `stored` encodings can be read with the game's `own`.
fn can_read(own: &[Encoding], stored: &[Encoding]) -> bool {
    own.len() == stored.len()
        && own.iter().zip(stored).all(|pair| match pair {
            (Encoding::Items(own), Encoding::Items(stored)) => Layout::text_reads(own, stored),
            (own, stored) => own == stored,
        })
}

/// The game's RPC for a stored one, or else how the two differ.
fn matching_rpc<'a>(name: &str, format: &str, game: &'a Protocol) -> Result<&'a RpcType, String> {
    match game.rpcs().iter().find(|own| own.name == name) {
        None => Err(format!("the RPC `{name}` is not in the game")),
        Some(own) if !Layout::text_reads(&own.format, format) => {
            Err(describe_change(name, format, &own.format))
        }
        Some(own) => Ok(own),
    }
}

fn describe_change(subject: &str, old: &str, new: &str) -> String {
    format!("`{subject}` is [{old}] in the capture, but [{new}] in the game")
        .replace(char::is_control, " ")
}
