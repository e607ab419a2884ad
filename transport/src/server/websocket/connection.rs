//! One TCP connection from a browser, and the tickwire connection that it carries.

use std::{
    io::{self, ErrorKind},
    net::SocketAddr,
    time::Duration,
};

use tickwire_replication::{
    ConnectionConfig, ConnectionId, DisconnectReason, Server, Time, limits::MAX_PACKET_SIZE,
};
use tungstenite::{
    Error, Message,
    protocol::{CloseFrame, Role, WebSocketConfig, WebSocketContext},
};

use super::{stream::Stream, upgrade, window::SendWindow};
use crate::{
    close_code::{CloseCode, WEBSOCKET_CODES},
    limits::{MAX_CAPACITY, MAX_MESSAGES, MAX_STREAM_READ, MAX_STREAM_READ_BEFORE_LOGIN},
    server::{
        origins::Origins,
        peer::{Peer, TurnedAwayQueue},
    },
    stats::Stats,
};

/// What all of a server's WebSockets share.
pub(super) struct Shared {
    pub origins: Origins,
    /// The settings that each tickwire connection starts with.
    pub connection_config: ConnectionConfig,
    pub turned_away: TurnedAwayQueue,
}

enum State {
    /// TLS's handshake, and then the HTTP request, with what has come of that.
    Upgrading(Vec<u8>),
    Open(Peer),
    /// The server has sent its close, and waits for the peer's. Dropping a stream that has unread bytes
    /// would reset it, and the peer might lose the code.
    Closing,
    Closed,
}

pub(super) struct WebSocket {
    pub address: SocketAddr,
    stream: Stream,
    framing: WebSocketContext,
    window: SendWindow,
    /// Whether the system's buffer has not taken all that was sent.
    is_backed_up: bool,
    state: State,
}

impl WebSocket {
    pub fn new(stream: Stream, address: SocketAddr, tick: Duration) -> Self {
        let limits = WebSocketConfig::default()
            .read_buffer_size(2048)
            .write_buffer_size(MAX_CAPACITY)
            .max_write_buffer_size(2 * MAX_CAPACITY)
            .max_frame_size(Some(MAX_PACKET_SIZE))
            .max_message_size(Some(MAX_PACKET_SIZE));
        let framing = WebSocketContext::new(Role::Server, Some(limits));
        let (window, state) = (SendWindow::new(tick), State::Upgrading(Vec::new()));
        Self { address, stream, framing, window, is_backed_up: false, state }
    }

    /// The tickwire connection, while there is one.
    pub fn id(&self) -> Option<ConnectionId> {
        if let State::Open(peer) = self.state { Some(peer.connection) } else { None }
    }

    pub fn stats(&self) -> Stats {
        self.stream.tcp.stats
    }

    pub fn is_closed(&self) -> bool {
        matches!(self.state, State::Closed)
    }

    /// Goes on with the handshake, if more of it has come. Returns whether that was so.
    pub fn upgrade(&mut self, now: Time, server: &mut Server, shared: &mut Shared) -> bool {
        let State::Upgrading(request) = &mut self.state else { return false };
        if !self.stream.tcp.is_readable() {
            return false;
        }
        self.stream.tcp.allowance = MAX_STREAM_READ_BEFORE_LOGIN;
        match upgrade::advance(&mut self.stream, request, &shared.origins) {
            Ok(true) => match Peer::open(now, server, &shared.connection_config) {
                Ok(peer) => self.state = State::Open(peer),
                Err(code) => self.send_close(server, shared, code),
            },
            Ok(false) => {}
            Err(reason) => self.end(server, shared, reason, State::Closed),
        }
        true
    }

    /// Gives the server the packets that have arrived, and tells it how much it may send.
    pub fn receive(&mut self, now: Time, server: &mut Server, shared: &mut Shared) {
        self.stream.tcp.allowance = match self.state {
            State::Upgrading(_) | State::Closed => return,
            State::Open(peer) if server.client_on(peer.connection).is_some() => MAX_STREAM_READ,
            State::Open(_) | State::Closing => MAX_STREAM_READ_BEFORE_LOGIN,
        };
        if let Err(reason) = self.read_messages(now, server) {
            // This sends the answer to the peer's close.
            self.framing.flush(&mut self.stream).ok();
            self.end(server, shared, reason, State::Closed);
        }
        if let Some(connection) = self.id() {
            let capacity = self.window.capacity(now);
            server.set_capacity(
                connection,
                if self.is_backed_up { capacity.blocked() } else { capacity },
            );
        }
    }

