//! Predicted spawns and despawns.

use bevy::{ecs::entity_disabling::Disabled, prelude::*};
use bevy_tickwire::prelude::*;

use crate::{game::*, prediction::*};

/// The ticks that a rocket has left.
#[derive(Component, Replicate, Clone, Debug)]
struct Rocket(u8);

#[derive(Resource, Clone, Copy)]
struct Rules {
    lifetime: u8,
    /// Whether the game uses Bevy's own `spawn` and `despawn`.
    is_plain: bool,
    is_jammed: bool,
}

fn rockets(rules: Rules) -> TestNetwork {
    TestNetwork::new(move |app| {
        app.add_plugins(boxes)
            .replicate::<Rocket>()
            .insert_resource(rules)
            .add_systems(Simulation, (burn, fire).chain().after(drift))
            .insert_resource(Log::<Entity>(Vec::new()))
            .add_observer(|on: On<Add, Rocket>, mut log: ResMut<Log<Entity>>| log.push(on.entity));
    })
}

fn fire(players: Query<(Entity, &Keys, &Transform)>, rules: Res<Rules>, mut commands: Commands) {
    for (player, _, &transform) in players.iter().filter(|it| it.1.fire && !rules.is_jammed) {
        let rocket = (Rocket(rules.lifetime), Drift(20.0), Target(player), transform);
        match rules.is_plain {
            true => _ = commands.spawn((rocket, Simulated)),
            false => _ = commands.entity(player).spawn_predicted(rocket),
        }
    }
}

fn burn(mut rockets: Query<(Entity, &mut Rocket)>, rules: Res<Rules>, mut commands: Commands) {
    for (entity, mut rocket) in &mut rockets {
        rocket.0 -= 1;
        match (rocket.0, rules.is_plain) {
            (0, true) => commands.entity(entity).despawn(),
            (0, false) => commands.entity(entity).despawn_predicted(),
            _ => {}
        }
    }
}

/// Fires once while another player's inputs cause replays. Returns the rockets that the shooter has in each frame.
fn shoot(network: &mut TestNetwork) -> Vec<Vec<(Entity, f32)>> {
    network.client(0).resource_mut::<Keyboard>().0.fire = true;
    let frame = |frame: usize| {
        network.client(1).resource_mut::<Keyboard>().0.steer = [1.0, -1.0][frame / 3 % 2];
        network.update();
        let world = network.client(0);
        world
            .query_filtered::<(Entity, &Transform), With<Rocket>>()
            .iter(world)
            .map(|(rocket, it)| (rocket, it.translation.z))
            .collect()
    };
    (0..128).map(frame).collect()
}

fn start(rules: Rules, link: Conditions) -> TestNetwork {
    let mut network = rockets(rules);
    network.join(link.clone());
    network.join(link);
    network.run_for(4.0);
    network
}

fn assert_no_rocket_is_left(network: &mut TestNetwork) {
    network.run_for(4.0);
    for client in 0..2 {
        assert_eq!(all::<(With<Rocket>, Allow<Disabled>)>(network.client(client)), []);
    }
    assert_eq!(all::<With<Rocket>>(network.server()), []);
}

#[test]
fn a_rocket_is_spawned_once_at_once_and_flies_without_a_jump_even_if_it_dies_unconfirmed() {
    for lifetime in [3, 60] {
        let mut network =
            start(Rules { lifetime, is_plain: false, is_jammed: false }, link(150, 0.05));
        for shot in 1..=8 {
            let frames = shoot(&mut network);
            let flight = Vec::from_iter(
                frames.iter().enumerate().filter_map(|(frame, it)| Some((frame, *it.first()?))),
            );
            assert!(
                frames.iter().all(|rockets| rockets.len() <= 1) && flight[0].0 <= 1,
                "{frames:?}"
            );
            assert!(flight.len().abs_diff(lifetime.into()) <= 3, "{frames:?}");
            for pair in flight.windows(2) {
                let ((frame, (entity, z)), (next_frame, (next_entity, next_z))) =
                    (pair[0], pair[1]);
                assert!(
                    next_frame == frame + 1
                        && entity == next_entity
                        && (0.0..0.7).contains(&(next_z - z)),
                    "{frames:?}"
                );
            }
            assert_eq!(log_of::<Entity>(network.client(0)).len(), shot);
            assert_eq!(log_of::<Entity>(network.client(1)).len(), shot);
        }
        assert!(replays(&mut network, 0) > 100);
        assert_no_rocket_is_left(&mut network);
    }
}

