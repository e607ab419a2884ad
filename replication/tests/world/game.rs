//! The game that the scenarios play, at 30 ticks a second. Its values lie on the quantisers' grids.

use std::{collections::BTreeMap, time::Duration};

pub use tickwire_replication::{
    harness::{Conditions, Harness, Peer},
    *,
};

pub const SECOND: u64 = 30;

/// Beyond the default cull distance from the origin.
pub const FAR: f32 = 1000.0;

#[derive(Replicate, Clone, Debug, Default, PartialEq)]
pub struct Pawn {
    #[wire(position, step = 0.125)]
    pub position: [f32; 3],
    pub score: u32,
    #[wire(to = owner)]
    pub ammo: u32,
}

#[derive(Replicate, Clone, Debug, Default, PartialEq)]
pub struct Token {
    #[wire(position, step = 0.125)]
    pub position: [f32; 2],
}

#[derive(Replicate, Clone, Debug, Default, PartialEq)]
pub struct Balloon {
    #[wire(position, step = 0.125, tolerance = 2)]
    pub position: [f32; 2],
    pub colour: u8,
    #[wire(to = owner)]
    pub fuel: u32,
}

/// 512 bytes that cannot be compressed, and no position.
#[derive(Replicate, Clone, Debug, PartialEq)]
pub struct Chart {
    pub cells: [u64; 64],
}

impl Pawn {
    pub fn at(x: f32) -> Self {
        Self { position: [x, 0.0, 0.0], ..Self::default() }
    }
}

impl Chart {
    pub fn random(seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        Self { cells: [(); 64].map(|()| random.u64(..)) }
    }
}

pub fn protocol() -> Protocol {
    let builder = Protocol::builder().tick_rate(30).actor::<Pawn>().actor::<Token>();
    builder.actor::<Balloon>().actor::<Chart>().build().unwrap()
}

pub fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

pub fn slow_link() -> Conditions {
    Conditions::new().round_trip(ms(200))
}

pub fn bad_link() -> Conditions {
    slow_link().loss(0.25).jitter(ms(30)).duplication(0.1)
}

pub fn dead_link() -> Conditions {
    Conditions::new().loss(1.0)
}

/// A score that costs its full 32 bits to send.
pub fn noise(seed: u64) -> u32 {
    fastrand::Rng::with_seed(seed).u32(..)
}

#[derive(Clone, Copy, Debug)]
pub struct Player {
    pub peer: Peer,
    pub id: ClientId,
}

pub struct Game {
    pub harness: Harness,
    /// The events of each client that `events_of` has not yet returned.
    unread: BTreeMap<Peer, Vec<ClientEvent>>,
}

/// Setting up, and passing time.
impl Game {
    pub fn new() -> Self {
        Self::with(ServerConfig::new())
    }

    pub fn with(config: ServerConfig) -> Self {
        Self::seeded(config, 1)
    }

    pub fn seeded(config: ServerConfig, seed: u64) -> Self {
        let harness = Harness::new(Server::with_config(&protocol(), config), seed);
        Self { harness, unread: BTreeMap::new() }
    }

    /// Adds a player without a viewer, on a link without loss or delay.
    pub fn join(&mut self) -> Player {
        self.join_over(Conditions::new())
    }

    pub fn join_over(&mut self, link: Conditions) -> Player {
        self.join_with(ClientConfig::new(), ConnectionConfig::new(), link)
    }

    pub fn join_with(
        &mut self,
        client: ClientConfig,
        server: ConnectionConfig,
        link: Conditions,
    ) -> Player {
        let peer = self.harness.join_with(client, server, link).unwrap();
        Player { peer, id: self.harness.client_id(peer).unwrap() }
    }

    pub fn join_at(&mut self, x: f32) -> Player {
        let player = self.join();
        self.look_from(player, x);
        player
    }

    pub fn set_link(&mut self, player: Player, link: Conditions) {
        self.harness.set_conditions(player.peer, link.clone(), link);
    }

    pub fn run(&mut self, ticks: u64) {
        self.harness.run(ticks);
    }

    /// Waits for every client to catch up, which it must do without starting again.
    #[track_caller]
    pub fn settle(&mut self) {
        assert!(self.harness.settle(20 * SECOND), "a client never caught up");
        let server = self.harness.server();
        assert!(server.clients().all(|client| server.traffic(client).unwrap().restarts == 0));
    }

