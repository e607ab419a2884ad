//! No bytes make a decoder panic, and whatever decodes also round-trips.

use std::sync::Arc;

use arbitrary::{Result, Unstructured};
use tickwire_codec::{lanes::*, unreal::*, *};

use crate::specimen::Specimen;

pub fn check(input: &mut Unstructured<'_>) -> Result<()> {
    let bytes = input.bytes(input.len())?;
    message(bytes);
    part::<Vec<Specimen>>(bytes);
    part::<(String, Vec<u8>, bitvec::vec::BitVec)>(bytes);
    for version in [1, 23, 36] {
        unreal_format(bytes, RepMovementFormat::new(version), |movement: &RepMovement| {
            movement
                .location
                .iter()
                .chain(&movement.linear_velocity)
                .chain(movement.angular_velocity.iter().chain(&movement.acceleration).flatten())
                .all(|part| part.abs() < 1e6)
        });
    }
    unreal_format(bytes, Lossless, |_: &NetGuidExport| true);
    unreal_format(bytes, Lossless, |_: &(MoveFlags, ViewAngles)| true);
    unreal_format(bytes, FString, |_: &String| true);
    unreal_format(bytes, PackedInt, |_: &u32| true);
    unreal_format(bytes, BoundedInt::new(1 + bytes.len() as u32), |_: &u32| true);
    unreal_format(bytes, FixedFloat::NORMAL, |vector: &[f64; 3]| {
        vector.iter().all(|part| *part >= -1.0)
    });
    Ok(())
}

/// The engine's decoders accept a little more than its encoders write; `writable` says what.
fn unreal_format<T: Wire<F>, F>(bytes: &[u8], format: F, writable: impl Fn(&T) -> bool) {
    let written = |value: &T| {
        let mut bytes = Vec::new();
        let mut writer = BitWriter::appending(&mut bytes);
        value.write_wire(&format, &mut writer).and_then(|()| writer.finish()).map(|_| bytes)
    };
    if let Some(value) = T::read_wire(&format, &mut BitReader::new(bytes)).ok().filter(writable) {
        let bytes = written(&value).unwrap();
        assert_eq!(
            written(&T::read_wire(&format, &mut BitReader::new(&bytes)).unwrap()),
            Ok(bytes)
        );
    }
}

fn message(bytes: &[u8]) {
    let (value, rest) = match decode_prefix::<Specimen>(bytes) {
        Ok(found) => found,
        Err(error) => return assert!(error.bit() <= 8 * bytes.len(), "{error}"),
    };
    // A rotation or a direction can have two codes, and the encoder uses one of them.
    let settled = decode::<Specimen>(&encode(&value).unwrap()).unwrap();
    assert!(settled == value || matches!(value, Specimen::Directions(..)));
    assert_eq!(decode(&encode(&settled).unwrap()).as_ref(), Ok(&settled));
    if let Ok(changed) = decode_delta(rest, &settled) {
        let delta = encode_delta(&changed, &settled).unwrap();
        assert_eq!(encode(&decode_delta(&delta, &settled).unwrap()), encode(&changed));
    }
}

/// Raises a type whose parts all hold `bytes`, cut into items at each 0xff.
fn part<T: Lanes>(bytes: &[u8]) {
    let mut items = Items::default();
    bytes.split(|&byte| byte == 0xff).for_each(|item| items.push(item));
    let parts = [(); 3].map(|()| Arc::new(items.clone()));
    if let Ok(value) = T::raise(&Lossless, &mut RowReader::new(&[], &parts)) {
        let (back, fitted) = crate::specimen::through_lanes(&value);
        assert!(back.is_ok() && fitted);
    }
}
