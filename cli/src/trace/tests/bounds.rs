//! Each limit refuses a file past it.

use std::io::repeat;

use super::*;
use crate::trace::limits::Limit;

/// Checks that `file` needs exactly `most` of one limit.
#[track_caller]
fn assert_needs(file: &[u8], limit: fn(&mut Limits) -> &mut Limit, most: u64, unit: &str) {
    let mut limits = Limits::DEFAULT;
    limit(&mut limits).most = most;
    read_within(file, None, &limits, |_| {}).unwrap();
    limit(&mut limits).most -= 1;
    let message = read_within(file, None, &limits, |_| {}).unwrap_err().to_string();
    let expected = format!("more than {} {unit}", most - 1);
    assert!(message.contains(&expected), "{message}");
}

fn with_extras(count: usize) -> String {
    let names: String = (0..count).map(|n| format!(",c{n}")).collect();
    format!("tick,id,x,y{names}\n0,a,0,0{}\n", ",0".repeat(count))
}

#[test]
fn counts_are_refused_one_past_their_limit() {
    let file = b"tick,id,x,y\n0,a,0,0\n\n0,b,0,0\n1,b,0,0\n";
    assert_needs(file, |l| &mut l.bytes, 37, "bytes");
    assert_needs(file, |l| &mut l.line_bytes, 11, "bytes in one line");
    assert_needs(file, |l| &mut l.lines, 5, "lines");
    assert_needs(file, |l| &mut l.rows, 3, "rows");
    assert_needs(file, |l| &mut l.cells, 12, "cells");
    assert_needs(file, |l| &mut l.entities, 2, "ids");
}

#[test]
fn the_size_limit_applies_after_unpacking() {
    let file = PLAIN.to_owned() + &"\n".repeat(5_000 - PLAIN.len());
    assert_needs(&gzip(file), |l| &mut l.bytes, 5_000, "bytes");
}

#[test]
fn a_gzip_bomb_is_refused_early() {
    let member = gzip((" ".repeat(1 << 16) + "\n").repeat(16));
    let bomb = [gzip(PLAIN), member.repeat(4_000)].concat();
    let mut taken = 0;
    let error = read_within(&bomb[..], None, &Limits::DEFAULT, |done| taken = done).unwrap_err();
    assert!(error.to_string().contains("for each byte of gzip"), "{error}");
    assert!(taken < 200_000, "read {taken} bytes");
}

#[test]
fn endless_input_is_refused() {
    let refusal = |start: &str, byte| {
        let input = start.as_bytes().chain(repeat(byte));
        from_reader(input).unwrap_err().to_string()
    };
    assert!(refusal("", b'a').contains("262144 bytes in one line"));
    assert!(refusal("", b'\n').starts_with("found no header"));
    assert!(refusal("tick,id,x,y\n\"", b'\n').starts_with("line 2: a quotation"));
}

#[test]
fn too_many_columns_are_refused() {
    assert_eq!(load(with_extras(198)).columns().len(), 200);
    assert!(refusal(with_extras(199)).contains("more than 200 columns"));
    assert!(refusal(with_extras(997)).contains("more than 1000 columns"));
}

#[test]
fn ticks_too_far_apart_are_refused() {
    let file = |first: i64, last: i64| format!("tick,id,x,y\n{first},a,0,0\n{last},a,0,0\n");
    assert_eq!(load(file(-1, 9_999_999)).tick_count(), 10_000_001);
    assert_refused(file(-1, 10_000_000), "tick -1 on line 2 and tick 10000000");
    assert!(refusal(file(i64::MAX, i64::MIN)).contains("10000000 ticks apart"));
}
