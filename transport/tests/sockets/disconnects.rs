use std::time::Duration;

use tickwire_replication::{DisconnectReason::*, harness::Conditions, *};

use crate::game::{Game, bad_link, protocol};

/// As `docs/limits.md` has it.
const MAX_PACKETS_PAST_WINDOW: u32 = 65_536;

fn resumable_game() -> Game {
    let connection = ConnectionConfig::new().timeout(Duration::from_secs(2));
    let config = ServerConfig::new().resumption(Duration::from_secs(30), [7; 16]);
    Game::with(config, |listen| listen.connection(connection))
}

fn resume(game: &mut Game, old: usize) -> usize {
    let config = ClientConfig::new().resume(game.players[old].client.ticket().unwrap());
    game.connect_as(&protocol(), config, game.connect_config())
}

#[test]
fn a_vanished_client_times_out_and_comes_back_as_itself() {
    let mut game = resumable_game();
    let (old, id) = game.join(game.connect_config());
    game.players[old].is_frozen = true;
    let ticks = game.run_until(|game| !game.suspensions.is_empty());
    assert!((58..66).contains(&ticks), "{ticks}");
    assert_eq!(game.suspensions, [(id, TimedOut)]);
    assert_eq!(game.transport.connections().count(), 0);

    let new = resume(&mut game, old);
    assert_eq!(game.await_welcome(new), id);
    game.assert_converges(new);
    assert_eq!(game.disconnects, []);
}

#[test]
fn a_client_that_is_back_before_its_time_out_replaces_its_old_connection() {
    let mut game = resumable_game();
    let (old, id) = game.join(game.connect_config());
    let new = resume(&mut game, old);
    assert_eq!(game.await_welcome(new), id);
    assert_eq!(game.await_disconnect(old), TransportClosed);
    game.assert_converges(new);
    assert_eq!((game.disconnects.len(), game.suspensions.len()), (0, 0));
}

#[test]
fn a_vanished_server_is_noticed_within_the_time_out() {
    let mut game = Game::new();
    let (player, _) = game.join(game.connect_config());
    game.is_frozen = true;
    let ticks = game.run_until(|game| game.players[player].disconnect_reason.is_some());
    assert!((295..306).contains(&ticks), "{ticks}");
    assert_eq!(game.await_disconnect(player), TimedOut);
}

#[test]
fn a_server_that_never_answers_times_out() {
    let mut game = Game::new();
    game.is_frozen = true;
    let player = game.connect(game.connect_config());
    assert_eq!(game.await_disconnect(player), TimedOut);
}

#[test]
fn the_end_that_times_out_tells_the_other() {
    let (dead, live) = (Conditions::new().loss(1.0), Conditions::new());
    let mut game = resumable_game();
    let (unheard, id) = game.join(game.connect_config());
    game.players[unheard].transport.set_conditions(live.clone(), dead.clone());
    assert!(game.run_until(|game| game.players[unheard].disconnect_reason.is_some()) < 70);
    assert_eq!(game.await_disconnect(unheard), TimedOut);
    assert_eq!(game.suspensions, [(id, TimedOut)]);

    let mut game = Game::new();
    let impatient = ConnectionConfig::new().timeout(Duration::from_secs(1));
    let cut_off = game.connect_as(
        &protocol(),
        ClientConfig::new().connection(impatient),
        game.connect_config(),
    );
    let id = game.await_welcome(cut_off);
    game.players[cut_off].transport.set_conditions(dead, live);
    assert!(game.run_until(|game| !game.disconnects.is_empty()) < 40);
    assert_eq!(game.disconnects, [(id, TimedOut)]);
    assert_eq!(game.players[cut_off].disconnect_reason, Some(TimedOut));
}

#[test]
fn a_peer_that_acknowledges_nothing_is_dropped_whatever_the_time_out() {
    let patient = ConnectionConfig::new().timeout(Duration::MAX);
    let mut game = Game::with(ServerConfig::new(), |listen| listen.connection(patient));
    let (player, id) = game.join(game.connect_config());
    game.players[player].is_frozen = true;
    game.run(MAX_PACKETS_PAST_WINDOW as usize);
    assert_eq!(game.disconnects, []);
    game.run_until(|game| game.disconnects == [(id, TimedOut)]);
}

