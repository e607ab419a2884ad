//! Subobjects: static, dynamic and nested.

use tickwire_replication::*;

use crate::{
    game::*,
    rig::{Seen::*, *},
};

fn parts_of(rig: &Rig, tank: Actor<Tank>) -> (Actor<Turret>, Actor<Barrel>) {
    (rig.server().subobject(tank).unwrap(), rig.server().subobject(tank).unwrap())
}

#[test]
fn an_actor_spawns_once_with_its_values_and_subobjects_in_place() {
    for seed in 0..10 {
        let mut rig = Rig::seeded(seed);
        let ada = rig.add_client_with(ClientConfig::new(), Some(14), lossy());
        let tank = rig.spawn(Tank { fuel: 70_000 });
        let (turret, barrel) = parts_of(&rig, tank);
        rig.edit(barrel).heat = 90_000;

        assert!((0..600).any(|_| {
            rig.tick();
            rig.client(ada).ids().count() > 0
        }));
        assert_eq!(rig.read(ada, tank).fuel, 70_000);
        assert_eq!(rig.read(ada, barrel).heat, 90_000);

        rig.edit(tank).fuel = 1;
        rig.catch_up();
        let spawns = [tank.id(), turret.id(), barrel.id()].map(Spawned);
        assert_eq!(rig.event_log(ada), [&spawns[..], &[Changed(tank.id())]].concat());
    }
}

#[test]
fn an_update_of_an_actor_and_its_subobjects_applies_whole_under_loss() {
    for budget in [None, Some(14), Some(40)] {
        let mut rig = Rig::new();
        let ada = rig.add_client_with(ClientConfig::new(), budget, lossy());
        let tank = rig.spawn(Tank::default());
        let (turret, barrel) = parts_of(&rig, tank);
        let mut shield = rig.add(tank, shield(0));
        rig.catch_up();

        // The tank's fuel names a tick, whose values its subobjects must have too.
        let (mut random, mut truth) = (fastrand::Rng::with_seed(5), vec![(0, 0, shield.id())]);
        let mut states = std::collections::BTreeSet::new();
        for fuel in 1..600 {
            rig.edit(tank).fuel = fuel;
            match random.u8(..12) {
                0..4 => rig.edit(turret).ammo = random.u32(..),
                4..8 => rig.edit(barrel).heat = random.u32(..3),
                8 => {
                    rig.despawn(shield);
                    shield = rig.add(turret, Shield::default());
                }
                _ => {}
            }
            truth.push((rig.edit(turret).ammo, rig.edit(barrel).heat, shield.id()));
            rig.tick();

            let shown = rig.read(ada, tank).fuel as usize;
            let (ammo, heat, shield) = truth[shown];
            let shields: Vec<_> = rig.client(ada).actors::<Shield>().map(Actor::id).collect();
            assert_eq!(rig.read(ada, turret).ammo, ammo, "at {shown} with {budget:?}");
            assert_eq!(rig.read(ada, barrel).heat, heat, "at {shown} with {budget:?}");
            assert_eq!(shields, [shield], "at {shown} with {budget:?}");
            states.insert(shown);
        }
        assert!(states.len() > 10, "{} states with {budget:?}", states.len());
    }
}

#[test]
fn each_change_reaches_the_subobject_that_it_was_made_on_and_no_other() {
    let mut rig = Rig::new();
    let ada = rig.add_client(perfect());
    let ship = rig.spawn(ship(1));
    let shields = [1, 2, 3, 4].map(|charge| rig.add(ship, shield(charge)));
    rig.catch_up();
    rig.event_log(ada);

    rig.edit(shields[1]).charge = 20;
    rig.edit(shields[3]).charge = 40;
    rig.catch_up();

    assert_eq!(rig.event_log(ada), [Changed(shields[1].id()), Changed(shields[3].id())]);
    assert_eq!(shields.map(|shield| rig.read(ada, shield).charge), [1, 20, 3, 40]);
}

