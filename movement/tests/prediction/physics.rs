//! Rigid bodies, ragdolls and attachment.

use std::f64::consts::FRAC_PI_2;

use tickwire_movement::*;
use tickwire_replication::{harness::*, *};

use crate::{cart::*, character::*, rig::*};

const UP: [f64; 3] = [0.0, 1.0, 0.0];

#[test]
fn a_rigid_body_spins_on_between_updates_and_costs_nothing_asleep() {
    let mut rig = rig(honest(), Conditions::new());
    let spinning = Placement::body(Pose::IDENTITY, [1.0, 0.0, 0.0], [0.0, 2.0, 0.0]);
    let body = rig.harness.server_mut().spawn(spinning).unwrap();
    let mut proxy = Proxy::new(body).mode(ProxyMode::Simulate);
    rig.rest(30);
    let shown = rig.show(rig.peer, &mut proxy);
    assert!(shown.placement.is_physics() && (shown.pose.rotation()[1] - 0.5f64.sin()).abs() < 0.02);

    rig.harness.server_mut().set(body, &spinning.asleep()).unwrap();
    rig.rest(RATE);
    let updates = |rig: &Rig<Cart>| rig.harness.server().traffic(rig.client).unwrap().updates;
    let before = updates(&rig);
    for _ in 0..RATE {
        rig.harness.server_mut().set(body, &spinning.asleep()).unwrap();
        rig.rest(1);
        let shown = rig.show(rig.peer, &mut proxy);
        assert!(shown.placement.is_asleep() && shown.pose == Pose::IDENTITY);
    }
    assert_eq!(updates(&rig), before);
}

/// Has the player go ragdoll, with its body flying off along x.
fn fling(rig: &mut Rig<Character>, ticks: u64, mut each: impl FnMut(&mut Rig<Character>, Pose)) {
    rig.move_server.ragdoll(rig.harness.server_mut(), rig.pawn).unwrap();
    for tick in 0..ticks {
        let (pose, actor) = (Pose::at([-300.0 + tick as f64 / 10.0, 1.0, 0.0]), rig.placement());
        rig.harness.server_mut().set(actor, &Placement::body(pose, [6.0, 0.0], [0.0; 3])).unwrap();
        rig.tick(&CharacterInput::new().with_stick(1.0, 0.0));
        each(rig, pose);
    }
}

#[test]
fn a_ragdoll_makes_no_moves_is_sent_to_its_owner_and_gets_up_again() {
    let mut rig = walker([-300.0, 0.0, 0.0], distant());
    let (mut proxy, mut shown) = (Proxy::new(rig.placement()), 0);
    fling(&mut rig, RATE, |rig, body| {
        if let Some(seen) = proxy.update(rig.now(), rig.harness.client(rig.peer), &()).unwrap() {
            assert!(seen.placement.is_physics() && seen.drawn.distance(&body) < 2.0, "{seen:?}");
            shown += 1;
        }
    });
    assert!(shown > 45 && rig.predictor.is_ragdoll() && rig.predictor.state().is_none());
    let before = (rig.move_bits(), rig.server_stats().moves);
    fling(&mut rig, RATE, |_, _| {});
    assert_eq!((rig.move_bits(), rig.server_stats().moves), before);

    let (character, server) = (rig.movement.simulation().clone(), rig.harness.server_mut());
    let stand = |state: &mut _| character.get_up(state, [-294.0, 0.0, 0.0]);
    rig.move_server.get_up(server, rig.pawn, stand).unwrap();
    rig.hold(&CharacterInput::new().with_stick(1.0, 0.0), RATE);
    rig.assert_converges();
    let [x, _, z] = rig.predictor.pose().unwrap().position();
    assert!(x == -294.0 && z < -3.0 && rig.corrections() == 0);
}

#[test]
fn a_ragdolls_camera_drives_relevancy_within_its_reach() {
    let mut rig = walker([-300.0, 0.0, 0.0], distant());
    let [near, far] = [-294.0 + 157.0, 100.0]
        .map(|x| rig.harness.server_mut().spawn(Placement::at(Pose::at([x, 1.0, 0.0]))).unwrap());
    rig.harness.server_mut().set_viewers(rig.client, &[Viewer::at([-300.0, 0.0, 0.0])]).unwrap();
    let mut watch = |camera: f64| {
        rig.predictor.set_camera([camera, 1.0, 0.0], [1.0, 0.0, 0.0]).unwrap();
        fling(&mut rig, RATE, |rig, _| {
            let viewers = rig.move_server.camera(rig.pawn, [-294.0, 1.0, 0.0]);
            if let Some(viewer) = viewers {
                rig.harness.server_mut().set_viewers(rig.client, &[viewer]).unwrap();
            }
        });
        [near, far].map(|actor| rig.harness.client(rig.peer).contains(actor))
    };
    assert_eq!(watch(-296.0), [false, false]);
    assert_eq!(watch(-286.0), [true, false]);
    assert_eq!(watch(100.0), [true, false]);
}

#[test]
fn an_attached_actor_is_sent_once_and_follows_its_parent_until_it_becomes_a_body() {
    let mut rig = rig(honest(), distant());
    let bearer = rig.bot(CartState::default(), FORWARD);
    let parent = rig.move_server.states().map(|(actor, _)| actor).max().unwrap();
    let grip = Pose::at([0.5, 1.0, 0.0]).turned(UP, FRAC_PI_2);
    let sword = rig.harness.server_mut().spawn(Placement::default()).unwrap();
    let mut proxies = [bearer, sword].map(Proxy::new);
    let mut changes = 0;
    for tick in 0..2 * RATE {
        let held = rig.move_server.pose(parent).unwrap_or_default();
        rig.harness
            .server_mut()
            .set(sword, &Placement::on(Base::Actor(parent), held, grip))
            .unwrap();
        rig.rest(1);
        while let Some(event) = rig.harness.client_mut(rig.peer).poll_event() {
            changes +=
                u32::from(matches!(event, ClientEvent::Changed { id, .. } if id == sword.id()));
        }
        if tick > RATE {
            let [bearer, sword] = proxies.each_mut().map(|proxy| rig.show(rig.peer, proxy).drawn);
            assert!(bearer.position()[0] > 3.0 && sword.distance(&bearer.compose(&grip)) < 1e-6);
        }
    }
    assert_eq!(changes, 0);

    let dropped = rig.move_server.pose(parent).unwrap().compose(&grip);
    rig.harness.server_mut().set(sword, &Placement::body(dropped, [0.0; 3], [0.0; 3])).unwrap();
    rig.rest(RATE);
    let shown = rig.show(rig.peer, &mut proxies[1]);
    assert!(shown.placement.base() == Base::World && shown.drawn.distance(&dropped) < 0.01);
}

#[test]
fn actors_that_are_attached_in_a_loop_are_nowhere() {
    let mut rig = rig(honest(), Conditions::new());
    let actor = rig.harness.server_mut().spawn(Placement::default()).unwrap();
    let looped = Placement::on(Base::Actor(actor.id()), Pose::IDENTITY, Pose::IDENTITY);
    rig.harness.server_mut().set(actor, &looped).unwrap();
    rig.rest(10);
    assert_eq!(Proxy::new(actor).update(rig.now(), rig.harness.client(rig.peer), &()), Ok(None));
}
