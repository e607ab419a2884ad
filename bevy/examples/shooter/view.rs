//! What an app with a window adds: the controls, the camera, meshes and effects.

use bevy::{
    input::mouse::AccumulatedMouseMotion,
    light::CascadeShadowConfigBuilder,
    prelude::*,
    window::{CursorGrabMode, CursorOptions},
};
use bevy_tickwire::prelude::*;

use crate::rules::*;

/// The yaw and the pitch. The camera follows these in every frame, and a tick takes them as they are then.
#[derive(Resource, Default)]
pub struct Aim(Vec2);

/// The shots that the server has confirmed as hits.
#[derive(Resource, Default)]
struct Hits(u32);

/// An effect that shrinks away in this many more seconds.
#[derive(Component)]
struct Fading(f32);

type Art<'w> = (ResMut<'w, Assets<Mesh>>, ResMut<'w, Assets<StandardMaterial>>);

pub fn plugin(app: &mut App) {
    app.init_resource::<Aim>()
        .init_resource::<Hits>()
        .insert_resource(ClearColor(Color::srgb(0.55, 0.7, 0.85)))
        .add_systems(Startup, set_scene)
        .add_systems(Update, (grab_mouse, follow_player, show_status, fade))
        .add_observer(give_mesh)
        .add_observer(show_shot)
        .add_observer(show_blast)
        .add_observer(|_: On<FromServer<Hit>>, mut hits: ResMut<Hits>| hits.0 += 1);
}

pub fn read_controls(
    (keys, buttons, mouse): (
        Res<ButtonInput<KeyCode>>,
        Res<ButtonInput<MouseButton>>,
        Res<AccumulatedMouseMotion>,
    ),
    cursor: Query<&CursorOptions>,
    time: Res<Time>,
    mut aim: ResMut<Aim>,
) -> Controls {
    use KeyCode::*;
    let axis = |less, more| f32::from(keys.pressed(more)) - f32::from(keys.pressed(less));
    let has_mouse = cursor.iter().any(|it| !it.visible);
    aim.0 += vec2(axis(ArrowRight, ArrowLeft), axis(ArrowDown, ArrowUp)) * 1.5 * time.delta_secs();
    aim.0 -= mouse.delta * 0.002 * f32::from(has_mouse);
    aim.0.y = aim.0.y.clamp(-1.5, 1.5);
    let fires = |key, button| keys.just_pressed(key) || (has_mouse && buttons.just_pressed(button));
    let character = CharacterInput::new()
        .with_aim(aim.0.x.into(), aim.0.y.into())
        .with_jump(keys.pressed(Space));
    Controls {
        character: character.with_stick(axis(KeyS, KeyW).into(), axis(KeyA, KeyD).into()),
        rifle: fires(KeyF, MouseButton::Left),
        rocket: fires(KeyR, MouseButton::Right),
    }
}

fn grab_mouse(
    mut cursor: Single<&mut CursorOptions>,
    keys: Res<ButtonInput<KeyCode>>,
    buttons: Res<ButtonInput<MouseButton>>,
) {
    if buttons.just_pressed(MouseButton::Left) {
        (cursor.visible, cursor.grab_mode) = (false, CursorGrabMode::Locked);
    } else if keys.just_pressed(KeyCode::Escape) {
        (cursor.visible, cursor.grab_mode) = (true, CursorGrabMode::None);
    }
}

fn model(
    (meshes, materials): &mut Art,
    mesh: impl Into<Mesh>,
    material: impl Into<StandardMaterial>,
) -> impl Bundle {
    (Mesh3d(meshes.add(mesh)), MeshMaterial3d(materials.add(material)))
}

fn glowing(colour: Color) -> StandardMaterial {
    StandardMaterial { unlit: true, ..colour.into() }
}

/// The text at the bottom of the window.
#[derive(Component)]
struct Status;