#[test]
fn a_subobject_has_rpcs_of_its_own_in_both_directions() {
    let mut rig = Rig::new();
    let ada = rig.add_client(perfect());
    let tank = rig.spawn_for(ada, Tank::default());
    let (turret, barrel) = parts_of(&rig, tank);
    rig.catch_up();
    rig.event_log(ada);

    rig.client_mut(ada).call(turret, &Shot(1)).unwrap();
    rig.server_mut().call_owner(barrel, &Shot(2)).unwrap();
    rig.run(5);

    assert_eq!(rig.server_rpcs(), [(Some(rig.id(ada)), Some(turret.id()), Shot(1))]);
    assert_eq!(rig.event_log(ada), [GotRpc(Some(barrel.id()))]);
}

#[test]
fn a_static_subobject_that_is_not_replicated_exists_with_blank_fields_and_costs_nothing() {
    let mut rig = Rig::new();
    let ada = rig.add_client(perfect());
    let tank = rig.spawn(Tank::default());
    let (turret, barrel) = parts_of(&rig, tank);
    rig.server_mut().set_audience(turret, Audience::NOBODY).unwrap();
    (rig.edit(turret).ammo, rig.edit(barrel).heat) = (30, 40);

    assert_eq!(rig.cost(ada, |rig| rig.edit(turret).ammo = 29), 0);
    assert_eq!(rig.client(ada).subobject::<Turret>(tank), Ok(turret));
    assert_eq!(rig.client(ada).subobject::<Barrel>(tank), Ok(barrel));
    assert_eq!((rig.read(ada, turret).ammo, rig.read(ada, barrel).heat), (0, 0));

    rig.server_mut().set_audience(turret, Audience::ALL).unwrap();
    rig.catch_up();
    assert_eq!((rig.read(ada, turret).ammo, rig.read(ada, barrel).heat), (29, 40));
}

#[test]
fn a_dynamic_subobject_exists_only_for_its_audience_and_follows_a_change_of_owner() {
    let mut rig = Rig::new();
    let (ada, bob) = (rig.add_client(lossy()), rig.add_client(lossy()));
    let ship = rig.spawn_for(ada, ship(1));
    let shield = rig.add(ship, shield(5));
    let marker = rig.add(shield, Marker {});
    rig.server_mut().set_audience(shield, Audience::OWNER).unwrap();
    rig.catch_up();
    assert_eq!(rig.event_log(bob), [Spawned(ship.id())]);
    assert_eq!(rig.event_log(ada), [ship.id(), shield.id(), marker.id()].map(Spawned));

    rig.give(ship, bob);
    rig.catch_up();
    assert_eq!(rig.event_log(ada), [shield.id(), marker.id()].map(Left));
    assert_eq!(rig.event_log(bob), [shield.id(), marker.id()].map(Spawned));
}

#[test]
fn a_dynamic_subobject_is_made_and_removed_on_the_client_with_those_below_it() {
    let mut rig = Rig::new();
    let ada = rig.add_client(lossy());
    let ship = rig.spawn(ship(1));
    rig.catch_up();
    rig.event_log(ada);

    let turret = rig.add(ship, Turret { ammo: 8 });
    let barrel = rig.server().subobject::<Barrel>(turret).unwrap();
    rig.catch_up();
    assert_eq!(rig.event_log(ada), [turret.id(), barrel.id()].map(Spawned));
    assert_eq!(rig.read(ada, turret).ammo, 8);
    assert_eq!(rig.client(ada).parent(barrel), Ok(Some(turret.id())));

    rig.despawn(turret);
    rig.catch_up();
    assert_eq!(rig.event_log(ada), [turret.id(), barrel.id()].map(Despawned));
    assert_eq!(rig.client(ada).ids().collect::<Vec<_>>(), [ship.id()]);
}

#[test]
fn a_subobject_without_fields_arrives_though_its_first_packets_are_lost() {
    let mut rig = Rig::new();
    let ada = rig.add_client(slow());
    let ship = rig.spawn(ship(1));
    rig.catch_up();
    rig.event_log(ada);

    rig.set_conditions(ada, slow().loss(1.0), slow());
    let marker = rig.add(ship, Marker {});
    rig.run(20);
    assert!(!rig.has(ada, marker));
    rig.set_conditions(ada, slow(), slow());
    rig.catch_up();

    assert_eq!(rig.event_log(ada), [Spawned(marker.id())]);
}

