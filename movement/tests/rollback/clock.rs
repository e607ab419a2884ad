//! How far ahead a client runs.

use tickwire_movement::rollback::*;

use crate::{rig::*, rink::*};

fn wiggle(tick: &mut u64) -> Controls {
    *tick += 1;
    Controls::toward(if *tick % 14 < 7 { 1.0 } else { -1.0 }, 0.0)
}

fn guessed(rig: &Rig) -> u64 {
    rig.bodies.stats(rig.players[0].id).unwrap().guessed
}

#[test]
fn a_client_runs_a_round_trip_and_a_small_margin_ahead() {
    for (round_trip, ticks) in [(0, 0), (100, 6), (200, 12)] {
        let mut rig = Rig::new(1);
        rig.join_in(link(round_trip), Disc::default());
        rig.idle(300);
        let RollbackStats { ticks_ahead, input_delay, .. } = rig.stats(0);
        assert!(
            (ticks + 2..=ticks + 5).contains(&ticks_ahead) && input_delay.is_zero(),
            "{:?}",
            rig.stats(0)
        );
        assert_eq!(guessed(&rig), 0);
    }
}

#[test]
fn the_delay_that_a_stall_or_a_slow_spell_adds_goes_away_again() {
    for (spell, ticks) in [(link(100).loss(1.0), 30), (link(100).loss(1.0), 200), (link(450), 240)]
    {
        let (mut rig, mut tick) = (Rig::new(2), 0);
        rig.join_in(link(100), Disc::default());
        rig.run(240, |_, _| wiggle(&mut tick));
        let before = rig.stats(0).ticks_ahead;
        rig.set_link(0, spell);
        rig.run(ticks, |_, _| wiggle(&mut tick));
        assert!(rig.stats(0).ticks_ahead > before + 5 && rig.stats(0).ticks_ahead <= 60);

        rig.set_link(0, link(100));
        rig.run(480, |_, _| wiggle(&mut tick));
        let (after, missed) = (rig.stats(0), guessed(&rig));
        assert!(
            after.ticks_ahead <= before + 1 && after.input_delay.is_zero(),
            "{after:?} after {before}"
        );
        rig.run(240, |_, _| wiggle(&mut tick));
        assert_eq!((rig.stats(0).replays, guessed(&rig)), (after.replays, missed));
    }
}

#[test]
fn a_link_that_gets_slower_has_inputs_on_time_again_within_two_seconds() {
    let (mut rig, mut tick) = (Rig::new(3), 0);
    rig.join_in(link(40), Disc::default());
    rig.run(240, |_, _| wiggle(&mut tick));
    rig.set_link(0, link(240));
    rig.run(120, |_, _| wiggle(&mut tick));
    let missed = guessed(&rig);
    rig.run(240, |_, _| wiggle(&mut tick));
    assert!(missed > 0 && guessed(&rig) == missed);
}

#[test]
fn latency_past_the_limit_becomes_input_delay_and_no_correction() {
    let (mut rig, mut tick) = (Rig::with(Rollback::new(Rink).max_prediction(ms(100)), 4), 0);
    rig.join_in(link(400).loss(0.02), Disc::default());
    rig.run(600, |_, _| wiggle(&mut tick));
    let stats = rig.stats(0);
    assert!(stats.ticks_ahead <= 9 && (ms(300)..ms(420)).contains(&stats.input_delay), "{stats:?}");
    assert!(stats.replays == 0 && tick > 500, "{stats:?}");
}

#[test]
fn send_rates_on_both_ends_cost_no_correction() {
    let (mut rig, mut tick) = (Rig::new(5), 0);
    rig.join_in(link(60), Disc::default());
    let Player { peer, id, .. } = rig.players[0];
    rig.server().set_send_rate(id, 15).unwrap();
    rig.harness.client_mut(peer).set_send_rate(20).unwrap();
    rig.idle(120);
    rig.run(600, |_, _| wiggle(&mut tick));
    assert_eq!(rig.stats(0).corrections, 0);
    rig.assert_converges();
}

#[test]
fn a_server_that_stalls_is_followed_again() {
    let (mut rig, mut tick) = (Rig::new(6), 0);
    let own = rig.join_in(link(60), Disc::default());
    rig.idle(120);
    // Ticks pass without a step.
    rig.harness.run(100);
    rig.run(200, |_, _| wiggle(&mut tick));
    let replays = rig.stats(0).replays;
    rig.run(200, |_, _| wiggle(&mut tick));
    assert!(rig.stats(0).replays == replays && rig.state(own) != Disc::default());
}
