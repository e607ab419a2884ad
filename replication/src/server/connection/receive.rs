//! Reads a peer's packets, and acts on the acks, RPCs and control messages in them.

use super::{Connection, ConnectionState, PeerVersion, description_limit, reader::SectionReader};
use crate::{
    base::{ClientId, LevelId, PacketError, Time, limits::MAX_LEVELS, require},
    link::{Link, LinkEvent},
    messages::{Chunk, ControlMessage, DisconnectReason, ResumeTicket, Rpc, RpcMessage, VERSION},
    schema::{Matching, Protocol, Purpose, SchemaMismatch, SharedProtocol},
    server::{client_table::ClientTable, event::ServerEvent},
    world::World,
};

impl Connection {
    pub fn receive(
        &mut self,
        now: Time,
        packet: &[u8],
        world: &mut World,
        clients: &mut ClientTable,
    ) -> Result<(), PacketError> {
        // A client starts each packet of its handshake with a zero and its version.
        let is_first = !self.speaks_our_version();
        let has_wrong_version = matches!(self.state, ConnectionState::WrongVersion { .. });
        let body = match *packet {
            [0, VERSION, ref body @ ..] if !has_wrong_version => body,
            [0, _, _, ..] if is_first => {
                self.state = ConnectionState::WrongVersion { owes_answer: true };
                return Ok(());
            }
            _ => require(!is_first, "does not start a handshake").map(|()| packet)?,
        };
        let control_bytes = self.control.bytes_received();
        let (link, mut reader) = self.link_and_reader(world, clients);
        if link.receive(now, body, &mut reader)? && is_first {
            self.state = ConnectionState::AwaitingHello;
        }
        if self.control.bytes_received() > control_bytes {
            self.last_progress = now;
        }
        self.handle_received(now, world, clients);
        Ok(())
    }

    /// Reads the packets that came out of order, and have waited long enough for an earlier one.
    pub fn apply_reordered_packets(
        &mut self,
        now: Time,
        world: &mut World,
        clients: &mut ClientTable,
    ) {
        let (link, mut reader) = self.link_and_reader(world, clients);
        link.apply_reordered(now, &mut reader);
        self.handle_received(now, world, clients);
    }

