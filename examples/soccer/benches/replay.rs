//! What a replay costs a client: tickwire's own share beside rapier's, and with bodies that are not predicted.
//!
//! `cargo bench -p soccer-example`. The matches take turns tick by tick, and each figure is a median
//! over the frames that replay exactly ten ticks, so the ratios hold on a busy machine too.

use std::{
    cell::Cell,
    error::Error,
    time::{Duration, Instant},
};

use soccer::{Bot, Controls, Event, Kind, Physics, Piece, Soccer, TICK_RATE};
use tickwire::{
    harness::{Conditions, Harness},
    movement::{Context, Poses, rollback::*},
    prelude::*,
};

const CARS: u8 = 15;
const REPLAYED_TICKS: u64 = 10;
const TICKS: u32 = 900;

/// The bodies that are not predicted drift at this height.
const FAR: f32 = 1000.0;

/// The game, with a stopwatch on its step.
struct Timed;

struct TimedPhysics {
    physics: Physics,
    spent: Cell<Duration>,
}

impl SharedSimulation for Timed {
    type State = Piece;
    type Input = Controls;
    type Event = Event;
    type World<'a> = TimedPhysics;

    fn step(&self, bodies: &mut [Body<Self>], context: &Context<TimedPhysics>) {
        let (TimedPhysics { physics, spent }, start) = (context.world, Instant::now());
        let (on_pitch, far) = bodies.split_at_mut(usize::from(CARS) + 1);
        Soccer.step(on_pitch, &context.with_world(physics));
        far.iter_mut().for_each(|body| body.state.position[0] += 0.01);
        spent.set(spent.get() + start.elapsed());
    }

    fn held(&self, controls: &Controls) -> Controls {
        Soccer.held(controls)
    }
}

/// One client among fourteen of the server's bots.
struct Match {
    harness: Harness,
    on_server: (RollbackServer<Timed>, TimedPhysics),
    on_client: (RollbackClient<Timed>, TimedPhysics),
    poses: Poses<Piece>,
    on_pitch: Vec<Actor<Piece>>,
    bots: Vec<Bot>,
    /// The time of the steps, of the rest of the client's update, and of the poses, in each frame.
    frames: Vec<[Duration; 3]>,
}

impl Match {
    fn new(physics: fn() -> Physics, unpredicted: u16) -> Result<Self, Box<dyn Error>> {
        // The round trip is eight ticks, and with this margin a replay is ten.
        let rollback = Rollback::new(Timed).predict_within(100.0).max_bodies(128);
        let rollback = rollback.input_margin(Duration::from_millis(50));
        let protocol = rollback.register(Protocol::builder().tick_rate(TICK_RATE)).build()?;
        let mut harness = Harness::new(Server::new(&protocol), 1);
        let peer = harness.join(Conditions::new().round_trip(Duration::from_millis(125)))?;
        let client = harness.client_id(peer).ok_or("the client has left")?;

        let (mut bodies, server) =
            (RollbackServer::new(&rollback, &protocol)?, harness.server_mut());
        let kinds =
            (0..CARS).map(|number| Kind::Car { number }).chain([Kind::Ball { kick_off: 0 }]);
        let on_pitch = kinds.map(|kind| bodies.spawn(server, Piece::at_kick_off(kind)));
        let on_pitch = on_pitch.collect::<Result<Vec<_>, _>>()?;
        bodies.possess(server, client, on_pitch[0])?;
        for index in 0..unpredicted {
            let position = [0.0, FAR, f32::from(index) * 5.0];
            bodies.spawn(server, Piece { position, ..*server.get(on_pitch[0])? })?;
        }

        let world = || TimedPhysics { physics: physics(), spent: Cell::default() };
        Ok(Self {
            harness,
            on_server: (bodies, world()),
            on_client: (RollbackClient::new(&rollback, &protocol)?, world()),
            poses: Poses::new(),
            on_pitch,
            bots: (0..CARS.into()).map(Bot::new).collect(),
            frames: Vec::new(),
        })
    }

    fn tick(&mut self) -> Result<(), Box<dyn Error>> {
        let ((bodies, world), now) = (&mut self.on_server, self.harness.now());
        let server = self.harness.server_mut();
        let pieces = self.on_pitch.iter().map(|&actor| server.get(actor).copied());
        let pieces = pieces.collect::<Result<Vec<_>, _>>()?;
        for ((&car, piece), bot) in self.on_pitch.iter().zip(&pieces).zip(&mut self.bots).skip(1) {
            bodies.set_input(server, car, bot.drive(piece, &pieces))?;
        }
        bodies.update(now, server, world)?;
        while bodies.poll_event().is_some() {}

        let ((rollback, world), mut result) = (&mut self.on_client, Ok(()));
        let controls = self.bots[0].drive(&pieces[0], &pieces);
        self.harness.tick_with_frames(TICK_RATE.into(), |_, client, now| {
            let (replayed, start) = (rollback.stats().replayed_ticks, Instant::now());
            result = rollback.update(now, client, world, |_| controls);
            let (update, steps) = (start.elapsed(), world.spent.take());
            result = result.clone().and(self.poses.update(now, client, &()));
            let poses = start.elapsed() - update;
            if rollback.stats().replayed_ticks - replayed == REPLAYED_TICKS {
                assert_eq!(rollback.bodies().len(), pieces.len());
                self.frames.push([steps, update - steps, poses]);
            }
            while rollback.poll_event().is_some() || client.poll_event().is_some() {}
        });
        Ok(result?)
    }

    /// In microseconds.
    fn median(&mut self, part: usize) -> f64 {
        self.frames.sort_by_key(|frame| frame[part]);
        self.frames[self.frames.len() / 2][part].as_secs_f64() * 1e6
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut matches = [
        ("cleared", Match::new(Physics::new, 0)?),
        ("kept", Match::new(Physics::keeping_contacts, 0)?),
        ("cleared", Match::new(Physics::new, 100)?),
        ("cleared", Match::new(Physics::new, 1000)?),
    ];
    for _ in 0..TICKS {
        matches.iter_mut().try_for_each(|(_, game)| game.tick())?;
    }
    println!(
        "| Contacts | Not predicted | Frames | Steps, µs | tickwire, µs | Ratio | Poses, µs |"
    );
    println!("|---|---:|---:|---:|---:|---:|---:|");
    for (contacts, game) in &mut matches {
        let (frames, others) = (game.frames.len(), game.poses.iter().count() - game.on_pitch.len());
        assert!(frames >= 100, "only {frames} frames have replayed {REPLAYED_TICKS} ticks");
        let [steps, own, poses] = [0, 1, 2].map(|part| game.median(part));
        let ratio = own / steps;
        println!(
            "| {contacts} | {others} | {frames} | {steps:.0} | {own:.0} | {ratio:.3} | {poses:.0} |"
        );
    }
    Ok(())
}