    /// Runs `step` before each of so many ticks, and returns each tick's bytes to the player.
    pub fn record(
        &mut self,
        player: Player,
        ticks: u64,
        mut step: impl FnMut(&mut Self, u64),
    ) -> Vec<Vec<u8>> {
        let run = |tick| {
            step(self, tick);
            self.run(1);
            self.harness.sent_to(player.peer).flatten().copied().collect()
        };
        (0..ticks).map(run).collect()
    }
}

/// The server's side.
impl Game {
    pub fn server(&mut self) -> &mut Server {
        self.harness.server_mut()
    }

    pub fn spawn(&mut self, x: f32) -> Actor<Pawn> {
        self.server().spawn(Pawn::at(x)).unwrap()
    }

    pub fn spawn_with(
        &mut self,
        x: f32,
        configure: impl FnOnce(ActorConfig) -> ActorConfig,
    ) -> Actor<Pawn> {
        self.server().spawn_with(Pawn::at(x), configure).unwrap()
    }

    pub fn configure(
        &mut self,
        pawn: Actor<Pawn>,
        change: impl FnOnce(ActorConfig) -> ActorConfig,
    ) {
        self.server().configure(pawn, change).unwrap();
    }

    pub fn despawn(&mut self, pawn: Actor<Pawn>) {
        self.server().despawn(pawn).unwrap();
    }

    pub fn pawn(&mut self, pawn: Actor<Pawn>) -> &mut Pawn {
        self.server().get_mut(pawn).unwrap()
    }

    pub fn look_from(&mut self, player: Player, x: f32) {
        self.server().set_viewers(player.id, &[Viewer::at([x, 0.0, 0.0])]).unwrap();
    }

    pub fn hide(&mut self, pawn: Actor<Pawn>, player: Player, hidden: bool) {
        self.server().set_hidden_from(pawn, player.id, hidden).unwrap();
    }

    pub fn set_budget(&mut self, player: Player, bytes: impl Into<Option<usize>>) {
        self.server().set_budget(player.id, bytes).unwrap();
    }

    pub fn channel(&self, pawn: Actor<Pawn>, player: Player) -> Option<ChannelState> {
        self.harness.server().channel_state(pawn, player.id).unwrap()
    }

    pub fn traffic(&self, player: Player) -> Traffic {
        self.harness.server().traffic(player.id).unwrap()
    }

    pub fn server_events(&mut self) -> Vec<ServerEvent> {
        std::iter::from_fn(|| self.server().poll_event()).collect()
    }
}

/// The clients' side.
impl Game {
    pub fn client(&mut self, player: Player) -> &mut Client {
        self.harness.client_mut(player.peer)
    }

    pub fn has(&self, player: Player, actor: impl Into<NetId>) -> bool {
        self.harness.client(player.peer).contains(actor)
    }

    pub fn has_each<T, const N: usize>(&self, player: Player, actors: [Actor<T>; N]) -> [bool; N] {
        actors.map(|actor| self.has(player, actor))
    }

    pub fn score(&self, player: Player, pawn: Actor<Pawn>) -> Option<u32> {
        self.harness.client(player.peer).get(pawn).ok().map(|pawn| pawn.score)
    }

    /// The names of the events that the player has had of an actor since the last call.
    pub fn events_of(&mut self, player: Player, actor: impl Into<NetId>) -> Vec<&'static str> {
        let (actor, client) = (actor.into(), self.harness.client_mut(player.peer));
        let unread = self.unread.entry(player.peer).or_default();
        unread.extend(std::iter::from_fn(|| client.poll_event()));
        let mut words = Vec::new();
        unread.retain(|event| {
            let (id, word) = match *event {
                ClientEvent::Spawned { id, .. } => (id, "spawned"),
                ClientEvent::Changed { id, .. } => (id, "changed"),
                ClientEvent::RoleChanged { id, .. } => (id, "role"),
                ClientEvent::Left { id, kept, .. } => (id, if kept { "kept" } else { "left" }),
                ClientEvent::Returned { id, .. } => (id, "returned"),
                ClientEvent::Despawned { id, .. } => (id, "despawned"),
                _ => return false,
            };
            words.extend((id == actor).then_some(word));
            id != actor
        });
        words
    }

    /// How many changes of an actor the player has been told of since the last call, or that of `events_of`.
    pub fn updates(&mut self, player: Player, actor: impl Into<NetId>) -> usize {
        self.events_of(player, actor).into_iter().filter(|&word| word == "changed").count()
    }
}
