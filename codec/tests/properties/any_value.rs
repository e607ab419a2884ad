//! Any value is refused, or comes back within its error bound: alone, as a delta and as lanes.

use arbitrary::{Result, Unstructured};
use tickwire_codec::*;

use crate::specimen::{Specimen, through_lanes};

pub fn check(input: &mut Unstructured<'_>) -> Result<()> {
    quantisers(input)?;
    specimen(&input.arbitrary()?, &input.arbitrary()?);
    Ok(())
}

fn specimen(value: &Specimen, baseline: &Specimen) {
    let (replicated, fitted) = through_lanes(value);
    let bytes = match encode(value) {
        Ok(bytes) => bytes,
        Err(error) if matches!(error.problem(), Problem::TooDeep(_)) => return,
        Err(error) => return assert!(!fitted && error.field().starts_with("Specimen."), "{error}"),
    };
    assert_eq!(encode_into(value, &mut vec![0xff; bytes.len()]), Ok(&bytes[..]));
    let (back, replicated) = (decode::<Specimen>(&bytes).unwrap(), replicated.unwrap());
    assert!(fitted);
    assert_eq!(encode(&back).as_ref(), Ok(&bytes));
    match value {
        // Unit vectors lie on another grid as lanes.
        Specimen::Directions(..) => {}
        Specimen::Reals { .. } => assert_eq!(replicated, back),
        _ => assert_eq!((&back, &replicated), (value, value)),
    }
    assert_eq!(encode_delta(value, &back), Ok(vec![0]));
    if let Ok(known) = encode(baseline) {
        let patched = decode_delta(
            &encode_delta(value, baseline).unwrap(),
            &decode::<Specimen>(&known).unwrap(),
        );
        assert_eq!(patched, Ok(back));
    }
}

fn round_trip<T: Wire<F>, F>(value: T, format: &F) -> Option<T> {
    let mut bytes = Vec::new();
    let mut writer = BitWriter::appending(&mut bytes);
    value.write_wire(format, &mut writer).ok()?;
    writer.finish().unwrap();
    let mut reader = BitReader::new(&bytes);
    let back = T::read_wire(format, &mut reader).unwrap();
    reader.finish().unwrap();
    Some(back)
}

/// The angle between a vector of any length and a unit vector.
fn angle(any: &[f64], unit: &[f64]) -> f64 {
    let largest = any.iter().fold(0.0, |most: f64, part| most.max(part.abs()));
    let length = any.iter().map(|part| (part / largest).powi(2)).sum::<f64>().sqrt();
    let square: f64 = any.iter().zip(unit).map(|(a, b)| (a / largest / length - b).powi(2)).sum();
    2.0 * (square.sqrt() / 2.0).min(1.0).asin()
}

fn quantisers(input: &mut Unstructured<'_>) -> Result<()> {
    let [x, y, z, w]: [f64; 4] = match input.arbitrary()? {
        true => input.arbitrary()?,
        false => input.arbitrary::<[i32; 4]>()?.map(|number| f64::from(number) / 1024.0),
    };
    let scalar: ScalarQuantiser = input.arbitrary()?;
    match round_trip([x, y], &scalar) {
        Some([back, _]) => {
            let (min, max) = scalar.range().unwrap_or((f64::MIN, f64::MAX));
            let slack = (x.abs() + back.abs() + scalar.range().map_or(0.0, |_| max - min)) * 1e-15;
            let beyond_open_end = scalar.quantise(x).abs() == 1 << 50;
            assert!(
                (back - x.clamp(min, max)).abs() <= scalar.max_error() + slack || beyond_open_end
            );
        }
        None => assert!(!scalar.fits(x) || !scalar.fits(y)),
    }
    let yaw: AngleQuantiser = input.arbitrary()?;
    if let Some(back) = round_trip(x, &yaw) {
        let miss = (back - x % yaw.turn()).rem_euclid(yaw.turn());
        assert!(miss.min(yaw.turn() - miss) <= yaw.max_error() + 1e-12);
    }
    let rotation: RotationQuantiser = input.arbitrary()?;
    if let Some(back) = round_trip([x, y, z, w], &rotation) {
        let miss = angle(&[x, y, z, w], &back).min(angle(&[-x, -y, -z, -w], &back));
        assert!(2.0 * miss <= rotation.max_error());
    }
    let unit: UnitQuantiser = input.arbitrary()?;
    if let Some(back) = round_trip([x, y, z], &unit).filter(|_| [x, y, z] != [0.0; 3]) {
        assert!(angle(&[x, y, z], &back) <= unit.max_error() + 1e-15);
    }
    if let Some(back) = round_trip(x, &HalfQuantiser).filter(|_| x.is_finite()) {
        assert!((back - x).abs() <= (x.abs() / 2047.0).max(3e-8));
    }
    Ok(())
}
