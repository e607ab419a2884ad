//! What clients draw, what they write, and what the server rewinds.

mod authority;
mod back_time;
mod clock;
mod curves;
mod detail;
mod events;
mod extrapolation;
mod game;
mod handover;
mod rewind;
mod sections;
mod send_rate;
mod starts;
mod transforms;
mod validation;
