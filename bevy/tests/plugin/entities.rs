use bevy::{ecs::entity_disabling::Disabled, prelude::*};
use bevy_tickwire::prelude::*;

use crate::game::*;

#[test]
fn a_reference_is_the_placeholder_until_its_target_comes_and_after_it_goes() {
    let mut network = TestNetwork::new(game);
    let client = network.join(bad_link());
    let (hidden, unreplicated) = (
        network.server().spawn((Replicated, SentTo::Nobody)).id(),
        network.server().spawn_empty().id(),
    );
    let holder = network
        .server()
        .spawn((Replicated, Target(hidden), Squad(vec![unreplicated, hidden])))
        .id();
    network.run_for(1.0);
    assert_eq!(seen(&mut network, client, holder), Some(Squad(vec![Entity::PLACEHOLDER; 2])));

    network.server().entity_mut(hidden).remove::<SentTo>();
    network.server().entity_mut(unreplicated).insert(Replicated);
    network.run_for(1.5);
    let copies = [unreplicated, hidden].map(|entity| network.entity_on(client, entity).unwrap());
    assert_eq!(seen(&mut network, client, holder), Some(Squad(copies.into())));
    assert_eq!(seen(&mut network, client, holder), Some(Target(copies[1])));

    network.server().despawn(hidden);
    network.run_for(1.5);
    assert_eq!(seen(&mut network, client, holder), Some(Target(Entity::PLACEHOLDER)));
}

#[test]
fn an_entity_field_that_is_not_mapped_is_refused() {
    #[derive(Component, Replicate, Clone)]
    struct Forgetful(Entity);
    let mut network = TestNetwork::new(|app| {
        _ = app.add_plugins(TickwirePlugin::default()).replicate::<Forgetful>()
    });
    network.panics_on_errors = false;
    let other = network.server().spawn(Replicated).id();
    network.server().spawn((Replicated, Forgetful(other)));
    network.update();
    let errors = errors(network.server());
    assert!(errors.contains("Forgetful.0") && errors.contains("#[entities]"), "{errors}");
}

#[test]
fn a_hierarchy_appears_whole_in_one_frame_under_a_short_budget() {
    let mut network = TestNetwork::new(game);
    let client = network.join(bad_link());
    let id = network.client_entity(client).unwrap();
    network.server().entity_mut(id).insert(ByteBudget(2000));
    let part = |x: u8| {
        (
            Replicated,
            Mood::Shouting(format!("part number {x}")),
            Transform::from_xyz(x.into(), 1.0, 2.0),
        )
    };
    for tree in 0..3 {
        let root = network.server().spawn((part(tree), Health(1))).id();
        for branch in 0..3 {
            let branch = network.server().spawn((part(branch), ChildOf(root))).id();
            (0..3).for_each(|leaf| _ = network.server().spawn((part(leaf), ChildOf(branch))));
        }
        network.server().spawn((part(99), ChildOf(root), SentTo::Owner));
    }
    let mut counts = Vec::new();
    for _ in 0..400 {
        network.update();
        let world = network.client(client);
        let roots = all::<With<Health>>(world);
        counts.push(roots.len());
        assert_eq!(all::<With<Replicated>>(world).len(), 13 * roots.len());
        assert_eq!(all::<With<ChildOf>>(world).len(), 12 * roots.len());
    }
    assert!(counts[20] == 0 && counts[399] == 3, "{counts:?}");
}

#[test]
fn a_child_that_is_taken_from_a_despawned_parent_keeps_its_entity() {
    let mut network = TestNetwork::new(game);
    let client = network.join(link(80, 0.0));
    let [old, new] = [(); 2].map(|()| network.server().spawn(Replicated).id());
    let child = network.server().spawn((Replicated, ChildOf(old), CarriedBy(old))).id();
    network.run_for(0.5);
    let copy = network.entity_on(client, child).unwrap();
    network.server().entity_mut(child).insert((ChildOf(new), CarriedBy(new)));
    network.server().despawn(old);
    network.run_for(0.5);
    let parent = network.entity_on(client, new).unwrap();
    assert_eq!(
        network.client(client).entity(copy).components::<(&ChildOf, &CarriedBy)>(),
        (&ChildOf(parent), &CarriedBy(parent))
    );
}

