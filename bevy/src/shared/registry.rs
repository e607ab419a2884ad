//! Collects what a game registers, and builds the protocol from that.

use bevy::prelude::*;
use tickwire::{Protocol, ProtocolBuilder, SchemaError};

use super::{kind::Kinds, row::EntityRow};

type Part = Box<dyn Fn(&World, ProtocolBuilder) -> ProtocolBuilder + Send + Sync>;

#[derive(Resource, Default)]
pub(crate) struct Registry {
    parts: Vec<Part>,
    /// It is built when it is first needed.
    protocol: Option<Protocol>,
}

/// The registry, for adding to.
///
/// # Panics
/// If the protocol has been built, since the other end would never hear of the addition.
pub(crate) fn open_registry(app: &mut App) -> Mut<'_, Registry> {
    let registry = app.world_mut().get_resource_or_init::<Registry>();
    assert!(registry.protocol.is_none(), "register everything before the app serves or connects");
    registry
}

impl Registry {
    /// Adds something to the protocol, once all has been registered.
    pub fn add(
        &mut self,
        part: impl Fn(&World, ProtocolBuilder) -> ProtocolBuilder + Send + Sync + 'static,
    ) {
        self.parts.push(Box::new(part));
    }
}

/// The protocol of all that the app has registered, at the rate of `Time<Fixed>`. Nothing can be registered afterwards.
///
/// A game needs it only for tickwire's own tools, as to save its description.
pub fn protocol(world: &mut World) -> Result<Protocol, SchemaError> {
    let registry = world.resource::<Registry>();
    if let Some(protocol) = &registry.protocol {
        return Ok(protocol.clone());
    }
    let tick_rate = world.resource::<Time<Fixed>>().timestep().as_secs_f64().recip();
    let builder = Protocol::builder().tick_rate(tick_rate).actor::<EntityRow>();
    let builder =
        world.resource::<Kinds>().iter().fold(builder, |builder, kind| kind.register(builder));
    let protocol =
        registry.parts.iter().fold(builder, |builder, part| part(world, builder)).build()?;
    Ok(world.resource_mut::<Registry>().protocol.insert(protocol).clone())
}
