//! The game's side of its clients.

use tickwire_codec::NetId;

use super::{Server, client_table::ClientTable, connection::Connection, login::Credentials};
use crate::{
    base::{ClientId, Error},
    link::Budget,
    messages::DisconnectReason,
    schema::Section,
    send::{ChannelState, Interest, Traffic, Viewer},
    world::Group,
};

/// Accepting clients, and their connections.
impl Server {
    /// Lets in a client that [asked to join](crate::ServerEvent::JoinRequested), and returns
    /// whether it is in.
    ///
    /// It is not if it has gone meanwhile, if its protocol is incompatible, or if the server has become
    /// full: it is then refused, with that reason. None of these is an error, since any peer can
    /// cause them. A client that is in already stays so.
    pub fn accept(&mut self, client: ClientId) -> Result<bool, Error> {
        let (is_full, protocol) = (self.check_room_for_client().is_err(), self.protocol().clone());
        let Ok((connection, clients)) = self.connection_mut(client) else { return Ok(false) };
        if connection.accepted_client().is_some() {
            return Ok(true);
        }
        let is_in = connection.accept(client, is_full, &protocol, clients)?;
        if let Some(earlier) = clients.predecessor(client).filter(|_| is_in) {
            self.kick(earlier, "the same player has joined again")?;
        }
        Ok(is_in)
    }

    /// Lets in everyone who has asked to join, and returns those who are new. A client that resumes has
    /// its actors already, and is not among them.
    pub fn accept_all(&mut self) -> Vec<ClientId> {
        let waiting = self.connections.values().filter(|it| it.accepted_client().is_none());
        let mut clients: Vec<_> = waiting.filter_map(Connection::client).collect();
        clients.retain(|&client| {
            let is_new = !self.clients.was_accepted(client);
            self.accept(client) == Ok(true) && is_new
        });
        // One may have been replaced by a later client of the same player.
        clients.retain(|&client| self.connection(client).is_ok());
        clients
    }

    /// What the server's [login check](crate::ServerConfig::check_logins) has learned of a client, until
    /// that is gone for good.
    pub fn credentials(&self, client: ClientId) -> Option<&Credentials> {
        self.clients.credentials(client)
    }

    /// Turns away a client that asked to join, unless it has gone meanwhile. It gets the reason.
    pub fn refuse(&mut self, client: ClientId, reason: impl Into<String>) -> Result<(), Error> {
        let Ok((connection, clients)) = self.connection_mut(client) else { return Ok(()) };
        if connection.accepted_client().is_some() {
            return Err(Error::NotWaiting(client));
        }
        connection.say_goodbye(DisconnectReason::Refused(reason.into()), clients);
        Ok(())
    }

    /// Sends a client away, for good. It gets the reason, if it is connected.
    pub fn kick(&mut self, client: ClientId, reason: impl Into<String>) -> Result<(), Error> {
        let reason = DisconnectReason::Kicked(reason.into());
        match self.connection_mut(client) {
            Ok((connection, clients)) => connection.say_goodbye(reason, clients),
            Err(Error::NotConnected) => self.clients.disconnect(client, reason),
            Err(error) => return Err(error),
        }
        Ok(())
    }

    /// The clients that were accepted, and are connected.
    pub fn clients(&self) -> impl Iterator<Item = ClientId> {
        self.connections.values().filter_map(Connection::accepted_client)
    }

    /// Whether the handshake has ended, so that state flows to the client.
    pub fn is_receiving(&self, client: ClientId) -> bool {
        self.connection(client).is_ok_and(Connection::is_joined)
    }

    /// Whether a client is connected while its game is not running, as a page in a hidden tab is.
    ///
    /// It is sent nothing, and does not time out for [a while](crate::ConnectionConfig::max_away).
    /// When it returns, it gets the world as it is by then, and the reliable RPCs that it has missed.
    pub fn is_away(&self, client: ClientId) -> bool {
        self.connection(client).is_ok_and(|connection| connection.link.is_peer_away())
    }

    /// Changes the most bytes that a client is sent in a tick on its present connection, from the
    /// next tick on.
    pub fn set_budget(&mut self, client: ClientId, budget: impl Into<Budget>) -> Result<(), Error> {
        self.connection_mut(client)?.0.link.configure(|config| config.budget(budget))
    }

    /// The ticks from one send to a client to the next, by its [send rate](Self::set_send_rate).
    pub fn send_interval(&self, client: ClientId) -> Result<u64, Error> {
        Ok(self.connection(client)?.link.send_interval())
    }

    /// Changes [how many times a second](crate::ConnectionConfig::send_rate) a client is sent packets on its
    /// present connection, from the next tick on.
    pub fn set_send_rate(
        &mut self,
        client: ClientId,
        per_second: impl Into<f64>,
    ) -> Result<(), Error> {
        self.connection_mut(client)?.0.link.configure(|config| config.send_rate(per_second))
    }

    /// What a client has been sent on its present connection.
    pub fn traffic(&self, client: ClientId) -> Result<Traffic, Error> {
        Ok(self.connection(client)?.traffic(&self.world))
    }

    /// The server's end of a registered section, on a client's present connection.
    pub fn section<S: Section>(&self, client: ClientId) -> Result<&S, Error> {
        self.connection(client)?.sections.get()
    }

    /// [`section`](Self::section), to change. The section is offered room once the client
    /// [is receiving](Self::is_receiving).
    pub fn section_mut<S: Section>(&mut self, client: ClientId) -> Result<&mut S, Error> {
        self.connection_mut(client)?.0.sections.get_mut()
    }

