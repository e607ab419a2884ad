//! What a game allocates once it is under way, and what it holds.

use std::time::Duration;

use allocation_counter::{AllocationInfo, measure};
use fastrand::Rng;
use tickwire_replication::*;

use crate::path::Path;

#[derive(Replicate, Clone, Default)]
struct Ship {
    #[wire(position, step = 0.01, rate = velocity)]
    position: [f32; 3],
    #[wire(step = 0.01)]
    velocity: [f32; 3],
}

struct Game {
    server: Server,
    client: Client,
    connection: ConnectionId,
    ships: Vec<Actor<Ship>>,
    random: Rng,
    paths: [Path; 2],
    loss: [f64; 2],
    jitter: u64,
}

impl Game {
    fn new(loss: f64, jitter: u64) -> Self {
        Self::with_baselines(Baselines::Acknowledged, loss, jitter)
    }

    fn with_baselines(baselines: Baselines, loss: f64, jitter: u64) -> Self {
        let protocol = Protocol::builder().actor::<Ship>().build().unwrap();
        let config = ConnectionConfig::new()
            .baselines(baselines)
            .packet_size(200)
            .timeout(Duration::from_secs(3600));
        let mut server = Server::new(&protocol);
        let client = ClientConfig::new().connection(config.clone());
        Self {
            client: Client::new(Time::ZERO, &protocol, client).unwrap(),
            connection: server.open(Time::ZERO, config).unwrap(),
            ships: (0..100).map(|_| server.spawn(Ship::default()).unwrap()).collect(),
            server,
            random: Rng::with_seed(1),
            paths: Default::default(),
            loss: [loss; 2],
            jitter,
        }
    }

    /// What the server and the client allocate in this many ticks. The link is not counted.
    fn run(&mut self, ticks: u64) -> [AllocationInfo; 2] {
        let mut totals = [AllocationInfo::default(); 2];
        for _ in 0..ticks {
            let tick = self.server.next_tick().get();
            let now = Time::from(self.server.protocol().duration_of(tick));
            let [down, up] = self.paths.each_mut().map(|path| path.arrivals(tick));
            totals[0] += measure(|| self.server_frame(now, &up));
            totals[1] += measure(|| self.client_frame(now, &down));

            let Self { server, client, random, paths, loss, jitter, .. } = self;
            let mut send = |way: usize, packet: &[u8]| {
                if random.f64() >= loss[way] {
                    paths[way].send(tick + 2 + random.u64(..=*jitter), packet);
                }
            };
            while let Some((_, packet)) = server.poll_packet() {
                send(0, packet);
            }
            while let Some(packet) = client.poll_packet() {
                send(1, packet);
            }
        }
        totals
    }

    fn server_frame(&mut self, now: Time, arrivals: &[Vec<u8>]) {
        for packet in arrivals {
            self.server.receive(now, self.connection, packet).unwrap();
        }
        if let Some(ServerEvent::JoinRequested { client, .. }) = self.server.poll_event() {
            self.server.accept(client).unwrap();
        }
        for &ship in &self.ships {
            let ship = self.server.get_mut(ship).unwrap();
            ship.velocity = [(); 3].map(|()| self.random.f32() - 0.5);
            ship.position = [0, 1, 2].map(|axis| ship.position[axis] + ship.velocity[axis] / 30.0);
        }
        self.server.tick(now).unwrap();
    }

    fn client_frame(&mut self, now: Time, arrivals: &[Vec<u8>]) {
        for packet in arrivals {
            self.client.receive(now, packet).unwrap();
        }
        self.client.update(now);
        while self.client.poll_event().is_some() {}
        for ship in self.client.actors::<Ship>() {
            self.client.sample(ship, now).unwrap();
        }
    }

    fn updates(&self) -> u64 {
        self.server.traffic(self.client.id().unwrap()).unwrap().updates
    }
}

#[test]
fn steady_ticks_allocate_nothing() {
    for baselines in [Baselines::Acknowledged, Baselines::Optimistic] {
        let mut game = Game::with_baselines(baselines, 0.0, 0);
        assert!(game.run(1000).iter().all(|end| end.count_total > 0));
        let updates = game.updates();
        assert_eq!(game.run(1000).map(|end| end.count_total), [0, 0], "{baselines:?}");
        assert_eq!(game.updates() - updates, 100 * 1000);
    }
}

/// Buffers grow to the extremes that the link has reached, so it does its best and its worst first.
/// They keep little headroom, so an unusual run of losses may still make one grow.
#[test]
fn steady_ticks_seldom_allocate_under_loss_and_jitter() {
    let mut game = Game::new(0.0, 0);
    game.run(100);
    (game.loss, game.jitter) = ([0.3; 2], 4);
    game.run(3000);
    (game.loss, game.jitter) = ([0.1; 2], 2);
    game.run(500);
    let updates = game.updates();
    let allocations = game.run(1000).map(|end| end.count_total);
    assert!(allocations.iter().all(|&count| count <= 3), "{allocations:?}");
    assert_eq!(game.updates() - updates, 100 * 1000);
}

#[test]
fn a_client_costs_the_server_under_150_bytes_for_each_actor_at_rest() {
    const ACTORS: usize = 5000;
    let protocol = Protocol::builder().actor::<Ship>().build().unwrap();
    let held_with = |clients| {
        let mut harness = harness::Harness::new(Server::new(&protocol), 1);
        for at in 0..ACTORS {
            harness
                .server_mut()
                .spawn(Ship { position: [at as f32; 3], ..Ship::default() })
                .unwrap();
        }
        (0..clients).for_each(|_| _ = harness.join(harness::Conditions::new()).unwrap());
        assert!(harness.settle(100));
        let mover = harness.server_mut().spawn(Ship::default()).unwrap();
        for _ in 0..90 {
            harness.server_mut().get_mut(mover).unwrap().position[0] += 1.0;
            harness.tick();
        }
        let server = std::mem::replace(harness.server_mut(), Server::new(&protocol));
        -measure(|| drop(server)).bytes_current as usize
    };
    let each = (held_with(3) - held_with(1)) / (2 * ACTORS);
    assert!((40..150).contains(&each), "{each} bytes");
}

#[test]
fn memory_stays_flat_while_a_client_acknowledges_nothing() {
    let mut game = Game::new(0.0, 0);
    game.run(100);
    game.loss = [0.0, 1.0];
    game.run(1000);
    // A cell of the spatial grid may still grow as the ships wander.
    assert!(game.run(2000).iter().all(|end| end.bytes_current < 2048));
    assert!(game.server.is_open(game.connection));
}
