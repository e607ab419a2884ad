//! The packets of a seeded game, pinned. No build may send others: not a debug or a release one, nor
//! one with more vector instructions or fewer, nor one for another platform. A change of the live protocol changes the pin.

use std::time::Duration;

use fastrand::Rng;
use tickwire_replication::{
    harness::{Conditions, Harness, Peer},
    *,
};

fn clean_link() -> Conditions {
    Conditions::new().round_trip(Duration::from_millis(100))
}

fn bad_link() -> Conditions {
    let [jitter, delay] = [20, 100].map(Duration::from_millis);
    clean_link().loss(0.2).bursts(2.0).jitter(jitter).duplication(0.1).reordering(0.1, delay)
}

/// `Rng::usize` gives other numbers on a 32-bit platform.
fn below(limit: u8, random: &mut Rng) -> usize {
    random.u8(..limit).into()
}

#[derive(Replicate, Clone, Default)]
struct Body {
    #[wire(position, step = 0.01, rate = velocity)]
    position: [f32; 3],
    #[wire(step = 0.01)]
    velocity: [f32; 3],
    #[wire(rotation, bits = 12, rate = spin)]
    rotation: [f32; 4],
    #[wire(step = 0.01)]
    spin: [f32; 3],
    #[wire(degrees, bits = 10)]
    yaw: f32,
    #[wire(half)]
    heat: f32,
    exact: f64,
    marks: Vec<u8>,
}

impl Body {
    /// In arithmetic that IEEE 754 fixes, so that the game is the same everywhere.
    fn step(&mut self, random: &mut Rng) {
        let mut nudge = |size: f32| (random.f32() - 0.5) * size;
        self.velocity = self.velocity.map(|speed| speed * 0.99 + nudge(0.4));
        self.spin = self.spin.map(|speed| speed * 0.99 + nudge(0.2));
        self.position = [0, 1, 2].map(|axis| self.position[axis] + self.velocity[axis] / 30.0);
        let ([x, y, z, w], [a, b, c]) = (self.rotation, self.spin.map(|speed| speed / 60.0));
        let turned = [
            x + a * w + b * z - c * y,
            y + b * w + c * x - a * z,
            z + c * w + a * y - b * x,
            w - a * x - b * y - c * z,
        ];
        let length = turned.iter().map(|part| part * part).sum::<f32>().sqrt();
        self.rotation = turned.map(|part| part / length);
        (self.yaw, self.heat) = (self.yaw + 3.0 + nudge(1.0), self.heat + nudge(5.0));
        self.exact += f64::from(nudge(1.0));
        self.marks.extend((random.u8(..40) == 0).then(|| random.u8(..)));
    }
}

/// The length and the checksum of all packets so far.
#[derive(Default)]
struct Digest(usize, crc32fast::Hasher);

impl Digest {
    fn add(&mut self, harness: &Harness, peers: &[Peer]) {
        for packet in
            peers.iter().flat_map(|&peer| harness.sent_to(peer).chain(harness.sent_by(peer)))
        {
            self.0 += packet.len();
            self.1.update(packet);
        }
    }

    fn finish(self) -> (usize, u32) {
        (self.0, self.1.finalize())
    }
}

#[test]
fn every_build_sends_the_same_packets() {
    let protocol = Protocol::builder().actor::<Body>().build().unwrap();
    let (mut harness, mut random) = (Harness::new(Server::new(&protocol), 1), Rng::with_seed(1));
    let config = ConnectionConfig::new;
    let peers = [
        (config(), bad_link()),
        (config().budget(200), clean_link()),
        (config().baselines(Baselines::Optimistic), clean_link().loss(0.002)),
    ]
    .map(|(config, link)| harness.join_with(ClientConfig::new(), config, link).unwrap());
    let upright = Body { rotation: [0.0, 0.0, 0.0, 1.0], ..Body::default() };
    let bodies = [(); 40].map(|()| harness.server_mut().spawn(upright.clone()).unwrap());

    let mut digest = Digest::default();
    for _ in 0..600 {
        bodies
            .iter()
            .for_each(|&body| harness.server_mut().get_mut(body).unwrap().step(&mut random));
        harness.tick();
        digest.add(&harness, &peers);
    }
    assert_eq!(digest.finish(), (938_305, 2_712_739_498));
}