    fn link_and_reader<'a>(
        &'a mut self,
        world: &'a mut World,
        clients: &'a mut ClientTable,
    ) -> (&'a mut Link, SectionReader<'a>) {
        let reader = SectionReader {
            client: self.accepted_client(),
            was_accepted: self.was_accepted,
            grants: self.sender.grants,
            control: &mut self.control,
            uplink: &mut self.uplink,
            inbox: &mut self.inbox,
            registered: &mut self.sections,
            rpcs: &mut self.rpcs,
            world,
            clients,
        };
        (&mut self.link, reader)
    }

    /// Acts on what the packets that were just read have brought.
    fn handle_received(&mut self, now: Time, world: &World, clients: &mut ClientTable) {
        while let Some(event) = self.link.poll_event() {
            match event {
                LinkEvent::Acked(number, delivery) => {
                    self.control.sender.on_ack(number, delivery);
                    self.sections.on_ack(number, delivery);
                    self.sender.queue_ack(number, delivery, world.tick);
                }
                LinkEvent::Restart => {
                    self.sender.outbox.push_chunk(&Chunk::DropAll);
                    let interest = self.client().and_then(|client| clients.interest(client));
                    let levels = interest.iter().flat_map(|interest| interest.levels.keys());
                    self.sender.restart(levels.copied());
                }
            }
        }
        // RPCs come before control messages, so that those sent just before a goodbye still count.
        while let Some(rpc) = self.rpcs.pop_front() {
            self.handle_rpc(now, rpc, world, clients);
        }
        while let Some(message) = self.control.poll() {
            if let Err(problem) = self.handle_message(now, message, world, clients) {
                self.say_goodbye(DisconnectReason::Violation(problem.into()), clients);
            }
        }
        if let ConnectionState::Welcoming(client) = self.state
            && self.control.sender.is_delivered()
        {
            self.state = ConnectionState::Joined(client);
        }
    }

    /// Checks an RPC from the client, and passes it to the game.
    fn handle_rpc(&mut self, now: Time, rpc: RpcMessage, world: &World, clients: &mut ClientTable) {
        let Some(client) = self.accepted_client() else { return };
        let kind = rpc.kind(&world.protocol);
        if !self.rate_limiters[kind.stream].take(now) {
            let stream = &world.protocol.streams()[kind.stream].name;
            let problem = format!("too many RPCs on the stream `{stream}`");
            return self.say_goodbye(DisconnectReason::Violation(problem), clients);
        }
        // This is no violation: an honest client's RPC can cross a despawn, or a change of owner.
        if rpc.target.is_some_and(|id| world.owning_client(id) != Ok(Some(client))) {
            tracing::debug!(%client, rpc = kind.name, target = ?rpc.target, "dropped an RPC on an actor that is not the caller's");
            self.rejected_rpcs += 1;
        } else if let Err(error) = (kind.check_finite)(&rpc.payload) {
            tracing::debug!(%client, %error, "dropped an RPC with a number that is not finite");
            self.rejected_rpcs += 1;
        } else {
            let rpc = Rpc { protocol: world.protocol.clone(), message: rpc };
            clients.emit(|tick| ServerEvent::Rpc { client: Some(client), rpc, tick });
        }
    }

    /// Acts on a control message. An error says how the peer has broken the protocol.
    fn handle_message(
        &mut self,
        now: Time,
        message: ControlMessage,
        world: &World,
        clients: &mut ClientTable,
    ) -> Result<(), &'static str> {
        use ConnectionState::*;

        match (message, &mut self.state) {
            (_, Leaving | Left) => {}
            (ControlMessage::Goodbye(_), _) => self.end(DisconnectReason::Left, clients),
            (ControlMessage::Hello { digest, ticket, login }, AwaitingHello) => {
                if digest == world.protocol.digest() {
                    self.request_join(login, ticket, Ok(None), clients);
                } else {
                    self.control
                        .send(&ControlMessage::Describe(description_limit(&world.protocol) as u64));
                    self.state = AwaitingDescription { login, ticket };
                }
            }
            (ControlMessage::Description(text), AwaitingDescription { login, ticket }) => {
                let (login, ticket) = (std::mem::take(login), *ticket);
                self.request_join(
                    login,
                    ticket,
                    shared_with(&world.protocol, &text).map(Some),
                    clients,
                );
            }
            (request, &mut (Welcoming(client) | Joined(client))) => {
                if self.rate_limiters.last_mut().is_some_and(|limiter| !limiter.take(now)) {
                    return Err("too many requests");
                }
                self.handle_request(request, client, world, clients)?;
            }
            _ => return Err(ControlMessage::OUT_OF_TURN),
        }
        Ok(())
    }

    /// Acts on a control message that only an accepted client may send.
    fn handle_request(
        &mut self,
        request: ControlMessage,
        client: ClientId,
        world: &World,
        clients: &mut ClientTable,
    ) -> Result<(), &'static str> {
        let Ok(interest) = clients.interest_mut(client) else { return Ok(()) };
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
                self.compare_level(level, world, clients);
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

    /// If both ends have loaded a level, tells the game whether their copies match. If they do, the
    /// client starts to get the level's actors.
    pub fn compare_level(&mut self, level: LevelId, world: &World, clients: &mut ClientTable) {
        let Some(client) = self.accepted_client() else { return };
        let Ok(interest) = clients.interest_mut(client) else { return };
        interest.match_level(world, level);
        if interest.has_loaded(world, level) {
            interest.needs_rescan = true;
            self.sender.enter_level(level);
            clients.emit(|tick| ServerEvent::LevelLoaded { client, level, tick });
        } else if interest.levels.contains_key(&level) && world.level(level).is_some() {
            tracing::warn!(%client, %level, "the client's level differs from the server's");
            clients.emit(|tick| ServerEvent::LevelMismatch { client, level, tick });
        }
    }

    /// Gives the peer a client id, and asks the game whether it may join. `shared` is what its protocol has
    /// of the server's, if the two differ.
    fn request_join(
        &mut self,
        login: Vec<u8>,
        ticket: Option<ResumeTicket>,
        shared: Result<Option<SharedProtocol>, SchemaMismatch>,
        clients: &mut ClientTable,
    ) {
        let connection = self.id;
        let ticket = ticket.filter(|_| shared.is_ok());
        let returning = ticket.and_then(|ticket| clients.resume(ticket, connection));
        let client = match returning.map_or_else(|| clients.add(connection, &login), Ok) {
            Ok(client) => client,
            Err(reason) => {
                tracing::info!(connection = connection.0, ?reason, "refused a login");
                return self.say_goodbye(DisconnectReason::Refused(reason), clients);
            }
        };
        let resumed = returning.is_some();
        let mismatch = shared.as_ref().err().cloned();
        let (version, shared) = match shared {
            Ok(None) => (PeerVersion::Same, SharedProtocol::default()),
            Ok(Some(shared)) => (PeerVersion::Compatible, shared),
            Err(mismatch) => (PeerVersion::Incompatible(mismatch), SharedProtocol::default()),
        };
        if let Ok(interest) = clients.interest_mut(client) {
            interest.shared = shared;
        }
        self.state = ConnectionState::AwaitingGame { client, version };
        let tick = clients.last_tick;
        let event =
            ServerEvent::JoinRequested { client, connection, login, mismatch, resumed, tick };
        clients.events.push_back(event);
    }
}

/// What a client with this description has of the server's protocol, or why the two cannot work together.
fn shared_with(protocol: &Protocol, text: &str) -> Result<SharedProtocol, SchemaMismatch> {
    let own = protocol.description();
    let matching = Matching::new(own, &own.of_client(text)?, Purpose::Connection);
    matching.check().map(|()| SharedProtocol::new(own, &matching))
}
