//! Who gets which actor, and when, through the public API alone: a file for each topic.

mod game;

mod channels;
mod distance;
mod dormancy;
mod fog;
mod hiding;
mod large_worlds;
mod levels;
mod misuse;
mod ownership;
mod predicted;
mod priority;
mod relevancy;
mod resumption;
mod statistics;
mod tolerance;
mod turns;
