//! Presses and events happen once.

use tickwire_movement::*;

use crate::{rig::*, rink::*};

fn fire_once() -> impl FnMut(usize, &Disc) -> Controls {
    let mut fire = 10;
    move |index, _| Controls {
        fire: if index == 0 { std::mem::take(&mut fire) } else { 0 },
        ..Controls::default()
    }
}

#[test]
fn another_players_shot_is_not_repeated_and_is_reported_once() {
    let mut rig = Rig::new(1);
    rig.join_in(link(40), Disc::at(0.0, 0.0));
    rig.join_in(link(250), Disc::at(5.0, 0.0));
    rig.idle(90);
    let mut input = fire_once();
    for _ in 0..90 {
        rig.run(1, &mut input);
        assert!(rig.players[1].rollback.bodies()[0].state.shots <= 1);
    }
    for player in &rig.players {
        let stages: Vec<_> = player.events.iter().map(|it| it.stage).collect();
        assert_eq!(stages, [EventStage::Predicted, EventStage::Confirmed]);
    }
}

#[test]
fn a_missing_input_repeats_what_is_held_and_a_late_press_happens_once() {
    for presses in 1..4 {
        let mut rig = Rig::new(2);
        let own = rig.join_in(link(60), Disc::default());
        let driving = Controls::toward(1.0, 0.0);
        rig.run(120, |_, _| driving);
        rig.harness.set_conditions(rig.players[0].peer, link(60), link(60).loss(1.0));
        let mut left = presses;
        rig.run(12, |_, _| {
            left -= 1;
            Controls { fire: u8::from(left >= 0), ..driving }
        });
        assert_eq!((rig.state(own).velocity[0], rig.state(own).shots), (TOP_SPEED, 0));
        rig.set_link(0, link(60));
        rig.run(60, |_, _| driving);
        assert_eq!(rig.state(own).shots, presses as u32);
    }
}

#[test]
fn a_silent_player_lets_go_and_its_presses_of_long_ago_do_not_happen() {
    let mut rig = Rig::new(3);
    let own = rig.join_in(link(60), Disc::default());
    rig.run(120, |_, _| Controls::toward(1.0, 0.0));
    rig.harness.set_conditions(rig.players[0].peer, link(60), link(60).loss(1.0));
    rig.run(100, fire_once());
    assert_eq!(rig.state(own).velocity, [0.0; 2]);
    rig.set_link(0, link(60));
    rig.assert_converges();
    assert_eq!(rig.state(own).shots, 0);
}

#[test]
fn an_effect_that_begins_and_ends_inside_a_replay_is_reported_once() {
    let mut rig = Rig::new(4);
    rig.join_in(link(250), Disc::at(0.0, 0.0));
    let ball = rig.spawn(Disc::at(1.5, 0.0));
    rig.idle(90);
    rig.server().get_mut(ball).unwrap().velocity[0] = -8.0;
    rig.idle(90);
    let counts = [EventStage::Predicted, EventStage::Confirmed, EventStage::Cancelled];
    assert_eq!(
        counts.map(|stage| rig.players[0].count_events(Happening::Bumped, stage)),
        [1, 1, 0]
    );
    assert_eq!(rig.stats(0).replays, 1);
}

#[test]
fn a_shot_says_where_its_shooter_saw_a_predicted_target_and_an_interpolated_one() {
    let mut rig = Rig::new(5);
    rig.join_in(link(150), Disc::at(0.0, 0.0));
    let targets = [10.0, 100.0].map(|y| rig.spawn(Disc::at(-10.0, y)));
    for target in targets {
        rig.bodies.set_input(rig.harness.server(), target, Controls::toward(0.5, 0.0)).unwrap();
    }
    rig.idle(120);
    rig.run(1, fire_once());
    let drawn = targets.map(|target| rig.players[0].poses.get(target).unwrap());
    while rig.server_events.is_empty() {
        rig.idle(1);
    }
    let shot = &rig.server_events[0];
    let seen = targets.map(|target| shot.seen(0, rig.harness.server(), target, &()).unwrap());
    assert_eq!(shot.client(0), Some(rig.players[0].id));
    // The predicted one is drawn on its way through the shot's tick.
    assert!(
        seen[0].distance(&drawn[0]) < 5.0 / 60.0 && seen[1].distance(&drawn[1]) < 0.002,
        "{seen:?} {drawn:?}"
    );
    assert!(seen[0].position()[0] > seen[1].position()[0] + 0.5);
}
