//! Detail by distance: far actors are sent in coarser steps.

use std::f64::consts::TAU;

use fastrand::Rng;
use tickwire_replication::{
    capture::{Playback, PlaybackConfig, RecorderConfig},
    codec::RotationQuantiser,
    harness::Conditions,
    *,
};

use crate::game::*;

const FULL_DETAIL: f64 = 10.0;

const STEP: f64 = 0.01;

#[derive(Replicate, Clone, Debug, PartialEq)]
struct Ship {
    #[wire(position, step = 0.01, rate = velocity)]
    position: [f64; 2],
    #[wire(range = -50.3..=50.3, step = 0.01)]
    velocity: [f64; 2],
    #[wire(rotation, bits = 12, rate = spin)]
    rotation: [f64; 4],
    #[wire(step = 0.01)]
    spin: [f64; 3],
    #[wire(angle, bits = 12)]
    aim: f64,
    #[wire(step = 0.01)]
    fuel: f64,
    score: u32,
}

#[derive(Replicate, Clone, Debug, PartialEq)]
struct Turret {
    #[wire(angle, bits = 12)]
    aim: f64,
}

#[derive(Replicate, Clone, Debug, PartialEq)]
struct Drifter {
    #[wire(position, step = 0.001, rate = velocity, tolerance = 0.02)]
    position: [f64; 2],
    #[wire(step = 0.001, tolerance = 1)]
    velocity: [f64; 2],
}

impl Ship {
    fn at(x: f64) -> Self {
        let (velocity, spin, rotation) = ([0.0; 2], [0.0; 3], [0.0, 0.0, 0.0, 1.0]);
        Self { position: [x, 0.0], velocity, rotation, spin, aim: 0.0, fuel: 0.0, score: 0 }
    }

    fn steer(&mut self, random: &mut Rng) {
        let mut noise = |size: f64| (random.f64() - 0.5) * size;
        self.velocity = self.velocity.map(|speed| (speed + noise(20.0)).clamp(-50.3, 50.3));
        self.position = [0, 1].map(|axis| self.position[axis] + self.velocity[axis] * TICK);
        self.spin = self.spin.map(|speed| speed + noise(1.0));
        let rotation = self.rotation.map(|part| part + noise(0.3));
        self.rotation = rotation.map(|part| part / rotation.into_iter().fold(0.0, f64::hypot));
        (self.aim, self.fuel) = (self.aim + noise(1.0), self.fuel + noise(1.0));
        self.score += 1;
    }

    /// The largest error of a spatial field, where half a step counts as one half.
    fn steps_from(&self, truth: &Self) -> f64 {
        let vectors = |ship: &Self| [&ship.position[..], &ship.velocity, &ship.spin].concat();
        let lanes =
            vectors(self).into_iter().zip(vectors(truth)).map(|(a, b)| (a - b).abs() / STEP);
        let cosine: f64 = (0..4).map(|part| self.rotation[part] * truth.rotation[part]).sum();
        let turn = cosine.abs().min(1.0).acos() / RotationQuantiser::new(12).unwrap().max_error();
        lanes.chain([turn, aim_steps(self.aim, truth.aim)]).fold(0.0, f64::max) - 1e-6
    }
}

fn aim_steps(seen: f64, truth: f64) -> f64 {
    let apart = (seen - truth).rem_euclid(TAU);
    apart.min(TAU - apart) / (TAU / 4096.0)
}

fn detailed(config: ActorConfig) -> ActorConfig {
    config.relevancy(Relevancy::Always).full_detail_distance(FULL_DETAIL)
}

impl Game {
    /// A game whose client looks from the origin.
    fn of_ships(conditions: Conditions) -> Self {
        let protocol = protocol().actor::<Ship>().actor::<Turret>().actor::<Drifter>();
        let mut game = Self::with(protocol, ClientConfig::new(), conditions);
        game.look(&[Viewer::at([0.0, 0.0])]);
        game
    }

    fn look(&mut self, viewers: &[Viewer]) {
        let client = self.id(self.peer);
        self.server().set_viewers(client, viewers).unwrap();
    }

    fn level(&mut self, actor: impl Into<NetId>) -> usize {
        let client = self.id(self.peer);
        self.server().detail_level(actor, client).unwrap().unwrap()
    }

    fn traffic(&mut self) -> Traffic {
        let client = self.id(self.peer);
        self.server().traffic(client).unwrap()
    }

    /// Spawns a ship at rest whose values are on no coarse grid, and lets the client get it.
    fn moor(&mut self, x: f64) -> (Actor<Ship>, Ship) {
        let ship = Ship { aim: 1.0, spin: [0.03; 3], ..Ship::at(x + 0.03) };
        let actor = self.server().spawn_with(ship.clone(), detailed).unwrap();
        self.harness.run(10);
        (actor, ship)
    }
}

