//! The rules that come before distance, in their order.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use crate::game::*;

const RED: Group = Group::new(1);

#[test]
fn an_owner_only_actor_goes_to_its_owner_at_any_distance_and_to_nobody_else() {
    let mut game = Game::new();
    let (ada, bob) = (game.join_at(0.0), game.join_at(FAR));
    let purse = game.spawn_with(FAR, |pawn| pawn.owner(ada.id).relevancy(Relevancy::OwnerOnly));
    game.settle();
    assert_eq!([ada, bob].map(|player| game.has(player, purse)), [true, false]);

    game.configure(purse, |pawn| pawn.owner(bob.id));
    game.run(1);
    assert_eq!([ada, bob].map(|player| game.has(player, purse)), [false, true]);
}

#[test]
fn what_is_always_relevant_or_the_viewers_own_comes_before_hiding_and_distance() {
    let mut game = Game::new();
    let (ada, bob) = (game.join(), game.join_at(0.0));
    let hero = game.spawn_with(0.0, |pawn| pawn.hidden(true));
    game.server().set_viewers(ada.id, &[Viewer::following(hero)]).unwrap();
    let pawns = [
        game.spawn_with(FAR, |pawn| pawn.hidden(true).relevancy(Relevancy::Always)),
        hero,
        game.spawn_with(FAR, |pawn| pawn.hidden(true).owner(ada.id)),
        game.spawn_with(FAR, |pawn| pawn.hidden(true).owner(hero)),
        game.spawn_with(FAR, |pawn| pawn.hidden(true).instigator(hero.id())),
    ];
    game.settle();

    assert_eq!(game.has_each(ada, pawns), [true; 5]);
    assert_eq!(game.has_each(bob, pawns), [true, false, false, false, false]);
}

#[test]
fn an_actor_comes_and_goes_with_the_owner_or_parent_whose_relevancy_it_takes() {
    let mut game = Game::with(ServerConfig::new().linger(ms(0)));
    let (ada, knight) = (game.join_at(0.0), game.spawn(0.0));
    let sword = game.spawn_with(FAR, |pawn| pawn.owner(knight).relevancy(Relevancy::LikeOwner));
    let gem = game.spawn_with(0.0, |pawn| pawn.relevancy(Relevancy::Parent(sword.id())));
    game.run(1);
    assert_eq!(game.has_each(ada, [knight, sword, gem]), [true; 3]);

    game.pawn(knight).position[0] = FAR;
    game.run(1);
    assert_eq!(game.has_each(ada, [knight, sword, gem]), [false; 3]);

    game.despawn(sword);
    game.settle();
    assert!(game.has(ada, gem), "without its parent it goes by its own distance");
}

#[test]
fn a_room_keeps_its_actors_from_all_who_are_outside() {
    let mut game = Game::new();
    let ada = game.join_at(0.0);
    let pawns = [
        game.spawn_with(0.0, |pawn| pawn.room(RED).relevancy(Relevancy::Always)),
        game.spawn_with(0.0, |pawn| pawn.room(RED)),
        game.spawn_with(FAR, |pawn| pawn.room(RED)),
    ];
    for (is_inside, expected) in
        [(false, [false; 3]), (true, [true, true, false]), (false, [false; 3])]
    {
        game.server().set_in_group(ada.id, RED, is_inside).unwrap();
        game.run(1);
        assert_eq!(game.has_each(ada, pawns), expected);
    }
}

#[test]
fn a_team_has_its_actors_at_any_distance_even_when_they_are_hidden() {
    let mut game = Game::new();
    let (friend, foe) = (game.join_at(0.0), game.join_at(0.0));
    game.server().set_in_group(friend.id, RED, true).unwrap();
    let pawns = [
        game.spawn_with(0.0, |pawn| pawn.team(RED)),
        game.spawn_with(FAR, |pawn| pawn.team(RED)),
        game.spawn_with(0.0, |pawn| pawn.team(RED).hidden(true)),
    ];
    game.settle();
    assert_eq!(game.has_each(friend, pawns), [true; 3]);
    assert_eq!(game.has_each(foe, pawns), [true, false, false]);
}

