//! The convergence test, with the input making the game's choices.
#![no_main]

#[path = "../../replication/tests/convergence/scenario.rs"]
#[allow(dead_code, reason = "only the test adds up what happened")]
mod scenario;

libfuzzer_sys::fuzz_target!(|input: (u8, &[u8])| {
    let (seed, choices) = input;
    scenario::play(scenario::Choices::new(seed.into(), choices), choices.len() / 12);
});
