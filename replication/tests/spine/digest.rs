//! The packets of a seeded game, pinned. No build may send others: not a debug or a release one, nor
//! one with more vector instructions or fewer. A change of the live protocol changes the pin.

use fastrand::Rng;
use tickwire_replication::{harness::Harness, *};

use crate::game::{bad_link, clean_link};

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

    let (mut digest, mut length) = (crc32fast::Hasher::new(), 0);
    for _ in 0..600 {
        bodies
            .iter()
            .for_each(|&body| harness.server_mut().get_mut(body).unwrap().step(&mut random));
        harness.tick();
        let packets = |&peer| harness.sent_to(peer).chain(harness.sent_by(peer));
        for packet in peers.iter().flat_map(packets) {
            digest.update(packet);
            length += packet.len();
        }
    }
    assert_eq!((length, digest.finalize()), (938_624, 445_495_415));
}
