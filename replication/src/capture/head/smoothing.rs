//! Smoothing settings in a capture's head. All are written, so that a capture does not depend on a
//! release's defaults.

use std::time::Duration;

use integer_encoding::VarInt;

use crate::{
    capture::{
        bytes::{Input, skip_property, write_property},
        error::{ChunkError, ensure},
    },
    schema::Smoothing,
};

const INTERPOLATES: u64 = 1;
const EXTRAPOLATION_TIME: u64 = 3;
const EXTRAPOLATION_DISTANCE: u64 = 5;
const BLEND_BACK: u64 = 7;
const HANDOVER: u64 = 9;
const SNAP_DISTANCE: u64 = 11;

pub(super) fn write(smoothing: &Smoothing) -> Vec<u8> {
    let mut out = Vec::new();
    write_property(&mut out, INTERPOLATES, [u8::from(smoothing.interpolates)]);
    for (tag, time) in [(BLEND_BACK, smoothing.blend_back), (HANDOVER, smoothing.handover)] {
        write_property(&mut out, tag, (time.as_nanos() as u64).encode_var_vec());
    }
    let floats = [
        (EXTRAPOLATION_TIME, Some(smoothing.extrapolation.seconds)),
        (EXTRAPOLATION_DISTANCE, smoothing.extrapolation.distance),
        (SNAP_DISTANCE, smoothing.snap_distance),
    ];
    for (tag, value) in floats {
        if let Some(value) = value {
            write_property(&mut out, tag, value.to_le_bytes());
        }
    }
    out
}

pub(super) fn read(mut input: Input) -> Result<Smoothing, ChunkError> {
    let mut smoothing = Smoothing::new();
    while let Some((tag, mut value)) = input.property()? {
        match tag {
            INTERPOLATES => smoothing.interpolates = value.byte()? != 0,
            EXTRAPOLATION_TIME => smoothing.extrapolation.seconds = value.float()?,
            EXTRAPOLATION_DISTANCE => smoothing.extrapolation.distance = Some(value.float()?),
            BLEND_BACK => smoothing.blend_back = Duration::from_nanos(value.unsigned()?),
            HANDOVER => smoothing.handover = Duration::from_nanos(value.unsigned()?),
            SNAP_DISTANCE => smoothing.snap_distance = Some(value.float()?),
            _ => skip_property("a setting for smoothing with the tag", tag)?,
        }
    }
    ensure(smoothing.extrapolation.seconds >= 0.0, "extrapolates for less than no time")?;
    Ok(smoothing)
}
