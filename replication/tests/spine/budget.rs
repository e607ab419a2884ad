//! Budgets and packet sizes.

use tickwire_replication::{harness::Harness, limits::MIN_BUDGET, *};

use crate::{game::*, pair::Pair};

#[test]
fn a_large_actor_gets_through_twelve_bytes_a_tick_among_busy_ones() {
    for seed in 0..5 {
        let (mut harness, peer) = joined(seed, ConnectionConfig::new().budget(12), bad_link());
        let mut fleet = Fleet::launch(harness.server_mut(), 5);
        let chart = harness.server_mut().spawn(Chart::random(0)).unwrap();
        for version in 0..2 {
            harness.server_mut().set(chart, &Chart::random(version)).unwrap();
            let arrived = (0..3000).any(|_| {
                fleet.run(&mut harness, 1);
                assert!(tick_bytes(&harness, peer) <= 12);
                harness.client(peer).get(chart) == Ok(Chart::random(version))
            });
            assert!(arrived, "seed {seed}, version {version}");
        }
        fleet.assert_converges(&mut harness, peer);
    }
}

#[test]
fn no_actor_starves_when_all_keep_changing() {
    let (mut harness, peer) = joined(1, ConnectionConfig::new().budget(40), clean_link());
    let mut fleet = Fleet::launch(harness.server_mut(), 50);
    for _ in 0..5 {
        fleet.run(&mut harness, 100);
        let heard = events(harness.client_mut(peer));
        assert!(fleet.ships.iter().all(|&ship| !event_log(&heard, ship).is_empty()));
    }
}

#[test]
fn a_budget_that_changes_holds_from_the_next_tick() {
    let (mut harness, peer) = joined(1, ConnectionConfig::new().packet_size(100), bad_link());
    let (client, mut fleet) =
        (harness.client_id(peer).unwrap(), Fleet::launch(harness.server_mut(), 200));
    for budget in (MIN_BUDGET..330).rev().chain([250, MIN_BUDGET, 101]) {
        harness.server_mut().set_budget(client, budget).unwrap();
        fleet.run(&mut harness, 1);
        let spent = tick_bytes(&harness, peer);
        assert!(spent <= budget && (budget < 100 || spent > budget / 2), "{spent} of {budget}");
    }
    fleet.assert_converges(&mut harness, peer);
}

#[test]
fn a_tick_too_large_for_a_packet_takes_several() {
    for size in [MIN_BUDGET, 13, 64, 1200] {
        let (mut harness, peer) = joined(1, ConnectionConfig::new().packet_size(size), bad_link());
        let mut fleet = Fleet::launch(harness.server_mut(), size as u32);
        let chart = harness.server_mut().spawn(Chart::random(1)).unwrap();
        let mut packets = 0;
        for _ in 0..60 {
            fleet.run(&mut harness, 1);
            assert!(harness.sent_to(peer).all(|packet| packet.len() <= size));
            packets += harness.sent_to(peer).len();
        }
        assert!(packets > 120, "{packets} packets of {size} bytes");
        fleet.assert_converges(&mut harness, peer);
        assert_eq!(harness.client(peer).get(chart), Ok(Chart::random(1)));
    }
}

#[test]
fn the_longest_login_and_refusal_get_through_twelve_bytes_a_tick_under_loss() {
    let login: Vec<_> = (0..limits::MAX_LOGIN).map(|at| (at * 7) as u8).collect();
    let reason = "é".repeat(limits::MAX_REASON / 2);
    let narrow = ConnectionConfig::new().budget(12);
    for seed in 0..10 {
        let mut harness = Harness::new(Server::new(&protocol()), seed);
        let config = ClientConfig::new().login(login.clone()).connection(narrow.clone());
        let client = Client::new(harness.now(), &protocol(), config).unwrap();
        let peer = harness.connect(client, narrow.clone(), bad_link()).unwrap();
        let request = (0..6000).find_map(|_| {
            harness.tick();
            harness.server_mut().poll_event()
        });
        let Some(ServerEvent::JoinRequested { client, login: heard, .. }) = request else {
            panic!("seed {seed}: {request:?}, {:?}", events(harness.client_mut(peer)));
        };
        assert_eq!(heard, login);

        harness.server_mut().refuse(client, format!("{reason} and more")).unwrap();
        for _ in 0..1000 {
            harness.tick();
            assert!(tick_bytes(&harness, peer) <= 12);
        }
        let heard = events(harness.client_mut(peer));
        assert!(
            matches!(&heard[..], [ClientEvent::Disconnected { reason: DisconnectReason::Refused(text), .. }] if *text == reason),
            "seed {seed}: {heard:?}"
        );
    }
}

