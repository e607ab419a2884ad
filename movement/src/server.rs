//! The server's end: it runs every actor's moves, and its result always wins.

mod actor;
mod control;
pub(crate) mod controller;
pub(crate) mod event;
pub(crate) mod move_server;
mod rate_limit;
mod spawns;
pub(crate) mod stream;
