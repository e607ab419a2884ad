//! A transport within one process, for a listen server's own player and for the harness.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use fastrand::Rng;

use super::{conditions::Conditions, interface::Transport, path::Path};
use crate::{
    base::{ConnectionId, Error, PacketError, Time},
    client::Client,
    link::{Budget, ConnectionConfig},
    messages::DisconnectReason,
    server::Server,
};

/// What the two ends of one connection share.
#[derive(Debug)]
pub(crate) struct Pipe {
    /// The path from the server to the client, and the one back.
    pub down: Path,
    pub up: Path,
    /// Whether packets arrive when their path says so. Otherwise they arrive at once, whatever the two
    /// ends' clocks show.
    is_simulated: bool,
    /// Why one end has closed the connection. The other learns it after the last packet.
    closed: Option<DisconnectReason>,
    /// Only the harness has a log. Its pipes are never closed, so that an end must find out as over UDP.
    pub log: Option<Log>,
}

/// The packets that each end has sent, lost ones too, and the errors of those that were refused.
#[derive(Debug, Default)]
pub(crate) struct Log {
    pub sent_down: Vec<Vec<u8>>,
    pub sent_up: Vec<Vec<u8>>,
    pub refusals: Vec<PacketError>,
}

impl Pipe {
    /// The time up to which an end takes the packets that have arrived.
    fn horizon(&self, now: Time) -> Time {
        if self.is_simulated { now } else { Time::from_nanos(u64::MAX) }
    }

    fn close(&mut self, reason: DisconnectReason) {
        if self.log.is_none() {
            self.closed.get_or_insert(reason);
        }
    }

    fn note(&mut self, result: Result<(), PacketError>) {
        if let Some(log) = &mut self.log {
            log.refusals.extend(result.err());
        }
    }
}

#[derive(Clone, Debug)]
struct SharedPipe(Arc<Mutex<Pipe>>);

impl SharedPipe {
    fn lock(&self) -> MutexGuard<'_, Pipe> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The server's side of connections within one process, such as that of a listen server's own player.
///
/// That player then runs the same code as any other, and may do so on another thread.
///
/// ```
/// use tickwire_replication::*;
///
/// let protocol = Protocol::builder().build()?;
/// let (mut server, mut listener) = (Server::new(&protocol), MemoryListener::new());
/// let mut client = Client::new(Time::ZERO, &protocol, ClientConfig::new())?;
/// let mut transport = listener.connect();
///
/// client.update(Time::ZERO);
/// transport.send(Time::ZERO, &mut client);
/// listener.receive(Time::ZERO, &mut server);
/// assert!(matches!(server.poll_event(), Some(ServerEvent::JoinRequested { .. })));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct MemoryListener {
    config: ConnectionConfig,
    /// The pipes that the server has yet to open a connection for.
    new: Vec<SharedPipe>,
    open: Vec<(ConnectionId, SharedPipe)>,
    is_shut_down: bool,
}

impl MemoryListener {
    /// A listener whose connections have no budget, and are otherwise as usual.
    pub fn new() -> Self {
        let config = ConnectionConfig::new().budget(Budget::Unlimited);
        Self { config, new: Vec::new(), open: Vec::new(), is_shut_down: false }
    }

    /// A listener whose connections start with these settings.
    pub fn with_config(config: ConnectionConfig) -> Result<Self, Error> {
        config.check()?;
        Ok(Self { config, new: Vec::new(), open: Vec::new(), is_shut_down: false })
    }

    /// The transport of a new client, whose packets arrive at once.
    pub fn connect(&mut self) -> MemoryTransport {
        let transport = self.connect_over(Conditions::new(), 0);
        transport.pipe().is_simulated = false;
        transport
    }

    /// The transport of a new client, whose packets are delayed and lost in both directions. The
    /// server and that client must have the same clock.
    pub fn connect_over(&mut self, conditions: Conditions, seed: u64) -> MemoryTransport {
        let transport = MemoryTransport::new(conditions, &mut Rng::with_seed(seed), None);
        self.new.push(transport.pipe.clone());
        transport
    }

    /// The connections that it has opened, and that have not ended.
    pub fn connections(&self) -> impl Iterator<Item = ConnectionId> {
        self.open.iter().map(|&(connection, _)| connection)
    }

