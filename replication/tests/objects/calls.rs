//! Who gets a call, and in what order.

use tickwire_replication::*;

use crate::{
    game::*,
    stage::{Seen::*, *},
};

#[test]
fn a_call_to_the_owner_reaches_no_other_client() {
    let mut stage = Stage::new();
    let (ada, bob) = (stage.enter(perfect()), stage.enter(perfect()));
    let ship = stage.spawn_for(ada, ship(1));
    stage.server_mut().call_owner(ship, &Shot(1)).unwrap();
    stage.give(ship, bob);
    stage.server_mut().call_owner(ship, &Shot(2)).unwrap();
    stage.catch_up();

    assert_eq!(stage.calls::<Shot>(ada), [Shot(1)]);
    assert_eq!(stage.calls::<Shot>(bob), [Shot(2)]);
}

#[test]
fn a_multicast_reaches_the_clients_that_have_its_actor_and_is_echoed_if_its_type_says_so() {
    let mut stage = Stage::new();
    let [near, far, blind] = [(); 3].map(|()| stage.enter(perfect()));
    let ship = stage.spawn(ship(1));
    stage.look_from(near, 10.0);
    stage.look_from(far, 1000.0);
    stage.hide(ship, blind, true);
    stage.server_mut().multicast(ship, &Fanfare).unwrap();
    stage.server_mut().multicast(ship, &Spark(1)).unwrap();
    stage.catch_up();

    assert_eq!([near, far, blind].map(|peer| stage.rpcs(peer).len()), [2, 0, 0]);
    assert_eq!(stage.server_events().len(), 1);
    stage.server_mut().multicast(ship, &Fanfare).unwrap();
    assert_eq!(stage.server_calls(), [(None, Some(ship.id()), Fanfare)]);
}

#[test]
fn messages_without_an_actor_go_to_one_client_to_all_and_to_the_server() {
    let mut stage = Stage::new();
    let (ada, bob) = (stage.enter(perfect()), stage.enter(perfect()));
    let ada_id = stage.id(ada);
    stage.server_mut().send(ada_id, &Shot(1)).unwrap();
    stage.server_mut().broadcast(&Shot(2)).unwrap();
    stage.client_mut(bob).send(&Shot(3)).unwrap();
    stage.run(5);

    assert_eq!(stage.calls::<Shot>(ada), [Shot(1), Shot(2)]);
    assert_eq!(stage.calls::<Shot>(bob), [Shot(2)]);
    assert_eq!(stage.server_calls(), [(Some(stage.id(bob)), None, Shot(3))]);
}

#[test]
fn only_the_owner_calls_the_server_on_an_actor_even_before_it_hears_of_a_transfer() {
    let mut stage = Stage::new();
    let (ada, bob) = (stage.enter(slow()), stage.enter(slow()));
    let ship = stage.spawn_for(ada, ship(1));
    stage.catch_up();
    assert_eq!(stage.client_mut(bob).call(ship, &Shot(0)), Err(Error::NotOwned(ship.id())));
    stage.client_mut(ada).call(ship, &Shot(1)).unwrap();
    stage.run(10);

    stage.give(ship, bob);
    stage.client_mut(ada).call(ship, &Shot(2)).unwrap();
    stage.catch_up();

    assert_eq!(stage.server_calls(), [(Some(stage.id(ada)), Some(ship.id()), Shot(1))]);
    assert_eq!(stage.traffic(ada).rejected_rpcs, 1);
}

#[test]
fn reliable_calls_arrive_once_and_in_order_both_ways_on_a_lossy_link() {
    let mut stage = Stage::new();
    let ada = stage.enter(lossy().bursts(3.0));
    let ship = stage.spawn_for(ada, ship(1));
    stage.catch_up();
    for number in 0..300 {
        // Calls on a new actor must wait for it, and the others for them.
        let target = if number % 7 == 0 { stage.spawn(Ship::default()) } else { ship };
        match number % 3 {
            0 => stage.server_mut().broadcast(&Shot(number)).unwrap(),
            _ => stage.server_mut().multicast(target, &Shot(number)).unwrap(),
        }
        stage.client_mut(ada).call(ship, &Shot(number)).unwrap();
        stage.run((number % 2).into());
    }
    stage.run(200);

    let all: Vec<_> = (0..300).map(Shot).collect();
    assert_eq!(stage.calls::<Shot>(ada), all);
    assert_eq!(Vec::from_iter(stage.server_calls::<Shot>().into_iter().map(|call| call.2)), all);
}

#[test]
fn unreliable_calls_are_lost_with_their_packets_and_never_come_twice() {
    let mut stage = Stage::new();
    let ada = stage.enter(lossy());
    for number in 0..300 {
        stage.server_mut().broadcast(&Spark(number)).unwrap();
        stage.client_mut(ada).send(&Spark(number)).unwrap();
        stage.tick();
    }
    stage.run(60);

    let up: Vec<_> = stage.server_calls::<Spark>().into_iter().map(|call| call.2).collect();
    for sparks in [stage.calls::<Spark>(ada), up] {
        assert!((180..280).contains(&sparks.len()), "{}", sparks.len());
        assert!(sparks.is_sorted_by(|a, b| a.0 < b.0));
    }
}

#[test]
fn an_unreliable_call_made_just_before_a_despawn_arrives() {
    let mut stage = Stage::new();
    let (ada, ship) = (stage.enter(slow()), stage.spawn(ship(0)));
    stage.catch_up();
    stage.server_mut().multicast(ship, &Spark(7)).unwrap();
    stage.server_mut().despawn(ship).unwrap();
    stage.catch_up();
    assert_eq!(stage.calls::<Spark>(ada), [Spark(7)]);
}

