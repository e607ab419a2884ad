//! Subobjects: static, dynamic and nested.

use tickwire_replication::*;

use crate::{
    game::*,
    stage::{Seen::*, *},
};

fn parts_of(stage: &Stage, tank: Actor<Tank>) -> (Actor<Turret>, Actor<Barrel>) {
    (stage.server().subobject(tank).unwrap(), stage.server().subobject(tank).unwrap())
}

#[test]
fn an_actor_spawns_once_with_its_values_and_subobjects_in_place() {
    for seed in 0..10 {
        let mut stage = Stage::seeded(seed);
        let ada = stage.enter_with(ClientConfig::new(), Some(14), lossy());
        let tank = stage.spawn(Tank { fuel: 70_000 });
        let (turret, barrel) = parts_of(&stage, tank);
        stage.edit(barrel).heat = 90_000;

        assert!((0..600).any(|_| {
            stage.tick();
            stage.client(ada).ids().count() > 0
        }));
        assert_eq!(stage.read(ada, tank).fuel, 70_000);
        assert_eq!(stage.read(ada, barrel).heat, 90_000);

        stage.edit(tank).fuel = 1;
        stage.catch_up();
        let spawns = [tank.id(), turret.id(), barrel.id()].map(Spawned);
        assert_eq!(stage.story(ada), [&spawns[..], &[Changed(tank.id())]].concat());
    }
}

#[test]
fn an_update_of_an_actor_and_its_subobjects_applies_whole_under_loss() {
    for budget in [None, Some(14), Some(40)] {
        let mut stage = Stage::new();
        let ada = stage.enter_with(ClientConfig::new(), budget, lossy());
        let tank = stage.spawn(Tank::default());
        let (turret, barrel) = parts_of(&stage, tank);
        let mut shield = stage.add(tank, shield(0));
        stage.catch_up();

        // The tank's fuel names a tick, whose values its subobjects must have too.
        let (mut random, mut truth) = (fastrand::Rng::with_seed(5), vec![(0, 0, shield.id())]);
        let mut states = std::collections::BTreeSet::new();
        for fuel in 1..600 {
            stage.edit(tank).fuel = fuel;
            match random.u8(..12) {
                0..4 => stage.edit(turret).ammo = random.u32(..),
                4..8 => stage.edit(barrel).heat = random.u32(..3),
                8 => {
                    stage.despawn(shield);
                    shield = stage.add(turret, Shield::default());
                }
                _ => {}
            }
            truth.push((stage.edit(turret).ammo, stage.edit(barrel).heat, shield.id()));
            stage.tick();

            let shown = stage.read(ada, tank).fuel as usize;
            let (ammo, heat, shield) = truth[shown];
            let shields: Vec<_> = stage.client(ada).actors::<Shield>().map(Actor::id).collect();
            assert_eq!(stage.read(ada, turret).ammo, ammo, "at {shown} with {budget:?}");
            assert_eq!(stage.read(ada, barrel).heat, heat, "at {shown} with {budget:?}");
            assert_eq!(shields, [shield], "at {shown} with {budget:?}");
            states.insert(shown);
        }
        assert!(states.len() > 10, "{} states with {budget:?}", states.len());
    }
}

#[test]
fn each_change_reaches_the_subobject_that_it_was_made_on_and_no_other() {
    let mut stage = Stage::new();
    let ada = stage.enter(perfect());
    let ship = stage.spawn(ship(1));
    let shields = [1, 2, 3, 4].map(|charge| stage.add(ship, shield(charge)));
    stage.catch_up();
    stage.story(ada);

    stage.edit(shields[1]).charge = 20;
    stage.edit(shields[3]).charge = 40;
    stage.catch_up();

    assert_eq!(stage.story(ada), [Changed(shields[1].id()), Changed(shields[3].id())]);
    assert_eq!(shields.map(|shield| stage.read(ada, shield).charge), [1, 20, 3, 40]);
}