    fn read_messages(&mut self, now: Time, server: &mut Server) -> Result<(), DisconnectReason> {
        for _ in 0..MAX_MESSAGES {
            match (self.framing.read(&mut self.stream), &mut self.state) {
                (Ok(Message::Binary(packet)), State::Open(peer)) => {
                    self.stream.tcp.stats.received.count_packet(packet.len());
                    peer.receive(now, server, &packet);
                }
                // A browser answers pings even while its page does not run.
                (Ok(Message::Pong(payload)), State::Open(peer))
                    if self.window.on_pong(now, &payload) =>
                {
                    server.confirm_reachable(now, peer.connection);
                }
                (Ok(Message::Close(_)), _) => return Err(DisconnectReason::TransportClosed),
                (Ok(_), _) => {}
                (Err(error), _) if would_block(&error) => break,
                (Err(error), _) => return Err(self.lost(error)),
            }
        }
        Ok(())
    }

    /// Sends the server's packets, and closes the WebSocket once the server has finished with it.
    pub fn send(&mut self, now: Time, server: &mut Server, shared: &mut Shared) {
        if let Err(error) = self.write_messages(now, server) {
            return self.end(server, shared, self.lost(error), State::Closed);
        }
        if let State::Open(peer) = self.state
            && !server.is_open(peer.connection)
        {
            self.send_close(server, shared, peer.close_code(server));
        }
    }

    fn write_messages(&mut self, now: Time, server: &mut Server) -> Result<(), Error> {
        if let Some(connection) = self.id() {
            while let Some(packet) = server.poll_packet_for(connection) {
                self.window.on_sent(packet.len());
                self.stream.tcp.stats.sent.count_packet(packet.len());
                self.write(Message::binary(packet.to_vec()))?;
            }
            if let Some(number) = self.window.poll_ping(now) {
                self.write(Message::Ping(vec![number].into()))?;
            }
        }
        let flushed = self.framing.flush(&mut self.stream);
        self.is_backed_up = flushed.as_ref().is_err_and(would_block);
        if self.is_backed_up { Ok(()) } else { flushed }
    }

    /// A message that the system cannot take yet stays in the buffer, so that none is lost.
    fn write(&mut self, message: Message) -> Result<(), Error> {
        match self.framing.write(&mut self.stream, message) {
            Err(error) if would_block(&error) => Ok(()),
            result => result,
        }
    }

    /// Ends the connection, and tells the peer why if it has a WebSocket.
    pub fn close(&mut self, server: &mut Server, shared: &mut Shared, code: CloseCode) {
        match self.state {
            State::Upgrading(_) => self.end(server, shared, code.into(), State::Closed),
            State::Open(_) => self.send_close(server, shared, code),
            State::Closing | State::Closed => {}
        }
    }

    /// Ends the connection without waiting for the peer any longer.
    pub fn release(&mut self, server: &mut Server, shared: &mut Shared) {
        self.end(server, shared, DisconnectReason::TimedOut, State::Closed);
    }

    /// Tells the peer once that the server was shut down. The caller then drops the connection.
    pub fn abandon(&mut self) {
        if self.id().is_some() {
            self.write_close(CloseCode::ShutDown);
            // Unread bytes would turn the stream's end into a reset.
            self.stream.tcp.allowance = MAX_STREAM_READ;
            io::copy(&mut self.stream.tcp, &mut io::sink()).ok();
        }
    }

    fn send_close(&mut self, server: &mut Server, shared: &mut Shared, code: CloseCode) {
        self.write_close(code);
        self.end(server, shared, code.into(), State::Closing);
    }

    fn write_close(&mut self, code: CloseCode) {
        let frame = CloseFrame { code: (WEBSOCKET_CODES + code as u16).into(), reason: "".into() };
        self.framing.close(&mut self.stream, Some(frame)).ok();
    }

    fn lost(&self, error: Error) -> DisconnectReason {
        tracing::debug!(%error, peer = %self.address, "WebSocket lost");
        DisconnectReason::TransportClosed
    }

    /// Moves to the state `next`, and tells the game why unless it knows already.
    fn end(
        &mut self,
        server: &mut Server,
        shared: &mut Shared,
        reason: DisconnectReason,
        next: State,
    ) {
        match std::mem::replace(&mut self.state, next) {
            State::Upgrading(_) => shared.turned_away.push(self.address, reason),
            State::Open(peer) => peer.end(server, reason, self.address, &mut shared.turned_away),
            State::Closing | State::Closed => {}
        }
    }
}

fn would_block(error: &Error) -> bool {
    matches!(error, Error::Io(error) if error.kind() == ErrorKind::WouldBlock)
}
