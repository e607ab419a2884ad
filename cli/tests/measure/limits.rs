//! Files that would take without end are refused by a program that has little memory.
#![cfg(target_os = "linux")]

use std::io::Write;

use assert_cmd::{Command, cargo::cargo_bin};
use flate2::{Compression, write::GzEncoder};

use crate::workspace::*;

const KIBIBYTES: u32 = 256 * 1024;

#[track_caller]
fn assert_refused(trace: impl AsRef<[u8]>, words: &str) {
    let workspace = Workspace::with(trace);
    let script = format!(r#"ulimit -v {KIBIBYTES} && exec "$0" measure "$1""#);
    let mut shell = Command::new("sh");
    shell.arg("-c").arg(script).arg(cargo_bin!("tickwire")).arg(workspace.path("trace.csv"));
    let run = shell.assert().failure();
    let message = String::from_utf8_lossy(&run.get_output().stderr);
    assert!(message.contains("error: ") && message.contains(words), "{message}");
}

/// A header, and then a mebibyte of `filler` for each of 4,096 members.
fn bomb(filler: &str) -> Vec<u8> {
    let gzip = |text: &str| {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
        encoder.write_all(text.as_bytes()).unwrap();
        encoder.finish().unwrap()
    };
    let member = gzip(&filler.repeat((1 << 20) / filler.len()));
    [gzip("tick,id,x,y\n0,a,0,0\n"), member.repeat(4096)].concat()
}

#[test]
fn a_gzip_bomb_is_refused_whatever_it_holds() {
    assert_refused(bomb("0"), "bytes in one line");
    assert_refused(bomb("\n"), "for each byte of gzip");
    assert_refused(bomb("0,a,0,0\n"), "for each byte of gzip");
}

#[test]
fn a_tick_of_a_trillion_is_refused() {
    assert_refused("tick,id,x,y\n0,a,0,0\n1000000000000,a,1,1\n", "ticks apart");
}
