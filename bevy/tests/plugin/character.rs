use bevy::prelude::*;
use bevy_tickwire::prelude::*;

use crate::{game::*, prediction::*};

#[derive(Component, Wire, Clone, Default, PartialEq)]
struct Walk(CharacterInput);

#[derive(Resource, Default)]
struct Wanted(CharacterInput);

impl PlayerInput for Walk {
    fn held(&self) -> Self {
        self.clone()
    }
}

fn walking(app: &mut App) {
    let control = |mut players: Query<(&Walk, &mut CharacterControls)>| {
        players.iter_mut().for_each(|(walk, mut it)| it.0 = Some(walk.0))
    };
    app.add_plugins((game, CharacterPlugin::default()))
        .init_resource::<Wanted>()
        .add_prediction(|wanted: Res<Wanted>| Walk(wanted.0))
        .add_systems(Simulation, control.before(CharacterSystems))
        .insert_resource(Log::<CharacterEvent>(Vec::new()))
        .add_observer(|on: On<Reported<CharacterEvent>>, mut log: ResMut<Log<CharacterEvent>>| {
            log.push(on.event)
        })
        .add_observer(
            |on: On<Add, ConnectedClient>, characters: Res<Characters>, mut commands: Commands| {
                commands.spawn((ControlledBy(on.entity), characters.spawn(Vec3::ZERO)));
            },
        );
    app.world_mut().spawn((
        Obstacle(Shape::cuboid([50.0, 0.5, 50.0]).unwrap()),
        Transform::from_xyz(0.0, -0.5, 0.0),
    ));
    app.world_mut().spawn((
        Obstacle(Shape::cuboid([50.0, 5.0, 0.5]).unwrap()),
        Transform::from_xyz(0.0, 0.0, -5.5),
    ));
}

#[test]
fn a_character_jumps_and_walks_to_a_wall_without_a_replay() {
    let mut network = TestNetwork::new(walking);
    let client = network.join(link(120, 0.05));
    network.run_for(3.0);
    let (body, before) = (body_of(&mut network, client), replays(&mut network, client));
    network
        .client(client)
        .insert_resource(Wanted(CharacterInput::new().with_stick(1.0, 0.0).with_jump(true)));
    network.run_for(0.2);
    assert!(own_position(network.client(client)).y > 0.3);
    network.run_for(3.0);
    let real = network.server().get::<Transform>(body).unwrap().translation;
    assert!((-5.0..-4.5).contains(&real.z) && real.y.abs() < 0.05, "{real}");
    assert_eq!(own_position(network.client(client)), real);
    assert_eq!(replays(&mut network, client), before);
    assert_eq!(
        log_of::<CharacterEvent>(network.server())
            .iter()
            .filter(|it| matches!(it, CharacterEvent::Jumped))
            .count(),
        1
    );
}
