//! What 50,000 actors that do not change add to a server's tick, in bytes and in time.
//!
//! Each case runs a server with them beside one without, taking turns, so that the machine's noise
//! falls on both alike. Real clients decode every packet, and are compared with the server.

use std::time::{Duration, Instant};

use fastrand::Rng;
use tickwire::{ConnectionId, Dormancy, Relevancy, prelude::*};

const IDLE: usize = 50_000;
const MOVING: usize = 200;
const CLIENTS: usize = 4;
const WARM_UP_TICKS: usize = 300;
const ROUNDS: usize = 60;
const TICKS_PER_ROUND: usize = 32;

#[derive(Replicate, Clone, Debug, PartialEq)]
struct Runner {
    #[wire(position, step = 0.015625)]
    position: [f32; 2],
}

#[derive(Replicate, Clone)]
struct Prop {
    #[wire(position, step = 0.015625)]
    position: [f32; 2],
}

struct Case {
    name: &'static str,
    /// The side of the square that the props lie in, in metres.
    spread: f32,
    config: fn(ActorConfig) -> ActorConfig,
}

const CASES: [Case; 4] = [
    Case {
        name: "unchanged, always relevant",
        spread: 2000.0,
        config: |prop| prop.relevancy(Relevancy::Always),
    },
    Case {
        name: "dormant, always relevant",
        spread: 2000.0,
        config: |prop| prop.relevancy(Relevancy::Always).dormancy(Dormancy::All),
    },
    Case { name: "unchanged, all within cull distance", spread: 100.0, config: |prop| prop },
    Case { name: "unchanged, over a 2 km map", spread: 2000.0, config: |prop| prop },
];

struct Game {
    server: Server,
    clients: Vec<(ConnectionId, Client)>,
    runners: Vec<Actor<Runner>>,
    random: Rng,
    bytes: usize,
}

impl Game {
    fn new(case: &Case, props: usize) -> Self {
        let protocol = Protocol::builder().actor::<Runner>().actor::<Prop>().build().unwrap();
        let (mut server, mut random) = (Server::new(&protocol), Rng::with_seed(1));
        let runners =
            (0..MOVING).map(|_| server.spawn(Runner { position: [0.0; 2] }).unwrap()).collect();
        for _ in 0..props {
            server
                .spawn_with(
                    Prop { position: [(); 2].map(|()| (random.f32() - 0.5) * case.spread) },
                    case.config,
                )
                .unwrap();
        }
        let mut connect = || {
            (
                server.open(Time::ZERO, ConnectionConfig::new()).unwrap(),
                Client::new(Time::ZERO, &protocol, ClientConfig::new()).unwrap(),
            )
        };
        let clients = (0..CLIENTS).map(|_| connect()).collect();
        let mut game = Self { server, clients, runners, random: Rng::with_seed(2), bytes: 0 };
        game.run(WARM_UP_TICKS);
        game.bytes = 0;
        game
    }

    /// Returns the server's time, acknowledgements included.
    fn run(&mut self, ticks: usize) -> Duration {
        (0..ticks).map(|_| self.tick()).sum()
    }

    fn tick(&mut self) -> Duration {
        let Self { server, clients, runners, random, bytes } = self;
        let now = Time::from(server.protocol().duration_of(server.next_tick().get()));
        while let Some(ServerEvent::JoinRequested { client, .. }) = server.poll_event() {
            server.accept(client).unwrap();
            server
                .set_viewers(client, &[Viewer::following(runners[client.get() as usize])])
                .unwrap();
        }
        for &runner in runners.iter() {
            for part in &mut server.get_mut(runner).unwrap().position {
                *part += f32::from(random.i8(-8..=8)) / 64.0;
            }
        }

        let started = Instant::now();
        server.tick(now).unwrap();
        let mut spent = started.elapsed();
        for (connection, client) in clients {
            while let Some(packet) = server.poll_packet_for(*connection) {
                *bytes += packet.len();
                client.receive(now, packet).unwrap();
            }
            client.update(now);
            while client.poll_event().is_some() {}
            while let Some(packet) = client.poll_packet() {
                let started = Instant::now();
                server.receive(now, *connection, packet).unwrap();
                spent += started.elapsed();
            }
        }
        spent
    }

    /// Checks every client's runners, and returns how many props the first has.
    fn check(&self) -> usize {
        for ((_, client), &runner) in self
            .clients
            .iter()
            .flat_map(|client| self.runners.iter().map(move |runner| (client, runner)))
        {
            assert_eq!(client.get(runner), self.server.get(runner).cloned());
        }
        self.clients[0].1.actors::<Prop>().count()
    }
}

fn main() {
    println!(
        "{MOVING} moving actors, {CLIENTS} clients with moving viewers; without and with {IDLE} idle actors\n"
    );
    println!(
        "{:<38}{:>10}{:>22}{:>18}{:>8}",
        "idle actors", "on client", "bytes/tick/client", "µs/tick", "ratio"
    );
    for case in &CASES {
        let mut games = [0, IDLE].map(|props| Game::new(case, props));
        let mut rounds: Vec<_> = (0..ROUNDS)
            .map(|_| games.each_mut().map(|game| game.run(TICKS_PER_ROUND).as_secs_f64()))
            .collect();
        rounds.sort_by(|a, b| (a[1] / a[0]).total_cmp(&(b[1] / b[0])));

        let [without, with] =
            rounds[ROUNDS / 2].map(|seconds| seconds * 1e6 / TICKS_PER_ROUND as f64);
        let bytes = games
            .each_ref()
            .map(|game| game.bytes as f64 / (ROUNDS * TICKS_PER_ROUND * CLIENTS) as f64);
        let [_, held] = games.each_ref().map(Game::check);
        println!(
            "{:<38}{held:>10}{:>11.2}{:>11.2}{without:>9.0}{with:>9.0}{:>8.3}",
            case.name,
            bytes[0],
            bytes[1],
            with / without
        );
    }
}
