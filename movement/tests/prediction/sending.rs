//! The packets that a client's moves take: their rate, their acks and their parity.

use tickwire_movement::*;
use tickwire_replication::harness::*;

use crate::{cart::*, rig::*};

/// A player under way, to whom the server has something to send in every tick.
fn busy(movement: Movement<Cart>, link: Conditions) -> Rig<Cart> {
    let mut rig = rig(movement, link);
    rig.bot(CartState::default(), FORWARD);
    weave(&mut rig, RATE);
    rig
}

fn set_send_rate(rig: &mut Rig<Cart>, per_second: u32) {
    rig.harness.client_mut(rig.peer).set_send_rate(per_second).unwrap();
}

/// Plays for some seconds, and returns the client's packets, and how many of them had no moves.
fn packets(rig: &mut Rig<Cart>, seconds: u64) -> (usize, usize) {
    let (mut all, mut with_moves) = (0, 0);
    for tick in 0..seconds * RATE {
        let before = rig.move_bits();
        rig.tick(&Controls { throttle: (tick as f64 / 20.0).sin(), ..FORWARD });
        all += rig.harness.sent_by(rig.peer).len();
        with_moves += usize::from(rig.move_bits() > before);
    }
    (all, all - with_moves)
}

#[test]
fn a_client_changes_its_send_rate_while_it_moves_and_no_move_is_lost_on_a_lossy_link() {
    let mut rig = busy(honest(), jittery().loss(0.05));
    for rate in [30, 20, 60, 15] {
        set_send_rate(&mut rig, rate);
        packets(&mut rig, 1);
        assert_eq!(packets(&mut rig, 10), (10 * rate as usize, 0), "at {rate}");
    }
    assert!(rig.harness.client_mut(rig.peer).set_send_rate(3).is_err());
    assert_eq!(packets(&mut rig, 2).0, 30);

    rig.assert_converges();
    let stats = rig.server_stats();
    assert_eq!((stats.moves, stats.forced), (rig.predictor.stats().moves, 0));
    assert_eq!(rig.corrections(), 0);
}

#[test]
fn moves_wait_for_a_send_rate_no_longer_than_a_third_of_the_patience() {
    let mut rig = busy(honest(), jittery().loss(0.01));
    set_send_rate(&mut rig, 4);
    assert_eq!(packets(&mut rig, 60).0, 600);
    assert_eq!(rig.corrections(), 0);
}

#[test]
fn acks_ride_on_moves_at_any_send_interval() {
    for (interval, per_second) in [(0, 60), (33, 30), (50, 20), (150, 6)] {
        // Copies would get packets of their own between moves that are far apart.
        let mut rig = busy(honest().send_interval(millis(interval)).copies(1..=1), jittery());
        let (all, without_moves) = packets(&mut rig, 3);
        assert_eq!((all / 3, without_moves), (per_second, 0), "at {interval} ms");
    }
}

#[test]
fn moves_that_a_send_rate_gathers_cost_no_more_than_those_of_a_send_interval() {
    let [by_rate, by_interval] = [(20, 0), (60, 50)].map(|(rate, interval)| {
        let mut rig = busy(honest().send_interval(millis(interval)), distant());
        set_send_rate(&mut rig, rate);
        packets(&mut rig, 10);
        let before = rig.move_bits();
        packets(&mut rig, 10);
        rig.move_bits() - before
    });
    assert!(by_rate * 100 < by_interval * 103, "{by_rate} against {by_interval}");
}

#[test]
fn a_run_of_lost_moves_is_restored_without_waiting_for_its_ack() {
    let link = Conditions::new().round_trip(millis(400));
    for run in 1..=3 {
        let mut rig = rig(honest().jitter_buffer(millis(0)), link.clone());
        let behind = |rig: &Rig<Cart>| rig.predictor.stats().moves - rig.server_stats().moves;
        rig.hold(&FORWARD, RATE);
        let usual = behind(&rig);
        rig.link(link.clone(), cut());
        rig.hold(&FORWARD, run);
        rig.link(link.clone(), link.clone());
        // The first moves that could be sent again arrive after 36 ticks.
        rig.hold(&FORWARD, 24);
        assert_eq!(behind(&rig), usual, "after {run} lost");
    }
}

#[test]
fn parity_takes_fewer_bits_than_copies() {
    let [parity, copies] = [1..=6, 2..=6].map(|copies| {
        let mut rig = busy(honest().copies(copies), jittery().loss(0.05));
        packets(&mut rig, 60);
        assert_eq!(rig.corrections(), 0);
        rig.move_bits()
    });
    assert!(parity * 100 < copies * 85, "{parity} against {copies}");
}
