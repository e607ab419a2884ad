//! Fields that may be a little wrong while they move.

use crate::game::*;

const TOLERANCE: f32 = 2.0;

fn launched() -> (Game, Player, Actor<Balloon>) {
    let mut game = Game::new();
    let (ada, balloon) = (game.join(), game.server().spawn(Balloon::default()).unwrap());
    game.run(SECOND);
    (game, ada, balloon)
}

#[test]
fn a_moving_field_stays_within_its_tolerance_on_few_updates() {
    let (mut game, ada, balloon) = launched();
    for step in 0..300 {
        let angle = step as f32 / 40.0;
        let truth = [20.0 * angle.sin(), 20.0 * (1.0 - angle.cos())];
        game.server().get_mut(balloon).unwrap().position = truth;
        let tick = game.harness.tick();
        let shown = game.client(ada).estimate(balloon, tick).unwrap().position;
        let error = (shown[0] - truth[0]).hypot(shown[1] - truth[1]);
        assert!(error <= TOLERANCE, "{error} at step {step}");
    }
    let updates = game.updates(ada, balloon);
    assert!(updates < 100, "{updates} updates");
}

#[test]
fn a_field_that_comes_to_rest_is_made_exact() {
    let (mut game, ada, balloon) = launched();
    game.server().get_mut(balloon).unwrap().position = [0.5, 0.0];
    game.run(3);
    assert_eq!(game.client(ada).get(balloon).unwrap().position, [0.0, 0.0]);

    game.run(SECOND);
    let now = game.harness.now();
    assert_eq!(game.client(ada).sample(balloon, now).unwrap().position, [0.5, 0.0]);
}

#[test]
fn a_field_at_rest_is_made_exact_while_one_that_the_client_cannot_see_goes_on_changing() {
    let (mut game, ada, balloon) = launched();
    game.server().get_mut(balloon).unwrap().position = [0.5, 0.0];
    game.record(ada, 5 * SECOND, |game, _| game.server().get_mut(balloon).unwrap().fuel += 1);
    assert_eq!(game.client(ada).get(balloon).unwrap().position, [0.5, 0.0]);
}

#[test]
fn a_field_without_a_tolerance_does_not_wait_for_one_with() {
    let (mut game, ada, balloon) = launched();
    game.server().get_mut(balloon).unwrap().colour = 1;
    game.run(1);
    assert_eq!(game.client(ada).get(balloon).unwrap().colour, 1);
}

#[test]
fn an_actor_that_falls_asleep_is_made_exact_at_once() {
    for dormancy in [Dormancy::All, Dormancy::Partial] {
        let (mut game, ada, balloon) = launched();
        let set = |game: &mut Game, dormancy| {
            game.server().configure(balloon, |balloon| balloon.dormancy(dormancy)).unwrap()
        };
        set(&mut game, Dormancy::Partial);
        game.run(1);
        game.server().get_mut(balloon).unwrap().position = [0.5, 0.0];
        set(&mut game, dormancy);
        game.server().set_dormant_for(balloon, ada.id, true).unwrap();
        game.record(ada, SECOND, |game, tick| {
            game.server().get_mut(balloon).unwrap().position[0] = 0.5 + tick as f32
        });
        assert_eq!(game.client(ada).get(balloon).unwrap().position, [0.5, 0.0], "{dormancy:?}");
        assert_eq!(game.server().channel_state(balloon, ada.id), Ok(Some(ChannelState::Dormant)));
    }
}

#[test]
fn a_flush_overrides_a_tolerance() {
    let (mut game, ada, balloon) = launched();
    game.server().get_mut(balloon).unwrap().position = [0.5, 0.0];
    game.server().flush(balloon).unwrap();
    game.run(1);
    assert_eq!(game.client(ada).get(balloon).unwrap().position, [0.5, 0.0]);
}

#[test]
fn the_tolerance_of_an_angle_or_a_rotation_allows_for_its_coarse_steps() {
    #[derive(Replicate, Clone, Default)]
    struct Turret {
        #[wire(degrees, bits = 5, tolerance = 12)]
        yaw: f32,
    }
    #[derive(Replicate, Clone, Default)]
    struct Top {
        #[wire(rotation, bits = 5, tolerance = 0.2)]
        rotation: [f32; 4],
    }
    let turned = |angle: f32| [0.0, (angle / 2.0).sin(), 0.0, (angle / 2.0).cos()];
    let protocol = Protocol::builder().actor::<Turret>().actor::<Top>().build().unwrap();
    let mut harness = Harness::new(Server::new(&protocol), 1);
    let peer = harness.join(Conditions::new()).unwrap();
    let turret = harness.server_mut().spawn(Turret::default()).unwrap();
    let top = harness.server_mut().spawn(Top { rotation: turned(0.0) }).unwrap();
    harness.run(SECOND);

    for step in 1..150 {
        let (yaw, rotation) = (step as f32, turned(step as f32 / 50.0));
        harness.server_mut().set(turret, &Turret { yaw }).unwrap();
        harness.server_mut().set(top, &Top { rotation }).unwrap();
        let (tick, client) = (harness.tick(), harness.client(peer));
        let shown = client.estimate(turret, tick).unwrap().yaw;
        assert!((shown - yaw).abs() <= 12.0, "{shown} for {yaw}");
        let shown = client.estimate(top, tick).unwrap().rotation;
        let cosine: f32 = shown.iter().zip(rotation).map(|(a, b)| a * b).sum();
        assert!(2.0 * cosine.abs().min(1.0).acos() <= 0.2, "at step {step}");
    }
}

#[test]
fn a_string_does_not_wait_for_a_field_with_a_tolerance() {
    #[derive(Replicate, Clone, Default)]
    struct Blimp {
        #[wire(step = 0.125, tolerance = 2)]
        height: f32,
        slogan: String,
    }
    let protocol = Protocol::builder().actor::<Blimp>().build().unwrap();
    let mut harness = Harness::new(Server::new(&protocol), 1);
    let peer = harness.join(Conditions::new()).unwrap();
    let blimp = harness.server_mut().spawn(Blimp::default()).unwrap();
    harness.run(SECOND);

    harness.server_mut().set(blimp, &Blimp { height: 0.5, slogan: "Up".into() }).unwrap();
    harness.run(1);
    assert_eq!(harness.client(peer).get(blimp).unwrap().slogan, "Up");
}
