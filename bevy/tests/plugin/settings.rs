use bevy::prelude::*;
use bevy_tickwire::prelude::*;

use crate::game::*;

fn two_clients() -> (TestNetwork, [Entity; 2]) {
    let mut network = TestNetwork::new(game);
    let clients = [(); 2]
        .map(|()| network.join(link(60, 0.0)))
        .map(|client| network.client_entity(client).unwrap());
    (network, clients)
}

/// Which of the two clients have an entity, after a moment.
fn holders(network: &mut TestNetwork, entity: Entity) -> [bool; 2] {
    network.run_for(0.6);
    [0, 1].map(|client| network.entity_on(client, entity).is_some())
}

#[test]
fn the_owner_alone_gets_its_components_and_the_marker_also_on_children() {
    let (mut network, [ada, bob]) = two_clients();
    let player = network.server().spawn((OwnedBy(ada), Secret(1))).id();
    let weapon = network.server().spawn((Replicated, ChildOf(player), Secret(2))).id();
    for (owner, other) in [(0, 1), (1, 0)] {
        network.run_for(0.6);
        assert_eq!(
            [owner, other].map(|client| seen(&mut network, client, weapon)),
            [Some(Secret(2)), None]
        );
        assert_eq!(
            [owner, other].map(|client| all::<With<Owned>>(network.client(client)).len()),
            [2, 0]
        );
        network.server().entity_mut(player).insert(OwnedBy(bob));
    }
    Disconnect.apply(network.client(1));
    network.run_for(0.6);
    assert!(
        network.server().get::<OwnedBy>(player).is_none() && network.entity_on(0, weapon).is_some()
    );
}

#[test]
fn rooms_teams_and_lists_decide_who_gets_an_entity() {
    let (mut network, [ada, bob]) = two_clients();
    let (red, blue) = (Group::new(0), Group::new(1));
    network.server().entity_mut(ada).insert(Groups(vec![red]));
    let entity = network.server().spawn((Replicated, Room(red))).id();
    assert_eq!(holders(&mut network, entity), [true, false]);
    network.server().entity_mut(bob).insert(Groups(vec![red, blue]));
    network.server().entity_mut(ada).remove::<Groups>();
    assert_eq!(holders(&mut network, entity), [false, true]);
    network.server().entity_mut(entity).remove::<Room>().insert(HiddenFrom(vec![bob]));
    assert_eq!(holders(&mut network, entity), [true, false]);
    network.server().entity_mut(entity).remove::<HiddenFrom>().insert(SentTo::Groups(vec![blue]));
    assert_eq!(holders(&mut network, entity), [false, true]);
    network.server().entity_mut(entity).insert(SentTo::Groups(Vec::new()));
    assert_eq!(holders(&mut network, entity), [false, false]);
    network.server().entity_mut(entity).insert(Team(blue));
    assert_eq!(holders(&mut network, entity), [false, true]);
}

#[test]
fn viewers_cull_by_distance_and_a_child_goes_with_its_parent() {
    let (mut network, [ada, bob]) = two_clients();
    network.server().spawn((ViewerFor(ada), Transform::from_xyz(1000.0, 0.0, 0.0)));
    network.server().spawn((ViewerFor(bob), Transform::default()));
    let tower = network.server().spawn((Replicated, Transform::from_xyz(1020.0, 0.0, 0.0))).id();
    let flag = network.server().spawn((Replicated, ChildOf(tower), Transform::default())).id();
    let coin = network
        .server()
        .spawn((Replicated, CullDistance(10.0), Transform::from_xyz(1020.0, 0.0, 0.0)))
        .id();
    let rules = network.server().spawn((Replicated, Health(1))).id();
    assert_eq!(
        [tower, flag, coin, rules].map(|it| holders(&mut network, it)),
        [[true, false], [true, false], [false, false], [true, true]]
    );
    network.server().entity_mut(bob).insert(SeesEverywhere);
    assert_eq!(holders(&mut network, coin), [false, true]);
}

#[test]
fn a_far_entity_is_coarse_until_its_viewer_zooms() {
    let (mut network, [ada, _]) = two_clients();
    let viewer = network.server().spawn((ViewerFor(ada), Transform::default())).id();
    let bird = network
        .server()
        .spawn((Replicated, FullDetailDistance(1.0), Transform::from_xyz(100.031, 0.0, 0.0)))
        .id();
    let error = |network: &mut TestNetwork| {
        network.run_for(1.0);
        (seen::<Transform>(network, 0, bird).unwrap().translation.x - 100.031).abs()
    };
    assert!((0.005..0.1).contains(&error(&mut network)));
    network.server().entity_mut(viewer).insert(Zoom(200.0));
    assert!(error(&mut network) < 0.001);
}

#[test]
fn a_dormant_entity_changes_only_when_it_is_flushed() {
    let (mut network, _) = two_clients();
    let mine = network.server().spawn((Replicated, Dormant, Health(1))).id();
    network.run_for(0.5);
    network.server().get_mut::<Health>(mine).unwrap().0 = 2;
    network.run_for(0.5);
    assert_eq!(seen(&mut network, 0, mine), Some(Health(1)));
    network.server().commands().entity(mine).flush_changes();
    network.server().flush();
    network.run_for(0.5);
    assert_eq!(seen(&mut network, 0, mine), Some(Health(2)));
}

