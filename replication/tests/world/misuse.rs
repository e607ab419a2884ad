//! A wrong call is a typed error, and changes nothing.

use crate::game::*;

#[test]
fn a_stale_id_is_an_unknown_actor_wherever_it_is_used() {
    let mut game = Game::new();
    let (ada, ghost) = (game.join(), game.spawn(0.0));
    game.despawn(ghost);
    game.run(1);
    let (heir, server) = (game.spawn(0.0), game.server());
    for result in [
        server.despawn(ghost),
        server.flush(ghost),
        server.wake(ghost),
        server.configure(ghost, |pawn| pawn),
        server.configure(heir, |pawn| pawn.owner(ghost)),
        server.configure(heir, |pawn| pawn.relevancy(Relevancy::Parent(ghost.id()))),
        server.set_hidden_from(ghost, ada.id, true),
        server.set_dormant_for(ghost, ada.id, true),
        server.set_viewers(ada.id, &[Viewer::following(ghost)]),
        server.channel_state(ghost, ada.id).map(drop),
        server.owner_of(ghost).map(drop),
        server.role(ghost).map(drop),
        server.dormancy(ghost).map(drop),
    ] {
        assert_eq!(result, Err(Error::UnknownActor(ghost.id())));
    }
}

#[test]
fn a_client_that_has_left_is_an_unknown_client() {
    let mut game = Game::new();
    let (ada, pawn, server) = (game.join().id, game.spawn(0.0), game.server());
    server.kick(ada, "bye").unwrap();
    for result in [
        server.set_viewers(ada, &[]),
        server.set_in_group(ada, Group::new(1), true),
        server.set_hidden_from(pawn, ada, true),
        server.set_budget(ada, 100),
        server.traffic(ada).map(drop),
        server.channel_state(pawn, ada).map(drop),
    ] {
        assert_eq!(result, Err(Error::UnknownClient(ada)));
    }
}

#[test]
fn a_chain_of_owners_cannot_loop_or_grow_without_end() {
    let mut game = Game::new();
    let first = game.spawn(0.0);
    let last = (1..limits::MAX_CHAIN)
        .fold(first, |above, _| game.spawn_with(0.0, |pawn| pawn.owner(above)));
    let (other, server) = (game.spawn(0.0), game.server());

    assert!(matches!(
        server.configure(other, |pawn| pawn.owner(other)),
        Err(Error::NotAllowed(..))
    ));
    assert!(matches!(server.configure(first, |pawn| pawn.owner(last)), Err(Error::NotAllowed(..))));
    assert!(matches!(server.configure(other, |pawn| pawn.owner(last)), Err(Error::Limit { .. })));
    assert!(matches!(server.configure(first, |pawn| pawn.owner(other)), Err(Error::Limit { .. })));
}

#[test]
fn a_setting_that_is_no_positive_number_is_refused_with_all_that_came_with_it() {
    let mut game = Game::new();
    let (ada, pawn) = (game.join(), game.spawn(0.0));
    for bad in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        let hidden = || ActorConfig::new().hidden(true);
        for config in
            [hidden().cull_distance(bad), hidden().update_rate(bad), hidden().priority(bad as f32)]
        {
            let result = game.server().configure(pawn, |_| config.clone());
            assert!(matches!(result, Err(Error::NotPositive(..))));
            let result = game.server().set_defaults::<Pawn>(config);
            assert!(matches!(result, Err(Error::NotPositive(..))));
        }
    }
    let next = game.spawn(0.0);
    game.settle();
    assert_eq!(game.has_each(ada, [pawn, next]), [true; 2]);
}

#[test]
fn viewers_and_budgets_have_limits() {
    let mut game = Game::new();
    let (ada, server) = (game.join().id, game.server());
    let crowd = [Viewer::at([0.0; 2]); limits::MAX_VIEWERS + 1];
    assert!(matches!(server.set_viewers(ada, &crowd), Err(Error::Limit { .. })));
    let nowhere = [Viewer::at([f32::NAN, 0.0])];
    assert!(matches!(server.set_viewers(ada, &nowhere), Err(Error::NotFinite(_))));
    assert!(matches!(server.set_budget(ada, limits::MIN_BUDGET - 1), Err(Error::Limit { .. })));
}

#[test]
fn a_subobject_has_no_settings_of_its_own() {
    let mut game = Game::new();
    let (ada, pawn, server) = (game.join().id, game.spawn(0.0), game.server());
    let hat = server.add_subobject(pawn, Token::default()).unwrap();
    for result in [
        server.configure(hat, |hat| hat.hidden(true)),
        server.configure(pawn, |pawn| pawn.owner(hat)),
        server.set_hidden_from(hat, ada, true),
        server.set_viewers(ada, &[Viewer::following(hat)]),
    ] {
        assert!(matches!(result, Err(Error::NotAllowed(id, _)) if id == hat.id()));
    }
}

#[test]
fn a_level_is_loaded_once_and_only_with_its_own_protocol() {
    let (mut server, id) = (Server::new(&protocol()), LevelId::new(1));
    let mut level = Level::new(&protocol(), id);
    let door = level.place(Pawn::default()).unwrap();
    let mut foreign = Level::new(&Protocol::builder().actor::<Token>().build().unwrap(), id);

    assert!(matches!(foreign.place(Pawn::default()), Err(Error::Unregistered(_))));
    assert_eq!(server.load_level(&foreign), Err(Error::ForeignLevel(id)));
    assert_eq!(server.unload_level(id), Err(Error::UnknownLevel(id)));
    server.load_level(&level).unwrap();
    assert!(matches!(server.configure(door, |door| door.level(None)), Err(Error::NotAllowed(..))));
    server.unload_level(id).unwrap();
    assert_eq!(server.load_level(&level), Err(Error::LevelTaken(id)));
}

#[test]
fn an_instigator_must_be_a_live_actor_when_it_is_named_but_not_after() {
    let mut game = Game::new();
    let shooter = game.spawn(0.0);
    let (rocket, server) =
        (game.spawn_with(0.0, |pawn| pawn.instigator(shooter.id())), game.server());
    let blame = |pawn: ActorConfig| pawn.instigator(shooter.id());
    let result = server.set_defaults::<Pawn>(blame(ActorConfig::new()));
    assert!(matches!(result, Err(Error::NotAllowed(..))));

    server.despawn(shooter).unwrap();
    assert_eq!(server.spawn_with(Pawn::default(), blame), Err(Error::UnknownActor(shooter.id())));
    assert_eq!(server.configure(rocket, |rocket| rocket.priority(2.0)), Ok(()));
}
