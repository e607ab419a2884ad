//! One object says where to draw each actor, and one call changes which a client controls.

use tickwire_movement::*;
use tickwire_replication::{harness::Conditions, *};

use crate::{cart::*, rig::*};

/// Plays ticks, and returns where each frame has drawn the actors along the track.
fn draw<const N: usize>(
    rig: &mut Rig<Cart>,
    poses: &mut Poses,
    actors: [NetId; N],
    ticks: u64,
) -> Vec<[f64; N]> {
    let frame = |_| {
        rig.frame(rig.now(), |_| FORWARD);
        poses.update(rig.now(), rig.harness.client(rig.peer), &()).unwrap();
        rig.tick_server();
        actors.map(|actor| poses.get(actor).map_or(f64::NAN, |pose| pose.position()[0]))
    };
    (0..ticks).map(frame).collect()
}

/// An actor that nobody controls, so far along the track.
fn parked(rig: &mut Rig<Cart>, x: f64) -> NetId {
    let (server, state) =
        (rig.harness.server_mut(), CartState { position: [x, 0.0], ..CartState::default() });
    let cart = server.spawn(Pawn).unwrap().id();
    rig.move_server.insert(server, cart, state, Controller::Nobody).unwrap();
    cart
}

#[test]
fn the_own_actor_is_drawn_as_predicted_and_another_as_interpolated() {
    let (mut rig, mut poses) = (rig(honest(), distant()), Poses::new());
    let bot = rig.bot(CartState::default(), FORWARD);
    let own = rig.pawn;
    draw(&mut rig, &mut poses, [own], RATE);

    rig.frame(rig.now(), |_| FORWARD);
    poses.update(rig.now(), rig.harness.client(rig.peer), &()).unwrap();
    assert_eq!(poses.get(own), rig.predictor.drawn(rig.now()));
    assert_eq!(poses.get(bot), Some(rig.show(rig.peer, &mut Proxy::new(bot)).drawn));
    assert_eq!(Vec::from_iter(poses.iter().map(|it| it.is_predicted)), [true, false]);
}

#[test]
fn possession_moves_the_client_and_its_viewer_to_another_actor_and_neither_jumps() {
    let (mut rig, mut poses) = (rig(honest(), distant()), Poses::new());
    let (first, second, client) = (rig.pawn, parked(&mut rig, 100.0), rig.client);
    let beyond = parked(&mut rig, 240.0);
    rig.harness.server_mut().set_viewers(client, &[Viewer::following(first)]).unwrap();
    draw(&mut rig, &mut poses, [], RATE);
    assert!(poses.get(beyond).is_none());

    let mut frames = draw(&mut rig, &mut poses, [first, second], 2);
    rig.move_server.possess(rig.harness.server_mut(), client, second).unwrap();
    frames.extend(draw(&mut rig, &mut poses, [first, second], 2 * RATE));
    let is_smooth = |pair: &[[f64; 2]]| (0..2).all(|it| (pair[1][it] - pair[0][it]).abs() < 0.2);
    assert!(frames.windows(2).all(is_smooth), "{frames:?}");
    assert_eq!(
        (rig.predictor.actor(), rig.move_server.controller(first)),
        (Some(second), Ok(Controller::Nobody))
    );
    assert!(poses.get(second).unwrap().position()[0] > 105.0 && poses.get(beyond).is_some());

    rig.move_server.possess(rig.harness.server_mut(), client, None).unwrap();
    draw(&mut rig, &mut poses, [], RATE);
    assert!(rig.predictor.actor().is_none() && poses.iter().all(|it| !it.is_predicted));
}

#[test]
fn what_is_attached_to_the_own_actor_is_drawn_on_its_prediction() {
    let (mut rig, mut poses) = (rig(honest(), jittery()), Poses::new());
    let (own, seat) = (rig.pawn, Pose::at([1.5, 0.0, 0.0]));
    let passenger = rig
        .harness
        .server_mut()
        .spawn(Placement::on(Base::Actor(own), Pose::IDENTITY, seat))
        .unwrap();
    let frames = draw(&mut rig, &mut poses, [own, passenger.id()], 2 * RATE);
    assert!(
        frames[30..].iter().all(|[cart, rider]| (rider - cart - 1.5).abs() < 1e-6),
        "{frames:?}"
    );
}

#[test]
fn a_shot_says_where_its_shooter_saw_the_target() {
    for link in [Conditions::new(), distant(), jittery()] {
        let (mut rig, mut poses) = (rig(honest(), link), Poses::<Placement>::new());
        let target = rig.bot(CartState::default(), FORWARD);
        rig.rest(2 * RATE);
        rig.frame(rig.now(), |_| Controls { toot: true, ..Controls::default() });
        poses.update(rig.now(), rig.harness.client(rig.peer), &()).unwrap();
        let shot = loop {
            rig.tick_server();
            rig.frame(rig.now(), |_| Controls::default());
            if let Some(shot) = rig.move_server.poll_event() {
                break shot;
            }
        };
        let (server, drawn) = (rig.harness.server(), poses.get(target).unwrap());
        assert!(shot.seen(server, target, &()).unwrap().distance(&drawn) < 0.01);
        assert!(server.get(target).unwrap().local().unwrap().distance(&drawn) > 0.1);
    }
}

#[test]
fn a_smoother_with_a_speed_limit_catches_up_no_faster_and_does_catch_up() {
    for mode in [SmootherMode::Exponential, SmootherMode::Linear] {
        let (mut smoother, at) =
            (Smoother::new(mode).max_speed(2.0), |count| Time::ZERO + millis(count));
        smoother.absorb(at(0), Pose::at([2.0, 0.0, 0.0]), Pose::IDENTITY);
        let path: Vec<_> = (0..150)
            .map(|frame| smoother.drawn(at(10 * frame), Pose::IDENTITY).position()[0])
            .collect();
        assert!(
            path.windows(2).all(|pair| (0.0..0.0201).contains(&(pair[0] - pair[1]))),
            "{path:?}"
        );
        assert!((path[50] - 1.0).abs() < 1e-6 && path[149] < 0.001);
    }
}