    /// [`section_mut`](Self::section_mut) for a type that is registered under several names.
    pub fn named_section_mut<S: Section>(
        &mut self,
        client: ClientId,
        name: &str,
    ) -> Result<&mut S, Error> {
        self.connection_mut(client)?.0.sections.named_mut(name)
    }

    /// Where an actor's channel to a client stood after the last tick, if it had one.
    pub fn channel_state(
        &self,
        actor: impl Into<NetId>,
        client: ClientId,
    ) -> Result<Option<ChannelState>, Error> {
        let sender = &self.connection(client)?.sender;
        Ok(sender.channel_state(&self.world, self.world.actor_index_of(actor.into())?))
    }

    /// The [detail level](crate::ActorConfig::full_detail_distance) at which a client was being sent an
    /// actor after the last tick, if it had a channel. Steps are 2 to this power times the fields' own.
    pub fn detail_level(
        &self,
        actor: impl Into<NetId>,
        client: ClientId,
    ) -> Result<Option<usize>, Error> {
        let sender = &self.connection(client)?.sender;
        Ok(sender.detail_level(self.world.actor_index_of(actor.into())?))
    }

    /// Fails if the server is full. Only accepted clients count.
    pub(super) fn check_room_for_client(&self) -> Result<(), Error> {
        let limit = self.config.max_connections;
        Error::check("the number of clients", self.clients().count() + 1, 1, limit)
    }

    pub(super) fn connection(&self, client: ClientId) -> Result<&Connection, Error> {
        self.connections.get(&self.clients.connection_of(client)?).ok_or(Error::NotConnected)
    }

    fn connection_mut(
        &mut self,
        client: ClientId,
    ) -> Result<(&mut Connection, &mut ClientTable), Error> {
        let connection = self.connections.get_mut(&self.clients.connection_of(client)?);
        Ok((connection.ok_or(Error::NotConnected)?, &mut self.clients))
    }
}

/// What each client gets. These can be set from the moment that it asks to join, take effect with
/// the next tick, and are kept if it resumes.
impl Server {
    /// Sets where a client looks from: one viewer, or several for a split screen. Call it as often
    /// as they move. A client without viewers gets no actor that is
    /// [culled by distance](crate::Relevancy::Distance).
    pub fn set_viewers(&mut self, client: ClientId, viewers: &[Viewer]) -> Result<(), Error> {
        self.clients.interest_mut(client)?.set_viewers(&self.world, viewers)?;
        if !viewers.is_empty() && !std::mem::replace(&mut self.world.has_viewers, true) {
            self.clients.interests().for_each(|(_, interest)| interest.needs_rescan = true);
        }
        Ok(())
    }

    /// Puts a client in a group, or takes it out, for actors' [teams](crate::ActorConfig::team) and
    /// [rooms](crate::ActorConfig::room).
    pub fn set_in_group(
        &mut self,
        client: ClientId,
        group: Group,
        is_member: bool,
    ) -> Result<(), Error> {
        let interest = self.clients.interest_mut(client)?;
        interest.needs_rescan |=
            if is_member { interest.groups.insert(group) } else { interest.groups.remove(&group) };
        Ok(())
    }

    /// Hides an actor from one client, whatever else is set, or stops hiding it.
    pub fn set_hidden_from(
        &mut self,
        actor: impl Into<NetId>,
        client: ClientId,
        hidden: bool,
    ) -> Result<(), Error> {
        self.set_in_interest(actor.into(), client, hidden, |interest| &mut interest.hidden)
    }

    /// Gives an actor to a group's clients at any distance, those who join it later included, or
    /// stops that. With [`Relevancy::Revealed`](crate::Relevancy::Revealed) no other group gets it
    /// but its team. A call that changes nothing costs one look-up.
    pub fn set_revealed_to(
        &mut self,
        actor: impl Into<NetId>,
        group: Group,
        revealed: bool,
    ) -> Result<(), Error> {
        self.world.set_revealed_to(actor.into(), group, revealed)
    }

    /// Makes an actor dormant for one client, or not. It counts while the actor's dormancy is
    /// [`Partial`](crate::Dormancy::Partial).
    pub fn set_dormant_for(
        &mut self,
        actor: impl Into<NetId>,
        client: ClientId,
        dormant: bool,
    ) -> Result<(), Error> {
        self.set_in_interest(actor.into(), client, dormant, |interest| &mut interest.dormant)
    }

    /// Says that a client records a replay, for [`Audience::REPLAY`](crate::Audience::REPLAY).
    pub fn set_replay(&mut self, client: ClientId, is_replay: bool) -> Result<(), Error> {
        let interest = self.clients.interest_mut(client)?;
        interest.needs_rescan |= std::mem::replace(&mut interest.is_replay, is_replay) != is_replay;
        Ok(())
    }

    /// Puts an actor in one of the sets of a client's interest, or takes it out.
    fn set_in_interest(
        &mut self,
        id: NetId,
        client: ClientId,
        is_member: bool,
        set: fn(&mut Interest) -> &mut foldhash::HashSet<NetId>,
    ) -> Result<(), Error> {
        self.world.require_actor(id)?;
        let interest = self.clients.interest_mut(client)?;
        let has_changed =
            if is_member { set(interest).insert(id) } else { set(interest).remove(&id) };
        if has_changed {
            interest.reviewed.insert(id);
        }
        Ok(())
    }
}