    /// Both sides of a harness's link, for a connection that the server has opened.
    pub(crate) fn logged(
        connection: ConnectionId,
        conditions: Conditions,
        random: &mut Rng,
    ) -> (Self, MemoryTransport) {
        let transport = MemoryTransport::new(conditions, random, Some(Log::default()));
        let mut listener = Self::new();
        listener.open.push((connection, transport.pipe.clone()));
        (listener, transport)
    }

    fn close_all(&self) {
        let pipes = self.new.iter().chain(self.open.iter().map(|(_, pipe)| pipe));
        pipes.for_each(|pipe| pipe.lock().close(DisconnectReason::ShutDown));
    }
}

impl Transport<Server> for MemoryListener {
    fn receive(&mut self, now: Time, server: &mut Server) {
        for pipe in self.new.extract_if(.., |_| !self.is_shut_down) {
            match server.open(now, self.config.clone()) {
                Ok(connection) => self.open.push((connection, pipe)),
                Err(_) => pipe.lock().close(DisconnectReason::ServerFull),
            }
        }
        for (connection, pipe) in &self.open {
            let mut pipe = pipe.lock();
            let horizon = pipe.horizon(now);
            while let Some((_, packet)) = pipe.up.receive(horizon) {
                if server.is_open(*connection) {
                    pipe.note(server.receive(now, *connection, &packet));
                }
            }
            if pipe.closed.is_some() && pipe.up.next_arrival().is_none() {
                server.close(*connection);
            }
        }
    }

    fn send(&mut self, now: Time, server: &mut Server) {
        if self.is_shut_down {
            self.close_all();
            self.new.clear();
        }
        self.open.retain(|&(connection, ref pipe)| {
            let mut pipe = pipe.lock();
            while let Some(packet) = server.poll_packet_for(connection) {
                pipe.down.send(now, packet);
                pipe.log.iter_mut().for_each(|log| log.sent_down.push(packet.to_vec()));
            }
            if self.is_shut_down {
                server.close_with(connection, DisconnectReason::ShutDown);
            }
            if !server.is_open(connection) {
                pipe.close(DisconnectReason::TransportClosed);
            }
            server.is_open(connection) || pipe.closed.is_none()
        });
    }

    fn shut_down(&mut self) {
        self.is_shut_down = true;
    }

    fn is_closed(&self) -> bool {
        self.is_shut_down && self.open.is_empty()
    }
}

impl Default for MemoryListener {
    fn default() -> Self {
        Self::new()
    }
}

impl Drop for MemoryListener {
    fn drop(&mut self) {
        self.close_all();
    }
}

/// A client's side of a connection within one process. [`MemoryListener::connect`] makes it.
#[derive(Debug)]
pub struct MemoryTransport {
    pipe: SharedPipe,
    is_shut_down: bool,
    is_closed: bool,
}

impl MemoryTransport {
    fn new(conditions: Conditions, random: &mut Rng, log: Option<Log>) -> Self {
        let [down, up] = [(); 2].map(|()| Path::new(conditions.clone(), random.fork()));
        let pipe = Pipe { down, up, is_simulated: true, closed: None, log };
        Self { pipe: SharedPipe(Arc::new(pipe.into())), is_shut_down: false, is_closed: false }
    }

    pub(crate) fn pipe(&self) -> MutexGuard<'_, Pipe> {
        self.pipe.lock()
    }
}

impl Transport<Client> for MemoryTransport {
    fn receive(&mut self, now: Time, client: &mut Client) {
        let mut pipe = self.pipe();
        let horizon = pipe.horizon(now);
        while let Some((_, packet)) = pipe.down.receive(horizon) {
            pipe.note(client.receive(now, &packet));
        }
        if let Some(reason) = pipe.closed.clone().filter(|_| pipe.down.next_arrival().is_none()) {
            client.close_with(reason);
        }
    }

    fn send(&mut self, now: Time, client: &mut Client) {
        let mut pipe = self.pipe.lock();
        while let Some(packet) = client.poll_packet() {
            pipe.up.send(now, packet);
            pipe.log.iter_mut().for_each(|log| log.sent_up.push(packet.to_vec()));
        }
        if self.is_shut_down {
            client.close_with(DisconnectReason::TransportClosed);
        }
        self.is_closed = client.is_closed();
        if self.is_closed {
            pipe.close(DisconnectReason::TransportClosed);
        }
    }

    fn shut_down(&mut self) {
        self.is_shut_down = true;
    }

    fn is_closed(&self) -> bool {
        self.is_closed
    }
}

impl Drop for MemoryTransport {
    fn drop(&mut self) {
        self.pipe().close(DisconnectReason::TransportClosed);
    }
}
