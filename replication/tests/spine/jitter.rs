//! A link that loses nothing, but whose packets overtake each other.

use tickwire_replication::{
    harness::{Conditions, Harness},
    *,
};

use crate::game::*;

fn assert_little_is_discarded(jitter: u64, ships: u32) {
    for tick_rate in [30, 128] {
        let mut harness = Harness::new(Server::new(&protocol_at(tick_rate)), jitter);
        let link = Conditions::new().round_trip(ms(2 * jitter.max(50))).jitter(ms(jitter));
        let config = ConnectionConfig::new().packet_size(24);
        let peer = harness.join_with(ClientConfig::new(), config, link).unwrap();
        let mut fleet = Fleet::launch(harness.server_mut(), ships);
        fleet.run(&mut harness, 1200);
        fleet.assert_converges(&mut harness, peer);

        let Traffic { packets_lost: lost, packets_received: received, .. } =
            traffic(&harness, peer);
        assert!(received >= 1150 * u64::from(ships.div_ceil(6)), "{received}");
        assert!(lost * 100 < received, "{lost} of {received} at {tick_rate} Hz and {jitter} ms");
    }
}

#[test]
fn ordinary_jitter_discards_under_one_packet_in_a_hundred() {
    assert_little_is_discarded(20, 2);
}

#[test]
fn ordinary_jitter_discards_as_few_with_several_packets_a_tick() {
    assert_little_is_discarded(20, 12);
}

#[test]
fn heavy_jitter_discards_as_few() {
    for (jitter, ships) in [(80, 2), (80, 12), (200, 2), (200, 12)] {
        assert_little_is_discarded(jitter, ships);
    }
}
