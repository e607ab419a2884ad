//! What the soccer game's server, its page and its native client share. The rules are `examples/soccer`'s.

#[cfg(target_family = "wasm")]
mod page;

use soccer::{Piece, Score, TICK_RATE};
use tickwire::{SchemaError, prelude::*};

/// A player, and the car that is kept for it.
#[derive(Replicate, Clone, Debug, PartialEq)]
pub struct Driver {
    pub car: u8,
    /// What the player has typed, so it is only ever shown as text.
    #[wire(max_len = 24, clamp)]
    pub name: String,
    /// Whether a bot drives the car for now, since the player's tab is hidden or it was cut off.
    pub is_away: bool,
}

pub fn protocol() -> Result<Protocol, SchemaError> {
    let builder = Protocol::builder().tick_rate(TICK_RATE).actor::<Score>().actor::<Driver>();
    soccer::rollback().register(builder).build()
}

/// The score and the pieces as one line, which is the same on any two ends that have the same world.
pub fn describe(score: Score, mut pieces: Vec<Piece>) -> String {
    pieces.sort_by_key(|piece| format!("{:?}", piece.kind));
    format!("world {score:?} {pieces:?}")
}

pub fn describe_client(client: &Client) -> String {
    let score = client.actors().find_map(|score| client.get(score).ok()).unwrap_or_default();
    describe(score, client.actors().flat_map(|piece| client.get(piece)).collect())
}
