//! A small game, with every end driven as the docs say.

use std::{net::SocketAddr, time::Duration};

use tickwire_replication::{harness::Conditions, *};
use tickwire_transport::*;

use crate::relay::Relay;

#[derive(Replicate, Clone, Debug, PartialEq)]
pub struct Noise {
    pub value: u64,
}

#[derive(Wire)]
pub struct Blob {
    #[wire(max_len = 4_000_000)]
    pub bytes: Vec<u8>,
}

pub fn protocol() -> Protocol {
    protocol_at(30)
}

pub fn protocol_at(tick_rate: u32) -> Protocol {
    let large = RpcConfig::new().direction(Direction::Both).max_size(4_000_100);
    Protocol::builder()
        .tick_rate(tick_rate)
        .actor::<Noise>()
        .rpc_with::<Blob>(large)
        .build()
        .unwrap()
}

pub fn bad_link(loss: f64) -> Conditions {
    Conditions::new()
        .round_trip(Duration::from_millis(150))
        .jitter(Duration::from_millis(20))
        .loss(loss)
}

pub struct Player {
    pub client: Client,
    pub transport: ClientTransport,
    /// A frozen player is like a killed process whose port stays silent.
    pub is_frozen: bool,
    pub disconnect_reason: Option<DisconnectReason>,
    pub blobs: Vec<Vec<u8>>,
    pub is_congested: bool,
}

pub struct Game {
    pub server: Server,
    pub transport: ServerTransport,
    pub identity: Identity,
    pub players: Vec<Player>,
    pub relay: Option<Relay>,
    pub is_frozen: bool,
    /// Whether every actor changes in every tick.
    pub is_busy: bool,
    pub frames_per_tick: u32,
    /// What a player connects with, unless it is given its own.
    pub client_config: ClientConfig,
    pub actors: Vec<Actor<Noise>>,
    pub disconnects: Vec<(ClientId, DisconnectReason)>,
    pub suspensions: Vec<(ClientId, DisconnectReason)>,
    /// The server's `Congested` events with their rates, and its `CongestionEnded` events as `None`.
    pub congestion: Vec<Option<usize>>,
    pub logins: Vec<Vec<u8>>,
    pub now: Time,
    random: fastrand::Rng,
}

impl Game {
    pub fn new() -> Self {
        Self::with(ServerConfig::new(), |listen| listen)
    }

    pub fn with(config: ServerConfig, listen: impl FnOnce(ListenConfig) -> ListenConfig) -> Self {
        Self::serving(
            Server::with_config(&protocol(), config),
            Identity::generate().unwrap(),
            listen,
        )
    }

    pub fn serving(
        server: Server,
        identity: Identity,
        listen: impl FnOnce(ListenConfig) -> ListenConfig,
    ) -> Self {
        let mut game = Self {
            transport: ServerTransport::bind(&server, listen(ListenConfig::new(&identity)))
                .unwrap(),
            server,
            identity,
            players: Vec::new(),
            relay: None,
            is_frozen: false,
            is_busy: true,
            frames_per_tick: 1,
            client_config: ClientConfig::new(),
            actors: Vec::new(),
            disconnects: Vec::new(),
            suspensions: Vec::new(),
            congestion: Vec::new(),
            logins: Vec::new(),
            now: Time::ZERO,
            random: fastrand::Rng::with_seed(1),
        };
        game.spawn(3);
        game
    }

    pub fn spawn(&mut self, count: usize) {
        self.actors.extend((0..count).map(|_| self.server.spawn(Noise { value: 0 }).unwrap()));
    }

    pub fn connect_config_for(&self, address: SocketAddr) -> ConnectConfig {
        ConnectConfig::new(address, Trust::pinned(self.identity.hash()))
    }

    pub fn connect_config(&self) -> ConnectConfig {
        self.connect_config_for(self.transport.local_address())
    }

    /// For one player.
    pub fn connect_config_via_relay(&mut self) -> ConnectConfig {
        let address = self.relay.insert(Relay::new(self.transport.local_address())).address();
        self.connect_config_for(address)
    }

    pub fn connect_as(
        &mut self,
        protocol: &Protocol,
        config: ClientConfig,
        connect_config: ConnectConfig,
    ) -> usize {
        let mut client = Client::new(self.now, protocol, config).unwrap();
        let transport = ClientTransport::connect(&mut client, connect_config).unwrap();
        self.players.push(Player {
            client,
            transport,
            is_frozen: false,
            disconnect_reason: None,
            blobs: Vec::new(),
            is_congested: false,
        });
        self.players.len() - 1
    }

