use std::time::Duration;

use tickwire_replication::{harness::Conditions, *};
use tickwire_transport::*;

use crate::game::{Blob, Game, bad_link, protocol_at};

/// As `docs/limits.md` has it.
const MIN_CAPACITY: usize = 32;

/// A world with more changes than any budget here has room for.
fn crowded_game(budget: Option<usize>, path: PathConfig) -> Game {
    let connection =
        ConnectionConfig::new().budget(budget.map_or(Budget::Unlimited, Budget::PerTick));
    let mut game =
        Game::with(ServerConfig::new(), |listen| listen.connection(connection).path(path));
    game.spawn(budget.unwrap_or(2400) / 4);
    game
}

/// The payload that reached the socket in each tick. Every packet made in a tick left in it.
fn payloads(game: &mut Game, id: ClientId, ticks: usize) -> Vec<u64> {
    let one_tick = |_| {
        let before = game.stats(id).sent;
        game.tick();
        let after = game.stats(id).sent;
        assert_eq!(after.payload_bytes, game.server.traffic(id).unwrap().bytes);
        assert!(after.udp_bytes - before.udp_bytes >= after.payload_bytes - before.payload_bytes);
        after.payload_bytes - before.payload_bytes
    };
    (0..ticks).map(one_tick).collect()
}

/// How many of 900 ticks carried under nine tenths of a budget of 400 bytes.
fn short_ticks(path: PathConfig, loss: f64, seed: u64) -> usize {
    let mut game = crowded_game(Some(400), path.clone());
    let (player, id) = game.join(game.connect_config().simulate(bad_link(loss), seed));
    let payloads = payloads(&mut game, id, 900);
    game.assert_converges(player);
    assert!(payloads.iter().all(|&bytes| bytes <= 400));
    let short = payloads.iter().filter(|&&bytes| bytes < 360).count();
    println!(
        "{path:?}, loss {loss}: {short} short ticks, mean {}",
        payloads.iter().sum::<u64>() / 900
    );
    short
}

#[test]
fn random_loss_leaves_every_tick_its_budget() {
    assert_eq!([1, 2].map(|seed| short_ticks(PathConfig::new(), 0.05, seed)), [0, 0]);
    // So much loss may be taken for a full link once, until sending less has not helped.
    let short = [3, 4, 5].map(|seed| short_ticks(PathConfig::new(), 0.2, seed));
    assert!(short.iter().all(|&ticks| ticks < 90), "{short:?}");
    assert!(short_ticks(PathConfig::new().assured_bytes_per_tick(0), 0.05, 1) > 0);
}

#[test]
fn the_games_budget_holds_beside_the_paths_and_can_change() {
    let mut game = crowded_game(Some(400), PathConfig::new());
    let (_, id) = game.join(game.connect_config());
    for budget in [100, 700, 30] {
        game.server.set_budget(id, budget as usize).unwrap();
        let most = payloads(&mut game, id, 10).into_iter().max().unwrap();
        assert!((budget * 8 / 10..=budget).contains(&most), "{most} of {budget}");
    }
}

#[test]
fn a_narrow_link_slows_the_sender_and_its_state_stays_fresh() {
    for buffer in [4000, 1_000_000] {
        let mut game = crowded_game(None, PathConfig::new());
        let connect_config = game.connect_config_via_relay();
        let (player, id) = game.join(connect_config);
        // That is 600 bytes of the 5,000 that the world could use.
        game.relay.as_mut().unwrap().downlink.limit(600, buffer);
        game.run(60);
        let mean = payloads(&mut game, id, 200).iter().sum::<u64>() / 200;
        let round_trip = game.server.traffic(id).unwrap().round_trip.unwrap();
        println!("600 bytes a tick behind a buffer of {buffer}: mean {mean}, {round_trip:?}");
        assert!((400..900).contains(&mean), "{mean}");
        assert!(round_trip < Duration::from_millis(400), "{round_trip:?}");

        game.relay.as_mut().unwrap().downlink.lift();
        game.run(150);
        assert!(payloads(&mut game, id, 10).iter().all(|&bytes| bytes > 4500));
        game.assert_converges(player);
    }
}

