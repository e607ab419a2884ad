//! A pair of sockets between one client and the server, which sees every datagram.

use std::{
    collections::VecDeque,
    net::{SocketAddr, UdpSocket},
};

pub struct Relay {
    front: UdpSocket,
    back: UdpSocket,
    server: SocketAddr,
    client: Option<SocketAddr>,
    pub up: Vec<Vec<u8>>,
    pub down: Vec<Vec<u8>>,
    pub uplink: Bottleneck,
    pub downlink: Bottleneck,
}

/// One direction of a link with a fixed rate and a drop-tail queue.
pub struct Bottleneck {
    /// The bytes that pass in each `Relay::forward`.
    rate: usize,
    /// The most bytes that wait. With none, the link is a policer: it drops, and never delays.
    buffer: usize,
    queue: VecDeque<Vec<u8>>,
    credit: usize,
}

impl Bottleneck {
    pub fn unlimited() -> Self {
        Self { rate: 1 << 30, buffer: 0, queue: VecDeque::new(), credit: 0 }
    }

    /// Sets the rate, in bytes per tick of a game with one frame a tick, and the buffer.
    pub fn limit(&mut self, bytes_per_tick: usize, buffer: usize) {
        (self.rate, self.buffer) = (bytes_per_tick / 2, buffer);
    }

    pub fn lift(&mut self) {
        self.limit(1 << 30, 0);
    }

    /// Takes the datagrams that have come, and returns those that pass now.
    fn pass(&mut self, arrived: &[Vec<u8>]) -> Vec<Vec<u8>> {
        self.credit = self.credit.min(1500) + self.rate;
        let mut queued: usize = self.queue.iter().map(Vec::len).sum();
        for datagram in arrived {
            if queued + datagram.len() <= self.buffer + self.credit {
                queued += datagram.len();
                self.queue.push_back(datagram.clone());
            }
        }
        let mut passed = Vec::new();
        while self.queue.front().is_some_and(|datagram| datagram.len() <= self.credit) {
            self.credit -= self.queue[0].len();
            passed.extend(self.queue.pop_front());
        }
        passed
    }
}

pub fn socket_beside(address: SocketAddr) -> UdpSocket {
    let socket = UdpSocket::bind((address.ip(), 0)).unwrap();
    socket.set_nonblocking(true).unwrap();
    socket
}

fn read(socket: &UdpSocket) -> Option<(Vec<u8>, SocketAddr)> {
    let mut buffer = [0; 2048];
    socket.recv_from(&mut buffer).ok().map(|(length, from)| (buffer[..length].to_vec(), from))
}

impl Relay {
    pub fn new(server: SocketAddr) -> Self {
        Self {
            front: socket_beside(server),
            back: socket_beside(server),
            server,
            client: None,
            up: Vec::new(),
            down: Vec::new(),
            uplink: Bottleneck::unlimited(),
            downlink: Bottleneck::unlimited(),
        }
    }

    pub fn address(&self) -> SocketAddr {
        self.front.local_addr().unwrap()
    }

    /// Takes a new port toward the server, as a home router may. Returns the old socket, to keep its
    /// port from going to another program.
    pub fn rebind(&mut self) -> UdpSocket {
        std::mem::replace(&mut self.back, socket_beside(self.server))
    }

    pub fn address_at_server(&self) -> SocketAddr {
        self.back.local_addr().unwrap()
    }

    pub fn to_server(&self, datagram: &[u8]) {
        self.back.send_to(datagram, self.server).unwrap();
    }

    pub fn to_client(&self, datagram: &[u8]) {
        self.front.send_to(datagram, self.client.unwrap()).unwrap();
    }

    pub fn forward(&mut self) {
        let (up, down) = (self.up.len(), self.down.len());
        while let Some((datagram, from)) = read(&self.front) {
            self.client = Some(from);
            self.up.push(datagram);
        }
        self.uplink.pass(&self.up[up..]).iter().for_each(|datagram| self.to_server(datagram));
        self.down.extend(std::iter::from_fn(|| Some(read(&self.back)?.0)));
        self.downlink.pass(&self.down[down..]).iter().for_each(|datagram| self.to_client(datagram));
    }
}
