//! States, inputs and events that do not fit their encodings.

use tickwire_movement::*;
use tickwire_replication::{harness::*, *};

use crate::{
    cart::{OPEN, Track},
    raw_client::RawClient,
    rig::*,
};

/// Counts its strides in fields that soon have no room for them.
struct Race;

#[derive(Wire, Clone, Debug, Default, PartialEq)]
struct Runner {
    distance: u32,
    #[wire(range = 0..=20)]
    strides: u8,
    #[wire(step = 0.01)]
    effort: f64,
    #[wire(max_len = 3)]
    laps: Vec<u8>,
    notes: Vec<u8>,
    gear: u8,
    tilt: f32,
    #[wire(range = 0..=9, clamp)]
    thirst: u8,
}

#[derive(Wire, Clone, Copy, Debug, Default, PartialEq)]
enum Fault {
    #[default]
    None,
    Number,
    Nan,
    Infinity,
    List,
    Size,
    Event,
}

#[derive(Wire, Clone, Debug, Default, PartialEq)]
struct Run {
    is_running: bool,
    fault: Fault,
    #[wire(range = 0..=5)]
    gear: u8,
    lean: f32,
    #[wire(range = 0..=9, clamp)]
    sweat: u8,
    #[wire(non_finite)]
    reach: f32,
}

