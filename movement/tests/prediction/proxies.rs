//! Other players, as a client shows them and shoots at them.

use tickwire_movement::{character::Mode, collision::*, *};
use tickwire_replication::{harness::*, *};

use crate::{cart::*, character::*, rig::*};

fn simulating(actor: Actor<Placement>) -> Proxy {
    Proxy::new(actor).mode(ProxyMode::Simulate)
}

fn along(x: f64) -> Placement {
    Placement::at(Pose::at([x, 0.0, 0.0]))
}

#[test]
fn a_simulating_proxy_runs_on_from_its_last_update_though_the_original_has_stopped() {
    let mut rig = rig(honest(), Conditions::new());
    let actor = rig.harness.server_mut().spawn(along(0.0).moving([100.0, 0.0])).unwrap();
    rig.rest(1);
    rig.link(cut(), cut());
    rig.harness.server_mut().set(actor, &along(0.0)).unwrap();
    let mut proxy = simulating(actor);
    for (ticks, expected) in [(29, 50.0), (30, 100.0), (60, 100.0)] {
        rig.rest(ticks);
        let x = rig.show(rig.peer, &mut proxy).pose.position()[0];
        assert!((x - expected).abs() < 0.5, "{x}");
    }
}

#[test]
fn a_simulating_proxy_is_ahead_of_an_interpolating_one_and_both_are_steady() {
    let mut rig = rig(honest(), jittery().loss(0.05));
    let bot = rig.bot(CartState::default(), FORWARD);
    rig.rest(3 * RATE);
    let mut proxies = [Proxy::new(bot), simulating(bot)];
    let mut last = proxies.each_mut().map(|proxy| rig.show(rig.peer, proxy).drawn.position()[0]);
    for _ in 0..3 * RATE {
        rig.rest(1);
        let drawn = proxies.each_mut().map(|proxy| rig.show(rig.peer, proxy).drawn.position()[0]);
        assert!(drawn[1] > drawn[0] + 0.1);
        assert!(
            [0, 1].iter().all(|&at| (drawn[at] - last[at] - 0.1).abs() < 0.03),
            "{last:?} {drawn:?}"
        );
        last = drawn;
    }
}

#[test]
fn an_update_moves_the_collision_pose_at_once_and_the_drawn_pose_unless_by_teleport() {
    for is_teleport in [false, true] {
        let mut rig = rig(honest(), Conditions::new());
        let actor = rig.harness.server_mut().spawn(along(0.0)).unwrap();
        let mut proxy = simulating(actor);
        rig.rest(30);
        rig.show(rig.peer, &mut proxy);
        rig.harness.server_mut().set(actor, &along(1.0)).unwrap();
        if is_teleport {
            rig.harness.server_mut().teleport(actor).unwrap();
        }
        rig.rest(1);
        let Shown { pose, drawn, .. } = rig.show(rig.peer, &mut proxy);
        assert_eq!([pose.position()[0], drawn.position()[0]], [1.0, f64::from(is_teleport)]);
        rig.rest(12);
        assert!(rig.show(rig.peer, &mut proxy).drawn.distance(&pose) < 0.01);
    }
}

#[test]
fn a_simulating_proxy_with_a_capsule_slides_along_walls() {
    let mut rig = walker([-30.0, 0.0, 0.0], Conditions::new());
    let toward_wall = Placement::at(Pose::at([0.0, 0.0, -23.0])).moving([2.0, 0.0, -6.0]);
    let actor = rig.harness.server_mut().spawn(toward_wall).unwrap();
    rig.rest(2 * RATE);
    let capsule = Capsule { ends: [[0.0, 0.5, 0.0], [0.0, 1.5, 0.0]], radius: 0.4 };
    let client = rig.harness.client(rig.peer);
    let shown =
        simulating(actor).collide(capsule).update(rig.now(), client, &rig.server_world).unwrap();
    assert!(shown.unwrap().pose.distance(&Pose::at([2.0, 0.0, -24.5])) < 0.01, "{shown:?}");
}

