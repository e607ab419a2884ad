//! A game that sets nothing is right and safe, and a game's mistake is reported.

mod authority;
mod budget;
mod departures;
mod floats;
mod game;
mod references;
mod stale_states;
mod values;
mod viewers;
