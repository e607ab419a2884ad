//! An encoding in a capture's head: a byte for its form, and that form's settings.

use integer_encoding::VarInt;
use tickwire_codec::{
    AngleQuantiser, IntegerRange, QuantiserError, RotationQuantiser, ScalarQuantiser,
    lanes::{Encoding, FloatWidth},
};

use crate::capture::{
    bytes::{Input, text_bytes},
    error::ChunkError,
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

/// Returns `None` for an encoding that would not be read back the same.
pub(super) fn write(encoding: &Encoding) -> Option<Vec<u8>> {
    let bits = |width| WIDTHS.iter().find(|(known, _)| known == width).map(|&(_, bits)| bits);
    let floats = |values: &[f64]| values.iter().flat_map(|value| value.to_le_bytes()).collect();
    let (form, settings) = match encoding {
        Encoding::Integer(range) => {
            (INTEGER, [range.min(), range.max()].map(i64::encode_var_vec).concat())
        }
        Encoding::Variant(count) => (VARIANT, count.encode_var_vec()),
        Encoding::Reference => (REFERENCE, Vec::new()),
        Encoding::Float(width) => (FLOAT, vec![bits(width)?]),
        Encoding::Quaternion(width) => (QUATERNION, vec![bits(width)?]),
        Encoding::Scalar(grid) => match (grid.range(), grid.step()) {
            (None, step) => (STEP, floats(&[step])),
            (Some((min, max)), step)
                if ScalarQuantiser::with_range(min, max, step) == Ok(*grid) =>
            {
                (RANGE, floats(&[min, max, step]))
            }
            (Some((min, max)), _) => (ENDS, floats(&[min, max])),
        },
        Encoding::Angle(angle) if angle.turn() == 360.0 => (DEGREES, vec![angle.bits() as u8]),
        Encoding::Angle(angle) => (RADIANS, vec![angle.bits() as u8]),
        Encoding::Rotation(rotation) => (ROTATION, vec![rotation.bits() as u8]),
        Encoding::Items(layout) => (ITEMS, text_bytes(layout)),
        _ => return None,
    };
    let out = [vec![form], settings].concat();
    (read(Input(&out)).ok()? == *encoding).then_some(out)
}

pub(super) fn read(mut input: Input) -> Result<Encoding, ChunkError> {
    let width = |bits: u8| match WIDTHS.iter().find(|&&(_, known)| known == bits) {
        Some(&(width, _)) => Ok(width),
        None => Err(ChunkError::Unknown("a float with a width of", bits.into())),
    };
    let built: Result<_, QuantiserError> = match input.byte()? {
        INTEGER => IntegerRange::new(input.signed()?, input.signed()?).map(Encoding::Integer),
        VARIANT => Ok(Encoding::Variant(input.bounded()?)),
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
        form => return Err(ChunkError::Unknown("an encoding of form", form.into())),
    };
    built.map_err(|error| ChunkError::invalid(format!("has an encoding that cannot be: {error}")))
}
