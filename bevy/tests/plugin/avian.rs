use avian3d::prelude::*;
use bevy::prelude::*;
use bevy_tickwire::prelude::*;

use crate::{game::*, prediction::*};

#[derive(Component, Replicate, Clone)]
#[require(RigidBody::Dynamic, Collider::sphere(0.5))]
struct Ball;

#[derive(Component, Replicate, Clone)]
#[require(RigidBody::Dynamic, Collider::cuboid(1.0, 1.0, 1.0))]
struct Crate;

/// The player is a ball that is pushed along X.
fn physics(app: &mut App) {
    let push = |mut players: Query<(&Keys, &mut LinearVelocity)>, time: Res<Time>| {
        players
            .iter_mut()
            .for_each(|(keys, mut velocity)| velocity.x += 12.0 * keys.steer * time.delta_secs());
    };
    app.add_plugins((game, TransformPlugin, TickwireAvianPlugin))
        .init_resource::<Keyboard>()
        .replicate::<Ball>()
        .replicate::<Crate>()
        .add_prediction(|keyboard: Res<Keyboard>| keyboard.0.clone())
        .add_systems(Simulation, push.before(PhysicsSystems::First))
        .add_observer(|on: On<Add, ConnectedClient>, mut commands: Commands| {
            commands.spawn((ControlledBy(on.entity), Ball, Transform::from_xyz(0.0, 0.5, 0.0)));
        });
    app.world_mut().spawn((
        RigidBody::Static,
        Collider::cuboid(400.0, 1.0, 400.0),
        Transform::from_xyz(0.0, -0.5, 0.0),
    ));
}

/// How long the undisturbed bodies are watched. `TICKWIRE_SECONDS=60` gives the manual's counts.
fn seconds() -> f64 {
    std::env::var("TICKWIRE_SECONDS").map_or(4.0, |seconds| seconds.parse().unwrap())
}

/// Returns the replays once the body has settled, how far it moved in that time, and the bytes a tick.
fn watch(body: impl Bundle) -> (u64, f32, f64) {
    let mut network = TestNetwork::new(|app| {
        app.add_plugins(physics)
            .insert_resource(PredictionSettings { predict_within: 200.0, ..default() });
    });
    let body = network.server().spawn((Replicated, body)).id();
    network.run_for(0.5);
    let client = network.join(link(100, 0.02));
    network.run_for(2.0);
    let position =
        |network: &mut TestNetwork| seen::<Transform>(network, client, body).unwrap().translation;
    let (before, start, bytes) =
        (replays(&mut network, client), position(&mut network), bytes_sent(&mut network));
    network.run_for(seconds());
    assert!(seen::<Predicted>(&mut network, client, body).is_some());
    let bytes = (bytes_sent(&mut network) - bytes) as f64 / seconds() / 64.0;
    (replays(&mut network, client) - before, position(&mut network).distance(start), bytes)
}

#[test]
fn an_undisturbed_body_causes_no_stream_of_replays() {
    let at = Transform::from_xyz(3.0, 1.0, 3.0);
    let resting = watch((Crate, at.with_rotation(Quat::from_rotation_y(0.4))));
    let rolling = watch((Ball, at, LinearVelocity(Vec3::new(1.5, 0.0, 1.0))));
    println!(
        "replays, metres and bytes a tick in {} s: at rest {resting:?}, rolling {rolling:?}",
        seconds()
    );
    assert!(resting.0 <= 1 && resting.1 < 0.005, "{resting:?}");
    assert!(rolling.0 <= 1 && rolling.1 > 0.5 * seconds() as f32, "{rolling:?}");
}

#[test]
fn a_pushed_crate_moves_before_the_server_knows_and_ends_where_the_server_has_it() {
    let mut network = TestNetwork::new(physics);
    let client = network.join(link(200, 0.02));
    let near = network.server().spawn((Replicated, Crate, Transform::from_xyz(2.0, 0.5, 0.0))).id();
    let far =
        network.server().spawn((Replicated, Crate, Transform::from_xyz(-80.0, 3.0, 0.0))).id();
    network.run_for(2.0);
    network.client(client).resource_mut::<Keyboard>().0.steer = 1.0;
    while seen::<Transform>(&mut network, client, near).unwrap().translation.x < 2.02 {
        network.update();
    }
    assert!(network.server().get::<Transform>(near).unwrap().translation.x < 2.005);
    network.client(client).resource_mut::<Keyboard>().0.steer = -0.25;
    network.run_for(2.5);
    for body in [near, far] {
        let real = network.server().get::<Transform>(body).unwrap().translation;
        assert!(
            seen::<Transform>(&mut network, client, body).unwrap().translation.distance(real)
                < 0.005
                && (real.y - 0.5).abs() < 0.01
        );
    }
    assert!(seen::<Interpolated>(&mut network, client, far).is_some());
}

#[test]
fn a_stack_of_crates_stands() {
    let mut network = TestNetwork::new(physics);
    let stack = [0.5, 1.5, 2.5, 3.5].map(|y| {
        network.server().spawn((Replicated, Crate, Transform::from_xyz(5.0, y, 0.0))).id()
    });
    let client = network.join(link(100, 0.02));
    network.run_for(2.0);
    let before = replays(&mut network, client);
    network.run_for(seconds());
    let top = network.server().get::<Transform>(stack[3]).unwrap().translation;
    println!(
        "a stack in {} s: {} replays, and its top at {top}",
        seconds(),
        replays(&mut network, client) - before
    );
    assert!(top.distance(Vec3::new(5.0, 3.5, 0.0)) < 0.05, "{top}");
    assert!(replays(&mut network, client) - before <= 1);
}
