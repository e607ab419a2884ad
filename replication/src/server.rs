//! The end that owns the world.

mod actors;
mod admission;
mod authority;
mod calls;
mod clients;
mod collector;
mod config;
mod connection;
mod end;
mod event;
mod intake;
mod rewind;
mod roster;
mod sections;
mod spectator;
mod transport;
mod workers;

pub use self::{config::ServerConfig, end::Server, event::ServerEvent};
