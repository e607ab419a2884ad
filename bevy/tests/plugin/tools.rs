use bevy::{diagnostic::DiagnosticsStore, prelude::*};
use bevy_tickwire::{ClientEnd, prelude::*, tickwire::Tick};

use crate::{game::*, prediction::*};

#[test]
fn the_bytes_by_component_add_up_to_what_was_sent_and_a_client_can_have_them() {
    let mut network =
        TestNetwork::new(|app| _ = app.add_plugins((boxes, TickwireDiagnosticsPlugin)));
    let client = network.join(link(100, 0.0));
    let id = network.client_entity(client).unwrap();
    network.server().entity_mut(id).insert(GetsBandwidth);
    let (noisy, mut random) =
        (network.server().spawn(Replicated).id(), fastrand::Rng::with_seed(1));
    let mut totals = Vec::new();
    for _ in 0..64 * 4 {
        network.server().entity_mut(noisy).insert(Squad(Vec::new())).insert(Transform::from_xyz(
            random.f32(),
            random.f32(),
            random.f32(),
        ));
        network.update();
        totals.push(bytes_sent(&mut network));
    }
    let latest = |world: &World, path| {
        world.resource::<DiagnosticsStore>().get(&path).unwrap().value().unwrap()
    };
    let (sent, Bandwidth { by_type }) = (
        latest(network.server(), TickwireDiagnosticsPlugin::SENT),
        network.server().resource::<Bandwidth>().clone(),
    );
    assert!(totals.windows(65).any(|second| (second[64] - second[0]) as f64 == sent));
    assert!(
        (by_type.iter().map(|it| f64::from(it.1)).sum::<f64>() - sent).abs() < 0.01 * sent,
        "{by_type:?}"
    );
    assert!(
        by_type[0].0 == "Transform" && by_type.iter().all(|it| it.0 != "Health"),
        "{by_type:?}"
    );
    assert_eq!(network.client(client).resource::<Bandwidth>().by_type[0].0, "Transform");
    assert!(
        (100.0..140.0)
            .contains(&latest(network.client(client), TickwireDiagnosticsPlugin::ROUND_TRIP))
    );
}

#[test]
fn a_recorded_match_plays_into_a_world_and_can_be_rewound() {
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR"))
        .join(format!("match-{}.tickwire", std::process::id()));
    let mut network = TestNetwork::new(boxes);
    Record::to_file(&path).apply(network.server()).unwrap();
    let bird =
        network.server().spawn((Simulated, Drift(1.0), Transform::default(), Mood::Calm)).id();
    network.server().spawn((Replicated, ChildOf(bird), Target(bird)));
    network.run_for(2.0);
    network.server().despawn(bird);
    network.run_for(1.0);
    StopRecording.apply(network.server()).unwrap();
    assert!(Record::to_file(&path).apply(network.server()).is_err(), "a capture was overwritten");

    let viewer = network.join(link(0, 0.0));
    Play::file(&path).apply(network.client(viewer)).unwrap();
    let bird_and_child = |network: &mut TestNetwork| {
        let world = network.client(viewer);
        let (bird, z) = world
            .query_filtered::<(Entity, &Transform), With<Mood>>()
            .single(world)
            .map(|it| (it.0, it.1.translation.z))
            .ok()?;
        assert_eq!(
            world.query::<(&ChildOf, &Target)>().single(world).unwrap(),
            (&ChildOf(bird), &Target(bird))
        );
        Some(z)
    };
    network.run_for(1.0);
    assert!((bird_and_child(&mut network).unwrap() - 1.0).abs() < 0.1);
    network.run_for(1.5);
    assert_eq!(bird_and_child(&mut network), None);
    network
        .client(viewer)
        .non_send_mut::<ClientEnd>()
        .playback()
        .unwrap()
        .seek(Tick::new(32))
        .unwrap();
    network.update();
    assert!((bird_and_child(&mut network).unwrap() - 0.5).abs() < 0.1);
    std::fs::remove_file(path).unwrap();
}
