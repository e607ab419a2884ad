//! Prediction and remote actors, over the harness.

mod cart;
mod cheating;
mod control;
mod corrections;
mod course;
mod drawing;
mod events;
mod handover;
mod killcam;
mod mismatches;
mod moves;
mod out_of_range;
mod physics;
mod proxies;
mod raw;
mod rig;
mod split_screen;
