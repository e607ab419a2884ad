//! Prediction: the game's own systems, stepped on the server and replayed on its clients.

pub(crate) mod client;
pub(crate) mod commands;
pub(crate) mod events;
pub(crate) mod host_drawing;
pub(crate) mod input;
pub(crate) mod register;
pub(crate) mod rewind;
pub(crate) mod schedule;
pub(crate) mod server;
pub(crate) mod snapshots;
pub(crate) mod step;