    pub fn connect(&mut self, connect_config: ConnectConfig) -> usize {
        self.connect_as(&self.server.protocol().clone(), self.client_config.clone(), connect_config)
    }

    pub fn join(&mut self, connect_config: ConnectConfig) -> (usize, ClientId) {
        let player = self.connect(connect_config);
        (player, self.await_welcome(player))
    }

    pub fn await_welcome(&mut self, player: usize) -> ClientId {
        self.run_until(|game| {
            game.players[player].client.id().is_some_and(|id| game.server.is_receiving(id))
        });
        self.players[player].client.id().unwrap()
    }

    pub fn await_disconnect(&mut self, player: usize) -> DisconnectReason {
        self.run_until(|game| game.players[player].transport.is_closed());
        self.run(2);
        self.players[player].disconnect_reason.clone().unwrap()
    }

    /// The server's count for a client.
    pub fn stats(&self, client: ClientId) -> Stats {
        self.transport.stats(self.server.connection_of(client).unwrap()).unwrap()
    }

    pub fn run(&mut self, ticks: usize) {
        (0..ticks).for_each(|_| self.tick());
    }

    /// Returns the ticks that it took.
    #[track_caller]
    pub fn run_until(&mut self, is_done: impl Fn(&Self) -> bool) -> usize {
        let ticks = (1..=1500).find(|_| {
            self.tick();
            is_done(self)
        });
        ticks.expect("it never happened")
    }

    /// Stops the changes, and waits until the player has the server's world.
    #[track_caller]
    pub fn assert_converges(&mut self, player: usize) {
        self.is_busy = false;
        self.run_until(|game| {
            let client = &game.players[player].client;
            game.actors
                .iter()
                .all(|&actor| client.get(actor).ok().as_ref() == game.server.get(actor).ok())
        });
        assert_eq!(self.players[player].disconnect_reason, None);
        self.is_busy = true;
    }

    pub fn tick(&mut self) {
        if !self.is_frozen {
            self.serve();
        }
        for _ in 0..self.frames_per_tick {
            self.relay.iter_mut().for_each(|relay| relay.forward());
            self.players
                .iter_mut()
                .filter(|player| !player.is_frozen)
                .for_each(|player| player.frame(self.now));
            self.relay.iter_mut().for_each(|relay| relay.forward());
            self.now = self.now + self.server.protocol().duration_of(1) / self.frames_per_tick;
        }
    }

    fn serve(&mut self) {
        self.transport.receive(self.now, &mut self.server);
        while let Some(event) = self.server.poll_event() {
            match event {
                ServerEvent::JoinRequested { client, login, .. } if login == b"intruder" => {
                    self.server.refuse(client, "not on the list").unwrap()
                }
                ServerEvent::JoinRequested { client, login, .. } => {
                    self.server.accept(client).unwrap();
                    self.logins.push(login);
                }
                ServerEvent::Suspended { client, reason, .. } => {
                    self.suspensions.push((client, reason))
                }
                ServerEvent::Disconnected { client, reason, .. } => {
                    self.disconnects.push((client, reason))
                }
                ServerEvent::Congested { bytes_per_tick, .. } => {
                    self.congestion.push(Some(bytes_per_tick))
                }
                ServerEvent::CongestionEnded { .. } => self.congestion.push(None),
                ServerEvent::Rpc { client: Some(client), rpc, .. } => {
                    self.server.send(client, &rpc.read::<Blob>().unwrap()).unwrap()
                }
                _ => {}
            }
        }
        for &actor in self.actors.iter().filter(|_| self.is_busy) {
            self.server.get_mut(actor).unwrap().value = self.random.u64(..);
        }
        self.server.tick(self.now).unwrap();
        self.transport.send(self.now, &mut self.server);
    }
}

impl Player {
    fn frame(&mut self, now: Time) {
        self.transport.receive(now, &mut self.client);
        while let Some(event) = self.client.poll_event() {
            match event {
                ClientEvent::Disconnected { reason, .. } => {
                    assert_eq!(self.disconnect_reason.replace(reason), None)
                }
                ClientEvent::Congested { .. } => self.is_congested = true,
                ClientEvent::CongestionEnded { .. } => self.is_congested = false,
                ClientEvent::Rpc { rpc, .. } => self.blobs.push(rpc.read::<Blob>().unwrap().bytes),
                _ => {}
            }
        }
        self.client.update(now);
        self.transport.send(now, &mut self.client);
    }
}
