//! What a receiver shows: the sender's clock, the states kept, and the values between and after
//! them.

// The clocks.
mod back_time;
mod delays;
mod owner_clock;
mod playout;
mod remote_clock;
mod slew;

// What has been received.
mod complete_ticks;
mod frame;
mod states;

// Interpolation and extrapolation.
mod arithmetic;
mod between;
mod blend;
mod curve;
mod fade;
mod plan;
mod reader;
mod sample;
mod trajectory;

// Numbers that are a function of time.
mod float_bits;
mod ramp;

pub(crate) use self::{
    arithmetic::{distance, position_of},
    complete_ticks::CompleteTicks,
    fade::Fade,
    frame::Arrivals,
    owner_clock::OwnerClock,
    plan::Timeline,
    playout::Playout,
    sample::RawSample,
    states::{States, Timestamp},
    trajectory::Trajectory,
};
pub use self::{
    back_time::BackTime,
    frame::Frame,
    ramp::Ramp,
    sample::{Motion, Sample},
};
