//! Descriptions that no honest peer has.

mod any_description;

use std::fmt::Write;

use fastrand::Rng;
use tickwire_replication::*;

use crate::descriptions::{FORMS, NEW, OLD};

#[test]
fn no_edit_of_a_description_makes_anything_panic() {
    let mut random = Rng::with_seed(1);
    let valid = (0..6000).filter(|_| {
        let edits: Vec<_> = (0..1 + 5 * random.usize(1..3)).map(|_| random.u8(..)).collect();
        any_description::check(&[OLD, NEW, FORMS], &edits)
    });
    assert!(valid.count() > 200);
}

fn with_field(layout: &str) -> String {
    OLD.replace("open: bool", &format!("open: bool field x (default): {layout}"))
}

#[test]
fn what_would_take_much_memory_or_stack_is_refused() {
    let many = (0..300).fold(String::new(), |mut all, number| {
        write!(all, "type T{number} field x: [u8; 1000] ").unwrap();
        all
    });
    for (text, words) in [
        (with_field(&"optional ".repeat(100_000)), "nested more than 64 deep"),
        (with_field(&"(".repeat(2_000_000)), "longer than 1048576 bytes"),
        (with_field("[[[u8; 4000000000]; 4000000000]; 4000000000]"), "no row has room"),
        (with_field("4000000000 components as step 1"), "no row has room"),
        (with_field("[text of up to 9 bytes; 1000]"), "no row has room"),
        (with_field("{a: the type 1 out}"), "no row has room"),
        (with_field("boxed {a: the type 2 out}"), "there is no type 2 out"),
        (with_field("5 components as 8-bit unit vector"), "cannot have 5 components"),
        (with_field("{a: u8, b (alias a): u8}"), "\"a\" names two things"),
        (OLD.replace("type Door", &(many + "type Door")), "more than 262144 values"),
    ] {
        let error = text.parse::<Description>().unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn a_default_of_countless_empty_values_is_refused() {
    for empty in ["[{}; 4000000000]", "boxed {a (default []): [{}; 4000000000]}"] {
        let member = format!("b (default [3]): ({empty}, list of up to 9 {empty})");
        let [server, client] =
            ["{}".into(), format!("{{{member}}}")].map(|it| with_field(&it).parse().unwrap());
        assert!(!Description::diff(&client, &server).old_client.breaks.is_empty());
    }
}