#[test]
fn each_error_is_within_the_bound_for_its_distance_and_a_near_actor_ends_exact() {
    let mut coarsest = 0;
    for seed in 0..24 {
        let mut random = Rng::with_seed(seed);
        let mut game = Game::of_ships(if seed % 2 == 0 { link(60) } else { rough_link() });
        let client = game.id(game.peer);
        game.server().set_send_rate(client, [30, 30, 10][seed as usize % 3]).unwrap();
        game.server().set_budget(client, [1000, 1000, 1000, 40][seed as usize / 2 % 4]).unwrap();
        let mut ships = [0.0, 12.0, 40.0, 150.0, 3000.0].map(Ship::at);
        let actors = ships.clone().map(|ship| game.server().spawn_with(ship, detailed).unwrap());
        let (mut eyes, mut zoom, mut truths) = ([[0.0; 2], [-70.0, 30.0]], 1.0, Vec::new());
        let first_tick = game.server().next_tick();
        for _ in 0..200 {
            for (ship, actor) in
                ships.iter_mut().zip(actors).filter(|_| random.bool()).collect::<Vec<_>>()
            {
                ship.steer(&mut random);
                game.server().set(actor, ship).unwrap();
            }
            eyes[random.usize(..2)][random.usize(..2)] += (random.f64() - 0.5) * 8.0;
            zoom = if random.u8(..30) == 0 { 5.0 - zoom } else { zoom };
            game.look(&[Viewer::at(eyes[0]).zoom(zoom), Viewer::at(eyes[1])]);
            let allowed = |ship: &Ship| {
                let [first, second] = eyes.map(|eye| distance(eye, ship.position));
                ((first / zoom).min(second) / FULL_DETAIL).max(0.5)
            };
            truths.push(ships.clone().map(|ship| (allowed(&ship), ship)));
            game.harness.run(1);

            for event in game.events(game.peer) {
                let (ClientEvent::Spawned { id, tick, .. } | ClientEvent::Changed { id, tick, .. }) =
                    event
                else {
                    continue;
                };
                let index = actors.iter().position(|actor| actor.id() == id).unwrap();
                let (allowed, truth) = &truths[tick.since(first_tick) as usize][index];
                let seen: Ship = game.client().get_at(id, tick).unwrap();
                assert!(seen.steps_from(truth) <= *allowed, "{seed}: {seen:?} for {truth:?}");
                assert!(
                    (seen.fuel - truth.fuel).abs() <= 0.5001 * STEP && seen.score == truth.score
                );
            }
            coarsest = coarsest.max(game.level(actors[4]));
        }
        for (actor, ship) in actors.into_iter().zip(&ships) {
            game.look(&[Viewer::at([ship.position[0] + 9.0, ship.position[1]])]);
            assert!(game.harness.settle(300));
            assert!(game.client().get(actor).unwrap().steps_from(ship) <= 0.5, "{seed}");
        }
        assert_eq!(game.traffic().restarts, 0);
    }
    assert_eq!(coarsest, 7);
}

#[test]
fn a_resting_actor_is_only_ever_refined_however_its_viewer_wanders() {
    for seed in 0..20 {
        let (mut random, mut game) = (Rng::with_seed(seed), Game::of_ships(Conditions::new()));
        let (actor, mut ship) = game.moor(50.0 + 200.0 * random.f64());
        let (mut x, mut nearest) = (0.0, ship.position[0]);
        let mut seen = game.client().get(actor).unwrap();
        for _ in 0..300 {
            x += (random.f64() - 0.48) * 30.0;
            ship.score += u32::from(random.bool());
            game.server().set(actor, &ship).unwrap();
            game.look(&[Viewer::at([x, 0.0])]);
            game.harness.run(2);

            let (apart, now) = ((ship.position[0] - x).abs(), game.client().get(actor).unwrap());
            assert!(now.steps_from(&ship) <= (apart / FULL_DETAIL).max(0.5), "{seed}");
            // A viewer is taken to be anywhere within a thirty-second of the full-detail distance.
            assert!(apart < nearest + 0.63 || now == Ship { score: ship.score, ..seen }, "{seed}");
            (seen, nearest) = (now, nearest.min(apart));
        }
    }
}