#[test]
fn a_client_keeps_its_own_budget_at_any_frame_rate() {
    let protocol = protocol();
    let mut server = Server::new(&protocol);
    let mut fleet = Fleet::launch(&mut server, 300);
    let connection = server.open(Time::ZERO, ConnectionConfig::new().packet_size(60)).unwrap();
    let config = ClientConfig::new().login([1; 100]).connection(ConnectionConfig::new().budget(12));
    let mut client = Client::new(Time::ZERO, &protocol, config).unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    for tick in 0..600 {
        let start = Time::from(protocol.duration_of(tick));
        if tick < 200 {
            fleet.step(&mut server);
        }
        if let Some(ServerEvent::JoinRequested { client, .. }) = server.poll_event() {
            server.accept(client).unwrap();
        }
        server.tick(start).unwrap();
        let mut spent = 0;
        for now in (1..33).map(|frame| start + ms(frame)) {
            if let Some((_, packet)) = server.poll_packet().filter(|_| random.f64() > 0.2) {
                client.receive(now, packet).unwrap();
            }
            client.update(now);
            while let Some(packet) = client.poll_packet() {
                spent += packet.len();
                server.receive(now, connection, packet).unwrap();
            }
        }
        assert!(spent <= 12, "{spent} bytes in tick {tick}");
    }
    fleet.assert_shown(&server, &client);
}

#[test]
fn twelve_bytes_are_enough_however_large_the_clocks() {
    let narrow = ConnectionConfig::new().budget(12);
    for (seed, first_tick) in (0..).zip([1 << 32, 1 << 40, 1 << 48].repeat(10)) {
        let config = ServerConfig::new().first_tick(Tick::new(first_tick));
        let server = Server::with_config(&protocol_at(128), config);
        let mut harness = Harness::starting_at(server, seed, Time::from_nanos(1 << 62));
        let client = ClientConfig::new().connection(narrow.clone());
        let peer = harness.join_with(client, narrow.clone(), bad_link()).unwrap();
        let mut fleet = Fleet::launch(harness.server_mut(), 2);
        fleet.run(&mut harness, 300);
        fleet.assert_converges(&mut harness, peer);
    }
}

#[test]
fn twelve_bytes_of_acks_keep_up_with_many_lossy_packets() {
    let mut harness = Harness::new(Server::new(&protocol()), 1);
    let client = ClientConfig::new().connection(ConnectionConfig::new().budget(12));
    let config = ConnectionConfig::new().packet_size(40);
    let peer = harness.join_with(client, config, bad_link()).unwrap();
    let mut fleet = Fleet::launch(harness.server_mut(), 100);
    fleet.run(&mut harness, 1000);
    fleet.assert_converges(&mut harness, peer);
}

#[test]
fn the_less_of_the_games_limits_and_the_transports_capacity_holds() {
    let game = ConnectionConfig::new().packet_size(200).budget(900);
    let mut pair = Pair::joined_with(&protocol(), game);
    let mut fleet = Fleet::launch(&mut pair.server, 500);
    for (capacity, packet_size, budget) in [
        (Capacity::new().packet_size(100), 100, 900),
        (Capacity::new().packet_size(100).bytes_per_tick(300), 100, 300),
        (Capacity::new().bytes_per_tick(5000).packet_size(1200), 200, 900),
    ] {
        pair.server.set_capacity(pair.connection, capacity);
        fleet.step(&mut pair.server);
        let lengths: Vec<_> = pair.tick().0.iter().map(Vec::len).collect();
        assert!((packet_size - 20..=packet_size).contains(lengths.iter().max().unwrap()));
        assert!((budget - 40..=budget).contains(&lengths.iter().sum::<usize>()), "{lengths:?}");
    }
}

#[test]
fn each_game_is_told_once_when_its_transport_is_congested_and_once_when_that_ends() {
    let mut pair = crate::pair::Pair::joined();
    for rate in [None, Some(300), Some(250), None, None] {
        let capacity = Capacity::new().bytes_per_tick(100).congested(rate);
        pair.server.set_capacity(pair.connection, capacity);
        pair.client.set_capacity(capacity);
    }
    assert!(matches!(
        server_events(&mut pair.server)[..],
        [ServerEvent::Congested { bytes_per_tick: 300, .. }, ServerEvent::CongestionEnded { .. }]
    ));
    assert!(matches!(
        events(&mut pair.client)[..],
        [ClientEvent::Congested { bytes_per_tick: 300, .. }, ClientEvent::CongestionEnded { .. }]
    ));
}
