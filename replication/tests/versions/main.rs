//! Servers, clients and captures whose protocols differ.

mod descriptions;
mod game;
mod hostile;
mod levels;
mod random;
mod reading;
mod refusals;
mod rpcs;
mod writing;
