use tickwire_replication::*;
use tickwire_transport::*;

use crate::game::{Blob, Game, bad_link, protocol};

fn counted(datagrams: &[Vec<u8>], headers: usize) -> [u64; 3] {
    let bytes: usize = datagrams.iter().map(Vec::len).sum();
    [datagrams.len(), bytes, bytes + headers * datagrams.len()].map(|count| count as u64)
}

fn reported(flow: Flow) -> [u64; 3] {
    [flow.datagrams, flow.udp_bytes, flow.wire_bytes]
}

#[test]
fn both_ends_report_what_a_relay_counts_in_ipv4_and_ipv6() {
    for (address, headers) in [("127.0.0.1:0", 28), ("[::1]:0", 48)] {
        let mut game =
            Game::with(ServerConfig::new(), |listen| listen.address(address.parse().unwrap()));
        let connect_config = game.connect_config_via_relay();
        let (player, id) = game.join(connect_config);
        game.players[player].client.send(&Blob { bytes: vec![7; 5000] }).unwrap();
        game.run(50);
        game.assert_converges(player);
        game.transport.receive(game.now, &mut game.server);

        let (relay, server, client) =
            (game.relay.as_ref().unwrap(), game.stats(id), game.players[player].transport.stats());
        assert_eq!(reported(server.sent), counted(&relay.down, headers));
        assert_eq!(reported(server.received), counted(&relay.up, headers));
        assert_eq!((client.sent, client.received), (server.received, server.sent));
        assert_eq!(game.transport.total_stats(), server);
        assert_eq!(server.sent.payload_bytes, game.server.traffic(id).unwrap().bytes);
        assert_eq!(client.sent.payload_bytes, game.players[player].client.traffic().bytes);
        assert!(
            !relay
                .up
                .iter()
                .chain(&relay.down)
                .any(|seen| seen.windows(16).any(|run| run == [7; 16]))
        );
    }
}

#[test]
fn simulated_loss_and_delay_act_on_the_datagrams() {
    let mut game = Game::new();
    let connect_config = game.connect_config_via_relay().simulate(bad_link(0.2), 1);
    let player = game.connect(connect_config);
    game.run(2);
    assert_eq!(game.players[player].transport.stats().sent.datagrams, 2, "the hello takes two");
    assert!(game.relay.as_ref().unwrap().up.is_empty(), "the handshake is delayed too");

    let id = game.await_welcome(player);
    game.run(1000);
    game.transport.receive(game.now, &mut game.server);
    let (relay, server, client) =
        (game.relay.as_ref().unwrap(), game.stats(id), game.players[player].transport.stats());
    assert_eq!(reported(server.sent), counted(&relay.down, 28));
    assert_eq!(reported(server.received), counted(&relay.up, 28));
    for (sent, received) in [(server.sent, client.received), (client.sent, server.received)] {
        let loss = 1.0 - received.datagrams as f64 / sent.datagrams as f64;
        assert!((0.16..0.24).contains(&loss), "{loss}");
    }
}

/// The datagrams for each packet, and QUIC's bytes for each, down and up, over 900 ticks.
fn overhead(game: &mut Game, connect_config: ConnectConfig, what: &str) -> [(f64, f64); 2] {
    let (player, id) = game.join(connect_config);
    game.run(30);
    let sent = |game: &Game| [game.stats(id).sent, game.players[player].transport.stats().sent];
    let before = sent(game);
    game.run(900);
    let after = sent(game);
    [0, 1].map(|way| {
        let grown = |count: fn(Flow) -> u64| (count(after[way]) - count(before[way])) as f64;
        let packets = grown(|flow| flow.packets);
        let datagrams = grown(|flow| flow.datagrams) / packets;
        let bytes = grown(|flow| flow.udp_bytes - flow.payload_bytes) / packets;
        let way = ["down", "up"][way];
        println!("{what}, {way}: {packets} packets, each {datagrams:.2} datagrams and {bytes:.1} bytes more");
        (datagrams, bytes)
    })
}

#[test]
fn acknowledgements_ride_on_packets_at_any_frame_rate() {
    for (frames_per_tick, loss) in [(1, None), (5, None), (1, Some(0.05)), (5, Some(0.05))] {
        let mut game = Game::new();
        game.frames_per_tick = frames_per_tick;
        let connect_config =
            loss.into_iter().fold(game.connect_config(), |connect_config, loss| {
                connect_config.simulate(bad_link(loss), 1)
            });
        let [down, up] = overhead(
            &mut game,
            connect_config,
            &format!("{frames_per_tick} frames a tick, loss {loss:?}"),
        );
        assert!(down.0 < 1.01 && down.1 < 23.0, "{down:?}");
        assert!(up.0 < 1.01 && up.1 < 33.0, "{up:?}");
    }
}

#[test]
fn acknowledgements_wait_for_a_low_send_rate_on_either_end() {
    for (down, up) in [(4, 30), (30, 4), (10, 10)] {
        let connection = ConnectionConfig::new().send_rate(down);
        let mut game = Game::with(ServerConfig::new(), |listen| listen.connection(connection));
        game.client_config = ClientConfig::new().connection(ConnectionConfig::new().send_rate(up));
        let connect_config = game.connect_config().simulate(bad_link(0.02), 1);
        let overhead = overhead(&mut game, connect_config, &format!("{down} and {up} a second"));
        assert!(overhead.iter().all(|&(datagrams, _)| datagrams < 1.02), "{overhead:?}");
    }
}

#[test]
fn an_idle_connection_sends_nothing_but_keep_alives() {
    let mut game = Game::new();
    game.is_busy = false;
    let connect_config = game.connect_config();
    assert!(
        overhead(&mut game, connect_config, "idle").iter().all(|&(datagrams, _)| datagrams < 1.1)
    );
}

#[test]
fn packets_fit_the_path_and_grow_with_it() {
    for (discovers, largest) in [(false, 1180..=1200), (true, 1400..=1452)] {
        let path = PathConfig::new().discover_datagram_size(discovers);
        let connection = ConnectionConfig::new().packet_size(16_000);
        let mut game =
            Game::with(ServerConfig::new(), |listen| listen.path(path).connection(connection));
        game.spawn(500);
        let connect_config = game.connect_config_via_relay();
        let player =
            game.connect_as(&protocol(), ClientConfig::new().login([1; 4096]), connect_config);
        let id = game.await_welcome(player);
        game.run(30);
        game.relay.as_mut().unwrap().down.clear();
        game.run(5);

        let seen = game.relay.as_ref().unwrap().down.iter().map(Vec::len).max().unwrap();
        assert!(largest.contains(&seen), "{seen}");
        assert_eq!(game.stats(id).sent.packets, game.server.traffic(id).unwrap().packets);
        assert_eq!(game.players[player].client.traffic().packets_lost, 0);
        game.assert_converges(player);
    }
}
