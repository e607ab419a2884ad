//! Connections that send less often than the game ticks.

use tickwire_replication::{harness::Conditions, *};

use crate::game::*;

/// A game at 30 ticks a second whose server sends so many times a second.
fn game_at(send_rate: f64, conditions: Conditions) -> Game {
    let mut game = Game::new(conditions);
    let client = game.id(game.peer);
    game.server().set_send_rate(client, send_rate).unwrap();
    game
}

/// Keeps a body moving for so many ticks, and returns the bytes that the client is sent in each.
fn bytes_by_tick(game: &mut Game, body: Actor<Body>, ticks: u64) -> Vec<usize> {
    let bytes = |_| {
        game.play(body, 1, Body::circling, |_, _| ());
        game.harness.sent_to(game.peer).map(<[u8]>::len).sum()
    };
    (0..ticks).map(bytes).collect()
}

#[test]
fn packets_leave_at_the_nearest_whole_number_of_ticks_and_the_rate_can_change() {
    let mut game = Game::new(rough_link());
    let (client, body) = (game.id(game.peer), game.server().spawn(Body::default()).unwrap());
    for (send_rate, interval) in [(10.0, 3), (4.0, 8), (14.0, 2), (120.0, 1)] {
        game.server().set_send_rate(client, send_rate).unwrap();
        let bytes = bytes_by_tick(&mut game, body, 48);
        let sends: Vec<_> = (0..48).filter(|&tick| bytes[tick] > 0).collect();
        assert_eq!(sends.len(), 48 / interval, "at {send_rate}");
        assert!(sends.windows(2).all(|pair| pair[1] - pair[0] == interval), "{sends:?}");
    }
}

#[test]
fn a_rate_that_is_too_low_or_no_number_is_refused() {
    let mut game = Game::new(Conditions::new());
    let client = game.id(game.peer);
    let error = game.server().set_send_rate(client, 3.9).unwrap_err();
    assert!(error.to_string().starts_with("the send rate: 3 is outside 4.."), "{error}");
    assert!(ConnectionConfig::new().send_rate(f64::NAN).check().is_err());
}

#[test]
fn the_back_time_follows_the_rate_so_that_motion_is_drawn_as_smoothly() {
    let back_times = [30.0, 5.0].map(|send_rate| {
        let mut game = game_at(send_rate, link(100));
        let (dot, mut drawn) =
            (game.server().spawn(Dot::default()).unwrap(), DrawnValues::default());
        let path = |seconds| Dot { position: [10.0 * seconds, 0.0] };
        game.play(dot, 240, path, |_, _| ());
        game.play(dot, 150, path, |client, now| {
            assert_ne!(client.motion(dot, now), Ok(Motion::Extrapolated));
            drawn.add(now, client.sample(dot, now).unwrap().position[0]);
        });
        drawn.assert_speeds_within(9.9, 10.1);
        let gap =
            game.harness.server().traffic(game.id(game.peer)).unwrap().mean_update_gap.unwrap();
        assert!((gap.as_secs_f64() * send_rate - 1.0).abs() < 0.001, "{gap:?}");
        let now = game.harness.now();
        game.client().back_time(now).unwrap().as_millis()
    });
    assert!(back_times[0] < 50 && (200..220).contains(&back_times[1]), "{back_times:?}");
}

#[test]
fn a_motion_that_starts_in_a_resting_world_is_drawn_without_a_jump() {
    for rest in 60..66 {
        let mut game = game_at(5.0, link(100));
        let (dot, mut drawn) =
            (game.server().spawn(Dot::default()).unwrap(), DrawnValues::default());
        game.play(dot, 150, |seconds| Dot { position: [0.0, seconds] }, |_, _| ());
        game.draw(rest, |_, _| ());
        let start = game.seconds();
        let path = |seconds| Dot { position: [10.0 * (seconds - start), 0.0] };
        game.play(dot, 30, path, |client, now| {
            drawn.add(now, client.sample(dot, now).unwrap().position[0])
        });
        drawn.assert_speeds_within(0.0, 10.5);
    }
}

