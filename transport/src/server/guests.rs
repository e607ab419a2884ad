//! Every QUIC connection of a server, from its first datagram until it is forgotten.

use std::{
    collections::{BTreeMap, VecDeque},
    net::SocketAddr,
    sync::Arc,
    time::{Duration, Instant},
};

use quinn_proto::{ConnectionHandle, DatagramEvent, Endpoint, Incoming, Side, Transmit};
use tickwire_replication::{ConnectionConfig, ConnectionId, DisconnectReason, Server, Time};

use super::{
    ListenConfig, TurnedAway,
    door::{Answer, Door},
    guest::Guest,
};
use crate::{
    Stats,
    closing::{self, Close},
    limits::MAX_TURNED_AWAY,
    path::endpoint_config,
    peer::Peer,
    socket::{Route, Socket},
};

/// The bytes by which a client's datagram names its connection, even from a new address.
///
/// quinn-proto counts the ids of up to four bytes in a `usize`. Those of four overflow one of 32 bits,
/// and it then panics, or refuses every connection.
const fn id_length(usize_bits: u32) -> usize {
    if usize_bits > 32 { 4 } else { 5 }
}

/// What one call of the game's brings.
pub(super) struct Turn<'a> {
    pub now: Time,
    pub instant: Instant,
    pub server: &'a mut Server,
    pub socket: &'a Socket,
}

pub(super) struct Guests {
    guests: BTreeMap<ConnectionHandle, Guest>,
    pub house: House,
}

/// What the guests share.
pub(super) struct House {
    pub totals: Stats,
    pub turned_away: VecDeque<TurnedAway>,
    pub is_shut: bool,
    pub handles: BTreeMap<ConnectionId, ConnectionHandle>,
    pub endpoint: Endpoint,
    pub door: Door,
    pub connection: ConnectionConfig,
    tick: Duration,
}

impl Guests {
    pub fn new(config: ListenConfig, tick: Duration, socket: &Socket) -> Self {
        let mut quic = quinn_proto::ServerConfig::with_crypto(config.identity.crypto);
        quic.transport_config(config.path.quic(tick));
        let house = House {
            totals: Stats::default(),
            turned_away: VecDeque::new(),
            is_shut: false,
            handles: BTreeMap::new(),
            endpoint: Endpoint::new(
                endpoint_config(id_length(usize::BITS)),
                Some(Arc::new(quic)),
                !socket.may_fragment(),
                None,
            ),
            door: Door::default(),
            connection: config.connection,
            tick,
        };
        Self { guests: BTreeMap::new(), house }
    }

    pub fn peer(&self, connection: ConnectionId) -> Option<&Peer> {
        Some(&self.guests.get(self.house.handles.get(&connection)?)?.peer)
    }

    pub fn is_empty(&self) -> bool {
        self.guests.is_empty()
    }

    pub fn handle(&mut self, turn: &mut Turn, route: Route, datagram: &[u8]) {
        let (house, mut reply) = (&mut self.house, Vec::new());
        house.totals.received.count_datagram(route.peer, datagram.len());
        let event = house.endpoint.handle(
            turn.instant,
            route.peer,
            route.local,
            None,
            datagram.into(),
            &mut reply,
        );
        let transmit = match event {
            Some(DatagramEvent::ConnectionEvent(handle, event)) => {
                if let Some(guest) = self.guests.get_mut(&handle) {
                    guest.peer.handle(event, route, datagram.len());
                    guest.deliver(turn, house);
                }
                None
            }
            Some(DatagramEvent::NewConnection(incoming)) => {
                self.greet(turn, incoming, datagram.len(), &mut reply)
            }
            Some(DatagramEvent::Response(transmit)) => Some(transmit),
            None => None,
        };
        if let Some(transmit) = transmit {
            self.house.send(turn.socket, Route::from(&transmit), &reply[..transmit.size]);
        }
    }

    /// After the datagrams, whose acknowledgements make room.
    pub fn grant_room(&mut self, server: &mut Server) {
        for guest in self.guests.values_mut() {
            if let Some(connection) = guest.connection() {
                server.set_capacity(connection, guest.peer.capacity());
            }
        }
    }

    pub fn send(&mut self, turn: &mut Turn) {
        let house = &mut self.house;
        self.guests.retain(|&handle, guest| {
            guest.send(turn, house);
            let is_over =
                guest.peer.quic.is_drained() || house.door.is_overdue(handle, turn.instant);
            if is_over {
                guest.forget(turn, house);
            }
            !is_over
        });
    }

    /// Tells every peer that the server is going, for when no further turn will.
    pub fn abandon(&mut self, now: Instant, socket: &Socket) {
        for guest in self.guests.values_mut() {
            guest.peer.close(now, Close::ShutDown);
            guest.peer.flush(now, &mut |route, datagram: &[u8]| socket.send(route, datagram));
        }
    }

    /// Returns what must be sent to a newcomer for which nothing is kept.
    fn greet(
        &mut self,
        turn: &mut Turn,
        incoming: Incoming,
        length: usize,
        reply: &mut Vec<u8>,
    ) -> Option<Transmit> {
        let (house, address) = (&mut self.house, incoming.remote_address());
        let answer =
            house.door.answer(address.ip(), incoming.remote_address_validated(), turn.instant);
        if let Answer::Replace(oldest) = answer
            && let Some(mut guest) = self.guests.remove(&oldest)
        {
            guest.forget(turn, house);
        }
        match answer {
            _ if house.is_shut => Some(house.endpoint.refuse(incoming, reply)),
            Answer::Admit | Answer::Replace(_) => {
                match house.endpoint.accept(incoming, turn.instant, reply, None) {
                    Ok((handle, quic)) => {
                        let mut peer = Peer::new(handle, quic, house.tick);
                        peer.stats.received.count_datagram(address, length);
                        house.door.watch(handle, address.ip(), turn.instant);
                        self.guests.insert(handle, Guest::new(handle, peer));
                        None
                    }
                    Err(error) => {
                        house
                            .turn_away(address, closing::reason(&error.cause, Side::Server, false));
                        error.response
                    }
                }
            }
            Answer::Challenge if incoming.may_retry() => house.endpoint.retry(incoming, reply).ok(),
            Answer::Challenge | Answer::Ignore => {
                house.endpoint.ignore(incoming);
                None
            }
        }
    }
}

impl House {
    pub fn send(&mut self, socket: &Socket, route: Route, datagram: &[u8]) -> bool {
        let went = socket.send(route, datagram);
        self.totals.count_send(route.peer, datagram.len(), went);
        went
    }

    pub fn turn_away(&mut self, address: SocketAddr, reason: DisconnectReason) {
        if self.turned_away.len() == MAX_TURNED_AWAY {
            self.turned_away.pop_front();
        }
        self.turned_away.push_back(TurnedAway { address, reason });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quinn_can_count_the_connection_ids_on_32_and_64_bit_targets() {
        for usize_bits in [32, 64] {
            let id_bits = 8 * id_length(usize_bits) as u32;
            let is_counted = id_bits <= 32;
            assert!(!is_counted || id_bits < usize_bits, "2^{id_bits} overflows {usize_bits} bits");
        }
    }
}
