//! Whatever else reaches the server's socket, a player's game is the same.

use tickwire_replication::*;

use crate::{
    game::{Blob, Game, Player, protocol},
    relay::socket_beside,
};

/// As `docs/limits.md` has it.
const RETRY_THRESHOLD: usize = 64;

/// What a player that makes a call in each tick gets, tick by tick, while `interfere` runs before each.
fn received_by_player(
    mut interfere: impl FnMut(&mut Game),
) -> (Game, Vec<(u64, usize, Option<u64>)>) {
    let mut game = Game::new();
    let connect_config = game.connect_config_via_relay();
    let (player, id) = game.join(connect_config);
    let ticks = (0..60).map(|tick| {
        interfere(&mut game);
        game.players[player].client.send(&Blob { bytes: vec![tick] }).unwrap();
        game.tick();
        let seen = game.players[player].client.get(game.actors[0]).ok().map(|noise| noise.value);
        (game.stats(id).received.packets, game.players[player].blobs.len(), seen)
    });
    let ticks: Vec<_> = ticks.collect();
    assert!(game.players[player].blobs.len() > 55);
    game.assert_converges(player);
    (game, ticks)
}

#[track_caller]
fn assert_changes_nothing(interfere: impl FnMut(&mut Game)) -> Game {
    let (game, disturbed) = received_by_player(interfere);
    assert_eq!(disturbed, received_by_player(|_| {}).1);
    assert_eq!(game.logins.len(), 1);
    game
}

#[test]
fn refused_logins_change_nothing() {
    let game = assert_changes_nothing(|game| {
        if game.players.len() < 10 {
            game.connect_as(
                &protocol(),
                ClientConfig::new().login("intruder"),
                game.connect_config(),
            );
        }
    });
    assert!(
        game.players[1..].iter().all(|intruder| intruder
            .client
            .actors::<crate::game::Noise>()
            .count()
            == 0)
    );
    assert_eq!(game.disconnects.len(), 9);
}

#[test]
fn replayed_datagrams_change_nothing_from_any_address() {
    let elsewhere = socket_beside("127.0.0.1:0".parse().unwrap());
    let game = assert_changes_nothing(|game| {
        let relay = game.relay.as_ref().unwrap();
        for datagram in &relay.up {
            relay.to_server(datagram);
            elsewhere.send_to(datagram, game.transport.local_address()).unwrap();
        }
        relay.down.iter().for_each(|datagram| relay.to_client(datagram));
    });
    assert!(game.transport.total_stats().received.datagrams > 3000);
    let connection = game.transport.connections().next().unwrap();
    assert_eq!(
        game.transport.peer_address(connection),
        Some(game.relay.as_ref().unwrap().address_at_server())
    );
}

#[test]
fn garbage_and_damaged_datagrams_change_nothing() {
    let mut random = fastrand::Rng::with_seed(5);
    let game = assert_changes_nothing(|game| {
        let relay = game.relay.as_ref().unwrap();
        for _ in 0..10 {
            let length = [random.usize(..40), random.usize(..1600), 1200][random.usize(..3)];
            let garbage: Vec<_> = (0..length).map(|_| random.u8(..)).collect();
            let mut damage = |seen: &[Vec<u8>]| {
                let mut datagram = seen[random.usize(..seen.len())].clone();
                let at = random.usize(..datagram.len());
                datagram[at] ^= random.u8(1..);
                datagram.truncate(random.usize(1..datagram.len() * 4));
                datagram
            };
            relay.to_server(&garbage);
            relay.to_server(&damage(&relay.up));
            relay.to_client(&garbage);
            relay.to_client(&damage(&relay.down));
        }
    });
    assert!(game.transport.total_stats().received.datagrams > 1000);
}

#[test]
fn abandoned_handshakes_are_bounded_and_keep_nobody_out() {
    let mut game = Game::new();
    for _ in 0..2 * RETRY_THRESHOLD {
        let peer = game.connect(game.connect_config());
        game.tick();
        game.players[peer].is_frozen = true;
    }
    let (player, _) = game.join(game.connect_config());
    game.run(320);
    game.assert_converges(player);

    let given_up: Vec<_> = std::iter::from_fn(|| game.transport.poll_turned_away()).collect();
    assert_eq!(given_up.len(), RETRY_THRESHOLD);
    assert!(given_up.iter().all(|peer| peer.reason == DisconnectReason::TimedOut));
}

#[test]
fn a_crowd_that_arrives_in_one_tick_all_gets_in() {
    let mut game = Game::new();
    (0..80).for_each(|_| _ = game.connect(game.connect_config()));
    let ticks = game.run_until(|game| game.server.clients().count() == 80);
    assert!(ticks < 30, "{ticks}");
}

/// A client that finishes the handshake and keeps QUIC alive, but never has room to send its login.
fn run_without_logins(game: &mut Game, peers: &[usize], ticks: usize) {
    for _ in 0..ticks {
        for &peer in peers {
            let Player { client, transport, is_frozen, .. } = &mut game.players[peer];
            *is_frozen = true;
            transport.receive(game.now, client);
            client.set_capacity(Capacity::new().bytes_per_tick(0));
            client.update(game.now);
            transport.send(game.now, client);
        }
        game.tick();
    }
}

#[test]
fn peers_that_never_log_in_hold_no_place_and_are_soon_turned_away() {
    let mut game = Game::with(ServerConfig::new().max_connections(1), |listen| listen);
    let peers: Vec<_> = (0..20).map(|_| game.connect(game.connect_config())).collect();
    run_without_logins(&mut game, &peers, 10);
    assert_eq!(game.transport.connections().count(), 20);

    let player = game.connect(game.connect_config());
    run_without_logins(&mut game, &peers, 150);
    assert!(game.players[player].client.id().is_some());
    assert_eq!(game.transport.connections().count(), 1);
    let turned_away: Vec<_> = std::iter::from_fn(|| game.transport.poll_turned_away()).collect();
    assert_eq!(turned_away.len(), 20);
    assert!(turned_away.iter().all(|peer| peer.reason == DisconnectReason::TimedOut));
}

#[test]
fn stalled_handshakes_from_a_players_own_address_give_way_to_it() {
    let mut game = Game::new();
    // Each validates its address, and then stops before its handshake has ended.
    for _ in 0..10 {
        let peers: Vec<_> = (0..20).map(|_| game.connect(game.connect_config())).collect();
        let needs_retry = game.players.len() > RETRY_THRESHOLD + 20;
        game.run(1 + usize::from(needs_retry));
        peers.into_iter().for_each(|peer| game.players[peer].is_frozen = true);
    }
    let player = game.connect(game.connect_config());
    let ticks = game.run_until(|game| game.players[player].client.id().is_some());
    assert!(ticks < 100, "{ticks}");
}
