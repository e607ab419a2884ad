//! Which bodies a client predicts.

use tickwire_movement::rollback::*;
use tickwire_replication::*;

use crate::{rig::*, rink::*};

#[test]
fn the_set_follows_what_is_near_and_a_body_is_blended_as_it_changes_sides() {
    let mut rig = Rig::new(1);
    let own = rig.join_in(link(100), Disc::default());
    let passer = rig.spawn(Disc::at(-70.0, 3.0));
    rig.bodies.set_input(rig.harness.server(), passer, Controls::toward(1.0, 0.0)).unwrap();
    rig.idle(90);
    rig.forget();
    rig.idle(720);
    let player = &rig.players[0];
    let mut sides: Vec<_> = player.frames.iter().map(|frame| frame[1].is_predicted).collect();
    sides.dedup();
    let (least, most) = steps_of(&player.path(passer), 0);
    assert!(
        sides == [false, true, false] && least > 0.11 && most < 0.22,
        "{sides:?}, {least} to {most}"
    );
    assert_eq!(
        (rig.bodies.predicted_by(player.id), rig.stats(0).corrections),
        (&[own.id()][..], 0)
    );
}

#[test]
fn the_nearest_are_predicted_up_to_the_limit_and_the_rest_are_not_stepped() {
    let mut rig = Rig::with(Rollback::new(Rink).max_bodies(4), 2);
    let others: Vec<_> =
        (1..200).rev().map(|index| rig.spawn(Disc::at(0.0, 1.5 * f64::from(index))).id()).collect();
    let own = rig.join_in(link(100), Disc::default());
    rig.assert_converges();
    assert_eq!(
        rig.bodies.predicted_by(rig.players[0].id),
        [own.id(), others[198], others[197], others[196]]
    );
    assert_eq!(
        (rig.players[0].rollback.bodies().len(), rig.players[0].poses.iter().count()),
        (4, 200)
    );
}

#[test]
fn a_predicted_body_that_leans_on_one_beyond_the_range_causes_no_stream_of_replays() {
    let replays = [3.0, 0.0].map(|touch_distance| {
        let mut rig =
            Rig::with(Rollback::new(Rink).predict_within(10.0).touch_distance(touch_distance), 3);
        rig.join_in(link(100), Disc::default());
        for (x, push) in [(9.7, 0.125), (10.7, -0.125)] {
            let leaning = rig.spawn(Disc::at(x, 0.0));
            rig.bodies
                .set_input(rig.harness.server(), leaning, Controls::toward(push, 0.0))
                .unwrap();
        }
        rig.idle(300);
        assert_eq!(rig.stats(0).corrections, 0);
        rig.stats(0).replays
    });
    assert!(replays[0] <= 1 && replays[1] > 100, "{replays:?}");
}

#[test]
fn a_body_that_is_hidden_from_a_client_is_not_predicted_or_named() {
    let packets = [[5.0, 1.0], [200.0, -1.0]].map(|[y, push]| {
        let mut rig = Rig::new(4);
        rig.join_in(link(100), Disc::default());
        let (spy, Player { id, peer, .. }) = (rig.spawn(Disc::at(0.0, y)), &rig.players[0]);
        let (id, peer) = (*id, *peer);
        rig.server().set_hidden_from(spy, id, true).unwrap();
        rig.bodies.set_input(rig.harness.server(), spy, Controls::toward(push, 0.0)).unwrap();
        let tick = |_| {
            rig.idle(1);
            rig.harness.sent_to(peer).flatten().copied().collect::<Vec<_>>()
        };
        Vec::from_iter((0..60).map(tick))
    });
    assert_eq!(packets[0], packets[1]);
}

#[test]
fn a_predicted_body_is_exact_whatever_its_update_rate_and_its_full_detail_distance() {
    let mut rig = Rig::new(5);
    rig.server()
        .set_defaults::<Disc>(ActorConfig::new().update_rate(3.0).full_detail_distance(0.5))
        .unwrap();
    let own = rig.join_in(link(100), Disc::default());
    let (other, id) = (rig.spawn(Disc::at(-12.003, 3.0)), rig.players[0].id);
    rig.server().set_viewers(id, &[Viewer::following(own)]).unwrap();
    rig.bodies.set_input(rig.harness.server(), other, Controls::toward(0.375, 0.0)).unwrap();
    rig.idle(300);
    assert!(
        rig.stats(0).replays == 0
            && rig.stats(0).ticks_ahead < 12
            && rig.players[0].rollback.bodies().len() == 2
    );
}
