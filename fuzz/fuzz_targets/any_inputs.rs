//! Any bytes as a client's inputs, to a server that steps its bodies together.
#![no_main]
#![expect(dead_code, reason = "the tests use more of these modules")]

#[path = "../../movement/tests/rollback/raw_player.rs"]
mod raw_player;
#[path = "../../movement/tests/prediction/raw_stream.rs"]
mod raw_stream;
#[path = "../../movement/tests/rollback/rink.rs"]
mod rink;

libfuzzer_sys::fuzz_target!(|packets: Vec<(bool, &[u8])>| {
    let mut player = raw_player::RawPlayer::new();
    packets.iter().take(200).for_each(|&(is_framed, bytes)| player.tick(is_framed, bytes));
});
