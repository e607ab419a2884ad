//! A long match, in which players and actors come and go, and links lose bursts and go dead.
//!
//! Its ticks pass 2³², and its first player stays throughout. A day takes that one's packet numbers
//! past 2²⁰, twice: `TICKWIRE_SOAK_MINUTES=1440`.

use std::time::Duration;

use allocation_counter::measure;
use fastrand::Rng;
use tickwire_replication::*;

use crate::path::Path;

const MINUTE: u64 = 60 * 30;
const SHIPS: usize = 10;

/// Every value follows from `key` and `age`, so any state that a client gets can be checked.
#[derive(Replicate, Clone, Debug, PartialEq)]
struct Ship {
    key: u32,
    age: u32,
    #[wire(position, step = 0.125)]
    position: [f32; 2],
    log: Vec<u32>,
}

impl Ship {
    fn at(key: u32, age: u32) -> Self {
        let sweep = |pace: u32| ((key % 3200 + age * pace) % 3200).abs_diff(1600) as f32 / 8.0;
        // Now and then the log is a large value.
        let entries = if key.is_multiple_of(16) { 400 } else { 3 };
        let log = (0..entries).map(|at| (age / 50 + at).wrapping_mul(0x9e37_79b9) ^ key).collect();
        Self { key, age, position: [sweep(key % 7), sweep(key % 5)], log }
    }
}

/// The sender's count of its calls to this peer.
#[derive(Wire)]
struct Count(u64);

struct Player {
    client: Client,
    connection: ConnectionId,
    /// To the client, and from it.
    paths: [Path; 2],
    /// Each loses all before this tick.
    dead_until: [u64; 2],
    sent: [u64; 2],
    heard: [u64; 2],
    /// The bytes that the client has allocated since it was made.
    held: i64,
}

struct Match {
    server: Server,
    server_held: i64,
    ships: Vec<Actor<Ship>>,
    players: Vec<Player>,
    random: Rng,
    states_checked: u64,
    /// Of those who said goodbye, and of those who vanished.
    departures: [u64; 2],
}

impl Match {
    fn new() -> Self {
        let protocol =
            Protocol::builder().actor::<Ship>().rpc::<Count>(Direction::Both).build().unwrap();
        let first_tick = Tick::new((1 << 32) - 2 * MINUTE);
        let config = ServerConfig::new().first_tick(first_tick).linger(Duration::ZERO);
        let mut server = Server::with_config(&protocol, config);
        server.set_defaults::<Ship>(ActorConfig::new().cull_distance(100.0)).unwrap();
        Self {
            server,
            server_held: 0,
            ships: Vec::new(),
            players: Vec::new(),
            random: Rng::with_seed(1),
            states_checked: 0,
            departures: [0; 2],
        }
    }

    fn now(&self) -> Time {
        self.server.protocol().duration_of(self.server.next_tick().get()).into()
    }

    /// Runs a step that calls the server, and weighs it.
    fn on_server(&mut self, step: impl FnOnce(&mut Self)) {
        self.server_held += measure(|| step(self)).bytes_current;
    }

    fn join(&mut self) {
        let baselines = [Baselines::Acknowledged, Baselines::Optimistic][self.random.usize(..2)];
        let budget = [None, Some(60), Some(300)][self.random.usize(..3)];
        let config = ConnectionConfig::new().baselines(baselines).budget(budget);
        let (now, mut connection) = (self.now(), None);
        self.on_server(|game| connection = game.server.open(now, config).ok());
        self.players.push(Player {
            client: Client::new(now, self.server.protocol(), ClientConfig::new()).unwrap(),
            connection: connection.unwrap(),
            paths: Default::default(),
            dead_until: [0; 2],
            sent: [0; 2],
            heard: [0; 2],
            held: 0,
        });
    }

    /// A player other than the first leaves, with a goodbye or without.
    fn part(&mut self) {
        let index = self.random.usize(1..self.players.len());
        match self.random.bool() {
            true => self.players[index].client.disconnect(),
            false => drop(self.players.remove(index)),
        }
    }

    fn play(&mut self) {
        let Self { server, ships, players, random, .. } = self;
        if random.u8(..30) == 0 && !ships.is_empty() {
            server.despawn(ships.swap_remove(random.usize(..ships.len()))).unwrap();
        }
        while ships.len() < SHIPS {
            ships.push(server.spawn(Ship::at(random.u32(..), 0)).unwrap());
        }
        for &ship in ships.iter().skip(2) {
            let &Ship { key, age, .. } = server.get(ship).unwrap();
            server.set(ship, &Ship::at(key, age + 1)).unwrap();
        }
        let player = random.usize(..10 * players.len());
        if let Some(player) = players.get_mut(player)
            && let Some(client) = server.client_on(player.connection)
            && server.is_receiving(client)
        {
            server.send(client, &Count(player.sent[0])).unwrap();
            player.sent[0] += 1;
        }
    }

    fn answer(&mut self, event: ServerEvent) {
        match event {
            ServerEvent::JoinRequested { client, .. } => {
                if self.server.accept(client).unwrap() {
                    self.server.set_viewers(client, &[Viewer::at([100.0, 100.0, 0.0])]).unwrap();
                }
            }
            ServerEvent::Rpc { client, rpc, .. } => {
                for player in self.players.iter_mut().filter(|it| it.client.id() == client) {
                    assert_eq!(rpc.read::<Count>().unwrap().0, player.heard[1]);
                    player.heard[1] += 1;
                }
            }
            ServerEvent::Disconnected { reason, .. } => match reason {
                DisconnectReason::Left => self.departures[0] += 1,
                DisconnectReason::TimedOut => self.departures[1] += 1,
                other => panic!("{other}"),
            },
            other => panic!("{other:?}"),
        }
    }