#[test]
fn unreliable_calls_of_every_size_get_through_any_budget() {
    for budget in [None, Some(12), Some(30), Some(100)] {
        let mut stage = Stage::new();
        let ada = stage.enter_with(ClientConfig::new(), budget, slow());
        let ship = stage.spawn(ship(0));
        let lengths: Vec<_> = (0..110).step_by(3).chain([1180, 1190, 3000]).collect();
        for &length in &lengths {
            stage.server_mut().broadcast(&Voice(noise(1, length))).unwrap();
        }
        for health in 0..4000 {
            stage.edit(ship).health = health;
            stage.tick();
        }
        let mut heard: Vec<_> =
            stage.calls::<Voice>(ada).iter().map(|voice| voice.0.len()).collect();
        heard.sort_unstable();
        assert_eq!(heard, lengths, "with {budget:?}");
    }
}

#[test]
fn a_spawn_a_call_and_a_despawn_in_one_tick_arrive_in_that_order() {
    for seed in 0..20 {
        let mut stage = Stage::seeded(seed);
        // With a budget the spawn takes many packets, and the call only one.
        let ada = stage.enter_with(ClientConfig::new(), (seed % 2 == 1).then_some(40), lossy());
        let rocket = stage.spawn(Ship { name: "Long March ".repeat(20), ..ship(7) }).id();
        stage.server_mut().multicast(rocket, &Shot(1)).unwrap();
        stage.despawn(rocket);
        stage.run(150);

        assert_eq!(stage.story(ada), [Spawned(rocket), Called(Some(rocket)), Despawned(rocket)]);
    }
}

#[test]
fn an_actor_that_lives_for_one_call_arrives_with_its_values_small_or_large() {
    for length in [10, 3000] {
        let mut stage = Stage::new();
        let ada = stage.enter(slow());
        let flyer = stage.spawn(canvas(noise(1, length)));
        stage.server_mut().multicast(flyer, &Shot(1)).unwrap();
        stage.despawn(flyer);

        assert!((0..100).any(|_| {
            stage.tick();
            stage.has(ada, flyer)
        }));
        assert_eq!(stage.read(ada, flyer).pixels.len(), length);
        stage.catch_up();
        let flyer = flyer.id();
        assert_eq!(stage.story(ada), [Spawned(flyer), Called(Some(flyer)), Despawned(flyer)]);
    }
}

#[test]
fn a_call_on_a_nested_subobject_finds_its_parents_though_they_were_removed_in_that_tick() {
    for (seed, has_arrived) in (0..10).zip([false, true].into_iter().cycle()) {
        let mut stage = Stage::seeded(seed);
        let ada = stage.enter(lossy());
        let ship = stage.spawn(ship(1));
        stage.catch_up();
        stage.story(ada);

        let turret = stage.add(ship, Turret::default()).id();
        let barrel = stage.server().subobject::<Barrel>(turret).unwrap().id();
        if has_arrived {
            stage.catch_up();
        }
        stage.server_mut().multicast(barrel, &Shot(1)).unwrap();
        stage.despawn(turret);
        stage.run(150);

        let (spawns, despawns) = ([turret, barrel].map(Spawned), [turret, barrel].map(Despawned));
        assert_eq!(stage.story(ada), [&spawns[..], &[Called(Some(barrel))], &despawns].concat());
    }
}

#[test]
fn a_call_on_a_subobject_finds_its_static_subobjects_though_it_was_removed_in_that_tick() {
    let mut stage = Stage::new();
    let ada = stage.enter(slow());
    let ship = stage.spawn(ship(1));
    stage.catch_up();
    stage.story(ada);

    let turret = stage.add(ship, Turret::default()).id();
    let barrel = stage.server().subobject::<Barrel>(turret).unwrap().id();
    stage.server_mut().multicast(turret, &Shot(1)).unwrap();
    stage.despawn(turret);
    stage.run(60);

    let (spawns, despawns) = ([turret, barrel].map(Spawned), [turret, barrel].map(Despawned));
    assert_eq!(stage.story(ada), [&spawns[..], &[Called(Some(turret))], &despawns].concat());
}

#[test]
fn a_call_on_an_actor_that_is_shown_again_waits_for_its_new_spawn() {
    for seed in 0..10 {
        let mut stage = Stage::seeded(seed);
        let ada = stage.enter(lossy());
        let ship = stage.spawn(ship(1)).id();
        stage.catch_up();
        stage.story(ada);

        stage.hide(ship, ada, true);
        stage.tick();
        stage.hide(ship, ada, false);
        stage.server_mut().multicast(ship, &Shot(1)).unwrap();
        stage.run(150);
        assert_eq!(stage.story(ada), [Left(ship), Spawned(ship), Called(Some(ship))]);
    }
}

#[test]
fn a_call_on_a_dormant_actor_arrives_without_waking_it() {
    let mut stage = Stage::new();
    let ada = stage.enter(perfect());
    let ship = stage.server_mut().spawn_with(ship(1), |ship| ship.dormancy(Dormancy::All)).unwrap();
    stage.catch_up();
    stage.story(ada);

    stage.edit(ship).health = 2;
    stage.server_mut().multicast(ship, &Shot(1)).unwrap();
    stage.catch_up();
    assert_eq!(stage.story(ada), [Called(Some(ship.id()))]);
}

#[test]
fn a_call_goes_by_the_name_in_its_attribute() {
    #[derive(Wire)]
    #[wire(name = "Shot")]
    struct Renamed(u32);

    let both =
        Protocol::builder().rpc::<Shot>(Direction::Both).rpc::<Renamed>(Direction::Both).build();
    assert!(both.unwrap_err().to_string().starts_with("Shot: two RPCs have this name"));
}