#[test]
fn a_subobject_has_calls_of_its_own_in_both_directions() {
    let mut stage = Stage::new();
    let ada = stage.enter(perfect());
    let tank = stage.spawn_for(ada, Tank::default());
    let (turret, barrel) = parts_of(&stage, tank);
    stage.catch_up();
    stage.story(ada);

    stage.client_mut(ada).call(turret, &Shot(1)).unwrap();
    stage.server_mut().call_owner(barrel, &Shot(2)).unwrap();
    stage.run(5);

    assert_eq!(stage.server_calls(), [(Some(stage.id(ada)), Some(turret.id()), Shot(1))]);
    assert_eq!(stage.story(ada), [Called(Some(barrel.id()))]);
}

#[test]
fn a_static_subobject_that_is_not_replicated_exists_with_blank_fields_and_costs_nothing() {
    let mut stage = Stage::new();
    let ada = stage.enter(perfect());
    let tank = stage.spawn(Tank::default());
    let (turret, barrel) = parts_of(&stage, tank);
    stage.server_mut().set_audience(turret, Audience::NOBODY).unwrap();
    (stage.edit(turret).ammo, stage.edit(barrel).heat) = (30, 40);

    assert_eq!(stage.cost(ada, |stage| stage.edit(turret).ammo = 29), 0);
    assert_eq!(stage.client(ada).subobject::<Turret>(tank), Ok(turret));
    assert_eq!(stage.client(ada).subobject::<Barrel>(tank), Ok(barrel));
    assert_eq!((stage.read(ada, turret).ammo, stage.read(ada, barrel).heat), (0, 0));

    stage.server_mut().set_audience(turret, Audience::ALL).unwrap();
    stage.catch_up();
    assert_eq!((stage.read(ada, turret).ammo, stage.read(ada, barrel).heat), (29, 40));
}

#[test]
fn a_dynamic_subobject_exists_only_for_its_audience_and_follows_a_change_of_owner() {
    let mut stage = Stage::new();
    let (ada, bob) = (stage.enter(lossy()), stage.enter(lossy()));
    let ship = stage.spawn_for(ada, ship(1));
    let shield = stage.add(ship, shield(5));
    let marker = stage.add(shield, Marker {});
    stage.server_mut().set_audience(shield, Audience::OWNER).unwrap();
    stage.catch_up();
    assert_eq!(stage.story(bob), [Spawned(ship.id())]);
    assert_eq!(stage.story(ada), [ship.id(), shield.id(), marker.id()].map(Spawned));

    stage.give(ship, bob);
    stage.catch_up();
    assert_eq!(stage.story(ada), [shield.id(), marker.id()].map(Left));
    assert_eq!(stage.story(bob), [shield.id(), marker.id()].map(Spawned));
}

#[test]
fn a_dynamic_subobject_is_made_and_removed_on_the_client_with_those_below_it() {
    let mut stage = Stage::new();
    let ada = stage.enter(lossy());
    let ship = stage.spawn(ship(1));
    stage.catch_up();
    stage.story(ada);

    let turret = stage.add(ship, Turret { ammo: 8 });
    let barrel = stage.server().subobject::<Barrel>(turret).unwrap();
    stage.catch_up();
    assert_eq!(stage.story(ada), [turret.id(), barrel.id()].map(Spawned));
    assert_eq!(stage.read(ada, turret).ammo, 8);
    assert_eq!(stage.client(ada).parent(barrel), Ok(Some(turret.id())));

    stage.despawn(turret);
    stage.catch_up();
    assert_eq!(stage.story(ada), [turret.id(), barrel.id()].map(Despawned));
    assert_eq!(stage.client(ada).ids().collect::<Vec<_>>(), [ship.id()]);
}

#[test]
fn a_subobject_without_fields_arrives_though_its_first_packets_are_lost() {
    let mut stage = Stage::new();
    let ada = stage.enter(slow());
    let ship = stage.spawn(ship(1));
    stage.catch_up();
    stage.story(ada);

    stage.set_conditions(ada, slow().loss(1.0), slow());
    let marker = stage.add(ship, Marker {});
    stage.run(20);
    assert!(!stage.has(ada, marker));
    stage.set_conditions(ada, slow(), slow());
    stage.catch_up();

    assert_eq!(stage.story(ada), [Spawned(marker.id())]);
}

