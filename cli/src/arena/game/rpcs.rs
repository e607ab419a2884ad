//! The login, and the RPCs.

use tickwire::prelude::*;

/// The server's reason for refusing a player who comes too late.
pub const MATCH_IS_OVER: &str = "the match is over";

#[derive(Wire)]
pub struct Login {
    #[wire(max_len = 32)]
    pub name: String,
    #[wire(max_len = 256)]
    pub password: String,
}

/// The client has built the map, and so can predict a character.
#[derive(Wire)]
pub struct Ready;

/// The player that this is called on has fired its rifle.
#[derive(Wire)]
pub struct Tracer {
    #[wire(step = 0.5)]
    pub length: f64,
}

#[derive(Wire)]
pub struct Say {
    #[wire(max_len = 100)]
    pub text: String,
}

/// What somebody [said](Say).
#[derive(Wire)]
pub struct Chat {
    pub player: NetId,
    #[wire(max_len = 100)]
    pub text: String,
}

/// The answer to a client's [`WorldDump`](super::world_dump::WorldDump).
#[derive(Wire)]
pub struct ComparisonResult {
    pub differences: u32,
}
