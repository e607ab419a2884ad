use std::time::Duration;

use bevy::prelude::*;
use bevy_tickwire::prelude::*;

use crate::game::*;

#[test]
fn insertions_changes_removals_and_despawns_reach_a_client() {
    let mut network = TestNetwork::new(game);
    let client = network.join(bad_link());
    let entity = network.server().spawn((Replicated, Health(90))).id();
    let local = network.server().spawn(Health(1)).id();
    network.run_for(1.0);
    assert_eq!(seen(&mut network, client, entity), Some(Health(90)));
    assert_eq!(network.entity_on(client, local), None);

    network.server().get_mut::<Health>(entity).unwrap().0 = 40;
    network.server().entity_mut(entity).insert(Mood::Shouting("hey".into()));
    network.run_for(1.0);
    assert_eq!(seen(&mut network, client, entity), Some(Health(40)));
    assert_eq!(seen(&mut network, client, entity), Some(Mood::Shouting("hey".into())));

    network.server().entity_mut(entity).remove::<Health>();
    network.run_for(1.0);
    assert_eq!(seen::<Health>(&mut network, client, entity), None);
    assert_eq!(all::<With<Mood>>(network.client(client)).len(), 1);

    network.server().despawn(entity);
    network.run_for(1.0);
    assert_eq!(all::<With<Replicated>>(network.client(client)), []);
}

#[test]
fn a_removal_in_a_frame_without_a_tick_is_not_missed() {
    let mut network = TestNetwork::new(game);
    let client = network.join(link(0, 0.0));
    let entity = network.server().spawn((Replicated, Health(90))).id();
    network.run_for(0.5);
    network.frame_time = Duration::from_millis(1);
    network.server().entity_mut(entity).remove::<Health>();
    network.run_for(0.3);
    assert!(network.entity_on(client, entity).is_some());
    assert_eq!(seen::<Health>(&mut network, client, entity), None);
}

#[test]
fn an_observer_sees_a_new_entity_with_all_its_components() {
    let mut network = TestNetwork::new(|app| {
        game(app);
        let note = |on: On<Add, (Health, Mood)>,
                    whole: Query<(&Health, &Mood, &Transform)>,
                    mut log: ResMut<Log<bool>>| {
            log.push(whole.contains(on.entity));
        };
        app.insert_resource(Log::<bool>(Vec::new())).add_observer(note);
    });
    let client = network.join(bad_link());
    network.server().spawn((Replicated, Health(9), Mood::Calm, Transform::default()));
    network.run_for(1.0);
    let log = log_of::<bool>(network.client(client));
    assert!(!log.is_empty() && !log.contains(&false), "{log:?}");
}

#[test]
fn a_transform_moves_evenly_at_any_frame_rate_and_ends_within_a_millimetre() {
    #[derive(Resource)]
    struct Speed(f32);
    let mut network = TestNetwork::new(|app| {
        game(app);
        let fly = |mut ships: Query<&mut Transform>, speed: Res<Speed>, time: Res<Time>| {
            ships.iter_mut().for_each(|mut ship| ship.translation.x += speed.0 * time.delta_secs());
        };
        app.insert_resource(Speed(0.0)).add_systems(FixedUpdate, fly.run_if(is_server));
    });
    let client = network.join(link(100, 0.0));
    let id = network.client_entity(client).unwrap();
    network.server().entity_mut(id).insert(SendRate(16.0));
    let start =
        Transform::from_rotation(Quat::from_rotation_y(1.0)).with_scale(Vec3::splat(0.0004));
    let ship = network.server().spawn((Replicated, start)).id();
    network.frame_time = Duration::from_secs(1) / 200;
    network.run_for(4.0);

    network.server().insert_resource(Speed(10.0));
    let mut path = Vec::new();
    for frame in 0..400 {
        if frame == 200 {
            network.server().insert_resource(Speed(0.0));
        }
        network.update();
        path.push(seen::<Transform>(&mut network, client, ship).unwrap().translation.x);
    }
    let steps: Vec<_> = path.windows(2).map(|pair| pair[1] - pair[0]).collect();
    assert!(steps.iter().all(|step| (-0.001..0.07).contains(step)), "{steps:?}");
    assert!(steps[80..180].iter().all(|&step| step > 0.04), "{steps:?}");
    let (real, drawn) = (
        *network.server().get::<Transform>(ship).unwrap(),
        seen::<Transform>(&mut network, client, ship).unwrap(),
    );
    assert!(real.translation.distance(drawn.translation) < 0.001);
    assert!(real.rotation.abs_diff_eq(drawn.rotation, 0.0003));
    assert_eq!(real.scale, drawn.scale);
}

#[test]
fn entities_at_rest_cost_no_bytes_and_are_not_marked_changed() {
    let mut network = TestNetwork::new(|app| {
        game(app);
        let note = |changed: Query<Entity, Or<(Changed<Transform>, Changed<Health>)>>,
                    mut log: ResMut<Log<Entity>>| log.extend(&changed);
        app.insert_resource(Log::<Entity>(Vec::new())).add_systems(Update, note);
    });
    let client = network.join(link(50, 0.0));
    network.server().spawn_batch(
        (0..500).map(|x| (Replicated, Health(5), Transform::from_xyz(x as f32, 0.0, 0.0))),
    );
    network.run_for(2.0);
    assert_eq!(all::<With<Health>>(network.client(client)).len(), 500);
    network.client(client).resource_mut::<Log<Entity>>().clear();
    let before = bytes_sent(&mut network);
    network.run_for(1.0);
    assert_eq!(log_of::<Entity>(network.client(client)), []);
    assert!(bytes_sent(&mut network) - before < 64 * 2);
}