#[test]
fn adding_and_removing_a_subobject_takes_a_few_bytes_however_many_there_are() {
    let mut stage = Stage::new();
    let ada = stage.enter(perfect());
    let ship = stage.spawn(ship(1));
    let shields: Vec<_> = (0..100).map(|n| stage.add(ship, shield(n * 1_000_003))).collect();

    let added = stage.cost(ada, |stage| _ = stage.add(ship, Marker {}));
    let removed = stage.cost(ada, |stage| stage.despawn(shields[50]));
    assert!((1..=10).contains(&added) && (1..=10).contains(&removed), "{added}, {removed}");
}

#[test]
fn a_subobject_that_holds_the_position_takes_its_whole_family_out_of_range() {
    let mut stage = Stage::new();
    let ada = stage.enter(lossy());
    stage.look_from(ada, 0.0);
    let tank = stage.spawn(Tank::default());
    let (turret, barrel) = parts_of(&stage, tank);
    let transform = stage.add(turret, Transform::default());
    let family = [tank.id(), turret.id(), barrel.id(), transform.id()];
    stage.catch_up();
    assert_eq!(stage.story(ada), family.map(Spawned));

    stage.edit(transform).position = [1000.0, 0.0];
    stage.catch_up();
    assert_eq!(stage.story(ada), family.map(Left));

    // Without a position it is not culled.
    stage.despawn(transform);
    stage.catch_up();
    assert_eq!(stage.story(ada), [tank.id(), turret.id(), barrel.id()].map(Spawned));
}

#[test]
fn a_despawn_gives_one_event_for_each_of_the_family() {
    for seed in 0..10 {
        let mut stage = Stage::seeded(seed);
        let ada = stage.enter(lossy());
        let tank = stage.spawn(Tank::default());
        let (turret, barrel) = parts_of(&stage, tank);
        let shield = stage.add(barrel, shield(1));
        stage.catch_up();
        stage.story(ada);

        stage.despawn(tank);
        stage.catch_up();
        let family = [tank.id(), turret.id(), barrel.id(), shield.id()];
        assert_eq!(stage.story(ada), family.map(Despawned));
    }
}

#[test]
fn the_largest_family_arrives_and_takes_no_more() {
    let mut stage = Stage::new();
    let ada = stage.enter(lossy());
    let ship = stage.spawn(ship(1));
    let deepest = (0..limits::MAX_SUBOBJECTS as u32)
        .fold(ship.id(), |parent, n| stage.add(parent, shield(n * 1_000_003)).id());
    let refused = stage.server_mut().add_subobject(deepest, Marker {});
    assert!(matches!(refused, Err(Error::Limit { .. })));

    stage.catch_up();
    assert_eq!(stage.read(ada, Actor::<Shield>::from(deepest)).charge, 255 * 1_000_003);
}

#[test]
fn an_unchanged_subobject_stops_travelling_with_its_busy_actor_once_it_has_arrived() {
    #[derive(Replicate, Clone, Default)]
    struct Tally(u32);

    let mut harness = harness::Harness::new(
        Server::new(&Protocol::builder().actor::<Tally>().build().unwrap()),
        1,
    );
    let peer = harness
        .join(harness::Conditions::new().round_trip(std::time::Duration::from_millis(150)))
        .unwrap();
    let (client, busy) =
        (harness.client_id(peer).unwrap(), harness.server_mut().spawn(Tally(0)).unwrap());
    harness.server_mut().add_subobject(busy, Tally(7)).unwrap();
    for _ in 0..100 {
        harness.server_mut().get_mut(busy).unwrap().0 += 1;
        harness.tick();
    }
    let updates = harness.server().traffic(client).unwrap().updates;
    assert!((101..=107).contains(&updates), "{updates}");
}
