//! Writes and reads a player's components, and sends RPCs as messages.

use std::collections::VecDeque;

use anyhow::{Result, bail};
use naia_client::Client;
use naia_server::{Server, UserKey};
use naia_shared::{
    Channel, ChannelDirection, ChannelMode, Message, Protocol, ReliableSettings, WorldRefType,
};

use super::{
    gear::{ShieldComponent, WeaponComponent},
    model::{NewEntity, set_if_changed},
    world::{Entity, World},
};
use crate::gameplay::{Action, Elimination, Gear, Hit, Input, Rpc, Shield, Shot, Weapon};

#[derive(Channel)]
pub struct Reliable;

#[derive(Channel)]
pub struct Unreliable;

/// Defines a message with the fields of each RPC, and the conversions between the two.
macro_rules! messages {
    ($($message:ident for $rpc:ident { $($field:ident: $type:ty),* })*) => {$(
        #[derive(Message)]
        pub struct $message { $($field: $type),* }

        impl From<$rpc> for $message {
            fn from($rpc { $($field),* }: $rpc) -> Self {
                Self { $($field),* }
            }
        }

        impl From<$message> for Rpc {
            fn from($message { $($field),* }: $message) -> Self {
                $rpc { $($field),* }.into()
            }
        }
    )*};
}

messages! {
    InputMessage for Input { sequence: u16, yaw: u16, pitch: u16, buttons: u8 }
    ActionMessage for Action { kind: u8, target: u32 }
    ShotMessage for Shot { shooter: u16, weapon: u8, yaw: u16 }
    HitMessage for Hit { victim: u16, damage: u8 }
    EliminationMessage for Elimination { winner: u16, loser: u16, weapon: u8 }
}

pub fn register(protocol: &mut Protocol) {
    let ordered = ChannelMode::OrderedReliable(ReliableSettings::default());
    protocol
        .add_component::<WeaponComponent>()
        .add_component::<ShieldComponent>()
        .add_channel::<Reliable>(ChannelDirection::Bidirectional, ordered)
        .add_channel::<Unreliable>(
            ChannelDirection::Bidirectional,
            ChannelMode::UnorderedUnreliable,
        )
        .add_message::<InputMessage>()
        .add_message::<ActionMessage>()
        .add_message::<ShotMessage>()
        .add_message::<HitMessage>()
        .add_message::<EliminationMessage>();
}

pub fn set_gear(mut player: NewEntity, &Gear { weapon, shield }: &Gear) {
    if !player.has_component::<WeaponComponent>() {
        player.insert_component(WeaponComponent::new_complete(weapon.kind, weapon.ammo));
        player.insert_component(ShieldComponent::new_complete(shield.charge));
    }
    if let Some(mut component) = player.component::<WeaponComponent>() {
        set_if_changed(&mut component.model, weapon.kind);
        set_if_changed(&mut component.ammo, weapon.ammo);
    }
    if let Some(mut component) = player.component::<ShieldComponent>() {
        set_if_changed(&mut component.charge, shield.charge);
    }
}

pub fn gear(world: &World, entity: Entity) -> Option<Gear> {
    let weapon = world.component::<WeaponComponent>(&entity)?;
    let shield = world.component::<ShieldComponent>(&entity)?;
    Some(Gear {
        weapon: Weapon { kind: *weapon.model, ammo: *weapon.ammo },
        shield: Shield { charge: *shield.charge },
    })
}

pub fn send_to_clients(
    server: &mut Server<Entity>,
    mut users: impl Iterator<Item = UserKey>,
    rpc: Rpc,
) -> Result<()> {
    match rpc {
        Rpc::Shot(shot) => users.try_for_each(|user| {
            server.send_message::<Unreliable, ShotMessage>(&user, &shot.into())
        })?,
        Rpc::Hit(hit) => users
            .try_for_each(|user| server.send_message::<Reliable, HitMessage>(&user, &hit.into()))?,
        Rpc::Elimination(it) => {
            server.broadcast_message::<Reliable, EliminationMessage>(&it.into())
        }
        Rpc::Input(_) | Rpc::Action(_) => bail!("only a client sends {rpc:?}"),
    }
    Ok(())
}

pub fn send_to_server(client: &mut Client<Entity>, rpc: Rpc) -> Result<()> {
    Ok(match rpc {
        Rpc::Input(input) => client.send_message::<Unreliable, InputMessage>(&input.into()),
        Rpc::Action(action) => client.send_message::<Reliable, ActionMessage>(&action.into()),
        _ => bail!("only the server sends {rpc:?}"),
    }?)
}

pub fn read_from_clients(
    events: &mut naia_server::Events<Entity>,
    rpcs: &mut VecDeque<(UserKey, Rpc)>,
) {
    use naia_server::MessageEvent;
    let inputs = events.read::<MessageEvent<Unreliable, InputMessage>>();
    rpcs.extend(inputs.map(|(user, input)| (user, input.into())));
    let actions = events.read::<MessageEvent<Reliable, ActionMessage>>();
    rpcs.extend(actions.map(|(user, action)| (user, action.into())));
}

pub fn read_from_server(events: &mut naia_client::Events<Entity>, rpcs: &mut VecDeque<Rpc>) {
    use naia_client::MessageEvent;
    rpcs.extend(events.read::<MessageEvent<Unreliable, ShotMessage>>().map(Rpc::from));
    rpcs.extend(events.read::<MessageEvent<Reliable, HitMessage>>().map(Rpc::from));
    rpcs.extend(events.read::<MessageEvent<Reliable, EliminationMessage>>().map(Rpc::from));
}