#[test]
fn the_games_rule_is_asked_before_a_change_is_sent() {
    let mut game = Game::with(ServerConfig::new().relevancy_rule(|candidate| {
        let is_secret = candidate.get::<Pawn>().is_some_and(|pawn| pawn.score > 0);
        if is_secret && !candidate.is_in_group(RED) {
            Relevance::Hidden
        } else {
            Relevance::Relevant
        }
    }));
    let (friend, foe) = (game.join_at(0.0), game.join_at(0.0));
    game.server().set_in_group(friend.id, RED, true).unwrap();
    let spy = game.spawn_with(FAR, |pawn| pawn.relevancy(Relevancy::Custom));
    game.settle();
    game.pawn(spy).score = 7;
    game.run(1);

    assert_eq!(game.events_of(friend, spy), ["spawned", "changed"]);
    assert_eq!(game.events_of(foe, spy), ["spawned", "left"]);
}

/// A game whose rule hides everything while the fog is set.
fn foggy(recheck: std::time::Duration) -> (Game, Arc<AtomicBool>) {
    let fog = Arc::new(AtomicBool::new(false));
    let seen = Arc::clone(&fog);
    let config = ServerConfig::new().recheck_interval(recheck).relevancy_rule(move |_| {
        if seen.load(Ordering::Relaxed) { Relevance::Hidden } else { Relevance::Relevant }
    });
    (Game::with(config), fog)
}

#[test]
fn the_games_rule_is_asked_again_about_an_idle_actor() {
    let (mut game, fog) = foggy(ms(1000));
    let (ada, hill) = (game.join(), game.spawn_with(0.0, |pawn| pawn.relevancy(Relevancy::Custom)));
    for is_foggy in [false, true, false] {
        fog.store(is_foggy, Ordering::Relaxed);
        game.run(SECOND);
    }
    assert_eq!(game.events_of(ada, hill), ["spawned", "left", "spawned"]);
}

#[test]
fn the_games_rule_is_asked_before_a_change_of_an_actor_that_inherits_its_answer() {
    let (mut game, fog) = foggy(ms(3_600_000));
    let (ada, tank) = (game.join(), game.spawn_with(0.0, |pawn| pawn.relevancy(Relevancy::Custom)));
    let turret = game.spawn_with(0.0, |pawn| pawn.relevancy(Relevancy::Parent(tank.id())));
    let gun = game.spawn_with(0.0, |pawn| pawn.owner(turret).relevancy(Relevancy::LikeOwner));
    game.settle();
    fog.store(true, Ordering::Relaxed);
    game.pawn(gun).score = 7;
    game.run(1);

    assert_eq!(game.events_of(ada, gun), ["spawned", "left"]);
    assert_eq!(game.has_each(ada, [tank, turret]), [false; 2]);
}

#[test]
fn without_a_rule_the_actors_left_to_it_are_hidden() {
    let mut game = Game::new();
    let (ada, spy) = (game.join(), game.spawn_with(0.0, |pawn| pawn.relevancy(Relevancy::Custom)));
    game.settle();
    assert!(!game.has(ada, spy));
}

#[test]
fn the_games_rule_is_told_the_client_its_viewers_and_the_actor_with_its_position() {
    let asked = Arc::new(std::sync::Mutex::new(None));
    let last = Arc::clone(&asked);
    let mut game = Game::with(ServerConfig::new().relevancy_rule(move |candidate| {
        let viewers = candidate.viewers().to_vec();
        *last.lock().unwrap() =
            Some((candidate.client(), viewers, candidate.id(), candidate.position()));
        Relevance::Relevant
    }));
    let ada = game.join_at(5.0);
    let spy = game.spawn_with(40.0, |pawn| pawn.relevancy(Relevancy::Custom));
    game.settle();

    let viewers = vec![Viewer::at([5.0, 0.0, 0.0])];
    assert_eq!(*asked.lock().unwrap(), Some((ada.id, viewers, spy.id(), Some([40.0, 0.0, 0.0]))));
}

#[test]
fn a_viewer_that_follows_another_actor_gets_that_one_and_loses_the_first() {
    let mut game = Game::new();
    let ada = game.join();
    let heroes = [(); 2].map(|()| game.spawn_with(0.0, |pawn| pawn.hidden(true)));
    for (hero, expected) in heroes.into_iter().zip([[true, false], [false, true]]) {
        game.server().set_viewers(ada.id, &[Viewer::following(hero)]).unwrap();
        game.settle();
        assert_eq!(game.has_each(ada, heroes), expected);
    }
}
