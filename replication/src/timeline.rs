//! What a receiver shows: the sender's clock, the states kept, and the values between and after them.

mod back_time;
mod blend;
mod clock;
mod complete_ticks;
mod curve;
mod float_bits;
mod frame;
mod glide;
mod needs;
mod owner_clock;
mod plan;
mod playout;
mod ramp;
mod reader;
mod sample;
mod states;
mod trajectory;

pub use self::{
    back_time::BackTime,
    frame::Frame,
    ramp::Ramp,
    sample::{Motion, Sample},
};
pub(crate) use self::{
    blend::Fade,
    complete_ticks::CompleteTicks,
    frame::Arrivals,
    owner_clock::OwnerClock,
    playout::Playout,
    reader::{Timeline, Values, dequantise},
    sample::RawSample,
    states::{States, Timestamp},
    trajectory::{Trajectory, distance, position_of},
};
