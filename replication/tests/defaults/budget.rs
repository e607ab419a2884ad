//! What a connection is sent when the game names no budget.

use tickwire_replication::{harness::*, *};

#[derive(Replicate, Clone)]
struct Rock(u64);

/// The bytes of each tick, while a client joins a world of about 200 kB.
fn ticks_of_a_join(tick_rate: u32, config: ConnectionConfig) -> Vec<usize> {
    let protocol = Protocol::builder().tick_rate(tick_rate).actor::<Rock>().build().unwrap();
    let mut harness = Harness::new(Server::new(&protocol), 1);
    let peer = harness.join_with(ClientConfig::new(), config, Conditions::new()).unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    (0..24_000).for_each(|_| _ = harness.server_mut().spawn(Rock(random.u64(..))).unwrap());
    let mut ticks = Vec::new();
    while harness.client(peer).ids().count() < 24_000 {
        harness.tick();
        ticks.push(harness.sent_to(peer).map(<[u8]>::len).sum());
    }
    ticks
}

#[test]
fn a_join_is_paced_at_a_megabit_whatever_the_tick_rate() {
    for (tick_rate, most) in [(30, 4166), (125, 1000), (2, 16_384)] {
        let ticks = ticks_of_a_join(tick_rate, ConnectionConfig::new());
        let largest = *ticks.iter().max().unwrap();
        assert!((most * 9 / 10..=most).contains(&largest), "{largest} bytes at {tick_rate} Hz");
    }
}

#[test]
fn no_limit_takes_a_word() {
    let ticks = ticks_of_a_join(30, ConnectionConfig::new().budget(Budget::Unlimited));
    assert!(ticks[0] > 190_000, "{ticks:?}");
}
