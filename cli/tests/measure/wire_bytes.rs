//! The wire bytes that the program works out, against those of the same motion over real sockets.

use std::{fmt::Write, time::Duration};

use tickwire::{harness::Conditions, transport::*, *};

use crate::workspace::{WALKERS, Workspace, walker};

const TICKS: u32 = 1500;

/// A client that draws many frames answers a packet at once, as the simulated one does.
const FRAMES_PER_TICK: u32 = 6;

/// With the steps that `measure` gives these columns.
#[derive(Replicate, Clone, Default)]
struct Walker {
    #[wire(position, step = 0.01)]
    position: [f64; 2],
}

#[derive(Clone, Copy, Debug)]
struct Case {
    tick_rate: u32,
    send_rate: u32,
    round_trip: u64,
    jitter: u64,
    loss: f64,
}

fn position(tick: u32, id: u32) -> [f64; 2] {
    let [x, y, ..] = walker(tick % 1000, id);
    [x, y]
}

/// The wire bytes a tick from the server and from the client, over loopback on simulated time.
fn over_sockets(case: Case) -> [f64; 2] {
    let protocol = Protocol::builder().tick_rate(case.tick_rate).actor::<Walker>().build().unwrap();
    let (mut server, identity) = (Server::new(&protocol), Identity::generate().unwrap());
    let connection = ConnectionConfig::new().send_rate(case.send_rate);
    let listen = ListenConfig::new(&identity).connection(connection);
    let mut host = ServerTransport::bind(&server, listen).unwrap();
    let link = Conditions::new().round_trip(Duration::from_millis(case.round_trip));
    let link = link.jitter(Duration::from_millis(case.jitter)).loss(case.loss / 100.0);
    let connect = ConnectConfig::new(host.local_address(), Trust::pinned(identity.hash()));
    let mut client = Client::new(Time::ZERO, &protocol, ClientConfig::new()).unwrap();
    let mut guest = ClientTransport::connect(&mut client, connect.simulate(link, 1)).unwrap();

    let walkers = Vec::from_iter((0..WALKERS).map(|_| server.spawn(Walker::default()).unwrap()));
    let warm_up = 4 * case.tick_rate;
    let sent_after_tick = |tick: u32| {
        let now = Time::from(protocol.duration_of(tick.into()));
        host.receive(now, &mut server);
        while let Some(event) = server.poll_event() {
            if let ServerEvent::JoinRequested { client, .. } = event {
                server.accept(client).unwrap();
            }
        }
        for (id, &walker) in (0..).zip(&walkers) {
            server.get_mut(walker).unwrap().position = position(tick.saturating_sub(warm_up), id);
        }
        server.tick(now).unwrap();
        host.send(now, &mut server);
        for frame in 0..FRAMES_PER_TICK {
            let now = now + protocol.duration_of(1) * frame / FRAMES_PER_TICK;
            guest.receive(now, &mut client);
            while client.poll_event().is_some() {}
            client.update(now);
            guest.send(now, &mut client);
        }
        [host.total_stats(), guest.stats()].map(|stats| stats.sent.wire_bytes as f64)
    };
    let sent: Vec<_> = (0..warm_up + TICKS).map(sent_after_tick).collect();
    let (start, end) = (sent[warm_up as usize - 1], sent[sent.len() - 1]);
    [0, 1].map(|way| (end[way] - start[way]) / f64::from(TICKS))
}

#[test]
fn the_wire_bytes_are_within_three_percent_of_what_sockets_carry_in_both_directions() {
    let mut trace = String::from("tick,id,x,y\n");
    for (tick, id) in (0..TICKS).flat_map(|tick| (0..WALKERS).map(move |id| (tick, id))) {
        let [x, y] = position(tick, id);
        writeln!(trace, "{tick},{id},{x},{y}").unwrap();
    }
    let workspace = Workspace::with(trace);
    // No round trip is a whole number of ticks. There the least further delay, as that of a frame, makes
    // an ack miss a tick, and the two would not be on the same link.
    let usual = Case { tick_rate: 30, send_rate: 30, round_trip: 110, jitter: 0, loss: 0.0 };
    let mut misses = Vec::new();
    for case in [
        usual,
        Case { round_trip: 150, jitter: 20, loss: 5.0, ..usual },
        Case { round_trip: 20, loss: 20.0, ..usual },
        Case { send_rate: 10, ..usual },
        Case { send_rate: 10, round_trip: 80, ..usual },
        Case { tick_rate: 16, send_rate: 16, round_trip: 100, ..usual },
        Case { tick_rate: 68, send_rate: 68, ..usual },
        Case { tick_rate: 68, send_rate: 17, ..usual },
        Case { tick_rate: 68, send_rate: 17, jitter: 5, loss: 5.0, ..usual },
        Case { tick_rate: 120, send_rate: 30, round_trip: 40, loss: 1.0, ..usual },
    ] {
        let Case { tick_rate, send_rate, round_trip, jitter, loss } = case;
        let report = workspace.report(&format!(
            "--tick-rate {tick_rate} --send-rate {send_rate} --rtt {round_trip} --jitter {jitter} --loss {loss}"
        ));
        let keys = ["wire_bytes_per_tick", "upstream_wire_bytes_per_tick"];
        for (key, real) in keys.into_iter().zip(over_sockets(case)) {
            let error = 100.0 * (report.get(key) / real - 1.0);
            println!("{case:?}: {key} is {error:+.1}% off {real:.1}");
            misses.extend((error.abs() > 3.0).then_some((case, key, error)));
        }
    }
    assert!(misses.is_empty(), "{misses:?}");
}