/// The UDP bytes per tick that reach a player over some ticks, and the share that is lost.
fn delivery(
    game: &mut Game,
    player: usize,
    ticks: usize,
    mut before_tick: impl FnMut(&mut Game),
) -> (f64, f64) {
    let id = game.players[player].client.id().unwrap();
    let counts = |game: &Game| {
        [game.stats(id).sent, game.players[player].transport.stats().received]
            .map(|flow| flow.udp_bytes as f64)
    };
    let before = counts(game);
    for _ in 0..ticks {
        before_tick(game);
        game.tick();
    }
    let [sent, received] = [0, 1].map(|end| counts(game)[end] - before[end]);
    (received / ticks as f64, 1.0 - received / sent)
}

/// A player whose link, with a round trip of 60 ms, has just narrowed to `rate` bytes a tick.
fn narrowed(rate: usize, buffer: usize) -> (Game, usize, ClientId) {
    let mut game = crowded_game(Some(1200), PathConfig::new());
    let link = Conditions::new().round_trip(Duration::from_millis(60));
    let connect_config = game.connect_config_via_relay().simulate(link, 1);
    let (player, id) = game.join(connect_config);
    game.relay.as_mut().unwrap().downlink.limit(rate, buffer);
    (game, player, id)
}

#[test]
fn a_link_narrower_than_the_floor_is_filled_with_little_loss_or_delay_and_the_game_is_told() {
    for (rate, buffer) in
        [(300, 0), (300, 1500), (300, 1_000_000), (600, 0), (1000, 0), (1000, 3000)]
    {
        let (mut game, player, id) = narrowed(rate, buffer);
        game.run(300);
        let (delivered, loss) = delivery(&mut game, player, 600, |_| {});
        let round_trip = game.server.traffic(id).unwrap().round_trip.unwrap();
        println!(
            "{rate} bytes a tick, buffer {buffer}: {delivered:.0} arrive, loss {loss:.3}, {round_trip:?}"
        );
        assert!(loss < 0.05 && delivered > 0.8 * rate as f64);
        assert!(round_trip < Duration::from_millis(400));
        assert!(
            matches!(game.congestion[..], [Some(told)] if (rate / 2..rate * 5 / 4).contains(&told)),
            "{:?}",
            game.congestion
        );

        game.relay.as_mut().unwrap().downlink.lift();
        let ticks = game.run_until(|game| game.congestion.len() == 2);
        assert!(ticks < 660, "{ticks}");
        assert!(delivery(&mut game, player, 30, |_| {}).0 > 1100.0);
    }
}

#[test]
fn a_narrow_link_is_found_when_the_ticks_vary_in_size() {
    let (mut game, player, id) = narrowed(500, 0);
    let mut random = fastrand::Rng::with_seed(1);
    let mut vary = |game: &mut Game| game.server.set_budget(id, random.usize(200..1100)).unwrap();
    delivery(&mut game, player, 600, &mut vary);
    let (delivered, loss) = delivery(&mut game, player, 600, &mut vary);
    assert!(loss < 0.05 && delivered > 400.0, "{delivered} arrive, loss {loss}");
}

#[test]
fn a_client_slows_its_upload_to_a_narrow_link_and_its_game_is_told() {
    let mut game = Game::new();
    let connect_config = game.connect_config_via_relay();
    let (player, id) = game.join(connect_config);
    game.relay.as_mut().unwrap().uplink.limit(300, 0);
    game.players[player].client.send(&Blob { bytes: vec![7; 900_000] }).unwrap();
    game.run(300);
    let counts =
        |game: &Game| [game.players[player].transport.stats().sent, game.stats(id).received];
    let before = counts(&game);
    game.run(600);
    let [sent, received] = [0, 1].map(|end| counts(&game)[end].udp_bytes - before[end].udp_bytes);
    assert!(received > sent * 95 / 100 && received > 600 * 250, "{received} of {sent}");
    assert!(game.players[player].is_congested && game.congestion.is_empty());
}

