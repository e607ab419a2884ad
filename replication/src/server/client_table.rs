//! The clients that are connected or may resume, and the queue of events for the game.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
};

use siphasher::sip128::SipHasher24;

use super::{
    event::ServerEvent,
    login::{Credentials, LoginCheck},
};
use crate::{
    base::{ClientId, ConnectionId, Error, Tick},
    messages::{DisconnectReason, ResumeTicket},
    send::Interest,
};

enum ClientStatus {
    Connected(ConnectionId),
    /// The client's connection dropped after the tick `since`, and it may resume.
    Suspended {
        reason: DisconnectReason,
        since: Tick,
    },
}

/// What the server keeps of a client from one of its connections to the next.
struct ClientEntry {
    status: ClientStatus,
    interest: Interest,
    /// Whether the game has ever accepted the client. Only then can it be suspended.
    was_accepted: bool,
    credentials: Option<Credentials>,
}

pub(super) struct ClientTable {
    entries: BTreeMap<ClientId, ClientEntry>,
    pub events: VecDeque<ServerEvent>,
    /// The last tick sent, which events carry.
    pub last_tick: Tick,
    /// The connections whose clients have resumed on other ones. The server has yet to drop them.
    pub replaced: Vec<ConnectionId>,
    /// The clients that have lost their connections since the last tick, and whether for good.
    pub departed: Vec<(ClientId, bool)>,
    /// If clients may resume: for how many ticks, and the key that signs their tickets.
    resumption: Option<(u64, [u8; 16])>,
    login_check: Option<Arc<dyn LoginCheck>>,
    next_client: u64,
}

impl ClientTable {
    pub fn new(
        last_tick: Tick,
        resumption: Option<(u64, [u8; 16])>,
        login_check: Option<Arc<dyn LoginCheck>>,
    ) -> Self {
        Self {
            entries: BTreeMap::new(),
            events: VecDeque::new(),
            last_tick,
            replaced: Vec::new(),
            departed: Vec::new(),
            resumption,
            login_check,
            next_client: 1,
        }
    }

    /// Queues an event for the game. `event` gets the last tick sent.
    pub fn emit(&mut self, event: impl FnOnce(Tick) -> ServerEvent) {
        self.events.push_back(event(self.last_tick));
    }

    pub fn interest(&self, client: ClientId) -> Option<&Interest> {
        Some(&self.entries.get(&client)?.interest)
    }

    pub fn interest_mut(&mut self, client: ClientId) -> Result<&mut Interest, Error> {
        Ok(&mut self.entries.get_mut(&client).ok_or(Error::UnknownClient(client))?.interest)
    }

    pub fn interests(&mut self) -> impl Iterator<Item = (ClientId, &mut Interest)> {
        self.entries.iter_mut().map(|(&client, entry)| (client, &mut entry.interest))
    }

    pub fn connection_of(&self, client: ClientId) -> Result<ConnectionId, Error> {
        match self.entries.get(&client).ok_or(Error::UnknownClient(client))?.status {
            ClientStatus::Connected(connection) => Ok(connection),
            ClientStatus::Suspended { .. } => Err(Error::NotConnected),
        }
    }

    /// The ticket with which a client can resume, if the server allows that.
    pub fn ticket(&self, client: ClientId) -> Option<ResumeTicket> {
        let (_, key) = self.resumption.as_ref()?;
        let signature = SipHasher24::new_with_key(key).hash(&client.0.to_le_bytes()).as_u128();
        Some(ResumeTicket { client, signature })
    }

    pub fn credentials(&self, client: ClientId) -> Option<&Credentials> {
        self.entries.get(&client)?.credentials.as_ref()
    }

    /// The other client of the same player that the game has accepted, if any.
    pub fn predecessor(&self, client: ClientId) -> Option<ClientId> {
        let player = &self.credentials(client)?.player;
        let is_theirs = |entry: &ClientEntry| {
            entry.was_accepted && entry.credentials.as_ref().is_some_and(|it| it.player == *player)
        };
        self.entries
            .iter()
            .find(|(id, entry)| **id != client && is_theirs(entry))
            .map(|(&id, _)| id)
    }

    /// Adds a new client, which asks to join on `connection`, unless its login is refused.
    pub fn add(&mut self, connection: ConnectionId, login: &[u8]) -> Result<ClientId, String> {
        let credentials = self.login_check.as_ref().map(|it| it.check(login)).transpose()?;
        let (client, status) = (ClientId(self.next_client), ClientStatus::Connected(connection));
        self.next_client += 1;
        let entry =
            ClientEntry { status, interest: Interest::default(), was_accepted: false, credentials };
        self.entries.insert(client, entry);
        Ok(client)
    }

    /// Moves a ticket's client to `connection`. Nothing if the ticket is forged, or its client is
    /// gone.
    pub fn resume(&mut self, ticket: ResumeTicket, connection: ConnectionId) -> Option<ClientId> {
        let client = self.ticket(ticket.client).filter(|genuine| *genuine == ticket)?.client;
        let entry = self.entries.get_mut(&client)?;
        if let ClientStatus::Connected(old) = entry.status {
            self.replaced.push(old);
            self.departed.push((client, false));
        }
        entry.status = ClientStatus::Connected(connection);
        entry.interest.levels.clear();
        Some(client)
    }

    pub fn was_accepted(&self, client: ClientId) -> bool {
        self.entries.get(&client).is_some_and(|entry| entry.was_accepted)
    }

    pub fn mark_accepted(&mut self, client: ClientId) {
        self.entries.entry(client).and_modify(|entry| entry.was_accepted = true);
    }

    /// Takes the end of a client's connection. If neither end meant it, the client may resume.
    pub fn disconnect(&mut self, client: ClientId, reason: DisconnectReason) {
        let may_resume = self.resumption.is_some()
            && matches!(reason, DisconnectReason::TimedOut | DisconnectReason::TransportClosed);
        match self.entries.get_mut(&client) {
            Some(entry) if may_resume && entry.was_accepted => {
                entry.status =
                    ClientStatus::Suspended { reason: reason.clone(), since: self.last_tick };
                self.departed.push((client, false));
                self.emit(|tick| ServerEvent::Suspended { client, reason, tick });
            }
            _ => self.remove(client, reason),
        }
    }

    /// Removes the suspended clients whose time to resume is over.
    pub fn expire_suspended(&mut self) {
        let Some((grace, _)) = self.resumption else { return };
        let expired = self.entries.iter().filter_map(|(&client, entry)| {
            let ClientStatus::Suspended { reason, since } = &entry.status else { return None };
            (self.last_tick.since(*since) >= grace).then(|| (client, reason.clone()))
        });
        for (client, reason) in expired.collect::<Vec<_>>() {
            self.remove(client, reason);
        }
    }

    fn remove(&mut self, client: ClientId, reason: DisconnectReason) {
        self.entries.remove(&client);
        self.departed.push((client, true));
        self.emit(|tick| ServerEvent::Disconnected { client, reason, tick });
    }
}
