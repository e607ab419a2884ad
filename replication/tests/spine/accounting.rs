//! The figures in `Traffic`.

use tickwire_replication::*;

use crate::{game::*, pair::Pair};

#[test]
fn traffic_counts_the_real_packets_and_gives_the_bits_to_the_fields_that_change() {
    let mut pair = Pair::joined();
    let mut fleet = Fleet::launch(&mut pair.server, 20);
    let (before, upstream_before) = (pair.traffic(), pair.client.traffic());
    let (mut down, mut up) = (Vec::new(), Vec::new());
    for _ in 0..200 {
        fleet.step(&mut pair.server);
        let (sent, answered) = pair.tick();
        down.extend(sent);
        up.extend(answered);
    }
    let after = pair.traffic();
    assert_eq!(after.packets - before.packets, down.len() as u64);
    assert_eq!(after.bytes - before.bytes, down.concat().len() as u64);
    assert_eq!(pair.client.traffic().bytes - upstream_before.bytes, up.concat().len() as u64);
    assert_eq!(after.updates, 20 * 200);

    let per_update = |name: &str| {
        let is_it = |field: &&FieldTraffic| field.type_name == "Ship" && field.field == name;
        after.fields.iter().find(is_it).unwrap().bits / after.updates as f64
    };
    // The velocity is two random bytes, and the health never changes.
    assert!((16.0..20.0).contains(&per_update("velocity")), "{after:?}");
    assert!(per_update("health") < 0.5, "{after:?}");
    let header = (after.header_bits - before.header_bits) / down.len() as f64;
    assert!((8.0..40.0).contains(&header), "{header} bits a header");
}

#[test]
fn traffic_measures_the_link() {
    let (mut harness, peer) = joined(1, ConnectionConfig::new(), clean_link());
    harness.set_conditions(peer, clean_link().loss(0.1), clean_link());
    let mut fleet = Fleet::launch(harness.server_mut(), 1);
    fleet.run(&mut harness, 3000);
    let Traffic { packets_lost, round_trip, .. } = traffic(&harness, peer);
    assert!((240..360).contains(&packets_lost), "{packets_lost}");
    assert!((ms(99)..ms(115)).contains(&round_trip.unwrap()), "{round_trip:?}");
}

#[test]
fn a_rate_makes_a_float_without_a_step_cheaper() {
    #[derive(Replicate, Clone, Default)]
    struct Twins {
        #[wire(rate = speed)]
        led: f32,
        alone: f32,
        speed: f32,
    }
    let protocol = Protocol::builder().tick_rate(30).actor::<Twins>().build().unwrap();
    let mut pair = Pair::joined_with(&protocol, ConnectionConfig::new());
    let twins = pair.server.spawn(Twins { led: 100.0, alone: 100.0, speed: 0.0 }).unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        let (twins, speed) = (pair.server.get_mut(twins).unwrap(), random.f32() * 20.0 - 10.0);
        twins.led += (twins.speed + speed) / 60.0;
        (twins.alone, twins.speed) = (twins.led, speed);
        pair.tick();
    }
    let fields = pair.traffic().fields;
    let [led, alone] =
        ["led", "alone"].map(|name| fields.iter().find(|field| field.field == name).unwrap().bits);
    assert!(led < alone / 2.0, "{led} bits against {alone}");
}
