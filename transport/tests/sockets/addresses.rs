use std::net::{Ipv4Addr, SocketAddr, UdpSocket};

use tickwire_replication::*;
use tickwire_transport::*;

use crate::game::{Game, protocol};

#[test]
fn both_ends_keep_to_loopback_unless_told_otherwise() {
    let mut game = Game::new();
    let (player, id) = game.join(game.connect_config());
    game.assert_converges(player);

    let own_address = game.players[player].transport.local_address();
    assert_eq!(game.transport.local_address().ip(), Ipv4Addr::LOCALHOST);
    assert_eq!(own_address.ip(), Ipv4Addr::LOCALHOST);
    let connection = game.server.connection_of(id).unwrap();
    assert_eq!(game.transport.peer_address(connection), Some(own_address));
}

#[test]
fn an_ipv6_socket_serves_an_ipv4_client() {
    let mapped = SocketAddr::from((Ipv4Addr::LOCALHOST.to_ipv6_mapped(), 0));
    let mut game = Game::with(ServerConfig::new(), |listen| listen.address(mapped));
    let (player, id) = game.join(game.connect_config());
    game.assert_converges(player);

    let address = game.transport.peer_address(game.server.connection_of(id).unwrap());
    assert!(address.unwrap().is_ipv4());
    let sent = game.stats(id).sent;
    assert_eq!(sent.wire_bytes - sent.udp_bytes, 28 * sent.datagrams);
}

#[test]
fn both_ends_take_a_host_name() {
    let mut game = Game::with(ServerConfig::new(), |listen| listen.resolve("localhost:0").unwrap());
    let typed = format!(" localhost:{}\n", game.transport.local_address().port());
    let config = ConnectConfig::resolve(&typed, Trust::pinned(game.identity.hash()));
    let (player, _) = game.join(config.unwrap());
    game.assert_converges(player);
}

#[test]
fn an_address_without_a_valid_port_says_how_to_write_one() {
    for typed in ["localhost", "127.0.0.1", "localhost:77777", ""] {
        let error = ConnectConfig::resolve(typed, Trust::pinned_any([])).unwrap_err().to_string();
        assert!(
            error.starts_with(&format!("cannot resolve {typed:?}: write a host and a port")),
            "{error}"
        );
    }
}

#[test]
fn a_client_finds_its_server_at_any_of_its_addresses() {
    for (listens, silent) in [("127.0.0.1:0", "[::1]:0"), ("[::1]:0", "127.0.0.1:0")] {
        let mut game = Game::with(ServerConfig::new(), |listen| listen.resolve(listens).unwrap());
        let silent = UdpSocket::bind(silent).unwrap();
        let (server, silent) = (game.transport.local_address(), silent.local_addr().unwrap());
        for [first, second] in [[silent, server], [server, silent]] {
            let player = game.connect(game.connect_config_for(first).or_address(second));
            let ticks = game.run_until(|game| game.players[player].client.id().is_some());
            assert!(ticks < 20, "{ticks}");
            game.assert_converges(player);
        }
        assert_eq!(game.transport.connections().count(), 2);
    }
}

#[test]
fn another_server_at_the_first_address_is_passed_over_or_else_reported() {
    let (mut game, mut other) = (Game::new(), Game::new());
    let silent = UdpSocket::bind("[::1]:0").unwrap();
    let wrong = game.connect_config_for(other.transport.local_address());
    let [found, lost] = [game.transport.local_address(), silent.local_addr().unwrap()]
        .map(|second| game.connect(wrong.clone().or_address(second)));
    for _ in 0..60 {
        game.tick();
        other.tick();
    }
    assert!(game.players[found].client.id().is_some());
    assert!(matches!(game.players[lost].disconnect_reason, Some(DisconnectReason::Untrusted(_))));
    assert!(game.players[lost].transport.is_closed());
}

#[test]
fn a_port_in_use_is_named_in_the_error() {
    let game = Game::new();
    let taken = game.transport.local_address();
    let error =
        ServerTransport::bind(&game.server, ListenConfig::new(&game.identity).port(taken.port()))
            .unwrap_err();
    assert!(matches!(error, TransportError::PortInUse(address) if address == taken));
    assert!(
        error.to_string().starts_with(&format!("cannot listen on {taken}: the port is in use"))
    );
}

#[test]
fn settings_out_of_range_are_refused_before_anyone_connects() {
    let game = Game::new();
    let config = ListenConfig::new(&game.identity).connection(ConnectionConfig::new().budget(3));
    let error = ServerTransport::bind(&game.server, config).unwrap_err();
    assert!(error.to_string().contains("the budget"), "{error}");

    let mut client = Client::new(Time::ZERO, &protocol(), ClientConfig::new()).unwrap();
    let no_port = game.connect_config_for((Ipv4Addr::LOCALHOST, 0).into());
    let error = ClientTransport::connect(&mut client, no_port).unwrap_err();
    assert!(matches!(error, TransportError::NoSuchAddress(_)));
}

#[test]
fn a_client_whose_port_changes_stays_connected_busy_or_idle() {
    for is_busy in [true, false] {
        let mut game = Game::new();
        let connect_config = game.connect_config_via_relay();
        let (player, id) = game.join(connect_config);
        game.is_busy = is_busy;
        game.run(20);

        let _old_port = game.relay.as_mut().unwrap().rebind();
        game.run(400);
        let address = game.transport.peer_address(game.server.connection_of(id).unwrap());
        assert_eq!(address, Some(game.relay.as_ref().unwrap().address_at_server()));
        game.spawn(1);
        game.assert_converges(player);
    }
}

#[test]
fn the_transports_fit_in_an_ecs_resource() {
    fn holds<T: Send + Sync + 'static>(resource: T) -> T {
        resource
    }
    let mut game = Game::new();
    game.connect(game.connect_config());
    assert!(!holds(game.players.remove(0).transport).is_closed());
    assert!(!holds(game.transport).is_closed());
}

#[test]
fn a_client_that_expects_a_reliable_transport_is_refused() {
    let game = Game::new();
    let connect = |reliable| {
        let config = ClientConfig::new().connection(ConnectionConfig::new().reliable(reliable));
        let mut client = Client::new(Time::ZERO, &protocol(), config).unwrap();
        ClientTransport::connect(&mut client, game.connect_config())
    };
    assert!(connect(false).is_ok());
    let error = connect(true).unwrap_err();
    assert!(matches!(error, TransportError::NotReliable), "{error}");
    assert!(error.to_string().contains("`reliable(true)`"), "{error}");
}