#[test]
fn a_field_that_is_skipped_keeps_the_clients_own_value() {
    #[derive(Component, Replicate, Clone, Debug, PartialEq)]
    struct Lamp {
        is_lit: bool,
        #[wire(skip)]
        flicker: u8,
    }
    let mut network =
        TestNetwork::new(|app| _ = app.add_plugins(TickwirePlugin::default()).replicate::<Lamp>());
    let client = network.join(link(0, 0.0));
    let lamp = network.server().spawn((Replicated, Lamp { is_lit: false, flicker: 1 })).id();
    network.run_for(0.5);
    let copy = network.entity_on(client, lamp).unwrap();
    network.client(client).get_mut::<Lamp>(copy).unwrap().flicker = 7;
    network.server().get_mut::<Lamp>(lamp).unwrap().is_lit = true;
    network.run_for(0.5);
    assert_eq!(seen(&mut network, client, lamp), Some(Lamp { is_lit: true, flicker: 7 }));
}

#[test]
fn a_value_that_does_not_fit_is_named_and_the_rest_is_sent() {
    let mut network = TestNetwork::new(game);
    let client = network.join(link(0, 0.0));
    network.panics_on_errors = false;
    let entity = network.server().spawn((Replicated, Health(140), Mood::Calm)).id();
    network.update();
    let errors = errors(network.server());
    assert!(
        errors.contains("Health.0: 140 is outside 0..=100") && errors.contains(&entity.to_string()),
        "{errors}"
    );
    network.run_for(0.5);
    assert_eq!(seen(&mut network, client, entity), Some(Mood::Calm));
    network.server().get_mut::<Health>(entity).unwrap().0 = 100;
    network.run_for(0.5);
    assert_eq!(seen(&mut network, client, entity), Some(Health(100)));
}

#[test]
fn resources_and_states_follow_the_server_also_for_a_latecomer() {
    #[derive(Resource, Replicate, bevy::ecs::entity::MapEntities, Clone, Debug, PartialEq)]
    struct Leader(#[entities] Entity, u32);
    #[derive(States, Wire, Clone, Debug, Default, PartialEq, Eq, Hash)]
    enum Phase {
        #[default]
        Lobby,
        Playing,
    }
    let mut network = TestNetwork::new(|app| {
        game(app);
        app.init_state::<Phase>()
            .replicate_state::<Phase>()
            .replicate_resource_with(Rule::<Leader>::new().map_entities())
            .insert_resource(Log::<()>(Vec::new()));
        app.add_systems(OnEnter(Phase::Playing), |mut log: ResMut<Log<()>>| log.push(()));
    });
    let early = network.join(bad_link());
    let player = network.server().spawn(Replicated).id();
    network.server().insert_resource(Leader(player, 3));
    network.server().resource_mut::<NextState<Phase>>().set(Phase::Playing);
    network.run_for(0.5);
    network.server().resource_mut::<Leader>().1 = 4;
    let late = network.join(bad_link());
    network.run_for(1.5);
    for client in [early, late] {
        let copy = network.entity_on(client, player).unwrap();
        assert_eq!(network.client(client).resource::<Leader>(), &Leader(copy, 4));
        assert_eq!(log_of::<()>(network.client(client)).len(), 1);
        assert_eq!(all::<With<Replicated>>(network.client(client)), [copy]);
    }
    network.server().remove_resource::<Leader>();
    network.run_for(1.5);
    assert!(!network.client(early).contains_resource::<Leader>());

    network.server().insert_resource(Leader(player, 5));
    network.run_for(1.5);
    Disconnect.apply(network.client(early));
    assert_eq!(network.client(early).resource::<Leader>().1, 5);
}

#[test]
fn a_component_that_one_end_lacks_is_named_when_the_client_is_refused() {
    #[derive(Component, Replicate, Clone)]
    struct Shield(u8);
    let is_server = std::cell::Cell::new(true);
    let mut network = TestNetwork::new(move |app| {
        game(app);
        app.insert_resource(Log::<String>(Vec::new()));
        app.add_observer(|on: On<Disconnected>, mut log: ResMut<Log<String>>| {
            log.push(on.reason.to_string())
        });
        if is_server.replace(false) {
            app.replicate::<Shield>();
        }
    });
    let client = network.join(link(50, 0.0));
    let log = log_of::<String>(network.client(client));
    assert!(log.len() == 1 && log[0].contains("Shield"), "{log:?}");
}

#[test]
#[should_panic(expected = "register everything before the app serves")]
fn registering_too_late_is_refused() {
    let mut network = TestNetwork::new(|app| _ = app.add_plugins(TickwirePlugin::default()));
    network.server_app.replicate::<Health>();
}

#[test]
fn a_client_cannot_leave_the_servers_state_until_it_disconnects() {
    #[derive(States, Wire, Clone, Debug, Default, PartialEq, Eq, Hash)]
    enum Round {
        #[default]
        First,
        Second,
    }

    let mut network = TestNetwork::new(|app| {
        _ = app.add_plugins(game).init_state::<Round>().replicate_state::<Round>()
    });
    let client = network.join(link(60, 0.0));
    for expected in [Round::First, Round::Second] {
        network.run_for(0.5);
        network.client(client).resource_mut::<NextState<Round>>().set(Round::Second);
        network.update();
        assert_eq!(*network.client(client).resource::<State<Round>>(), expected);
        Disconnect.apply(network.client(client));
    }
}
