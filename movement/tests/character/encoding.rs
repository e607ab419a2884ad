//! The input and the state as bits.

use std::f64::consts::{FRAC_PI_2, TAU};

use fastrand::Rng;
use tickwire_movement::{Simulation, character::*};
use tickwire_replication::codec::*;

use crate::rig::*;

const ANGLE_STEP: f64 = TAU / 16384.0;

/// The size of a change, which the other end has decoded.
fn bits(input: CharacterInput, baseline: CharacterInput) -> usize {
    assert_eq!(decode_delta(&encode_delta(&input, &baseline).unwrap(), &baseline), Ok(input));
    let mut bytes = [0; 32];
    let mut writer = BitWriter::new(&mut bytes);
    writer.write_delta(&input, &baseline, &Lossless).unwrap();
    writer.position()
}

#[test]
fn a_change_of_input_takes_few_bits() {
    let degrees = |yaw: f64, pitch: f64| idle().with_aim(yaw.to_radians(), pitch.to_radians());
    assert_eq!(bits(idle(), idle()), 1);
    assert_eq!(bits(idle().with_jump(true), idle()), 9);
    assert_eq!(bits(idle().with_stick(1.0, 0.0), idle()), 14);
    assert_eq!(bits(degrees(0.3, 0.0), idle()), 11);
    assert_eq!(bits(degrees(1.0, 0.3), idle()), 19);
    assert_eq!(bits(degrees(179.9, 0.0), degrees(-179.9, 0.0)), 11);
    assert_eq!(Layout::of::<CharacterInput>().max_bytes(), Some(9));
}

#[test]
fn every_change_of_yaw_is_decoded() {
    for steps in -8192..8192 {
        let input = idle().with_aim(f64::from(steps) * ANGLE_STEP, 0.0);
        assert_near(input.yaw(), f64::from(steps) * ANGLE_STEP, 1e-12);
        assert!(bits(input, idle().with_aim(3.0, 0.0)) <= 29);
    }
}

#[test]
fn any_float_makes_an_input_within_bounds() {
    for bad in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 1e300, -7.0] {
        let input = through_wire(&idle().with_stick(bad, bad).with_aim(bad, bad).with_rise(bad));
        let [forward, right] = input.stick();
        assert!(forward.hypot(right) <= 1.0 + 1e-12 && input.rise().abs() <= 1.0);
        assert!(input.pitch().abs() <= FRAC_PI_2 && input.yaw().is_finite());
    }
}

#[test]
fn letting_go_keeps_the_aim_and_the_crouch() {
    let kept = idle().with_aim(1.0, -0.5).with_crouch(true);
    let last =
        kept.with_stick(1.0, 1.0).with_rise(1.0).with_jump(true).with_clip(Some(ClipId::new(1)));
    assert_eq!(Character::default().neutral(&last), kept);
}

#[test]
fn no_bytes_make_an_input_that_outruns_an_honest_one() {
    let (mut random, mut rig, mut decoded) = (Rng::with_seed(1), Rig::new(ground(), [0.0; 3]), 0);
    let mut input = idle();
    for _ in 0..5000 {
        let bytes = random.u128(..).to_le_bytes();
        let mut next = input;
        if BitReader::new(&bytes).read_delta(&mut next, &Lossless).is_err() {
            continue;
        }
        (input, decoded) = (next, decoded + 1);
        rig.character.bound(&mut next);
        assert_eq!(next, next.with_aim(next.yaw(), next.pitch()));
        for _ in 0..20 {
            let before = rig.position();
            rig.step(input);
            let after = rig.position();
            assert!((after[0] - before[0]).hypot(after[2] - before[2]) < 0.1002);
        }
        rig.character.teleport(&mut rig.state, [0.0; 3]);
    }
    assert!(decoded > 1000);
}

#[test]
fn whatever_decodes_as_a_state_can_be_stepped() {
    let (mut random, mut rig, mut decoded) = (Rng::with_seed(2), Rig::new(ground(), [0.0; 3]), 0);
    for _ in 0..5000 {
        let bytes: Vec<u8> = (0..96).map(|_| random.u8(..)).collect();
        if let Ok(state) = CharacterState::read_wire(&Lossless, &mut BitReader::new(&bytes)) {
            (rig.state, decoded) = (state, decoded + 1);
            rig.step(run_east());
            assert!(rig.speed().is_finite());
        }
    }
    assert!(decoded > 500);
}

#[test]
fn a_running_state_is_small() {
    let mut rig = Rig::new(ground(), [100.0, 0.0, 100.0]);
    rig.hold(1.0, run_east());
    assert_eq!(encode(&rig.state).unwrap().len(), 25);
}
