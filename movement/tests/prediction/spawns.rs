//! A move fires a rocket, which the client draws at once, and the server then confirms or not.

use std::{collections::BTreeMap, time::Duration};

use fastrand::Rng;
use tickwire_movement::*;
use tickwire_replication::{harness::Conditions, *};

use crate::rig::*;

const ROCKET_SPEED: f64 = 20.0;

/// A launcher that stands at the origin. Its state is whether it is jammed.
struct Launcher;

/// The actor that fired.
#[derive(Wire, Clone, Debug, PartialEq)]
struct Fired(Option<NetId>);

impl Simulation for Launcher {
    type State = bool;
    type Input = bool;
    type Event = Fired;
    type World<'a> = ();

    fn step(
        &self,
        is_jammed: &mut bool,
        fires: &bool,
        context: &Context<()>,
        events: &mut Vec<Fired>,
    ) {
        events.extend((*fires && !*is_jammed).then_some(Fired(context.actor)));
    }

    fn pose(&self, _: &bool, _: &(), _: Tick) -> Option<Pose> {
        Some(Pose::IDENTITY)
    }

    fn spawn_pose(&self, _: &Fired, age: Duration) -> Option<Pose> {
        Some(Pose::at([ROCKET_SPEED * age.as_secs_f64(), 0.0, 0.0]))
    }
}

impl TestSimulation for Launcher {
    type OwnedWorld = ();

    fn world(world: &()) -> &() {
        world
    }

    fn publish(&self, _: &MoveServer<Self>, _: &mut Server, _: &()) {}
}

struct Range {
    rig: Rig<Launcher>,
    poses: Poses,
    /// The server's rockets, each with its age in ticks.
    rockets: BTreeMap<NetId, u64>,
    life: u64,
    confirmed: Vec<NetId>,
    reports: Vec<PredictedSpawn>,
}

impl Range {
    fn new(link: Conditions, life: u64, seed: u64) -> Self {
        let rig =
            Rig::with(Movement::new(Launcher), (), false, link, ConnectionConfig::new(), seed);
        let (poses, rockets, confirmed, reports) = Default::default();
        Self { rig, poses, rockets, life, confirmed, reports }
    }

    /// Plays a tick in which the server's game `grants` rockets or not. Returns the rockets drawn.
    fn tick(&mut self, fires: bool, grants: bool) -> Vec<Drawn> {
        let Self { rig, .. } = self;
        rig.frame(rig.now(), |_| fires);
        self.poses.update(rig.now(), rig.harness.client(rig.peer), &()).unwrap();
        self.reports.extend(std::iter::from_fn(|| rig.predictor.poll_spawn()));
        rig.events();
        while rig.harness.client_mut(rig.peer).poll_event().is_some() {}

        let flown = |age: u64| {
            let pose = Pose::at([ROCKET_SPEED * age as f64 / RATE as f64, 0.0, 0.0]);
            Placement::at(pose).moving([ROCKET_SPEED, 0.0, 0.0])
        };
        let server = rig.harness.server_mut();
        self.rockets.retain(|&rocket, age| {
            *age += 1;
            if *age < self.life {
                server.set(rocket, &flown(*age))
            } else {
                server.despawn(rocket)
            }
            .unwrap();
            *age < self.life
        });
        while let Some(event) = rig.move_server.poll_event() {
            assert_eq!(event.event, Fired(Some(rig.pawn)));
            if grants {
                let rocket = server.spawn(flown(0)).unwrap().id();
                rig.move_server.confirm_spawn(server, &event, rocket).unwrap();
                assert_eq!(
                    rig.move_server.confirm_spawn(server, &event, rocket),
                    Err(MoveError::NoSpawn)
                );
                self.rockets.insert(rocket, 0);
                self.confirmed.push(rocket);
            }
        }
        rig.tick_server();
        self.poses.iter().filter(|drawn| drawn.actor != Some(self.rig.pawn)).collect()
    }
}

#[test]
fn a_rocket_is_drawn_from_the_frame_of_the_click_and_becomes_the_servers_without_a_jump_or_a_double()
 {
    for (seed, link) in [Conditions::new(), distant(), jittery().loss(0.1)].into_iter().enumerate()
    {
        let mut range = Range::new(link, 200, seed as u64);
        let frames: Vec<_> = (0..150).map(|frame| range.tick(frame == 0, true)).collect();
        assert!(frames.iter().all(|drawn| drawn.len() == 1 && drawn[0].key == frames[0][0].key));
        let path: Vec<_> = frames.iter().map(|drawn| drawn[0].pose.position()[0]).collect();
        let is_smooth = |pair: &[f64]| (0.2..0.45).contains(&(pair[1] - pair[0]));
        assert!(path[0] == 0.0 && path.windows(2).all(is_smooth), "{path:?}");

        let (first, last) = (frames[0][0], frames[149][0]);
        assert_eq!((first.actor, last.actor), (None, Some(range.confirmed[0])));
        assert!(first.is_predicted && !last.is_predicted);
    }
}

#[test]
fn a_rocket_that_the_server_does_not_make_is_cancelled_and_goes() {
    for is_jammed in [false, true] {
        let mut range = Range::new(distant(), 200, 1);
        range.rig.move_server.edit(range.rig.pawn, |jammed| *jammed = is_jammed).unwrap();
        let counts: Vec<_> = (0..60).map(|frame| range.tick(frame == 0, false).len()).collect();
        assert!(counts[..5] == [1; 5] && counts[30..] == [0; 30], "{counts:?}");
        let stages: Vec<_> = range.reports.iter().map(|it| it.stage).collect();
        assert_eq!(stages, [EventStage::Predicted, EventStage::Cancelled]);
    }
}

#[test]
fn of_ten_thousand_rockets_on_bad_links_each_is_matched_or_cancelled_once() {
    let (mut matched, mut cancelled) = (0, 0);
    for seed in 0..20 {
        let mut random = Rng::with_seed(seed);
        let link = jittery().loss([0.02, 0.1, 0.3][seed as usize % 3]).duplication(0.05);
        let mut range = Range::new(distant(), random.u64(1..30), seed);
        range.rig.link(link.clone(), link);
        for _ in 0..1200 {
            if random.u8(..50) == 0 {
                let is_jammed = random.u8(..5) == 0;
                range.rig.move_server.edit(range.rig.pawn, |jammed| *jammed = is_jammed).unwrap();
            }
            range.tick(random.u8(..5) < 3, random.u8(..10) > 0);
        }
        range.rig.link(distant(), distant());
        assert_eq!((0..300).map(|_| range.tick(false, true)).last(), Some(Vec::new()));

        let mut stages = BTreeMap::<_, Vec<_>>::new();
        range.reports.iter().for_each(|it| stages.entry(it.key).or_default().push(it.stage));
        for stages in stages.values() {
            match stages[..] {
                [EventStage::Predicted, EventStage::Confirmed] => matched += 1,
                [EventStage::Predicted, EventStage::Cancelled] => cancelled += 1,
                _ => panic!("{stages:?} with seed {seed}"),
            }
        }
        let actors: Vec<_> = range.reports.iter().filter_map(|it| it.actor).collect();
        assert!(
            actors.is_sorted_by(|a, b| a < b)
                && actors.iter().all(|it| range.confirmed.contains(it))
        );
    }
    println!("{matched} matched, {cancelled} cancelled");
    assert!(matched + cancelled >= 10_000 && cancelled > 500 && matched > 5 * cancelled);
}
