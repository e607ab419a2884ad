//! Who is here, who may come back, and the news of it for the game.

use std::collections::{BTreeMap, VecDeque};

use siphasher::sip128::SipHasher24;

use super::event::ServerEvent;
use crate::{
    base::{ClientId, ConnectionId, Error, Tick},
    messages::{DisconnectReason, ResumeTicket},
    send::Interest,
};

#[derive(Debug)]
pub(super) enum Whereabouts {
    On(ConnectionId),
    /// Its connection dropped, for this reason, after this tick.
    Away(DisconnectReason, Tick),
}

#[derive(Debug)]
pub(super) struct Seat {
    pub whereabouts: Whereabouts,
    pub interest: Interest,
    /// Whether the game has ever accepted it.
    pub is_accepted: bool,
}

pub(super) struct Roster {
    pub seats: BTreeMap<ClientId, Seat>,
    pub events: VecDeque<ServerEvent>,
    /// The last tick sent.
    pub tick: Tick,
    /// Connections whose client has come back on another.
    pub replaced: Vec<ConnectionId>,
    /// The clients that have lost their connections since the last tick, and whether for good.
    pub departed: Vec<(ClientId, bool)>,
    /// The grace time in ticks, and the key.
    resumption: Option<(u64, [u8; 16])>,
    next_client: u64,
}

impl Roster {
    pub fn new(tick: Tick, resumption: Option<(u64, [u8; 16])>) -> Self {
        Self {
            seats: BTreeMap::new(),
            events: VecDeque::new(),
            tick,
            replaced: Vec::new(),
            departed: Vec::new(),
            resumption,
            next_client: 1,
        }
    }

    pub fn seat(&mut self, client: ClientId) -> Result<&mut Seat, Error> {
        self.seats.get_mut(&client).ok_or(Error::UnknownClient(client))
    }

    pub fn connection_of(&self, client: ClientId) -> Result<ConnectionId, Error> {
        match self.seats.get(&client).ok_or(Error::UnknownClient(client))?.whereabouts {
            Whereabouts::On(connection) => Ok(connection),
            Whereabouts::Away(..) => Err(Error::NotConnected),
        }
    }

    pub fn ticket(&self, client: ClientId) -> Option<ResumeTicket> {
        let (_, key) = self.resumption.as_ref()?;
        Some(ResumeTicket {
            client,
            signature: SipHasher24::new_with_key(key).hash(&client.0.to_le_bytes()).as_u128(),
        })
    }

    /// Seats whoever asks to join on `connection`. Returns its id, and whether that is the ticket's.
    pub fn arrive(
        &mut self,
        connection: ConnectionId,
        ticket: Option<ResumeTicket>,
    ) -> (ClientId, bool) {
        let genuine = ticket
            .filter(|ticket| self.ticket(ticket.client) == Some(*ticket))
            .map(|ticket| ticket.client);
        if let Some((client, seat)) =
            genuine.and_then(|client| Some((client, self.seats.get_mut(&client)?)))
        {
            if let Whereabouts::On(old) =
                std::mem::replace(&mut seat.whereabouts, Whereabouts::On(connection))
            {
                self.replaced.push(old);
                self.departed.push((client, false));
            }
            seat.interest.levels.clear();
            return (client, true);
        }
        let client = ClientId(self.next_client);
        self.next_client += 1;
        self.seats.insert(
            client,
            Seat {
                whereabouts: Whereabouts::On(connection),
                interest: Interest::default(),
                is_accepted: false,
            },
        );
        (client, false)
    }

    /// A client's connection has ended. Unless someone meant it to, the client may come back.
    pub fn depart(&mut self, client: ClientId, reason: DisconnectReason) {
        let is_accident =
            matches!(reason, DisconnectReason::TimedOut | DisconnectReason::TransportClosed);
        match self
            .seats
            .get_mut(&client)
            .filter(|seat| seat.is_accepted && is_accident && self.resumption.is_some())
        {
            Some(seat) => {
                seat.whereabouts = Whereabouts::Away(reason.clone(), self.tick);
                self.departed.push((client, false));
                self.events.push_back(ServerEvent::Suspended { client, reason, tick: self.tick });
            }
            None => {
                self.seats.remove(&client);
                self.departed.push((client, true));
                self.events.push_back(ServerEvent::Disconnected {
                    client,
                    reason,
                    tick: self.tick,
                });
            }
        }
    }

    /// Gives up on the clients whose grace time is over.
    pub fn expire(&mut self) {
        let Some((grace, _)) = self.resumption else { return };
        self.seats.retain(|&client, seat| match &seat.whereabouts {
            Whereabouts::Away(reason, since) if self.tick.since(*since) >= grace => {
                self.departed.push((client, true));
                self.events.push_back(ServerEvent::Disconnected {
                    client,
                    reason: reason.clone(),
                    tick: self.tick,
                });
                false
            }
            _ => true,
        });
    }
}
