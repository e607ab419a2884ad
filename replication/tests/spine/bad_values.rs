//! Values that their fields cannot hold.

use tickwire_replication::*;

use crate::pair::Pair;

#[derive(Replicate, Clone, Debug, PartialEq)]
struct Gauge {
    before: u8,
    #[wire(range = -8.0..=8.0, step = 0.5)]
    level: f32,
    #[wire(degrees, bits = 8)]
    heading: f32,
    #[wire(rotation, bits = 10)]
    rotation: [f32; 4],
    after: u8,
}

fn gauge(level: f32, heading: f32, x: f32) -> Gauge {
    Gauge { before: 7, level, heading, rotation: [x, 0.0, 0.0, 1.0], after: 9 }
}

#[test]
fn nan_and_infinity_become_the_documented_values_and_are_counted() {
    let protocol = Protocol::builder().actor::<Gauge>().build().unwrap();
    let mut pair = Pair::joined_with(&protocol, ConnectionConfig::new());
    let [actor, neighbour] = [(); 2].map(|()| pair.server.spawn(gauge(1.0, 90.0, 0.0)).unwrap());
    pair.run(3);
    assert_eq!(pair.server.clamped().count(), 0);

    for (bad, level) in [(f32::NAN, 0.0), (f32::INFINITY, 8.0), (f32::NEG_INFINITY, -8.0)] {
        pair.server.set(actor, &gauge(bad, bad, bad)).unwrap();
        pair.run(3);
        assert_eq!(pair.client.get(actor), Ok(gauge(level, 0.0, 0.0)));
        assert_eq!(pair.client.get(neighbour), Ok(gauge(1.0, 90.0, 0.0)));
    }
    let counts: Vec<_> = pair.server.clamped().collect();
    assert_eq!(counts, [("Gauge", "level", 3), ("Gauge", "heading", 3), ("Gauge", "rotation", 3)]);
}

#[test]
fn an_unbounded_position_comes_back_from_infinity() {
    let mut pair = Pair::joined();
    let ship = pair.server.spawn(crate::game::Ship::default()).unwrap();
    for value in [f32::INFINITY, f32::NEG_INFINITY, f32::NAN, f32::MAX, f32::MIN, 2.5] {
        let moved = pair.server.get_mut(ship).unwrap();
        (moved.position, moved.velocity, moved.health) = ([value, 1.0], [-value, 1.0], 140);
        pair.tick();
        let shown = pair.client.get(ship).unwrap();
        assert!(shown.position[0].is_finite());
        assert_eq!((shown.position[1], shown.health), (1.0, 100));
    }
    assert_eq!(pair.client.get(ship).unwrap().position, [2.5, 1.0]);
}
