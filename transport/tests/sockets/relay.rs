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
    /// The bytes that pass to the client in each `forward`, and the most that wait for that.
    pub bottleneck: Option<(usize, usize)>,
    pub queue: VecDeque<Vec<u8>>,
    credit: usize,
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
            bottleneck: None,
            queue: VecDeque::new(),
            credit: 0,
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

    pub fn queued_bytes(&self) -> usize {
        self.queue.iter().map(Vec::len).sum()
    }

    pub fn forward(&mut self) {
        while let Some((datagram, from)) = read(&self.front) {
            self.client = Some(from);
            self.to_server(&datagram);
            self.up.push(datagram);
        }
        let (rate, capacity) = self.bottleneck.unwrap_or((usize::MAX, usize::MAX));
        while let Some((datagram, _)) = read(&self.back) {
            if self.queued_bytes() < capacity {
                self.queue.push_back(datagram.clone());
            }
            self.down.push(datagram);
        }
        self.credit = self.credit.min(1500).saturating_add(rate);
        while self.queue.front().is_some_and(|datagram| datagram.len() <= self.credit) {
            let datagram = self.queue.pop_front().unwrap();
            self.credit -= datagram.len();
            self.to_client(&datagram);
        }
    }
}
