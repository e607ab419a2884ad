//! The ready-made transforms.

use tickwire_replication::{transform::*, *};

use crate::game::*;

macro_rules! profile {
    ($name:ident, $settings:expr) => {
        struct $name;

        impl Profile for $name {
            const NAME: &str = stringify!($name);
            const SYNC: Settings = $settings;
        }
    };
}

const fn all(part: Part) -> Settings {
    Settings::new().position(part).rotation(part).scale(part).velocity(part).spin(part)
}

profile!(Floats, all(Part::floats()));
profile!(Halves, all(Part::halves()));

/// Flies round a circle, tumbling and swelling.
fn tumbling<P: Profile>(seconds: f64) -> Transform3<P> {
    let (Body { position: [x, z], velocity: [vx, vz], .. }, mut transform) =
        (Body::circling(seconds), Transform3::default());
    let (sine, cosine) = (seconds as f32).sin_cos();
    (transform.position, transform.velocity) =
        ([x as f32, 2.0, z as f32], [vx as f32, 0.0, vz as f32]);
    (transform.rotation, transform.spin) = ([0.6 * sine, 0.8 * sine, 0.0, cosine], [1.2, 1.6, 0.0]);
    transform.scale = [2.0 + sine, 1.0, 3.0];
    transform
}

fn distance(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum::<f32>().sqrt()
}

/// The largest errors in drawing its position, rotation and scale, and the traffic.
fn fly<P: Profile>() -> ([f32; 3], Traffic) {
    let mut game = Game::with(
        Protocol::builder().actor::<Transform3<P>>(),
        ClientConfig::new().back_time(ms(150)),
        link(100),
    );
    let (actor, mut worst) = (game.server().spawn(Transform3::<P>::default()).unwrap(), [0f32; 3]);
    game.play(actor, 30, tumbling, |_, _| ());
    game.play(actor, 270, tumbling, |client, now| {
        let (drawn, truth) = (
            client.sample(actor, now).unwrap(),
            tumbling::<P>(seconds_of(client.render_time(now).unwrap())),
        );
        let turn = 2.0
            * distance(&drawn.rotation, &truth.rotation)
                .min(distance(&drawn.rotation, &truth.rotation.map(|part| -part)));
        let errors = [
            distance(&drawn.position, &truth.position),
            turn,
            distance(&drawn.scale, &truth.scale),
        ];
        worst = [0, 1, 2].map(|at| worst[at].max(errors[at]));
    });
    let client = game.id(game.peer);
    (worst, game.server().traffic(client).unwrap())
}

#[test]
fn every_part_arrives_as_floats_half_floats_or_steps_each_within_its_precision() {
    let [(floats, most), (halves, fewer), (steps, few)] =
        [fly::<Floats>(), fly::<Halves>(), fly::<Standard>()];
    let is_within = |errors: [f32; 3], bounds: [f32; 3]| (0..3).all(|at| errors[at] <= bounds[at]);
    assert!(
        is_within(floats, [0.0002; 3])
            && is_within(halves, [0.006, 0.001, 0.0012])
            && is_within(steps, [0.001, 0.005, 0.0007]),
        "{floats:?} {halves:?} {steps:?}"
    );
    assert!(
        fewer.bytes < most.bytes / 2 && few.bytes < most.bytes / 2,
        "{} {} {}",
        most.bytes,
        fewer.bytes,
        few.bytes
    );
}

#[test]
fn thresholds_and_a_send_rate_hold_updates_back() {
    profile!(Slow, Settings::new().update_rate(10.0));
    profile!(
        Rough,
        all(Part::steps(0.001).tolerance(1.0)).velocity(Part::steps(0.01).tolerance(100.0))
    );
    let [(_, every_tick), (slow_errors, slow), (rough_errors, rough)] =
        [fly::<Standard>(), fly::<Slow>(), fly::<Rough>()];
    assert!(
        every_tick.updates == 300 && (100..=102).contains(&slow.updates) && rough.updates < 75,
        "{} and {}",
        slow.updates,
        rough.updates
    );
    assert!(slow_errors[0] < 0.002 && rough_errors[0] <= 1.0, "{slow_errors:?} {rough_errors:?}");
}

