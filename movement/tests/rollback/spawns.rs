//! What a step spawns is drawn at once, and then matched or cancelled.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use tickwire_movement::*;

use crate::{rig::*, rink::*};

#[test]
fn a_dart_is_drawn_from_the_frame_of_the_press_to_its_end_without_a_jump_or_a_double() {
    // The short one dies before it is confirmed. The other player's turns cause replays all the while.
    for (life, send_rate) in [(2, 60), (2, 10), (60, 60), (60, 10)] {
        let mut rig = Rig::new(1);
        let discs = [0.0, 8.0].map(|x| rig.join_in(link(200), Disc::at(x, 0.0)).id());
        let id = rig.players[0].id;
        rig.server().set_send_rate(id, send_rate).unwrap();
        rig.idle(360);
        rig.forget();
        let (mut fire, mut turn) = (life, 0.25);
        rig.run(150, |index, _| match index {
            0 => Controls { fire: std::mem::take(&mut fire), ..Controls::default() },
            _ => {
                turn = -turn;
                Controls::toward(turn, 0.0)
            }
        });
        let player = &rig.players[0];
        let [predicted, confirmed] = player.spawns[..] else { panic!("{:?}", player.spawns) };
        assert_eq!(
            (confirmed.key, confirmed.stage, predicted.key.cause()),
            (predicted.key, EventStage::Confirmed, discs[0])
        );
        let darts: Vec<_> = player.frames.iter().map(|frame| frame.len() - discs.len()).collect();
        assert_eq!(
            darts,
            Vec::from_iter((0..150).map(|frame| usize::from(frame <= life))),
            "{life} at {send_rate}"
        );
        let (least, most) = steps_of(&player.path(predicted.key)[1..], 1);
        assert!(least > 0.32 && most < 0.35 && rig.stats(0).replays > 10, "{least} to {most}");
    }
}

#[test]
fn a_dart_that_the_server_does_not_fire_is_cancelled_and_goes() {
    let mut rig = Rig::new(2);
    let own = rig.join_in(link(200), Disc::default());
    rig.idle(120);
    rig.server().get_mut(own).unwrap().is_jammed = true;
    let mut fire = 100;
    rig.run(40, |_, _| Controls { fire: std::mem::take(&mut fire), ..Controls::default() });
    let player = &rig.players[0];
    assert_eq!(
        Vec::from_iter(player.spawns.iter().map(|it| it.stage)),
        [EventStage::Predicted, EventStage::Cancelled]
    );
    assert!(!player.path(player.spawns[0].key).is_empty() && player.poses.iter().count() == 1);
}

#[test]
fn another_players_dart_is_drawn_once_though_it_arrives_with_the_input_that_caused_it() {
    let mut rig = Rig::new(3);
    [0.0, 8.0].into_iter().for_each(|x| _ = rig.join_in(link(100), Disc::at(x, 0.0)));
    rig.idle(120);
    rig.forget();
    // It flies out of the watcher's range, and so is predicted first and interpolated later.
    let mut fire = 200;
    rig.run(300, |index, _| Controls {
        fire: if index == 0 { std::mem::take(&mut fire) } else { 0 },
        ..Controls::default()
    });
    let watcher = &rig.players[1];
    let darts: Vec<_> =
        watcher.frames.iter().filter(|frame| frame.len() > 2).map(|frame| frame[2]).collect();
    assert!(watcher.spawns.is_empty() && watcher.frames.iter().all(|frame| frame.len() <= 3));
    assert!(
        darts[0].is_predicted
            && !darts[darts.len() - 1].is_predicted
            && darts.iter().all(|it| it.key == darts[0].key)
    );
    let (least, most) = steps_of(&watcher.path(darts[0].key), 1);
    assert!(least > 0.2 && most < 0.35, "{least} to {most}");
}

#[test]
fn of_ten_thousand_spawns_on_bad_links_each_is_matched_or_cancelled_exactly_once() {
    let (mut confirmed, mut cancelled) = (0, 0);
    for seed in 0.. {
        let (mut rig, mut random) = (Rig::new(seed), Rng::with_seed(seed));
        let conditions =
            link(random.u64(20..300)).jitter(ms(random.u64(..40))).loss(0.25 * random.f64());
        let discs =
            [0.0, 4.0].map(|x| rig.join_in(conditions.clone().duplication(0.1), Disc::at(x, 0.0)));
        let mut actors = BTreeSet::new();
        for tick in 0..900 {
            if tick % 30 == 0 {
                rig.server().get_mut(discs[random.usize(..2)]).unwrap().is_jammed =
                    random.u8(..4) == 0;
                rig.set_link(
                    0,
                    if random.u8(..12) == 0 { link(50).loss(1.0) } else { conditions.clone() },
                );
            }
            rig.run(1, |_, _| Controls {
                fire: if random.u8(..3) == 0 { random.u8(1..12) } else { 0 },
                ..Controls::default()
            });
            actors.extend(rig.bodies.bodies().map(|body| body.id()));
        }
        rig.set_link(0, conditions);
        for _ in 0..120 {
            rig.idle(1);
            actors.extend(rig.bodies.bodies().map(|body| body.id()));
        }
        rig.assert_converges();

        for player in &rig.players {
            let (mut stages, mut matched) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::new());
            for spawn in &player.spawns {
                stages.entry(spawn.key).or_default().push(spawn.stage);
                assert_eq!(spawn.actor.is_some(), spawn.stage == EventStage::Confirmed);
                assert!(
                    spawn.actor.is_none_or(|actor| actors.contains(&actor)
                        && matched.insert(actor, spawn.key).is_none())
                );
            }
            for stages in stages.values() {
                assert!(
                    matches!(
                        stages[..],
                        [EventStage::Predicted, EventStage::Confirmed | EventStage::Cancelled]
                    ),
                    "{stages:?}"
                );
            }
            (confirmed, cancelled) =
                (confirmed + matched.len(), cancelled + stages.len() - matched.len());
            for frame in &player.frames {
                let spawn_of = |drawn: &Drawn| {
                    drawn
                        .actor
                        .and_then(|actor| matched.get(&actor))
                        .map_or(drawn.key, |&key| key.into())
                };
                assert_eq!(
                    BTreeSet::from_iter(frame.iter().map(spawn_of)).len(),
                    frame.len(),
                    "seed {seed} draws one twice"
                );
            }
        }
        if confirmed + cancelled >= 10_000 {
            break;
        }
    }
    println!("{confirmed} confirmed, {cancelled} cancelled");
    assert!(confirmed > 7000 && cancelled > 300);
}
