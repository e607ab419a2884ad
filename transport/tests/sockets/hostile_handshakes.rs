//! Malformed, slow and oversized handshakes of HTTP/3 and WebSocket, beside a player's game.

use std::{
    io::Write,
    net::TcpStream,
    time::{Duration, Instant},
};

use tickwire_replication::*;

use crate::{
    game::Game,
    page::{ORIGIN, Page, Tab, Way, WebTransport, game_for},
};

/// As `docs/limits.md` has them.
const MAX_HALF_OPEN_PER_HOST: usize = 128;
const MAX_NEW_HANDSHAKES: u64 = 32;
const MAX_READ_BEFORE_LOGIN: u64 = 2048;

const UPGRADE: &str = "GET / HTTP/1.1\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nOrigin: http://localhost\r\n\
                       Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n";

/// What the server made of the peers that `interfere` runs.
struct Outcome {
    game: Game,
    reasons: Vec<String>,
    /// The most that its heap grew, and the most TCP bytes that it read in a tick.
    peak_bytes: i64,
    most_read: u64,
}

/// Runs a game for 12 seconds, with `interfere` before each tick. A player gets each tick's world in that tick.
fn beside_a_player(what: &str, mut game: Game, mut interfere: impl FnMut(&Game, usize)) -> Outcome {
    let (player, _) = game.join(game.connect_config());
    let (mut bytes, mut peak_bytes, mut most_read, mut longest) = (0, 0, 0, Duration::ZERO);
    let mut reasons = Vec::new();
    for tick in 0..12 * 30 {
        interfere(&game, tick);
        let (start, read) = (Instant::now(), game.transport.total_stats().received.tcp_bytes);
        bytes += allocation_counter::measure(|| game.tick()).bytes_current;
        (peak_bytes, longest) = (peak_bytes.max(bytes), longest.max(start.elapsed()));
        most_read = most_read.max(game.transport.total_stats().received.tcp_bytes - read);
        reasons.extend(
            std::iter::from_fn(|| game.transport.poll_turned_away())
                .map(|it| it.reason.to_string()),
        );

        let actor = game.actors[0];
        assert_eq!(
            game.players[player].client.get(actor).ok().as_ref(),
            game.server.get(actor).ok()
        );
    }
    assert_eq!((game.logins.len(), game.transport.connections().count()), (1, 1));
    println!(
        "{what}: {} kB, {most_read} bytes read in a tick, the longest {longest:.1?}",
        peak_bytes / 1000
    );
    Outcome { game, reasons, peak_bytes, most_read }
}

fn connect(game: &Game) -> TcpStream {
    let stream = TcpStream::connect(game.transport.websocket_address().unwrap()).unwrap();
    stream.set_nonblocking(true).and(stream.set_nodelay(true)).unwrap();
    stream
}

/// Runs `count` TCP peers that all connect at once, and each send what `next_bytes` gives for a tick.
fn tcp_peers(what: &str, way: Way, count: usize, next_bytes: impl Fn(usize) -> Vec<u8>) -> Outcome {
    let (game, _) = game_for(way, |browsers| browsers);
    let mut streams = Vec::new();
    beside_a_player(what, game, |game, tick| {
        streams.resize_with(count, || connect(game));
        let bytes = next_bytes(tick);
        streams.iter_mut().for_each(|stream| _ = stream.write(&bytes));
    })
}

fn once(bytes: impl Into<Vec<u8>>) -> impl Fn(usize) -> Vec<u8> {
    let bytes = bytes.into();
    move |tick| if tick == 0 { bytes.clone() } else { Vec::new() }
}

#[test]
fn a_malformed_request_for_a_websocket_is_refused_with_its_cause() {
    for (way, request, cause) in [
        (Way::WebSocket, "\0\u{1b}[2J".into(), "invalid token"),
        (Way::WebSocket, "GET / HTTP/1.1\r\n\r\n".into(), "Connection: upgrade"),
        (Way::WebSocket, UPGRADE.replace("GET", "POST"), "only GET"),
        (Way::WebSocket, UPGRADE.replace("Origin", "Other"), "names no origin"),
        (Way::WebSocket, UPGRADE.replace("localhost", "\u{9b}2J\u{202e}"), r"\u{9b}2J\u{202e}"),
        (Way::WebSocket, format!("{UPGRADE}more"), "bytes follow"),
        (
            Way::WebSocket,
            format!("GET / HTTP/1.1\r\n{}", "a: b\r\n".repeat(200)),
            "Too many headers",
        ),
        (Way::SecureWebSocket, UPGRADE.into(), "corrupt message"),
    ] {
        let reasons = tcp_peers("malformed", way, 1, once(request)).reasons;
        assert!(matches!(&reasons[..], [reason] if reason.contains(cause)), "{reasons:?}");
    }
}

