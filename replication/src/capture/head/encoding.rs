//! An encoding as a number for its form, and the numbers that build it again.

use tickwire_codec::{
    AngleQuantiser, IntegerRange, QuantiserError, RotationQuantiser, ScalarQuantiser,
    lanes::{Encoding, FloatWidth},
};

use crate::{
    base::write_varint,
    capture::{
        bytes::{Input, put_bytes, put_float},
        error::Flaw,
    },
};

const INTEGER: u8 = 0;
const VARIANT: u8 = 1;
const REFERENCE: u8 = 2;
const FLOAT: u8 = 3;
const QUATERNION: u8 = 4;
const STEP: u8 = 5;
const RANGE: u8 = 6;
/// The two ends of a range, in one bit: the only grid that spans zero without having it.
const ENDS: u8 = 7;
const RADIANS: u8 = 8;
const DEGREES: u8 = 9;
const ROTATION: u8 = 10;
const ITEMS: u8 = 11;

const WIDTHS: [(FloatWidth, u8); 3] =
    [(FloatWidth::Half, 16), (FloatWidth::Single, 32), (FloatWidth::Double, 64)];

/// Nothing for an encoding that would not be read back the same.
pub(super) fn write(encoding: &Encoding) -> Option<Vec<u8>> {
    let bits = |width| WIDTHS.iter().find(|(known, _)| known == width).map(|&(_, bits)| bits);
    let floats = |form, values: &[f64]| {
        let mut out = vec![form];
        values.iter().for_each(|&value| put_float(&mut out, value));
        out
    };
    let mut out = Vec::new();
    match encoding {
        Encoding::Integer(range) => {
            out.push(INTEGER);
            write_varint(&mut out, range.min());
            write_varint(&mut out, range.max());
        }
        Encoding::Variant(count) => {
            out.push(VARIANT);
            write_varint(&mut out, *count);
        }
        Encoding::Reference => out.push(REFERENCE),
        Encoding::Float(width) => out.extend([FLOAT, bits(width)?]),
        Encoding::Quaternion(width) => out.extend([QUATERNION, bits(width)?]),
        Encoding::Scalar(grid) => {
            out = match grid.range() {
                None => floats(STEP, &[grid.step()]),
                Some((min, max))
                    if ScalarQuantiser::with_range(min, max, grid.step()) == Ok(*grid) =>
                {
                    floats(RANGE, &[min, max, grid.step()])
                }
                Some((min, max)) => floats(ENDS, &[min, max]),
            }
        }
        Encoding::Angle(angle) => {
            out.extend([if angle.turn() == 360.0 { DEGREES } else { RADIANS }, angle.bits() as u8])
        }
        Encoding::Rotation(rotation) => out.extend([ROTATION, rotation.bits() as u8]),
        Encoding::Items(format) => {
            out.push(ITEMS);
            put_bytes(&mut out, format);
        }
        _ => return None,
    }
    (read(Input(&out)).ok()? == *encoding).then_some(out)
}

pub(super) fn read(mut input: Input) -> Result<Encoding, Flaw> {
    let width = |bits| {
        let found = WIDTHS.iter().find(|&&(_, known)| known == bits);
        found.map(|&(width, _)| width).ok_or(Flaw::Unknown("a float with a width of", bits.into()))
    };
    let built: Result<_, QuantiserError> = match input.byte()? {
        INTEGER => IntegerRange::new(input.signed()?, input.signed()?).map(Encoding::Integer),
        VARIANT => Ok(Encoding::Variant(input.small()?)),
        REFERENCE => Ok(Encoding::Reference),
        FLOAT => Ok(Encoding::Float(width(input.byte()?)?)),
        QUATERNION => Ok(Encoding::Quaternion(width(input.byte()?)?)),
        STEP => ScalarQuantiser::with_step(input.float()?).map(Encoding::Scalar),
        RANGE => ScalarQuantiser::with_range(input.float()?, input.float()?, input.float()?)
            .map(Encoding::Scalar),
        ENDS => ScalarQuantiser::with_bits(input.float()?, input.float()?, 1).map(Encoding::Scalar),
        RADIANS => AngleQuantiser::radians(input.byte()?.into()).map(Encoding::Angle),
        DEGREES => AngleQuantiser::degrees(input.byte()?.into()).map(Encoding::Angle),
        ROTATION => RotationQuantiser::new(input.byte()?.into()).map(Encoding::Rotation),
        ITEMS => Ok(Encoding::Items(input.text()?.into())),
        form => return Err(Flaw::Unknown("an encoding of form", form.into())),
    };
    built.map_err(|error| Flaw::invalid(format!("has an encoding that cannot be: {error}")))
}
