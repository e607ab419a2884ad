use std::{
    net::{SocketAddr, UdpSocket},
    sync::Arc,
    time::Instant,
};

use qpack::HeaderField;
use quinn_proto::{
    ClientConfig, Connection, DatagramEvent, Dir, Endpoint, EndpointConfig, Event,
    RandomConnectionIdGenerator, StreamId, VarInt, coding::Codec, crypto::rustls::QuicClientConfig,
};
use tickwire_replication::Time;
use tickwire_transport::Identity;

use super::network::{Inbox, Network, tls_config};
use crate::relay::socket_beside;

pub struct WebTransport {
    socket: UdpSocket,
    endpoint: Endpoint,
    quic: Connection,
    /// The instant that the first `run` stands for, and its time.
    start: (Instant, Option<Time>),
    stream: Option<StreamId>,
    /// What has yet to be sent on the request's stream.
    pub request: Vec<u8>,
    pub request_bytes_per_run: usize,
    response: Vec<u8>,
}

impl WebTransport {
    pub fn open(server: SocketAddr, chain: &Identity, origin: &str) -> Self {
        let mut ids = EndpointConfig::default();
        ids.cid_generator(|| Box::new(RandomConnectionIdGenerator::new(0)));
        let mut endpoint = Endpoint::new(ids.into(), None, false, None);
        let mut transport = quinn_proto::TransportConfig::default();
        transport.mtu_discovery_config(None);
        let mut config = ClientConfig::new(Arc::new(
            QuicClientConfig::try_from(tls_config(chain, "h3")).unwrap(),
        ));
        config.transport_config(transport.into());
        let start = Instant::now();
        let (_, quic) = endpoint.connect(start, config, server, "localhost").unwrap();
        Self {
            socket: socket_beside(server),
            endpoint,
            quic,
            start: (start, None),
            stream: None,
            request: Self::headers(&[
                (":method", "CONNECT"),
                (":protocol", "webtransport"),
                ("origin", origin),
            ]),
            request_bytes_per_run: usize::MAX,
            response: Vec::new(),
        }
    }

    /// A HEADERS frame, behind one of a kind that the server does not know.
    pub fn headers(fields: &[(&str, &str)]) -> Vec<u8> {
        let (mut frames, mut block) = (vec![0x21, 1, 0xff, 0x01], Vec::new());
        qpack::encode_stateless(&mut block, fields.iter().map(|&field| HeaderField::from(field)))
            .unwrap();
        VarInt::from_u32(block.len() as u32).encode(&mut frames);
        [frames, block].concat()
    }

    fn exchange_on_stream(&mut self, inbox: &mut Inbox) {
        let Some(stream) = self.stream else { return };
        let next = &self.request[..self.request.len().min(self.request_bytes_per_run)];
        let written = self.quic.send_stream(stream).write(next).unwrap_or(0);
        self.request.drain(..written);
        if let Ok(mut chunks) = self.quic.recv_stream(stream).read(true) {
            while let Ok(Some(chunk)) = chunks.next(usize::MAX) {
                self.response.extend(chunk.bytes);
            }
        }
        // Each of the server's frames is shorter than 64 bytes, so its length takes one byte.
        let [0x01, length, rest @ ..] = &self.response[..] else { return };
        let (mut block, rest) = rest.split_at(usize::from(*length));
        let status = qpack::decode_stateless(&mut block, 1000).unwrap().fields.remove(0).value;
        inbox.is_open = *status == *b"200";
        match *rest {
            _ if !inbox.is_open => inbox.ended = Some(Err(String::from_utf8_lossy(&status).into())),
            [0x00, 7, 0x68, 0x43, 4, 0, 0, 0, code] => inbox.ended = Some(Ok(code.into())),
            _ => assert_eq!(rest, []),
        }
    }
}

impl Network for WebTransport {
    fn run(&mut self, now: Time, inbox: &mut Inbox) {
        let now = self.start.0 + now.since(*self.start.1.get_or_insert(now));
        let (server, mut buffer) = (self.quic.remote_address(), vec![0; 1500]);
        while let Ok(length) = self.socket.recv(&mut buffer) {
            let event = self.endpoint.handle(
                now,
                server,
                None,
                None,
                buffer[..length].into(),
                &mut Vec::new(),
            );
            if let Some(DatagramEvent::ConnectionEvent(_, event)) = event {
                self.quic.handle_event(event);
            }
        }
        self.quic.handle_timeout(now);
        while let Some(event) = self.quic.poll() {
            match event {
                Event::Connected => self.stream = self.quic.streams().open(Dir::Bi),
                Event::ConnectionLost { reason } => {
                    _ = inbox.ended.get_or_insert(Err(reason.to_string()))
                }
                _ => {}
            }
        }
        self.exchange_on_stream(inbox);
        while let Some(datagram) = self.quic.datagrams().recv() {
            inbox.packets.push(datagram.strip_prefix(&[0]).unwrap().into());
        }
        buffer.clear();
        while self.quic.poll_transmit(now, 1, &mut buffer).is_some() {
            self.socket.send_to(&buffer, server).unwrap();
            buffer.clear();
        }
    }

    fn send(&mut self, packet: &[u8]) {
        self.quic.datagrams().send([&[0], packet].concat().into(), true).unwrap();
    }

    fn close(&mut self) {
        self.stream.iter().for_each(|&stream| _ = self.quic.send_stream(stream).finish());
    }
}
