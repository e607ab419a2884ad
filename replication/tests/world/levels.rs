//! Static actors, and the levels that both ends load.

use crate::game::*;

const CASTLE: LevelId = LevelId::new(1);

fn level_of(id: LevelId, count: usize) -> (Level, Vec<Actor<Pawn>>) {
    let mut level = Level::new(&protocol(), id);
    let doors = (0..count).map(|_| level.place(Pawn::default()).unwrap()).collect();
    (level, doors)
}

/// A server that has loaded a castle with two doors.
fn castle(seed: u64) -> (Game, Level, [Actor<Pawn>; 2]) {
    let (mut game, (level, doors)) = (Game::seeded(ServerConfig::new(), seed), level_of(CASTLE, 2));
    game.server().load_level(&level).unwrap();
    (game, level, [doors[0], doors[1]])
}

fn enter(game: &mut Game, level: &Level, link: Conditions) -> Player {
    let player = game.join_over(link);
    game.client(player).load_level(level).unwrap();
    game.run(2 * SECOND);
    player
}

#[test]
fn static_actors_cost_no_bytes_until_one_changes() {
    let bytes = |count| {
        let (mut game, (level, doors)) = (Game::new(), level_of(CASTLE, count));
        game.server().load_level(&level).unwrap();
        let ada = enter(&mut game, &level, Conditions::new());
        let bytes = game.traffic(ada).bytes;
        assert_eq!((game.client(ada).ids().count(), game.traffic(ada).updates), (count, 0));

        game.pawn(doors[0]).score = 1;
        game.settle();
        assert_eq!((game.score(ada, doors[0]), game.traffic(ada).updates), (Some(1), 1));
        bytes
    };
    assert_eq!(bytes(5000), bytes(1));
}

#[test]
fn a_client_gets_nothing_of_a_level_until_it_has_loaded_it() {
    let (mut game, level, [door, _]) = castle(1);
    let (ada, guard) = (game.join(), game.spawn_with(0.0, |pawn| pawn.level(CASTLE)));
    game.pawn(door).score = 1;
    game.run(SECOND);
    assert_eq!(game.traffic(ada).updates, 0);

    game.client(ada).load_level(&level).unwrap();
    game.run(SECOND);
    assert_eq!([door, guard].map(|pawn| game.score(ada, pawn)), [Some(1), Some(0)]);
    assert!(matches!(
        game.server_events()[..],
        [_, ServerEvent::LevelLoaded { level: CASTLE, .. }]
    ));
}

#[test]
fn the_client_may_load_a_level_before_the_server_does() {
    let (mut game, (level, doors)) = (Game::new(), level_of(CASTLE, 2));
    let ada = enter(&mut game, &level, Conditions::new());
    game.server().load_level(&level).unwrap();
    game.pawn(doors[0]).score = 1;
    game.despawn(doors[1]);
    game.settle();
    assert_eq!([0, 1].map(|index| game.score(ada, doors[index])), [Some(1), None]);
}

#[test]
fn a_latecomer_learns_which_static_actors_changed_and_which_are_gone() {
    let (mut game, level, [opened, smashed]) = castle(1);
    game.pawn(opened).score = 1;
    game.despawn(smashed);
    game.run(SECOND);
    let ada = enter(&mut game, &level, bad_link());
    game.settle();

    assert_eq!(game.events_of(ada, opened), ["spawned", "changed"]);
    assert_eq!(game.events_of(ada, smashed), ["spawned", "despawned"]);
}

#[test]
fn a_static_actor_that_starts_dormant_waits_for_a_flush() {
    let (mut game, (level, doors)) = (Game::new(), level_of(CASTLE, 1));
    game.server().set_defaults::<Pawn>(ActorConfig::new().dormancy(Dormancy::Initial)).unwrap();
    game.server().load_level(&level).unwrap();
    game.pawn(doors[0]).score = 1;
    let ada = enter(&mut game, &level, Conditions::new());
    assert_eq!(game.score(ada, doors[0]), Some(0));

    game.server().flush(doors[0]).unwrap();
    game.run(1);
    assert_eq!(game.score(ada, doors[0]), Some(1));
}

