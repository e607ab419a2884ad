//! Any bytes as a client's moves, to a server whose character stands on a turning platform.
#![no_main]

#[path = "../../movement/tests/prediction/raw_client.rs"]
mod raw_client;
#[path = "../../movement/tests/prediction/raw_stream.rs"]
mod raw_stream;

use tickwire_movement::{collision::*, *};
use tickwire_replication::Tick;

/// Solid below y = 0, and turning. A scene would add parry to every target's build.
struct Turntable;

fn contact([x, y, z]: [f64; 3], radius: f64) -> Contact {
    Contact::new([x, 0.0, z], [0.0, 1.0, 0.0], radius - y, Some(BodyId::new(0)))
}

impl Collision for Turntable {
    fn sweep(&self, capsule: &Capsule, motion: [f64; 3], among: Among) -> Option<Hit> {
        let low = capsule.ends[0];
        let fraction = ((capsule.radius - low[1]) / motion[1]).max(0.0);
        let end = [0, 1, 2].map(|axis| low[axis] + motion[axis] * fraction);
        let is_hit = among != Among::Fixed && motion[1] < 0.0 && fraction <= 1.0;
        is_hit.then(|| Hit::new(fraction, contact(end, capsule.radius)))
    }

    fn contacts(&self, capsule: &Capsule, among: Among, found: &mut dyn FnMut(Contact)) {
        if among != Among::Fixed && capsule.ends[0][1] < capsule.radius {
            found(contact(capsule.ends[0], capsule.radius));
        }
    }

    fn pose(&self, _: BodyId, tick: Tick) -> Option<Pose> {
        Some(Pose::IDENTITY.turned([0.0, 1.0, 0.0], tick.get() as f64 / 300.0))
    }
}

libfuzzer_sys::fuzz_target!(|packets: Vec<(bool, &[u8])>| {
    let character = Character::default();
    let start = character.spawn([1.0, 0.0, 0.0]);
    let world: Box<dyn Collision> = Box::new(Turntable);
    let mut client = raw_client::RawClient::new(Movement::new(character), world, start);
    // The message that takes control up, without which no move counts.
    client.send_bytes(&[0b011]);
    for &(is_framed, bytes) in packets.iter().take(200) {
        if is_framed {
            client.send_bytes(bytes)
        } else {
            client.write(bytes)
        }
        client.assert_within_real_time();
        let [x, y, z] = client.move_server.pose(client.pawn).unwrap().position();
        assert!(x.hypot(z) < 60.0 && (-0.1..3.0).contains(&y), "{x} {y} {z}");
    }
});
