//! Random games on bad links, against a simple model of what each client may hold and must end with.
//!
//! `scenario` is also a fuzz target, whose input makes the choices that a seed makes here.

mod scenario;

use scenario::{Choices, Coverage};

/// Games that reach corners which the first seeds do not.
const RARE: [u64; 10] = [129, 173, 179, 180, 227, 279, 382, 387, 832, 964];

/// Set `TICKWIRE_SEEDS` to try more, as in `1000..5000`.
fn seeds() -> Vec<u64> {
    let wanted = std::env::var("TICKWIRE_SEEDS").ok();
    let parse = |text: &str| {
        text.split_once("..").and_then(|(start, end)| Some(start.parse().ok()?..end.parse().ok()?))
    };
    wanted.map_or((0..50).chain(RARE).collect(), |text| {
        parse(&text).expect("a range of seeds").collect()
    })
}

#[test]
fn clients_hold_only_what_was_true_and_theirs_to_see_and_end_up_with_the_servers_world() {
    let (mut total, mut failed) = (Coverage::default(), Vec::new());
    for seed in seeds() {
        let outcome = std::panic::catch_unwind(|| scenario::play(Choices::new(seed, &[]), 200));
        outcome.map_or_else(|_| failed.push(seed), |coverage| total.add(coverage));
    }
    assert!(failed.is_empty(), "the seeds {failed:?} failed");
    // The checks prove nothing unless the games got as far as these.
    for (what, count) in total.counts() {
        assert!(count > 20, "only {count} {what}");
    }
}

#[test]
fn a_level_that_is_reported_over_the_worst_link_still_catches_up() {
    let bytes = b"rge+\xff\xff\xff\xff\xff\xf7\x7f\r\0)\0";
    scenario::play(Choices::new(0xb8, bytes), 1);
}
