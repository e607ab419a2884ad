//! The game that the suite plays over a transport.

use std::time::Duration;

use fastrand::Rng;
use tickwire_derive::{Replicate, ReplicationWire};

use crate::{
    base::{Actor, ClientId, Time},
    client::{Client, ClientConfig, ClientEvent},
    messages::DisconnectReason,
    schema::{Direction, Protocol},
    server::{Server, ServerConfig, ServerEvent},
    transport::{MemoryListener, MemoryTransport, Transport},
};

pub(super) const TICK_RATE: u32 = 30;
pub(super) const MAX_CLIENTS: usize = 4;

/// How long the suite waits for anything: two of a connection's usual time-outs.
const PATIENCE_TICKS: u32 = 20 * TICK_RATE;

pub(super) type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

#[derive(Replicate, Clone, PartialEq)]
struct Noise {
    value: u64,
}

/// The server sends each of these back to the client that it came from.
#[derive(ReplicationWire)]
pub(super) struct Echo {
    #[wire(max_len = 60_000)]
    pub bytes: Vec<u8>,
}

pub(super) fn server() -> Server {
    let protocol = Protocol::builder().tick_rate(TICK_RATE).actor::<Noise>();
    let protocol = protocol.rpc::<Echo>(Direction::Both).build().expect("the protocol is valid");
    let config = ServerConfig::new().max_connections(MAX_CLIENTS);
    Server::with_config(&protocol, config.resumption(Duration::from_secs(60), [7; 16]))
}

type Connect<'a, S, C> = dyn FnMut(&mut S, &mut Client) -> C + 'a;

/// What the suite's user has given it, apart from the server's transport.
pub(super) struct Setup<'a, S, C> {
    pub connect: Box<Connect<'a, S, C>>,
    pub wait: Box<dyn FnMut(Duration) + 'a>,
}

pub(super) struct Player<C> {
    pub client: Client,
    /// Nothing once it has been dropped.
    pub transport: Option<C>,
    /// A stalled player runs no frames.
    pub is_stalled: bool,
    pub echoes: Vec<Vec<u8>>,
    pub ended: Option<DisconnectReason>,
}

impl<C: Transport<Client>> Player<C> {
    fn new(client: Client, transport: C) -> Self {
        let transport = Some(transport);
        Self { client, transport, is_stalled: false, echoes: Vec::new(), ended: None }
    }

    fn frame(&mut self, now: Time) {
        let Some(transport) = self.transport.as_mut().filter(|_| !self.is_stalled) else {
            return;
        };
        transport.receive(now, &mut self.client);
        self.client.update(now);
        transport.send(now, &mut self.client);
        while let Some(event) = self.client.poll_event() {
            match event {
                ClientEvent::Rpc { rpc, .. } => {
                    self.echoes.extend(rpc.read().map(|Echo { bytes }| bytes))
                }
                ClientEvent::Disconnected { reason, .. } => self.ended = Some(reason),
                _ => {}
            }
        }
    }
}

pub(super) struct Game<'a, S, C> {
    pub server: Server,
    /// The transport under test, and another that shares its server.
    pub listeners: (S, MemoryListener),
    pub players: Vec<Player<C>>,
    /// The player on the other transport.
    neighbour: Option<Player<MemoryTransport>>,
    /// The connections that have ended on the server, with their reasons.
    pub ended: Vec<(ClientId, DisconnectReason)>,
    pub setup: Setup<'a, S, C>,
    actors: Vec<Actor<Noise>>,
    /// Whether every actor changes in every tick.
    is_busy: bool,
    random: Rng,
    now: Time,
}

impl<'a, S: Transport<Server>, C: Transport<Client>> Game<'a, S, C> {
    pub fn new(mut server: Server, listener: S, setup: Setup<'a, S, C>) -> Self {
        Self {
            actors: (0..20).flat_map(|_| server.spawn(Noise { value: 0 })).collect(),
            server,
            listeners: (listener, MemoryListener::new()),
            players: Vec::new(),
            neighbour: None,
            ended: Vec::new(),
            setup,
            is_busy: true,
            random: Rng::with_seed(1),
            now: Time::ZERO,
        }
    }

