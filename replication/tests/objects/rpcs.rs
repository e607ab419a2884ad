//! Who gets an RPC, and in what order.

use tickwire_replication::*;

use crate::{
    game::*,
    rig::{Seen::*, *},
};

#[test]
fn an_rpc_to_the_owner_reaches_no_other_client() {
    let mut rig = Rig::new();
    let (ada, bob) = (rig.add_client(perfect()), rig.add_client(perfect()));
    let ship = rig.spawn_for(ada, ship(1));
    rig.server_mut().call_owner(ship, &Shot(1)).unwrap();
    rig.give(ship, bob);
    rig.server_mut().call_owner(ship, &Shot(2)).unwrap();
    rig.catch_up();

    assert_eq!(rig.rpcs_of::<Shot>(ada), [Shot(1)]);
    assert_eq!(rig.rpcs_of::<Shot>(bob), [Shot(2)]);
}

#[test]
fn a_multicast_reaches_the_clients_that_have_its_actor_and_is_echoed_if_its_type_says_so() {
    let mut rig = Rig::new();
    let [near, far, blind] = [(); 3].map(|()| rig.add_client(perfect()));
    let ship = rig.spawn(ship(1));
    rig.set_viewer(near, 10.0);
    rig.set_viewer(far, 1000.0);
    rig.hide(ship, blind, true);
    rig.server_mut().multicast(ship, &Fanfare).unwrap();
    rig.server_mut().multicast(ship, &Spark(1)).unwrap();
    rig.catch_up();

    assert_eq!([near, far, blind].map(|peer| rig.rpcs(peer).len()), [2, 0, 0]);
    assert_eq!(rig.server_events().len(), 1);
    rig.server_mut().multicast(ship, &Fanfare).unwrap();
    assert_eq!(rig.server_rpcs(), [(None, Some(ship.id()), Fanfare)]);
}

#[test]
fn messages_without_an_actor_go_to_one_client_to_all_and_to_the_server() {
    let mut rig = Rig::new();
    let (ada, bob) = (rig.add_client(perfect()), rig.add_client(perfect()));
    let ada_id = rig.id(ada);
    rig.server_mut().send(ada_id, &Shot(1)).unwrap();
    rig.server_mut().broadcast(&Shot(2)).unwrap();
    rig.client_mut(bob).send(&Shot(3)).unwrap();
    rig.run(5);

    assert_eq!(rig.rpcs_of::<Shot>(ada), [Shot(1), Shot(2)]);
    assert_eq!(rig.rpcs_of::<Shot>(bob), [Shot(2)]);
    assert_eq!(rig.server_rpcs(), [(Some(rig.id(bob)), None, Shot(3))]);
}

#[test]
fn only_the_owner_sends_rpcs_on_an_actor_even_before_it_hears_of_a_transfer() {
    let mut rig = Rig::new();
    let (ada, bob) = (rig.add_client(slow()), rig.add_client(slow()));
    let ship = rig.spawn_for(ada, ship(1));
    rig.catch_up();
    assert_eq!(rig.client_mut(bob).call(ship, &Shot(0)), Err(Error::NotOwned(ship.id())));
    rig.client_mut(ada).call(ship, &Shot(1)).unwrap();
    rig.run(10);

    rig.give(ship, bob);
    rig.client_mut(ada).call(ship, &Shot(2)).unwrap();
    rig.catch_up();

    assert_eq!(rig.server_rpcs(), [(Some(rig.id(ada)), Some(ship.id()), Shot(1))]);
    assert_eq!(rig.traffic(ada).rejected_rpcs, 1);
}

#[test]
fn reliable_rpcs_arrive_once_and_in_order_both_ways_on_a_lossy_link() {
    let mut rig = Rig::new();
    let ada = rig.add_client(lossy().bursts(3.0));
    let ship = rig.spawn_for(ada, ship(1));
    rig.catch_up();
    for number in 0..300 {
        // RPCs on a new actor must wait for it, and the others for them.
        let target = if number % 7 == 0 { rig.spawn(Ship::default()) } else { ship };
        match number % 3 {
            0 => rig.server_mut().broadcast(&Shot(number)).unwrap(),
            _ => rig.server_mut().multicast(target, &Shot(number)).unwrap(),
        }
        rig.client_mut(ada).call(ship, &Shot(number)).unwrap();
        rig.run((number % 2).into());
    }
    rig.run(200);

    let all: Vec<_> = (0..300).map(Shot).collect();
    assert_eq!(rig.rpcs_of::<Shot>(ada), all);
    assert_eq!(Vec::from_iter(rig.server_rpcs::<Shot>().into_iter().map(|rpc| rpc.2)), all);
}

