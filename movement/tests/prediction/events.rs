//! A step's events, through acknowledgements and replays.

use tickwire_movement::{Controller, EventStage::*};

use crate::{
    cart::{CartEvent::*, *},
    rig::*,
};

const TOOT: Controls = Controls { toot: true, ..FORWARD };

#[test]
fn an_event_is_predicted_at_once_and_later_confirmed() {
    let mut rig = rig(honest(), distant());
    rig.tick(&TOOT);
    let predicted = rig.predictor.poll_event().unwrap();
    assert_eq!((predicted.stage, predicted.event), (Predicted, Toot));

    rig.rest(RATE);
    assert_eq!(rig.events(), [(Confirmed, Toot)]);
    let happened = rig.move_server.poll_event().unwrap();
    assert_eq!(
        (happened.event, happened.number, happened.actor),
        (Toot, predicted.number, rig.pawn)
    );
}

#[test]
fn a_replay_does_not_repeat_an_event_even_if_it_shifts_it() {
    for (lead, shift) in (0..30).flat_map(|lead| [(lead, -0.25), (lead, 0.15)]) {
        let mut rig = rig(honest(), distant());
        (rig.server_world.bell, rig.client_world.bell) = (8.03, 8.03);
        rig.hold(&FORWARD, 64 + lead);
        if (rig.server_state().position[0]..=rig.server_state().position[0] + 0.25).contains(&8.03)
            && shift > 0.0
            || (rig.server_state().position[0] + shift..=rig.server_state().position[0])
                .contains(&8.03)
        {
            continue; // The edit itself would cross the bell.
        }
        rig.move_server.edit(rig.pawn, |cart| cart.position[0] += shift).unwrap();
        rig.hold(&FORWARD, 2 * RATE);
        assert_eq!(rig.events(), [(Predicted, Ding), (Confirmed, Ding)], "{lead} {shift}");
    }
}

#[test]
fn an_event_that_happens_only_inside_a_replay_is_reported_once() {
    let mut rig = rig(honest(), distant());
    (rig.server_world.bell, rig.client_world.bell) = (100.03, 100.03);
    rig.hold(&FORWARD, RATE);
    rig.move_server.edit(rig.pawn, |cart| cart.position[0] = 99.6).unwrap();
    while rig.corrections() == 0 {
        rig.tick(&FORWARD);
    }
    assert!(rig.predicted().position[0] > 100.3);
    rig.move_server.edit(rig.pawn, |cart| cart.boost = 1).unwrap();
    rig.hold(&FORWARD, RATE);
    assert_eq!(rig.events(), [(Predicted, Ding), (Confirmed, Ding)]);
}

#[test]
fn an_event_that_the_server_does_not_have_is_cancelled() {
    let mut unheard = rig(honest(), distant());
    unheard.client_world.bell = 2.0;
    unheard.hold(&FORWARD, 2 * RATE);
    assert_eq!(unheard.events(), [(Predicted, Ding), (Cancelled, Ding)]);

    let mut too_late = rig(honest(), distant());
    too_late.hold(&FORWARD, RATE);
    too_late.move_server.edit(too_late.pawn, |cart| cart.position[1] = 100.0).unwrap();
    too_late.link(distant(), cut());
    too_late.tick(&TOOT);
    too_late.hold(&FORWARD, RATE);
    too_late.link(distant(), distant());
    too_late.hold(&FORWARD, RATE);
    assert_eq!(too_late.events(), [(Predicted, Toot), (Cancelled, Toot)]);
    assert!(too_late.move_server.poll_event().is_none());
}

#[test]
fn every_event_is_settled_once_however_many_corrections_come() {
    let (mut rig, mut random) = (rig(honest(), jittery().loss(0.1)), fastrand::Rng::with_seed(3));
    for _ in 0..20 * RATE {
        if random.u8(..20) == 0 {
            rig.move_server.edit(rig.pawn, |cart| cart.position[0] += 0.5).unwrap();
        }
        rig.tick(&Controls { toot: random.u8(..5) == 0, ..FORWARD });
    }
    rig.assert_converges();
    let (events, on_server) =
        (rig.events(), std::iter::from_fn(|| rig.move_server.poll_event()).count());
    let count = |stage| events.iter().filter(|(own, _)| *own == stage).count();
    assert!(on_server > 200);
    assert_eq!([Predicted, Confirmed, Cancelled].map(count), [on_server, on_server, 0]);
}

#[test]
fn another_event_in_the_same_move_cancels_the_predicted_one_and_is_reported() {
    for (predicted, real) in [(Toot, Echo(1)), (Echo(2), Echo(1))] {
        for is_corrected in [false, true] {
            let mut rig = rig(honest(), distant());
            (rig.server_world.echoes, rig.client_world.echoes) =
                (1, if predicted == Toot { 0 } else { 2 });
            rig.server_world.creep = if is_corrected { 0.001 } else { 0.0 };
            rig.tick(&TOOT);
            rig.hold(&FORWARD, RATE);
            let events = rig.events();
            let stages = |of| events.iter().filter(move |(_, event)| *event == of).map(|it| it.0);
            assert!(stages(predicted).eq([Predicted, Cancelled]), "{events:?}");
            assert!(stages(real).eq([Predicted, Confirmed]), "{events:?}");
        }
    }
}

#[test]
fn an_event_that_only_the_server_has_is_reported() {
    let mut rig = rig(honest(), distant());
    rig.server_world.bell = 2.0;
    rig.hold(&FORWARD, 2 * RATE);
    assert_eq!(rig.events(), [(Predicted, Ding), (Confirmed, Ding)]);
}

#[test]
fn when_control_ends_exactly_the_events_that_happened_are_confirmed() {
    for (delay, is_despawned) in (0..12).flat_map(|delay| [(delay, false), (delay, true)]) {
        let mut rig = rig(honest(), distant());
        rig.hold(&TOOT, 30 + delay);
        let server = rig.harness.server_mut();
        if is_despawned {
            server.despawn(rig.pawn).unwrap();
        } else {
            rig.move_server.set_controller(server, rig.pawn, Controller::Nobody).unwrap();
        }
        rig.hold(&TOOT, RATE);
        let confirmed = rig.events().iter().filter(|(stage, _)| *stage == Confirmed).count();
        assert_eq!(confirmed, std::iter::from_fn(|| rig.move_server.poll_event()).count());
    }
}

#[test]
fn hundreds_of_events_in_one_move_are_all_confirmed() {
    let mut rig = rig(honest(), distant());
    (rig.server_world.horns, rig.client_world.horns) = (600, 600);
    rig.tick(&TOOT);
    rig.rest(RATE);
    assert_eq!(rig.events()[600..], [(Confirmed, Toot); 600]);
}

#[test]
fn a_game_that_takes_events_too_seldom_is_told_and_one_that_never_does_is_not() {
    for takes_events in [false, true] {
        let mut rig = rig(honest(), distant());
        rig.server_world.horns = 40_000;
        rig.bot(CartState::default(), TOOT);
        rig.rest(1);
        if takes_events {
            rig.move_server.poll_event().unwrap();
        }
        let result = rig.move_server.update(rig.now(), rig.harness.server_mut(), &rig.server_world);
        assert_eq!(result.is_err(), takes_events);
    }
}
