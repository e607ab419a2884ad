//! What the server does about what a peer has said.

use super::{Connection, Phase, description_limit};
use crate::{
    base::{ClientId, LevelId, Time, limits::MAX_LEVELS},
    link::LinkEvent,
    messages::{Chunk, ControlMessage, DisconnectReason, ResumeTicket, Rpc, RpcMessage},
    schema::SchemaMismatch,
    server::{event::ServerEvent, roster::Roster},
    world::World,
};

impl Connection {
    /// Passes on what the link and the sections have learned.
    pub(super) fn answer(&mut self, now: Time, world: &World, roster: &mut Roster) {
        while let Some(notice) = self.link.poll_event() {
            match notice {
                LinkEvent::Acked(number, delivery) => {
                    self.control.sender.on_ack(number, delivery);
                    self.sections.on_ack(number, delivery);
                    self.sender.on_ack(number, delivery, world.tick);
                }
                LinkEvent::Restart => {
                    self.sender.outbox.push_chunk(&Chunk::DropAll);
                    let seat = self.client().and_then(|client| roster.seats.get(&client));
                    self.sender.restart(
                        seat.into_iter().flat_map(|seat| seat.interest.levels.keys().copied()),
                    );
                }
            }
        }
        // Calls come first, so that those made just before a goodbye still count.
        let mut calls = std::mem::take(&mut self.calls);
        calls.drain(..).for_each(|call| self.answer_call(now, call, world, roster));
        self.calls = calls;
        while let Some(message) = self.control.poll() {
            self.answer_message(now, message, world, roster);
        }
        if let Phase::Welcoming(client) = self.phase
            && self.control.sender.is_delivered()
        {
            self.phase = Phase::Joined(client);
        }
    }

    fn answer_call(&mut self, now: Time, call: RpcMessage, world: &World, roster: &mut Roster) {
        let (Some(client), kind) = (self.accepted(), call.kind(&world.protocol)) else { return };
        if !self.allowances[kind.stream].take(now) {
            let stream = &world.protocol.streams()[kind.stream].name;
            return self.say_goodbye(
                DisconnectReason::Violation(format!("too many calls on the stream `{stream}`")),
                roster,
            );
        }
        // An honest client's call can cross a despawn, or a change of owner.
        if call.target.is_some_and(|id| {
            world.actor_index_of(id).ok().and_then(|actor| world.actor_data(actor).client)
                != Some(client)
        }) {
            tracing::debug!(%client, rpc = kind.name, target = ?call.target, "dropped a call on an actor that is not the caller's");
            self.rejected_calls += 1;
            return;
        }
        if let Err(error) = (kind.check_finite)(&call.payload) {
            tracing::debug!(%client, %error, "dropped a call with a number that is not finite");
            self.rejected_calls += 1;
            return;
        }
        let rpc = Rpc { protocol: world.protocol.clone(), message: call };
        roster.events.push_back(ServerEvent::Rpc { client: Some(client), rpc, tick: roster.tick });
    }

    fn answer_message(
        &mut self,
        now: Time,
        message: ControlMessage,
        world: &World,
        roster: &mut Roster,
    ) {
        let description = world.protocol.description();
        match (message, &mut self.phase) {
            (_, Phase::Leaving | Phase::Left) => {}
            (ControlMessage::Goodbye(_), _) => self.end(DisconnectReason::Left, roster),
            (ControlMessage::Hello { digest, ticket, login }, Phase::Greeting)
                if digest == description.digest() =>
            {
                self.ask_game(login, ticket, None, roster)
            }
            (ControlMessage::Hello { login, .. }, Phase::Greeting) => {
                self.control
                    .send(&ControlMessage::Describe(description_limit(&world.protocol) as u64));
                self.phase = Phase::Describing { login };
            }
            (ControlMessage::Description(text), Phase::Describing { login }) => {
                let (login, mismatch) = (std::mem::take(login), description.compare(&text));
                self.ask_game(login, None, mismatch, roster);
            }
            (request, &mut (Phase::Welcoming(client) | Phase::Joined(client))) => {
                if let Err(problem) = self.answer_request(now, request, client, world, roster) {
                    self.say_goodbye(DisconnectReason::Violation(problem.into()), roster);
                }
            }
            _ => self.say_goodbye(
                DisconnectReason::Violation(ControlMessage::OUT_OF_TURN.into()),
                roster,
            ),
        }
    }

    fn answer_request(
        &mut self,
        now: Time,
        request: ControlMessage,
        client: ClientId,
        world: &World,
        roster: &mut Roster,
    ) -> Result<(), &'static str> {
        if self.allowances.last_mut().is_some_and(|allowance| !allowance.take(now)) {
            return Err("too many requests");
        }
        let Some(interest) = roster.seats.get_mut(&client).map(|seat| &mut seat.interest) else {
            return Ok(());
        };
        match request {
            ControlMessage::Request(id, field) => self.sender.request(world, interest, id, field),
            ControlMessage::LevelLoaded(level, digest) => {
                if interest.levels.insert(level, digest).is_some() {
                    return Err("a level was loaded twice");
                }
                if interest.levels.len() > MAX_LEVELS {
                    return Err("too many levels are loaded");
                }
                if world.has_unloaded(level) {
                    self.control.send(&ControlMessage::LevelUnloaded(level));
                }
                self.compare_level(level, world, roster);
            }
            ControlMessage::LevelUnloaded(level) => {
                if interest.has_loaded(world, level) {
                    interest.needs_rescan = true;
                    self.sender.leave_level(level, world.tick);
                }
                interest.levels.remove(&level);
            }
            _ => return Err(ControlMessage::OUT_OF_TURN),
        }
        Ok(())
    }

    /// Tells the game how the client's copy of a level compares, if both ends have loaded it.
    pub fn compare_level(&mut self, level: LevelId, world: &World, roster: &mut Roster) {
        let Some((client, seat)) =
            self.accepted().and_then(|client| Some((client, roster.seats.get_mut(&client)?)))
        else {
            return;
        };
        let tick = roster.tick;
        if seat.interest.has_loaded(world, level) {
            seat.interest.needs_rescan = true;
            self.sender.enter_level(level);
            roster.events.push_back(ServerEvent::LevelLoaded { client, level, tick });
        } else if seat.interest.levels.contains_key(&level) && world.level(level).is_some() {
            tracing::warn!(%client, %level, "the client's level differs from the server's");
            roster.events.push_back(ServerEvent::LevelMismatch { client, level, tick });
        }
    }

    fn ask_game(
        &mut self,
        login: Vec<u8>,
        ticket: Option<ResumeTicket>,
        mismatch: Option<SchemaMismatch>,
        roster: &mut Roster,
    ) {
        let (client, resumed) = roster.arrive(self.id, ticket);
        self.phase = Phase::Waiting { client, mismatch: mismatch.clone() };
        roster.events.push_back(ServerEvent::JoinRequested {
            client,
            connection: self.id,
            login,
            mismatch,
            resumed,
            tick: roster.tick,
        });
    }
}
