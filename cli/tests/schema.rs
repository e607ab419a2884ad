//! `tickwire schema diff`, on files in a temporary folder.

use std::fs;

use assert_cmd::cargo::cargo_bin_cmd;
use tickwire::{capture::RecorderConfig, prelude::*};

#[derive(Replicate, Clone)]
struct Door {
    open: bool,
}

#[derive(Replicate, Clone)]
#[wire(name = "Door")]
struct Declared {
    open: bool,
    #[wire(default)]
    locked: bool,
}

#[derive(Replicate, Clone)]
#[wire(name = "Door")]
struct Undeclared {
    open: bool,
    locked: bool,
}

fn text<T: Replicate>() -> Vec<u8> {
    Protocol::builder().actor::<T>().build().unwrap().description().to_string().into()
}

fn capture<T: Replicate>() -> Vec<u8> {
    let mut server = Server::new(&Protocol::builder().actor::<T>().build().unwrap());
    server.record(Vec::new(), RecorderConfig::new()).unwrap().finish().unwrap()
}

/// The exit code, and all that was printed.
fn diff(old: &[u8], new: &[u8]) -> (i32, String) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("old"), old).unwrap();
    fs::write(folder.path().join("new"), new).unwrap();
    let mut command = cargo_bin_cmd!("tickwire");
    let output =
        command.current_dir(&folder).args(["schema", "diff", "old", "new"]).output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
    )
}

#[test]
fn either_side_may_be_a_description_or_a_capture() {
    for old in [text::<Door>(), capture::<Door>()] {
        for new in [text::<Declared>(), capture::<Declared>()] {
            let (code, report) = diff(&old, &new);
            assert_eq!(
                (code, report.matches(": works\n  works   `Door.locked`").count()),
                (0, 3),
                "{report}"
            );
        }
        for new in [text::<Undeclared>(), capture::<Undeclared>()] {
            let (code, report) = diff(&old, &new);
            assert_eq!(
                (code, report.matches(": BREAKS\n  breaks  `Door.locked`").count()),
                (1, 3),
                "{report}"
            );
        }
    }
}

#[test]
fn a_description_that_a_shell_saved_as_utf_16_is_the_same() {
    let saved =
        format!("\u{feff}{}", String::from_utf8(text::<Door>()).unwrap().replace('\n', "\r\n"));
    let saved: Vec<_> = saved.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(diff(&saved, &text::<Declared>()), diff(&text::<Door>(), &text::<Declared>()));
}

#[test]
fn a_file_that_cannot_be_read_is_named_and_is_not_taken_for_a_break() {
    for (new, words) in [
        (&text::<Door>()[..60], "error: new: line 3 of the description"),
        (&capture::<Door>()[..30], "error: new: the capture is cut off"),
        (&[0x80; 40], "error: new: this is neither a description nor a capture"),
    ] {
        let (code, report) = diff(&text::<Door>(), new);
        assert!(code == 2 && report.starts_with(words), "{report}");
    }
}
