//! A stand-in for a page in a browser, on simulated time. `.ci/browser` runs a real one.

mod network;
mod websocket;
mod webtransport;

use tickwire_replication::*;
use tickwire_transport::*;

use crate::game::{Game, protocol};
use network::{Inbox, Network};
pub use {websocket::WebSocket, webtransport::WebTransport};

pub const ORIGIN: &str = "http://localhost:8080";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Way {
    WebTransport,
    WebSocket,
    SecureWebSocket,
}

pub const WAYS: [Way; 3] = [Way::WebTransport, Way::WebSocket, Way::SecureWebSocket];

/// A server's settings for pages that come this way, and trust `chain`.
pub fn browsers(way: Way, chain: &Identity) -> Browsers {
    let browsers = Browsers::new().certificate(chain);
    match way {
        Way::WebSocket => browsers.unencrypted_websocket("127.0.0.1:0".parse().unwrap()),
        _ => browsers,
    }
}

/// A game whose server shows browsers the chain that is returned.
pub fn game_for(way: Way, change: impl FnOnce(Browsers) -> Browsers) -> (Game, Identity) {
    let chain = Identity::generate().unwrap();
    let browsers = change(browsers(way, &chain));
    (Game::with(ServerConfig::new(), |listen| listen.browsers(browsers)), chain)
}

pub struct Page {
    pub network: Box<dyn Network>,
    pub inbox: Inbox,
    is_shut_down: bool,
    is_closed: bool,
}

impl Page {
    pub fn new(network: impl Network + 'static) -> Self {
        Self {
            network: Box::new(network),
            inbox: Inbox::default(),
            is_shut_down: false,
            is_closed: false,
        }
    }

    pub fn open(way: Way, server: &ServerTransport, chain: &Identity, origin: &str) -> Self {
        let tcp = || server.websocket_address().unwrap();
        match way {
            Way::WebTransport => {
                Self::new(WebTransport::open(server.local_address(), chain, origin))
            }
            Way::WebSocket => Self::new(WebSocket::open(tcp(), None, origin)),
            Way::SecureWebSocket => Self::new(WebSocket::open(tcp(), Some(chain), origin)),
        }
    }
}

impl Transport<Client> for Page {
    fn receive(&mut self, now: Time, client: &mut Client) {
        self.network.run(now, &mut self.inbox);
        self.inbox.packets.drain(..).for_each(|packet| client.receive(now, &packet).unwrap());
        let capacity = Capacity::new().packet_size(1100);
        client.set_capacity(if self.inbox.is_open { capacity } else { capacity.blocked() });
        match &self.inbox.ended {
            Some(Ok(2)) => client.close_with(DisconnectReason::ServerFull),
            Some(Ok(3)) => client.close_with(DisconnectReason::ShutDown),
            Some(_) => client.close_with(DisconnectReason::TransportClosed),
            None => {}
        }
    }

    fn send(&mut self, now: Time, client: &mut Client) {
        while let Some(packet) = client.poll_packet() {
            self.network.send(packet);
        }
        if self.is_shut_down {
            client.close_with(DisconnectReason::TransportClosed);
        }
        if client.is_closed() && !std::mem::replace(&mut self.is_closed, true) {
            self.network.close();
        }
        self.network.run(now, &mut self.inbox);
    }

    fn shut_down(&mut self) {
        self.is_shut_down = true;
    }

    fn is_closed(&self) -> bool {
        self.is_closed
    }
}

/// A page with its client.
pub struct Tab {
    pub client: Client,
    pub page: Page,
    pub is_hidden: bool,
}

impl Tab {
    pub fn new(game: &Game, page: Page) -> Self {
        Self {
            client: Client::new(game.now, &protocol(), ClientConfig::new()).unwrap(),
            page,
            is_hidden: false,
        }
    }

    pub fn join(game: &mut Game, page: Page) -> (Self, ClientId) {
        let mut tab = Self::new(game, page);
        tab.run(game, 20);
        let id =
            tab.client.id().unwrap_or_else(|| panic!("it ended with {:?}", tab.page.inbox.ended));
        (tab, id)
    }

    /// Runs the game and this tab.
    pub fn run(&mut self, game: &mut Game, ticks: usize) {
        for _ in 0..ticks {
            game.tick();
            if self.is_hidden {
                self.page.network.run(game.now, &mut self.page.inbox);
            } else {
                self.page.receive(game.now, &mut self.client);
                self.client.update(game.now);
                self.page.send(game.now, &mut self.client);
            }
        }
    }

    pub fn has_world(&self, game: &Game) -> bool {
        game.actors
            .iter()
            .all(|&actor| self.client.get(actor).ok().as_ref() == game.server.get(actor).ok())
    }
}