#[test]
fn walking_to_and_fro_across_the_edge_of_a_level_sends_no_stream_of_updates() {
    for (edge, trembles) in
        [15.0, 25.0, 45.0, 85.0].into_iter().flat_map(|it| [(it, false), (it, true)])
    {
        let mut game = Game::of_ships(link(100));
        let (actor, mut ship) = game.moor(edge * 1.04);
        let (level, mut levels) = (game.level(actor), Vec::new());
        let updates = game.traffic().updates;
        for tick in 0..300 {
            game.look(&[Viewer::at([0.04 * edge * (1.0 - (f64::from(tick) / 5.0).cos()), 0.0])]);
            ship.spin[0] = if trembles { f64::from(tick % 2) * STEP } else { ship.spin[0] };
            game.server().set(actor, &ship).unwrap();
            game.harness.run(1);
            levels.push(game.level(actor));
        }
        levels.dedup();
        assert_eq!(levels, [level, level - 1], "at {edge}");
        assert!(trembles || game.traffic().updates - updates <= 1, "at {edge}");
    }
}

#[test]
fn a_change_too_small_for_its_level_is_not_sent() {
    let mut game = Game::of_ships(Conditions::new());
    let (actor, mut ship) = game.moor(160.0);
    let updates = game.traffic().updates;
    for tick in 0..50 {
        ship.position[0] = 160.0 + f64::from(tick % 5) * STEP;
        game.server().set(actor, &ship).unwrap();
        game.harness.run(1);
    }
    assert_eq!((game.level(actor), game.traffic().updates), (4, updates));
}

#[test]
fn what_a_client_owns_follows_or_magnifies_is_in_full_detail_and_so_is_all_for_a_spectator() {
    let changes: [fn(&mut Game, Actor<Ship>); 7] = [
        |game, ship| {
            let client = game.id(game.peer);
            game.server().configure(ship, |it| it.owner(client)).unwrap();
        },
        |game, ship| game.server().configure(ship, |it| it.full_detail_distance(None)).unwrap(),
        |game, ship| game.look(&[Viewer::following(ship)]),
        |game, _| game.look(&[Viewer::at([0.0, 0.0]).zoom(20.0)]),
        |game, _| game.look(&[Viewer::at([0.0, 0.0]), Viewer::at([195.0, 0.0])]),
        |game, _| game.look(&[Viewer::everywhere()]),
        |game, _| game.look(&[]),
    ];
    for (index, change) in changes.into_iter().enumerate() {
        let mut game = Game::of_ships(link(100));
        let (actor, ship) = game.moor(200.0);
        assert!(game.client().get(actor).unwrap().steps_from(&ship) > 2.0);
        change(&mut game, actor);
        game.harness.run(5);
        assert!(game.client().get(actor).unwrap().steps_from(&ship) <= 0.5, "change {index}");
    }
}

#[test]
fn a_dormant_actor_is_refined_to_what_it_was_when_it_fell_asleep() {
    let mut game = Game::of_ships(link(100));
    let (actor, ship) = game.moor(200.0);
    game.server().configure(actor, |it| it.dormancy(Dormancy::All)).unwrap();
    game.harness.run(5);
    game.server().set(actor, &Ship::at(0.0)).unwrap();
    game.harness.run(5);
    game.look(&[Viewer::at([200.0, 0.0])]);
    game.harness.run(5);
    assert!(game.client().get(actor).unwrap().steps_from(&ship) <= 0.5);
}

#[test]
fn a_resting_subobject_is_refined_when_its_actor_comes_near() {
    let mut game = Game::of_ships(link(100));
    let (actor, _) = game.moor(300.0);
    let turret = game.server().add_subobject(actor, Turret { aim: 1.0 }).unwrap();
    game.harness.run(5);
    assert!(aim_steps(game.client().get(turret).unwrap().aim, 1.0) > 2.0);
    game.server().set(actor, &Ship::at(5.0)).unwrap();
    game.harness.run(5);
    assert!(aim_steps(game.client().get(turret).unwrap().aim, 1.0) <= 0.5);
}

#[test]
fn the_detail_does_not_give_away_a_hidden_position() {
    let mut game = Game::of_ships(link(100));
    let (actor, _) = game.moor(300.0);
    game.server().set_field_audience(actor, "position", Audience::OWNER).unwrap();
    game.harness.run(5);
    assert_eq!(game.level(actor), 0);
    assert!(aim_steps(game.client().get(actor).unwrap().aim, 1.0) <= 0.5);
}

