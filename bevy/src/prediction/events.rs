//! The events that a step reports of a body, such as a shot or a touch.

use std::{any::TypeId, sync::Arc};

use bevy::prelude::*;
use tickwire::{
    Wire,
    codec::{Layout, decode, encode},
    movement::{EventStage, rollback::PlayerView},
};

use crate::{
    messages::rule::{MessageRule, Payload},
    shared::actors::Actors,
};

/// An event of the [`Simulation`](crate::Simulation) schedule, for the game's rules. Only the server triggers it.
#[derive(EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct Reported<E: Payload> {
    /// The body that it was reported of, which the same step may have despawned.
    pub entity: Entity,
    /// What happened.
    pub event: E,
    /// What the body's player was seeing, for [`Rewind`](crate::Rewind).
    pub view: ShooterView,
}

/// What a player was seeing when it made an input.
#[derive(Clone, Debug)]
pub struct ShooterView(pub(super) Option<PlayerView>);

/// An event of the [`Simulation`](crate::Simulation) schedule, for sounds and effects. An app with a player triggers it.
///
/// Each event is `Predicted` once, however often it is replayed, and later `Confirmed` or `Cancelled`. A client gets
/// those of the bodies that it predicts.
#[derive(EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct PredictedEvent<E: Payload> {
    /// The body that it was reported of, which the same step may have despawned.
    pub entity: Entity,
    /// What happened.
    pub event: E,
    /// What has become of it.
    pub stage: EventStage,
}

/// An event of any type, as a rollback carries it.
#[derive(Wire, Clone, PartialEq)]
pub(crate) struct PackedEvent {
    /// Its type's place among the [`EventTypes`].
    #[wire(varint)]
    index: u32,
    bytes: Vec<u8>,
}

/// How an event reaches the game.
pub(super) enum Delivery {
    Reported(ShooterView),
    Predicted(EventStage),
}

/// The registered types of event, in the order of their names.
#[derive(Resource, Clone, Default)]
pub(super) struct EventTypes(Vec<Arc<EventType>>);

struct EventType {
    name: String,
    layout: Layout,
    rust_type: TypeId,
    pack: Box<dyn Fn(&dyn std::any::Any, &Actors) -> Result<Vec<u8>> + Send + Sync>,
    trigger: Box<dyn Fn(&mut World, Entity, &[u8], Delivery) + Send + Sync>,
}

impl EventTypes {
    /// # Panics
    /// If one of that name has been added.
    pub fn add<E: Payload, W: Wire + 'static>(&mut self, rule: MessageRule<E, W>) {
        let (name, rule) = (ShortName::of::<E>().to_string(), Arc::new(rule));
        let Err(index) = self.0.binary_search_by(|other| other.name.cmp(&name)) else {
            panic!("there is an event called {name} already");
        };
        let for_packing = Arc::clone(&rule);
        let pack = move |event: &dyn std::any::Any, actors: &Actors| {
            let mut event = event.downcast_ref::<E>().expect("it was found by its type").clone();
            for_packing.map(&mut event, |entity| actors.outgoing(entity));
            Ok(encode(&(for_packing.to_wire)(event))?)
        };
        let trigger = move |world: &mut World, entity, bytes: &[u8], delivery| {
            let Ok(mut event) = decode(bytes).map(rule.from_wire) else { return };
            rule.map(&mut event, |entity| world.resource::<Actors>().incoming(entity));
            match delivery {
                Delivery::Reported(view) => world.trigger(Reported { entity, event, view }),
                Delivery::Predicted(stage) => {
                    world.trigger(PredictedEvent { entity, event, stage })
                }
            }
            world.flush();
        };
        let (layout, rust_type) = (Layout::of::<W>(), TypeId::of::<E>());
        self.0.insert(
            index,
            Arc::new(EventType {
                name,
                layout,
                rust_type,
                pack: Box::new(pack),
                trigger: Box::new(trigger),
            }),
        );
    }

    /// The name and the layout of each, which both ends must agree on.
    pub fn layouts(&self) -> impl Iterator<Item = (&str, &Layout)> {
        self.0.iter().map(|it| (it.name.as_str(), &it.layout))
    }

    pub fn pack<E: Payload>(&self, event: &E, actors: &Actors) -> Result<PackedEvent> {
        let index = self.0.iter().position(|it| it.rust_type == TypeId::of::<E>());
        let index = index.ok_or("it has not been registered with `add_simulation_event`")?;
        Ok(PackedEvent { index: index as u32, bytes: (self.0[index].pack)(event, actors)? })
    }
}

/// Triggers an event on a body's entity.
pub(super) fn trigger(world: &mut World, entity: Entity, event: &PackedEvent, delivery: Delivery) {
    if let Some(found) = world.resource::<EventTypes>().0.get(event.index as usize).cloned() {
        (found.trigger)(world, entity, &event.bytes, delivery);
    }
}
