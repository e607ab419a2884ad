//! Every setting is written, so that a capture does not depend on a release's defaults.

use std::time::Duration;

use crate::{
    base::write_varint,
    capture::{
        bytes::{Input, put_float, put_property, skip_property},
        error::{Flaw, ensure},
    },
    schema::Smoothing,
};

const INTERPOLATES: u64 = 1;
const EXTRAPOLATION_TIME: u64 = 3;
const EXTRAPOLATION_DISTANCE: u64 = 5;
const BLEND_BACK: u64 = 7;
const HANDOVER: u64 = 9;
const SNAP_DISTANCE: u64 = 11;

pub(super) fn write(smoothing: &Smoothing, out: &mut Vec<u8>) {
    put_property(out, INTERPOLATES, |out| out.push(smoothing.interpolates.into()));
    for (tag, time) in [(BLEND_BACK, smoothing.blend_back), (HANDOVER, smoothing.handover)] {
        put_property(out, tag, |out| write_varint(out, time.as_nanos() as u64));
    }
    let floats = [
        (EXTRAPOLATION_TIME, Some(smoothing.extrapolation.seconds)),
        (EXTRAPOLATION_DISTANCE, smoothing.extrapolation.distance),
        (SNAP_DISTANCE, smoothing.snap_distance),
    ];
    for (tag, value) in floats {
        value.into_iter().for_each(|value| put_property(out, tag, |out| put_float(out, value)));
    }
}

pub(super) fn read(input: Input) -> Result<Smoothing, Flaw> {
    let mut smoothing = Smoothing::new();
    input.properties(|tag, mut value| {
        match tag {
            INTERPOLATES => smoothing.interpolates = value.byte()? != 0,
            EXTRAPOLATION_TIME => smoothing.extrapolation.seconds = value.float()?,
            EXTRAPOLATION_DISTANCE => smoothing.extrapolation.distance = Some(value.float()?),
            BLEND_BACK => smoothing.blend_back = Duration::from_nanos(value.unsigned()?),
            HANDOVER => smoothing.handover = Duration::from_nanos(value.unsigned()?),
            SNAP_DISTANCE => smoothing.snap_distance = Some(value.float()?),
            _ => skip_property("a setting for smoothing with the tag", tag)?,
        }
        Ok(())
    })?;
    ensure(smoothing.extrapolation.seconds >= 0.0, "extrapolates for less than no time")?;
    Ok(smoothing)
}