#[test]
fn unreliable_rpcs_are_lost_with_their_packets_and_never_come_twice() {
    let mut rig = Rig::new();
    let ada = rig.add_client(lossy());
    for number in 0..300 {
        rig.server_mut().broadcast(&Spark(number)).unwrap();
        rig.client_mut(ada).send(&Spark(number)).unwrap();
        rig.tick();
    }
    rig.run(60);

    let up: Vec<_> = rig.server_rpcs::<Spark>().into_iter().map(|rpc| rpc.2).collect();
    for sparks in [rig.rpcs_of::<Spark>(ada), up] {
        assert!((180..280).contains(&sparks.len()), "{}", sparks.len());
        assert!(sparks.is_sorted_by(|a, b| a.0 < b.0));
    }
}

#[test]
fn an_unreliable_rpc_made_just_before_a_despawn_arrives() {
    let mut rig = Rig::new();
    let (ada, ship) = (rig.add_client(slow()), rig.spawn(ship(0)));
    rig.catch_up();
    rig.server_mut().multicast(ship, &Spark(7)).unwrap();
    rig.server_mut().despawn(ship).unwrap();
    rig.catch_up();
    assert_eq!(rig.rpcs_of::<Spark>(ada), [Spark(7)]);
}

#[test]
fn unreliable_rpcs_of_every_size_get_through_any_budget() {
    for budget in [None, Some(12), Some(30), Some(100)] {
        let mut rig = Rig::new();
        let ada = rig.add_client_with(ClientConfig::new(), budget, slow());
        let ship = rig.spawn(ship(0));
        let lengths: Vec<_> = (0..110).step_by(3).chain([1180, 1190, 3000]).collect();
        for &length in &lengths {
            rig.server_mut().broadcast(&Voice(noise(1, length))).unwrap();
        }
        for health in 0..4000 {
            rig.edit(ship).health = health;
            rig.tick();
        }
        let mut heard: Vec<_> =
            rig.rpcs_of::<Voice>(ada).iter().map(|voice| voice.0.len()).collect();
        heard.sort_unstable();
        assert_eq!(heard, lengths, "with {budget:?}");
    }
}

#[test]
fn a_spawn_an_rpc_and_a_despawn_in_one_tick_arrive_in_that_order() {
    for seed in 0..20 {
        let mut rig = Rig::seeded(seed);
        // With a budget the spawn takes many packets, and the RPC only one.
        let ada = rig.add_client_with(ClientConfig::new(), (seed % 2 == 1).then_some(40), lossy());
        let rocket = rig.spawn(Ship { name: "Long March ".repeat(20), ..ship(7) }).id();
        rig.server_mut().multicast(rocket, &Shot(1)).unwrap();
        rig.despawn(rocket);
        rig.run(150);

        assert_eq!(rig.event_log(ada), [Spawned(rocket), GotRpc(Some(rocket)), Despawned(rocket)]);
    }
}

#[test]
fn an_actor_that_lives_for_one_rpc_arrives_with_its_values_small_or_large() {
    for length in [10, 3000] {
        let mut rig = Rig::new();
        let ada = rig.add_client(slow());
        let flyer = rig.spawn(canvas(noise(1, length)));
        rig.server_mut().multicast(flyer, &Shot(1)).unwrap();
        rig.despawn(flyer);

        assert!((0..100).any(|_| {
            rig.tick();
            rig.has(ada, flyer)
        }));
        assert_eq!(rig.read(ada, flyer).pixels.len(), length);
        rig.catch_up();
        let flyer = flyer.id();
        assert_eq!(rig.event_log(ada), [Spawned(flyer), GotRpc(Some(flyer)), Despawned(flyer)]);
    }
}

