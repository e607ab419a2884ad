//! How far behind a client draws.

use tickwire_replication::{harness::Conditions, *};

use crate::game::*;

struct Measured {
    game: Game,
    body: Actor<Body>,
    /// Render time, in seconds.
    drawn_values: DrawnValues,
}

impl Measured {
    fn new(back_time: BackTime, conditions: Conditions, rate: Option<f64>) -> Self {
        let mut game = Game::with(protocol(), ClientConfig::new().back_time(back_time), conditions);
        let body =
            game.server().spawn_with(Body::default(), |body| body.update_rate(rate)).unwrap();
        Self { game, body, drawn_values: DrawnValues::default() }
    }

    /// The mean back time in milliseconds, and the share of frames that were extrapolated.
    fn watch(&mut self, seconds: u64) -> (f64, f64) {
        let (mut frames, mut back_time, mut guessed) = (0.0, 0.0, 0.0);
        self.game.play(self.body, 30 * seconds, Body::circling, |client, now| {
            self.drawn_values.add(now, seconds_of(client.render_time(now).unwrap()));
            frames += 1.0;
            back_time += client.back_time(now).unwrap().as_secs_f64() * 1000.0;
            guessed += f64::from(matches!(
                client.motion(self.body, now),
                Ok(Motion::Extrapolated | Motion::Overdue)
            ));
        });
        (back_time / frames, guessed / frames)
    }
}

#[test]
fn under_jitter_and_loss_hardly_a_frame_is_extrapolated_and_the_delay_stays_short() {
    let mut measured = Measured::new(BackTime::AUTO, rough_link(), None);
    let (back_time, guessed) = measured.watch(120);
    assert!(back_time <= 150.0 && guessed < 0.01, "{back_time} ms, {guessed}");
    measured.drawn_values.assert_speeds_within(0.95, 1.05);

    assert!(Measured::new(BackTime::fixed(ms(40)), rough_link(), None).watch(30).1 > 0.05);
}

#[test]
fn the_back_time_follows_the_link_up_and_down_without_a_jump() {
    let mut measured = Measured::new(BackTime::AUTO, link(100), None);
    let mut settled = |conditions| {
        measured.game.set_link(conditions);
        measured.watch(25);
        measured.watch(5).0
    };
    let [calm, rough, calm_again] =
        [link(100), link(100).jitter(ms(45)), link(100)].map(&mut settled);
    assert!(
        (34.0..42.0).contains(&calm) && (70.0..110.0).contains(&rough) && calm_again < 42.0,
        "{calm}, {rough}, {calm_again}"
    );
    measured.drawn_values.assert_speeds_within(0.95, 1.05);
}

#[test]
fn the_back_time_follows_the_send_rate_within_its_bounds() {
    for (bounds, rate, expected) in [
        (BackTime::AUTO, 10.0, 105.0),
        (BackTime::AUTO, 5.0, 205.0),
        (BackTime::AUTO, 1.0, 300.0),
        (BackTime::between(ms(80), ms(150)), 30.0, 80.0),
    ] {
        let mut measured = Measured::new(bounds, link(100), Some(rate));
        measured.watch(20);
        let (back_time, guessed) = measured.watch(5);
        assert!(
            (back_time - expected).abs() < 3.0 && (guessed == 0.0 || rate == 1.0),
            "{back_time} ms at {rate} Hz"
        );
    }
}

#[test]
fn one_outage_does_not_raise_the_back_time() {
    let mut measured = Measured::new(BackTime::AUTO, link(100), None);
    measured.watch(20);
    measured.game.set_link(outage());
    measured.watch(2);
    measured.game.set_link(link(100));
    assert!(measured.watch(10).0 < 42.0);
}

#[test]
fn steady_motion_is_drawn_at_a_steady_speed_at_any_frame_rate() {
    for frame_rate in [30.0, 60.0, 144.0, 165.0] {
        for (conditions, wobble) in [(link(100), 0.005), (rough_link(), 0.04)] {
            let (mut game, mut drawn_values) = (Game::new(conditions), DrawnValues::default());
            let body = game.server().spawn(Body::default()).unwrap();
            for tick in 0..900 {
                let cruising = Body::at(50.0 * game.seconds(), 50.0);
                game.server().set(body, &cruising).unwrap();
                game.harness.tick_with_frames(frame_rate, |_, client, now| {
                    if tick > 450 {
                        drawn_values.add(now, client.sample(body, now).unwrap().x() / 50.0);
                    }
                });
            }
            drawn_values.assert_speeds_within(1.0 - wobble, 1.0 + wobble);
        }
    }
}
