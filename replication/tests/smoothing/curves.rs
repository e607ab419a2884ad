//! Values between two states.

use std::f64::consts::{PI, TAU};

use tickwire_replication::*;

use crate::game::*;

/// The mean error in drawing a body on a circle that the game sets in one tick of `stride`.
fn error_on_a_circle<T: State>(
    make: fn(Body) -> T,
    position: fn(T) -> [f64; 2],
    stride: u64,
    rate: Option<f64>,
) -> f64 {
    let mut game = Game::new(link(100));
    let actor =
        game.server().spawn_with(make(Body::circling(0.0)), |body| body.update_rate(rate)).unwrap();
    let mut errors = Vec::new();
    for step in 0..450 / stride {
        let body = make(Body::circling(game.seconds()));
        game.server().set(actor, &body).unwrap();
        game.draw(stride, |client, now| {
            if step * stride > 240 {
                let truth = Body::circling(seconds_of(client.render_time(now).unwrap()));
                errors.push(distance(position(client.sample(actor, now).unwrap()), truth.position));
            }
        });
    }
    errors.iter().sum::<f64>() / errors.len() as f64
}

#[test]
fn a_circle_sent_ten_times_a_second_is_drawn_far_better_with_its_velocity_than_by_straight_lines() {
    let straight = error_on_a_circle(
        |body| Dot { position: body.position },
        |dot| dot.position,
        1,
        Some(10.0),
    );
    // A chord of a tenth of a half turn lies this far inside, on average.
    assert!((straight / (10.0 * (PI / 10.0).powi(2) / 12.0) - 1.0).abs() < 0.05, "{straight}");
    for (stride, rate) in [(1, Some(10.0)), (3, None)] {
        let curved = error_on_a_circle(|body| body, |body| body.position, stride, rate);
        println!("{curved} against {straight}");
        assert!(curved < straight / 50.0, "{curved} against {straight}");
    }
}

/// The value a `share` of the way through a tick in which it went from one state to another.
fn between<T: Replicate>(from: T, to: T, share: f64) -> T {
    let mut game = Game::with(Protocol::builder().actor::<T>(), ClientConfig::new(), link(0));
    let (actor, start) = (game.server().spawn(from).unwrap(), game.server().next_tick());
    game.harness.tick();
    game.server().set(actor, &to).unwrap();
    game.harness.run(3);
    game.client().sample_at(actor, Moment::new(start, share)).unwrap()
}

#[test]
fn a_body_that_is_stopped_by_a_wall_is_not_drawn_inside_it() {
    for share in (0..10).map(|tenths| f64::from(tenths) / 10.0) {
        let x = between(Body::at(0.0, 30.0), Body::at(0.1, 0.0), share).x();
        assert!((0.0..=0.1001).contains(&x), "{x} at {share}");
    }
}

#[test]
fn a_wheel_that_turns_more_than_half_way_between_states_turns_as_its_spin_says() {
    #[derive(Replicate, Clone)]
    struct Wheel {
        #[wire(angle, bits = 16, rate = turning)]
        angle: f64,
        turning: f64,
        #[wire(rotation, bits = 16, rate = spin)]
        rotation: [f64; 4],
        spin: [f64; 3],
    }
    let wheel = |share: f64| {
        let (angle, speed) = (0.7 * TAU * share, 0.7 * TAU / TICK);
        let (sine, cosine) = (angle / 2.0).sin_cos();
        Wheel { angle, turning: speed, rotation: [sine, 0.0, 0.0, cosine], spin: [speed, 0.0, 0.0] }
    };
    for share in [0.2, 0.5, 0.9] {
        let (shown, truth) = (between(wheel(0.0), wheel(1.0), share), wheel(share));
        assert!((shown.angle - truth.angle).cos() > 0.9999, "{} at {share}", shown.angle);
        let dot: f64 = shown.rotation.iter().zip(truth.rotation).map(|(a, b)| a * b).sum();
        assert!(dot.abs() > 0.9999, "{:?} at {share}", shown.rotation);
    }
}

