//! Who sits where.

use tickwire_replication::{ClientId, Owner, Server, Tick};

use super::{
    RollbackServer,
    event::{BodyEvent, PlayerView},
    occupant::Occupant,
};
use crate::{
    error::MoveError,
    rollback::{seat::Seat, simulation::SharedSimulation, stepper::StepOutcome},
};

/// Possession.
impl<S: SharedSimulation> RollbackServer<S> {
    /// Puts a client in a seat, and takes it out of the one that it had. An actor stands for its
    /// driver's seat. A viewer that followed the old body follows the new one.
    ///
    /// The driver becomes the actor's owner, and the actor is autonomous. So it is despawned when the
    /// driver leaves for good, unless its `when_owner_leaves` says otherwise.
    pub fn possess(
        &mut self,
        server: &mut Server,
        client: ClientId,
        seat: impl Into<Seat>,
    ) -> Result<(), MoveError> {
        let seat = seat.into();
        self.vacate_lost_seats(server)?;
        self.check_is_free(server, seat, Some(client))?;
        let old = self.last_bodies.get(&client).copied();
        server.retarget_viewers(client, old.unwrap_or(seat.actor), seat.actor)?;
        self.release(server, client)?;
        if seat.number == 0 {
            server.configure(seat.actor, |config| config.owner(client).autonomous(true))?;
        }
        let input = self.stepper.hands_off.clone();
        self.seats
            .insert(seat, Occupant { client: Some(client), input, is_set: false, frame: None });
        self.last_bodies.insert(client, seat.actor);
        Ok(())
    }

    /// Takes a client out of its seat, if it has one. It then predicts nothing, as a spectator.
    pub fn release(&mut self, server: &mut Server, client: ClientId) -> Result<(), MoveError> {
        let Some(seat) = self.seat_of(client) else { return Ok(()) };
        self.seats.remove(&seat);
        if seat.number == 0 && server.owner_of(seat.actor) == Ok(Some(client)) {
            server.configure(seat.actor, |config| config.owner(Owner::Server).autonomous(false))?;
        }
        Ok(())
    }

    /// The seat that a client has.
    pub fn seat_of(&self, client: ClientId) -> Option<Seat> {
        self.seats.iter().find(|(_, it)| it.client == Some(client)).map(|(&seat, _)| seat)
    }

    /// The client in a seat.
    pub fn client_in(&self, seat: impl Into<Seat>) -> Option<ClientId> {
        self.seats.get(&seat.into())?.client
    }

    /// Gives a seat that no client has the input of the next tick, for an AI or a listen server's own
    /// player. What is [held](SharedSimulation::held) of it stays until it is set again. `None` empties
    /// the seat.
    pub fn set_input(
        &mut self,
        server: &Server,
        seat: impl Into<Seat>,
        input: impl Into<Option<S::Input>>,
    ) -> Result<(), MoveError> {
        let seat = seat.into();
        self.check_is_free(server, seat, None)?;
        match input
            .into()
            .map(|it| self.stepper.prepare(&it))
            .transpose()
            .map_err(MoveError::Input)?
        {
            Some(input) => {
                self.seats.insert(seat, Occupant { client: None, input, is_set: true, frame: None })
            }
            None => self.seats.remove(&seat),
        };
        Ok(())
    }

    /// Fails unless the seat is a body's, and no client but `allowed` has it.
    fn check_is_free(
        &self,
        server: &Server,
        seat: Seat,
        allowed: Option<ClientId>,
    ) -> Result<(), MoveError> {
        if !(self.bodies.contains_key(&seat.actor) && server.contains(seat.actor)) {
            return Err(MoveError::NotABody(seat.actor));
        }
        let other = self.client_in(seat).filter(|&client| Some(client) != allowed);
        other.map_or(Ok(()), |other| Err(MoveError::SeatTaken(seat.actor, seat.number, other)))
    }

    /// Empties the seats of bodies that are gone, of clients that are, and of drivers whose bodies the
    /// game has given to another owner.
    pub(super) fn vacate_lost_seats(&mut self, server: &mut Server) -> Result<(), MoveError> {
        self.last_bodies.retain(|&client, _| server.has_client(client));
        let mut disowned = Vec::new();
        self.seats.retain(|seat, Occupant { client, .. }| match server.owner_of(seat.actor) {
            Err(_) => false,
            Ok(owner) if seat.number == 0 && client.is_some() && owner != *client => {
                disowned.push(seat.actor);
                false
            }
            Ok(_) => client.is_none_or(|client| server.has_client(client)),
        });
        for actor in disowned {
            server.configure(actor, |config| config.autonomous(false))?;
        }
        Ok(())
    }

    /// Gives the game a step's events, each with what the players in its body were drawing.
    pub(super) fn queue_events(&mut self, outcome: &StepOutcome<S::Event>, tick: Tick) {
        for (_, actor, event) in &outcome.events {
            let Some(actor) = *actor else { continue };
            let seats = self.seats.range(Seat::new(actor, 0)..=Seat::new(actor, u8::MAX));
            let views = seats.filter_map(|(seat, &Occupant { client, frame, .. })| {
                let predicted = self.predicted_by(client?).to_vec();
                Some(PlayerView { seat: seat.number, client: client?, frame, predicted })
            });
            let views = views.collect();
            self.events.push(BodyEvent { event: event.clone(), actor, tick, views });
        }
    }
}
