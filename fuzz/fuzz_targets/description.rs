#![no_main]

#[allow(dead_code, reason = "only its types are needed")]
#[path = "../../replication/tests/versions/game.rs"]
mod game;
#[path = "../../replication/tests/versions/hostile/any_description.rs"]
mod property;

const TEXTS: [&str; 3] = [
    include_str!("../../replication/tests/versions/golden/old-v1.txt"),
    include_str!("../../replication/tests/versions/golden/new-v1.txt"),
    include_str!("../../replication/tests/versions/golden/forms-v1.txt"),
];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    property::check(&TEXTS, bytes);
    // Bytes as they are find what no edit of a valid text would.
    let text = format!(
        "tickwire protocol 1 tick rate 1 rpc a (both ways): {}",
        String::from_utf8_lossy(bytes)
    );
    _ = text.parse::<tickwire_replication::Description>();
});
