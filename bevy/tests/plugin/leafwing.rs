use std::time::Duration;

use bevy::{input::InputPlugin, prelude::*};
use bevy_tickwire::prelude::*;
use leafwing_input_manager::prelude::*;

use crate::{game::*, prediction::*};

#[derive(Actionlike, Reflect, Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Action {
    Crouch,
    #[actionlike(DualAxis)]
    Move,
    Fire,
}

fn with_actions(app: &mut App) {
    let act = |mut players: Query<(&ActionState<Action>, &mut Transform, &mut Shots)>| {
        for (actions, mut transform, mut shots) in &mut players {
            transform.translation += actions.clamped_axis_pair(&Action::Move).extend(0.0) * 0.1;
            shots.0 += u32::from(actions.just_pressed(&Action::Fire))
                + 100 * u32::from(actions.pressed(&Action::Crouch));
        }
    };
    app.add_plugins((
        game,
        InputPlugin,
        InputManagerPlugin::<Action>::default(),
        LeafwingPredictionPlugin::<Action>::default(),
    ))
    .replicate::<Shots>()
    .add_systems(Simulation, act)
    .add_observer(|on: On<Add, ConnectedClient>, mut commands: Commands| {
        commands.spawn((ControlledBy(on.entity), Transform::default(), Shots(0)));
    });
    app.world_mut().spawn(
        InputMap::new([(Action::Fire, KeyCode::Space)])
            .with_dual_axis(Action::Move, VirtualDPad::wasd()),
    );
}

#[test]
fn each_tap_of_an_action_happens_once_on_a_client_and_on_a_host() {
    let mut network = TestNetwork::serving(Serve::new().with_local_player(), with_actions);
    network.frame_time = Duration::from_secs(1) / 240;
    let client = network.join(link(100, 0.05));
    network.run_for(2.0);
    for frame in 0..210 {
        for app in [&mut network.server_app, &mut network.client_apps[client]] {
            match frame % 21 {
                0 => [KeyCode::Space, KeyCode::KeyW]
                    .iter()
                    .for_each(|key| key.press(app.world_mut())),
                1 => KeyCode::Space.release(app.world_mut()),
                _ => {}
            }
        }
        network.update();
    }
    network.run_for(0.5);
    let world = network.server();
    let players = Vec::from_iter(
        world
            .query::<(&Shots, &Transform)>()
            .iter(world)
            .map(|(shots, it)| (shots.0, it.translation.x, it.translation.y > 5.0)),
    );
    assert_eq!(players, [(10, 0.0, true); 2]);
}
