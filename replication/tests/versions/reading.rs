//! What a client reads of a server of another version.

use std::{io::Cursor, time::Duration};

use tickwire_replication::{capture::*, harness::*, *};

use crate::game::*;

fn ship() -> new::Ship {
    new::Ship {
        shield: 900,
        health: 180,
        position: [1.125, -2.0],
        name: "Endeavour".into(),
        gait: new::Gait::Sprint { boost: 3, speed: 9.125 },
        cargo: vec![new::Item { maker: None, count: 200 }; 3],
        ..new::Ship::default()
    }
}

/// The same for the old version, whose attributes would refuse most of it.
fn boat() -> old::Boat {
    old::Boat {
        position: [1.125, -2.0],
        hp: 180,
        fuel: 7,
        name: "Endeavour".into(),
        gait: old::Gait::Walk { speed: 9.125 },
        cargo: vec![old::Item { count: 200 }; 3],
        log: 0,
    }
}

#[test]
fn an_old_client_gets_the_new_servers_exact_values_whatever_its_own_attributes() {
    let (mut harness, peer, _) = meet(&new::protocol(), &old::protocol());
    let id = harness.server_mut().spawn(ship()).unwrap().id();
    assert!(harness.settle(300));
    harness.run(30);
    assert_eq!(harness.client(peer).get(id), Ok(boat()));
    assert_eq!(harness.client(peer).sample(id, harness.now()), Ok(boat()));
    assert_eq!(harness.client(peer).protocol().schemas(), old::protocol().schemas());
}

#[test]
fn a_new_client_gets_defaults_for_what_the_old_server_lacks() {
    let (mut harness, peer, _) = meet(&old::protocol(), &new::protocol());
    let (gait, cargo) = (old::Gait::Walk { speed: 1.5 }, vec![old::Item { count: 9 }]);
    let boat = old::Boat { hp: 80, fuel: 1, gait, cargo, ..old::Boat::default() };
    let id = harness.server_mut().spawn(boat).unwrap().id();
    assert!(harness.settle(300));

    let gait = new::Gait::Walk { speed: 1.5, is_loud: true };
    let cargo = vec![new::Item { maker: None, count: 9 }];
    let client = harness.client(peer);
    assert_eq!(
        client.get(id),
        Ok(new::Ship { shield: 50, health: 80, gait, cargo, ..Default::default() })
    );
    assert_eq!(client.get(client.subobject::<new::Door>(id).unwrap()).unwrap().wood, "oak");
    assert_eq!(
        (client.server_knows::<new::Ship>(), client.server_knows::<new::Drone>()),
        (Ok(true), Ok(false))
    );
    assert!(matches!(client.server_knows::<old::Boat>(), Err(Error::Unregistered(_))));
}

#[test]
fn events_and_requests_go_by_the_clients_own_fields() {
    let (mut harness, peer, _) = meet(&new::protocol(), &old::protocol());
    let ship = harness.server_mut().spawn(new::Ship { log: 77, ..ship() }).unwrap();
    let changes = |harness: &mut Harness| -> Vec<String> {
        harness.run(60);
        let changed = events(harness, peer).into_iter().filter_map(|event| match event {
            ClientEvent::Changed { fields, .. } => {
                Some(fields.iter().collect::<Vec<_>>().join(" "))
            }
            _ => None,
        });
        changed.collect()
    };
    changes(&mut harness);

    harness.server_mut().get_mut(ship).unwrap().shield = 1;
    assert_eq!(changes(&mut harness), [""; 0]);
    harness.server_mut().get_mut(ship).unwrap().health = 1;
    assert_eq!(changes(&mut harness), ["hp"]);
    harness.client_mut(peer).request(ship, "log").unwrap();
    assert_eq!(changes(&mut harness), ["log"]);
    assert_eq!(harness.client(peer).get::<old::Boat>(ship.id()).unwrap().log, 77);
}