#[test]
fn a_budget_by_the_second_is_spread_over_the_ticks_that_send() {
    let mut game = game_at(10.0, Conditions::new());
    let client = game.id(game.peer);
    game.server().set_budget(client, Budget::PerSecond(3000)).unwrap();
    (0..5000).for_each(|x| _ = game.server().spawn(Body::at(f64::from(x).sqrt(), 0.0)).unwrap());
    let body = game.server().spawn(Body::default()).unwrap();
    let second: usize = bytes_by_tick(&mut game, body, 30).iter().sum();
    assert!((2700..=3000).contains(&second), "{second} bytes");
}

#[test]
fn an_urgent_rpc_leaves_in_the_next_tick_and_another_with_the_next_send() {
    for (config, expected) in [(RpcConfig::new().urgent(), 1), (RpcConfig::new(), 6)] {
        let protocol = Protocol::builder()
            .actor::<Body>()
            .rpc_with::<Bang>(config.direction(Direction::ToClients));
        let mut game = Game::with(protocol, ClientConfig::new(), Conditions::new());
        let (client, body) = (game.id(game.peer), game.server().spawn(Body::default()).unwrap());
        game.server().set_send_rate(client, 5).unwrap();
        while bytes_by_tick(&mut game, body, 1) == [0] {}

        game.server().broadcast(&Bang).unwrap();
        let arrival = (1..).find(|_| {
            bytes_by_tick(&mut game, body, 1);
            game.events(game.peer).iter().any(|event| matches!(event, ClientEvent::Rpc { .. }))
        });
        assert_eq!(arrival, Some(expected));
        assert_eq!(bytes_by_tick(&mut game, body, 5), [0; 5]);
    }
}

#[test]
fn the_server_rewinds_to_what_a_client_drew_from_the_few_states_that_it_got() {
    let mut game = game_at(6.0, link(100));
    let (client, body) = (game.id(game.peer), game.server().spawn(Body::default()).unwrap());
    game.play(body, 90, Body::circling, |_, _| ());
    let mut frames = Vec::new();
    game.play(body, 15, Body::circling, |client, now| {
        frames.push((client.frame(now).unwrap(), client.sample(body, now).unwrap()));
    });
    for (frame, drawn) in frames {
        let rewound = game.server().rewind(client, body, frame).unwrap();
        assert!(distance(rewound.position, drawn.position) < 0.001, "{rewound:?} for {drawn:?}");
    }
}

#[test]
fn a_header_is_as_small_at_a_low_send_rate_as_in_every_tick() {
    let [full, low] = [30.0, 5.0].map(|send_rate| {
        let mut game = game_at(send_rate, link(400));
        let body = game.server().spawn(Body::default()).unwrap();
        let [before, after] = [(); 2].map(|()| {
            for _ in 0..900 {
                game.server().get_mut(body).unwrap().position[0] += 0.5;
                game.harness.tick();
            }
            game.harness.server().traffic(game.harness.client_id(game.peer).unwrap()).unwrap()
        });
        (after.header_bits - before.header_bits) / (after.packets - before.packets) as f64
    });
    assert!(low < full + 1.5, "{low} bits against {full}");
}

#[test]
fn a_client_with_a_send_rate_keeps_to_it_and_its_actor_is_drawn_where_it_stops() {
    let config = ClientConfig::new().connection(ConnectionConfig::new().send_rate(6));
    let mut game = Game::with(protocol(), config, link(100));
    let (watcher, body) = (game.join(link(100)), game.delegate(Body::default()));
    let (mut packets, mut last) = (0, Body::default());
    for _ in 0..100 {
        game.draw(1, |client, now| {
            last = Body::at((10_000.0 * seconds(now)).round() / 1000.0, 10.0);
            client.set(body, &last).unwrap();
        });
        packets += game.harness.sent_by(game.peer).len();
    }
    assert_eq!(packets, 20);

    game.draw(60, |_, _| ());
    let drawn = game.harness.client(watcher).sample(body, game.harness.now()).unwrap();
    assert!(distance(drawn.position, last.position) < 0.001, "{drawn:?} for {last:?}");
}
