//! The controlling client's end: it moves at once, and adopts the server's state when the two differ.

mod answers;
mod clock;
pub(crate) mod events;
mod history;
pub(crate) mod predictor;
mod recording;
pub(crate) mod spawns;
pub(crate) mod stream;