#[test]
fn hiding_the_target_of_a_relationship_does_not_despawn_its_sources() {
    let mut network = TestNetwork::new(game);
    let client = network.join(link(80, 0.0));
    let carrier = network.server().spawn(Replicated).id();
    let flag = network.server().spawn((Replicated, CarriedBy(carrier))).id();
    network.run_for(0.5);
    let copy = network.entity_on(client, flag).unwrap();
    network.server().entity_mut(carrier).insert(SentTo::Nobody);
    network.run_for(0.5);
    assert!(!network.client(client).entity(copy).contains::<CarriedBy>());
    network.server().entity_mut(carrier).remove::<SentTo>();
    network.run_for(1.0);
    let carrier = network.entity_on(client, carrier).unwrap();
    assert_eq!(network.client(client).get(copy), Some(&CarriedBy(carrier)));
}

#[test]
fn a_hierarchy_that_is_too_deep_is_named_and_its_top_still_arrives() {
    let mut network = TestNetwork::new(game);
    let client = network.join(link(0, 0.0));
    network.panics_on_errors = false;
    let root = network.server().spawn(Replicated).id();
    (0..20).fold(root, |parent, _| network.server().spawn((Replicated, ChildOf(parent))).id());
    network.update();
    let errors = errors(network.server());
    assert!(errors.contains("16"), "{errors}");
    network.run_for(0.5);
    assert_eq!(all::<With<Replicated>>(network.client(client)).len(), 16);
}

fn load_level(world: &mut World) -> [Entity; 3] {
    let level = world.spawn(Name::new("castle")).id();
    let [gate, hatch] = ["gate", "hatch"].map(|name| {
        world
            .spawn((
                SceneEntity::default(),
                Name::new(name),
                Health(100),
                Mood::Calm,
                ChildOf(level),
            ))
            .id()
    });
    [gate, hatch, world.spawn((SceneEntity::new("coin 1"), Health(1))).id()]
}

#[test]
fn scene_entities_are_matched_whenever_the_client_loads_them() {
    let mut network = TestNetwork::new(game);
    let [gate, hatch, coin] = load_level(network.server());
    network.server().entity_mut(gate).insert((Health(30), Target(hatch))).remove::<Mood>();
    network.update();
    network.server().despawn(coin);
    let [early, late] = [(); 2].map(|()| network.join(bad_link()));
    let on_early = load_level(network.client(early));
    network.run_for(1.5);
    assert_eq!(all::<With<Replicated>>(network.client(late)), []);
    let on_late = load_level(network.client(late));
    network.run_for(0.1);

    for (client, [gate, hatch, coin]) in [(early, on_early), (late, on_late)] {
        let world = network.client(client);
        assert_eq!(all::<With<Replicated>>(world).len(), 2);
        assert_eq!(
            world.entity(gate).components::<(&Health, &Target, Option<&Mood>, Has<ChildOf>)>(),
            (&Health(30), &Target(hatch), None, true)
        );
        assert!(world.entity(coin).contains::<Disabled>());
    }
    network.server().entity_mut(hatch).insert(SentTo::Nobody);
    network.run_for(1.0);
    assert!(network.client(early).entity(on_early[1]).contains::<Disabled>());
    network.server().entity_mut(hatch).remove::<SentTo>().insert(Health(2));
    network.run_for(1.5);
    assert_eq!(
        network.client(early).entity(on_early[1]).components::<(&Health, Has<Disabled>)>(),
        (&Health(2), false)
    );
}

