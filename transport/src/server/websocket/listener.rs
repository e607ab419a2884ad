//! Every WebSocket of a server, from its TCP handshake until it is dropped.

use std::{
    collections::BTreeMap,
    io::{self, ErrorKind},
    net::{SocketAddr, TcpListener},
    sync::Arc,
    time::Instant,
};

use socket2::{Domain, Socket, Type};
use tickwire_replication::{ConnectionConfig, ConnectionId, Server, Time};

use super::{
    connection::{Shared, WebSocket},
    stream::Stream,
};
use crate::{
    close_code::CloseCode,
    error::TransportError,
    limits::{MAX_HALF_OPEN, MAX_NEW_HANDSHAKES},
    server::{
        admission::{Admission, Decision},
        origins::Origins,
        peer::{TurnedAway, TurnedAwayQueue},
    },
    stats::Stats,
};

pub(in crate::server) struct WebSocketListener {
    pub address: SocketAddr,
    /// Nothing once it has been shut down.
    listener: Option<TcpListener>,
    tls: Option<Arc<rustls::ServerConfig>>,
    /// By numbers that are handed out in order.
    sockets: BTreeMap<u64, WebSocket>,
    next_number: u64,
    /// The socket at which the next `receive` starts to go on with handshakes, so that each gets its turn.
    next_upgraded: u64,
    admission: Admission<u64>,
    shared: Shared,
    /// What has crossed the sockets that were dropped.
    past_stats: Stats,
}

impl WebSocketListener {
    pub fn bind(
        address: SocketAddr,
        tls: Option<Arc<rustls::ServerConfig>>,
        origins: Origins,
        connection_config: ConnectionConfig,
    ) -> Result<Self, TransportError> {
        let failed = |cause| TransportError::cannot_bind(address, cause);
        let listener = listen(address).map_err(failed)?;
        Ok(Self {
            address: listener.local_addr().map_err(failed)?,
            listener: Some(listener),
            tls,
            sockets: BTreeMap::new(),
            next_number: 0,
            next_upgraded: 0,
            admission: Admission::default(),
            shared: Shared { origins, connection_config, turned_away: TurnedAwayQueue::default() },
            past_stats: Stats::default(),
        })
    }

    /// `instant` is `now` on the clock that admission goes by.
    pub fn receive(&mut self, now: Time, instant: Instant, server: &mut Server) {
        self.accept(instant, server);
        self.upgrade(now, server);
        for socket in self.sockets.values_mut() {
            socket.receive(now, server, &mut self.shared);
        }
        self.sweep(instant, server);
    }

    pub fn send(&mut self, now: Time, instant: Instant, server: &mut Server) {
        for socket in self.sockets.values_mut() {
            socket.send(now, server, &mut self.shared);
            if self.listener.is_none() {
                socket.close(server, &mut self.shared, CloseCode::ShutDown);
            }
        }
        self.sweep(instant, server);
    }

    /// Takes some of the streams that wait in the system's backlog.
    fn accept(&mut self, now: Instant, server: &mut Server) {
        let Some(listener) = &self.listener else { return };
        self.admission.begin_receive();
        for accepted in std::iter::repeat_with(|| listener.accept()).take(MAX_NEW_HANDSHAKES) {
            let (tcp, address) = match accepted {
                Ok(accepted) => accepted,
                Err(error) if error.kind() == ErrorKind::WouldBlock => return,
                // Such an error is about one stream, or passes once some have been dropped.
                Err(error) => {
                    tracing::debug!(%error, "cannot accept a TCP stream");
                    continue;
                }
            };
            // TCP's own handshake has validated the address.
            match self.admission.decide(address.ip(), true, now) {
                Decision::Admit => {}
                Decision::Replace(oldest) => {
                    self.admission.remove(oldest);
                    self.sockets
                        .entry(oldest)
                        .and_modify(|it| it.release(server, &mut self.shared));
                }
                Decision::Retry | Decision::Ignore => continue,
            }
            if let Ok(stream) = Stream::new(tcp, self.tls.as_ref()) {
                let socket = WebSocket::new(stream, address, server.protocol().duration_of(1));
                self.admission.insert(self.next_number, address.ip(), now);
                self.sockets.insert(self.next_number, socket);
                self.next_number += 1;
            }
        }
    }

    /// Goes on with only so many handshakes, since TLS's takes a signature.
    fn upgrade(&mut self, now: Time, server: &mut Server) {
        let mut left = MAX_NEW_HANDSHAKES;
        for numbers in [self.next_upgraded..u64::MAX, 0..self.next_upgraded] {
            for (&number, socket) in self.sockets.range_mut(numbers) {
                if left > 0 && socket.upgrade(now, server, &mut self.shared) {
                    (left, self.next_upgraded) = (left - 1, number + 1);
                }
            }
        }
    }

    /// Tells admission which sockets are half open, and drops those that have closed or are overdue.
    fn sweep(&mut self, now: Instant, server: &mut Server) {
        self.sockets.retain(|&number, socket| {
            if self.admission.is_overdue(number, now) && socket.id().is_none() {
                socket.release(server, &mut self.shared);
            }
            if socket.is_closed() || socket.id().is_some() {
                self.admission.remove(number);
            } else if !self.admission.contains(number) {
                self.admission.insert(number, socket.address.ip(), now);
            }
            if socket.is_closed() {
                self.past_stats = self.past_stats + socket.stats();
            }
            !socket.is_closed()
        });
    }

    pub fn shut_down(&mut self) {
        self.listener = None;
    }

    pub fn is_empty(&self) -> bool {
        self.sockets.is_empty()
    }

    pub fn poll_turned_away(&mut self) -> Option<TurnedAway> {
        self.shared.turned_away.pop()
    }

    pub fn connections(&self) -> impl Iterator<Item = ConnectionId> {
        self.sockets.values().filter_map(WebSocket::id)
    }

    /// The peer's address of an open connection, and what has crossed that.
    pub fn find(&self, connection: ConnectionId) -> Option<(SocketAddr, Stats)> {
        let socket = self.sockets.values().find(|socket| socket.id() == Some(connection))?;
        Some((socket.address, socket.stats()))
    }

    pub fn total_stats(&self) -> Stats {
        self.sockets.values().fold(self.past_stats, |total, socket| total + socket.stats())
    }
}

impl Drop for WebSocketListener {
    fn drop(&mut self) {
        self.sockets.values_mut().for_each(WebSocket::abandon);
    }
}

fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
    if address.is_ipv6() {
        socket.set_only_v6(false).ok();
    }
    // On Unix this lets a server restart while its old streams linger. On Windows it would let others
    // take the port.
    socket.set_reuse_address(cfg!(unix))?;
    socket.bind(&address.into())?;
    socket.listen(MAX_HALF_OPEN as i32)?;
    socket.set_nonblocking(true)?;
    Ok(socket.into())
}
