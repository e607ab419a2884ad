//! What bounds RPCs: the budget, the queues and the rate limits.

use std::time::Duration;

use tickwire_replication::*;

use crate::{game::*, rig::*};

#[test]
fn a_flood_of_rpcs_keeps_to_the_budget_and_leaves_room_for_state() {
    let mut rig = Rig::new();
    let ada = rig.add_client_with(ClientConfig::new(), Some(60), slow());
    let ship = rig.spawn(ship(0));
    rig.catch_up();
    for number in 0..500 {
        rig.server_mut().multicast(ship, &Shot(number)).unwrap();
        rig.server_mut().multicast(ship, &Spark(number)).unwrap();
    }

    for health in 1..400u32 {
        rig.edit(ship).health = health;
        rig.tick();
        assert!(rig.sent_to(ada).map(<[u8]>::len).sum::<usize>() <= 60);
        assert!(health - rig.read(ada, ship).health <= 4, "state stalled at {health}");
    }
    assert_eq!(rig.rpcs(ada).len(), 1000);
}

#[test]
fn a_full_queue_is_an_error_that_names_the_client_and_loses_no_rpc_that_was_taken() {
    let protocol = protocol().stream(StreamConfig::new("default").queue_limit(1000));
    let mut rig = Rig::of(protocol, 1);
    let (quick, stalled) = (rig.add_client(perfect()), rig.add_client(perfect()));
    rig.set_conditions(stalled, perfect().loss(1.0), perfect());

    let (stalled_id, mut taken) = (rig.id(stalled), Vec::new());
    for number in 0..100 {
        match rig.server_mut().broadcast(&Shot(number)) {
            Ok(()) => taken.push(Shot(number)),
            Err(Error::QueueFull { stream, clients, .. }) => {
                assert_eq!((&*stream, &*clients), ("default", &[stalled_id][..]));
            }
            Err(error) => panic!("{error}"),
        }
        rig.tick();
    }
    assert!((10..100).contains(&taken.len()));
    rig.server_mut().send(stalled_id, &Download(vec![1])).unwrap();

    rig.set_conditions(stalled, perfect(), perfect());
    rig.run(60);
    assert_eq!(rig.rpcs_of::<Shot>(quick).len(), 100);
    assert_eq!(rig.rpcs_of::<Shot>(stalled), taken);
    assert_eq!(rig.server_mut().send(stalled_id, &Shot(0)), Ok(()));
}

#[test]
fn a_clients_full_queue_is_an_error_until_it_has_drained() {
    let mut rig = Rig::new();
    let ada = rig.add_client(slow());
    let upload = Download(noise(1, 600_000));
    rig.client_mut(ada).send(&upload).unwrap();
    assert!(matches!(rig.client_mut(ada).send(&upload), Err(Error::QueueFull { .. })));

    rig.run(200);
    assert!(rig.server_rpcs::<Download>().iter().map(|rpc| &rpc.2).eq([&upload]));
    assert_eq!(rig.client_mut(ada).send(&upload), Ok(()));
}

#[test]
fn a_client_that_sends_rpcs_as_fast_as_it_may_is_held_to_its_rate_and_stays_connected() {
    let mut rig = Rig::new();
    let ada = rig.add_client(lossy());
    let mut sent = 0;
    for tick in 0..1800 {
        // Five seconds of every twenty are an outage, after which the RPCs come all at once.
        let link = if (300..450).contains(&(tick % 600)) { lossy().loss(1.0) } else { lossy() };
        rig.set_conditions(ada, link.clone(), link);
        let error = loop {
            match rig.client_mut(ada).send(&Vote(1)) {
                Ok(()) => sent += 1,
                Err(error) => break error,
            }
        };
        assert!(matches!(error, Error::RateLimited(_) | Error::QueueFull { .. }), "{error}");
        rig.tick();
    }
    rig.run(60);

    assert!((500..=610).contains(&sent), "{sent} in a minute");
    assert_eq!(rig.server_rpcs::<Vote>().len(), sent);
    assert_eq!(rig.client_mut(ada).send(&Shot(1)), Ok(()));
}

#[test]
fn a_client_whose_clock_races_to_get_past_its_rate_limit_is_disconnected() {
    let protocol = protocol().build().unwrap();
    let mut server = Server::new(&protocol);
    let connection = server.open(Time::ZERO, ConnectionConfig::new()).unwrap();
    let mut client = Client::new(Time::ZERO, &protocol, ClientConfig::new()).unwrap();

    let (mut votes, mut reason) = (0, None);
    for tick in 0..300 {
        let (now, raced) = (protocol.duration_of(tick), Duration::from_millis(500 * tick));
        server.tick(now.into()).unwrap();
        while let Some((_, packet)) = server.poll_packet() {
            client.receive(raced.into(), packet).unwrap();
        }
        while client.send(&Vote(1)).is_ok() {}
        client.update(raced.into());
        while let Some(packet) = client.poll_packet() {
            server.receive(now.into(), connection, packet).ok();
        }
        while let Some(event) = server.poll_event() {
            match event {
                ServerEvent::JoinRequested { client, .. } => {
                    assert!(server.accept(client).unwrap())
                }
                ServerEvent::Rpc { .. } => votes += 1,
                ServerEvent::Disconnected { reason: why, .. } => reason = Some(why),
                _ => {}
            }
        }
    }
    assert!(matches!(reason, Some(DisconnectReason::Violation(_))), "{reason:?}");
    assert!((10..300).contains(&votes), "{votes}");
}

#[test]
fn traffic_counts_each_type_of_rpc_once_however_often_it_is_sent_again() {
    let mut rig = Rig::new();
    let ada = rig.add_client(lossy());
    for number in 0..50 {
        rig.server_mut().broadcast(&Chat("x".repeat(100))).unwrap();
        rig.server_mut().broadcast(&Spark(number)).unwrap();
        rig.client_mut(ada).send(&Shot(number)).unwrap();
        rig.tick();
    }
    rig.run(100);

    let (down, up) = (rig.traffic(ada), rig.client(ada).traffic());
    let rows = down.rpcs.iter().chain(&up.rpcs).map(|rpc| (&*rpc.name, rpc.calls, rpc.bytes / 50));
    assert_eq!(Vec::from_iter(rows), [("Chat", 50, 104), ("Spark", 50, 5), ("Shot", 50, 6)]);
    assert!(down.rpc_bits / 8.0 > 50.0 * 115.0 && down.rpc_bits / 8.0 < down.bytes as f64);
}
