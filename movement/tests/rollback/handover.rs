//! What happens to a body just as the client begins or ceases to predict it.

use tickwire_movement::{rollback::*, *};
use tickwire_replication::*;

use crate::{rig::*, rink::*};

#[test]
fn a_teleport_is_one_jump_however_it_falls_against_a_change_of_the_set() {
    for offset in 0..40 {
        for (is_leaving, is_predicted) in [(true, true), (true, false), (false, false)] {
            let mut rig = Rig::new(offset);
            let (index, disc) = (rig.join(link(100)), rig.spawn(Disc::at(3.0, 0.0)));
            is_leaving.then(|| rig.possess(index, disc));
            rig.idle(60);
            for tick in 0..90 {
                if tick == 20 && !is_predicted {
                    rig.server().get_mut(disc).unwrap().position[0] = 0.0;
                    rig.server().teleport(disc).unwrap();
                }
                // A press that the server drops with the seat was rightly drawn, and then taken back.
                if tick == offset + if is_predicted { 32 } else { 0 } {
                    let id = rig.players[0].id;
                    if is_leaving {
                        rig.bodies.release(rig.harness.server_mut(), id).unwrap()
                    } else {
                        rig.possess(0, disc)
                    }
                }
                let mut recall = tick == 20 && is_predicted;
                rig.run(1, |_, _| Controls {
                    recall: std::mem::take(&mut recall),
                    ..Controls::default()
                });
            }
            let mut path = rig.players[0].path(disc);
            path.dedup();
            assert_eq!(path, [[3.0, 0.0, 0.0], [0.0; 3]], "{offset}, {is_leaving}, {is_predicted}");
        }
    }
}

#[test]
fn an_event_that_does_happen_is_confirmed_though_its_body_is_no_longer_predicted() {
    let mut predicted = 0;
    for release_at in 0..30 {
        let mut rig = Rig::new(1);
        rig.join_in(link(200), Disc::at(0.0, -5.0));
        let striker = rig.spawn(Disc::at(-6.0, 0.0));
        rig.spawn(Disc::default());
        rig.idle(90);
        rig.bodies.set_input(rig.harness.server(), striker, Controls::toward(1.0, 0.0)).unwrap();
        rig.idle(20 + release_at);
        let id = rig.players[0].id;
        rig.bodies.release(rig.harness.server_mut(), id).unwrap();
        rig.idle(120);
        let count = |stage| rig.players[0].count_events(Happening::Bumped, stage);
        assert_eq!(
            (count(EventStage::Predicted), count(EventStage::Cancelled)),
            (count(EventStage::Confirmed), 0)
        );
        predicted += count(EventStage::Predicted);
    }
    assert!(predicted >= 30);
}

#[test]
fn a_turret_is_drawn_between_ticks_whether_its_body_is_predicted_or_not() {
    let mut rig = Rig::new(1);
    let (gunner, car) = (rig.join(link(100)), rig.spawn(Disc::default()));
    rig.join(link(100));
    rig.possess(gunner, Seat::new(car, 1));
    let turning = |_, _: &Disc| Controls::toward(1.0, 0.0);
    rig.run(90, turning);
    let mut turrets = [Vec::new(), Vec::new()];
    for _ in 0..20 {
        rig.bodies.update(rig.harness.now(), rig.harness.server_mut(), &()).unwrap();
        rig.harness.tick_with_frames(240.0, |peer, client, now| {
            let index = usize::from(peer != rig.players[0].peer);
            let Player { rollback, poses, .. } = &mut rig.players[index];
            rollback.update(now, client, &(), |own| turning(0, own)).unwrap();
            poses.update(now, client, &()).unwrap();
            turrets[index]
                .push(rollback.sample(client, &poses.iter().next().unwrap()).unwrap().turret);
        });
    }
    for angles in turrets {
        assert!(
            angles.windows(2).all(|pair| (0.002..0.006).contains(&(pair[1] - pair[0]))),
            "{angles:?}"
        );
    }
}

#[test]
fn what_a_newcomer_forgets_is_an_error_that_names_the_call() {
    let protocol = Protocol::builder().actor::<Disc>().build().unwrap();
    let error = RollbackServer::new(&Rollback::new(Rink), &protocol).unwrap_err();
    assert!(error.to_string().contains("Rollback::register"));

    let mut rig = Rig::new(1);
    let (index, plain) = (rig.join(link(0)), rig.server().spawn(Disc::default()).unwrap());
    let Player { id, peer, .. } = rig.players[index];
    let error = rig.bodies.possess(rig.harness.server_mut(), id, plain).unwrap_err();
    assert!(error.to_string().contains("RollbackServer::spawn"));
    let error =
        Poses::<Placement>::new().update(Time::ZERO, rig.harness.client(peer), &()).unwrap_err();
    assert!(error.to_string().contains("Poses::<Car>"));
}
