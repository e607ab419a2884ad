//! A player's gear as subobjects, and tickwire's RPCs.

use anyhow::{Context, Result, bail};
use tickwire::{Direction, Error, ProtocolBuilder, State, prelude::*};

use crate::gameplay::{Action, Elimination, Gear, Hit, Input, Rpc, Shield, Shot, Weapon};

pub fn register(protocol: ProtocolBuilder) -> ProtocolBuilder {
    let unreliable = |direction| RpcConfig::new().direction(direction).unreliable();
    protocol
        .actor::<Weapon>()
        .actor::<Shield>()
        .rpc_with::<Input>(unreliable(Direction::ToServer))
        .rpc::<Action>(Direction::ToServer)
        .rpc_with::<Shot>(unreliable(Direction::ToClients))
        .rpc::<Hit>(Direction::ToClients)
        .rpc::<Elimination>(Direction::ToClients)
}

pub fn set_gear(server: &mut Server, player: NetId, gear: &Gear) -> Result<(), Error> {
    set_subobject(server, player, gear.weapon)?;
    set_subobject(server, player, gear.shield)
}

fn set_subobject<T: State>(server: &mut Server, player: NetId, new: T) -> Result<(), Error> {
    match server.subobject::<T>(player) {
        Ok(subobject) => server.set(subobject, &new),
        Err(_) => server.add_subobject(player, new).map(drop),
    }
}

pub fn gear(client: &Client, actor: NetId) -> Option<Gear> {
    Some(Gear { weapon: subobject(client, actor)?, shield: subobject(client, actor)? })
}

fn subobject<T: State>(client: &Client, actor: NetId) -> Option<T> {
    client.subobject::<T>(actor).and_then(|subobject| client.get(subobject)).ok()
}

pub fn send_to_clients(server: &mut Server, player: NetId, rpc: Rpc) -> Result<()> {
    Ok(match rpc {
        Rpc::Shot(shot) => server.multicast(player, &shot),
        Rpc::Hit(hit) => server.call_owner(player, &hit),
        Rpc::Elimination(elimination) => server.broadcast(&elimination),
        Rpc::Input(_) | Rpc::Action(_) => bail!("only a client sends {rpc:?}"),
    }?)
}

pub fn send_to_server(client: &mut Client, rpc: Rpc) -> Result<()> {
    Ok(match rpc {
        Rpc::Input(input) => client.send(&input),
        Rpc::Action(action) => client.send(&action),
        _ => bail!("only the server sends {rpc:?}"),
    }?)
}

pub fn read(rpc: &tickwire::Rpc) -> Result<Rpc> {
    (rpc.read().map(Rpc::Input))
        .or_else(|| rpc.read().map(Rpc::Action))
        .or_else(|| rpc.read().map(Rpc::Shot))
        .or_else(|| rpc.read().map(Rpc::Hit))
        .or_else(|| rpc.read().map(Rpc::Elimination))
        .context("an RPC is of no known type")
}
