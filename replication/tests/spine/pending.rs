//! Connections that have not logged in hold no player slot.

use tickwire_replication::{
    harness::{Harness, Peer},
    limits::{MAX_LOGIN, MAX_PENDING},
    *,
};

use crate::game::*;

fn server_for(players: usize) -> Harness {
    let config = ServerConfig::new().max_connections(players);
    Harness::new(Server::with_config(&protocol(), config), 1)
}

fn connect(harness: &mut Harness, config: ClientConfig) -> Peer {
    let client = Client::new(harness.now(), &protocol(), config).unwrap();
    harness.connect(client, ConnectionConfig::new(), clean_link()).unwrap()
}

fn connect_silently(harness: &mut Harness) -> Peer {
    let peer = connect(harness, ClientConfig::new());
    harness.cut(peer);
    peer
}

/// Sends the longest login at the smallest budget, which takes some twenty seconds.
fn connect_slowly(harness: &mut Harness) -> Peer {
    let narrow = ConnectionConfig::new().budget(12);
    connect(harness, ClientConfig::new().login([1; MAX_LOGIN]).connection(narrow))
}

fn count_open(harness: &Harness, peers: &[Peer]) -> usize {
    peers.iter().filter(|&&peer| harness.server().is_open(harness.connection(peer))).count()
}

#[test]
fn a_player_gets_in_past_any_number_of_peers_that_do_not_log_in() {
    for connect in [connect_silently, connect_slowly] {
        let mut harness = server_for(1);
        let peers: Vec<_> = (0..2 * MAX_PENDING).map(|_| connect(&mut harness)).collect();
        harness.run(10);
        harness.join(clean_link()).unwrap();
        assert_eq!(count_open(&harness, &peers), MAX_PENDING);
    }
}

#[test]
fn only_a_few_pending_connections_outlast_a_second_on_an_empty_server() {
    let mut harness = server_for(4096);
    let peers: Vec<_> = (0..2 * MAX_PENDING).map(|_| connect_slowly(&mut harness)).collect();
    harness.run(35);
    assert_eq!(count_open(&harness, &peers[..MAX_PENDING]), 0);
    assert_eq!(count_open(&harness, &peers[MAX_PENDING..]), MAX_PENDING);
}

#[test]
fn a_login_that_never_starts_or_stalls_is_dropped_after_five_seconds() {
    let mut harness = server_for(4);
    let stalled = connect_slowly(&mut harness);
    harness.run(30);
    harness.cut(stalled);
    let peers = [stalled, connect_silently(&mut harness)];
    harness.run(145);
    assert_eq!(count_open(&harness, &peers), 2);
    harness.run(15);
    assert_eq!(count_open(&harness, &peers), 0);
}

#[test]
fn a_longer_time_out_lets_a_login_outlast_an_outage_but_gives_a_silent_peer_no_more_time() {
    let mut harness = server_for(4);
    let patient = ConnectionConfig::new().timeout(ms(30_000)).budget(12);
    let [started, silent] = [(); 2].map(|()| {
        let config = ClientConfig::new().login([1; MAX_LOGIN]).connection(patient.clone());
        let client = Client::new(harness.now(), &protocol(), config).unwrap();
        harness.connect(client, patient.clone(), clean_link()).unwrap()
    });
    harness.cut(silent);
    harness.run(30);
    harness.cut(started);
    harness.run(14 * 30);
    assert_eq!([started, silent].map(|peer| count_open(&harness, &[peer])), [1, 0]);
    harness.run(2 * 30);
    assert_eq!(count_open(&harness, &[started]), 0);
}

#[test]
fn a_refused_peer_that_ignores_the_goodbye_holds_no_slot() {
    let mut harness = server_for(1);
    let intruder = connect(&mut harness, ClientConfig::new());
    harness.run(10);
    harness.cut(intruder);
    let id = harness.client_id(intruder).unwrap();
    harness.server_mut().refuse(id, "wrong password").unwrap();
    harness.join(clean_link()).unwrap();
}

#[test]
fn the_last_slot_goes_to_the_client_that_is_accepted_first() {
    let mut harness = server_for(1);
    let [late, first] = [(); 2].map(|()| connect(&mut harness, ClientConfig::new()));
    harness.run(10);
    for (peer, is_in) in [(first, true), (late, false)] {
        let id = harness.client_id(peer).unwrap();
        assert_eq!(harness.server_mut().accept(id), Ok(is_in));
    }
    harness.run(10);
    assert!(matches!(
        events(harness.client_mut(late))[..],
        [ClientEvent::Disconnected { reason: DisconnectReason::ServerFull, .. }]
    ));
    let now = harness.now();
    let refusal = harness.server_mut().open(now, ConnectionConfig::new()).unwrap_err();
    assert!(refusal.to_string().contains("clients: 2 is outside 1..=1"), "{refusal}");
}

#[test]
fn a_crowd_that_connects_in_one_tick_all_asks_to_join() {
    let mut harness = server_for(4096);
    (0..3 * MAX_PENDING).for_each(|_| _ = connect(&mut harness, ClientConfig::new()));
    harness.run(10);
    assert_eq!(server_events(harness.server_mut()).len(), 3 * MAX_PENDING);
}