#[test]
fn an_axis_that_is_off_is_neither_sent_nor_applied() {
    profile!(
        Flat,
        all(Part::OFF)
            .position(Part::steps(0.001).axes(Axes::XZ))
            .rotation(Part::floats().axes(Axes::Y))
            .scale(Part::steps(0.3).axes(Axes::Z))
    );
    let about = |axis: usize, angle: f32| {
        std::array::from_fn(|at| {
            if at == 3 {
                (angle / 2.0).cos()
            } else if at == axis {
                (angle / 2.0).sin()
            } else {
                0.0
            }
        })
    };
    // A yaw of 1 outside a pitch of 0.5.
    let ([_, y, _, a], [x, _, _, b]): ([f32; 4], [f32; 4]) = (about(1, 1.0), about(0, 0.5));
    let both = [a * x, y * b, -y * x, a * b];

    let mut game =
        Game::with(Protocol::builder().actor::<Transform3<Flat>>(), ClientConfig::new(), link(0));
    let mut source = tumbling::<Flat>(0.0);
    source.rotation = both;
    let actor = game.server().spawn(source).unwrap();
    game.harness.run(5);
    let (arrived, mut local) = (game.client().get(actor).unwrap(), Transform3::at([0.0, 7.0, 5.0]));
    assert_eq!(
        (arrived.position, arrived.scale, arrived.velocity),
        ([10.0, 0.0, 0.0], [1.0, 1.0, 3.0], [0.0; 3])
    );
    assert!(distance(&arrived.rotation, &about(1, 1.0)) < 1e-6);
    local.rotation = about(0, 0.5);
    arrived.apply_to(&mut local);
    assert!(local.position == [10.0, 7.0, 0.0] && distance(&local.rotation, &both) < 1e-6);

    let client = game.id(game.peer);
    game.server().get_mut(actor).unwrap().position[1] = 50.0;
    game.harness.run(5);
    assert_eq!(game.server().traffic(client).unwrap().updates, 1);
}

#[test]
fn a_2d_transform_on_a_clients_actor_moves_smoothly_on_other_screens_at_its_send_rate() {
    profile!(Puck, Settings::new().scale(Part::OFF).update_rate(15.0));
    let spinning = |now: Time| {
        let mut transform = Transform2::<Puck>::at([3.0 * seconds(now) as f32, 0.0]);
        (transform.velocity, transform.rotation, transform.spin) =
            ([3.0, 0.0], 5.0 * seconds(now) as f32, 5.0);
        transform
    };
    let mut game =
        Game::with(protocol().actor::<Transform2<Puck>>(), ClientConfig::new(), link(100));
    let (watcher, owner) = (game.join(link(100)), game.id(game.peer));
    let holder = game.server().spawn_with(Dot::default(), |dot| dot.owner(owner)).unwrap();
    let puck = game.server().add_subobject(holder, Transform2::<Puck>::default()).unwrap();
    game.server().set_authority(puck, Authority::TrustedOwner).unwrap();
    game.harness.run(10);
    let mut drawn_values = DrawnValues::default();
    for tick in 0..450 {
        game.harness.tick_with_frames(60.0, |peer, client, now| {
            match client.sample(puck, now).unwrap() {
                _ if peer != watcher => client.set(puck, &spinning(now)).unwrap(),
                drawn if tick > 300 => {
                    assert!(
                        (drawn.rotation - drawn.position[0] * 5.0 / 3.0).cos() > 0.9999
                            && drawn.scale == [1.0; 2]
                    );
                    drawn_values.add(now, f64::from(drawn.position[0]) / 3.0);
                }
                _ => {}
            }
        });
    }
    drawn_values.assert_speeds_within(0.95, 1.05);
    assert!(
        (224..=228).contains(&game.client().traffic().updates),
        "{}",
        game.client().traffic().updates
    );
}

#[test]
fn an_owner_leaves_the_server_the_axes_that_it_does_not_send() {
    profile!(Ground, all(Part::OFF).position(Part::floats().axes(Axes::XZ)));
    let mut game =
        Game::with(Protocol::builder().actor::<Transform3<Ground>>(), ClientConfig::new(), link(0));
    let kart = game.delegate(Transform3::<Ground>::at([0.0, 5.0, 0.0]));
    game.server().set_validator(|claim: &Claim<Transform3<Ground>>| {
        if claim.proposed.position[1] == 5.0 { Verdict::Accept } else { Verdict::Refuse }
    });
    game.client().set(kart, &Transform3::at([1.0, 2.0, 3.0])).unwrap();
    game.harness.run(5);
    assert_eq!(game.server().get(kart).unwrap().position, [1.0, 5.0, 3.0]);
}

#[test]
fn a_wrong_number_in_a_profile_is_refused_by_name() {
    profile!(NoStep, Settings::new().scale(Part::steps(0.0)));
    profile!(NoRate, Settings::new().update_rate(-1.0));
    let step = Protocol::builder().actor::<Transform2<NoStep>>().build().unwrap_err().to_string();
    let rate = Protocol::builder().actor::<Transform3<NoRate>>().build().unwrap_err().to_string();
    assert!(
        step.starts_with("Transform2<NoStep>: its scale") && rate.contains("the update rate"),
        "{step}; {rate}"
    );
}