    /// Starts to connect a new player, and returns its index.
    pub fn connect(&mut self, config: ClientConfig) -> Outcome<usize> {
        let mut client = Client::new(self.now, self.server.protocol(), config)?;
        let transport = (self.setup.connect)(&mut self.listeners.0, &mut client);
        self.players.push(Player::new(client, transport));
        Ok(self.players.len() - 1)
    }

    pub fn join(&mut self, config: ClientConfig) -> Outcome<(usize, ClientId)> {
        let player = self.connect(config)?;
        let id = self.wait_for("a client to join", |game| {
            game.players[player].client.id().filter(|&id| game.server.is_receiving(id))
        })?;
        Ok((player, id))
    }

    pub fn add_neighbour(&mut self) -> Outcome {
        let client = Client::new(self.now, self.server.protocol(), ClientConfig::new())?;
        self.neighbour = Some(Player::new(client, self.listeners.1.connect()));
        Ok(())
    }

    /// Stops the changes, and waits until each of these players, and the neighbour, has the world.
    pub fn converge(&mut self, players: &[usize]) -> Outcome {
        self.is_busy = false;
        self.wait_for("the clients to have the server's world", |game| {
            let own = players.iter().map(|&player| &game.players[player].client);
            let mut clients = own.chain(game.neighbour.iter().map(|player| &player.client));
            let has_world = |client: &Client| {
                let is_same =
                    |&actor| client.get(actor).ok().as_ref() == game.server.get(actor).ok();
                client.id().is_some() && game.actors.iter().all(is_same)
            };
            clients.all(has_world).then_some(())
        })?;
        self.is_busy = true;
        Ok(())
    }

    /// Waits until a player's connection has ended and its transport has closed. Returns the reason.
    pub fn wait_for_client_end(&mut self, player: usize) -> Outcome<DisconnectReason> {
        self.wait_for("a client's transport to close", |game| {
            let Player { transport, ended, .. } = &game.players[player];
            ended.clone().filter(|_| transport.as_ref().is_some_and(C::is_closed))
        })
    }

    pub fn wait_for_server_end(&mut self, client: ClientId) -> Outcome<DisconnectReason> {
        self.wait_for("the server to notice that a client has gone", |game| {
            game.ended.iter().find(|(id, _)| *id == client).map(|(_, reason)| reason.clone())
        })
    }

    pub fn wait_for<T>(&mut self, what: &str, find: impl Fn(&Self) -> Option<T>) -> Outcome<T> {
        for _ in 0..PATIENCE_TICKS {
            self.tick()?;
            if let Some(found) = find(self) {
                return Ok(found);
            }
        }
        Err(format!("waited {} seconds for {what}", PATIENCE_TICKS / TICK_RATE).into())
    }

    pub fn run(&mut self, ticks: u32) -> Outcome {
        (0..ticks).try_for_each(|_| self.tick())
    }

    fn tick(&mut self) -> Outcome {
        self.listeners.receive(self.now, &mut self.server);
        while let Some(event) = self.server.poll_event() {
            match event {
                ServerEvent::JoinRequested { client, .. } => _ = self.server.accept(client)?,
                ServerEvent::Rpc { client: Some(client), rpc, .. } => {
                    rpc.read::<Echo>().iter().try_for_each(|echo| self.server.send(client, echo))?
                }
                ServerEvent::Suspended { client, reason, .. }
                | ServerEvent::Disconnected { client, reason, .. } => {
                    self.ended.push((client, reason))
                }
                _ => {}
            }
        }
        for &actor in self.actors.iter().filter(|_| self.is_busy) {
            self.server.get_mut(actor)?.value = self.random.u64(..);
        }
        self.server.tick(self.now)?;
        self.listeners.send(self.now, &mut self.server);

        self.players.iter_mut().for_each(|player| player.frame(self.now));
        self.neighbour.iter_mut().for_each(|player| player.frame(self.now));
        let tick = self.server.protocol().duration_of(1);
        (self.setup.wait)(tick);
        self.now = self.now + tick;
        Ok(())
    }
}
