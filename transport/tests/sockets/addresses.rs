use std::net::{Ipv4Addr, SocketAddr};

use tickwire_replication::*;
use tickwire_transport::*;

use crate::game::{Game, protocol};

#[test]
fn both_ends_keep_to_loopback_unless_told_otherwise() {
    let mut game = Game::new();
    let (player, id) = game.join(game.route());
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
    let (player, id) = game.join(game.route());
    game.assert_converges(player);

    let address = game.transport.peer_address(game.server.connection_of(id).unwrap());
    assert!(address.unwrap().is_ipv4());
    let sent = game.stats(id).sent;
    assert_eq!(sent.wire_bytes - sent.udp_bytes, 28 * sent.datagrams);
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
    let no_port = game.route_to((Ipv4Addr::LOCALHOST, 0).into());
    let error = ClientTransport::connect(&mut client, no_port).unwrap_err();
    assert!(matches!(error, TransportError::NoSuchAddress(_)));
}

#[test]
fn a_client_whose_port_changes_stays_connected_busy_or_idle() {
    for is_busy in [true, false] {
        let mut game = Game::new();
        let route = game.relayed_route();
        let (player, id) = game.join(route);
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
    game.connect(game.route());
    assert!(!holds(game.players.remove(0).transport).is_closed());
    assert!(!holds(game.transport).is_closed());
}