#[test]
fn stepping_on_and_off_a_platform_is_drawn_without_a_jump() {
    for (mode, is_world_ahead) in [ProxyMode::Interpolate, ProxyMode::Simulate]
        .into_iter()
        .flat_map(|it| [(it, false), (it, true)])
    {
        let mut rig = walker([12.0, 0.0, -3.0], distant());
        let observer = rig.observer(jittery().loss(0.2).bursts(4.0));
        let mut proxy = Proxy::new(rig.placement()).mode(mode);
        let (mut last, mut changes) = (None::<Shown>, 0);
        for tick in 0..40 * RATE {
            rig.tick(
                &CharacterInput::new().with_stick(if tick / 40 % 2 == 0 { 1.0 } else { -1.0 }, 0.0),
            );
            for quarter in 0..4 {
                let (client, now) = (rig.harness.client(observer), rig.now() + millis(4 * quarter));
                let moment =
                    client.render_time(now).unwrap().offset(12.0 * f64::from(is_world_ahead));
                let shown =
                    proxy.update_at(now, client, &rig.server_world, moment).unwrap().unwrap();
                let last = last.replace(shown).unwrap_or(shown);
                changes += u32::from(last.placement.base() != shown.placement.base());
                let step = last.drawn.distance(&shown.drawn);
                assert!(step < 0.35, "{step} m at tick {tick}, {mode:?}, {is_world_ahead}");
            }
        }
        assert!(changes > 20, "{changes}");
    }
}

#[test]
fn only_simulated_proxies_get_the_base_mode_crouch_and_clip_and_a_replay_no_clip() {
    let mut rig = roller(Conditions::new());
    let [observer, replay] = [(); 2].map(|()| rig.observer(Conditions::new()));
    let recorder = rig.harness.client_id(replay).unwrap();
    rig.harness.server_mut().set_replay(recorder, true).unwrap();
    let character = rig.movement.simulation().clone();
    rig.move_server.edit(rig.pawn, |state| character.teleport(state, [20.0, 0.3, 0.0])).unwrap();
    let crouch = CharacterInput::new().with_crouch(true);
    rig.hold(&crouch, RATE);
    rig.hold(&crouch.with_clip(Some(ROLL)), 10);

    let seen = [rig.peer, observer, replay].map(|peer| {
        let client = rig.harness.client(peer);
        let posture: Posture = client.get(client.subobject::<Posture>(rig.pawn).unwrap()).unwrap();
        let placement: Placement = client.get(rig.placement()).unwrap();
        let base = placement.local().map(|_| placement.base());
        (base, posture.is_crouched(), posture.clip().is_some(), posture.mode())
    });
    assert!(matches!(seen[0], (None, false, false, _)));
    assert_eq!(seen[1], (Some(Base::Body(CAROUSEL)), true, true, Mode::Walking));
    assert_eq!(seen[2], (Some(Base::Body(CAROUSEL)), true, false, Mode::Walking));
}

#[test]
fn a_shot_in_a_move_hits_what_the_client_drew_under_its_crosshair() {
    for link in [distant(), jittery().loss(0.05)] {
        let mut rig = rig(honest(), link);
        let target = rig.bot(CartState::default(), FORWARD);
        let bot = rig.move_server.states().map(|(actor, _)| actor).max().unwrap();
        rig.rest(2 * RATE);
        let (mut proxy, mut aimed) = (Proxy::new(target), std::collections::VecDeque::new());
        let (mut hits, mut hits_without_rewind, mut worst) = (0, 0, 0.0f64);
        for tick in 0..21 * RATE {
            let throttle = if tick / 50 % 2 == 0 { -1.0 } else { 1.0 };
            rig.move_server.set_input(bot, Controls { throttle, hop: true, toot: false }).unwrap();
            let (drawn, fires) =
                (rig.show(rig.peer, &mut proxy).drawn, tick % 12 == 0 && tick < 20 * RATE);
            aimed.extend(fires.then_some(drawn));
            rig.tick(&Controls { toot: fires, ..FORWARD });

            while let Some(shot) = rig.move_server.poll_event() {
                let (server, frame) = (rig.harness.server(), shot.frame.unwrap());
                let seen = rewind_pose(server, rig.client, target, frame, &(), shot.tick).unwrap();
                let aim = aimed.pop_front().unwrap();
                worst = worst.max(seen.unwrap().distance(&aim));
                hits += u32::from(seen.unwrap().distance(&aim) < 0.05);
                hits_without_rewind +=
                    u32::from(rig.move_server.pose(bot).unwrap().distance(&aim) < 0.3);
            }
        }
        println!("{hits} hits, {worst:.4} m off at most; {hits_without_rewind} without rewind");
        assert!(hits == 100 && hits_without_rewind < 20);
    }
}