#[test]
fn an_rpc_on_a_nested_subobject_finds_its_parents_though_they_were_removed_in_that_tick() {
    for (seed, has_arrived) in (0..10).zip([false, true].into_iter().cycle()) {
        let mut rig = Rig::seeded(seed);
        let ada = rig.add_client(lossy());
        let ship = rig.spawn(ship(1));
        rig.catch_up();
        rig.event_log(ada);

        let turret = rig.add(ship, Turret::default()).id();
        let barrel = rig.server().subobject::<Barrel>(turret).unwrap().id();
        if has_arrived {
            rig.catch_up();
        }
        rig.server_mut().multicast(barrel, &Shot(1)).unwrap();
        rig.despawn(turret);
        rig.run(150);

        let (spawns, despawns) = ([turret, barrel].map(Spawned), [turret, barrel].map(Despawned));
        assert_eq!(rig.event_log(ada), [&spawns[..], &[GotRpc(Some(barrel))], &despawns].concat());
    }
}

#[test]
fn an_rpc_on_a_subobject_finds_its_static_subobjects_though_it_was_removed_in_that_tick() {
    let mut rig = Rig::new();
    let ada = rig.add_client(slow());
    let ship = rig.spawn(ship(1));
    rig.catch_up();
    rig.event_log(ada);

    let turret = rig.add(ship, Turret::default()).id();
    let barrel = rig.server().subobject::<Barrel>(turret).unwrap().id();
    rig.server_mut().multicast(turret, &Shot(1)).unwrap();
    rig.despawn(turret);
    rig.run(60);

    let (spawns, despawns) = ([turret, barrel].map(Spawned), [turret, barrel].map(Despawned));
    assert_eq!(rig.event_log(ada), [&spawns[..], &[GotRpc(Some(turret))], &despawns].concat());
}

#[test]
fn an_rpc_on_an_actor_that_is_shown_again_waits_for_its_new_spawn() {
    for seed in 0..10 {
        let mut rig = Rig::seeded(seed);
        let ada = rig.add_client(lossy());
        let ship = rig.spawn(ship(1)).id();
        rig.catch_up();
        rig.event_log(ada);

        rig.hide(ship, ada, true);
        rig.tick();
        rig.hide(ship, ada, false);
        rig.server_mut().multicast(ship, &Shot(1)).unwrap();
        rig.run(150);
        assert_eq!(rig.event_log(ada), [Left(ship), Spawned(ship), GotRpc(Some(ship))]);
    }
}

#[test]
fn an_rpc_on_a_dormant_actor_arrives_without_waking_it() {
    let mut rig = Rig::new();
    let ada = rig.add_client(perfect());
    let ship = rig.server_mut().spawn_with(ship(1), |ship| ship.dormancy(Dormancy::All)).unwrap();
    rig.catch_up();
    rig.event_log(ada);

    rig.edit(ship).health = 2;
    rig.server_mut().multicast(ship, &Shot(1)).unwrap();
    rig.catch_up();
    assert_eq!(rig.event_log(ada), [GotRpc(Some(ship.id()))]);
}

#[test]
fn an_rpc_goes_by_the_name_in_its_attribute() {
    #[derive(Wire)]
    #[wire(name = "Shot")]
    struct Renamed(u32);

    let both =
        Protocol::builder().rpc::<Shot>(Direction::Both).rpc::<Renamed>(Direction::Both).build();
    assert!(both.unwrap_err().to_string().starts_with("Shot: two RPCs have this name"));
}

#[test]
fn an_rpc_on_an_actor_reaches_the_one_client_that_is_named_and_says_its_stream() {
    let mut rig = Rig::new();
    let [ada, bob] = [(); 2].map(|()| rig.add_client(perfect()));
    let (ship, ada_id) = (rig.spawn_for(bob, ship(1)), rig.id(ada));
    rig.catch_up();
    rig.server_mut().call(ada_id, ship, &Shot(1)).unwrap();
    rig.catch_up();
    rig.server_mut().call(ada_id, ship, &Spark(2)).unwrap();
    rig.catch_up();

    let rpcs = rig.rpcs(ada);
    assert_eq!(Vec::from_iter(rpcs.iter().map(Rpc::stream)), [Some("default"), None]);
    assert_eq!(rig.rpcs(bob), []);
}
