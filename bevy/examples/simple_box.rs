//! A whole game: boxes that players steer with WASD. Near boxes are predicted, and the pale, far ones are interpolated.
//!
//! Without arguments it starts a server on a thread, and joins that over UDP. To join with another window, pass the
//! hash that the first has printed.

use std::{env, thread, time::Duration};

use bevy::{app::ScheduleRunnerPlugin, prelude::*};
use bevy_tickwire::prelude::*;
use bevy_tickwire::tickwire::transport::{Identity, ListenConfig};

const ADDRESS: &str = "127.0.0.1:7777";

#[derive(Component, Replicate, Clone)]
#[require(Transform)]
struct Player {
    hue: u16,
}

#[derive(Component, Wire, Clone, Default, PartialEq)]
struct Steer(#[wire(range = -1..=1, step = 0.01)] Vec2);

impl PlayerInput for Steer {
    fn held(&self) -> Self {
        self.clone()
    }
}

fn main() -> Result {
    let hash = env::args().nth(1).map_or_else(start_server, Ok)?;
    println!("To join with another window, pass {hash}");
    let mut app = App::new();
    app.add_plugins((DefaultPlugins, game))
        .insert_resource(LinkConditioner(Conditions::new().round_trip(Duration::from_millis(100))))
        .add_observer(give_sprite)
        .add_systems(Update, paint);
    app.world_mut().spawn((Camera2d, Transform::from_scale(Vec3::splat(0.02))));
    app.world_mut().commands().queue(Connect::to(ADDRESS, hash));
    app.run();
    Ok(())
}

/// What the server and its clients have in common.
fn game(app: &mut App) {
    app.add_plugins(TickwirePlugin::default())
        .replicate::<Player>()
        .add_prediction(read_keys)
        .insert_resource(PredictionSettings { predict_within: 4.0, ..default() })
        .add_systems(Simulation, steer);
}

fn read_keys(keys: Res<ButtonInput<KeyCode>>) -> Steer {
    let axis = |less, more| f32::from(keys.pressed(more)) - f32::from(keys.pressed(less));
    Steer(Vec2::new(axis(KeyCode::KeyA, KeyCode::KeyD), axis(KeyCode::KeyS, KeyCode::KeyW)))
}

fn steer(mut boxes: Query<(&Steer, &mut Transform)>, time: Res<Time>) {
    for (steer, mut transform) in &mut boxes {
        transform.translation +=
            steer.0.clamp_length_max(1.0).extend(0.0) * 5.0 * time.delta_secs();
    }
}

/// Returns the hash of the server's certificate.
fn start_server() -> Result<String> {
    let identity = Identity::generate()?;
    let config = ListenConfig::new(&identity).resolve(ADDRESS)?;
    thread::spawn(|| {
        let mut app = App::new();
        let runner = ScheduleRunnerPlugin::run_loop(Duration::from_millis(4));
        app.add_plugins((MinimalPlugins.set(runner), game))
            .add_observer(give_box)
            .add_systems(FixedUpdate, drive_bots);
        for (hue, x) in [(30, -9.0), (130, 3.0), (300, 9.0)] {
            let bot = BotInput(Steer::default());
            app.world_mut().spawn((
                Simulated,
                Player { hue },
                bot,
                Transform::from_xyz(x, 0.0, 0.0),
            ));
        }
        app.world_mut().commands().queue(Serve::listen(config));
        app.run()
    });
    Ok(identity.hash().to_string())
}

fn give_box(
    on: On<Add, ConnectedClient>,
    clients: Query<&ConnectedClient>,
    mut commands: Commands,
) {
    let hue = (clients.iter().count() * 210 % 360) as u16;
    commands.spawn((Player { hue }, ControlledBy(on.entity)));
}

fn drive_bots(mut bots: Query<&mut BotInput<Steer>>, time: Res<Time>) {
    bots.iter_mut().for_each(|mut bot| bot.0.0 = Vec2::from_angle(time.elapsed_secs()) * 0.4);
}

fn give_sprite(on: On<Add, Player>, mut commands: Commands) {
    commands.entity(on.entity).insert(Sprite::sized(Vec2::ONE));
}

fn paint(mut boxes: Query<(&Player, &mut Sprite, Has<Predicted>)>) {
    for (player, mut sprite, is_predicted) in &mut boxes {
        sprite.color = Color::hsl(player.hue.into(), 0.8, if is_predicted { 0.5 } else { 0.85 });
    }
}