#[derive(Wire, Clone, Debug, PartialEq)]
struct Shout(#[wire(range = 0..=9)] u8);

const RUN: Run = Run {
    is_running: true,
    fault: Fault::None,
    gear: 2,
    lean: 0.0,
    sweat: 200,
    reach: f32::INFINITY,
};

impl Simulation for Race {
    type State = Runner;
    type Input = Run;
    type Event = Shout;
    type World<'a> = ();

    fn step(&self, runner: &mut Runner, run: &Run, _: &Context<()>, events: &mut Vec<Shout>) {
        runner.distance += u32::from(run.is_running);
        runner.gear = runner.gear.max(run.gear);
        runner.thirst += run.sweat;
        match run.fault {
            Fault::None => {}
            Fault::Number => runner.strides += 7,
            Fault::Nan => runner.effort = f64::NAN,
            Fault::Infinity => runner.tilt = f32::INFINITY,
            Fault::List => runner.laps.push(1),
            Fault::Size => runner.notes.extend([0; 5000]),
            Fault::Event => events.push(Shout(10)),
        }
    }
}

impl TestSimulation for Race {
    type OwnedWorld = ();

    fn world((): &()) -> &() {
        &()
    }

    fn publish(&self, _: &MoveServer<Self>, _: &mut Server, (): &()) {}
}

fn race() -> Rig<Race> {
    Rig::new(Movement::new(Race), (), Runner::default(), distant())
}

/// Holds an input for a second, and lets go. Returns the last errors of the client and the server.
fn errors_from(rig: &mut Rig<Race>, input: &Run) -> [String; 2] {
    let mut errors = [String::new(), String::new()];
    for tick in 0..2 * RATE {
        let (now, client) = (rig.now(), rig.harness.client_mut(rig.peer));
        let input = |_: &_| if tick < RATE { input.clone() } else { Run::default() };
        let on_client = rig.predictor.update(now, client, &(), input);
        let on_server = rig.move_server.update(now, rig.harness.server_mut(), &());
        for (last, result) in errors.iter_mut().zip([on_client, on_server]) {
            *last = result.map_or_else(|error| error.to_string(), |()| last.clone());
        }
        rig.harness.tick();
    }
    rig.assert_converges();
    assert_eq!(rig.corrections(), 0);
    errors
}

#[test]
fn a_field_that_outgrows_its_range_is_named_and_keeps_its_last_good_value_while_the_player_moves() {
    let moved = Runner { distance: 60, gear: 2, thirst: 9, ..Runner::default() };
    for (fault, cause, expected) in [
        (
            Fault::Number,
            "Runner.strides: 21 is outside 0..=20",
            Runner { strides: 14, ..moved.clone() },
        ),
        (Fault::Nan, "Runner.effort: NaN", moved.clone()),
        (Fault::Infinity, "Runner.tilt: inf is not finite", moved.clone()),
        (Fault::List, "Runner.laps: a length of 4", Runner { laps: vec![1; 3], ..moved.clone() }),
        (
            Fault::Size,
            "over the limit of 16384",
            Runner { notes: vec![0; 15_000], ..moved.clone() },
        ),
        (Fault::Event, "Shout.0: 10 is outside 0..=9", moved.clone()),
    ] {
        let mut rig = race();
        for error in errors_from(&mut rig, &Run { fault, ..RUN }) {
            assert!(
                error.contains(cause) && error.contains(&rig.pawn.to_string()),
                "{fault:?}: {error}"
            );
        }
        assert!(*rig.server_state() == expected, "{fault:?}");
    }
}

#[test]
fn an_input_out_of_range_is_named_and_keeps_its_last_good_value_while_the_player_moves() {
    for (input, cause) in [
        (Run { gear: 9, ..RUN }, "Run.gear: 9 is outside 0..=5"),
        (Run { lean: f32::NAN, ..RUN }, "Run.lean: NaN"),
        (Run { lean: f32::INFINITY, ..RUN }, "Run.lean: inf"),
    ] {
        let mut rig = race();
        rig.tick(&RUN);
        let [on_client, on_server] = errors_from(&mut rig, &input);
        assert!(on_client.contains(cause) && on_server.is_empty(), "{on_client}; {on_server}");
        assert_eq!((rig.server_state().distance, rig.server_state().gear), (61, 2));

        rig.move_server
            .set_controller(rig.harness.server_mut(), rig.pawn, Controller::Server)
            .unwrap();
        assert!(
            rig.move_server.set_input(rig.pawn, input).unwrap_err().to_string().contains(cause)
        );
    }
}

#[test]
fn a_position_that_is_not_finite_is_refused_and_never_becomes_the_origin() {
    let mut rig = crate::character::walker([5.0, 0.0, 5.0], Conditions::new());
    let (character, before) = (Character::default(), rig.server_state().clone());
    for bad in [f64::NAN, f64::INFINITY, 1e300] {
        assert!(
            rig.move_server.edit(rig.pawn, |it| character.teleport(it, [bad, 0.0, 0.0])).is_err()
        );
        assert!(collision::Scene::new().add_fixed(cube(), Pose::at([0.0, bad, 0.0])).is_err());
        assert!(rig.harness.server_mut().spawn(Placement::at(Pose::at([bad, 1.0, 1.0]))).is_err());
    }
    assert!(rig.move_server.edit(rig.pawn, |state| state.launch([f64::NAN; 3])).is_err());
    assert!(collision::Scene::new().add_fixed(cube(), Pose::new([0.0; 3], [f64::NAN; 4])).is_err());
    assert_eq!(*rig.server_state(), before);
}

fn cube() -> collision::Shape {
    collision::Shape::cuboid([1.0; 3]).unwrap()
}

/// Keeps the first number of its input, which is a list and so travels as its bytes.
struct Sketch;

impl Simulation for Sketch {
    type State = u32;
    type Input = Vec<f32>;
    type Event = ();
    type World<'a> = Track;

    fn step(&self, last: &mut u32, stroke: &Vec<f32>, _: &Context<Track>, _: &mut Vec<()>) {
        *last = stroke.first().map_or(*last, |point| point.to_bits());
    }
}

#[test]
fn a_nan_within_a_list_from_a_client_never_reaches_a_step() {
    for (point, is_refused) in [(1.5, false), (f32::NAN, true), (f32::NEG_INFINITY, true)] {
        let (input, mut bytes) = (codec::encode(&vec![point]).unwrap(), Vec::new());
        let mut writer = codec::BitWriter::appending(&mut bytes);
        // A move with rare fields: one tick on, no frame, and an input of five bytes.
        for (bits, count) in [(0b101, 3), (0b11, 2), (0b10, 2), (0b01_010, 5)] {
            writer.write_bits(bits, count);
        }
        input.iter().for_each(|&byte| writer.write_bits(byte.into(), 8));
        writer.finish().unwrap();

        let mut client = RawClient::new(Movement::new(Sketch), OPEN, 0);
        client.send_bytes(&[0b011]);
        client.send_bytes(&bytes);
        let stats = client.move_server.stats(client.pawn).unwrap();
        assert_eq!(stats.violation.is_some(), is_refused, "{stats:?}");
        let last = f32::from_bits(*client.move_server.state(client.pawn).unwrap());
        assert_eq!(last, if is_refused { 0.0 } else { point });
    }
}
