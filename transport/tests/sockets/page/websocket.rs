use std::{
    cell::Cell,
    io::{self, ErrorKind, Read, Write},
    net::{SocketAddr, TcpStream},
    rc::Rc,
};

use tickwire_replication::Time;
use tickwire_transport::Identity;
use tungstenite::{
    ClientHandshake, Error, HandshakeError, Message, client::IntoClientRequest,
    handshake::MidHandshake,
};

use super::network::{Inbox, Network, tls_config};

trait Stream: Read + Write {}

impl<T: Read + Write> Stream for T {}

/// A link that delivers only so many bytes in a tick, behind the system's deep buffers.
struct SlowLink {
    tcp: TcpStream,
    left_in_tick: Rc<Cell<usize>>,
}

impl Read for SlowLink {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let left = self.left_in_tick.get();
        if left == 0 {
            return Err(ErrorKind::WouldBlock.into());
        }
        (&self.tcp)
            .take(left as u64)
            .read(buffer)
            .inspect(|read| self.left_in_tick.set(left - read))
    }
}

impl Write for SlowLink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.tcp.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub struct WebSocket {
    handshake: Option<MidHandshake<ClientHandshake<Box<dyn Stream>>>>,
    socket: Option<tungstenite::WebSocket<Box<dyn Stream>>>,
    pub bytes_per_tick: Rc<Cell<usize>>,
    left_in_tick: Rc<Cell<usize>>,
    last_run: Time,
}

impl WebSocket {
    pub fn open(server: SocketAddr, chain: Option<&Identity>, origin: &str) -> Self {
        let tcp = TcpStream::connect(server).unwrap();
        tcp.set_nonblocking(true).and(tcp.set_nodelay(true)).unwrap();
        let left_in_tick = Rc::new(Cell::new(0));
        let link = SlowLink { tcp, left_in_tick: left_in_tick.clone() };
        let stream: Box<dyn Stream> = match chain.map(|chain| tls_config(chain, "http/1.1")) {
            Some(tls) => {
                let tls = rustls::ClientConnection::new(tls, "localhost".try_into().unwrap());
                Box::new(rustls::StreamOwned::new(tls.unwrap(), link))
            }
            None => Box::new(link),
        };
        let mut request = "ws://localhost".into_client_request().unwrap();
        request.headers_mut().insert("origin", origin.parse().unwrap());
        let handshake = Some(ClientHandshake::start(stream, request, None).unwrap());
        let bytes_per_tick = Rc::new(Cell::new(usize::MAX));
        Self { handshake, socket: None, bytes_per_tick, left_in_tick, last_run: Time::ZERO }
    }
}

impl Network for WebSocket {
    fn run(&mut self, now: Time, inbox: &mut Inbox) {
        if std::mem::replace(&mut self.last_run, now) != now {
            self.left_in_tick.set(self.bytes_per_tick.get());
        }
        match self.handshake.take().map(MidHandshake::handshake) {
            Some(Ok((socket, _))) => (self.socket, inbox.is_open) = (Some(socket), true),
            Some(Err(HandshakeError::Interrupted(handshake))) => self.handshake = Some(handshake),
            Some(Err(HandshakeError::Failure(error))) => inbox.ended = Some(Err(error.to_string())),
            None => {}
        }
        while let Some(socket) = &mut self.socket {
            match socket.read() {
                Ok(Message::Binary(packet)) => inbox.packets.push(packet.into()),
                Ok(Message::Close(Some(frame))) => {
                    inbox.ended = Some(Ok(u32::from(u16::from(frame.code)) - 4000))
                }
                Ok(_) => {}
                Err(Error::Io(error)) if error.kind() == ErrorKind::WouldBlock => return,
                Err(error) => {
                    inbox.ended.get_or_insert(Err(error.to_string()));
                    self.socket = None;
                }
            }
        }
    }

    fn send(&mut self, packet: &[u8]) {
        self.socket.iter_mut().for_each(|socket| _ = socket.send(Message::binary(packet.to_vec())));
    }

    fn close(&mut self) {
        self.socket.iter_mut().for_each(|socket| _ = socket.close(None));
    }
}