#[test]
fn a_discrete_field_switches_at_its_tick_and_a_field_with_its_own_blend_follows_that() {
    #[expect(clippy::ptr_arg, reason = "a blend takes references to its field's type")]
    fn typed(from: &String, to: &String, share: f32) -> String {
        to[..from.len() + ((to.len() - from.len()) as f32 * share) as usize].into()
    }
    #[derive(Replicate, Clone, Debug, PartialEq)]
    struct Sign {
        plain: f32,
        #[wire(discrete)]
        price: f32,
        #[wire(blend = |from: &f32, to: &f32, share| from * (to / from).powf(share))]
        zoom: f32,
        #[wire(blend = typed)]
        text: String,
        lit: bool,
    }
    let from = Sign { plain: 1.0, price: 1.0, zoom: 1.0, text: "a".into(), lit: false };
    let to = Sign { plain: 9.0, price: 9.0, zoom: 9.0, text: "abcde".into(), lit: true };
    let halfway = Sign { plain: 5.0, zoom: 3.0, text: "abc".into(), ..from.clone() };
    assert_eq!(between(from, to, 0.5), halfway);
}

#[test]
fn the_states_around_render_time_are_used_and_not_the_newest() {
    let mut game = Game::with(protocol(), ClientConfig::new().back_time(ms(250)), link(100));
    let body = game.server().spawn(Body::default()).unwrap();
    let path =
        |seconds: f64| Body { score: (seconds / TICK).round() as u32, ..Body::at(seconds, 1.0) };
    game.play(body, 300, path, |_, _| ());
    game.play(body, 10, path, |client, now| {
        let (sample, shown) =
            (client.sample_details(body, now).unwrap(), client.render_time(now).unwrap());
        assert!((seconds(now) - 0.05 - 0.25 - seconds_of(shown)).abs() < 0.002);
        assert_eq!(
            (sample.motion, sample.from_moment),
            (Motion::Interpolated, shown.tick().into())
        );
        assert_eq!(
            [sample.from.score, sample.to.unwrap().score - 1].map(u64::from),
            [shown.tick().get(); 2]
        );
        assert!(
            (sample.share - shown.fraction()).abs() < 1e-9
                && client.get(body).unwrap().score > sample.from.score + 5
        );
    });
}

#[test]
fn nothing_is_drawn_before_the_first_state_has_come() {
    let mut game = Game::new(link(200));
    let body = game.server().spawn(Body::at(7.0, 0.0)).unwrap();
    game.draw(2, |client, now| {
        assert_eq!(client.sample(body, now), Err(Error::UnknownActor(body.id())));
        assert_eq!(client.drawn::<Body>(now).count(), 0);
    });
    game.harness.run(2);
    game.draw(9, |client, now| assert_eq!(client.sample(body, now), Ok(Body::at(7.0, 0.0))));
}

#[test]
fn without_interpolation_each_state_is_shown_as_it_is() {
    let protocol = protocol().actor_with::<Body>(Smoothing::new().interpolation(false));
    let mut game = Game::with(protocol, ClientConfig::new(), rough_link());
    let body = game.server().spawn(Body::default()).unwrap();
    let path = |seconds: f64| Body::at((seconds / TICK).round(), 30.0);
    game.play(body, 20, path, |_, _| ());
    let mut drawn_values = DrawnValues::default();
    game.play(body, 90, path, |client, now| {
        drawn_values.add(now, client.sample(body, now).unwrap().x())
    });
    assert!(drawn_values.0.iter().all(|(_, x)| x.fract() == 0.0) && drawn_values.last() > 100.0);
}

#[test]
fn two_ends_that_would_draw_a_type_differently_do_not_connect() {
    let mut game = Game::new(link(0));
    let theirs = protocol()
        .actor_with::<Dot>(Smoothing::new().extrapolation(Extrapolation::OFF))
        .build()
        .unwrap();
    let client = Client::new(game.harness.now(), &theirs, ClientConfig::new()).unwrap();
    game.harness.connect(client, ConnectionConfig::new(), link(0)).unwrap();
    game.harness.run(10);
    let Some(ServerEvent::JoinRequested { mismatch, .. }) =
        std::iter::from_fn(|| game.server().poll_event()).last()
    else {
        panic!("nobody asked")
    };
    assert_eq!(mismatch.unwrap().type_name(), Some("Dot"));

    let refusal = |smoothing| protocol().smoothing(smoothing).build().unwrap_err().to_string();
    assert!(refusal(Smoothing::new().snap_distance(f64::NAN)).contains("NaN is no distance"));
    assert!(refusal(Smoothing::new().blend_back(ms(3000))).contains("longer than 2s"));
}
