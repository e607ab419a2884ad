//! Who may join, and what becomes of a player who goes.

use anyhow::Result;
use tickwire::{codec::decode, prelude::*};

use super::world::World;
use crate::{
    arena::game::rpcs::{Login, MATCH_IS_OVER},
    trace::printable,
};

pub struct Logins {
    password: String,
}

impl Logins {
    pub fn new(password: String) -> Self {
        Self { password }
    }

    /// Handles a client's arrival or departure. Returns a line for the log.
    pub fn handle_event(
        &self,
        event: ServerEvent,
        world: &mut World,
        server: &mut Server,
    ) -> Result<Option<String>> {
        Ok(match event {
            ServerEvent::JoinRequested { client, login, mismatch, resumed, .. } => {
                let name = match self.check(&login, resumed, world) {
                    Ok(name) => name,
                    Err(reason) => {
                        server.refuse(client, reason)?;
                        return Ok(Some(format!("refused a login: {reason}")));
                    }
                };
                if !server.accept(client)? {
                    return Ok(mismatch.map(|mismatch| {
                        let mismatch = mismatch.to_string().replace(char::is_control, "?");
                        format!("refused {}: {mismatch}", printable(&name))
                    }));
                }
                let is_new = world.players.name_of(client).is_none();
                if is_new {
                    world.add_player(client, name);
                } else {
                    world.counts.returns += 1;
                }
                let verb = if is_new { "joined" } else { "came back" };
                world.players.name_of(client).map(|name| format!("{name} {verb}"))
            }
            ServerEvent::Suspended { client, reason, .. } => {
                world.players.name_of(client).map(|name| format!("{name} dropped out: {reason}"))
            }
            ServerEvent::Disconnected { client, .. } => {
                let name = world.players.name_of(client);
                world.remove_player(client, server)?;
                name.map(|name| format!("{name} left"))
            }
            _ => None,
        })
    }

    /// The player's name, or the reason to refuse it.
    fn check(&self, login: &[u8], is_back: bool, world: &World) -> Result<String, &'static str> {
        let login = decode::<Login>(login).map_err(|_| "that is not an arena's login")?;
        if login.password != self.password {
            Err("wrong password")
        } else if world.is_over() && !is_back {
            Err(MATCH_IS_OVER)
        } else {
            Ok(login.name)
        }
    }
}