#[test]
fn a_reference_within_a_changed_list_is_resolved() {
    #[derive(Wire, Clone)]
    struct Entry {
        maker: Option<NetId>,
    }
    #[derive(Replicate, Clone)]
    #[wire(name = "Hold")]
    struct OldHold(#[wire(max_len = 1)] Vec<Entry>);
    #[derive(Wire, Clone)]
    struct Counted {
        #[wire(default)]
        count: u8,
        maker: Option<NetId>,
    }
    #[derive(Replicate, Clone)]
    struct Hold(Vec<Counted>);

    let old = Protocol::builder().actor::<OldHold>().build().unwrap();
    let (mut harness, peer, _) = meet(&Protocol::builder().actor::<Hold>().build().unwrap(), &old);
    let target = harness.server_mut().spawn(Hold(Vec::new())).unwrap().id();
    harness.server_mut().spawn(Hold(vec![Counted { count: 1, maker: Some(target) }; 2])).unwrap();
    assert!(harness.settle(300));
    harness.server_mut().despawn(target).unwrap();
    assert!(harness.settle(300));
    let is_lost = |event: &_| matches!(event, ClientEvent::Unresolved { target: lost, .. } if *lost == target);
    assert!(events(&mut harness, peer).iter().any(is_lost));
}

#[test]
fn a_client_is_sent_no_byte_of_a_type_that_it_lacks() {
    let sent = |has_drones: bool| {
        let mut harness = Harness::new(Server::new(&new::protocol()), 1);
        let (peer, id) = join(&mut harness, &old::protocol(), Conditions::new());
        let server = harness.server_mut();
        let ship = server.spawn(ship()).unwrap();
        assert_eq!(
            (server.knows::<new::Ship>(id), server.knows::<new::Drone>(id)),
            (Ok(true), Ok(false))
        );
        let fields = ["health", "shield"].map(|field| server.knows_field(id, "Ship", field));
        assert_eq!(fields, [Ok(true), Ok(false)]);
        let drones = has_drones.then(|| {
            let owned = server.spawn_with(new::Drone::default(), |it| it.owner(id)).unwrap();
            [owned, server.add_subobject(ship, new::Drone::default()).unwrap()]
        });
        let mut packets = Vec::new();
        for charge in 0..30 {
            for &drone in drones.iter().flatten() {
                harness.server_mut().get_mut(drone).unwrap().charge = charge;
                harness.server_mut().multicast(ship, &new::Emote(charge)).unwrap();
            }
            harness.tick();
            packets.extend(harness.sent_to(peer).map(Vec::from));
        }
        assert_eq!(harness.client(peer).ids().count(), 2);
        packets
    };
    assert_eq!(sent(true), sent(false));
}

#[test]
fn an_actor_can_take_its_relevancy_from_one_that_the_client_lacks() {
    let (mut harness, peer, _) = meet(&new::protocol(), &old::protocol());
    let drone = harness.server_mut().spawn(new::Drone::default()).unwrap();
    let carried = |it: ActorConfig| it.relevancy(Relevancy::Parent(drone.id()));
    let door = harness.server_mut().spawn_with(new::Door::default(), carried).unwrap();
    assert!(harness.settle(300));
    assert_eq!(harness.client(peer).ids().collect::<Vec<_>>(), [door.id()]);
}

#[test]
fn no_alias_or_audience_of_a_clients_gets_it_a_field_that_the_server_keeps_from_it() {
    #[derive(Replicate, Clone)]
    struct Safe {
        #[wire(to = owner)]
        code: u32,
    }
    #[derive(Replicate, Clone)]
    #[wire(name = "Safe")]
    struct Cracked {
        #[wire(alias = "code", to = all)]
        found: u32,
    }

    let sent = |code| {
        let cracked = Protocol::builder().actor::<Cracked>().build().unwrap();
        let (mut harness, peer, id) =
            meet(&Protocol::builder().actor::<Safe>().build().unwrap(), &cracked);
        let safe = harness.server_mut().spawn(Safe { code }).unwrap();
        assert!(harness.settle(300));
        assert_eq!(harness.client(peer).get::<Cracked>(safe.id()).unwrap().found, 0);
        harness.server().traffic(id).unwrap().bytes
    };
    assert_eq!(sent(0), sent(0xdead_beef));
}

#[test]
fn ends_of_one_version_exchange_no_description_and_a_stranger_is_not_sent_the_servers() {
    let bytes = |client: &Protocol, is_accepted: bool| {
        let mut harness = Harness::new(Server::new(&new::protocol()), 1);
        let client = Client::new(harness.now(), client, ClientConfig::new()).unwrap();
        let peer = harness.connect(client, ConnectionConfig::new(), Conditions::new()).unwrap();
        let mut sums = [0; 2];
        for tick in 0..20 {
            harness.tick();
            sums[0] += harness.sent_to(peer).map(<[u8]>::len).sum::<usize>();
            sums[1] += harness.sent_by(peer).map(<[u8]>::len).sum::<usize>();
            if tick == 10 && is_accepted {
                let id = harness.client_id(peer).unwrap();
                harness.server_mut().accept(id).unwrap();
            }
        }
        sums.map(|sum| sum > 300)
    };
    assert_eq!(bytes(&new::protocol(), true), [false, false]);
    assert_eq!(bytes(&old::protocol(), false), [false, true]);
    assert_eq!(bytes(&old::protocol(), true), [true, true]);
}

#[test]
fn a_player_who_has_updated_can_resume_and_then_gets_the_new_types() {
    let config = ServerConfig::new().resumption(Duration::from_secs(60), [7; 16]);
    let mut harness = Harness::new(Server::with_config(&new::protocol(), config), 1);
    let drone = harness.server_mut().spawn(new::Drone::default()).unwrap();
    let (mut peer, id) = join(&mut harness, &old::protocol(), bad_link());
    for (protocol, has_drones) in [(new::protocol(), true), (old::protocol(), false)] {
        let config = ClientConfig::new().resume(harness.client(peer).ticket().unwrap());
        harness.cut(peer);
        let client = Client::new(harness.now(), &protocol, config).unwrap();
        peer = harness.join_client(client, ConnectionConfig::new(), bad_link()).unwrap();
        assert!(harness.settle(300));
        assert_eq!(
            (harness.client(peer).id(), harness.client(peer).contains(drone)),
            (Some(id), has_drones)
        );
    }
}

#[test]
fn what_an_old_client_records_of_a_new_server_plays_in_both_versions() {
    let mut harness = Harness::new(Server::new(&new::protocol()), 1);
    let mut client = Client::new(harness.now(), &old::protocol(), ClientConfig::new()).unwrap();
    let recorder = client.record(Vec::new(), RecorderConfig::new().note("map", "reef")).unwrap();
    harness.join_client(client, ConnectionConfig::new(), bad_link()).unwrap();
    let id = harness.server_mut().spawn(ship()).unwrap().id();
    assert!(harness.settle(300));

    let file = recorder.finish().unwrap();
    let [old, new] = [old::protocol(), new::protocol()].map(|protocol| {
        let config = PlaybackConfig::new().protocol(&protocol);
        let mut playback = Playback::open(Cursor::new(&file), config).unwrap();
        while playback.step().unwrap().is_some() {}
        playback
    });
    assert_eq!((old.client().get(id), new.client().get(id)), (Ok(boat()), Ok(ship())));
    assert_eq!(old.notes().collect::<Vec<_>>(), [("map", "reef")]);
}

#[test]
fn defaults_of_every_kind_fill_the_members_of_a_nested_struct() {
    #[derive(Wire, Clone, Debug, PartialEq)]
    struct Bare {}
    #[derive(Wire, Clone, Debug, PartialEq)]
    struct Full {
        #[wire(default = (true, -5, u64::MAX, NetId::dynamic(4)))]
        numbers: (bool, i8, u64, NetId),
        #[wire(default = [0.0, 1.0, 0.0], unit, bits = 8)]
        facing: [f32; 3],
        #[wire(default = [None, Some(new::Gait::Walk { speed: 2.0, is_loud: true })])]
        gaits: [Option<new::Gait>; 2],
        #[wire(default = ("é".into(), vec![9; 70], vec![Bare {}; 2], Box::new(3)))]
        parts: (String, Vec<u8>, Vec<Bare>, Box<u16>),
        #[wire(default = bitvec::bitvec![u8, bitvec::order::Lsb0; 1; 600])]
        bits: bitvec::vec::BitVec<u8>,
        #[wire(default = vec!["a".into()], serde)]
        opaque: Vec<String>,
    }
    #[derive(Replicate, Clone)]
    #[wire(name = "Holder")]
    struct Old(Bare);
    #[derive(Replicate, Clone)]
    struct Holder(Full);

    let new = Protocol::builder().actor::<Holder>().build().unwrap();
    let (mut harness, peer, _) = meet(&Protocol::builder().actor::<Old>().build().unwrap(), &new);
    let id = harness.server_mut().spawn(Old(Bare {})).unwrap().id();
    assert!(harness.settle(300));
    let expected = Full {
        numbers: (true, -5, u64::MAX, NetId::dynamic(4)),
        facing: [0.0, 1.0, 0.0],
        gaits: [None, Some(new::Gait::Walk { speed: 2.0, is_loud: true })],
        parts: ("é".into(), vec![9; 70], vec![Bare {}; 2], Box::new(3)),
        bits: bitvec::bitvec![u8, bitvec::order::Lsb0; 1; 600],
        opaque: vec!["a".into()],
    };
    assert_eq!(harness.client(peer).get::<Holder>(id).unwrap().0, expected);
}

#[test]
fn bytes_bits_and_large_values_follow_a_change_of_width_or_limit() {
    type Bits = bitvec::vec::BitVec<u8>;
    #[derive(Replicate, Clone, Debug, PartialEq)]
    #[wire(name = "Chart")]
    struct Old(#[wire(max_len = 10)] Vec<u8>, #[wire(max_len = 10)] Bits, Vec<u8>);
    #[derive(Replicate, Clone, Debug, PartialEq)]
    struct Chart(#[wire(range = 0..=200)] Vec<u16>, Bits, #[wire(max_len = 100_000)] Vec<u8>);

    let [old, new] = [Protocol::builder().actor::<Old>(), Protocol::builder().actor::<Chart>()]
        .map(|builder| builder.build().unwrap());
    let (mut harness, peer, _) = meet(&new, &old);
    let chart = Chart(vec![200; 3000], Bits::repeat(true, 700), vec![1; 70_000]);
    let id = harness.server_mut().spawn(chart.clone()).unwrap().id();
    harness.run(400);
    assert_eq!(harness.client(peer).get(id), Ok(Old(vec![200; 3000], chart.1, chart.2)));

    let (mut harness, peer, _) = meet(&old, &new);
    let id = harness.server_mut().spawn(Old(vec![255, 1], Bits::new(), Vec::new())).unwrap().id();
    assert!(harness.settle(300));
    assert_eq!(harness.client(peer).get::<Chart>(id).unwrap().0, [255, 1]);
}

#[test]
fn a_transform_may_change_its_steps_and_turn_parts_on() {
    use transform::*;
    struct Old;
    impl Profile for Old {
        const NAME: &str = "Standard";
        const SYNC: Settings = Settings::new()
            .position(Part::steps(0.5))
            .rotation(Part::OFF)
            .scale(Part::OFF)
            .velocity(Part::OFF);
    }

    let old = Protocol::builder().actor::<Transform3<Old>>().build().unwrap();
    let (mut harness, peer, _) =
        meet(&old, &Protocol::builder().actor::<Transform3>().build().unwrap());
    let id = harness.server_mut().spawn(Transform3::<Old>::at([1.5, 0.0, 2.0])).unwrap().id();
    assert!(harness.settle(300));
    assert_eq!(harness.client(peer).get(id), Ok(<Transform3>::at([1.5, 0.0, 2.0])));
}

#[test]
fn each_state_in_a_clients_history_has_its_own_list() {
    let mut harness = Harness::new(Server::new(&new::protocol()), 1);
    let (peer, _) = join(&mut harness, &old::protocol(), Conditions::new());
    let (id, mut sent) = (harness.server_mut().spawn(ship()).unwrap().id(), Vec::new());
    for step in 0..200 {
        let ship = harness.server_mut().get_mut::<new::Ship>(id).unwrap();
        (ship.health, ship.cargo[0].count) = (step.into(), step / 3 % 20);
        sent.push((harness.tick(), step / 3 % 20));
        for &(tick, count) in sent.iter().rev().take(10) {
            assert_eq!(
                harness.client(peer).get_at::<old::Boat>(id, tick).unwrap().cargo[0].count,
                count
            );
        }
    }
}
