//! Plays games on a `TestNetwork`, through the plugin's public API.

#[cfg(feature = "avian3d")]
mod avian;
#[cfg(feature = "character")]
mod character;
mod components;
mod connections;
mod convergence;
mod entities;
mod game;
#[cfg(all(feature = "leafwing", feature = "headless-all"))]
mod leafwing;
mod messages;
mod prediction;
mod rockets;
mod settings;
mod tools;
