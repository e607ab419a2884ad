use std::fs;

use tickwire::prelude::*;

use crate::fixture::*;

#[track_caller]
fn assert_fails(fixture: &Fixture, arguments: &str, words: &str) -> String {
    let (succeeded, out, errors) = fixture.run(&format!("inspect {arguments}"));
    assert!(!succeeded && out.is_empty() && errors.contains(words), "{out}{errors}");
    errors
}

#[test]
fn a_capture_that_was_cut_off_is_shown_up_to_its_last_whole_chunk_with_a_warning() {
    let fixture = Fixture::new();
    let file = fs::read(fixture.path("match.twc")).unwrap();
    fs::write(fixture.path("match.twc"), &file[..file.len() - 50]).unwrap();
    let (succeeded, out, errors) = fixture.run("inspect match.twc");
    assert!(succeeded && out.contains("cut off before its end"), "{out}");
    assert!(
        errors.contains("warning: the capture was cut off; it has all up to tick 119"),
        "{errors}"
    );
    assert_eq!(fixture.json("--tick 119")["cut_off"], true);
}

#[test]
fn a_damaged_capture_is_refused_with_advice_that_works() {
    let fixture = Fixture::new();
    let mut file = fs::read(fixture.path("match.twc")).unwrap();
    let at = file.len() - 50;
    file[at] ^= 1;
    fs::write(fixture.path("match.twc"), &file).unwrap();
    let message =
        assert_fails(&fixture, "match.twc --csv trace.csv", "match.twc: the capture is damaged");
    assert!(!fixture.path("trace.csv").exists());
    let length = message.split("its first ").nth(1).unwrap().split(' ').next().unwrap();
    fs::write(fixture.path("match.twc"), &file[..length.parse().unwrap()]).unwrap();
    assert_eq!(fixture.json("")["summary"]["last_tick"], 119);
}

#[test]
fn a_wrong_file_tick_or_type_is_named() {
    let fixture = Fixture::new();
    fs::write(fixture.path("trace.csv"), "tick,id,x,y\n0,1,2,3\n4,5,6,7\n").unwrap();
    assert_fails(&fixture, "trace.csv", "trace.csv: this is not a tickwire capture");
    assert_fails(&fixture, "missing.twc", "missing.twc: ");
    assert_fails(&fixture, ".", "this is not a file");
    assert_fails(&fixture, "match.twc --tick 150", "no tick 150; the capture has ticks 0 to 149");
    assert_fails(
        &fixture,
        "match.twc --type ship",
        "no type `ship`; the types are: Buoy, Score, Ship",
    );
}

#[test]
fn no_output_replaces_the_capture_or_another_output() {
    let fixture = Fixture::new();
    for flags in ["--csv match.twc", "--report ./match.twc", "--csv out --report out"] {
        assert_fails(
            &fixture,
            &format!("match.twc {flags}"),
            "is already the input or another output",
        );
    }
    assert_eq!(fixture.json("")["cut_off"], false);
}

#[test]
fn a_world_over_the_memory_limit_is_refused_and_one_without_positions_is_no_trace() {
    let protocol = Protocol::builder().actor::<Score>().build().unwrap();
    let fixture = Fixture::record(&protocol, 1, |server, _| {
        (0..3000).for_each(|_| drop(server.spawn(Score::default())))
    });
    assert_fails(&fixture, "match.twc --memory-limit 1", "raise --memory-limit");
    assert_fails(&fixture, "match.twc --csv trace.csv", "no type has a position");
}

#[test]
fn a_capture_without_ticks_still_has_a_summary_a_schema_and_outputs() {
    let fixture =
        Fixture::record(&Protocol::builder().actor::<Ship>().build().unwrap(), 0, |_, _| ());
    assert_line(&fixture.inspect("--csv trace.csv --report page.html"), "Length 0.0 s no ticks");
    assert_eq!(fixture.read("trace.csv").lines().count(), 1);
    assert_fails(&fixture, "match.twc --tick 0", "the capture has no ticks");
}