#[test]
fn a_tolerance_grows_with_the_steps_and_is_kept() {
    let updates = [(0.0, 1.0), (120.0, 16.0)].map(|(away, factor)| {
        let mut game = Game::of_ships(Conditions::new());
        game.look(&[Viewer::at([away, 0.0])]);
        let path = |tick: Tick| {
            let Body { position, velocity, .. } = Body::circling(seconds_of(tick));
            Drifter { position: position.map(|it| it / 2.0), velocity: velocity.map(|it| it / 2.0) }
        };
        let drifter = game.server().spawn_with(path(Tick::default()), detailed).unwrap();
        let mut worst = 0f64;
        for _ in 0..200 {
            let tick = game.server().next_tick();
            game.server().set(drifter, &path(tick)).unwrap();
            game.harness.run(1);
            let shown = game.client().estimate(drifter, tick).unwrap();
            worst = worst.max(distance(shown.position, path(tick).position));
        }
        assert!(worst <= 0.02 * factor && (away == 0.0 || worst > 0.1), "{worst} at {away}");
        game.traffic().updates
    });
    assert!(updates[1] < updates[0] / 3, "{updates:?}");
}

#[test]
fn a_far_actor_is_drawn_smoothly_across_changes_of_level() {
    let mut game = Game::of_ships(link(100));
    let path = |seconds| Ship { velocity: [-20.0, 0.0], ..Ship::at(250.0 - 20.0 * seconds) };
    let (actor, mut drawn) =
        (game.server().spawn_with(path(0.0), detailed).unwrap(), DrawnValues::default());
    game.play(actor, 60, path, |_, _| ());
    game.play(actor, 600, path, |client, now| {
        drawn.add(now, client.sample(actor, now).unwrap().position[0])
    });
    // The coarsest step, 32 cm, is half a tick's motion, and the ship still never seems to halt.
    drawn.assert_speeds_within(-35.0, -10.0);
    assert_eq!(game.traffic().detail_level_bits.iter().filter(|&&bits| bits > 0.0).count(), 6);
}

#[test]
fn the_server_rewinds_to_the_rounded_states_that_a_client_drew() {
    for (send_rate, speed) in [(30, 1.0), (10, 1.0), (30, 0.02)] {
        let mut game = Game::of_ships(link(100));
        let client = game.id(game.peer);
        game.server().set_send_rate(client, send_rate).unwrap();
        let path =
            |seconds: f64| Ship { aim: seconds * speed, ..Ship::at(100.0 + 7.3 * seconds * speed) };
        let actor = game.server().spawn_with(path(0.0), detailed).unwrap();
        game.play(actor, 60, path, |_, _| ());
        let mut frames = Vec::new();
        for eye in [0.0, 80.0, -400.0] {
            game.look(&[Viewer::at([eye, 0.0])]);
            game.play(actor, 6, path, |client, now| {
                frames.push((client.frame(now).unwrap(), client.sample(actor, now).unwrap()));
            });
        }
        for (frame, drawn) in frames {
            let rewound = game.server().rewind(client, actor, frame).unwrap();
            assert!(rewound.steps_from(&drawn) < 0.1, "{rewound:?} for {drawn:?}");
        }
    }
}

#[test]
fn a_servers_capture_is_in_full_detail_and_a_clients_has_what_it_was_sent() {
    let mut game = Game::of_ships(link(100));
    let (client, mut files) = (game.id(game.peer), [Vec::new(), Vec::new()]);
    game.server().set_send_rate(client, 10).unwrap();
    let [of_server, of_client] = &mut files;
    let recorders = [
        game.server().record(of_server, RecorderConfig::new()).unwrap(),
        game.harness.client_mut(game.peer).record(of_client, RecorderConfig::new()).unwrap(),
    ];
    let (actor, ship) = game.moor(200.0);
    game.harness.run(10);
    recorders.into_iter().for_each(|recorder| _ = recorder.finish().unwrap());

    let protocol = game.server().protocol().clone();
    let [exact, coarse] = files.map(|file| {
        let mut playback =
            Playback::open(std::io::Cursor::new(file), PlaybackConfig::new().protocol(&protocol))
                .unwrap();
        playback.seek(Tick::new(u64::MAX)).unwrap();
        playback.client().get(actor).unwrap()
    });
    assert!(exact.steps_from(&ship) <= 0.5 && coarse.steps_from(&ship) > 2.0);
    assert_eq!(coarse, game.client().get(actor).unwrap());
}

#[test]
fn a_distance_or_a_zoom_that_is_no_positive_number_is_refused() {
    let mut game = Game::of_ships(Conditions::new());
    let client = game.id(game.peer);
    for number in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        let error = game.server().spawn_with(Ship::at(0.0), |it| it.full_detail_distance(number));
        assert!(error.unwrap_err().to_string().contains("full-detail distance"));
        let error = game.server().set_viewers(client, &[Viewer::at([0.0]).zoom(number)]);
        assert!(error.unwrap_err().to_string().contains("zoom"));
    }
}
