//! Which connections and actors are looked at in a tick.

use crate::game::*;

#[test]
fn a_cap_on_connections_serves_them_in_rotation() {
    let mut game = Game::with(ServerConfig::new().connections_per_tick(2));
    let (players, clock) = ([(); 5].map(|()| game.join()), game.spawn(0.0));
    game.settle();
    for score in 1..=50 {
        game.pawn(clock).score = score;
        game.run(1);
        let served = players.iter().filter(|player| game.harness.sent_to(player.peer).len() > 0);
        assert_eq!(served.count(), 2);
        assert!(players.iter().all(|&player| score - game.score(player, clock).unwrap() <= 2));
    }
    assert_eq!(players.map(|player| game.updates(player, clock)), [20; 5]);
}

#[test]
fn a_connection_misses_nothing_that_happened_while_it_was_skipped() {
    let mut game = Game::with(ServerConfig::new().connections_per_tick(1));
    let players = [(); 4].map(|()| game.join());
    let [flushed, doomed] =
        [0.0; 2].map(|x| game.spawn_with(x, |pawn| pawn.dormancy(Dormancy::All)));
    game.settle();
    game.pawn(flushed).score = 1;
    game.server().flush(flushed).unwrap();
    game.despawn(doomed);
    game.run(4);
    for player in players {
        assert_eq!([flushed, doomed].map(|pawn| game.score(player, pawn)), [Some(1), None]);
    }
}

#[test]
fn an_actor_is_sent_at_its_own_rate_or_else_its_types() {
    let mut game = Game::new();
    let ada = game.join();
    game.server().set_defaults::<Pawn>(ActorConfig::new().update_rate(2.0)).unwrap();
    let pawns = [
        game.spawn(0.0),
        game.spawn_with(0.0, |pawn| pawn.update_rate(7.0)),
        game.spawn_with(0.0, |pawn| pawn.update_rate(None)),
    ];
    game.run(1);
    game.record(ada, 10 * SECOND, |game, _| {
        pawns.iter().for_each(|&pawn| game.pawn(pawn).score += 1)
    });
    assert_eq!(pawns.map(|pawn| game.updates(ada, pawn)), [20, 70, 300]);

    game.settle();
    assert_eq!(pawns.map(|pawn| game.score(ada, pawn)), [Some(300); 3]);
}

#[test]
fn actors_spawned_together_take_their_turns_in_different_ticks() {
    let mut game = Game::new();
    let ada = game.join();
    let crowd: Vec<_> =
        (0..300).map(|_| game.spawn_with(0.0, |pawn| pawn.update_rate(3.0))).collect();
    game.run(1);
    for _ in 0..SECOND {
        let before = game.traffic(ada).updates;
        crowd.iter().for_each(|&pawn| game.pawn(pawn).score += 1);
        game.run(1);
        let sent = game.traffic(ada).updates - before;
        assert!((20..=40).contains(&sent), "{sent} updates in a tick");
    }
}

#[test]
fn a_spawn_a_flush_and_a_despawn_do_not_wait_for_the_actors_turn() {
    let mut game = Game::new();
    let (ada, snail) = (game.join(), game.spawn_with(0.0, |pawn| pawn.update_rate(1e-6)));
    game.run(1);
    game.pawn(snail).score = 1;
    game.run(SECOND);
    assert_eq!(game.score(ada, snail), Some(0));

    game.server().flush(snail).unwrap();
    game.run(1);
    game.despawn(snail);
    game.run(1);
    assert_eq!(game.events_of(ada, snail), ["spawned", "changed", "despawned"]);
}

#[test]
fn a_flush_with_nothing_to_send_is_not_saved_up_for_a_later_change() {
    let mut game = Game::new();
    let (ada, snail) = (game.join(), game.spawn_with(0.0, |pawn| pawn.update_rate(1e-6)));
    game.run(SECOND);
    game.server().flush(snail).unwrap();
    game.run(SECOND);
    game.pawn(snail).score = 1;
    game.run(SECOND);
    assert_eq!(game.score(ada, snail), Some(0));
}

#[test]
fn a_hook_refreshes_an_actor_once_before_each_of_its_turns() {
    let mut game = Game::new();
    let players = [game.join(), game.join()];
    let pawns = [
        game.spawn(0.0),
        game.spawn_with(0.0, |pawn| pawn.update_rate(5.0)),
        game.spawn_with(0.0, |pawn| pawn.dormancy(Dormancy::All)),
    ];
    game.run(1);
    game.server().before_replication(|_, _, pawn: &mut Pawn| pawn.score += 1).unwrap();
    game.run(SECOND);
    for player in players {
        assert_eq!(pawns.map(|pawn| game.score(player, pawn).unwrap()), [30, 5, 0]);
    }
}
