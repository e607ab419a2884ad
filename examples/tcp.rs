//! A transport of a game's own, for both ends: loopback TCP. It has no encryption.

use std::{
    collections::BTreeMap,
    error::Error,
    io::{self, ErrorKind, Read, Write},
    net::{SocketAddr, TcpListener, TcpStream},
    thread,
    time::Instant,
};

use tickwire::{Capacity, ConnectionId, DisconnectReason, limits::MAX_PACKET_SIZE, prelude::*};

#[derive(Replicate, Clone, Debug, PartialEq)]
struct Countdown {
    left: u8,
}

/// The most bytes that are read, or given to a stream, in a tick.
const BYTES_PER_TICK: usize = 32 * 1024;

/// Packets on a stream, each behind its length in two bytes.
struct Framed {
    stream: TcpStream,
    incoming: Vec<u8>,
    outgoing: Vec<u8>,
}

impl Framed {
    fn new(stream: TcpStream) -> io::Result<Self> {
        stream.set_nonblocking(true)?;
        stream.set_nodelay(true)?;
        Ok(Self { stream, incoming: Vec::new(), outgoing: Vec::new() })
    }

    /// Passes on the packets that are whole. An error is the end of the stream.
    fn receive(&mut self, mut take: impl FnMut(&[u8])) -> io::Result<()> {
        let read = (&self.stream).take(BYTES_PER_TICK as u64).read_to_end(&mut self.incoming);
        let mut rest = &self.incoming[..];
        while let Some((&length, body)) = rest.split_first_chunk()
            && let Some((packet, after)) = body.split_at_checked(u16::from_le_bytes(length).into())
        {
            take(packet);
            rest = after;
        }
        self.incoming.drain(..self.incoming.len() - rest.len());
        match read {
            Ok(length) if length < BYTES_PER_TICK => Err(ErrorKind::UnexpectedEof.into()),
            Err(error) if error.kind() != ErrorKind::WouldBlock => Err(error),
            _ => Ok(()),
        }
    }

    /// Nothing while the stream is backed up, so that state waits in the world, where it stays fresh.
    fn capacity(&self) -> Capacity {
        let capacity = Capacity::new().bytes_per_tick(BYTES_PER_TICK);
        if self.outgoing.is_empty() { capacity } else { capacity.blocked() }
    }

    fn push(&mut self, packet: &[u8]) {
        self.outgoing.extend((packet.len() as u16).to_le_bytes());
        self.outgoing.extend(packet);
    }

    /// A broken stream shows in the next `receive`.
    fn flush(&mut self) {
        let written = self.stream.write(&self.outgoing).unwrap_or(0);
        self.outgoing.drain(..written);
    }
}

/// The settings of both ends.
fn connection_config() -> ConnectionConfig {
    ConnectionConfig::new().reliable(true).packet_size(MAX_PACKET_SIZE)
}

struct TcpServer {
    address: SocketAddr,
    /// Nothing once it has been shut down.
    listener: Option<TcpListener>,
    peers: BTreeMap<ConnectionId, Framed>,
}

impl TcpServer {
    fn bind() -> io::Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0")?;
        listener.set_nonblocking(true)?;
        let address = listener.local_addr()?;
        Ok(Self { address, listener: Some(listener), peers: BTreeMap::new() })
    }
}

impl Transport<Server> for TcpServer {
    fn receive(&mut self, now: Time, server: &mut Server) {
        // A stream that the server has no room for is dropped.
        if let Some(listener) = &self.listener
            && let Ok(peer) = listener.accept().and_then(|(stream, _)| Framed::new(stream))
            && let Ok(connection) = server.open(now, connection_config())
        {
            self.peers.insert(connection, peer);
        }
        for (&connection, peer) in &mut self.peers {
            if peer.receive(|packet| _ = server.receive(now, connection, packet)).is_err() {
                server.close(connection);
            }
            server.set_capacity(connection, peer.capacity());
        }
    }

    fn send(&mut self, _: Time, server: &mut Server) {
        self.peers.retain(|&connection, peer| {
            while let Some(packet) = server.poll_packet_for(connection) {
                peer.push(packet);
            }
            peer.flush();
            if self.listener.is_none() {
                server.close_with(connection, DisconnectReason::ShutDown);
            }
            server.is_open(connection)
        });
    }

    fn shut_down(&mut self) {
        self.listener = None;
    }

    fn is_closed(&self) -> bool {
        self.listener.is_none() && self.peers.is_empty()
    }
}

/// It has no stream once that has been closed.
struct TcpClient(Option<Framed>);

impl TcpClient {
    fn connect(server: SocketAddr) -> io::Result<Self> {
        Ok(Self(Some(Framed::new(TcpStream::connect(server)?)?)))
    }
}

impl Transport<Client> for TcpClient {
    fn receive(&mut self, now: Time, client: &mut Client) {
        let Some(stream) = &mut self.0 else { return };
        client.set_capacity(stream.capacity());
        if stream.receive(|packet| _ = client.receive(now, packet)).is_err() {
            self.0 = None;
        }
    }

    fn send(&mut self, _: Time, client: &mut Client) {
        let Some(stream) = &mut self.0 else {
            return client.close_with(DisconnectReason::TransportClosed);
        };
        while let Some(packet) = client.poll_packet() {
            stream.push(packet);
        }
        stream.flush();
        self.0.take_if(|_| client.is_closed());
    }

    fn shut_down(&mut self) {
        self.0 = None;
    }

    fn is_closed(&self) -> bool {
        self.0.is_none()
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let protocol = Protocol::builder().tick_rate(60).actor::<Countdown>().build()?;
    let (mut server, mut listener) = (Server::new(&protocol), TcpServer::bind()?);
    let countdown = server.spawn(Countdown { left: 20 })?;

    let config = ClientConfig::new().connection(connection_config());
    let mut client = Client::new(Time::ZERO, &protocol, config)?;
    let mut transport = TcpClient::connect(listener.address)?;

    let start = Instant::now();
    while client.get(countdown).ok() != Some(Countdown { left: 0 }) {
        thread::sleep(protocol.duration_of(1));
        let now = Time::from(start.elapsed());

        listener.receive(now, &mut server);
        while let Some(event) = server.poll_event() {
            if let ServerEvent::JoinRequested { client, .. } = event {
                server.accept(client)?;
            }
        }
        let left = &mut server.get_mut(countdown)?.left;
        *left = left.saturating_sub(1);
        server.tick(now)?;
        listener.send(now, &mut server);

        transport.receive(now, &mut client);
        client.update(now);
        transport.send(now, &mut client);
        while let Some(event) = client.poll_event() {
            if let ClientEvent::Disconnected { reason, .. } = event {
                return Err(reason.into());
            }
        }
    }

    let sent = server.traffic(client.id().ok_or("not connected")?)?;
    println!("counted down over TCP in {} bytes and {} packets", sent.bytes, sent.packets);
    Ok(())
}

#[test]
fn tcp_passes_the_transport_suite() {
    let listen = |_: &Server| TcpServer::bind().unwrap();
    let connect =
        |server: &mut TcpServer, _: &mut Client| TcpClient::connect(server.address).unwrap();
    tickwire::harness::TransportSuite::new(listen, connect).run().unwrap();
}
