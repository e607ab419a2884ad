//! `tickwire arena` as its user runs it: real processes, on loopback sockets.
//!
//! No test asks that a tick rate be held. `.ci/arena` has the heavier runs.

mod crashes;
mod flags;
mod hostile_traffic;
mod one_process;
mod process;
mod relay;
mod wire_bytes;