#[test]
fn adding_and_removing_a_subobject_takes_a_few_bytes_however_many_there_are() {
    let mut rig = Rig::new();
    let ada = rig.add_client(perfect());
    let ship = rig.spawn(ship(1));
    let shields: Vec<_> = (0..100).map(|n| rig.add(ship, shield(n * 1_000_003))).collect();

    let added = rig.cost(ada, |rig| _ = rig.add(ship, Marker {}));
    let removed = rig.cost(ada, |rig| rig.despawn(shields[50]));
    assert!((1..=10).contains(&added) && (1..=10).contains(&removed), "{added}, {removed}");
}

#[test]
fn a_subobject_that_holds_the_position_takes_its_whole_family_out_of_range() {
    let mut rig = Rig::new();
    let ada = rig.add_client(lossy());
    rig.set_viewer(ada, 0.0);
    let tank = rig.spawn(Tank::default());
    let (turret, barrel) = parts_of(&rig, tank);
    let transform = rig.add(turret, Transform::default());
    let family = [tank.id(), turret.id(), barrel.id(), transform.id()];
    rig.catch_up();
    assert_eq!(rig.event_log(ada), family.map(Spawned));

    rig.edit(transform).position = [1000.0, 0.0];
    rig.catch_up();
    assert_eq!(rig.event_log(ada), family.map(Left));

    // Without a position it is not culled.
    rig.despawn(transform);
    rig.catch_up();
    assert_eq!(rig.event_log(ada), [tank.id(), turret.id(), barrel.id()].map(Spawned));
}

#[test]
fn a_despawn_gives_one_event_for_each_of_the_family() {
    for seed in 0..10 {
        let mut rig = Rig::seeded(seed);
        let ada = rig.add_client(lossy());
        let tank = rig.spawn(Tank::default());
        let (turret, barrel) = parts_of(&rig, tank);
        let shield = rig.add(barrel, shield(1));
        rig.catch_up();
        rig.event_log(ada);

        rig.despawn(tank);
        rig.catch_up();
        let family = [tank.id(), turret.id(), barrel.id(), shield.id()];
        assert_eq!(rig.event_log(ada), family.map(Despawned));
    }
}

#[test]
fn the_largest_family_arrives_and_takes_no_more() {
    let mut rig = Rig::new();
    let ada = rig.add_client(lossy());
    let ship = rig.spawn(ship(1));
    let deepest = (0..limits::MAX_SUBOBJECTS as u32)
        .fold(ship.id(), |parent, n| rig.add(parent, shield(n * 1_000_003)).id());
    let refused = rig.server_mut().add_subobject(deepest, Marker {});
    assert!(matches!(refused, Err(Error::Limit { .. })));

    rig.catch_up();
    assert_eq!(rig.read(ada, Actor::<Shield>::from(deepest)).charge, 255 * 1_000_003);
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

#[test]
fn the_largest_family_arrives_with_the_longest_strings_that_are_not_large_values() {
    #[derive(Replicate, Clone, Debug, PartialEq)]
    struct Pages([String; limits::MAX_PARTS]);

    let protocol = Protocol::builder().actor::<Pages>().build().unwrap();
    let mut harness = harness::Harness::new(Server::new(&protocol), 1);
    let config = ConnectionConfig::new().budget(Budget::Unlimited);
    let peer = harness.join_with(ClientConfig::new(), config, harness::Conditions::new()).unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    let mut full =
        || Pages(std::array::from_fn(|_| (0..1021).map(|_| random.alphabetic()).collect()));
    let actor = harness.server_mut().spawn(full()).unwrap();
    let added =
        (0..limits::MAX_SUBOBJECTS).map(|_| harness.server_mut().add_subobject(actor, full()));
    let last = added.last().unwrap().unwrap();

    assert!(harness.settle(3000), "{:?}", harness.refusals());
    assert_eq!(&harness.client(peer).get(last).unwrap(), harness.server().get(last).unwrap());
}
