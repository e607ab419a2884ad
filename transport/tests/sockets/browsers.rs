//! Pages that connect by WebTransport and by WebSocket.

use tickwire_replication::{harness::TransportSuite, *};
use tickwire_transport::*;

use crate::{
    game::{Game, protocol},
    page::{ORIGIN, Page, Tab, WAYS, Way, WebSocket, browsers, game_for},
};

#[test]
fn webtransport_and_websocket_pass_the_suite() {
    let chain = Identity::generate().unwrap();
    for way in WAYS {
        let config =
            ListenConfig::new(&Identity::generate().unwrap()).browsers(browsers(way, &chain));
        let listen = |server: &Server| ServerTransport::bind(server, config.clone()).unwrap();
        let suite =
            TransportSuite::new(listen, |server, _| Page::open(way, server, &chain, ORIGIN));
        assert_eq!(suite.run(), Ok(()), "{way:?}");
    }
}

#[test]
fn a_page_and_a_native_client_share_a_port_and_each_sees_its_own_certificate() {
    for way in [Way::WebTransport, Way::SecureWebSocket] {
        let (mut game, chain) = game_for(way, |browsers| browsers);
        assert_eq!(game.transport.websocket_address(), Some(game.transport.local_address()));
        let (native, _) = game.join(game.connect_config());
        let page = Page::open(way, &game.transport, &chain, ORIGIN);
        let (tab, id) = Tab::join(&mut game, page);
        assert!(tab.has_world(&game));
        game.assert_converges(native);

        let connection = game.server.connection_of(id).unwrap();
        assert_eq!(game.transport.connections().count(), 2);
        assert!(game.transport.peer_address(connection).unwrap().ip().is_loopback());
        assert_eq!(game.stats(id).sent.payload_bytes, game.server.traffic(id).unwrap().bytes);
        assert_eq!(game.transport.browser_hashes(), []);
    }
}

/// Why the server has turned a page away, and what the page was told.
fn refusal(game: &mut Game, page: Page) -> (DisconnectReason, String) {
    let mut tab = Tab::new(game, page);
    tab.run(game, 20);
    assert_eq!(game.transport.connections().count(), 0);
    (game.transport.poll_turned_away().unwrap().reason, tab.page.inbox.ended.unwrap().unwrap_err())
}

#[test]
fn a_page_from_another_origin_is_refused_before_it_can_log_in() {
    for way in WAYS {
        let (mut game, chain) = game_for(way, |browsers| browsers);
        let page = Page::open(way, &game.transport, &chain, "https://game.example");
        let (reason, told) = refusal(&mut game, page);
        assert_eq!(
            reason.to_string(),
            r#"the handshake failed: the origin "https://game.example" is not allowed"#
        );
        assert!(told.contains("403"), "{told}");

        let (mut game, chain) =
            game_for(way, |browsers| browsers.allow_origin("https://game.example").unwrap());
        let page = Page::open(way, &game.transport, &chain, ORIGIN);
        refusal(&mut game, page);
        let page = Page::open(way, &game.transport, &chain, "https://game.example");
        Tab::join(&mut game, page);
    }
}

#[test]
fn a_server_lets_no_browser_in_unless_it_is_told_to() {
    let mut game = Game::new();
    assert_eq!(game.transport.websocket_address(), None);
    let page = Page::open(Way::WebTransport, &game.transport, &game.identity, ORIGIN);
    assert!(matches!(refusal(&mut game, page).0, DisconnectReason::HandshakeFailed(_)));
}

#[test]
fn a_websocket_that_other_machines_can_reach_needs_tls_or_a_word_that_it_has_none() {
    let identity = Identity::generate().unwrap();
    // The address is refused before any socket is opened.
    let config = ListenConfig::new(&identity).address("192.0.2.1:7777".parse().unwrap());
    let bound = ServerTransport::bind(&Server::new(&protocol()), config.browsers(Browsers::new()));
    assert!(matches!(bound, Err(TransportError::UnprotectedWebSocket(_))), "{bound:?}");

    let game = Game::with(ServerConfig::new(), |listen| {
        listen.browsers(Browsers::new().without_websocket())
    });
    assert_eq!(game.transport.websocket_address(), None);
    assert_eq!(game.transport.browser_hashes().len(), 2);
}

#[test]
fn a_renewed_chain_serves_new_pages_while_old_ones_play_on() {
    for way in [Way::WebTransport, Way::SecureWebSocket] {
        let (mut game, old) = game_for(way, |browsers| browsers);
        let page = Page::open(way, &game.transport, &old, ORIGIN);
        let (mut first, _) = Tab::join(&mut game, page);
        let new = Identity::generate().unwrap();
        game.transport.set_browser_certificate(&new);
        let page = Page::open(way, &game.transport, &new, ORIGIN);
        Tab::join(&mut game, page);
        first.run(&mut game, 5);
        assert!(first.has_world(&game));
    }
}

