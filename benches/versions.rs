//! What it costs a server to have clients of three versions, and a client to be of another.
//!
//! Two servers play the same match, tick by tick in turn. One has clients of its own version, and the other
//! of an older, its own and a newer one. Each figure is the median of the ratios of their times in a tick,
//! which other work on the machine hardly moves.

use std::{collections::VecDeque, hint::black_box, time::Instant};

use fastrand::Rng;
use tickwire::{ConnectionId, ProtocolBuilder, prelude::*};

const ACTORS: usize = 300;
const CLIENTS: usize = 12;
const WARM_UP: u64 = 100;
const TICKS: u64 = 600;
/// A client draws every actor this many times in a tick, as at 60 frames and 30 ticks a second.
const FRAMES: u32 = 2;

macro_rules! version {
    ($module:ident { $($fields:tt)* } { $($variants:tt)* } { $($item:tt)* }) => {
        #[allow(dead_code)]
        mod $module {
            use super::*;

            #[derive(Wire, Clone, Default)]
            pub enum Gait { #[default] Stand, Run, $($variants)* }

            #[derive(Replicate, Clone, Default)]
            pub struct Body { $($fields)* }

            #[derive(Wire, Clone, Default)]
            pub struct Item { pub kind: u16, $($item)* }

            #[derive(Replicate, Clone, Default)]
            pub struct Chest {
                #[wire(position, step = 0.01)]
                pub position: [f32; 3],
                pub label: String,
                pub items: Vec<Item>,
            }

            pub fn protocol() -> ProtocolBuilder {
                Protocol::builder().actor::<Body>().actor::<Chest>()
            }

            pub fn draw(client: &Client, now: Time) {
                client.drawn::<Body>(now).for_each(|it| _ = black_box(client.sample(it, now).unwrap()));
                client.drawn::<Chest>(now).for_each(|it| _ = black_box(client.sample(it, now).unwrap()));
            }
        }
    };
}

version!(older {
    #[wire(position, step = 0.1, rate = velocity)] position: [f32; 3],
    #[wire(step = 0.1)] velocity: [f32; 3],
    #[wire(range = 0..=100)] hp: u8,
    #[wire(angle, bits = 8)] yaw: f32,
    gait: Gait,
} {} {});

version!(current {
    #[wire(position, step = 0.01, rate = velocity)] pub position: [f32; 3],
    #[wire(step = 0.01)] pub velocity: [f32; 3],
    #[wire(angle, bits = 10)] pub yaw: f32,
    #[wire(alias = "hp", range = 0..=150)] pub health: u8,
    #[wire(default)] pub shield: u8,
    pub gait: Gait,
} { #[wire(fallback = Run)] Slide } { #[wire(default)] pub wear: u8 });

version!(newer {
    gait: Gait,
    #[wire(default = 3)] lives: u8,
    shield: u16,
    health: u16,
    #[wire(angle, bits = 12)] yaw: f32,
    #[wire(step = 0.01)] velocity: [f32; 3],
    #[wire(position, step = 0.001, rate = velocity)] position: [f32; 3],
} { Swim, Slide } { #[wire(default)] rarity: u8, wear: u16 });

/// The older version lacks it.
#[derive(Replicate, Clone)]
#[wire(optional)]
struct Drone(u32);

type Draw = fn(&Client, Time);

struct Player {
    client: Client,
    connection: ConnectionId,
    draw: Draw,
    /// Its packets take three ticks to reach the server.
    upstream: VecDeque<Vec<Vec<u8>>>,
    bytes: usize,
}

struct Match {
    server: Server,
    players: Vec<Player>,
    actors: Vec<NetId>,
    drones: Vec<Actor<Drone>>,
    random: Rng,
}

impl Match {
    fn new(is_mixed: bool, has_chests: bool) -> Self {
        let versions: [(Protocol, Draw); 3] = [
            (older::protocol().build().unwrap(), older::draw),
            (current::protocol().actor::<Drone>().build().unwrap(), current::draw),
            (newer::protocol().actor::<Drone>().build().unwrap(), newer::draw),
        ];
        let mut server = Server::new(&versions[1].0);
        let chest = current::Chest {
            label: "oak".into(),
            items: vec![Default::default(); 8],
            ..Default::default()
        };
        let actors = (0..ACTORS).map(|_| match has_chests {
            true => server.spawn(chest.clone()).unwrap().id(),
            false => server.spawn(current::Body::default()).unwrap().id(),
        });
        let actors = actors.collect();
        let drones = (0..ACTORS / 10).map(|_| server.spawn(Drone(0)).unwrap()).collect();
        let players = (0..CLIENTS).map(|index| {
            let (protocol, draw) = &versions[if is_mixed { index % 3 } else { 1 }];
            let config = ClientConfig::new().login([index as u8]);
            Player {
                client: Client::new(Time::ZERO, protocol, config).unwrap(),
                connection: server.open(Time::ZERO, ConnectionConfig::new()).unwrap(),
                draw: *draw,
                upstream: vec![Vec::new(); 3].into(),
                bytes: 0,
            }
        });
        Self { players: players.collect(), server, actors, drones, random: Rng::with_seed(1) }
    }

    fn step_game(&mut self) {
        let Self { server, random, .. } = self;
        while let Some(event) = server.poll_event() {
            let ServerEvent::JoinRequested { client, login, .. } = event else { continue };
            assert!(server.accept(client).unwrap());
            // So that both servers send this client the same actors.
            if login[0] % 3 == 0 && server.knows::<Drone>(client).unwrap() {
                self.drones
                    .iter()
                    .for_each(|&it| server.set_hidden_from(it, client, true).unwrap());
            }
        }
        self.drones.iter().for_each(|&drone| server.get_mut(drone).unwrap().0 += 1);
        for &id in &self.actors {
            if let Ok(chest) = server.get_mut::<current::Chest>(id) {
                chest.position[0] += random.f32();
                chest.items[0].kind += u16::from(random.u8(..30) == 0);
                continue;
            }
            let body = server.get_mut::<current::Body>(id).unwrap();
            if random.u8(..20) == 0 {
                (body.yaw, body.health, body.gait) =
                    (random.f32() * 6.0, random.u8(..150), current::Gait::Slide);
            }
            for (axis, wanted) in [(0, body.yaw.cos()), (2, body.yaw.sin())] {
                body.velocity[axis] += (6.0 * wanted - body.velocity[axis]) / 4.0;
                body.position[axis] += body.velocity[axis] / 30.0;
            }
        }
    }

    /// The seconds that the server takes, and then those of the clients at each third place.
    fn tick(&mut self, tick: u64) -> [f64; 4] {
        self.step_game();
        let Self { server, players, .. } = self;
        let (now, frame) = (
            Time::from(server.protocol().duration_of(tick)),
            server.protocol().duration_of(1) / FRAMES,
        );
        let (mut seconds, started) = ([0.0; 4], Instant::now());
        for player in &mut *players {
            for packet in player.upstream.pop_front().unwrap() {
                server.receive(now, player.connection, &packet).unwrap();
            }
        }
        server.tick(now).unwrap();
        seconds[0] = started.elapsed().as_secs_f64();

        for (index, Player { client, connection, draw, upstream, bytes }) in
            players.iter_mut().enumerate()
        {
            let started = Instant::now();
            while let Some(packet) = server.poll_packet_for(*connection) {
                *bytes += if tick < WARM_UP { 0 } else { packet.len() };
                client.receive(now, packet).unwrap();
            }
            client.update(now);
            while black_box(client.poll_event()).is_some() {}
            (0..FRAMES).for_each(|number| draw(client, now + frame * number));
            seconds[1 + index % 3] += started.elapsed().as_secs_f64();
            upstream
                .push_back(std::iter::from_fn(|| client.poll_packet().map(Vec::from)).collect());
        }
        seconds
    }
}

fn main() {
    println!(
        "| Actors | Bytes, worst client | Server | Older client | Same client | Newer client |"
    );
    println!("|---|---|---|---|---|---|");
    for (name, has_chests) in [("Bodies", false), ("Chests", true)] {
        let mut matches = [false, true].map(|is_mixed| Match::new(is_mixed, has_chests));
        let mut ratios: [Vec<f64>; 4] = Default::default();
        for tick in 0..WARM_UP + TICKS {
            // Neither always goes first.
            let (first, mut seconds) = (tick as usize % 2, [[0.0; 4]; 2]);
            [first, 1 - first].into_iter().for_each(|at| seconds[at] = matches[at].tick(tick));
            for (at, ratios) in ratios.iter_mut().enumerate().filter(|_| tick >= WARM_UP) {
                ratios.push(seconds[1][at] / seconds[0][at]);
            }
        }
        let pairs = || matches[0].players.iter().zip(&matches[1].players);
        assert!(
            pairs().all(|(same, other)| same.client.ids().count() == other.client.ids().count())
        );
        let bytes = pairs().map(|(same, other)| other.bytes as f64 / same.bytes as f64);
        let worst = bytes.max_by(|a, b| (a - 1.0).abs().total_cmp(&(b - 1.0).abs())).unwrap();
        let medians = ratios.map(|mut ratios| {
            ratios.sort_by(f64::total_cmp);
            format!("{:.3}", ratios[ratios.len() / 2])
        });
        println!("| {name} | {worst:.4} | {} |", medians.join(" | "));
    }
}
