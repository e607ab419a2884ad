//! Fields that name other objects.

use tickwire_replication::*;

use crate::{
    game::*,
    stage::{Seen::*, *},
};

fn chasing(target: impl Into<NetId>) -> Ship {
    Ship { target: Some(target.into()), ..Ship::default() }
}

#[test]
fn a_reference_resolves_when_its_target_arrives_and_again_when_it_comes_back() {
    let mut stage = Stage::new();
    let ada = stage.enter(lossy());
    stage.look_from(ada, 0.0);
    let prey = stage.spawn(ship_at(1000.0));
    let hunter = stage.spawn(chasing(prey));
    stage.catch_up();
    assert_eq!(stage.story(ada), [Spawned(hunter.id())]);
    assert_eq!(stage.read(ada, hunter).target, Some(prey.id()));
    assert!(!stage.has(ada, prey));

    for _ in 0..2 {
        stage.edit(prey).position = [10.0, 0.0];
        stage.catch_up();
        assert_eq!(stage.story(ada), [Spawned(prey.id()), Resolved(hunter.id(), prey.id())]);

        stage.edit(prey).position = [1000.0, 0.0];
        stage.catch_up();
        assert_eq!(stage.story(ada), [Left(prey.id()), Unresolved(hunter.id(), prey.id())]);
    }
}

#[test]
fn a_reference_to_a_despawned_actor_never_means_a_later_one() {
    let mut stage = Stage::new();
    let ada = stage.enter(lossy());
    let prey = stage.spawn(ship(1));
    let hunter = stage.spawn(chasing(prey));
    stage.catch_up();
    stage.story(ada);

    stage.despawn(prey);
    stage.catch_up();
    assert_eq!(stage.story(ada), [Despawned(prey.id()), Unresolved(hunter.id(), prey.id())]);

    for health in 0..300 {
        let newcomer = stage.spawn(ship(health));
        stage.run(3);
        let target = stage.read(ada, hunter).target.unwrap();
        assert_eq!(stage.client(ada).get::<Ship>(target), Err(Error::UnknownActor(prey.id())));
        stage.despawn(newcomer);
    }
    assert!(!stage.story(ada).iter().any(|seen| matches!(seen, Resolved(..))));
}

#[test]
fn a_reference_does_not_bring_an_actor_that_is_hidden_or_not_replicated() {
    let mut stage = Stage::new();
    let (ada, bob) = (stage.enter(perfect()), stage.enter(perfect()));
    let spy = stage.spawn(ship(1));
    stage.hide(spy, bob, true);
    let ghost = stage.server_mut().spawn_with(ship(2), |ship| ship.relevancy(Relevancy::Never));
    let hunters = [stage.spawn(chasing(spy)), stage.spawn(chasing(ghost.unwrap()))];
    stage.catch_up();

    let resolved =
        |peer| hunters.map(|hunter| stage.has(peer, stage.read(peer, hunter).target.unwrap()));
    assert_eq!(resolved(ada), [true, false]);
    assert_eq!(resolved(bob), [false, false]);
}

#[test]
fn a_reference_to_a_nested_subobject_resolves_as_soon_as_it_can_be_read() {
    for seed in 0..10 {
        let mut stage = Stage::seeded(seed);
        let ada = stage.enter_with(ClientConfig::new(), Some(14), lossy());
        let ship = stage.spawn(ship(1));
        stage.catch_up();
        let outer = stage.add(ship, shield(1));
        let inner = stage.add(outer, shield(2));
        stage.edit(outer).feeds = Some(inner.id());

        assert!((0..600).any(|_| {
            stage.tick();
            stage.has(ada, outer)
        }));
        let fed = stage.read(ada, outer).feeds.unwrap();
        assert_eq!(stage.client(ada).get::<Shield>(fed), Ok(shield(2)));
    }
}

#[test]
fn a_reference_that_was_changed_hears_only_of_its_new_target() {
    let mut stage = Stage::new();
    let ada = stage.enter(perfect());
    let (old, new) = (stage.spawn(ship(1)), stage.spawn(ship(2)));
    let hunter = stage.spawn(chasing(old));
    stage.catch_up();
    stage.edit(hunter).target = Some(new.id());
    stage.catch_up();
    stage.story(ada);

    stage.despawn(old);
    stage.catch_up();
    assert_eq!(stage.story(ada), [Despawned(old.id())]);
    stage.despawn(new);
    stage.catch_up();
    assert_eq!(stage.story(ada), [Despawned(new.id()), Unresolved(hunter.id(), new.id())]);
}
