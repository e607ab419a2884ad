//! The server's side of a match: the pieces, who drives which car, and the score.

use tickwire::{
    OwnerLeft,
    movement::{
        MoveError,
        rollback::{BodyEvent, RollbackServer},
    },
    prelude::*,
};

use crate::{
    bot::Bot,
    physics::Physics,
    piece::{Kind, Piece, Team},
    protocol::{Score, rollback},
    rules::{COUNTDOWN, Event, Soccer},
};

/// The cars in a usual match.
pub const CARS: u8 = 6;

/// Runs a match on a server. A bot drives each car that no client has.
pub struct Host {
    /// The cars and the ball, with their seats.
    pub bodies: RollbackServer<Soccer>,
    /// The world in which they are stepped.
    pub physics: Physics,
    /// The score.
    pub score: Actor<Score>,
    cars: Vec<(Actor<Piece>, Bot)>,
}

impl Host {
    /// Spawns the ball and so many cars, and starts the countdown. The pitch has places for 18 cars.
    pub fn new(server: &mut Server, cars: u8, seed: u64) -> Result<Self, MoveError> {
        let mut bodies = RollbackServer::new(&rollback(), server.protocol())?;
        let kick_off = server.next_tick().get() + COUNTDOWN;
        bodies.spawn(server, Piece::at_kick_off(Kind::Ball { kick_off }))?;

        let mut seeds = fastrand::Rng::with_seed(seed);
        let spawn_car = |number| {
            let car = bodies.spawn(server, Piece::at_kick_off(Kind::Car { number }))?;
            server.configure(car, |config| config.when_owner_leaves(OwnerLeft::Reclaim))?;
            Ok((car, Bot::new(seeds.u64(..))))
        };
        let cars = (0..cars).map(spawn_car).collect::<Result<_, MoveError>>()?;
        Ok(Self { bodies, physics: Physics::new(), cars, score: server.spawn(Score::default())? })
    }

    /// Gives a client a car, unless it has one, and returns that. If all are taken, the client watches.
    pub fn seat(
        &mut self,
        server: &mut Server,
        client: ClientId,
    ) -> Result<Option<Actor<Piece>>, MoveError> {
        if let Some(seat) = self.bodies.seat_of(client) {
            return Ok(Some(seat.actor.into()));
        }
        let free =
            self.cars.iter().map(|&(car, _)| car).find(|&car| self.bodies.client_in(car).is_none());
        free.map(|car| self.bodies.possess(server, client, car).map(|()| car)).transpose()
    }

    /// Gives a client's car back to its bot. That happens by itself when a client leaves.
    pub fn unseat(&mut self, server: &mut Server, client: ClientId) -> Result<(), MoveError> {
        self.bodies.release(server, client)
    }

    /// Plays one tick, and returns what happened in it. Call it before each `Server::tick`.
    pub fn update(
        &mut self,
        now: Time,
        server: &mut Server,
    ) -> Result<Vec<BodyEvent<Soccer>>, MoveError> {
        let pieces = self.bodies.bodies().map(|body| server.get(body).copied());
        let pieces = pieces.collect::<Result<Vec<_>, _>>()?;
        for (car, bot) in &mut self.cars {
            if self.bodies.client_in(*car).is_none() {
                self.bodies.set_input(server, *car, bot.drive(server.get(*car)?, &pieces))?;
            }
        }
        self.bodies.update(now, server, &self.physics)?;

        let events: Vec<_> = std::iter::from_fn(|| self.bodies.poll_event()).collect();
        for event in &events {
            match event.event {
                Event::Goal(Team::Blue) => server.get_mut(self.score)?.blue += 1,
                Event::Goal(Team::Orange) => server.get_mut(self.score)?.orange += 1,
                Event::Touch | Event::Bump => {}
            }
        }
        Ok(events)
    }
}