#[test]
fn a_rocket_that_the_server_does_not_fire_is_despawned() {
    let rules = Rules { lifetime: 100, is_plain: false, is_jammed: false };
    let mut network = start(rules, link(150, 0.0));
    network.server().insert_resource(Rules { is_jammed: true, ..rules });
    let frames = shoot(&mut network);
    assert!(frames[2].len() == 1 && frames[25..].iter().all(Vec::is_empty), "{frames:?}");
    assert_eq!(all::<(With<Rocket>, Allow<Disabled>)>(network.client(0)), []);
}

#[test]
fn a_plain_spawn_and_a_plain_despawn_are_errors_and_double_nothing() {
    let mut network =
        start(Rules { lifetime: 60, is_plain: true, is_jammed: false }, link(150, 0.05));
    network.panics_on_errors = false;
    network.client(0).resource_mut::<Keyboard>().0.fire = true;
    let mut said = String::new();
    for _ in 0..128 {
        network.update();
        assert!(all::<With<Rocket>>(network.client(0)).len() <= 1);
        said += &errors(network.client(0));
    }
    assert!(
        said.contains("use `spawn_predicted`") && said.contains("use `despawn_predicted`"),
        "{said}"
    );
    assert_no_rocket_is_left(&mut network);
}

#[test]
fn a_rocket_that_is_despawned_in_the_tick_of_its_spawn_leaves_no_actor() {
    let mut network =
        start(Rules { lifetime: 1, is_plain: false, is_jammed: false }, link(60, 0.0));
    network.server().add_observer(|on: On<Add, Rocket>, mut commands: Commands| {
        commands.entity(on.entity).despawn()
    });
    let actors = |network: &mut TestNetwork| {
        network.client(1).non_send::<bevy_tickwire::ClientEnd>().client().ids().count()
    };
    let before = actors(&mut network);
    shoot(&mut network);
    assert_eq!((log_of::<Entity>(network.server()).len(), actors(&mut network)), (1, before));
    assert_no_rocket_is_left(&mut network);
}

#[test]
fn a_message_can_name_a_body_that_the_same_step_despawns() {
    #[derive(Wire, bevy::ecs::entity::MapEntities, Clone)]
    struct Exploded(#[entities] Entity);

    let mut network = TestNetwork::new(|app| {
        let explode = |rockets: Query<Entity, With<Rocket>>, mut commands: Commands| {
            rockets.iter().for_each(|it| commands.entity(it).report(Bang).despawn_predicted());
        };
        app.add_plugins(boxes)
            .replicate::<Rocket>()
            .add_server_message_with(MessageRule::<Exploded>::new().map_entities())
            .add_systems(Simulation, explode.run_if(is_server))
            .insert_resource(Log::<Option<u8>>(Vec::new()))
            .add_observer(|on: On<Reported<Bang>>, mut commands: Commands| {
                commands.trigger(ToClients::all(Exploded(on.entity)))
            })
            .add_observer(
                |on: On<FromServer<Exploded>>,
                 healths: Query<&Health, Allow<Disabled>>,
                 mut log: ResMut<Log<Option<u8>>>| {
                    log.push(healths.get(on.0.0).ok().map(|it| it.0))
                },
            );
    });
    network.join(link(60, 0.0));
    let rocket =
        network.server().spawn((Simulated, Health(7), Transform::from_xyz(100.0, 0.0, 0.0))).id();
    network.run_for(1.0);
    network.server().entity_mut(rocket).insert(Rocket(0));
    network.run_for(1.0);
    assert_eq!(log_of::<Option<u8>>(network.client(0)), [Some(7)]);
    assert_eq!(all::<(With<Health>, Allow<Disabled>)>(network.client(0)), []);
}

#[test]
fn a_client_that_leaves_with_a_rocket_in_the_air_keeps_nothing() {
    let mut network =
        start(Rules { lifetime: 60, is_plain: false, is_jammed: false }, link(150, 0.0));
    network.client(0).resource_mut::<Keyboard>().0.fire = true;
    network.run_for(0.05);
    assert_eq!(all::<With<Rocket>>(network.client(0)).len(), 1);
    Disconnect.apply(network.client(0));
    network.update();
    assert_eq!(all::<(With<Replicated>, Allow<Disabled>)>(network.client(0)), []);
}
