use std::time::Duration;

use bevy::prelude::*;
use bevy_tickwire::prelude::*;

use crate::game::*;

/// The input, and the resource from which a test's player takes it.
#[derive(Component, Wire, Clone, Debug, Default, PartialEq)]
pub struct Keys {
    #[wire(range = -1..=1, step = 0.25)]
    pub steer: f32,
    pub fire: bool,
}

#[derive(Resource, Default)]
pub struct Keyboard(pub Keys);

impl PlayerInput for Keys {
    fn held(&self) -> Self {
        Self { fire: false, ..*self }
    }
}

#[derive(Component, Replicate, Clone, Debug, Default, PartialEq)]
pub struct Shots(pub u32);

#[derive(Component, Replicate, Clone, Debug, PartialEq)]
pub struct Drift(#[wire(step = 0.01)] pub f32);

#[derive(Wire, Clone, Debug, PartialEq)]
pub struct Bang;

pub fn boxes(app: &mut App) {
    let read = |mut keyboard: ResMut<Keyboard>| {
        let held = keyboard.0.held();
        std::mem::replace(&mut keyboard.0, held)
    };
    game(app);
    app.init_resource::<Keyboard>()
        .replicate::<Shots>()
        .replicate::<Drift>()
        .add_simulation_event::<Bang>()
        .add_prediction(read)
        .add_systems(Simulation, (steer, drift).chain())
        .insert_resource(Log::<EventStage>(Vec::new()))
        .add_observer(|on: On<PredictedEvent<Bang>>, mut log: ResMut<Log<EventStage>>| {
            log.push(on.stage)
        })
        .add_observer(|on: On<Add, ConnectedClient>, mut commands: Commands| {
            commands.spawn((ControlledBy(on.entity), Transform::default(), Shots(0)));
        });
}

pub fn steer(
    mut players: Query<(Entity, &Keys, &mut Transform, &mut Shots)>,
    time: Res<Time>,
    mut commands: Commands,
) {
    for (player, keys, mut transform, mut shots) in &mut players {
        transform.translation.x += 3.3 * keys.steer * time.delta_secs();
        if keys.fire {
            shots.0 += 1;
            commands.entity(player).report(Bang);
        }
    }
}

/// It has no filter, as a game's system might not.
pub fn drift(mut bodies: Query<(&Drift, &mut Transform, Option<&mut Shots>)>, time: Res<Time>) {
    for (drift, mut transform, ticks) in &mut bodies {
        transform.translation.z += drift.0 * time.delta_secs();
        ticks.into_iter().for_each(|mut ticks| ticks.0 += 1);
    }
}

pub fn body_of(network: &mut TestNetwork, client: usize) -> Entity {
    let client = network.client_entity(client).unwrap();
    network.server().get::<ControlledBody>(client).unwrap().body()
}

pub fn own_position(world: &mut World) -> Vec3 {
    world.query_filtered::<&Transform, With<Controlled>>().single(world).unwrap().translation
}

pub fn replays(network: &mut TestNetwork, client: usize) -> u64 {
    network.client(client).resource::<PredictionStats>().replays
}

fn press(world: &mut World, steer: f32, fire: bool) {
    world.insert_resource(Keyboard(Keys { steer, fire }));
}

#[test]
fn a_player_moves_at_once_and_is_never_corrected_when_alone() {
    let mut network = TestNetwork::new(boxes);
    let client = network.join(link(150, 0.05));
    network.run_for(3.0);
    let (body, before) = (body_of(&mut network, client), replays(&mut network, client));
    press(network.client(client), 1.0, false);
    network.update();
    network.update();
    assert!(own_position(network.client(client)).x > 0.0);
    assert_eq!(network.server().get::<Transform>(body).unwrap().translation.x, 0.0);

    for turn in 0..20 {
        press(network.client(client), [-0.5, 1.0, 0.0][turn % 3], turn % 4 == 0);
        network.run_for(0.2);
    }
    press(network.client(client), 0.0, false);
    network.run_for(1.0);
    assert_eq!(replays(&mut network, client), before);
    assert_eq!(
        own_position(network.client(client)),
        network.server().get::<Transform>(body).unwrap().translation
    );
    assert_eq!(seen(&mut network, client, body), Some(Shots(5)));
}

#[test]
fn the_servers_changes_of_a_body_are_rolled_back_to_and_smoothed() {
    let mut network = TestNetwork::new(boxes);
    let client = network.join(link(100, 0.0));
    network.run_for(2.0);
    let body = body_of(&mut network, client);
    network
        .server()
        .entity_mut(body)
        .insert((Transform::from_xyz(0.0, 0.5, 0.0), Health(7), Target(body)))
        .remove::<Shots>();
    let heights = Vec::from_iter(
        (0..64).map(|_| (network.update(), own_position(network.client(client)).y).1),
    );
    assert!(
        heights.windows(2).all(|pair| (0.0..0.1).contains(&(pair[1] - pair[0])))
            && heights[63] > 0.4999,
        "{heights:?}"
    );
    let copy = network.entity_on(client, body).unwrap();
    assert_eq!(
        network.client(client).entity(copy).components::<(&Health, &Target, Has<Shots>)>(),
        (&Health(7), &Target(copy), false)
    );
    let before = replays(&mut network, client);
    network.run_for(1.0);
    assert_eq!(replays(&mut network, client), before);

    network.server().commands().entity(body).insert(Transform::from_xyz(0.0, 2.0, 0.0)).teleport();
    network.server().flush();
    let heights = Vec::from_iter(
        (0..32).map(|_| (network.update(), own_position(network.client(client)).y).1),
    );
    assert!(heights.iter().all(|y| *y <= 0.5 || *y == 2.0) && heights[31] == 2.0, "{heights:?}");
}

#[test]
fn a_far_body_is_interpolated_and_not_stepped_and_is_predicted_when_it_comes_near() {
    let mut network = TestNetwork::new(boxes);
    let client = network.join(link(100, 0.0));
    let bird = network
        .server()
        .spawn((Simulated, Drift(10.0), Shots(0), Transform::from_xyz(0.0, 0.0, -60.0)))
        .id();
    network.run_for(1.0);
    let copy = network.entity_on(client, bird).unwrap();
    let (mut kinds, mut last) = (Vec::new(), f32::MIN);
    for _ in 0..64 * 11 {
        network.update();
        let real = network.server().get::<Shots>(bird).unwrap().0;
        let (transform, ticks, is_predicted) =
            network
                .client(client)
                .entity(copy)
                .components::<(&Transform, &Shots, Has<Predicted>)>();
        assert!(
            last == f32::MIN || (0.05..0.3).contains(&(transform.translation.z - last)),
            "{last} {transform:?}"
        );
        assert!(!is_predicted || ticks.0 > real, "{ticks:?} {real}");
        assert!(transform.translation.z.abs() < 42.0 || ticks.0 < real, "{ticks:?} {real}");
        last = transform.translation.z;
        kinds.push(is_predicted);
    }
    kinds.dedup();
    assert_eq!(kinds, [false, true, false]);
}

#[test]
fn another_players_press_is_not_repeated_and_each_event_is_predicted_once() {
    let mut network = TestNetwork::new(boxes);
    let [shooter, watcher] = [(); 2].map(|()| network.join(bad_link()));
    network.run_for(3.0);
    let body = body_of(&mut network, shooter);
    for shot in 1..=5 {
        press(network.client(shooter), 0.0, true);
        for frame in 0..64 {
            // Changing inputs make both replay all the time.
            press(network.client(watcher), [1.0, -1.0][frame / 4 % 2], false);
            network.update();
            assert!(seen::<Shots>(&mut network, watcher, body).unwrap().0 <= shot);
        }
    }
    assert!(replays(&mut network, shooter) > 20);
    for client in [shooter, watcher] {
        assert_eq!(
            log_of::<EventStage>(network.client(client)),
            [EventStage::Predicted, EventStage::Confirmed].repeat(5)
        );
    }
}

/// Holds a key, and taps another in 20 frames. Returns how many frames it took to move, and the server's count of shots.
fn play_the_same_game(
    network: &mut TestNetwork,
    player: fn(&mut TestNetwork) -> &mut World,
) -> (usize, u32) {
    network.run_for(5.0);
    press(player(network), 1.0, false);
    let delay =
        (1..100).find(|_| (network.update(), own_position(player(network)).x > 0.0).1).unwrap();
    let mut path = Vec::new();
    for frame in 0..200 {
        press(player(network), 1.0, frame % 10 == 0);
        network.update();
        path.push(own_position(player(network)).x);
    }
    let step = 3.3 * network.frame_time.as_secs_f32();
    assert!(
        path[20..].windows(2).all(|pair| (0.3 * step..1.7 * step).contains(&(pair[1] - pair[0]))),
        "{path:?}"
    );
    network.run_for(1.0);
    assert_eq!(
        log_of::<EventStage>(player(network))
            .iter()
            .filter(|&&it| it == EventStage::Predicted)
            .count(),
        20
    );
    let world = network.server();
    (delay, world.query::<&Shots>().iter(world).map(|shots| shots.0).sum())
}

#[test]
fn a_client_a_host_and_a_single_player_get_the_same_from_the_same_inputs_at_any_frame_rate() {
    for frames_per_second in [30, 64, 240] {
        let frame_time = Duration::from_secs(1) / frames_per_second;
        let (mut dedicated, [mut listening, mut alone]) = (
            TestNetwork::new(boxes),
            [(); 2].map(|()| TestNetwork::serving(Serve::new().with_local_player(), boxes)),
        );
        [&mut dedicated, &mut listening, &mut alone]
            .into_iter()
            .for_each(|network| network.frame_time = frame_time);
        dedicated.join(link(80, 0.0));
        listening.join(link(80, 0.0));
        let results = [
            play_the_same_game(&mut dedicated, |network| network.client(0)),
            play_the_same_game(&mut listening, TestNetwork::server),
            play_the_same_game(&mut alone, TestNetwork::server),
        ];
        println!("{frames_per_second} frames a second: {results:?}");
        for (delay, shots) in results {
            assert!(
                frame_time * (delay as u32 - 1) <= Duration::from_millis(70) && shots == 20,
                "{frames_per_second}: {results:?}"
            );
        }
    }
}

#[test]
fn a_single_player_can_pause_for_a_minute() {
    let mut network = TestNetwork::serving(Serve::new().with_local_player(), boxes);
    network.run_for(1.0);
    network.server().resource_mut::<Time<Virtual>>().pause();
    network.run_for(60.0);
    network.server().resource_mut::<Time<Virtual>>().unpause();
    press(network.server(), 1.0, false);
    network.run_for(1.0);
    assert!(own_position(network.server()).x > 2.5, "{}", own_position(network.server()));
}

#[test]
fn a_client_steers_again_soon_after_its_server_has_stalled() {
    let mut network = TestNetwork::new(boxes);
    let client = network.join(link(80, 0.0));
    network.run_for(1.0);
    network.server().resource_mut::<Time<Virtual>>().pause();
    network.run_for(8.0);
    network.server().resource_mut::<Time<Virtual>>().unpause();
    network.run_for(3.0);
    press(network.client(client), 1.0, false);
    network.run_for(0.5);
    let body = body_of(&mut network, client);
    assert!(network.server().get::<Transform>(body).unwrap().translation.x > 1.0);
}

#[test]
fn control_moves_to_another_body_and_a_bot_takes_the_old_one() {
    let mut network = TestNetwork::new(boxes);
    let client = network.join(link(100, 0.0));
    network.run_for(1.0);
    let (old, id) = (body_of(&mut network, client), network.client_entity(client).unwrap());
    let new = network.server().spawn((ControlledBy(id), Transform::default(), Shots(0))).id();
    network.server().entity_mut(old).insert(BotInput(Keys { steer: -1.0, fire: true }));
    press(network.client(client), 1.0, false);
    network.run_for(1.0);
    let before = replays(&mut network, client);
    network.run_for(1.0);
    assert_eq!(replays(&mut network, client), before);
    assert_eq!(
        all::<(With<Controlled>, With<Owned>)>(network.client(client)),
        [network.entity_on(client, new).unwrap()]
    );
    assert!(
        own_position(network.client(client)).x > 5.0
            && seen::<Transform>(&mut network, client, old).unwrap().translation.x < -5.0
    );
    assert_eq!(seen(&mut network, client, old), Some(Shots(1)));

    network.server().entity_mut(old).remove::<Simulated>();
    network.run_for(1.5);
    let real = *network.server().get::<Transform>(old).unwrap();
    let copy = network.entity_on(client, old).unwrap();
    assert_eq!(
        network.client(client).entity(copy).components::<(
            &Transform,
            Has<Simulated>,
            Has<Interpolated>,
            Has<Keys>
        )>(),
        (&real, false, false, false)
    );

    Disconnect.apply(network.client(client));
    network.run_for(0.5);
    assert_eq!(all::<With<Replicated>>(network.server()), [old]);
}

#[test]
fn a_shot_is_checked_against_what_its_player_saw() {
    let mut network = TestNetwork::new(|app| {
        let judge = |shot: On<Reported<Bang>>,
                     rewind: Rewind,
                     bird: Single<(Entity, &Transform), With<Drift>>,
                     mut log: ResMut<Log<[f32; 2]>>| {
            log.push([
                rewind.seen(&shot.view, bird.0, bird.1).unwrap().translation.z,
                bird.1.translation.z,
            ]);
        };
        app.add_plugins(boxes).insert_resource(Log::<[f32; 2]>(Vec::new())).add_observer(judge);
    });
    let client = network.join(link(150, 0.0));
    let bird =
        network.server().spawn((Simulated, Drift(10.0), Transform::from_xyz(80.0, 0.0, 0.0))).id();
    network.run_for(3.0);
    press(network.client(client), 0.0, true);
    network.update();
    let drawn = seen::<Transform>(&mut network, client, bird).unwrap().translation.z;
    network.run_for(1.0);
    let [[seen, present]] = log_of::<[f32; 2]>(network.server())[..] else {
        panic!("there was not one shot")
    };
    assert!((seen - drawn).abs() < 0.01 && present - drawn > 1.5, "{drawn} {seen} {present}");
}

#[test]
fn a_predicted_body_gets_the_entity_that_it_refers_to_when_that_comes() {
    let mut network = TestNetwork::new(boxes);
    let client = network.join(link(100, 0.0));
    let (body, flag) =
        (body_of(&mut network, client), network.server().spawn((Replicated, SentTo::Nobody)).id());
    network.server().entity_mut(body).insert(Target(flag));
    network.run_for(1.0);
    assert_eq!(seen(&mut network, client, body), Some(Target(Entity::PLACEHOLDER)));
    network.server().entity_mut(flag).remove::<SentTo>();
    network.run_for(1.0);
    assert_eq!(seen(&mut network, client, body), network.entity_on(client, flag).map(Target));
}

#[test]
fn one_bots_wrong_input_does_not_stop_another() {
    let mut network = TestNetwork::new(boxes);
    network.panics_on_errors = false;
    let [_, right] = [9.0, 1.0].map(|steer| {
        let bot =
            (Simulated, Transform::default(), Shots(0), BotInput(Keys { steer, fire: false }));
        network.server().spawn(bot).id()
    });
    network.run_for(0.5);
    assert!(errors(network.server()).contains("the `BotInput` of"));
    assert!(network.server().get::<Transform>(right).unwrap().translation.x > 1.0);
}

#[test]
fn a_step_can_stop_the_server_and_start_another() {
    let mut network = TestNetwork::serving(Serve::new().with_local_player(), |app| {
        let restart = |keys: Single<&Keys>, mut commands: Commands| {
            if keys.fire {
                commands.queue(StopServing);
                commands.queue(Serve::new().with_local_player());
            }
        };
        app.add_plugins(boxes).add_systems(Simulation, restart);
    });
    network.run_for(1.0);
    let first = all::<With<Controlled>>(network.server());
    press(network.server(), 0.0, true);
    network.run_for(1.0);
    let second = all::<With<Controlled>>(network.server());
    assert!(first.len() == 1 && second.len() == 1 && first != second);
}
