//! The time that the server and the client take for each actor update.

mod scenes;

use std::{
    collections::VecDeque,
    hint::black_box,
    time::{Duration, Instant},
};

use criterion::{Criterion, SamplingMode, Throughput};
use scenes::{Play, SCENES, Scene};
use tickwire::{ConnectionId, prelude::*};

/// Acknowledgements are this many ticks late, as on a round trip of 100 ms.
const ROUND_TRIP_TICKS: usize = 3;

struct Session<'a> {
    server: Server,
    client: Client,
    connection: ConnectionId,
    play: Play<'a>,
    upstream: VecDeque<Vec<Vec<u8>>>,
}

impl<'a> Session<'a> {
    fn new(scene: &'a Scene) -> Self {
        let protocol = scenes::protocol();
        let mut server = Server::new(&protocol);
        let mut session = Self {
            client: Client::new(Time::ZERO, &protocol, ClientConfig::new()).unwrap(),
            connection: server.open(Time::ZERO, ConnectionConfig::new()).unwrap(),
            play: Play::start(scene, &mut server),
            server,
            upstream: vec![Vec::new(); ROUND_TRIP_TICKS].into(),
        };
        for _ in 0..100 {
            session.tick();
            if let Some(ServerEvent::JoinRequested { client, .. }) = session.server.poll_event() {
                session.server.accept(client).unwrap();
            }
        }
        session
    }

    /// The server's time and the client's. The game's own step is in neither.
    fn tick(&mut self) -> [Duration; 2] {
        let Self { server, client, connection, play, upstream } = self;
        let now = Time::from(server.protocol().duration_of(server.next_tick().get()));
        play.step(server);

        let started = Instant::now();
        for packet in upstream.pop_front().unwrap() {
            server.receive(now, *connection, &packet).unwrap();
        }
        server.tick(now).unwrap();
        let sent = Instant::now();
        while let Some((_, packet)) = server.poll_packet() {
            client.receive(now, packet).unwrap();
        }
        client.update(now);
        while black_box(client.poll_event()).is_some() {}
        let times = [sent - started, sent.elapsed()];

        upstream.push_back(std::iter::from_fn(|| client.poll_packet().map(Vec::from)).collect());
        times
    }

    fn check(&self) {
        for (actor, source) in self.play.source(&self.server) {
            scenes::check(&source, &self.client.get(actor).unwrap());
        }
    }
}

fn main() {
    let mut criterion = Criterion::default()
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(1))
        .sample_size(20)
        .configure_from_args();
    for (end, name) in ["server", "client"].into_iter().enumerate() {
        let mut group = criterion.benchmark_group(name);
        group.sampling_mode(SamplingMode::Flat);
        for scene in &SCENES {
            let mut session = Session::new(scene);
            assert_eq!(session.client.ids().count(), scene.actors);
            // An iteration is a tick, and an element an actor update.
            group.throughput(Throughput::Elements(scene.movers as u64));
            group.bench_function(scene.name, |bencher| {
                bencher.iter_custom(|ticks| (0..ticks).map(|_| session.tick()[end]).sum());
            });
            session.check();
        }
        group.finish();
    }
    criterion.final_summary();
}
