//! naia's transport traits over plain queues. Its own local transport locks every client for each
//! packet, which would be timed as the server's work.

use std::{
    collections::VecDeque,
    net::{Ipv4Addr, SocketAddr},
    sync::{Arc, Mutex, MutexGuard},
};

use naia_client::transport::{self as client, IdentityReceiverResult, ServerAddr};
use naia_server::transport as server;
use naia_shared::IdentityToken;

use crate::{
    ends::{Channel, Outbox, Packet},
    heap,
};

/// Stands for the HTTP request by which a client gets its token.
const LOGIN: Channel = Channel { number: 1, is_reliable: true };

/// Only a label for the client: nothing is ever bound to it, or sent there.
fn address_of(client: usize) -> SocketAddr {
    (Ipv4Addr::LOCALHOST, client as u16).into()
}

pub fn client_at(address: &SocketAddr) -> usize {
    address.port().into()
}

#[derive(Default)]
struct Shared {
    /// By channel, each with its client.
    incoming: [VecDeque<(usize, Vec<u8>)>; 2],
    outgoing: Outbox,
}

/// One end's socket. Its clones share the queues.
#[derive(Clone, Default)]
pub struct Queues {
    shared: Arc<Mutex<Shared>>,
    /// The packet that this clone has last handed out.
    lent: Vec<u8>,
}

impl Queues {
    pub fn deliver(&self, Packet { client, channel, bytes }: &Packet) {
        self.lock().incoming[channel.number].push_back((*client, bytes.clone()));
    }

    pub fn flush(&self, outbox: &mut Outbox) {
        heap::uncounted(|| outbox.0.append(&mut self.lock().outgoing.0));
    }

    fn put(&self, client: usize, channel: Channel, bytes: &[u8]) {
        self.lock().outgoing.send(client, channel, bytes);
    }

    fn take(&mut self, channel: Channel) -> Option<(SocketAddr, &[u8])> {
        let (client, bytes) = self.lock().incoming[channel.number].pop_front()?;
        self.lent = bytes;
        Some((address_of(client), &self.lent))
    }

    fn lock(&self) -> MutexGuard<'_, Shared> {
        self.shared.lock().expect("nothing panics while it holds the queues")
    }
}

impl server::Socket for Queues {
    fn listen(self: Box<Self>) -> server::ListenResult {
        (self.clone(), self.clone(), self.clone(), self)
    }
}

impl server::AuthSender for Queues {
    fn accept(&self, to: &SocketAddr, token: &IdentityToken) -> Result<(), server::SendError> {
        self.put(client_at(to), LOGIN, token.as_bytes());
        Ok(())
    }

    fn reject(&self, _: &SocketAddr) -> Result<(), server::SendError> {
        Err(server::SendError)
    }
}

impl server::AuthReceiver for Queues {
    fn receive(&mut self) -> Result<Option<(SocketAddr, &[u8])>, server::RecvError> {
        Ok(self.take(LOGIN))
    }
}

impl server::PacketSender for Queues {
    fn send(&self, to: &SocketAddr, bytes: &[u8]) -> Result<(), server::SendError> {
        self.put(client_at(to), Channel::DATAGRAMS, bytes);
        Ok(())
    }
}

impl server::PacketReceiver for Queues {
    fn receive(&mut self) -> Result<Option<(SocketAddr, &[u8])>, server::RecvError> {
        Ok(self.take(Channel::DATAGRAMS))
    }
}

#[derive(Clone)]
pub struct ClientSocket {
    pub queues: Queues,
    pub number: usize,
}

type Connected = (
    Box<dyn client::IdentityReceiver>,
    Box<dyn client::PacketSender>,
    Box<dyn client::PacketReceiver>,
);

impl client::Socket for ClientSocket {
    fn connect(self: Box<Self>) -> Connected {
        self.connect_with_auth(Vec::new())
    }

    fn connect_with_auth(self: Box<Self>, login: Vec<u8>) -> Connected {
        self.queues.put(self.number, LOGIN, &login);
        (self.clone(), self.clone(), self)
    }

    fn connect_with_auth_headers(self: Box<Self>, _: Vec<(String, String)>) -> Connected {
        self.connect()
    }

    fn connect_with_auth_and_headers(
        self: Box<Self>,
        login: Vec<u8>,
        _: Vec<(String, String)>,
    ) -> Connected {
        self.connect_with_auth(login)
    }
}

impl client::IdentityReceiver for ClientSocket {
    fn receive(&mut self) -> IdentityReceiverResult {
        self.queues.take(LOGIN).map_or(IdentityReceiverResult::Waiting, |(_, token)| {
            IdentityReceiverResult::Success(String::from_utf8_lossy(token).into())
        })
    }
}

impl client::PacketSender for ClientSocket {
    fn send(&self, bytes: &[u8]) -> Result<(), client::SendError> {
        self.queues.put(self.number, Channel::DATAGRAMS, bytes);
        Ok(())
    }

    fn server_addr(&self) -> ServerAddr {
        ServerAddr::Found(address_of(self.number))
    }
}

impl client::PacketReceiver for ClientSocket {
    fn receive(&mut self) -> Result<Option<&[u8]>, client::RecvError> {
        Ok(self.queues.take(Channel::DATAGRAMS).map(|(_, bytes)| bytes))
    }

    fn server_addr(&self) -> ServerAddr {
        ServerAddr::Found(address_of(self.number))
    }
}
