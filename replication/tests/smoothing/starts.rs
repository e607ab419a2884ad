//! An actor that moves after a long rest.

use tickwire_replication::*;

use crate::game::*;

/// The largest error in drawing something that rests for three seconds, and then leaves at 3 m/s. In a
/// `busy` world some other update is always put off, so that no tick is complete.
fn error_around_the_start<T: State>(
    make: fn(Body) -> T,
    x: fn(T) -> f64,
    is_busy: bool,
    loses_first: bool,
) -> f64 {
    let mut game = Game::with(protocol(), ClientConfig::new().back_time(ms(200)), link(100));
    let other = game.server().spawn_with(Body::default(), |body| body.update_rate(0.001)).unwrap();
    let actor = game.server().spawn(make(Body::default())).unwrap();
    let start = game.seconds() + 3.0;
    let path = |seconds: f64| {
        if seconds > start + 1e-6 {
            Body::at(3.0 * (seconds - start), 3.0)
        } else {
            Body::default()
        }
    };
    let mut worst = 0f64;
    for tick in 0..120 {
        game.server().get_mut(other).unwrap().score += u32::from(is_busy);
        game.set_link(if loses_first && (91..93).contains(&tick) { outage() } else { link(100) });
        game.play(
            actor,
            1,
            |seconds| make(path(seconds)),
            |client, now| {
                let truth = path(seconds_of(client.render_time(now).unwrap())).x();
                worst = client
                    .sample(actor, now)
                    .map_or(worst, |drawn| worst.max((x(drawn) - truth).abs()));
            },
        );
    }
    assert_eq!(game.client().complete_tick().is_none_or(|tick| seconds_of(tick) < start), is_busy);
    worst
}

#[test]
fn an_actor_starts_at_the_right_tick_and_does_not_creep() {
    for is_busy in [false, true] {
        assert!(
            error_around_the_start(
                |body| Dot { position: body.position },
                |dot| dot.position[0],
                is_busy,
                false
            ) < 0.002
        );
        // The curve eases out of the rest, which takes up to 15% of a tick's distance.
        assert!(error_around_the_start(|body| body, |body| body.x(), is_busy, false) < 0.016);
    }
}

#[test]
fn an_actor_starts_at_the_right_tick_even_if_its_first_updates_are_lost() {
    for is_busy in [false, true] {
        assert!(error_around_the_start(|body| body, |body| body.x(), is_busy, true) < 0.05);
    }
}

#[test]
fn a_number_that_is_sent_twice_a_second_is_still_interpolated() {
    #[derive(Replicate, Clone)]
    struct Gauge {
        level: f64,
    }
    let mut game = Game::with(
        Protocol::builder().actor::<Gauge>(),
        ClientConfig::new().back_time(ms(600)),
        link(100),
    );
    let gauge =
        game.server().spawn_with(Gauge { level: 0.0 }, |gauge| gauge.update_rate(2.0)).unwrap();
    game.play(gauge, 200, |level| Gauge { level }, |_, _| ());
    let mut drawn_values = DrawnValues::default();
    game.play(
        gauge,
        90,
        |level| Gauge { level },
        |client, now| drawn_values.add(now, client.sample(gauge, now).unwrap().level),
    );
    drawn_values.assert_speeds_within(0.97, 1.03);
}