#[test]
fn a_page_is_told_that_the_server_is_full_or_has_gone() {
    for way in WAYS {
        let chain = Identity::generate().unwrap();
        let config = ServerConfig::new().max_connections(1);
        let mut game = Game::with(config, |listen| listen.browsers(browsers(way, &chain)));
        let [mut first, second] = [(); 2].map(|()| {
            let mut tab = Tab::new(&game, Page::open(way, &game.transport, &chain, ORIGIN));
            tab.run(&mut game, 20);
            tab
        });
        assert_eq!(second.page.inbox.ended, Some(Ok(2)), "{way:?}");

        first.run(&mut game, 1);
        let (mut page, now) = (first.page, game.now);
        drop(game);
        page.network.run(now, &mut page.inbox);
        assert_eq!(page.inbox.ended, Some(Ok(3)), "{way:?}");
    }
}

#[test]
fn a_tab_that_is_hidden_for_five_minutes_stays_and_catches_up_at_once() {
    for way in [Way::WebTransport, Way::WebSocket] {
        let (mut game, chain) = game_for(way, |browsers| browsers);
        let page = Page::open(way, &game.transport, &chain, ORIGIN);
        let (mut tab, id) = Tab::join(&mut game, page);
        tab.is_hidden = true;
        tab.run(&mut game, 300 * 30);
        assert!(game.server.is_away(id), "{way:?}");
        assert!(tab.page.inbox.packets.len() < 4 * 30, "{}", tab.page.inbox.packets.len());

        tab.is_hidden = false;
        tab.client.restart_timeout(game.now);
        tab.run(&mut game, 3);
        assert!(tab.has_world(&game), "{way:?}");
        assert_eq!((tab.client.id(), &game.disconnects[..]), (Some(id), &[][..]));

        // A browser that no longer answers is gone, whether its tab is hidden or not.
        tab.is_hidden = true;
        tab.run(&mut game, 10 * 30);
        game.run(10 * 30 + 2);
        assert_eq!(game.disconnects, [(id, DisconnectReason::TimedOut)]);
    }
}

/// A page on a WebSocket, in a game that would send it about 1,000 bytes a tick. `set_rate` narrows its link.
fn busy_websocket() -> (Game, Tab, ClientId, impl Fn(usize)) {
    let (mut game, _) = game_for(Way::WebSocket, |browsers| browsers);
    game.spawn(120);
    let socket = WebSocket::open(game.transport.websocket_address().unwrap(), None, ORIGIN);
    let rate = socket.bytes_per_tick.clone();
    let (tab, id) = Tab::join(&mut game, Page::new(socket));
    (game, tab, id, move |bytes| rate.set(bytes))
}

#[test]
fn over_a_slow_websocket_updates_are_fewer_and_stay_fresh() {
    let (mut game, mut tab, id, set_rate) = busy_websocket();
    for rate in [300, 100] {
        set_rate(rate);
        tab.run(&mut game, 150);
        let before = game.stats(id).sent;
        let mut newest = Tick::default();
        let ages = (0..900).map(|_| {
            tab.run(&mut game, 1);
            while let Some(event) = tab.client.poll_event() {
                if let ClientEvent::Changed { tick, .. } = event {
                    newest = tick;
                }
            }
            game.server.next_tick().since(newest)
        });
        let oldest = ages.max().unwrap();
        let after = game.stats(id).sent;
        let (packets, used) =
            (after.packets - before.packets, (after.tcp_bytes - before.tcp_bytes) / 900);
        println!(
            "{rate} bytes a tick: {used} used, {packets} packets in 900 ticks, at most {oldest} ticks old"
        );
        assert!(oldest <= 3600 / rate as u64 && packets < 900 && used * 10 > rate as u64 * 7);
    }
    assert!(matches!(game.congestion[..], [Some(_)]), "{:?}", game.congestion);

    set_rate(usize::MAX);
    tab.run(&mut game, 90);
    assert!(tab.has_world(&game));
    assert_eq!(game.congestion.last(), Some(&None));
}

#[test]
fn a_websocket_that_stalls_is_sent_no_more_than_its_window() {
    let (mut game, mut tab, id, set_rate) = busy_websocket();
    set_rate(0);
    tab.run(&mut game, 30);
    let sent = game.stats(id).sent.packets;
    tab.run(&mut game, 200);
    assert_eq!(game.stats(id).sent.packets, sent);

    set_rate(usize::MAX);
    tab.run(&mut game, 15);
    assert!(tab.has_world(&game));
}

#[test]
fn the_server_adds_few_bytes_to_a_packet() {
    for (way, most) in WAYS.into_iter().zip([28.0, 3.0, 25.0]) {
        let (mut game, chain) = game_for(way, |browsers| browsers);
        let page = Page::open(way, &game.transport, &chain, ORIGIN);
        let (mut tab, id) = Tab::join(&mut game, page);
        let before = game.stats(id).sent;
        tab.run(&mut game, 900);
        let after = game.stats(id).sent;
        let added = |flow: Flow| (flow.udp_bytes + flow.tcp_bytes - flow.payload_bytes) as f64;
        let added = (added(after) - added(before)) / (after.packets - before.packets) as f64;
        println!("{way:?} adds {added:.1} bytes");
        assert!(added < most);
    }
}
