//! Actors that the server does not look at.

use crate::game::*;

fn asleep(dormancy: Dormancy) -> (Game, Player, Actor<Pawn>) {
    let mut game = Game::new();
    let (ada, chest) = (game.join(), game.spawn_with(0.0, |pawn| pawn.dormancy(dormancy)));
    game.run(SECOND);
    (game, ada, chest)
}

#[test]
fn a_dormant_actor_stays_on_the_client_as_it_was_when_it_fell_asleep() {
    let (mut game, ada, chest) = asleep(Dormancy::Awake);
    game.pawn(chest).score = 1;
    game.configure(chest, |chest| chest.dormancy(Dormancy::All));
    game.run(1);
    game.pawn(chest).score = 2;
    game.run(10 * SECOND);
    let latecomer = game.join();
    game.settle();

    assert_eq!([ada, latecomer].map(|player| game.score(player, chest)), [Some(1); 2]);
    assert_eq!(game.channel(chest, ada), Some(ChannelState::Dormant));
}

#[test]
fn a_flush_sends_one_update_and_the_actor_sleeps_on() {
    for dormancy in [Dormancy::All, Dormancy::Initial] {
        let (mut game, ada, chest) = asleep(dormancy);
        game.pawn(chest).score = 1;
        game.run(SECOND);
        assert_eq!(game.score(ada, chest), Some(0));
        assert_eq!(game.server().dormancy(chest), Ok(dormancy));

        game.server().flush(chest).unwrap();
        game.run(1);
        game.pawn(chest).score = 2;
        game.run(SECOND);
        assert_eq!(game.score(ada, chest), Some(1));
        assert_eq!(game.server().dormancy(chest), Ok(Dormancy::All));
    }
}

#[test]
fn waking_sends_what_changed_meanwhile_and_what_changes_after() {
    for dormancy in [Dormancy::All, Dormancy::Initial, Dormancy::Partial] {
        let (mut game, ada, chest) = asleep(dormancy);
        let lid = game.server().add_subobject(chest, Pawn::default()).unwrap();
        game.server().set_dormant_for(chest, ada.id, true).unwrap();
        game.run(1);
        game.pawn(lid).score = 1;
        game.run(SECOND);
        assert_eq!(game.score(ada, lid), Some(0));

        game.server().wake(chest).unwrap();
        game.run(1);
        assert_eq!(game.score(ada, lid), Some(1));
        game.pawn(lid).score = 2;
        game.run(1);
        assert_eq!(game.score(ada, lid), Some(2));
    }
}

#[test]
fn a_partly_dormant_actor_sleeps_only_for_the_clients_named() {
    let (mut game, ada, chest) = asleep(Dormancy::Partial);
    let bob = game.join();
    let scores_after = |game: &mut Game, score| {
        game.pawn(chest).score = score;
        game.run(SECOND);
        [ada, bob].map(|player| game.score(player, chest).unwrap())
    };
    game.server().set_dormant_for(chest, ada.id, true).unwrap();
    assert_eq!(scores_after(&mut game, 1), [1, 1], "the tick in which it falls asleep is sent");
    assert_eq!(scores_after(&mut game, 2), [1, 2]);
    game.server().flush(chest).unwrap();
    assert_eq!(scores_after(&mut game, 3), [3, 3]);
    assert_eq!(scores_after(&mut game, 4), [3, 4]);
    game.server().set_dormant_for(chest, ada.id, false).unwrap();
    assert_eq!(scores_after(&mut game, 4), [4, 4]);
}

#[test]
fn an_actor_that_is_never_dormant_refuses_to_sleep() {
    let (mut game, ada, clock) = asleep(Dormancy::Never);
    game.server().wake(clock).unwrap();
    let refusal = game.server().configure(clock, |clock| clock.dormancy(Dormancy::All));
    assert!(matches!(refusal, Err(Error::NotAllowed(..))));

    game.server().set_dormant_for(clock, ada.id, true).unwrap();
    game.run(1);
    game.pawn(clock).score = 1;
    game.run(1);
    assert_eq!(game.score(ada, clock), Some(1));
}

#[test]
fn the_last_change_before_sleep_arrives_though_its_packets_are_lost() {
    for dormancy in [Dormancy::Awake, Dormancy::All, Dormancy::Partial] {
        let (mut game, ada, chest) = asleep(Dormancy::Awake);
        game.set_link(ada, dead_link());
        game.pawn(chest).score = 1;
        game.configure(chest, |chest| chest.dormancy(dormancy));
        game.server().set_dormant_for(chest, ada.id, true).unwrap();
        game.run(SECOND);
        assert_eq!(game.score(ada, chest), Some(0));
        assert_eq!(game.channel(chest, ada), Some(ChannelState::Open));

        game.set_link(ada, bad_link());
        game.settle();
        assert_eq!(game.score(ada, chest), Some(1), "{dormancy:?}");
    }
}

#[test]
fn a_dormant_actor_still_comes_into_range_and_is_still_despawned() {
    let mut game = Game::new();
    let ada = game.join_at(0.0);
    let chest = game.spawn_with(FAR, |pawn| pawn.dormancy(Dormancy::Initial));
    game.run(SECOND);
    game.look_from(ada, FAR);
    game.run(SECOND);
    game.despawn(chest);
    game.run(1);
    assert_eq!(game.events_of(ada, chest), ["spawned", "despawned"]);
}

#[test]
fn idle_and_dormant_actors_cost_no_bytes() {
    let bytes = |count: usize| {
        let mut game = Game::new();
        let ada = game.join();
        let idle: Vec<_> = (0..count).map(|_| game.spawn(0.0)).collect();
        let dormant: Vec<_> =
            (0..count).map(|_| game.spawn_with(0.0, |pawn| pawn.dormancy(Dormancy::All))).collect();
        game.run(5 * SECOND);
        assert_eq!(game.client(ada).ids().count(), 2 * count);
        let sent = game.record(ada, 2 * SECOND, |game, _| {
            idle.iter().for_each(|&pawn| game.pawn(pawn).score = 0);
            dormant.iter().for_each(|&pawn| game.pawn(pawn).score += 1);
        });
        sent.iter().map(Vec::len).filter(|&length| length > 0).collect::<Vec<_>>()
    };
    // Only keep-alives are left, and each is rounded up to a whole byte.
    let (crowded, empty) = (bytes(1000), bytes(0));
    assert_eq!(crowded.len(), empty.len());
    assert!(crowded.iter().max() <= empty.iter().max(), "{crowded:?} against {empty:?}");
}
