//! Any bytes to a client in the middle of a game.
#![no_main]

mod live_game;

libfuzzer_sys::fuzz_target!(|steps: Vec<live_game::Step>| live_game::play(
    live_game::Victim::Client,
    &steps
));
