//! A client whose game stops running while its machine still answers, as a page in a hidden tab does.

use std::time::Duration;

use tickwire_replication::*;

use crate::{
    game::{events, server_events},
    pair::{Packets, Pair},
};

#[derive(Replicate, Clone, Debug, PartialEq)]
struct Runner {
    #[wire(position, step = 0.01)]
    position: [f32; 3],
}

#[derive(Wire)]
struct Chat(u32);

#[derive(Wire)]
struct Spark;

fn joined(config: ConnectionConfig) -> (Pair, Actor<Runner>) {
    let protocol = Protocol::builder()
        .tick_rate(30)
        .actor::<Runner>()
        .rpc::<Chat>(Direction::ToClients)
        .rpc_with::<Spark>(RpcConfig::new().direction(Direction::ToClients).unreliable());
    let mut pair = Pair::joined_with(&protocol.build().unwrap(), config);
    let runner = pair.server.spawn(Runner { position: [0.0; 3] }).unwrap();
    pair.run(30);
    (pair, runner)
}

fn step(pair: &mut Pair, runner: Actor<Runner>) {
    pair.server.get_mut(runner).unwrap().position[0] += 0.125;
}

/// Runs the server alone, with one answer from the client's machine in each second.
fn hide(pair: &mut Pair, runner: Actor<Runner>, seconds: u32) -> Packets {
    let mut sent = Vec::new();
    for second in 0..seconds {
        pair.server.broadcast(&Chat(second)).unwrap();
        pair.server.broadcast(&Spark).unwrap();
        for _ in 0..30 {
            step(pair, runner);
            sent.extend(pair.send());
        }
        pair.server.confirm_reachable(pair.now, pair.connection);
    }
    sent
}

#[test]
fn a_client_that_was_away_for_five_minutes_catches_up_at_once() {
    for is_reliable in [false, true] {
        let (mut pair, runner) = joined(ConnectionConfig::new().reliable(is_reliable));
        let id = pair.client_id();
        let sent = hide(&mut pair, runner, 300);
        assert!(pair.server.is_away(id));
        assert!(sent.len() <= 90, "it is sent nothing after its first three seconds");

        pair.client.restart_timeout(pair.now);
        if is_reliable {
            pair.deliver(&sent);
        }
        // A third of a second has the acks, the new state, and the fade from what was drawn before.
        for _ in 0..10 {
            step(&mut pair, runner);
            pair.tick();
        }
        assert!(!pair.server.is_away(id));
        assert_eq!(server_events(&mut pair.server), []);
        let drawn = pair.client.sample(runner, pair.now).unwrap().position[0];
        let behind = pair.server.get(runner).unwrap().position[0] - drawn;
        assert!((0.0..0.6).contains(&behind), "it is drawn {behind} m behind");
        assert!(pair.traffic().round_trip < Some(Duration::from_millis(100)));

        let rpcs = events(&mut pair.client).into_iter().filter_map(|event| match event {
            ClientEvent::Rpc { rpc, .. } => Some(rpc.read::<Chat>()),
            _ => None,
        });
        let (chats, sparks): (Vec<_>, Vec<_>) = rpcs.partition(Option::is_some);
        assert!(chats.into_iter().flatten().map(|Chat(second)| second).eq(0..300));
        assert!(sparks.len() <= 3, "{} stale unreliable RPCs", sparks.len());
    }
}

#[test]
fn a_client_times_out_once_it_has_been_away_too_long_or_its_machine_stops_answering() {
    let (mut pair, runner) = joined(ConnectionConfig::new().max_away(Duration::from_secs(20)));
    hide(&mut pair, runner, 29);
    assert!(pair.server.is_open(pair.connection));
    hide(&mut pair, runner, 2);
    assert!(!pair.server.is_open(pair.connection));

    let (mut pair, runner) = joined(ConnectionConfig::new());
    hide(&mut pair, runner, 20);
    (0..301).for_each(|_| drop(pair.send()));
    assert!(!pair.server.is_open(pair.connection));
}

#[test]
fn answers_do_not_keep_a_peer_that_has_not_logged_in() {
    let protocol = Protocol::builder().tick_rate(30).build().unwrap();
    let mut pair = Pair::unconnected(&protocol, ConnectionConfig::new());
    for _ in 0..6 * 30 {
        pair.send();
        pair.server.confirm_reachable(pair.now, pair.connection);
    }
    assert!(!pair.server.is_open(pair.connection));
}

#[test]
fn a_blocked_connection_is_sent_nothing_but_its_goodbye() {
    let (mut pair, runner) = joined(ConnectionConfig::new().reliable(true));
    pair.server.set_capacity(pair.connection, Capacity::new().blocked());
    for _ in 0..60 {
        step(&mut pair, runner);
        assert_eq!(pair.tick().0, Packets::new());
    }
    pair.server.kick(pair.client_id(), "idle").unwrap();
    pair.run(10);
    let Some(ClientEvent::Disconnected { reason, .. }) = events(&mut pair.client).pop() else {
        panic!("the goodbye did not come")
    };
    assert_eq!(reason, DisconnectReason::Kicked("idle".into()));
}
