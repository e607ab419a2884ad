//! Viewers, cull distances, and what happens at their edge.

use crate::game::*;

fn without_linger() -> Game {
    Game::with(ServerConfig::new().linger(ms(0)))
}

#[test]
fn each_client_gets_what_is_near_its_own_viewer() {
    let mut game = Game::new();
    let (ada, bob, spectator) = (game.join_at(0.0), game.join_at(FAR), game.join());
    game.server().set_viewers(spectator.id, &[Viewer::everywhere()]).unwrap();
    let pawns = [game.spawn(149.0), game.spawn(151.0), game.spawn(FAR)];
    game.settle();

    assert_eq!(game.has_each(ada, pawns), [true, false, false]);
    assert_eq!(game.has_each(bob, pawns), [false, false, true]);
    assert_eq!(game.has_each(spectator, pawns), [true; 3]);
    assert_eq!(game.channel(pawns[1], ada), None);
}

#[test]
fn a_viewer_goes_where_the_actor_that_it_follows_goes() {
    let mut game = without_linger();
    let ada = game.join();
    let [hero, home, abroad] = [0.0, 0.0, FAR].map(|x| game.spawn(x));
    game.server().set_viewers(ada.id, &[Viewer::following(hero)]).unwrap();
    game.run(1);
    assert_eq!(game.has_each(ada, [hero, home, abroad]), [true, true, false]);

    game.pawn(hero).position[0] = FAR;
    game.run(1);
    assert_eq!(game.has_each(ada, [hero, home, abroad]), [true, false, true]);

    game.despawn(hero);
    game.run(SECOND);
    assert_eq!(game.has_each(ada, [home, abroad]), [false, true]);
}

#[test]
fn a_split_screen_gets_what_either_viewer_is_near() {
    let mut game = without_linger();
    let ada = game.join();
    let pawns = [-FAR, 0.0, FAR].map(|x| game.spawn(x));
    let viewers = [-FAR, FAR].map(|x| Viewer::at([x, 0.0]));
    game.server().set_viewers(ada.id, &viewers).unwrap();
    game.run(1);
    assert_eq!(game.has_each(ada, pawns), [true, false, true]);

    game.server().set_viewers(ada.id, &viewers[1..]).unwrap();
    game.run(1);
    assert_eq!(game.has_each(ada, pawns), [false, false, true]);
}

#[test]
fn in_a_flat_world_the_range_is_a_circle() {
    let mut game = Game::new();
    let ada = game.join();
    game.server().set_viewers(ada.id, &[Viewer::at([1000.0, -1000.0])]).unwrap();
    let tokens = [[1100.0, -1100.0], [1110.0, -1110.0], [1000.0, -851.0]]
        .map(|position| game.server().spawn(Token { position }).unwrap());
    game.settle();
    assert_eq!(game.has_each(ada, tokens), [true, false, true]);
}

#[test]
fn height_counts_unless_its_axis_is_ignored() {
    for (config, expected) in [
        (ServerConfig::new(), [false, false]),
        (ServerConfig::new().ignore_axis(Axis::Y), [true, false]),
        (ServerConfig::new().ignore_axis(Axis::Z), [false, true]),
    ] {
        let mut game = Game::with(config);
        let ada = game.join();
        game.server().set_viewers(ada.id, &[Viewer::at([0.0, -FAR, -FAR])]).unwrap();
        let pawns = [[0.0, FAR, -FAR], [0.0, -FAR, FAR]]
            .map(|position| game.server().spawn(Pawn { position, ..Pawn::default() }).unwrap());
        game.settle();
        assert_eq!(game.has_each(ada, pawns), expected);
    }
}

#[test]
fn the_default_range_is_in_metres_and_an_actors_own_is_in_units() {
    let mut game = Game::with(ServerConfig::new().units_per_metre(100.0));
    let ada = game.join_at(0.0);
    let [near, far] = [14_000.0, 16_000.0].map(|x| game.spawn(x));
    let coin = game.spawn_with(200.0, |pawn| pawn.cull_distance(100.0));
    game.settle();
    assert_eq!(game.has_each(ada, [near, far, coin]), [true, false, false]);

    game.configure(coin, |pawn| pawn.cull_distance(300.0));
    game.run(1);
    assert!(game.has(ada, coin));
}

#[test]
fn an_actor_out_of_range_is_still_sent_for_the_linger_time_and_then_leaves() {
    for (config, linger) in
        [(ServerConfig::new(), 5 * SECOND), (ServerConfig::new().linger(ms(1000)), SECOND)]
    {
        let mut game = Game::with(config);
        let (ada, pawn) = (game.join_at(0.0), game.spawn(0.0));
        game.settle();
        game.pawn(pawn).position[0] = FAR;
        game.run(linger - 1);
        game.pawn(pawn).score = 1;
        game.run(1);
        assert_eq!(game.score(ada, pawn), Some(1));

        game.run(1);
        assert_eq!(game.events_of(ada, pawn), ["spawned", "changed", "changed", "left"]);
    }
}

