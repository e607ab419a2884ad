//! The game itself, without a bad link.

use std::time::Duration;

use soccer::*;
use tickwire::{
    harness::{Conditions, Harness},
    movement::{
        Context,
        rollback::{Body, SharedSimulation},
    },
    prelude::*,
};

const BALL: Kind = Kind::Ball { kick_off: 0 };
const FORWARD: Controls = Controls { throttle: 1.0, steer: 0.0, boost: false, jump: false };

fn bodies(pieces: &[Piece]) -> Vec<Body<Soccer>> {
    (1..).zip(pieces).map(|(id, &piece)| Body::<Soccer>::new(NetId::dynamic(id), piece)).collect()
}

fn step(bodies: &mut [Body<Soccer>], physics: &Physics, tick: u64) {
    let duration = Duration::from_secs(1) / TICK_RATE;
    Soccer.step(bodies, &Context::new(physics, Tick::new(tick), duration));
}

/// The first blue car, after so many ticks with these controls.
fn driven_for(ticks: u64, controls: Controls) -> Piece {
    let (mut car, physics) =
        (bodies(&[Piece::at_kick_off(Kind::Car { number: 0 })]), Physics::new());
    car[0].input = controls;
    (0..ticks).for_each(|tick| step(&mut car, &physics, tick));
    car[0].state
}

#[test]
fn a_car_answers_its_controls() {
    let driven = |controls| driven_for(60, controls);
    assert!(driven(Controls::default()).speed() < 0.01);
    assert!((14.9..15.1).contains(&driven(FORWARD).velocity[0]));
    assert!(driven(Controls { throttle: -1.0, ..FORWARD }).velocity[0] < -10.0);
    // For a car that faces +X, +Z is to the right.
    assert!(driven(Controls { steer: 1.0, ..FORWARD }).position[2] > 3.0);
    assert!(driven_for(30, Controls { jump: true, ..FORWARD }).position[1] > 2.0);

    let boosted = driven(Controls { boost: true, ..FORWARD });
    assert!(boosted.speed() > 22.0 && boosted.boost == 0);
}

#[test]
fn a_shot_scores_once_and_the_pieces_line_up_again() {
    let start = [BALL, Kind::Car { number: 0 }].map(Piece::at_kick_off);
    let (mut bodies, physics, mut tick) = (bodies(&start), Physics::new(), 0);
    bodies[1].input = FORWARD;
    while Phase::of([&bodies[0].state], Tick::new(tick)) != Phase::Countdown && tick < 600 {
        tick += 1;
        step(&mut bodies, &physics, tick);
    }
    assert_eq!(bodies[0].events, [Event::Goal(Team::Blue)]);
    assert!(bodies[1].events.contains(&Event::Touch));
    assert_eq!([bodies[0].state.position, bodies[1].state.position], start.map(|it| it.position));
}

#[test]
fn no_step_depends_on_an_earlier_one() {
    assert_eq!(steps_that_a_new_world_takes_differently(Physics::new()), 0);
    assert!(steps_that_a_new_world_takes_differently(Physics::keeping_contacts()) > 0);
}

/// Has bots play a lively match within the walls, and takes every fourth step in a new world too.
fn steps_that_a_new_world_takes_differently(physics: Physics) -> usize {
    let cars = (0..CARS).map(|number| Kind::Car { number });
    let mut pieces: Vec<_> = [BALL].into_iter().chain(cars).map(Piece::at_kick_off).collect();
    let mut bots: Vec<_> = (0..7).map(Bot::new).collect();
    let (mut events, mut different) = (Vec::new(), 0);
    for tick in 0..600 {
        let mut used = bodies(&pieces);
        for (body, bot) in used.iter_mut().zip(&mut bots) {
            body.input = bot.drive(&body.state, &pieces);
        }
        let mut fresh = used.clone();
        step(&mut used, &physics, tick);
        pieces = used.iter().map(|body| body.state).collect();
        events.extend(used.into_iter().flat_map(|body| body.events));

        if tick % 4 == 0 {
            step(&mut fresh, &Physics::new(), tick);
            different += usize::from(fresh.iter().map(|body| &body.state).ne(&pieces));
        }
        for Piece { position: [x, y, z], .. } in &pieces {
            assert!(x.abs() < pitch::HALF_LENGTH + pitch::GOAL_DEPTH);
            assert!(z.abs() < pitch::HALF_WIDTH && (0.0..pitch::HEIGHT).contains(y));
        }
    }
    let count = |event| events.iter().filter(|it| **it == event).count();
    assert!(count(Event::Touch) >= 5 && count(Event::Bump) >= 5, "{events:?}");
    different
}

#[test]
fn a_bot_drives_a_car_whenever_no_client_does() {
    let mut harness = Harness::new(Server::new(&protocol().unwrap()), 1);
    let mut host = Host::new(harness.server_mut(), 1, 1).unwrap();
    let peers = [(); 2].map(|()| harness.join(Conditions::new()).unwrap());
    let [first, second] = peers.map(|peer| harness.client_id(peer).unwrap());
    let car = host.seat(harness.server_mut(), first).unwrap().unwrap();
    assert_eq!(host.seat(harness.server_mut(), first).unwrap(), Some(car));
    assert_eq!(host.seat(harness.server_mut(), second).unwrap(), None);

    let top_speed = |host: &mut Host, harness: &mut Harness| {
        let speeds = (0..90).map(|_| {
            host.update(harness.now(), harness.server_mut()).unwrap();
            harness.tick();
            harness.server().get(car).unwrap().speed()
        });
        speeds.fold(0.0, f32::max)
    };
    assert!(top_speed(&mut host, &mut harness) < 0.1);
    harness.client_mut(peers[0]).disconnect();
    assert!(top_speed(&mut host, &mut harness) > 10.0);

    assert_eq!(host.seat(harness.server_mut(), second).unwrap(), Some(car));
    host.unseat(harness.server_mut(), second).unwrap();
    assert_eq!(host.bodies.client_in(car), None);
}
