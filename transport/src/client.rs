//! A client's transport, which tries each address of its server and keeps the first that answers.

mod attempt;
mod config;
mod socket;

use std::{
    fmt,
    net::SocketAddr,
    time::{Duration, Instant},
};

use tickwire_replication::{
    Capacity, Client, DisconnectReason, Time, Transport, harness::Conditions,
};

pub use config::ConnectConfig;

use crate::{clock::Clock, error::TransportError, stats::Stats};
use attempt::Attempt;

/// How long after one address the next is tried as well. RFC 8305 recommends this.
const ATTEMPT_DELAY: Duration = Duration::from_millis(250);

/// How long the other addresses may take to answer once the handshake with one has failed.
const FAILURE_WAIT: Duration = Duration::from_secs(1);

/// Connects one [`Client`] to a server, once.
///
/// Each frame, call [`receive`](Self::receive), then the client's `update`, then
/// [`send`](Self::send). How the connection went, and why it ended, are the client's events. The
/// [crate's front page](crate) has an example.
///
/// Dropping it tells the server in one datagram that the transport is gone, which leaves the client
/// free to resume. To leave for good, call the client's `disconnect` and go on until
/// [`is_closed`](Self::is_closed).
pub struct ClientTransport {
    /// One for each address, in the order in which they start, until one has connected; then that one.
    /// Never empty.
    attempts: Vec<Attempt>,
    clock: Clock,
    is_shut_down: bool,
    is_closed: bool,
}

impl ClientTransport {
    /// Opens a socket for a new client. The handshake starts with the first [`send`](Self::send), and
    /// has the client's time-out in which to end.
    ///
    /// A client that [expects a reliable transport](Client::expects_reliable_transport) is refused.
    pub fn connect(client: &mut Client, config: ConnectConfig) -> Result<Self, TransportError> {
        if client.expects_reliable_transport() {
            return Err(TransportError::NotReliable);
        }
        let (clock, tick) = (Clock::new(), client.protocol().duration_of(1));
        let (mut attempts, mut first_error) = (Vec::new(), None);
        for &address in &config.addresses {
            let start = clock.last() + ATTEMPT_DELAY * attempts.len() as u32;
            match Attempt::open(address, &config, tick, start) {
                Ok(attempt) => attempts.push(attempt),
                // A name may have an IPv6 address on a machine without IPv6.
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
        if let Some(error) = first_error.filter(|_| attempts.is_empty()) {
            return Err(error);
        }
        client.set_capacity(Capacity::new().bytes_per_tick(0));
        Ok(Self { attempts, clock, is_shut_down: false, is_closed: false })
    }

    /// Gives the client the packets that have arrived, and tells it how much it may send.
    pub fn receive(&mut self, now: Time, client: &mut Client) {
        let instant = self.clock.advance(now);
        let connected = self.attempts.iter_mut().position(|attempt| {
            attempt.receive(now, instant, client);
            attempt.connection.quic.was_connected
        });
        if let Some(index) = connected {
            self.attempts.swap(0, index);
            self.attempts.drain(1..).for_each(|mut other| other.abandon(instant));
        }
        self.report_failure(instant, client);
        let quic = &mut self.attempts[0].connection.quic;
        if quic.is_open() {
            client.set_capacity(quic.capacity());
        }
    }

    /// Sends the client's packets.
    pub fn send(&mut self, now: Time, client: &mut Client) {
        let instant = self.clock.advance(now);
        if self.is_shut_down {
            self.attempts.iter_mut().for_each(|attempt| attempt.abandon(instant));
            client.close_with(DisconnectReason::TransportClosed);
        }
        for attempt in self.attempts.iter_mut().filter(|attempt| attempt.start <= instant) {
            attempt.send(now, instant, client);
        }
        self.report_failure(instant, client);
        self.is_closed =
            client.is_closed() && self.attempts.iter().all(|attempt| !attempt.socket.is_sending());
    }

    /// Whether the connection has ended and its last datagram has gone, so that this can be dropped.
    pub fn is_closed(&self) -> bool {
        self.is_closed
    }

    /// What has gone to the server and come from it. A simulated link counts as part of the network.
    pub fn stats(&self) -> Stats {
        self.attempts[0].connection.quic.stats
    }

    /// The address of the client's own socket. For a name with several addresses, it is settled once
    /// the client has connected.
    pub fn local_address(&self) -> SocketAddr {
        self.attempts[0].socket.udp.address
    }

    /// Changes the [simulated link](ConnectConfig::simulate) in each direction, or starts one with
    /// the seed 0.
    pub fn set_conditions(&mut self, to_client: Conditions, to_server: Conditions) {
        for attempt in &mut self.attempts {
            attempt.socket.simulate(to_server.clone(), to_client.clone(), 0);
        }
    }

    /// Ends the client with the reason of a failed handshake, once no other address can still answer.
    fn report_failure(&self, now: Instant, client: &mut Client) {
        let failures = || self.attempts.iter().flat_map(|attempt| &attempt.connection.failure);
        let Some((failed, reason)) = failures().next() else { return };
        let last_start = self.attempts[self.attempts.len() - 1].start;
        if failures().count() == self.attempts.len() || now > last_start.max(*failed) + FAILURE_WAIT
        {
            client.close_with(reason.clone());
        }
    }
}

impl Transport<Client> for ClientTransport {
    fn receive(&mut self, now: Time, client: &mut Client) {
        self.receive(now, client)
    }

    fn send(&mut self, now: Time, client: &mut Client) {
        self.send(now, client)
    }

    fn shut_down(&mut self) {
        self.is_shut_down = true;
    }

    fn is_closed(&self) -> bool {
        self.is_closed()
    }
}

impl Drop for ClientTransport {
    fn drop(&mut self) {
        self.attempts.iter_mut().for_each(|attempt| attempt.abandon(self.clock.last()));
    }
}

impl fmt::Debug for ClientTransport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClientTransport")
            .field("server", &self.attempts[0].socket.route.peer)
            .finish_non_exhaustive()
    }
}
