//! Prediction and remote actors, over the harness.

mod cart;
mod character;
mod cheating;
mod control;
mod corrections;
mod drawing;
mod events;
mod handover;
mod killcam;
mod mismatches;
mod moves;
mod out_of_range;
mod physics;
mod poses;
mod proxies;
mod raw_client;
mod raw_stream;
mod rig;
mod sending;
mod spawns;
mod split_screen;
