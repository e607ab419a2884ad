//! Whole matches, played by the program.

use std::{
    fs,
    path::Path,
    process::{Command, Output},
};

use serde_json::Value;

fn run(flags: &str, more: &[&Path]) -> Output {
    let mut program = Command::new(env!("CARGO_BIN_EXE_soccer-example"));
    program.args(flags.split_whitespace()).args(more).output().unwrap()
}

/// The figures of a match in which all have converged.
struct Figures(Value);

impl Figures {
    fn of(flags: &str) -> Self {
        let output = run(&format!("--json {flags}"), &[]);
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let figures: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(figures["converged"], true);
        Self(figures)
    }

    #[track_caller]
    fn assert_within(&self, key: &str, least: f64, most: f64) {
        let is_within = self.0[key].as_f64().is_some_and(|it| (least..=most).contains(&it));
        assert!(is_within, "{key} is outside {least}..={most} in {:#}", self.0);
    }
}

/// Six players at 100 ms, with 10 ms of jitter and 2% loss.
fn assert_targets_are_met(seed: u64, seconds: f64) {
    let figures = Figures::of(&format!("--seed {seed} --seconds {seconds}"));
    // The targets would mean nothing in a match without contact.
    figures.assert_within("ball_touches", seconds / 2.0, f64::MAX);
    figures.assert_within("car_contacts", seconds, f64::MAX);
    figures.assert_within("replayed_ticks_per_frame", 1.0, 12.0);

    figures.assert_within("ball_reaction_ms", 0.0, 0.0);
    figures.assert_within("median_correction_m", 0.001, 0.05);
    figures.assert_within("largest_drawn_jump_m", 0.001, 0.1);
    figures.assert_within("payload_bytes_per_tick", 10.0, 150.0);
}

#[test]
fn six_players_meet_the_targets() {
    assert_targets_are_met(0, 8.0);
}

#[test]
#[ignore = "takes minutes unless rapier is optimised"]
fn six_players_meet_the_targets_in_longer_matches() {
    (1..=5).for_each(|seed| assert_targets_are_met(seed, 60.0));
}

#[test]
fn a_lone_player_with_the_ball_gets_no_correction() {
    let figures = Figures::of("--players 1 --seconds 12 --loss 5");
    figures.assert_within("ball_touches", 3.0, f64::MAX);
    assert_ne!(figures.0["goals"][0], 0);
    figures.assert_within("corrections_per_minute", 0.0, 0.0);
    figures.assert_within("p99_drawn_error_m", 0.0, 0.0001);
}

#[test]
fn a_ball_that_is_not_predicted_reacts_a_round_trip_late() {
    Figures::of("--players 1 --seconds 6 --predict own-car").assert_within(
        "ball_reaction_ms",
        100.0,
        400.0,
    );
}

#[test]
fn a_match_over_udp_converges() {
    Figures::of("--players 2 --seconds 2 --udp").assert_within(
        "payload_bytes_per_tick",
        5.0,
        150.0,
    );
}

#[test]
fn the_report_has_the_figures_and_every_piece() {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("soccer.html");
    assert!(run("--players 2 --seconds 1.5 --report", &[&path]).status.success());
    let page = fs::read_to_string(path).unwrap();
    for text in
        ["Largest jump", r#"["Blue","car 0"]"#, r#"["Orange","car 1"]"#, r#"["Ball","ball"]"#]
    {
        assert!(page.contains(text), "{text}");
    }
}

#[test]
fn a_bad_flag_is_refused_by_name() {
    for flags in
        ["--rtt -1", "--jitter NaN", "--loss 51", "--players 0", "--seconds 0", "--report /"]
    {
        let (output, (_, value)) = (run(flags, &[]), flags.split_once(' ').unwrap());
        assert!(!output.status.success() && output.stdout.is_empty());
        assert!(String::from_utf8_lossy(&output.stderr).contains(value), "{flags}");
    }
}