fn set_scene(mut commands: Commands, mut art: Art) {
    for (index, [centre, size]) in BLOCKS.into_iter().enumerate() {
        let colour =
            if index == 0 { Color::srgb(0.36, 0.42, 0.38) } else { Color::srgb(0.72, 0.68, 0.6) };
        commands.spawn((
            model(&mut art, Cuboid::from_size(size), colour),
            Transform::from_translation(centre),
        ));
    }
    let sun = DirectionalLight { illuminance: 4000.0, shadow_maps_enabled: true, ..default() };
    let shadows =
        CascadeShadowConfigBuilder { num_cascades: 1, maximum_distance: 40.0, ..default() }.build();
    commands.spawn((
        sun,
        shadows,
        Transform::from_xyz(5.0, 9.0, 4.0).looking_at(Vec3::ZERO, Vec3::Y),
    ));
    commands.spawn((
        Camera3d::default(),
        Projection::from(PerspectiveProjection { fov: 1.0, ..default() }),
    ));
    commands.spawn((
        Status,
        Text::default(),
        Node { position_type: PositionType::Absolute, bottom: px(12), left: px(16), ..default() },
    ));
    let crosshair = Node { width: px(4), height: px(4), margin: UiRect::all(auto()), ..default() };
    commands.spawn((crosshair, BackgroundColor(Color::WHITE)));
}

fn give_mesh(
    on: On<Add, (Player, Rocket)>,
    players: Query<&Player>,
    mut art: Art,
    mut commands: Commands,
) {
    let mut entity = commands.entity(on.entity);
    match players.get(on.entity) {
        Ok(player) => {
            let body =
                model(&mut art, Capsule3d::new(0.4, 1.0), Color::hsl(player.hue.into(), 0.8, 0.55));
            let visor = model(&mut art, Cuboid::new(0.5, 0.15, 0.3), Color::BLACK);
            entity.insert((
                Visibility::default(),
                children![
                    (body, Transform::from_translation(MIDDLE)),
                    (visor, Transform::from_xyz(0.0, 1.45, -0.28))
                ],
            ))
        }
        Err(_) => entity.insert(model(
            &mut art,
            Cuboid::new(0.14, 0.14, 0.6),
            glowing(Color::srgb(1.0, 0.8, 0.2)),
        )),
    };
}

fn follow_player(
    mut camera: Single<&mut Transform, With<Camera3d>>,
    mut player: Single<(&Transform, &mut Visibility), (With<Controlled>, Without<Camera3d>)>,
    wanted: Res<Aim>,
) {
    **camera = Transform::from_translation(player.0.translation + EYES)
        .with_rotation(aim(wanted.0.x.into(), wanted.0.y.into()));
    player.1.set_if_neq(Visibility::Hidden);
}

fn show_status(
    mut text: Single<&mut Text, With<Status>>,
    player: Query<(&Health, &Frags), With<Controlled>>,
    hits: Res<Hits>,
    state: Res<State<ClientState>>,
) {
    text.0 = match player.single() {
        Ok((health, frags)) => format!("health {}   hits {}   frags {}", health.0, hits.0, frags.0),
        Err(_) => format!("{:?}", state.get()),
    };
}

fn show_shot(
    on: On<PredictedEvent<Shot>>,
    characters: Res<Characters>,
    mut art: Art,
    mut commands: Commands,
) {
    let Shot { from, direction } = on.event;
    if on.stage == EventStage::Predicted {
        let (start, end) = (
            from - Vec3::Y * 0.2,
            from + direction * 60.0 * sweep(&characters, from, direction * 60.0).unwrap_or(1.0),
        );
        let tracer =
            model(&mut art, Cuboid::new(0.02, 0.02, start.distance(end)), glowing(Color::WHITE));
        commands.spawn((
            tracer,
            Transform::from_translation(start.midpoint(end)).looking_at(end, Vec3::Y),
            Fading(0.15),
        ));
    }
}

fn show_blast(on: On<PredictedEvent<Blast>>, mut art: Art, mut commands: Commands) {
    if on.stage == EventStage::Predicted {
        let fire = model(
            &mut art,
            Sphere::new(BLAST_RADIUS / 2.0),
            glowing(Color::srgba(1.0, 0.5, 0.1, 0.7)),
        );
        commands.spawn((fire, Transform::from_translation(on.event.0), Fading(0.4)));
    }
}

fn fade(
    mut effects: Query<(Entity, &mut Fading, &mut Transform)>,
    time: Res<Time>,
    mut commands: Commands,
) {
    for (effect, mut fading, mut transform) in &mut effects {
        let left = fading.0 - time.delta_secs();
        if left > 0.0 {
            transform.scale *= left / fading.0;
            fading.0 = left;
        } else {
            commands.entity(effect).despawn();
        }
    }
}
