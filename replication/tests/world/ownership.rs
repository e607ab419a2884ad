//! Owners, their chains, and the roles that follow.

use crate::game::*;

#[test]
fn an_actor_is_autonomous_only_on_the_owner_that_controls_it() {
    let mut game = Game::new();
    let (ada, bob) = (game.join(), game.join());
    let hero = game.spawn_with(0.0, |pawn| pawn.owner(ada.id).autonomous(true));
    let pet = game.spawn_with(0.0, |pawn| pawn.owner(ada.id));
    game.settle();

    assert_eq!(game.server().role(hero), Ok(Role::Authority));
    assert_eq!(game.client(ada).role(hero), Ok(Role::AutonomousProxy));
    assert_eq!(game.client(bob).role(hero), Ok(Role::SimulatedProxy));
    assert_eq!(game.client(ada).role(pet), Ok(Role::SimulatedProxy));
    assert_eq!([ada, bob].map(|player| game.client(player).owns(pet)), [true, false]);
}

#[test]
fn handing_over_an_actor_hands_over_all_that_it_owns_even_while_that_sleeps() {
    let mut game = Game::new();
    let (ada, bob) = (game.join_over(bad_link()), game.join_over(bad_link()));
    let car = game.spawn_with(0.0, |pawn| pawn.owner(ada.id).autonomous(true));
    let turret = game.spawn_with(0.0, |pawn| pawn.owner(car));
    let gun = game.spawn_with(0.0, |pawn| pawn.owner(turret).dormancy(Dormancy::All));
    game.pawn(gun).ammo = 9;
    game.settle();
    assert_eq!([ada, bob].map(|player| game.client(player).get(gun).unwrap().ammo), [9, 0]);

    game.configure(car, |car| car.owner(bob.id));
    game.settle();
    assert_eq!(game.server().owner_of(gun), Ok(Some(bob.id)));
    assert_eq!(game.server().owned_by(bob.id).count(), 3);
    assert_eq!([ada, bob].map(|player| game.client(player).owns(gun)), [false, true]);
    assert_eq!([ada, bob].map(|player| game.client(player).get(gun).unwrap().ammo), [0, 9]);
    assert_eq!(game.client(ada).role(car), Ok(Role::SimulatedProxy));
    assert_eq!(game.client(bob).role(car), Ok(Role::AutonomousProxy));
    assert_eq!([ada, bob].map(|player| game.events_of(player, car)), [["spawned", "role"]; 2]);
}

#[test]
fn what_a_despawned_actor_owned_becomes_the_servers() {
    let mut game = Game::new();
    let ada = game.join();
    let hero = game.spawn_with(0.0, |pawn| pawn.owner(ada.id));
    let bag = game.spawn_with(0.0, |pawn| pawn.owner(hero));
    let key = game.spawn_with(0.0, |pawn| pawn.owner(bag).relevancy(Relevancy::OwnerOnly));
    game.settle();
    game.despawn(hero);
    game.run(1);

    assert_eq!(game.server().owner_of(key), Ok(None));
    assert_eq!(game.events_of(ada, bag), ["spawned", "role"]);
    assert_eq!(game.events_of(ada, key), ["spawned", "left"]);
}
