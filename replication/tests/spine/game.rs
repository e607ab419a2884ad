//! The game that the scenarios play. Its values lie on the quantisers' grids, so a client that is
//! right is exactly right.

use std::time::Duration;

use fastrand::Rng;
use tickwire_replication::{
    harness::{Conditions, Harness, Peer},
    *,
};

#[derive(Replicate, Clone, Debug, Default, PartialEq)]
pub struct Ship {
    #[wire(position, step = 0.125, rate = velocity)]
    pub position: [f32; 2],
    #[wire(step = 0.125)]
    pub velocity: [f32; 2],
    #[wire(range = 0..=100)]
    pub health: u8,
    pub score: u32,
}

/// About 500 bytes that cannot be compressed.
#[derive(Replicate, Clone, Debug, PartialEq)]
pub struct Chart {
    pub cells: [u64; 64],
}

#[derive(Replicate, Clone, Debug, PartialEq)]
pub struct Marker {}

impl Ship {
    pub fn scoring(score: u32) -> Self {
        Self { score, ..Self::default() }
    }
}

impl Chart {
    pub fn random(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        Self { cells: [(); 64].map(|()| random.u64(..)) }
    }
}

pub fn protocol() -> Protocol {
    protocol_at(30)
}

pub fn protocol_at(tick_rate: u32) -> Protocol {
    let builder = Protocol::builder().tick_rate(tick_rate);
    builder.actor::<Ship>().actor::<Chart>().actor::<Marker>().build().unwrap()
}

pub fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

pub fn clean_link() -> Conditions {
    Conditions::new().round_trip(ms(100))
}

pub fn bad_link() -> Conditions {
    clean_link().loss(0.2).bursts(2.0).jitter(ms(20)).duplication(0.1).reordering(0.1, ms(100))
}

/// A harness with one client, to which the server sends as `config` says.
pub fn joined(seed: u64, config: ConnectionConfig, link: Conditions) -> (Harness, Peer) {
    let mut harness = Harness::new(Server::new(&protocol()), seed);
    let peer = harness.join_with(ClientConfig::new(), config, link).unwrap();
    events(harness.client_mut(peer));
    server_events(harness.server_mut());
    (harness, peer)
}

/// Waits for the client to catch up, which it must do without starting again.
#[track_caller]
pub fn settle(harness: &mut Harness, peer: Peer) {
    assert!(harness.settle(5000), "the client never caught up");
    assert!(harness.client_id(peer).is_some(), "the client was dropped");
    assert_eq!((traffic(harness, peer).restarts, harness.client(peer).traffic().restarts), (0, 0));
}

pub fn traffic(harness: &Harness, peer: Peer) -> Traffic {
    harness.server().traffic(harness.client_id(peer).unwrap()).unwrap()
}

pub fn tick_bytes(harness: &Harness, peer: Peer) -> usize {
    harness.sent_to(peer).map(<[u8]>::len).sum()
}

pub fn events(client: &mut Client) -> Vec<ClientEvent> {
    std::iter::from_fn(|| client.poll_event()).collect()
}

pub fn server_events(server: &mut Server) -> Vec<ServerEvent> {
    std::iter::from_fn(|| server.poll_event()).collect()
}

/// What `events` tell of one actor, in words.
pub fn event_log(events: &[ClientEvent], actor: impl Into<NetId>) -> Vec<&'static str> {
    let actor = actor.into();
    let word = |event: &ClientEvent| match *event {
        ClientEvent::Spawned { id, .. } if id == actor => Some("spawned"),
        ClientEvent::Changed { id, .. } if id == actor => Some("changed"),
        ClientEvent::Despawned { id, .. } if id == actor => Some("despawned"),
        _ => None,
    };
    events.iter().filter_map(word).collect()
}

/// Ships that all change in every step.
pub struct Fleet {
    pub ships: Vec<Actor<Ship>>,
    random: Rng,
}

impl Fleet {
    pub fn launch(server: &mut Server, count: u32) -> Self {
        let ships = (0..count).map(|score| server.spawn(Ship::scoring(score)).unwrap()).collect();
        Self { ships, random: Rng::with_seed(count.into()) }
    }

    pub fn step(&mut self, server: &mut Server) {
        for &ship in &self.ships {
            let ship = server.get_mut(ship).unwrap();
            ship.velocity = [(); 2].map(|()| f32::from(self.random.i8(..)) / 8.0);
            ship.position = [0, 1].map(|axis| ship.position[axis] + ship.velocity[axis]);
            ship.score += 1;
        }
    }

    pub fn run(&mut self, harness: &mut Harness, ticks: u64) {
        for _ in 0..ticks {
            self.step(harness.server_mut());
            harness.tick();
            assert_eq!(harness.refusals(), []);
        }
    }

    #[track_caller]
    pub fn assert_shown(&self, server: &Server, client: &Client) {
        for &ship in &self.ships {
            assert_eq!(client.get(ship).as_ref(), Ok(server.get(ship).unwrap()), "{ship:?}");
        }
    }

    #[track_caller]
    pub fn assert_converges(&self, harness: &mut Harness, peer: Peer) {
        settle(harness, peer);
        self.assert_shown(harness.server(), harness.client(peer));
    }
}
