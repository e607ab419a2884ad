use std::time::Duration;

use tickwire_replication::{harness::Conditions, *};
use tickwire_transport::*;

use crate::game::{Blob, Game, bad_link};

/// As `docs/transport.md` has it.
const MIN_ROOM: usize = 64;

/// A world with more changes than any budget here has room for.
fn crowded_game(budget: Option<usize>, path: PathConfig) -> Game {
    let connection = ConnectionConfig::new().budget(budget);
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
    let (player, id) = game.join(game.route().simulate(bad_link(loss), seed));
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
    for (loss, seed) in [(0.05, 1), (0.05, 2), (0.2, 3)] {
        assert_eq!(short_ticks(PathConfig::new(), loss, seed), 0);
    }
    assert!(short_ticks(PathConfig::new().assured_bytes_per_tick(0), 0.05, 1) > 0);
}

#[test]
fn the_games_budget_holds_beside_the_paths_and_can_change() {
    let mut game = crowded_game(Some(400), PathConfig::new());
    let (_, id) = game.join(game.route());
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
        let route = game.relayed_route();
        let (player, id) = game.join(route);
        // With two forwards a tick, that is 600 bytes of the 5,000 that the world could use.
        game.relay.as_mut().unwrap().bottleneck = Some((300, buffer));
        game.run(60);
        let mean = payloads(&mut game, id, 200).iter().sum::<u64>() / 200;
        let round_trip = game.server.traffic(id).unwrap().round_trip.unwrap();
        println!("600 bytes a tick behind a buffer of {buffer}: mean {mean}, {round_trip:?}");
        assert!((450..900).contains(&mean), "{mean}");
        assert!(round_trip < Duration::from_millis(400), "{round_trip:?}");

        game.relay.as_mut().unwrap().bottleneck = None;
        game.run(150);
        assert!(payloads(&mut game, id, 10).iter().all(|&bytes| bytes > 4500));
        game.assert_converges(player);
    }
}

#[test]
fn a_silent_peer_is_sent_only_a_trickle() {
    let mut game = crowded_game(None, PathConfig::new());
    let (player, id) = game.join(game.route());
    game.run(10);
    game.players[player].is_frozen = true;
    game.run(30);
    assert!(payloads(&mut game, id, 30).iter().all(|&bytes| bytes <= MIN_ROOM as u64));
}

#[test]
fn a_clean_link_speeds_up_for_a_download_in_either_direction() {
    let mut game = Game::new();
    let link = Conditions::new().round_trip(Duration::from_millis(60));
    let (player, _) = game.join(game.route().simulate(link, 1));
    let mut random = fastrand::Rng::with_seed(1);
    let bytes: Vec<_> = (0..900_000).map(|_| random.u8(..)).collect();
    game.players[player].client.send(&Blob { bytes: bytes.clone() }).unwrap();
    let ticks = game.run_until(|game| !game.players[player].blobs.is_empty());
    println!("900 kB there and back in {ticks} ticks");
    assert!(ticks < 150, "{ticks}");
    assert!(game.players[player].blobs == [bytes]);
}
