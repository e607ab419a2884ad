//! A player's gear as components, and RPCs as events.

use std::collections::VecDeque;

use anyhow::{Result, bail};
use bevy::prelude::*;
use bevy_replicon::prelude::*;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::gameplay::{Action, Elimination, Gear, Hit, Input, Rpc, Shield, Shot, Weapon};

#[derive(Component, Serialize, Deserialize, PartialEq)]
struct Equipped<T>(T);

#[derive(Event, Serialize, Deserialize)]
struct RpcEvent<T>(T);

/// The RPCs that the observers have seen; on the server, each with its client's entity.
#[derive(Resource, Default)]
struct Received(VecDeque<(Option<Entity>, Rpc)>);

trait Payload: Serialize + DeserializeOwned + Into<Rpc> + Copy + Send + Sync + 'static {}

impl<T: Serialize + DeserializeOwned + Into<Rpc> + Copy + Send + Sync + 'static> Payload for T {}

pub fn register(app: &mut App) {
    app.init_resource::<Received>().replicate::<Equipped<Weapon>>().replicate::<Equipped<Shield>>();
    add_client_event::<Input>(app, Channel::Unreliable);
    add_client_event::<Action>(app, Channel::Ordered);
    add_server_event::<Shot>(app, Channel::Unreliable);
    add_server_event::<Hit>(app, Channel::Ordered);
    add_server_event::<Elimination>(app, Channel::Ordered);
}

fn add_client_event<T: Payload>(app: &mut App, channel: Channel) {
    app.add_client_event::<RpcEvent<T>>(channel).add_observer(
        |event: On<FromClient<RpcEvent<T>>>, mut received: ResMut<Received>| {
            received.0.push_back((event.client_id.entity(), event.message.0.into()));
        },
    );
}

fn add_server_event<T: Payload>(app: &mut App, channel: Channel) {
    app.add_server_event::<RpcEvent<T>>(channel).add_observer(
        |event: On<RpcEvent<T>>, mut received: ResMut<Received>| {
            received.0.push_back((None, event.0.into()));
        },
    );
}

pub fn set_gear(mut player: EntityWorldMut, gear: &Gear) {
    set_component(&mut player, gear.weapon);
    set_component(&mut player, gear.shield);
}

fn set_component<T: PartialEq + Send + Sync + 'static>(player: &mut EntityWorldMut, new: T) {
    match player.get_mut::<Equipped<T>>() {
        Some(mut component) => _ = component.set_if_neq(Equipped(new)),
        None => _ = player.insert(Equipped(new)),
    }
}

pub fn gear(entity: EntityRef) -> Option<Gear> {
    let weapon = entity.get::<Equipped<Weapon>>()?.0;
    Some(Gear { weapon, shield: entity.get::<Equipped<Shield>>()?.0 })
}

pub fn send_to_clients(world: &mut World, targets: SendTargets, rpc: Rpc) -> Result<()> {
    match rpc {
        Rpc::Shot(it) => world.server_trigger(ToClients { targets, message: RpcEvent(it) }),
        Rpc::Hit(it) => world.server_trigger(ToClients { targets, message: RpcEvent(it) }),
        Rpc::Elimination(it) => world.server_trigger(ToClients { targets, message: RpcEvent(it) }),
        Rpc::Input(_) | Rpc::Action(_) => bail!("only a client sends {rpc:?}"),
    }
    Ok(())
}

pub fn send_to_server(world: &mut World, rpc: Rpc) -> Result<()> {
    match rpc {
        Rpc::Input(input) => world.client_trigger(RpcEvent(input)),
        Rpc::Action(action) => world.client_trigger(RpcEvent(action)),
        _ => bail!("only the server sends {rpc:?}"),
    }
    Ok(())
}

pub fn poll_rpc(world: &mut World) -> Option<(Option<Entity>, Rpc)> {
    world.get_resource_mut::<Received>()?.0.pop_front()
}
