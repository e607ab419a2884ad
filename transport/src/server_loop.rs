//! The usual loop of a dedicated server, in a short form.

use std::{
    thread,
    time::{Duration, Instant},
};

use tickwire_replication::{Protocol, Server, Time, Transport};

use crate::{
    error::TransportError,
    hash::CertificateHash,
    identity::Identity,
    server::{ListenConfig, ServerTransport},
};

/// A server that has fallen further behind than this gives the time up, and does not hurry to make it good.
const LONGEST_CATCH_UP: Duration = Duration::from_millis(250);

/// A server with its transport and a clock, which ticks at the protocol's rate.
///
/// ```no_run
/// # use tickwire_replication::*;
/// # use tickwire_transport::*;
/// # let protocol = Protocol::builder().build()?;
/// let mut host = ServerLoop::bind(&protocol, "localhost:7777")?;
/// println!("{} {}", host.transport.local_address(), host.hash());
/// while let Some(now) = host.next_tick() {
///     for client in host.server.accept_all() {
///         println!("{client} has joined at {now:?}");
///     }
///     // Change the actors of `host.server` here.
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct ServerLoop<T = ServerTransport> {
    /// The server, for the game to change.
    pub server: Server,
    /// Its transport. Once that is [shut down](Transport::shut_down) and has closed, the loop ends.
    pub transport: T,
    start: Instant,
    /// When the tick is due that the game is working on, once there is one.
    due: Option<Duration>,
    now: Time,
}

impl ServerLoop {
    /// A server with the default settings and a new identity, on an address such as `localhost:7777`.
    /// Only `0.0.0.0:PORT` and the machine's own addresses let other machines in.
    pub fn bind(protocol: &Protocol, address: &str) -> Result<Self, TransportError> {
        Self::new(
            Server::new(protocol),
            ListenConfig::new(&Identity::generate()?).resolve(address)?,
        )
    }

    /// The loop of any server, with any settings.
    pub fn new(server: Server, config: ListenConfig) -> Result<Self, TransportError> {
        let transport = ServerTransport::bind(&server, config)?;
        Ok(Self::with_transport(server, transport))
    }

    /// The hash of the server's certificate, by which a client knows that it has the right server.
    pub fn hash(&self) -> CertificateHash {
        self.transport.hash()
    }
}

impl<T: Transport<Server>> ServerLoop<T> {
    /// The loop of a server on any transport, or on several.
    pub fn with_transport(server: Server, transport: T) -> Self {
        Self { server, transport, start: Instant::now(), due: None, now: Time::ZERO }
    }

    /// Sends the tick that the game has just made, sleeps until the next is due, and reads what clients
    /// have sent. Returns the time, or nothing once the transport has been shut down.
    ///
    /// A mistake that a tick finds, such as a value that does not fit its field, is written to standard
    /// error. It is an event too.
    ///
    /// Take events with `Server::poll_event`, as ever. Those that are left at the next call are dropped.
    pub fn next_tick(&mut self) -> Option<Time> {
        if let Some(due) = &mut self.due {
            while self.server.poll_event().is_some() {}
            if let Err(error) = self.server.tick(self.now) {
                eprintln!("tickwire: {error}");
            }
            self.transport.send(self.now, &mut self.server);
            let earliest = self.start.elapsed().saturating_sub(LONGEST_CATCH_UP);
            *due = (*due + self.server.protocol().duration_of(1)).max(earliest);
            thread::sleep(due.saturating_sub(self.start.elapsed()));
        }
        self.now = self.start.elapsed().into();
        self.due.get_or_insert(self.start.elapsed());
        self.transport.receive(self.now, &mut self.server);
        (!self.transport.is_closed()).then_some(self.now)
    }
}