#[test]
fn two_scene_entities_with_one_key_are_named() {
    let mut network = TestNetwork::new(game);
    network.panics_on_errors = false;
    network.server().spawn_batch([SceneEntity::new("door"), SceneEntity::new("door")]);
    network.update();
    assert!(errors(network.server()).contains("have the same key"));
}

#[test]
fn a_level_that_a_client_loads_again_is_matched_again() {
    let mut network = TestNetwork::new(game);
    let door = || (SceneEntity::new("door"), Health(1));
    let (on_server, lamp) = (
        network.server().spawn(door()).id(),
        network.server().spawn((Replicated, Mood::Calm)).id(),
    );
    network.server().entity_mut(on_server).insert(Health(2));
    let client = network.join(link(60, 0.0));
    for _ in 0..2 {
        let loaded = network.client(client).spawn(door()).id();
        network.run_for(0.5);
        assert_eq!(network.entity_on(client, on_server), Some(loaded));
        assert_eq!(all::<With<Health>>(network.client(client)), [loaded]);
        assert_eq!(seen(&mut network, client, on_server), Some(Health(2)));
        assert_eq!(seen(&mut network, client, lamp), Some(Mood::Calm));
        for entity in all::<With<Replicated>>(network.client(client)) {
            network.client(client).despawn(entity);
        }
    }
}

#[test]
fn a_new_level_replaces_the_disabled_entities_that_a_query_has_missed() {
    let mut network = TestNetwork::new(game);
    let client = network.join(link(60, 0.0));
    for _ in 0..2 {
        let on_server = network.server().spawn(SceneEntity::new("door")).id();
        let loaded = network.client(client).spawn(SceneEntity::new("door")).id();
        network.run_for(0.5);
        assert_eq!(network.entity_on(client, on_server), Some(loaded));
        network.server().despawn(on_server);
        network.run_for(0.5);
        assert_eq!(all::<(With<SceneEntity>, With<Disabled>)>(network.client(client)), [loaded]);
    }
}

#[test]
fn a_level_is_as_it_was_loaded_after_leaving_and_is_matched_after_rejoining() {
    let load = |world: &mut World| {
        let tower = world.spawn((SceneEntity::default(), Name::new("tower"), Health(1))).id();
        [
            tower,
            world
                .spawn((SceneEntity::default(), Name::new("bell"), Health(1), ChildOf(tower)))
                .id(),
        ]
    };
    let mut network = TestNetwork::new(game);
    let [tower, bell] = load(network.server());
    network.server().entity_mut(bell).insert((Health(9), Mood::Calm));
    let client = network.join(link(60, 0.0));
    let copies = load(network.client(client));
    for _ in 0..2 {
        network.run_for(0.5);
        assert_eq!(seen(&mut network, client, bell), Some(Health(9)));
        network.server().entity_mut(tower).insert(SentTo::Nobody);
        network.run_for(0.5);
        let parts = |world: &World| {
            let bell = world.entity(copies[1]);
            (
                bell.get().cloned(),
                bell.get().cloned(),
                bell.contains::<Mood>(),
                bell.contains::<Disabled>(),
            )
        };
        assert_eq!(
            parts(network.client(client)),
            (Some(Health(9)), Some(ChildOf(copies[0])), true, true)
        );
        Disconnect.apply(network.client(client));
        assert_eq!(
            parts(network.client(client)),
            (Some(Health(1)), Some(ChildOf(copies[0])), false, false)
        );
        network.server().entity_mut(tower).remove::<SentTo>();
        network.rejoin(client, link(60, 0.0), ClientConfig::new());
    }
}

#[test]
fn a_replicated_entity_that_a_client_spawns_is_an_error() {
    let mut network = TestNetwork::new(game);
    let client = network.join(link(60, 0.0));
    network.panics_on_errors = false;
    network.client(client).spawn((Replicated, Health(1)));
    network.update();
    assert!(errors(network.client(client)).contains("only if `is_server`"));
}