/// Here the order of priority decides what is sent, so the pin holds all that goes into that: units,
/// viewers, weights, rates, tolerances, detail levels, RPCs, and actors that stop, starve, come and go.
#[test]
fn every_build_spends_a_short_budget_on_the_same_actors() {
    #[derive(Replicate, Clone, Default)]
    struct Walker {
        #[wire(position, step = 1, tolerance = 20)]
        position: [f32; 2],
        name: String,
    }

    #[derive(Wire)]
    struct Shout(Vec<u8>);

    let mut digest = Digest::default();
    for priority in [Priority::Error, Priority::Age] {
        let protocol = Protocol::builder().actor::<Body>().actor::<Walker>();
        let protocol = protocol.rpc::<Shout>(Direction::ToClients).build().unwrap();
        let config = ServerConfig::new().units_per_metre(4.0).priority(priority);
        let mut harness = Harness::new(Server::with_config(&protocol, config), 1);
        let mut random = Rng::with_seed(2);
        let peers =
            [(60, bad_link()), (150, clean_link()), (300, clean_link())].map(|(budget, link)| {
                let config = ConnectionConfig::new().budget(budget).packet_size(100);
                let peer = harness.join_with(ClientConfig::new(), config, link).unwrap();
                let (client, viewer) = (harness.client_id(peer).unwrap(), Viewer::at([0.0; 2]));
                harness.server_mut().set_viewers(client, &[viewer.facing([1.0, 0.0])]).unwrap();
                peer
            });
        let spawn = |server: &mut Server, random: &mut Rng| {
            let position = [(); 3].map(|()| random.i32(-300..300) as f32 / random.u8(1..9) as f32);
            let body = Body { position, rotation: [0.0, 0.0, 0.0, 1.0], ..Body::default() };
            let (weight, rate) = (0.1 + random.f32(), [7.0, 30.0][below(2, random)]);
            server
                .spawn_with(body, |body| {
                    body.priority(weight).update_rate(rate).full_detail_distance(20.0)
                })
                .unwrap()
        };
        let mut bodies = [(); 24].map(|()| spawn(harness.server_mut(), &mut random));
        let walkers = [(); 8].map(|()| harness.server_mut().spawn(Walker::default()).unwrap());

        for tick in 0..600 {
            let server = harness.server_mut();
            let is_moving = |index: usize| (tick / 20 + index) % 5 < 3;
            for (_, &body) in bodies.iter().enumerate().filter(|(index, _)| is_moving(*index)) {
                server.get_mut(body).unwrap().step(&mut random);
            }
            for (_, &walker) in walkers.iter().enumerate().filter(|(index, _)| is_moving(*index)) {
                let walker = server.get_mut(walker).unwrap();
                walker.position = walker.position.map(|axis| axis + random.i8(-9..=9) as f32);
                walker.name.extend((random.u8(..60) == 0).then_some('a'));
            }
            if tick % 15 == 0 {
                server.broadcast(&Shout(vec![1; below(80, &mut random)])).unwrap();
                let new = spawn(server, &mut random);
                server
                    .despawn(std::mem::replace(&mut bodies[below(24, &mut random)], new))
                    .unwrap();
            }
            harness.tick();
            digest.add(&harness, &peers);
        }
    }
    assert_eq!(digest.finish(), (419_151, 1_143_645_557));
}

/// The pin holds the timestamps of objects that clients write: their stops, jumps and handovers, the
/// server's own writes, and onlookers that lose sight of them.
#[test]
fn every_build_relays_what_clients_write_in_the_same_packets() {
    #[derive(Replicate, Clone, Default)]
    struct Puck {
        #[wire(position, step = 0.01)]
        position: [f32; 2],
        #[wire(to = owner)]
        secret: u8,
    }
    #[derive(Replicate, Clone, Default)]
    struct Kite {
        #[wire(position, step = 0.01, tolerance = 0.5)]
        position: [f32; 2],
    }

    let protocol = Protocol::builder().actor::<Puck>().actor::<Kite>().build().unwrap();
    let mut harness = Harness::new(Server::new(&protocol), 1);
    let (mut random, mut digest) = (Rng::with_seed(3), Digest::default());
    let peers = [(14, bad_link()), (400, clean_link()), (400, bad_link())].map(|(budget, link)| {
        let config = ConnectionConfig::new().budget(budget);
        harness.join_with(ClientConfig::new().connection(config.clone()), config, link).unwrap()
    });
    let clients = peers.map(|peer| harness.client_id(peer).unwrap());
    let pucks = [(); 4].map(|()| harness.server_mut().spawn(Puck::default()).unwrap());
    let kite = harness.server_mut().spawn(Kite::default()).unwrap();

    for tick in 0..2400 {
        let (server, client) = (harness.server_mut(), clients[below(3, &mut random)]);
        let puck = pucks[below(4, &mut random)];
        let id = if random.u8(..4) == 0 { kite.id() } else { puck.id() };
        match random.u8(..70) {
            0 | 1 => {
                server.configure(id, |actor| actor.owner(client)).unwrap();
                server.set_authority(id, Authority::TrustedOwner).unwrap();
            }
            2 => server.set_authority(id, Authority::Server).unwrap(),
            3 => server.teleport(id).unwrap(),
            4 | 5 => server.get_mut(puck).unwrap().position[1] += 1.0,
            6 | 7 => server.set_hidden_from(id, client, random.u8(..3) == 0).unwrap(),
            8 => server.configure(id, |actor| actor.dormancy(Dormancy::Partial)).unwrap(),
            9 | 10 => server.set_dormant_for(id, client, random.bool()).unwrap(),
            _ => {}
        }
        // A client that does not write an object is refused, which changes nothing.
        harness.tick_with_frames(50.0, |_, client, _| {
            while client.poll_event().is_some() {}
            for (index, puck) in pucks.into_iter().enumerate() {
                let Ok(mut value) = client.get(puck) else { continue };
                match (tick / 12 + index) % 5 {
                    0 | 1 => value.position[0] += 0.25,
                    2 => value.secret = value.secret.wrapping_add(1),
                    3 => {}
                    _ => continue,
                }
                _ = client.set(puck, &value);
                if random.u8(..90) == 0 {
                    _ = client.teleport(puck);
                }
            }
            _ = client.set(kite, &Kite { position: [(tick % 90).min(50) as f32 * 0.1, 0.0] });
        });
        digest.add(&harness, &peers);
    }
    let written = peers.map(|peer| harness.client(peer).traffic().updates);
    assert!(written.iter().all(|&updates| updates > 200), "{written:?}");
    assert_eq!(digest.finish(), (67_994, 913_886_950));
}