#[test]
fn a_radio_link_that_loses_heavily_or_in_bursts_keeps_its_rate() {
    for link in [bad_link(0.45), bad_link(0.2).bursts(4.0)] {
        let mut game = crowded_game(Some(400), PathConfig::new());
        let (_, id) = game.join(game.connect_config().simulate(link, 1));
        let mean = payloads(&mut game, id, 3000).iter().sum::<u64>() / 3000;
        assert!(mean > 380, "{mean}");
        assert_eq!(game.congestion, []);
    }
}

#[test]
fn the_rate_is_back_within_seconds_after_the_round_trip_rises_for_good() {
    for (tick_rate, round_trip, jitter) in [(60, 150, 0), (30, 150, 20), (30, 400, 20)] {
        let server = Server::new(&protocol_at(tick_rate));
        let roomy = ConnectionConfig::new().budget(8000);
        let mut game =
            Game::serving(server, Identity::generate().unwrap(), |listen| listen.connection(roomy));
        game.spawn(500);
        let near = Conditions::new().round_trip(Duration::from_millis(17));
        let (player, _) = game.join(game.connect_config().simulate(near, 1));
        let second = tick_rate as usize;
        game.run(second);
        let (before, _) = delivery(&mut game, player, second, |_| {});

        let far = Conditions::new().round_trip(Duration::from_millis(round_trip));
        let far = far.jitter(Duration::from_millis(jitter));
        game.players[player].transport.set_conditions(far.clone(), far);
        game.run(6 * second);
        let (after, _) = delivery(&mut game, player, 3 * second, |_| {});
        println!(
            "17 ms, then {round_trip} ms at {tick_rate} Hz: {before:.0} bytes a tick, then {after:.0}"
        );
        assert!(after > 0.97 * before);
        assert_eq!(game.congestion, []);
    }
}

#[test]
fn acks_that_wait_for_an_idle_or_slow_peer_are_not_taken_for_a_queue() {
    for (send_rate, idle_ticks) in [(30, 200), (30, 900), (4, 0)] {
        let mut game = crowded_game(Some(1000), PathConfig::new());
        let connection = ConnectionConfig::new().send_rate(send_rate);
        game.client_config = ClientConfig::new().connection(connection);
        let (_, id) = game.join(game.connect_config().simulate(bad_link(0.0), 1));
        game.is_busy = false;
        game.run(30 + idle_ticks);
        game.is_busy = true;
        let short = payloads(&mut game, id, 600).into_iter().filter(|&bytes| bytes < 900).count();
        assert_eq!(short, 0, "at {send_rate} a second after {idle_ticks} idle ticks");
    }
}

#[test]
fn a_silent_peer_is_sent_only_a_trickle() {
    let mut game = crowded_game(None, PathConfig::new());
    let (player, id) = game.join(game.connect_config());
    game.run(10);
    game.players[player].is_frozen = true;
    game.run(30);
    assert!(payloads(&mut game, id, 30).iter().all(|&bytes| bytes <= MIN_CAPACITY as u64));
}

#[test]
fn a_clean_link_speeds_up_for_a_download_in_either_direction() {
    let unlimited = ConnectionConfig::new().budget(Budget::Unlimited);
    let mut game = Game::with(ServerConfig::new(), |listen| listen.connection(unlimited.clone()));
    let link = Conditions::new().round_trip(Duration::from_millis(60));
    let (config, connect_config) =
        (ClientConfig::new().connection(unlimited), game.connect_config().simulate(link, 1));
    let player = game.connect_as(&game.server.protocol().clone(), config, connect_config);
    game.run_until(|game| game.players[player].client.id().is_some());
    let mut random = fastrand::Rng::with_seed(1);
    let bytes: Vec<_> = (0..900_000).map(|_| random.u8(..)).collect();
    game.players[player].client.send(&Blob { bytes: bytes.clone() }).unwrap();
    let ticks = game.run_until(|game| !game.players[player].blobs.is_empty());
    println!("900 kB there and back in {ticks} ticks");
    assert!(ticks < 150, "{ticks}");
    assert!(game.players[player].blobs == [bytes]);
}
