//! A small game that uses every section of a packet, with one end's packets tampered with.
//!
//! Random bytes seldom get past a header, so a step can also keep the start of a real packet and
//! replace the rest, which takes it into the decoders.

#[path = "../../../replication/tests/convergence/scenario/types.rs"]
#[allow(dead_code, reason = "only the convergence test checks values")]
mod types;

use std::sync::LazyLock;

use arbitrary::Arbitrary;
use tickwire_replication::*;
use types::{Ball, Gear, Letter, Mode, Shout, Spark, Unit};

static PROTOCOL: LazyLock<Protocol> = LazyLock::new(types::protocol);

#[derive(Clone, Copy, PartialEq)]
#[allow(dead_code, reason = "each target names one")]
pub enum Victim {
    Server,
    Client,
}

/// What becomes of one tick's packets to the victim.
#[derive(Arbitrary, Debug)]
pub enum Step<'a> {
    Deliver(u8),
    Lose,
    Add(&'a [u8]),
    Flip { at: u8, bits: u8 },
    Rewrite { keep: u8, rest: &'a [u8] },
}

impl Step<'_> {
    fn tamper(&self, packets: &mut Vec<Vec<u8>>) {
        match *self {
            Self::Deliver(_) => {}
            Self::Lose => packets.clear(),
            Self::Add(bytes) => packets.insert(0, bytes.to_vec()),
            Self::Flip { at, bits } => packets
                .iter_mut()
                .filter_map(|packet| packet.get_mut(usize::from(at)))
                .for_each(|byte| *byte ^= bits),
            Self::Rewrite { keep, rest } => {
                for packet in packets {
                    packet.truncate(keep.into());
                    packet.extend(rest);
                }
            }
        }
    }
}

pub fn play(victim: Victim, steps: &[Step]) {
    let mut level = Level::new(&PROTOCOL, LevelId::new(0));
    let mut units = vec![level.place(Unit::default()).unwrap()];
    let mut server = Server::with_config(
        &PROTOCOL,
        ServerConfig::new().rewind_window(std::time::Duration::from_secs(1)),
    );
    let mut client = Client::new(Time::ZERO, &PROTOCOL, ClientConfig::new().login("name")).unwrap();
    server.load_level(&level).unwrap();
    client.load_level(&level).unwrap();
    let connection = server.open(Time::ZERO, ConnectionConfig::new().budget(200)).unwrap();

    let ticks = steps.iter().flat_map(|step| {
        std::iter::repeat_n(
            step,
            if let Step::Deliver(count) = step { usize::from(count % 8) } else { 1 },
        )
    });
    for (tick, step) in (0..200u32).zip(ticks) {
        let now = Time::from(PROTOCOL.duration_of(tick.into()));
        run_server(&mut server, &mut units, tick);
        server.tick(now).unwrap();
        let mut packets: Vec<_> =
            std::iter::from_fn(|| server.poll_packet_for(connection).map(<[u8]>::to_vec)).collect();
        if victim == Victim::Client {
            step.tamper(&mut packets);
        }
        packets.iter().for_each(|packet| drop(client.receive(now, packet)));

        run_client(&mut client, now, tick);
        client.update(now);
        let mut packets: Vec<_> =
            std::iter::from_fn(|| client.poll_packet().map(<[u8]>::to_vec)).collect();
        if victim == Victim::Server {
            step.tamper(&mut packets);
        }
        packets.iter().for_each(|packet| drop(server.receive(now, connection, packet)));
    }
}

fn run_server(server: &mut Server, units: &mut Vec<Actor<Unit>>, tick: u32) {
    while let Some(event) = server.poll_event() {
        match event {
            ServerEvent::JoinRequested { client, .. } => drop(server.accept(client)),
            ServerEvent::Rpc { rpc, .. } => assert!(
                rpc.read::<Shout>().is_some()
                    || rpc.read::<Letter>().is_some()
                    || rpc.read::<Spark>().is_some()
            ),
            _ => {}
        }
    }
    let owner = server.clients().next().map_or(Owner::Server, Owner::Client);
    if tick.is_multiple_of(5) {
        // Nothing, a few bytes, an update that needs fragments, and a large value.
        let length = [0, 3, 100, 250][tick as usize % 4];
        let cargo = (0..length).map(|item: u32| item.wrapping_mul(0x9e37_79b9)).collect();
        units.push(
            server.spawn_with(Unit { cargo, ..Unit::default() }, |unit| unit.owner(owner)).unwrap(),
        );
    }
    if tick % 16 == 4 {
        let ball = server.spawn_with(Ball::default(), |ball| ball.owner(owner)).unwrap();
        server.set_authority(ball, Authority::TrustedOwner).unwrap();
    }
    if let (Owner::Client(client), true) = (owner, tick > 3) {
        for id in server.owned_by(client).collect::<Vec<_>>() {
            drop((
                server.rewind::<Record>(client, id, Tick::new(u64::from(tick) - 3)),
                server.sample_at::<Ball>(id, Tick::new(tick.into())),
            ));
            if tick % 32 == 31 {
                server.configure(id, |actor| actor.owner(Owner::Server)).unwrap();
            }
        }
    }
    if units.len() > 4 {
        server.despawn(units.remove(1)).unwrap();
    }
    let chosen = units[tick as usize % units.len()];
    let unit = server.get_mut(chosen).unwrap();
    (unit.position[0], unit.velocity[0], unit.secret) = (tick as f32 * 4.0, 1.5, tick);
    unit.mode = if tick.is_multiple_of(2) {
        Mode::Chasing(units[0].id())
    } else {
        Mode::Saying("hi".into())
    };
    drop(if tick.is_multiple_of(3) {
        server.multicast(chosen, &Spark(tick))
    } else {
        server.multicast(chosen, &Shout { serial: tick, padding: Vec::new() })
    });
}

/// Reads all that can be read, whatever it has become, and keeps the server busy.
fn run_client(client: &mut Client, now: Time, tick: u32) {
    while let Some(event) = client.poll_event() {
        if let ClientEvent::Changed { id, tick, .. } = event {
            drop(client.before::<Record>(id, tick));
        }
    }
    for id in client.ids().collect::<Vec<_>>() {
        drop((
            client.get::<Unit>(id),
            client.sample::<Unit>(id, now),
            client.sample::<Record>(id, now),
            client.subobject::<Gear>(id),
        ));
        drop(client.set(
            id,
            &Ball {
                position: [tick as f32 * 3.0, 0.0],
                velocity: [1.0; 2],
                graffiti: "x".repeat(tick as usize % 3),
                ..Ball::default()
            },
        ));
        drop(if tick.is_multiple_of(2) {
            client.call(id, &Spark(tick))
        } else {
            client.request(id, "diary")
        });
    }
    drop(client.send(&Letter(Shout { serial: tick, padding: vec![0; 5] })));
}
