//! What a client must not have, it hears nothing of.

use crate::game::*;

#[test]
fn every_way_of_hiding_stops_an_actors_data_in_the_same_tick() {
    let ways: [fn(&mut Game, Actor<Pawn>, Player); 6] = [
        |game, spy, ada| game.hide(spy, ada, true),
        |game, spy, _| game.configure(spy, |spy| spy.hidden(true)),
        |game, spy, _| game.configure(spy, |spy| spy.room(Group::new(1))),
        |game, spy, _| game.configure(spy, |spy| spy.level(LevelId::new(1))),
        |game, spy, _| game.configure(spy, |spy| spy.relevancy(Relevancy::OwnerOnly)),
        |game, spy, _| game.configure(spy, |spy| spy.relevancy(Relevancy::Never)),
    ];
    for hide in ways {
        let sent = |secret: u32| {
            let mut game = Game::new();
            let (ada, spy) = (game.join_over(bad_link()), game.spawn(0.0));
            game.settle();
            hide(&mut game, spy, ada);
            let sent = game.record(ada, 2 * SECOND, |game, _| game.pawn(spy).score += secret);
            assert_eq!(game.events_of(ada, spy), ["spawned", "left"]);
            sent
        };
        assert_eq!(sent(0), sent(12_345));
    }
}

#[test]
fn hiding_does_not_wait_for_the_end_of_a_linger() {
    let mut game = Game::new();
    let (ada, spy) = (game.join_at(0.0), game.spawn(0.0));
    game.settle();
    game.look_from(ada, FAR);
    game.run(SECOND);
    game.configure(spy, |spy| spy.hidden(true));
    game.run(1);
    assert_eq!(game.events_of(ada, spy), ["spawned", "left"]);
}

#[test]
fn actors_that_swap_places_faster_than_a_round_trip_end_as_the_visible_set() {
    for (seed, swaps) in (0..24).zip((1..=6).cycle()) {
        let mut game = Game::seeded(ServerConfig::new(), seed);
        let ada = game.join_over(bad_link());
        let [mut shown, mut hidden] = [0.0; 2].map(|x| game.spawn(x));
        game.hide(hidden, ada, true);
        game.settle();
        for score in 1..=swaps {
            (shown, hidden) = (hidden, shown);
            game.hide(shown, ada, false);
            game.hide(hidden, ada, true);
            game.pawn(shown).score = score;
            game.run(1 + seed / 6);
        }
        game.settle();
        assert_eq!(
            [shown, hidden].map(|pawn| game.score(ada, pawn)),
            [Some(swaps), None],
            "{seed}"
        );
    }
}

#[test]
fn a_client_gets_not_one_bit_about_the_life_and_end_of_an_actor_that_it_never_saw() {
    let sent = |has_strangers: bool| {
        let mut game = Game::new();
        let (ada, hero) = (game.join_at(0.0), game.spawn(0.0));
        let mut strangers = Vec::new();
        game.record(ada, SECOND, |game, tick| {
            game.pawn(hero).score += 1;
            match tick {
                5 if has_strangers => {
                    strangers = vec![game.spawn(FAR), game.spawn_with(0.0, |spy| spy.hidden(true))]
                }
                20 => strangers.drain(..).for_each(|stranger| game.despawn(stranger)),
                _ => strangers.iter().for_each(|&stranger| game.pawn(stranger).score += 1),
            }
        })
    };
    assert_eq!(sent(true), sent(false));
}

#[test]
fn hiding_stops_an_update_that_is_going_out_in_fragments() {
    let mut game = Game::new();
    let ada = game.join();
    game.set_budget(ada, 20);
    let chart = game.server().spawn(Chart::random(1)).unwrap();
    game.run(3);
    game.server().set_hidden_from(chart, ada.id, true).unwrap();
    game.settle();
    assert_eq!(game.events_of(ada, chart), [""; 0]);
}

#[test]
fn a_client_is_told_of_the_end_of_a_static_actor_even_if_that_is_hidden_from_it() {
    let (mut game, mut level) = (Game::new(), Level::new(&protocol(), LevelId::new(1)));
    let (ada, mine) = (game.join(), level.place(Pawn::default()).unwrap());
    game.server().load_level(&level).unwrap();
    game.client(ada).load_level(&level).unwrap();
    game.hide(mine, ada, true);
    game.run(SECOND);
    game.despawn(mine);
    game.run(SECOND);
    assert_eq!(game.events_of(ada, mine), ["spawned", "despawned"]);
}

#[test]
fn a_client_does_not_learn_that_an_actor_was_despawned_after_it_was_hidden() {
    for ticks_between in 1..4 {
        let mut game = Game::with(ServerConfig::new().connections_per_tick(1));
        let players = [(); 3].map(|()| game.join_over(slow_link()));
        let spy = game.spawn(0.0);
        game.settle();
        players.into_iter().for_each(|player| game.hide(spy, player, true));
        game.run(ticks_between);
        game.despawn(spy);
        game.settle();
        for player in players {
            assert_eq!(game.events_of(player, spy), ["spawned", "left"], "{ticks_between}");
        }
    }
}