#[test]
fn a_client_whose_level_differs_is_reported_and_gets_nothing_of_it() {
    let (mut game, _, [door, _]) = castle(1);
    game.pawn(door).score = 1;
    let ada = enter(&mut game, &level_of(CASTLE, 3).0, Conditions::new());

    assert_eq!(game.score(ada, door), Some(0));
    let events = game.server_events();
    assert!(matches!(events[..], [_, ServerEvent::LevelMismatch { level: CASTLE, .. }]));
}

#[test]
fn a_client_that_unloads_a_level_loses_its_channels_at_once() {
    let (mut game, level, [door, _]) = castle(1);
    let guard = game.spawn_with(0.0, |pawn| pawn.level(CASTLE));
    game.pawn(door).score = 1;
    let ada = enter(&mut game, &level, Conditions::new());
    assert_eq!([door, guard].map(|pawn| game.channel(pawn, ada)), [Some(ChannelState::Open); 2]);

    game.client(ada).unload_level(CASTLE).unwrap();
    game.run(3);
    assert_eq!([door, guard].map(|pawn| game.channel(pawn, ada)), [None; 2]);
    assert_eq!(game.client(ada).ids().count(), 0);
}

#[test]
fn a_level_that_is_loaded_again_within_a_round_trip_is_brought_up_to_date_again() {
    for seed in 0..40 {
        let (mut game, level, [opened, smashed]) = castle(seed);
        game.pawn(smashed).score = 1;
        let ada = enter(&mut game, &level, bad_link());
        game.pawn(opened).score = 1;
        game.despawn(smashed);
        for _ in 0..2 {
            game.run(seed % 8);
            game.client(ada).unload_level(CASTLE).unwrap();
            game.run(seed / 8);
            game.client(ada).load_level(&level).unwrap();
        }
        game.run(3 * SECOND);
        game.settle();
        assert_eq!([opened, smashed].map(|door| game.score(ada, door)), [Some(1), None], "{seed}");
    }
}

#[test]
fn a_level_that_the_server_unloads_goes_from_its_clients() {
    let (mut game, level, [door, _]) = castle(1);
    game.spawn_with(0.0, |pawn| pawn.level(CASTLE));
    game.pawn(door).score = 1;
    let ada = enter(&mut game, &level, bad_link());
    assert_eq!(game.client(ada).ids().count(), 3);

    game.server().unload_level(CASTLE).unwrap();
    game.run(2 * SECOND);
    assert_eq!(game.client(ada).ids().count(), 0);
    assert_eq!(game.client(ada).unload_level(CASTLE), Err(Error::UnknownLevel(CASTLE)));
}

#[test]
fn a_client_that_finishes_loading_a_level_as_the_server_unloads_it_unloads_it_too() {
    let (mut game, level, _) = castle(1);
    let ada = game.join_over(slow_link());
    game.client(ada).load_level(&level).unwrap();
    game.run(1);
    game.server().unload_level(CASTLE).unwrap();
    game.run(SECOND);
    assert_eq!(game.client(ada).ids().count(), 0);
}

#[test]
fn a_client_may_bring_the_most_levels_and_have_them_all_unloaded_at_once() {
    let mut game = Game::new();
    let mut client = Client::new(Time::ZERO, &protocol(), ClientConfig::new()).unwrap();
    let ids = (0..limits::MAX_LEVELS as u16).map(LevelId::new);
    for (level, _) in ids.clone().map(|id| level_of(id, 1)) {
        game.server().load_level(&level).unwrap();
        client.load_level(&level).unwrap();
    }
    let config = ConnectionConfig::new().timeout(ms(1000));
    let peer = game.harness.connect(client, config, Conditions::new()).unwrap();
    game.run(3);
    let ada = Player { peer, id: game.harness.client_id(peer).unwrap() };
    game.server().accept(ada.id).unwrap();
    game.run(10);
    assert!(game.server().is_receiving(ada.id), "{:?}", game.server_events().last());

    ids.for_each(|id| game.server().unload_level(id).unwrap());
    game.run(SECOND);
    assert!(game.server().is_receiving(ada.id), "{:?}", game.server_events().last());
    assert_eq!(game.client(ada).ids().count(), 0);
}
