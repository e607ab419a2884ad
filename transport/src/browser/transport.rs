use std::{fmt, time::Duration};

use tickwire_replication::{Capacity, Client, Time, Transport, harness::Conditions};

use super::{
    config::{BrowserConfig, BrowserProtocol},
    socket::Socket,
};
use crate::{
    close_code::{CloseCode, handshake_failed},
    error::TransportError,
    simulation::Simulation,
    stats::Stats,
};

/// A longer gap between two frames means that the page did not run, as in a hidden tab.
const LONGEST_FRAME: Duration = Duration::from_secs(2);

/// Connects one [`Client`] in a web page to a server, once.
///
/// It tries WebTransport, and also a WebSocket once that has failed or has taken a second. It keeps the
/// first that opens. Drive it as any [`Transport`], from the page's frames. If those stop, as they do in a
/// hidden tab, the server keeps the client as [away](tickwire_replication::Server::is_away).
pub struct BrowserTransport {
    config: BrowserConfig,
    /// Nothing before the first frame, which a page that was opened in the background has to wait for.
    socket: Option<Socket>,
    /// The time of the last `receive`.
    last_frame: Time,
    /// The conditions toward the server and from it, until the simulated link has taken them.
    new_conditions: Option<(Conditions, Conditions)>,
    simulation: Option<Simulation>,
    stats: Stats,
    is_shut_down: bool,
    is_closed: bool,
}

impl BrowserTransport {
    /// The transport of a new client. It starts to connect in the first frame, and has the client's
    /// time-out in which to succeed.
    ///
    /// A client that [expects a reliable transport](Client::expects_reliable_transport) is refused.
    pub fn connect(client: &mut Client, config: BrowserConfig) -> Result<Self, TransportError> {
        if client.expects_reliable_transport() {
            return Err(TransportError::NotReliable);
        }
        client.set_capacity(Capacity::new().blocked());
        Ok(Self {
            config,
            socket: None,
            last_frame: Time::ZERO,
            new_conditions: None,
            simulation: None,
            stats: Stats::default(),
            is_shut_down: false,
            is_closed: false,
        })
    }

    /// What carries the packets, once it has connected.
    pub fn protocol(&self) -> Option<BrowserProtocol> {
        let socket = self.socket.as_ref().filter(|socket| socket.was_open())?;
        Some(if socket.is_websocket() {
            BrowserProtocol::WebSocket
        } else {
            BrowserProtocol::WebTransport
        })
    }

    /// The packets that have gone to the server and come from it. A browser does not tell what it adds
    /// to them, so only `packets` and `payload_bytes` are counted.
    pub fn stats(&self) -> Stats {
        self.stats
    }

    /// Delays and loses packets from now on. Over a WebSocket a lost packet comes a round trip late and
    /// holds up the rest, as on TCP.
    pub fn set_conditions(&mut self, to_client: Conditions, to_server: Conditions) {
        self.new_conditions = Some((to_server, to_client));
    }

    /// Starts or changes the simulated link, which has to wait until the protocol is known.
    fn apply_conditions(&mut self) {
        if let Some(protocol) = self.protocol()
            && let Some((up, down)) = self.new_conditions.take()
        {
            let simulation = self.simulation.get_or_insert_with(|| match Simulation::new(0) {
                Simulation { up, down } if protocol == BrowserProtocol::WebSocket => {
                    Simulation { up: up.ordered(), down: down.ordered() }
                }
                datagrams => datagrams,
            });
            simulation.set_conditions(up, down);
        }
    }

    fn open(config: &BrowserConfig) -> Socket {
        let hashes = config.hashes.iter().flat_map(|hash| hash.to_bytes()).collect();
        let urls =
            [config.webtransport_url(), config.websocket_url()].map(Option::unwrap_or_default);
        Socket::new(&urls[0], hashes, &urls[1])
    }
}

impl Transport<Client> for BrowserTransport {
    fn receive(&mut self, now: Time, client: &mut Client) {
        if self.socket.is_none() || now.since(self.last_frame) > LONGEST_FRAME {
            client.restart_timeout(now);
        }
        self.apply_conditions();
        let socket = self.socket.get_or_insert_with(|| Self::open(&self.config));

        // Each packet counts from when it arrived, so that a long frame does not look like a slow network.
        let mut arrival = std::mem::replace(&mut self.last_frame, now).min(now);
        let mut deliver = |arrival, packet: &[u8]| {
            self.stats.received.count_packet(packet.len());
            if let Err(error) = client.receive(arrival, packet) {
                tracing::debug!(%error, "packet refused");
            }
        };
        while let Some(packet) = socket.next() {
            let age = (socket.age_ms() * 1e6) as u64;
            arrival = arrival.max(Time::from_nanos(now.as_nanos().saturating_sub(age)));
            match &mut self.simulation {
                Some(simulation) => simulation.down.send(arrival, &packet),
                None => deliver(arrival, &packet),
            }
        }
        while let Some((arrival, packet)) =
            self.simulation.as_mut().and_then(|it| it.down.receive(now))
        {
            deliver(arrival, &packet);
        }

        match (socket.was_open(), socket.has_ended()) {
            (false, false) => {}
            (false, true) => client.close_with(handshake_failed(socket.failures())),
            (true, false) => {
                let capacity = Capacity::new().packet_size(socket.max_packet());
                client.set_capacity(if socket.is_backed_up() {
                    capacity.blocked()
                } else {
                    capacity
                });
            }
            // A goodbye may still be on the simulated link.
            (true, true) if self.simulation.iter().any(|it| it.down.next_arrival().is_some()) => {}
            (true, true) => {
                client.close_with(CloseCode::from_server(socket.close_code().into()).into())
            }
        }
    }

    fn send(&mut self, now: Time, client: &mut Client) {
        if self.is_shut_down {
            client.close_with(CloseCode::Dropped.into());
        }
        self.is_closed = client.is_closed();
        let Some(socket) = &self.socket else { return };
        while let Some(packet) = client.poll_packet() {
            self.stats.sent.count_packet(packet.len());
            match &mut self.simulation {
                Some(simulation) => simulation.up.send(now, packet),
                None => socket.send(packet),
            }
        }
        while let Some((_, packet)) = self.simulation.as_mut().and_then(|it| it.up.receive(now)) {
            socket.send(&packet);
        }
        if self.is_closed {
            socket.close();
        }
    }

    fn shut_down(&mut self) {
        self.is_shut_down = true;
    }

    fn is_closed(&self) -> bool {
        self.is_closed
    }
}

impl Drop for BrowserTransport {
    fn drop(&mut self) {
        self.socket.iter().for_each(Socket::close);
    }
}

impl fmt::Debug for BrowserTransport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BrowserTransport")
            .field("protocol", &self.protocol())
            .finish_non_exhaustive()
    }
}