    fn tick(&mut self, is_playing: bool) {
        let (now, tick) = (self.now(), self.server.next_tick().get());
        for index in 0..self.players.len() {
            let player = &mut self.players[index];
            let (connection, arrivals) = (player.connection, player.paths[1].arrivals(tick));
            self.on_server(|game| {
                for packet in &arrivals {
                    let result = game.server.receive(now, connection, packet);
                    assert!(result.is_ok() || !game.server.is_open(connection), "{result:?}");
                }
            });
        }
        self.on_server(|game| {
            while let Some(event) = game.server.poll_event() {
                game.answer(event);
            }
            if is_playing {
                game.play();
            }
            game.server.tick(now).unwrap();
        });

        let Self { server, players, random, .. } = self;
        while let Some((connection, packet)) = server.poll_packet() {
            let player = players.iter_mut().find(|player| player.connection == connection);
            player.into_iter().for_each(|player| player.carry(0, tick, packet, random));
        }
        for player in players.iter_mut() {
            let arrivals = player.paths[0].arrivals(tick);
            let calls = is_playing && random.u8(..10) == 0;
            let frame = || self.states_checked += player.frame(now, &arrivals, calls);
            player.held += measure(frame).bytes_current;
            while let Some(packet) = player.client.poll_packet().map(Vec::from) {
                player.carry(1, tick, &packet, random);
            }
        }
        players.retain(|player| !player.client.is_closed());
    }

    fn is_converged(&self, player: &Player) -> bool {
        let is_right = |&ship: &Actor<Ship>| {
            let truth = self.server.get(ship).unwrap();
            let distance = (truth.position[0] - 100.0).hypot(truth.position[1] - 100.0);
            match player.client.get(ship) {
                Ok(copy) => copy == *truth && distance < 100.01,
                Err(_) => distance > 99.99,
            }
        };
        player.sent == player.heard
            && self.ships.iter().all(is_right)
            && player.client.actors::<Ship>().all(|ship| self.ships.contains(&ship))
    }

    /// Plays a minute, and waits until all agree. Returns what the server and the first client hold.
    fn round(&mut self) -> [i64; 2] {
        for tick in 0..MINUTE {
            while self.players.len() < 3 {
                self.join();
            }
            if tick == MINUTE / 4 {
                self.part();
            }
            self.tick(true);
        }
        let mut patience = 0..MINUTE;
        while !self.players.iter().all(|player| self.is_converged(player)) {
            assert!(patience.next().is_some(), "no convergence at {}", self.server.next_tick());
            self.tick(false);
        }
        [self.server_held, self.players[0].held]
    }
}

impl Player {
    fn carry(&mut self, way: usize, tick: u64, packet: &[u8], random: &mut Rng) {
        match random.u16(..4000) {
            _ if tick < self.dead_until[way] => {}
            0 => self.dead_until = [tick + random.u64(30..150); 2],
            1..60 => self.dead_until[way] = tick + random.u64(1..8),
            chance => {
                for _ in 0..if chance < 100 { 2 } else { 1 } {
                    self.paths[way].send(tick + random.u64(1..4), packet);
                }
            }
        }
    }

    /// Returns how many states it checked.
    fn frame(&mut self, now: Time, arrivals: &[Vec<u8>], calls: bool) -> u64 {
        arrivals.iter().for_each(|packet| self.client.receive(now, packet).unwrap());
        let mut checked = 0;
        while let Some(event) = self.client.poll_event() {
            match event {
                ClientEvent::Rpc { rpc, .. } => {
                    assert_eq!(rpc.read::<Count>().unwrap().0, self.heard[0]);
                    self.heard[0] += 1;
                }
                ClientEvent::Changed { id, .. } => {
                    let Ok(ship) = self.client.get::<Ship>(id) else { continue };
                    let truth = Ship::at(ship.key, ship.age);
                    // A large value may be older than its ship.
                    assert!(
                        ship == truth || (ship.position == truth.position && ship.log.len() > 3)
                    );
                    checked += 1;
                }
                _ => {}
            }
        }
        if calls && self.client.send(&Count(self.sent[1])).is_ok() {
            self.sent[1] += 1;
        }
        self.client.update(now);
        checked
    }
}

#[test]
fn a_long_match_stays_exact_in_flat_memory() {
    let minutes = std::env::var("TICKWIRE_SOAK_MINUTES").map_or(36, |text| text.parse().unwrap());
    let mut game = Match::new();
    let held: Vec<_> = (0..minutes).map(|_| game.round()).collect();

    for (end, name) in ["the server", "the first client"].into_iter().enumerate() {
        let most = |rounds: &[[i64; 2]]| rounds.iter().map(|held| held[end]).max().unwrap();
        let (early, late) = (most(&held[..minutes / 3]), most(&held[minutes / 3..]));
        println!("{name}: at most {early} bytes in the first third, and {late} after");
        assert!(late <= early + early / 5);
    }
    let first = &game.players[0].client;
    let traffic = game.server.traffic(first.id().unwrap()).unwrap();
    println!("{} states, {} packets to the first client", game.states_checked, traffic.packets);
    assert_eq!((traffic.restarts, first.traffic().restarts), (0, 0));
    assert!(traffic.packets_received > minutes as u64 * MINUTE / 2, "the first player was dropped");
    assert!(traffic.loss() > 0.05 && traffic.longest_update_gap > Some(Duration::from_secs(1)));
    assert!(game.departures.iter().all(|&count| count > 0), "{:?}", game.departures);
    assert!(game.states_checked > minutes as u64 * MINUTE * 5);
}
