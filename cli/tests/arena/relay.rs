//! A pair of sockets between one bot and its server, which keeps every datagram.

use std::{
    net::{SocketAddr, UdpSocket},
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
    },
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

#[derive(Clone, Default)]
pub struct Datagrams {
    pub up: Vec<Vec<u8>>,
    pub down: Vec<Vec<u8>>,
}

pub struct Relay {
    pub address: SocketAddr,
    /// What the server takes for the bot's socket.
    pub back: UdpSocket,
    seen: Arc<Mutex<Datagrams>>,
    is_stopping: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

pub fn socket() -> UdpSocket {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket.set_nonblocking(true).unwrap();
    socket
}

impl Relay {
    pub fn to(server: SocketAddr) -> Self {
        let (front, back) = (socket(), socket());
        let mut relay = Self {
            address: front.local_addr().unwrap(),
            back: back.try_clone().unwrap(),
            seen: Arc::default(),
            is_stopping: Arc::default(),
            thread: None,
        };
        let (seen, is_stopping) = (relay.seen.clone(), relay.is_stopping.clone());
        relay.thread = Some(thread::spawn(move || {
            let (mut buffer, mut bot, mut is_last) = ([0; 2048], None, false);
            while !is_last {
                thread::sleep(Duration::from_millis(1));
                is_last = is_stopping.load(Ordering::SeqCst);
                let mut seen = seen.lock().unwrap();
                while let Ok((length, from)) = front.recv_from(&mut buffer) {
                    bot = Some(from);
                    back.send_to(&buffer[..length], server).unwrap();
                    seen.up.push(buffer[..length].to_vec());
                }
                while let Ok(length) = back.recv(&mut buffer) {
                    front.send_to(&buffer[..length], bot.unwrap()).unwrap();
                    seen.down.push(buffer[..length].to_vec());
                }
            }
        }));
        relay
    }

    /// All so far, once the bot has sent this many more.
    pub fn after(&self, count: usize) -> Datagrams {
        let (start, seen) = (Instant::now(), || self.seen.lock().unwrap().clone());
        let wanted = seen().up.len() + count;
        while seen().up.len() < wanted {
            assert!(start.elapsed().as_secs() < 120, "the bot has fallen silent");
            thread::sleep(Duration::from_millis(20));
        }
        seen()
    }

    /// Reads what is left, and stops.
    pub fn finish(self) -> Datagrams {
        let seen = self.seen.clone();
        drop(self);
        seen.lock().unwrap().clone()
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.is_stopping.store(true, Ordering::SeqCst);
        self.thread.take().map(JoinHandle::join);
    }
}
