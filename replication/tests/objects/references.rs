//! Fields that name other objects.

use tickwire_replication::*;

use crate::{
    game::*,
    rig::{Seen::*, *},
};

fn chasing(target: impl Into<NetId>) -> Ship {
    Ship { target: Some(target.into()), ..Ship::default() }
}

#[test]
fn a_reference_resolves_when_its_target_arrives_and_again_when_it_comes_back() {
    let mut rig = Rig::new();
    let ada = rig.add_client(lossy());
    rig.set_viewer(ada, 0.0);
    let prey = rig.spawn(ship_at(1000.0));
    let hunter = rig.spawn(chasing(prey));
    rig.catch_up();
    assert_eq!(rig.event_log(ada), [Spawned(hunter.id())]);
    assert_eq!(rig.read(ada, hunter).target, Some(prey.id()));
    assert!(!rig.has(ada, prey));

    for _ in 0..2 {
        rig.edit(prey).position = [10.0, 0.0];
        rig.catch_up();
        assert_eq!(rig.event_log(ada), [Spawned(prey.id()), Resolved(hunter.id(), prey.id())]);

        rig.edit(prey).position = [1000.0, 0.0];
        rig.catch_up();
        assert_eq!(rig.event_log(ada), [Left(prey.id()), Unresolved(hunter.id(), prey.id())]);
    }
}

#[test]
fn a_reference_to_a_despawned_actor_never_means_a_later_one() {
    let mut rig = Rig::new();
    let ada = rig.add_client(lossy());
    let prey = rig.spawn(ship(1));
    let hunter = rig.spawn(chasing(prey));
    rig.catch_up();
    rig.event_log(ada);

    rig.despawn(prey);
    rig.catch_up();
    assert_eq!(rig.event_log(ada), [Despawned(prey.id()), Unresolved(hunter.id(), prey.id())]);

    for health in 0..300 {
        let newcomer = rig.spawn(ship(health));
        rig.run(3);
        let target = rig.read(ada, hunter).target.unwrap();
        assert_eq!(rig.client(ada).get::<Ship>(target), Err(Error::UnknownActor(prey.id())));
        rig.despawn(newcomer);
    }
    assert!(!rig.event_log(ada).iter().any(|seen| matches!(seen, Resolved(..))));
}

#[test]
fn a_reference_does_not_bring_an_actor_that_is_hidden_or_not_replicated() {
    let mut rig = Rig::new();
    let (ada, bob) = (rig.add_client(perfect()), rig.add_client(perfect()));
    let spy = rig.spawn(ship(1));
    rig.hide(spy, bob, true);
    let ghost = rig.server_mut().spawn_with(ship(2), |ship| ship.relevancy(Relevancy::Never));
    let hunters = [rig.spawn(chasing(spy)), rig.spawn(chasing(ghost.unwrap()))];
    rig.catch_up();

    let resolved =
        |peer| hunters.map(|hunter| rig.has(peer, rig.read(peer, hunter).target.unwrap()));
    assert_eq!(resolved(ada), [true, false]);
    assert_eq!(resolved(bob), [false, false]);
}

#[test]
fn a_reference_to_a_nested_subobject_resolves_as_soon_as_it_can_be_read() {
    for seed in 0..10 {
        let mut rig = Rig::seeded(seed);
        let ada = rig.add_client_with(ClientConfig::new(), Some(14), lossy());
        let ship = rig.spawn(ship(1));
        rig.catch_up();
        let outer = rig.add(ship, shield(1));
        let inner = rig.add(outer, shield(2));
        rig.edit(outer).feeds = Some(inner.id());

        assert!((0..600).any(|_| {
            rig.tick();
            rig.has(ada, outer)
        }));
        let fed = rig.read(ada, outer).feeds.unwrap();
        assert_eq!(rig.client(ada).get::<Shield>(fed), Ok(shield(2)));
    }
}

#[test]
fn a_reference_that_was_changed_hears_only_of_its_new_target() {
    let mut rig = Rig::new();
    let ada = rig.add_client(perfect());
    let (old, new) = (rig.spawn(ship(1)), rig.spawn(ship(2)));
    let hunter = rig.spawn(chasing(old));
    rig.catch_up();
    rig.edit(hunter).target = Some(new.id());
    rig.catch_up();
    rig.event_log(ada);

    rig.despawn(old);
    rig.catch_up();
    assert_eq!(rig.event_log(ada), [Despawned(old.id())]);
    rig.despawn(new);
    rig.catch_up();
    assert_eq!(rig.event_log(ada), [Despawned(new.id()), Unresolved(hunter.id(), new.id())]);
}
