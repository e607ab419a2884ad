//! Two ends whose settings differ.

use tickwire_movement::{character::*, collision::Scene, *};
use tickwire_replication::{harness::*, *};

use crate::{character::*, rig::*};

/// What the handshake finds between a server's movement and a client's.
fn mismatch<S: Simulation>(ours: Movement<S>, theirs: Movement<S>) -> Option<String> {
    let [ours, theirs] = [ours, theirs].map(|it| it.register(builder()).build().unwrap());
    let mut harness = Harness::new(Server::new(&ours), 1);
    let client = Client::new(Time::ZERO, &theirs, ClientConfig::new()).unwrap();
    harness.connect(client, ConnectionConfig::new(), Conditions::new()).unwrap();
    harness.run(10);
    match harness.server_mut().poll_event() {
        Some(ServerEvent::JoinRequested { mismatch, .. }) => mismatch.map(|it| it.to_string()),
        other => panic!("{other:?}"),
    }
}

fn movement(config: CharacterConfig) -> Movement<Character> {
    Movement::new(Character::new(config).unwrap())
}

fn roll(length: f64) -> Clip {
    Clip::new(millis(600), [[0.0; 3], [length, 0.0, 0.0]]).unwrap()
}

#[test]
fn a_character_with_another_setting_is_refused_by_the_name_of_that() {
    let new = || CharacterConfig::new().clip(ROLL, roll(3.0));
    assert_eq!(
        mismatch(movement(new()), movement(new().tune(|it| it.walk_speed = 7.0))).as_deref(),
        Some(
            "`walk_speed` of section `movement` is [6.0] on the server, but [7.0] on the client: \
            no attribute allows this, so both must have the same"
        )
    );
    for (theirs, name) in [
        (new().tune(|it| it.gravity = 9.81), "gravity"),
        (new().tune(|it| it.terminal_speed = 50.0), "terminal_speed"),
        (new().capsule(0.35, 1.76, 0.8), "radius"),
        (new().capsule(0.34, 1.8, 0.8), "height"),
        (new().capsule(0.34, 1.76, 0.9), "crouched_height"),
        (new().skin(0.02), "skin"),
        (new().step_height(0.3), "step_height"),
        (new().max_slope_degrees(50.0), "max_slope_degrees"),
        (new().up(Axis::Z), "up"),
        (new().left_handed(true), "left_handed"),
        (new().turns_with_base(false), "turns_with_base"),
        (CharacterConfig::new(), "clip 1"),
        (CharacterConfig::new().clip(ROLL, roll(3.1)), "clip 1"),
        (CharacterConfig::new().clip(ROLL, roll(3.0).on_request()), "clip 1"),
        (CharacterConfig::new().clip(ROLL, roll(3.0).turning([0.0, 1.0]).unwrap()), "clip 1"),
    ] {
        let found = mismatch(movement(new()), movement(theirs)).expect(name);
        assert!(found.starts_with(&format!("`{name}`")), "{found}");
    }
}

#[test]
fn settings_of_prediction_that_both_ends_use_must_agree() {
    let new = || movement(CharacterConfig::new());
    for (theirs, name) in [
        (new().patience(millis(400)), "patience"),
        (new().check(Check::Tolerance(0.1)), "check"),
        (new().check_interval(millis(50)), "check_interval"),
    ] {
        let found = mismatch(new(), theirs).expect(name);
        assert!(found.starts_with(&format!("`{name}`")), "{found}");
    }
}

#[test]
fn ends_that_make_the_same_moves_connect() {
    let other = ClipId::new(2);
    let ours = CharacterConfig::new().clip(ROLL, roll(3.0)).clip(other, roll(1.0));
    let theirs = CharacterConfig::new().clip(other, roll(1.0)).clip(ROLL, roll(3.0));
    let theirs = movement(theirs.max_slope_degrees(44.765).uncontrolled_physics(true));
    let theirs = theirs.send_interval(millis(50)).copies(2..=3).jitter_buffer(millis(0));
    assert_eq!(mismatch(movement(ours), theirs), None);
}

/// A game's own simulation, which says nothing of the settings of the character inside it.
struct Hero(Character);

impl Simulation for Hero {
    type State = CharacterState;
    type Input = CharacterInput;
    type Event = CharacterEvent;
    type World<'a> = Scene;

    fn step(
        &self,
        state: &mut CharacterState,
        input: &CharacterInput,
        context: &Context<Scene>,
        events: &mut Vec<CharacterEvent>,
    ) {
        self.0.step_with(state, context, events, |step| step.control(input));
    }
}

impl TestSimulation for Hero {
    type OwnedWorld = Scene;

    fn world(scene: &Scene) -> &Scene {
        scene
    }

    fn publish(&self, _: &MoveServer<Self>, _: &mut Server, _: &Scene) {}
}

#[test]
fn a_differing_character_inside_a_games_own_simulation_is_refused_when_control_starts() {
    let hero = |config| Movement::new(Hero(Character::new(config).unwrap()));
    let start = Character::default().spawn([0.0; 3]);
    let mut rig = Rig::new(hero(CharacterConfig::new()), level(), start.clone(), distant());
    let theirs = hero(CharacterConfig::new().tune(|it| it.gravity = 5.0));
    rig.predictor = Predictor::new(&theirs, rig.harness.server().protocol()).unwrap();
    rig.move_server.insert(rig.harness.server_mut(), rig.pawn, start, rig.client).unwrap();

    let mut errors = Vec::new();
    for _ in 0..RATE {
        let (now, client) = (rig.now(), rig.harness.client_mut(rig.peer));
        let jump = |_: &_| CharacterInput::new().with_jump(true);
        errors.extend(rig.predictor.update(now, client, &rig.server_world, jump).err());
        rig.tick_server();
    }
    assert_eq!(errors[0].to_string(), "`gravity` is 5.0 on this client, and differs on the server");
    assert_eq!((rig.predictor.actor(), rig.corrections()), (None, 0));
}