#[test]
fn a_viewers_small_step_counts_at_the_next_recheck() {
    for (interval, ticks) in [(ms(0), 1), (ms(2000), 2 * SECOND)] {
        let mut game = Game::with(ServerConfig::new().recheck_interval(interval));
        let ada = game.join_at(0.0);
        let [first, second] = [152.0, 157.0].map(|x| game.spawn(x));
        game.run(1);
        let mut step_toward = |pawn, x| {
            game.look_from(ada, x);
            (1..10 * SECOND).find(|_| {
                game.run(1);
                game.has(ada, pawn)
            })
        };
        assert!(step_toward(first, 5.0).is_some());
        assert_eq!(step_toward(second, 10.0), Some(ticks));
    }
}

#[test]
fn a_viewers_jump_and_an_actors_step_do_not_wait_for_a_recheck() {
    let mut game = Game::with(ServerConfig::new().recheck_interval(ms(3_600_000)));
    let ada = game.join_at(0.0);
    let [walker, statue] = [151.0, 165.0].map(|x| game.spawn(x));
    game.run(1);
    game.pawn(walker).position[0] = 149.0;
    game.run(1);
    assert_eq!(game.has_each(ada, [walker, statue]), [true, false]);

    game.look_from(ada, 20.0);
    game.run(1);
    assert!(game.has(ada, statue));
}

#[test]
fn walking_to_and_fro_across_the_edge_spawns_an_actor_once() {
    let mut game = Game::new();
    let (ada, statue) = (game.join_at(0.0), game.spawn(150.0));
    for x in [5.0, -5.0].repeat(6) {
        game.look_from(ada, x);
        game.run(3 * SECOND);
    }
    assert_eq!(game.events_of(ada, statue), ["spawned"]);
}

#[test]
fn a_kept_actor_stays_without_updates_and_catches_up_when_it_returns() {
    let mut game = without_linger();
    let ada = game.join_at(0.0);
    let tower = game.spawn_with(0.0, |pawn| pawn.keep_out_of_range(true));
    game.settle();
    game.look_from(ada, FAR);
    game.settle();
    game.pawn(tower).score = 1;
    game.run(SECOND);
    assert_eq!(game.events_of(ada, tower), ["spawned", "kept"]);
    assert_eq!(game.score(ada, tower), Some(0));

    game.look_from(ada, 0.0);
    game.settle();
    assert_eq!(game.events_of(ada, tower), ["changed", "returned"]);
    assert_eq!(game.score(ada, tower), Some(1));
}

#[test]
fn a_kept_actor_still_goes_when_it_is_despawned_or_hidden() {
    let mut game = without_linger();
    let ada = game.join_at(0.0);
    let [razed, cloaked] =
        [0.0; 2].map(|x| game.spawn_with(x, |pawn| pawn.keep_out_of_range(true)));
    game.settle();
    game.look_from(ada, FAR);
    game.settle();
    game.despawn(razed);
    game.hide(cloaked, ada, true);
    game.settle();

    assert_eq!(game.events_of(ada, razed), ["spawned", "kept", "despawned"]);
    assert_eq!(game.events_of(ada, cloaked), ["spawned", "kept", "left"]);
}

#[test]
fn a_kept_actor_goes_at_once_when_it_is_no_longer_to_be_kept() {
    let mut game = Game::new();
    let (ada, pawn) = (game.join_at(0.0), game.spawn_with(0.0, |p| p.keep_out_of_range(true)));
    game.settle();
    game.look_from(ada, FAR);
    game.run(6 * SECOND);
    game.configure(pawn, |pawn| pawn.priority(2.0));
    game.run(6 * SECOND);
    assert_eq!(game.events_of(ada, pawn), ["spawned", "kept"]);

    game.configure(pawn, |pawn| pawn.keep_out_of_range(false));
    game.run(1);
    assert_eq!(game.events_of(ada, pawn), ["left"]);
}

#[test]
fn looking_at_an_actor_again_does_not_prolong_its_linger() {
    let mut game = Game::new();
    let (ada, pawn) = (game.join_at(0.0), game.spawn(0.0));
    game.settle();
    game.look_from(ada, FAR);
    game.record(ada, 6 * SECOND, |game, tick| {
        game.configure(pawn, |pawn| pawn.priority(1.0 + tick as f32))
    });
    assert_eq!(game.events_of(ada, pawn), ["spawned", "left"]);
}

#[test]
fn the_largest_times_and_distances_work_like_any_others() {
    let never = std::time::Duration::MAX;
    let config = ServerConfig::new().linger(never).recheck_interval(never);
    let mut game = Game::with(config.resumption(never, [1; 16]));
    let ada = game.join_at(0.0);
    let sun = game.spawn_with(1e6, |pawn| pawn.cull_distance(1e18));
    let mote = game.spawn_with(1.0, |pawn| pawn.cull_distance(1e-9));
    game.settle();
    game.server().set_viewers(ada.id, &[Viewer::at([f64::MAX, f64::MIN])]).unwrap();
    game.pawn(sun).score = 1;
    game.settle();
    assert_eq!((game.score(ada, sun), game.score(ada, mote)), (Some(1), None));
}
