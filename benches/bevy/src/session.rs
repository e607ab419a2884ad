//! A server and its clients, each a whole `App`, on simulated links.

use std::time::{Duration, Instant};

use bevy::{
    prelude::*,
    state::app::StatesPlugin,
    time::{TimePlugin, TimeUpdateStrategy},
};
use fastrand::Rng;

use crate::{
    game::{self, Playing, Population, TICK_RATE},
    library::{End, Library, Packet},
};

/// The ticks that a world may take to reach every client.
const PATIENCE: u32 = 900;

#[derive(Clone, Copy)]
pub struct Scene {
    pub name: &'static str,
    pub world: Population,
    pub clients: usize,
    /// Round trips from 20 to 300 ms with 2% loss, in place of 100 ms with none.
    pub has_mixed_links: bool,
}

type Peer = (App, Box<dyn End>);

pub struct Session {
    scene: Scene,
    /// The least real time that a tick takes.
    pace: Duration,
    server: Peer,
    clients: Vec<Peer>,
    tick: u32,
    /// The packets on their way, each with the tick in which it arrives and whether it goes to the server.
    in_flight: Vec<(u32, bool, Packet)>,
    random: Rng,
    /// The bytes that the server has sent, those that were lost too.
    pub bytes: usize,
    /// The time in the server's `App::update`.
    pub time: Duration,
}

impl Session {
    /// Starts a game once every client has the whole world.
    pub fn start(library: &Library, scene: Scene) -> Self {
        let server = peer(|app| {
            (library.server)(app.add_systems(FixedUpdate, game::step), scene.clients, scene.world)
        });
        let clients =
            (0..scene.clients).map(|number| peer(|app| (library.client)(app, number))).collect();
        let pace = Duration::from_secs_f64(f64::from(library.needs_real_time) / TICK_RATE);
        let (tick, in_flight, bytes, time) = default();
        let mut session = Self {
            scene,
            pace,
            server,
            clients,
            tick,
            in_flight,
            random: Rng::with_seed(2),
            bytes,
            time,
        };
        assert!(session.converge(), "{} has not sent the world of {}", library.name, scene.name);
        session.server.0.insert_resource(Playing(Rng::with_seed(3)));
        session
    }

    /// Stops the game. Returns whether every client then comes to have the server's world.
    pub fn converge(&mut self) -> bool {
        self.server.0.world_mut().remove_resource::<Playing>();
        (0..PATIENCE / 30).any(|_| {
            self.run(30);
            let truth = game::picture(self.server.0.world_mut());
            self.clients
                .iter_mut()
                .all(|(app, _)| game::agrees(&truth, &game::picture(app.world_mut())))
        })
    }

    pub fn run(&mut self, ticks: u32) {
        for _ in 0..ticks {
            self.tick += 1;
            self.deliver(true);
            let start = Instant::now();
            self.server.0.update();
            self.time += start.elapsed();
            let sent = self.server.1.sent(self.server.0.world_mut());
            self.bytes += sent.iter().map(|packet| packet.bytes.len()).sum::<usize>();
            self.post(sent, false);

            self.deliver(false);
            self.clients.iter_mut().for_each(|(app, _)| app.update());
            let sent =
                self.clients.iter_mut().flat_map(|(app, end)| end.sent(app.world_mut())).collect();
            self.post(sent, true);
            std::thread::sleep(self.pace.saturating_sub(start.elapsed()));
        }
    }

    fn post(&mut self, packets: Vec<Packet>, is_for_server: bool) {
        let Scene { clients, has_mixed_links, .. } = self.scene;
        for packet in packets {
            let round_trip = if has_mixed_links {
                0.02 + 0.28 * packet.client as f64 / (clients - 1) as f64
            } else {
                0.1
            };
            let ticks = (round_trip * TICK_RATE).ceil() as u32;
            if packet.is_reliable || !has_mixed_links || self.random.f64() >= 0.02 {
                self.in_flight.push((
                    self.tick + if is_for_server { ticks.div_ceil(2) } else { ticks / 2 },
                    is_for_server,
                    packet,
                ));
            }
        }
    }

    fn deliver(&mut self, to_server: bool) {
        for (.., packet) in self.in_flight.extract_if(.., |(due, is_for_server, _)| {
            *due <= self.tick && *is_for_server == to_server
        }) {
            let (app, end) =
                if to_server { &mut self.server } else { &mut self.clients[packet.client] };
            end.receive(app.world_mut(), packet);
        }
    }
}

/// An app of which each update is one tick.
fn peer(set_up: impl FnOnce(&mut App) -> Box<dyn End>) -> Peer {
    let (mut app, time) = (App::new(), Time::<Fixed>::from_hz(TICK_RATE));
    app.add_plugins((TaskPoolPlugin::default(), TimePlugin, StatesPlugin))
        .insert_resource(TimeUpdateStrategy::ManualDuration(time.timestep()));
    let end = set_up(app.insert_resource(time));
    (app, end)
}