#[test]
fn a_short_budget_is_kept_and_goes_to_the_entity_with_priority_and_a_rate_is_kept() {
    let (mut network, [ada, _]) = two_clients();
    network.server().entity_mut(ada).insert(ByteBudget(1000));
    let entities =
        Vec::from_iter((0..60).map(|_| network.server().spawn((Replicated, Health(0))).id()));
    network.server().entity_mut(entities[7]).insert(Priority(1000.0));
    network.server().entity_mut(entities[8]).insert(UpdateRate(2.0));
    network.run_for(3.0);
    let (before, mut random) = (bytes_sent(&mut network), fastrand::Rng::with_seed(1));
    // The second client has no budget.
    let mut watched = [(0, 7), (0, 9), (1, 8), (1, 9)]
        .map(|(client, index)| (client, entities[index], Vec::new()));
    for _ in 0..256 {
        entities
            .iter()
            .for_each(|&it| network.server().get_mut::<Health>(it).unwrap().0 = random.u8(..=100));
        network.update();
        watched.iter_mut().for_each(|(client, entity, values)| {
            values.push(seen::<Health>(&mut network, *client, *entity))
        });
    }
    assert!(bytes_sent(&mut network) - before <= 4 * 1000);
    let changes =
        watched.map(|(.., values)| values.windows(2).filter(|pair| pair[0] != pair[1]).count());
    assert!(changes[0] > 3 * changes[1] && changes[2] <= 9 && changes[3] > 200, "{changes:?}");
}

#[test]
fn a_client_writes_what_it_has_authority_over_within_the_servers_check() {
    let (mut network, [ada, _]) = two_clients();
    let wall = |Proposal { proposed, .. }: Proposal<Transform>| match proposed.translation.x > 5.0 {
        true => Verdict::Change(proposed.with_translation(Vec3::X * 5.0)),
        false => Verdict::Accept,
    };
    let puck = network
        .server()
        .spawn((OwnedBy(ada), ClientAuthority::checked(wall), Transform::default(), Health(9)))
        .id();
    network.run_for(0.6);
    let copy = network.entity_on(0, puck).unwrap();
    for (written, result) in [(3.0, 3.0), (80.0, 5.0)] {
        network.client(0).get_mut::<Transform>(copy).unwrap().translation.x = written;
        network.client(0).get_mut::<Health>(copy).unwrap().0 = 100;
        network.run_for(1.5);
        assert_eq!(
            network.server().entity(puck).components::<(&Transform, &Health)>(),
            (&Transform::from_xyz(result, 0.0, 0.0), &Health(9))
        );
        assert_eq!(
            [0, 1]
                .map(|client| seen::<Transform>(&mut network, client, puck).unwrap().translation.x),
            [result; 2]
        );
    }
    network.server().entity_mut(puck).remove::<ClientAuthority<Transform>>();
    network.run_for(0.6);
    network.client(0).get_mut::<Transform>(copy).unwrap().translation.x = 1.0;
    network.run_for(0.6);
    assert_eq!(network.server().get::<Transform>(puck).unwrap().translation.x, 5.0);
}

#[test]
fn a_client_that_keeps_moving_its_entity_is_never_pulled_back() {
    let (mut network, [ada, _]) = two_clients();
    let puck = network
        .server()
        .spawn((OwnedBy(ada), ClientAuthority::<Transform>::trusted(), Transform::default()))
        .id();
    network.run_for(0.6);
    let copy = network.entity_on(0, puck).unwrap();
    let mut expected = Transform::default();
    for _ in 0..128 {
        expected.translation.x += 0.0123;
        expected.rotate_y(0.01);
        network.client(0).entity_mut(copy).insert(expected);
        network.update();
        assert_eq!(network.client(0).get(copy), Some(&expected));
    }
    assert!(seen::<Transform>(&mut network, 1, puck).unwrap().translation.x > 1.2);
}

#[test]
fn a_spectator_does_not_get_the_hidden_entity_that_it_looks_from() {
    let mut network = TestNetwork::new(game);
    let client = network.join(link(60, 0.0));
    let spectator = network.client_entity(client).unwrap();
    let rig = network.server().spawn(Transform::from_xyz(900.0, 0.0, 0.0)).id();
    let spy = network
        .server()
        .spawn((Replicated, SentTo::Owner, ViewerFor(spectator), ChildOf(rig)))
        .id();
    let near = network.server().spawn((Replicated, Transform::from_xyz(910.0, 0.0, 0.0))).id();
    let carried = network.server().spawn((Replicated, Transform::default(), ChildOf(rig))).id();
    let far = network.server().spawn((Replicated, Transform::default())).id();
    network.run_for(1.0);
    assert_eq!(
        [spy, near, carried, far].map(|it| network.entity_on(client, it).is_some()),
        [false, true, true, false]
    );
}
