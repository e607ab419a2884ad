//! Which player has which car. A bot drives a player's car while that is away or cut off.

use std::collections::BTreeMap;

use soccer::{Host, Kind, Piece};
use soccer_web::Driver;
use tickwire::{movement::MoveError, prelude::*};

#[derive(Default)]
pub struct Drivers(BTreeMap<ClientId, (Actor<Driver>, Actor<Piece>)>);

impl Drivers {
    pub fn on_event(
        &mut self,
        event: &ServerEvent,
        server: &mut Server,
        host: &Host,
    ) -> Result<(), MoveError> {
        match event {
            ServerEvent::JoinRequested { client, login, .. } => {
                self.admit(*client, login, server, host)?
            }
            ServerEvent::Suspended { client, reason, .. } => {
                println!("{client} was cut off: {reason}")
            }
            ServerEvent::Disconnected { client, reason, .. } => {
                println!("{client} has gone: {reason}");
                self.0.remove(client).iter().try_for_each(|&(driver, _)| server.despawn(driver))?;
            }
            _ => {}
        }
        Ok(())
    }

    /// Seats each player that is there, and gives the others' cars to their bots.
    pub fn update(&self, server: &mut Server, host: &mut Host) -> Result<(), MoveError> {
        for (&client, &(driver, car)) in &self.0 {
            let is_away = !server.is_receiving(client) || server.is_away(client);
            server.get_mut(driver)?.is_away = is_away;
            if is_away {
                host.unseat(server, client)?;
            } else if host.bodies.seat_of(client).is_none() {
                host.bodies.possess(server, client, car)?;
            }
        }
        Ok(())
    }

    /// The login is the player's name.
    fn admit(
        &mut self,
        client: ClientId,
        login: &[u8],
        server: &mut Server,
        host: &Host,
    ) -> Result<(), MoveError> {
        let kept = self.0.get(&client).copied();
        let is_usable =
            |car| kept.map_or_else(|| self.0.values().all(|it| it.1 != car), |it| it.1 == car);
        let found = host.bodies.bodies().find_map(|car| match server.get(car).ok()?.kind {
            Kind::Car { number } if is_usable(car) => Some((car, number)),
            _ => None,
        });
        let Some((car, number)) = found else {
            return Ok(server.refuse(client, "every car is taken")?);
        };
        if !server.accept(client)? {
            return Ok(());
        }

        let typed = String::from_utf8_lossy(login);
        let name = match typed.trim() {
            "" => format!("Player {}", number + 1),
            typed => typed.chars().filter(|c| !c.is_control()).take(24).collect(),
        };
        println!(
            "{client} has {} car {number} as {name:?}",
            if kept.is_some() { "resumed" } else { "taken" }
        );
        kept.iter().try_for_each(|&(old, _)| server.despawn(old))?;
        self.0.insert(client, (server.spawn(Driver { car: number, name, is_away: true })?, car));
        Ok(())
    }
}