#[test]
fn endless_requests_for_websockets_are_read_a_little_at_a_time_and_cut_off() {
    let next_bytes =
        |tick| [if tick == 0 { "GET /" } else { "" }, &"a".repeat(4000)].concat().into();
    let outcome =
        tcp_peers("oversized WebSocket", Way::WebSocket, MAX_HALF_OPEN_PER_HOST, next_bytes);
    assert_eq!(
        outcome.reasons,
        vec!["the handshake failed: the HTTP request is longer than 16384 bytes"; 128]
    );
    assert!(outcome.most_read <= MAX_NEW_HANDSHAKES * MAX_READ_BEFORE_LOGIN);
    assert!(outcome.peak_bytes < 128 * 40_000);
}

#[test]
fn slow_requests_for_websockets_are_bounded_and_time_out() {
    let tls_record = [22, 3, 1, 0x3f, 0xff];
    for (way, start) in [(Way::WebSocket, &b"GET /"[..]), (Way::SecureWebSocket, &tls_record)] {
        let next_bytes = |tick| if tick == 0 { start.into() } else { vec![b'a'] };
        let outcome = tcp_peers("slow WebSocket", way, MAX_HALF_OPEN_PER_HOST + 20, next_bytes);
        assert_eq!(outcome.reasons, ["timed out"; MAX_HALF_OPEN_PER_HOST]);
        assert!(outcome.peak_bytes < 128 * 20_000);
    }
}

#[test]
fn slow_requests_from_a_pages_own_address_give_way_to_it() {
    let (mut game, chain) = game_for(Way::WebSocket, |browsers| browsers);
    let _silent: Vec<_> = (0..MAX_HALF_OPEN_PER_HOST).map(|_| connect(&game)).collect();
    game.run(40);
    let page = Page::open(Way::WebSocket, &game.transport, &chain, ORIGIN);
    Tab::join(&mut game, page);
}

#[test]
fn huge_frames_and_floods_of_empty_ones_get_a_peer_nowhere() {
    let huge = [0x82, 0xff, 0x7f, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0, 0, 0, 0];
    let (first_fragment, next_fragment, ping) =
        ([0x02, 0x80, 0, 0, 0, 0], [0, 0x80, 0, 0, 0, 0], [0x89, 0x80, 0, 0, 0, 0]);
    for (first, flood, reason) in [
        (&huge[..], ping, "the transport closed the connection"),
        (&first_fragment, next_fragment, "timed out"),
        (&ping, ping, "timed out"),
    ] {
        let outcome = tcp_peers("WebSocket frames", Way::WebSocket, 8, |tick| match tick {
            0 => UPGRADE.into(),
            1 => first.into(),
            2..100 => flood.repeat(1000),
            _ => Vec::new(),
        });
        assert_eq!(outcome.reasons, [reason; 8]);
        assert!(outcome.most_read <= 8 * MAX_READ_BEFORE_LOGIN && outcome.peak_bytes < 8 * 100_000);
    }
}

/// Runs `count` peers that finish QUIC's handshake, and then send `request` at this pace.
fn http3_peers(what: &str, count: usize, request: &[u8], bytes_per_tick: usize) -> Outcome {
    let (game, chain) = game_for(Way::WebTransport, |browsers| browsers);
    let mut pages = Vec::new();
    beside_a_player(what, game, |game, _| {
        pages.resize_with(count, || {
            let mut peer = WebTransport::open(game.transport.local_address(), &chain, ORIGIN);
            (peer.request, peer.request_bytes_per_run) = (request.into(), bytes_per_tick);
            Page::new(peer)
        });
        pages.iter_mut().for_each(|page| page.network.run(game.now, &mut page.inbox));
    })
}

#[test]
fn a_malformed_http3_request_is_refused_with_its_cause() {
    for (request, cause) in [
        (vec![0x00, 1, 0], "starts without headers"),
        (vec![0x01, 3, 0, 0, 0x80], "headers cannot be read"),
        ([&[0x01, 40][..], &[0xff; 40]].concat(), "headers cannot be read"),
        (vec![0x01, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff], "longer than 2,048 bytes"),
        (WebTransport::headers(&[(":method", "GET")]), "not for WebTransport"),
        (
            WebTransport::headers(&[(":method", "CONNECT"), (":protocol", "webtransport")]),
            "names no origin",
        ),
    ] {
        let reasons = http3_peers("malformed", 1, &request, usize::MAX).reasons;
        assert!(matches!(&reasons[..], [reason] if reason.contains(cause)), "{reasons:?}");
    }
}

#[test]
fn endless_and_slow_http3_requests_are_bounded_and_cut_off() {
    let empty_frames = [0x21, 0].repeat(50_000);
    for (what, bytes_per_tick, reason) in [
        (
            "oversized HTTP/3",
            usize::MAX,
            "the handshake failed: the HTTP/3 request is longer than 2,048 bytes",
        ),
        ("slow HTTP/3", 1, "timed out"),
    ] {
        let mut outcome = http3_peers(what, 64, &empty_frames, bytes_per_tick);
        assert_eq!(outcome.reasons, [reason; 64]);
        assert!(outcome.peak_bytes < 64 * 100_000);

        // Only the player's connection is left to close.
        outcome.game.transport.shut_down();
        assert!(outcome.game.run_until(|game| game.transport.is_closed()) < 60);
        assert_eq!(outcome.game.disconnects[0].1, DisconnectReason::ShutDown);
    }
}
