//! The protocol of a capture, and what a game's own has in common with it.

use std::{any::TypeId, sync::Arc};

use tickwire_codec::{Layout, lanes::Encoding};

use super::{
    definition::{Schema, SchemaError},
    field::Field,
    protocol::{Protocol, TypeIndex},
    rpc::{Direction, RpcConfig, RpcIndex, RpcType},
    smoothing::Smoothing,
};

/// What a call is read as without the game's code.
struct Unknown;

/// What a capture says of its protocol. Both lists are in the order of their names.
pub(crate) struct Recorded {
    pub tick_rate: f64,
    pub smoothing: Smoothing,
    pub schemas: Vec<Schema>,
    /// Each call's name and format.
    pub calls: Vec<(String, String)>,
}

impl Recorded {
    /// A protocol that numbers types and calls as the capture does, and reads those that `game` still has
    /// as the game's. The list has a sentence for each of the others.
    pub fn into_protocol(
        self,
        game: Option<&Protocol>,
    ) -> Result<(Protocol, Vec<String>), SchemaError> {
        let smoothing = game.map_or(self.smoothing, |game| game.0.smoothing);
        let mut builder = Protocol::builder().tick_rate(self.tick_rate).smoothing(smoothing);
        let (mut differences, mut same) = (Vec::new(), foldhash::HashMap::default());
        for (index, stored) in (0..).map(TypeIndex).zip(&self.schemas) {
            let found = game.map(|game| counterpart(stored, game)).transpose();
            let found = found.map_err(|difference| differences.push(difference)).ok().flatten();
            same.extend(found.map(|own| (own.name(), index)));
            builder = builder.schema(found.unwrap_or(stored));
        }
        let mut protocol = builder.build()?;
        let agreement = Arc::get_mut(&mut protocol.0).expect("it was just built");
        for (game, (&rust_type, &index)) in
            game.iter().flat_map(|game| std::iter::repeat(game).zip(&game.0.by_rust_type))
        {
            let found = same.get(game.schema_at(index).name());
            agreement.by_rust_type.extend(found.map(|&index| (rust_type, index)));
        }
        for (name, format) in self.calls {
            let found = game.map(|game| call_counterpart(&name, &format, game)).transpose();
            let found = found.map_err(|difference| differences.push(difference)).ok().flatten();
            let index = RpcIndex(agreement.rpcs.len());
            agreement.rpc_by_rust_type.extend(found.map(|own| (own.rust_type, index)));
            agreement.rpcs.push(RpcType {
                name,
                config: RpcConfig::new().direction(Direction::ToClients),
                stream: 0,
                rust_type: found.map_or(TypeId::of::<Unknown>(), |own| own.rust_type),
                format,
                check: |_| Ok(()),
                check_finite: |_| Ok(()),
            });
        }
        Ok((protocol, differences))
    }
}

impl Protocol {
    pub(crate) fn default_smoothing(&self) -> &Smoothing {
        &self.0.smoothing
    }
}

/// Only what gives a row its meaning must be the same: the fields' names, order and encodings.
fn counterpart<'a>(stored: &Schema, game: &'a Protocol) -> Result<&'a Schema, String> {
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
        if !reads(new.encodings(), old.encodings()) {
            let subject = format!("{name}.{}", old.name());
            return Err(changed(&subject, &old.to_string(), &new.to_string()));
        }
    }
    Ok(own)
}

fn reads(own: &[Encoding], stored: &[Encoding]) -> bool {
    own.len() == stored.len()
        && own.iter().zip(stored).all(|pair| match pair {
            (Encoding::Items(own), Encoding::Items(stored)) => Layout::text_reads(own, stored),
            (own, stored) => own == stored,
        })
}

fn call_counterpart<'a>(
    name: &str,
    format: &str,
    game: &'a Protocol,
) -> Result<&'a RpcType, String> {
    match game.rpcs().iter().find(|own| own.name == name) {
        None => Err(format!("the call `{name}` is not in the game")),
        Some(own) if !Layout::text_reads(&own.format, format) => {
            Err(changed(name, format, &own.format))
        }
        Some(own) => Ok(own),
    }
}

fn changed(subject: &str, old: &str, new: &str) -> String {
    format!("`{subject}` is [{old}] in the capture, but [{new}] in the game")
        .replace(char::is_control, " ")
}
