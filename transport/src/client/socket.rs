//! A client's UDP socket, perhaps behind a simulated link.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use tickwire_replication::{Time, harness::Conditions};

use crate::{
    error::TransportError,
    simulation::Simulation,
    socket::{ReadBuffer, Route, Socket},
};

pub(super) struct ClientSocket {
    pub udp: Socket,
    pub route: Route,
    buffer: ReadBuffer,
    simulation: Option<Simulation>,
}

impl ClientSocket {
    /// Binds a socket for talking to `server`. It is on loopback if the server is.
    pub fn open(server: SocketAddr) -> Result<Self, TransportError> {
        let mut peer = server;
        peer.set_ip(server.ip().to_canonical());
        let local: IpAddr = match peer.ip() {
            ip if ip.is_unspecified() || peer.port() == 0 => {
                return Err(TransportError::NoSuchAddress(server));
            }
            IpAddr::V4(ip) if ip.is_loopback() => Ipv4Addr::LOCALHOST.into(),
            IpAddr::V6(ip) if ip.is_loopback() => Ipv6Addr::LOCALHOST.into(),
            IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
            IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
        };
        Ok(Self {
            udp: Socket::bind((local, 0).into())?,
            route: Route { peer, local: None },
            buffer: ReadBuffer::new(),
            simulation: None,
        })
    }

    /// Starts the simulated link, or changes its conditions. The seed is used only to start it.
    pub fn simulate(&mut self, up: Conditions, down: Conditions, seed: u64) {
        self.simulation.get_or_insert_with(|| Simulation::new(seed)).set_conditions(up, down);
    }

    pub fn send(&mut self, now: Time, datagram: &[u8]) -> bool {
        let Some(simulation) = &mut self.simulation else {
            return self.udp.send(self.route, datagram);
        };
        simulation.up.send(now, datagram);
        true
    }

    /// Sends what the simulated link has delayed until now.
    pub fn release(&mut self, now: Time) {
        while let Some((_, datagram)) =
            self.simulation.as_mut().and_then(|link| link.up.receive(now))
        {
            self.udp.send(self.route, &datagram);
        }
    }

    /// Whether the simulated link still holds datagrams for the server.
    pub fn is_sending(&self) -> bool {
        self.simulation.as_ref().is_some_and(|link| link.up.next_arrival().is_some())
    }

    /// Gives `take` each datagram that has arrived from the server. Those from elsewhere are dropped.
    pub fn receive(&mut self, now: Time, mut take: impl FnMut(&[u8])) {
        let server = self.route.peer;
        self.udp.receive(&mut self.buffer, |route, datagram| match &mut self.simulation {
            _ if (route.peer.ip(), route.peer.port()) != (server.ip(), server.port()) => {}
            Some(simulation) => simulation.down.send(now, datagram),
            None => take(datagram),
        });
        while let Some((_, datagram)) =
            self.simulation.as_mut().and_then(|link| link.down.receive(now))
        {
            take(&datagram);
        }
    }
}