#[test]
fn an_idle_connection_stays_up_and_so_does_one_with_an_outage() {
    let mut game = Game::new();
    let (player, _) = game.join(game.connect_config());
    game.is_busy = false;
    game.run(1000);

    game.is_busy = true;
    let dead = Conditions::new().loss(1.0);
    game.players[player].transport.set_conditions(dead.clone(), dead);
    game.run(240);
    game.players[player].transport.set_conditions(Conditions::new(), Conditions::new());
    let before = game.now;
    game.assert_converges(player);
    assert!(game.now.since(before) < Duration::from_millis(400), "{:?}", game.now.since(before));
}

#[test]
fn a_full_server_says_so_and_has_room_again_when_someone_leaves() {
    let mut game = Game::with(ServerConfig::new().max_connections(1), |listen| listen);
    let (first, _) = game.join(game.connect_config());
    for seed in 0..10 {
        let late = game.connect(game.connect_config().simulate(bad_link(0.1), seed));
        assert_eq!(game.await_disconnect(late), ServerFull);
        assert_eq!(game.transport.poll_turned_away().unwrap().reason, ServerFull);
    }
    game.players[first].client.disconnect();
    game.await_disconnect(first);
    game.join(game.connect_config());
}

#[test]
fn a_goodbye_of_any_kind_reads_the_same_on_both_ends_of_a_bad_link() {
    let other_protocol = Protocol::builder().tick_rate(30).build().unwrap();
    for seed in 0..5 {
        let mut game = Game::new();
        let connect_config = game.connect_config().simulate(bad_link(0.1), seed);
        let reason_of = |game: &mut Game, player| {
            let reason = game.await_disconnect(player);
            assert_eq!(
                game.disconnects.drain(..).map(|(_, reason)| reason).collect::<Vec<_>>(),
                std::slice::from_ref(&reason)
            );
            reason
        };

        let intruder = game.connect_as(
            &protocol(),
            ClientConfig::new().login("intruder"),
            connect_config.clone(),
        );
        assert_eq!(reason_of(&mut game, intruder), Refused("not on the list".into()));

        let outdated =
            game.connect_as(&other_protocol, ClientConfig::new(), connect_config.clone());
        assert!(
            matches!(reason_of(&mut game, outdated), SchemaMismatch(text) if text.contains("Noise"))
        );

        let (rude, id) = game.join(connect_config.clone());
        game.server.kick(id, "language").unwrap();
        assert_eq!(reason_of(&mut game, rude), Kicked("language".into()));

        let (tired, _) = game.join(connect_config);
        game.players[tired].client.disconnect();
        assert_eq!(reason_of(&mut game, tired), Left);
    }
}

#[test]
fn a_server_that_shuts_down_tells_everyone_and_lets_nobody_in() {
    let mut game = Game::new();
    let (player, id) = game.join(game.connect_config().simulate(bad_link(0.1), 3));
    game.transport.shut_down();
    assert!(!game.transport.is_closed());
    assert_eq!(game.await_disconnect(player), ShutDown);
    assert_eq!(game.disconnects, [(id, ShutDown)]);

    let late = game.connect(game.connect_config());
    assert!(
        matches!(game.await_disconnect(late), HandshakeFailed(text) if text.contains("refused"))
    );
    game.run_until(|game| game.transport.is_closed());
}

#[test]
fn dropping_a_transport_tells_the_other_end_at_once() {
    let mut game = resumable_game();
    let (stays, _) = game.join(game.connect_config());
    let (_, id) = game.join(game.connect_config());
    let address = game.players.pop().unwrap().transport.local_address();
    let _keeps_the_port = std::net::UdpSocket::bind(address);
    game.run(2);
    assert_eq!(game.suspensions, [(id, TransportClosed)]);

    let mut player = game.players.remove(stays);
    let (now, address) = (game.now, game.transport.local_address());
    drop(game);
    let _keeps_the_port = std::net::UdpSocket::bind(address);
    player.transport.receive(now, &mut player.client);
    let last = std::iter::from_fn(|| player.client.poll_event()).last();
    assert!(matches!(last, Some(ClientEvent::Disconnected { reason: ShutDown, .. })), "{last:?}");
}
