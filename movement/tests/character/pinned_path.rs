//! A predicted character's path, pinned. A client on one platform must make the very moves of a server on
//! another, or it would be corrected all the time.

use std::time::Duration;

use fastrand::Rng;
use tickwire_movement::{collision::*, *};
use tickwire_replication::{codec::encode, harness::*, *};

#[derive(Replicate, Clone)]
struct Player;

/// A walled yard with a ramp, stairs, a ball, a pillar and a turntable.
fn yard() -> Scene {
    let (mut scene, up) = (Scene::new(), [0.0, 1.0, 0.0]);
    let cuboid = |half_size| Shape::cuboid(half_size).unwrap();
    let capsule = |height, radius| {
        Shape::capsule(Capsule { ends: [[0.0; 3], [0.0, height, 0.0]], radius }).unwrap()
    };
    let mut parts = vec![
        (cuboid([9.0, 0.5, 9.0]), Pose::at([0.0, -0.5, 0.0])),
        (cuboid([2.0, 0.1, 1.5]), Pose::at([3.0, 0.5, 3.0]).turned([0.0, 0.0, 1.0], 0.4)),
        (capsule(0.0, 1.0), Pose::at([-3.0, 0.0, 3.0])),
        (capsule(1.0, 0.4), Pose::at([0.5, 1.0, 2.0])),
    ];
    parts.extend((1..5).map(|step| {
        (
            cuboid([1.5, 0.2 * f64::from(step), 0.3]),
            Pose::at([3.0, 0.0, -1.0 - 0.6 * f64::from(step)]),
        )
    }));
    parts.extend((0..4).map(|side| {
        let turned = Pose::IDENTITY.turned(up, f64::from(side) * 1.55);
        (cuboid([9.0, 5.0, 0.5]), turned.compose(&Pose::at([0.0, 0.0, 6.0])))
    }));
    parts.into_iter().for_each(|(shape, pose)| _ = scene.add_fixed(shape, pose).unwrap());
    let turning =
        move |tick: Tick| Pose::at([-2.5, 0.1, -2.5]).turned(up, tick.get() as f64 / 70.0);
    scene.add_moving(BodyId::new(1), cuboid([2.0, 0.1, 2.0]), turning).unwrap();
    scene
}

#[test]
fn every_build_predicts_the_same_path() {
    let (scene, movement) = (yard(), Movement::new(Character::default()));
    let protocol =
        movement.register(Protocol::builder().tick_rate(60).actor::<Player>()).build().unwrap();
    let mut harness = Harness::new(Server::new(&protocol), 1);
    let peer = harness.join(Conditions::new().round_trip(Duration::from_millis(80))).unwrap();
    let (client, player) =
        (harness.client_id(peer).unwrap(), harness.server_mut().spawn(Player).unwrap());
    let mut moves = MoveServer::new(&movement, &protocol).unwrap();
    moves
        .insert(harness.server_mut(), player, movement.simulation().spawn([0.0; 3]), client)
        .unwrap();
    let mut predictor = Predictor::new(&movement, &protocol).unwrap();

    let (mut random, mut yaw, mut turn) = (Rng::with_seed(1), 0.0, 0.0);
    let (mut digest, mut riding, mut highest) = (crc32fast::Hasher::new(), 0, 0.0f64);
    for _ in 0..2400 {
        let input = |state: &CharacterState| {
            digest.update(&encode(state).unwrap());
            riding += u32::from(state.base().is_some());
            turn = if random.u8(..20) == 0 { (random.f64() - 0.5) / 6.0 } else { turn };
            yaw += turn;
            CharacterInput::new()
                .with_stick(1.0, 0.3)
                .with_aim(yaw, 0.0)
                .with_jump(random.u8(..90) == 0)
        };
        predictor.update(harness.now(), harness.client_mut(peer), &scene, input).unwrap();
        moves.update(harness.now(), harness.server_mut(), &scene).unwrap();
        harness.tick();
        highest = highest.max(predictor.pose().unwrap_or_default().position()[1]);
    }
    assert!(riding > 50 && highest > 1.2, "{riding} moves on the turntable, up to {highest} m");
    assert_eq!((digest.finalize(), predictor.stats().corrections), (4_194_391_000, 0));
}
