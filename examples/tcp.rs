//! The same server and client on another transport: loopback TCP. It has no encryption.

use std::{
    collections::BTreeMap,
    error::Error,
    io::{self, ErrorKind, Read, Write},
    net::{TcpListener, TcpStream},
    thread,
    time::Instant,
};

use tickwire::{Capacity, DisconnectReason, limits::MAX_PACKET_SIZE, prelude::*};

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
    fn room(&self) -> usize {
        if self.outgoing.is_empty() { BYTES_PER_TICK } else { 0 }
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

fn main() -> Result<(), Box<dyn Error>> {
    let protocol = Protocol::builder().tick_rate(60).actor::<Countdown>().build()?;
    let config = ConnectionConfig::new().reliable(true).packet_size(MAX_PACKET_SIZE);

    let listener = TcpListener::bind("127.0.0.1:0")?;
    listener.set_nonblocking(true)?;
    let (mut server, mut peers) = (Server::new(&protocol), BTreeMap::new());
    let countdown = server.spawn(Countdown { left: 20 })?;

    let mut stream = Framed::new(TcpStream::connect(listener.local_addr()?)?)?;
    let mut client =
        Client::new(Time::ZERO, &protocol, ClientConfig::new().connection(config.clone()))?;

    let start = Instant::now();
    while client.get(countdown).ok() != Some(Countdown { left: 0 }) {
        thread::sleep(protocol.duration_of(1));
        let now = Time::from(start.elapsed());

        // The server. A stream that it has no room for is dropped.
        if let Ok(peer) = listener.accept().and_then(|(stream, _)| Framed::new(stream))
            && let Ok(connection) = server.open(now, config.clone())
        {
            peers.insert(connection, peer);
        }
        for (&connection, peer) in &mut peers {
            if peer.receive(|packet| _ = server.receive(now, connection, packet)).is_err() {
                server.close(connection);
            }
            server.set_capacity(connection, Capacity::new().bytes_per_tick(peer.room()));
        }
        while let Some(event) = server.poll_event() {
            if let ServerEvent::JoinRequested { client, .. } = event {
                server.accept(client)?;
            }
        }
        let left = &mut server.get_mut(countdown)?.left;
        *left = left.saturating_sub(1);
        server.tick(now)?;
        peers.retain(|&connection, peer| {
            while let Some(packet) = server.poll_packet_for(connection) {
                peer.push(packet);
            }
            peer.flush();
            server.is_open(connection)
        });

        // The client.
        if stream.receive(|packet| _ = client.receive(now, packet)).is_err() {
            client.close_with(DisconnectReason::TransportClosed);
        }
        client.set_capacity(Capacity::new().bytes_per_tick(stream.room()));
        client.update(now);
        while let Some(packet) = client.poll_packet() {
            stream.push(packet);
        }
        stream.flush();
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
