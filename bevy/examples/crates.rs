//! Players roll balls with WASD, jump with Space, and push crates. avian moves them all, on the server and ahead of it.

mod launch;

use avian3d::prelude::*;
use bevy::{light::CascadeShadowConfigBuilder, prelude::*};
use bevy_tickwire::prelude::*;

const FLOOR: Vec3 = Vec3::new(24.0, 1.0, 24.0);

// Both ends give an entity its physics by these requirements, so only the markers are sent.
#[derive(Component, Replicate, Clone)]
#[require(RigidBody::Dynamic, Collider::sphere(0.6), ColliderDensity(4.0), AngularDamping(1.5))]
struct Ball {
    hue: u16,
}

#[derive(Component, Replicate, Clone)]
#[require(RigidBody::Dynamic, Collider::cuboid(1.0, 1.0, 1.0))]
struct Crate;

#[derive(Component, Wire, Clone, Default, PartialEq)]
struct Controls {
    #[wire(range = -1..=1, step = 0.01)]
    stick: Vec2,
    jump: bool,
}

impl PlayerInput for Controls {
    fn held(&self) -> Self {
        Self { jump: false, ..*self }
    }
}

fn main() -> Result {
    launch::launch(game, view)
}

fn game(app: &mut App) {
    app.add_plugins((TickwirePlugin::default(), TickwireAvianPlugin))
        .replicate::<Ball>()
        .replicate::<Crate>()
        .add_prediction(read_keys)
        .add_systems(Simulation, push_balls.before(PhysicsSystems::First))
        .add_systems(OnEnter(ServerState::Running), spawn_crates)
        .add_systems(FixedUpdate, return_fallen.run_if(is_server))
        .add_observer(spawn_ball);
    app.world_mut().spawn((
        RigidBody::Static,
        Collider::cuboid(FLOOR.x, FLOOR.y, FLOOR.z),
        Transform::from_xyz(0.0, -0.5, 0.0),
    ));
}

fn read_keys(keys: Res<ButtonInput<KeyCode>>) -> Controls {
    let axis = |less, more| f32::from(keys.pressed(more)) - f32::from(keys.pressed(less));
    let stick = Vec2::new(axis(KeyCode::KeyA, KeyCode::KeyD), axis(KeyCode::KeyW, KeyCode::KeyS));
    Controls { stick, jump: keys.just_pressed(KeyCode::Space) }
}

fn push_balls(mut balls: Query<(&Controls, &Transform, &mut LinearVelocity)>, time: Res<Time>) {
    for (controls, transform, mut velocity) in &mut balls {
        let stick = controls.stick.clamp_length_max(1.0);
        velocity.0 += Vec3::new(stick.x, 0.0, stick.y) * 14.0 * time.delta_secs();
        if controls.jump && (0.5..0.65).contains(&transform.translation.y) {
            velocity.y = 6.0;
        }
    }
}

fn spawn_crates(mut commands: Commands) {
    for row in 0..4u8 {
        for column in 0..4 - row {
            let x = 1.1 * (f32::from(column) + f32::from(row) / 2.0 - 1.5);
            commands.spawn((Replicated, Crate, Transform::from_xyz(x, f32::from(row) + 0.5, -2.0)));
        }
    }
}

fn spawn_ball(on: On<Add, ConnectedClient>, balls: Query<(), With<Ball>>, mut commands: Commands) {
    let number = balls.count() as u16;
    let start = Transform::from_xyz(f32::from(number % 6) * 1.5, 1.0, 5.0);
    commands.spawn((Ball { hue: (210 + number * 67) % 360 }, ControlledBy(on.entity), start));
}

fn return_fallen(
    mut bodies: Query<(Entity, &mut Transform, &mut LinearVelocity), With<Simulated>>,
    mut commands: Commands,
) {
    for (body, mut transform, mut velocity) in
        bodies.iter_mut().filter(|it| it.1.translation.y < -10.0)
    {
        (transform.translation, velocity.0) = (Vec3::Y * 8.0, Vec3::ZERO);
        commands.entity(body).teleport();
    }
}

fn view(app: &mut App) {
    app.add_systems(Startup, set_scene).add_observer(give_mesh);
}

fn set_scene(
    mut commands: Commands,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    let floor = (
        Mesh3d(meshes.add(Cuboid::from_size(FLOOR))),
        MeshMaterial3d(materials.add(Color::srgb(0.3, 0.42, 0.36))),
    );
    commands.spawn((floor, Transform::from_xyz(0.0, -0.5, 0.0)));
    commands.spawn((
        Camera3d::default(),
        Transform::from_xyz(0.0, 8.0, 14.0).looking_at(Vec3::ZERO, Vec3::Y),
    ));
    let sun = DirectionalLight { illuminance: 4000.0, shadow_maps_enabled: true, ..default() };
    let shadows =
        CascadeShadowConfigBuilder { num_cascades: 1, maximum_distance: 40.0, ..default() }.build();
    commands.spawn((
        sun,
        shadows,
        Transform::from_xyz(4.0, 9.0, 6.0).looking_at(Vec3::ZERO, Vec3::Y),
    ));
}

fn give_mesh(
    on: On<Add, (Ball, Crate)>,
    balls: Query<&Ball>,
    (mut meshes, mut materials): (ResMut<Assets<Mesh>>, ResMut<Assets<StandardMaterial>>),
    mut commands: Commands,
) {
    let (mesh, colour) = match balls.get(on.entity) {
        Ok(ball) => (meshes.add(Sphere::new(0.6)), Color::hsl(ball.hue.into(), 0.8, 0.55)),
        Err(_) => (meshes.add(Cuboid::from_length(1.0)), Color::srgb(0.8, 0.55, 0.28)),
    };
    commands.entity(on.entity).insert((Mesh3d(mesh), MeshMaterial3d(materials.add(colour))));
}
