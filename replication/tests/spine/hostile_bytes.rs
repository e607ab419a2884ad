//! Random, truncated and bit-flipped packets, at both ends and in every phase.

use fastrand::Rng;
use tickwire_replication::*;

use crate::{
    game::*,
    pair::{Packets, Pair},
};

fn damage(packet: &[u8], random: &mut Rng) -> Vec<u8> {
    let mut bytes = packet.to_vec();
    match random.u8(..5) {
        0 => bytes = (0..random.usize(..40)).map(|_| random.u8(..)).collect(),
        1 => bytes.truncate(random.usize(..packet.len())),
        2 => bytes.extend((0..random.usize(1..20)).map(|_| random.u8(..))),
        3 => bytes[random.usize(..packet.len())..].fill([0, 255][random.usize(..2)]),
        _ => bytes[random.usize(..packet.len())] ^= 1 << random.u8(..8),
    }
    bytes
}

/// The packets and the events of both ends, what is drawn, and the client's clock.
type Seen =
    ([Packets; 2], Vec<ServerEvent>, Vec<ClientEvent>, Vec<Result<Record, Error>>, Option<Tick>);

/// A match from the first packet on, with a handshake, spawns, despawns, fragments and loss.
struct Match {
    pair: Pair,
    fleet: Fleet,
    loss: Rng,
}

impl Match {
    fn new(seed: u64) -> Self {
        let budget = [None, Some(12), Some(60)][seed as usize % 3];
        let mut pair = Pair::unconnected(&protocol(), ConnectionConfig::new().budget(budget));
        pair.may_restart = true;
        Self { fleet: Fleet::launch(&mut pair.server, 5), pair, loss: Rng::with_seed(seed) }
    }

    /// Plays a tick, letting `tamper` at each packet before it arrives. Returns all that a game or
    /// a transport can see of it.
    fn tick(&mut self, mut tamper: impl FnMut(&mut Pair, End, &[u8])) -> Seen {
        let Self { pair, fleet, loss } = self;
        let server_events = server_events(&mut pair.server);
        if let Some(&ServerEvent::JoinRequested { client, .. }) = server_events.last() {
            pair.server.accept(client).ok();
        }
        match pair.server.next_tick().get() {
            30 => drop(pair.server.spawn(Chart::random(1))),
            tick if tick % 7 == 0 => {
                pair.server.despawn(fleet.ships.remove(0)).unwrap();
                fleet.ships.push(pair.server.spawn(Ship::default()).unwrap());
            }
            _ => fleet.step(&mut pair.server),
        }

        let mut carry = |pair: &mut Pair, end: End, packets: Packets| {
            for packet in &packets {
                tamper(pair, end, packet);
                if loss.f64() > 0.1 {
                    end.receive(pair, packet).ok();
                }
            }
            packets
        };
        let down = pair.send();
        let down = carry(pair, End::Client, down);
        let up = pair.update_client();
        let up = carry(pair, End::Server, up);

        let client = &mut pair.client;
        let drawn: Vec<_> = client.ids().map(|id| client.sample::<Record>(id, pair.now)).collect();
        ([down, up], server_events, events(client), drawn, client.server_tick(pair.now))
    }
}

#[derive(Clone, Copy)]
enum End {
    Server,
    Client,
}

impl End {
    fn receive(self, pair: &mut Pair, packet: &[u8]) -> Result<(), PacketError> {
        match self {
            Self::Server => pair.server.receive(pair.now, pair.connection, packet),
            Self::Client => pair.client.receive(pair.now, packet),
        }
    }
}

#[test]
fn damaged_packets_never_panic_even_when_they_are_accepted() {
    let (mut accepted, mut refused) = (0, 0);
    for seed in 0..800 {
        let (mut game, mut random) = (Match::new(seed), Rng::with_seed(!seed));
        let calm = random.u32(..60);
        for tick in 0..calm + 40 {
            game.tick(|pair, end, packet| {
                for _ in 0..if tick < calm { 0 } else { seed % 7 + 1 } {
                    match end.receive(pair, &damage(packet, &mut random)) {
                        Ok(()) => accepted += 1,
                        Err(_) => refused += 1,
                    }
                }
            });
        }
    }
    assert!(accepted > 10_000 && refused > 10_000, "{accepted} accepted, {refused} refused");
}

/// Only trying a packet tells whether it is refused. So each match is played until one is accepted,
/// and played again without that one.
#[test]
fn a_refused_packet_changes_nothing() {
    let mut refused = 0;
    for seed in 0..6 {
        let mut clean = Match::new(seed);
        let expected: Vec<_> = (0..60).map(|_| clean.tick(|_, _, _| {})).collect();
        let mut accepted = std::collections::HashSet::new();
        'replay: loop {
            let (mut game, mut random, mut tries) = (Match::new(seed), Rng::with_seed(!seed), 0);
            for (tick, expected) in expected.iter().enumerate() {
                let mut is_spoilt = false;
                let seen = game.tick(|pair, end, packet| {
                    for _ in 0..6 {
                        let bytes = damage(packet, &mut random);
                        tries += 1;
                        if !is_spoilt
                            && !accepted.contains(&tries)
                            && end.receive(pair, &bytes).is_ok()
                        {
                            is_spoilt = accepted.insert(tries);
                        }
                    }
                });
                if is_spoilt {
                    continue 'replay;
                }
                assert_eq!(seen, *expected, "seed {seed}, tick {tick}");
            }
            refused += tries - accepted.len();
            break;
        }
    }
    assert!(refused > 1000, "only {refused} packets were refused");
}

#[test]
fn a_client_that_acknowledges_what_was_never_sent_is_refused() {
    let (mut pair, mut twin) = (Pair::joined(), Pair::joined());
    let mut fleet = Fleet::launch(&mut twin.server, 5);
    for _ in 0..5 {
        fleet.step(&mut twin.server);
        let packets = twin.send();
        twin.deliver(&packets);
    }
    let lie = twin.update_client().remove(0);
    let error = pair.server.receive(pair.now, pair.connection, &lie).unwrap_err();
    assert!(error.to_string().contains("never sent"), "{error}");

    Fleet::launch(&mut pair.server, 5);
    pair.run(3);
    assert_eq!(pair.client.ids().count(), 5);
}

#[test]
fn a_value_outside_its_range_is_refused_by_name() {
    let mut refusals = Vec::new();
    for seed in 0..400 {
        let mut pair = Pair::joined();
        let ship = pair.server.spawn(Ship { health: 100, ..Ship::default() }).unwrap();
        let (mut packet, mut random) = (pair.send().remove(0), Rng::with_seed(seed));
        let at = random.usize(..packet.len());
        packet[at..].fill_with(|| random.u8(..));
        match pair.client.receive(pair.now, &packet) {
            Err(PacketError::OutOfRange { field, .. }) => refusals.push(field),
            _ => assert!(pair.client.get(ship).map_or(0, |ship| ship.health) <= 100),
        }
        pair.may_restart = true;
    }
    assert!(refusals.iter().any(|field| field == "Ship.health"), "{refusals:?}");
}
