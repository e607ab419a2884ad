//! Replication as a game sees it, through the public API alone: a file for each scenario.

mod game;
mod pair;

mod accounting;
mod away;
mod budget;
mod channels;
mod digest;
mod handshake;
mod hostile_bytes;
mod jitter;
mod long_runs;
mod loss;
mod misuse;
mod optimism;
mod ordering;
mod pending;
mod probes;
mod restart;
mod schemas;
mod threads;
mod timeline;
mod transports;
