//! What every end has: the level, the components, and the systems that are predicted.

use bevy::prelude::*;
use bevy_tickwire::{
    prelude::*,
    tickwire::movement::collision::{Among, Capsule, Collision},
};

/// The centre and the size of each block of the level. The first is the floor.
pub const BLOCKS: [[Vec3; 2]; 9] = [
    [vec3(0.0, -0.5, 0.0), vec3(40.0, 1.0, 40.0)],
    [vec3(0.0, 2.0, -20.0), vec3(40.0, 4.0, 1.0)],
    [vec3(0.0, 2.0, 20.0), vec3(40.0, 4.0, 1.0)],
    [vec3(-20.0, 2.0, 0.0), vec3(1.0, 4.0, 40.0)],
    [vec3(20.0, 2.0, 0.0), vec3(1.0, 4.0, 40.0)],
    [vec3(-7.0, 1.5, -3.0), vec3(3.0, 3.0, 3.0)],
    [vec3(8.0, 1.0, -8.0), vec3(5.0, 2.0, 2.0)],
    [vec3(5.0, 0.4, 4.0), vec3(3.0, 0.8, 3.0)],
    [vec3(-10.0, 1.0, 10.0), vec3(2.0, 2.0, 6.0)],
];

/// From a character's feet to its eyes, and to its middle.
pub const EYES: Vec3 = vec3(0.0, 1.6, 0.0);
pub const MIDDLE: Vec3 = vec3(0.0, 0.9, 0.0);

pub const BLAST_RADIUS: f32 = 3.0;

#[derive(Component, Replicate, Clone)]
#[require(Health(100), Frags, Reload)]
pub struct Player {
    pub hue: u16,
}

#[derive(Component, Replicate, Clone)]
pub struct Health(#[wire(range = 0..=100)] pub u8);

#[derive(Component, Replicate, Clone, Default)]
pub struct Frags(#[wire(varint)] pub u32);

/// The tick from which a player may fire again. Unlike a countdown, it costs no bytes while it runs.
#[derive(Component, Replicate, Clone, Default)]
pub struct Reload(#[wire(varint)] u64);

/// It flies the way that its `Transform` faces.
#[derive(Component, Replicate, Clone)]
pub struct Rocket(#[entities] Entity);

#[derive(Component, Wire, Clone, Default, PartialEq)]
pub struct Controls {
    pub character: CharacterInput,
    pub rifle: bool,
    pub rocket: bool,
}

impl PlayerInput for Controls {
    fn held(&self) -> Self {
        Self { character: self.character, ..default() }
    }

    fn neutral(&self) -> Self {
        Self {
            character: CharacterInput::new().with_aim(self.character.yaw(), self.character.pitch()),
            ..default()
        }
    }
}

/// A shot of the rifle.
#[derive(Wire, Clone)]
pub struct Shot {
    #[wire(step = 0.01)]
    pub from: Vec3,
    #[wire(unit, bits = 14)]
    pub direction: Vec3,
}

/// Where a rocket has exploded. An event of a replay is the predicted one only if they are equal, so this is coarse.
#[derive(Wire, Clone)]
pub struct Blast(#[wire(step = 0.5)] pub Vec3);

/// The server tells a player that its shot has hit.
#[derive(Wire, Clone)]
pub struct Hit;

pub fn plugin(app: &mut App) {
    app.add_plugins(CharacterPlugin::default())
        .replicate::<Player>()
        .replicate::<Health>()
        .replicate::<Frags>()
        .replicate::<Reload>()
        .replicate::<Rocket>()
        .add_simulation_event::<Shot>()
        .add_simulation_event::<Blast>()
        .add_server_message::<Hit>()
        .add_systems(Simulation, (fly_rockets, use_controls).chain().before(CharacterSystems));
    for [centre, size] in BLOCKS {
        let shape = Shape::cuboid((size / 2.0).as_dvec3().into()).expect("every block has a size");
        app.world_mut().spawn((Obstacle(shape), Transform::from_translation(centre)));
    }
}

pub fn aim(yaw: f64, pitch: f64) -> Quat {
    Quat::from_euler(EulerRot::YXZ, yaw as f32, pitch as f32, 0.0)
}

/// The share of `motion` that a small ball can travel before it meets the level, if it does.
pub fn sweep(characters: &Characters, from: Vec3, motion: Vec3) -> Option<f32> {
    let ball = Capsule { ends: [from.as_dvec3().into(); 2], radius: 0.05 };
    characters
        .scene
        .sweep(&ball, motion.as_dvec3().into(), Among::Fixed)
        .map(|hit| hit.fraction as f32)
}

fn use_controls(
    mut players: Query<(Entity, &Controls, &Transform, &mut CharacterControls, &mut Reload)>,
    tick: Res<SimulationTick>,
    mut commands: Commands,
) {
    for (player, controls, transform, mut character, mut reload) in &mut players {
        character.0 = Some(controls.character);
        if tick.get() < reload.0 {
            continue;
        }
        let (from, aim) = (
            transform.translation + EYES,
            aim(controls.character.yaw(), controls.character.pitch()),
        );
        if controls.rocket {
            let muzzle = Transform::from_translation(from + aim * vec3(0.25, -0.25, -0.5))
                .with_rotation(aim);
            commands.entity(player).spawn_predicted((Rocket(player), muzzle));
            reload.0 = tick.get() + 40;
        } else if controls.rifle {
            commands.entity(player).report(Shot { from, direction: aim * Vec3::NEG_Z });
            reload.0 = tick.get() + 10;
        }
    }
}

fn fly_rockets(
    mut rockets: Query<(Entity, &Rocket, &mut Transform)>,
    mut players: Query<
        (Entity, &Transform, &mut CharacterController, &mut Health),
        Without<Rocket>,
    >,
    (characters, time): (Res<Characters>, Res<Time>),
    mut commands: Commands,
) {
    for (entity, &Rocket(shooter), mut rocket) in &mut rockets {
        let motion = rocket.forward() * 14.0 * time.delta_secs();
        let wall = sweep(&characters, rocket.translation, motion);
        rocket.translation += motion * wall.unwrap_or(1.0);
        let offset = |player: &Transform| player.translation + MIDDLE - rocket.translation;
        let has_hit_player = players
            .iter()
            .any(|(player, transform, ..)| player != shooter && offset(transform).length() < 1.0);
        if wall.is_none() && !has_hit_player && rocket.translation.length() < 50.0 {
            continue;
        }
        for (_, transform, mut character, mut health) in
            players.iter_mut().filter(|it| offset(it.1).length() < BLAST_RADIUS)
        {
            let strength = 1.0 - offset(transform).length() / BLAST_RADIUS;
            let push = (offset(transform).normalize_or_zero() + Vec3::Y) * 8.0 * strength;
            character.edit(|state| state.launch(push.as_dvec3().into()));
            health.0 = health.0.saturating_sub((60.0 * strength) as u8);
        }
        commands.entity(entity).report(Blast(rocket.translation)).despawn_predicted();
    }
}
