//! [`MessageRule`]: how one type of message is sent.

use bevy::{ecs::entity::MapEntities, prelude::*};
use serde::{Serialize, de::DeserializeOwned};
use tickwire::{RpcConfig, Wire, codec::bevy::holds_entities};

use crate::shared::{actors::MapWith, rule::BySerde};

/// What a message can be: any such type, once it has a [`MessageRule`].
pub trait Payload: Clone + Send + Sync + 'static {}

impl<M: Clone + Send + Sync + 'static> Payload for M {}

/// How a message `M` is sent: as the wire type `W`, reliably or not, and with its entities mapped.
///
/// ```
/// # use bevy::{ecs::entity::MapEntities, prelude::*};
/// # use bevy_tickwire::prelude::*;
/// #[derive(Wire, MapEntities, Clone)]
/// struct Spark(#[entities] Entity);
///
/// App::new().add_server_message_with(MessageRule::<Spark>::new().map_entities().unreliable());
/// ```
#[must_use]
pub struct MessageRule<M, W = M> {
    pub(crate) to_wire: fn(M) -> W,
    pub(crate) from_wire: fn(W) -> M,
    map: Option<fn(&mut M, &mut dyn FnMut(Entity) -> Entity)>,
    pub(crate) config: RpcConfig,
}

impl<M: Payload> MessageRule<M> {
    /// For a message that derives `Wire`. It is reliable, and keeps its order with the other reliable ones.
    pub fn new() -> Self
    where
        M: Wire,
    {
        Self { to_wire: |it| it, from_wire: |it| it, map: None, config: RpcConfig::new() }
    }

    /// The same for a message that has serde's traits.
    pub fn serde() -> MessageRule<M, BySerde<M>>
    where
        M: Serialize + DeserializeOwned,
    {
        let config = RpcConfig::new().name(ShortName::of::<M>().to_string());
        MessageRule { to_wire: BySerde, from_wire: |it| it.0, map: None, config }
    }
}

impl<M: Payload + Wire> Default for MessageRule<M> {
    fn default() -> Self {
        Self::new()
    }
}

impl<M: Payload, W: Wire> MessageRule<M, W> {
    /// Maps the message's entities. A client gets it once it has them all. One that the receiver cannot have, such as
    /// one that is hidden from it, arrives as `Entity::PLACEHOLDER`.
    pub fn map_entities(self) -> Self
    where
        M: MapEntities,
    {
        Self { map: Some(|message, map| message.map_entities(&mut MapWith(map))), ..self }
    }

    /// Sends each message once. It may be lost, and waits for no earlier one.
    pub fn unreliable(self) -> Self {
        self.configure(RpcConfig::unreliable)
    }

    /// Changes any other setting, such as the message's name, its stream or its largest size.
    pub fn configure(self, change: impl FnOnce(RpcConfig) -> RpcConfig) -> Self {
        Self { config: change(self.config), ..self }
    }

    pub(crate) fn is_mapped(&self) -> bool {
        self.map.is_some()
    }

    pub(crate) fn map(&self, message: &mut M, mut map: impl FnMut(Entity) -> Entity) {
        self.map.inspect(|map_entities| map_entities(message, &mut map));
    }

    /// # Panics
    /// If the message holds entities that would not be mapped.
    pub(crate) fn check(&self) {
        assert!(
            self.is_mapped() || !holds_entities::<W>(),
            "{} holds an `Entity`: derive `MapEntities`, and register it with `MessageRule::new().map_entities()`",
            ShortName::of::<M>()
        );
    }
}
