//! What the server alone does: spawning, bots, and judging the rifle's shots.

use bevy::prelude::*;
use bevy_tickwire::prelude::*;

use crate::rules::*;

const RIFLE_RANGE: f32 = 60.0;

pub fn plugin(app: &mut App) {
    app.add_systems(OnEnter(ServerState::Running), spawn_bots)
        .add_systems(FixedUpdate, (drive_bots, respawn).run_if(is_server))
        .add_observer(spawn_player)
        .add_observer(judge_shot);
}

fn spawn_player(on: On<Add, ConnectedClient>, characters: Res<Characters>, mut commands: Commands) {
    commands.spawn((
        Player { hue: 210 },
        characters.spawn(Vec3::Z * 14.0),
        ControlledBy(on.entity),
    ));
}

fn spawn_bots(characters: Res<Characters>, mut commands: Commands) {
    for (hue, position) in
        [(5, vec3(-3.0, 0.0, 6.0)), (45, vec3(2.0, 0.0, 0.0)), (290, vec3(-2.0, 0.0, -9.0))]
    {
        commands.spawn((Player { hue }, characters.spawn(position), BotInput(Controls::default())));
    }
}

/// Each bot walks in a circle, and jumps and fires a rocket now and then.
fn drive_bots(mut bots: Query<(&Player, &mut BotInput<Controls>)>, tick: Res<SimulationTick>) {
    for (player, mut input) in &mut bots {
        let tick = tick.get() + u64::from(player.hue);
        let character =
            CharacterInput::new().with_aim((tick / 8) as f64 * 0.2, 0.0).with_stick(0.5, 0.0);
        input.0 = Controls {
            character: character.with_jump(tick % 200 < 5),
            rifle: false,
            rocket: tick.is_multiple_of(300),
        };
    }
}

fn respawn(
    players: Query<(Entity, &Health, &Player)>,
    characters: Res<Characters>,
    mut commands: Commands,
) {
    for (entity, _, player) in players.iter().filter(|it| it.1.0 == 0) {
        let position = Quat::from_rotation_y(f32::from(player.hue).to_radians()) * Vec3::Z * 16.0;
        commands.entity(entity).insert((Health(100), characters.spawn(position))).teleport();
    }
}

fn judge_shot(
    shot: On<Reported<Shot>>,
    mut players: Query<(Entity, &Transform, &mut Health)>,
    mut shooters: Query<(&mut Frags, Option<&ControlledBy>)>,
    (rewind, characters): (Rewind, Res<Characters>),
    mut commands: Commands,
) {
    let Shot { from, direction } = shot.event;
    let range = RIFLE_RANGE * sweep(&characters, from, direction * RIFLE_RANGE).unwrap_or(1.0);
    let hits = players.iter_mut().filter(|it| it.0 != shot.entity).filter_map(
        |(target, present, health)| {
            let middle = rewind.seen(&shot.view, target, present)?.translation + MIDDLE - from;
            let distance = middle.dot(direction);
            let miss = direction * distance - middle;
            ((0.0..range).contains(&distance) && miss.xz().length() < 0.4 && miss.y.abs() < 0.9)
                .then_some((distance, health))
        },
    );
    let Some((_, mut health)) = hits.min_by(|one, other| one.0.total_cmp(&other.0)) else { return };
    health.0 = health.0.saturating_sub(25);
    if let Ok((mut frags, controller)) = shooters.get_mut(shot.entity) {
        frags.0 += u32::from(health.0 == 0);
        controller.inspect(|client| commands.trigger(ToClients::one(client.0, Hit)));
    }
}
