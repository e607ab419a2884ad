//! Several bodies predicted together, through the public API alone: a file for each topic.

mod raw_player;
#[path = "../prediction/raw_stream.rs"]
mod raw_stream;
mod rig;
mod rink;

mod agreement;
mod budget;
mod cheating;
mod clock;
mod crowd;
mod events;
mod handover;
mod predicted_set;
mod seats;
mod spawns;
