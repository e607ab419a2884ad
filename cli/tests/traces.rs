//! The bytes per tick on recorded motion, which is not in the repository. With the recordings in
//! `../shared/traces`: `cargo test --test traces -- --ignored`.

use std::path::Path;

use assert_cmd::cargo::cargo_bin_cmd;

const GAME_PRECISION: &str =
    "--position-step 1 --velocity-step 1 --spin-step 0.01 --rotation-bits 10 --angle-bits 10";
const ROCKET_LEAGUE_PRECISION: &str =
    "--position-step 0.01 --velocity-step 0.01 --spin-step 0.0001 --rotation-bits 18";

/// The program itself fails if a decoded value is out of its bound.
fn measure(name: &str, tick_rate: u32, flags: &str) -> serde_json::Value {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/traces");
    let trace = folder.join(format!("{name}.csv.gz"));
    assert!(trace.is_file(), "{} is missing", trace.display());
    let flags = format!("--json --rtt 100 --tick-rate {tick_rate} {flags}");
    let run = cargo_bin_cmd!("tickwire").arg("measure").arg(trace).args(flags.split(' ')).assert();
    serde_json::from_slice(&run.success().get_output().stdout).unwrap()
}

/// Each trace with its tick rate.
const TRACES: [(&str, u32); 6] =
    [("rl-1", 30), ("rl-2", 30), ("qw-1", 30), ("qw-2", 68), ("crowd-1", 25), ("crowd-2", 16)];

/// Holds the first traces to within 1% of the bytes per tick that `docs/performance.md` gives.
fn assert_reached(flags: &str, reached: &[f64]) {
    for ((name, tick_rate), reached) in TRACES.into_iter().zip(reached) {
        let report = measure(name, tick_rate, flags);
        let bytes = report["payload_bytes_per_tick"].as_f64().unwrap();
        println!("{name}: {bytes:.2} bytes a tick, for {reached}");
        assert!(
            (bytes / reached - 1.0).abs() <= 0.01,
            "{name} takes {bytes:.2} bytes, not {reached}"
        );
        assert!(report["states_checked"].as_u64() > report["ticks"].as_u64());
    }
}

#[test]
#[ignore = "needs the recordings"]
fn game_precision() {
    assert_reached(GAME_PRECISION, &[22.39, 18.81, 27.64, 18.48, 29.27, 93.90]);
}

#[test]
#[ignore = "needs the recordings"]
fn optimistic_baselines() {
    let flags = format!("{GAME_PRECISION} --baselines optimistic");
    assert_reached(&flags, &[19.58, 16.56, 18.08, 9.49, 17.86, 63.26]);
}

#[test]
#[ignore = "needs the recordings"]
fn a_twentieth_of_the_packets_lost() {
    let flags = format!("{GAME_PRECISION} --loss 5");
    assert_reached(&flags, &[22.90, 19.38, 28.58, 18.84, 30.04, 96.85]);
}

#[test]
#[ignore = "needs the recordings"]
fn rocket_league_at_its_own_precision() {
    assert_reached(ROCKET_LEAGUE_PRECISION, &[47.35, 37.56]);
}

fn figure(name: &str, tick_rate: u32, flags: &str, key: &str) -> f64 {
    measure(name, tick_rate, format!("{GAME_PRECISION} {flags}").trim_end())[key].as_f64().unwrap()
}

#[test]
#[ignore = "needs the recordings"]
fn on_half_the_bytes_priority_by_error_is_less_wrong_than_priority_by_age() {
    for (name, tick_rate) in [("qw-1", 30), ("crowd-1", 25), ("crowd-2", 16)] {
        let budget = (figure(name, tick_rate, "", "payload_bytes_per_tick") / 2.0).floor();
        for (key, limit) in [("mean_position_error", 0.8), ("p99_position_error", 0.6)] {
            let [by_error, by_age] = ["error", "age"].map(|rule| {
                figure(name, tick_rate, &format!("--budget {budget} --priority {rule}"), key)
            });
            let ratio = by_error / by_age;
            println!(
                "{name} on {budget} bytes: {key} {by_error:.2} against {by_age:.2}, {ratio:.3} of at most {limit}"
            );
            assert!(ratio <= limit);
        }
    }
}

#[test]
#[ignore = "needs the recordings"]
fn a_crowd_costs_a_client_what_it_costs_a_server() {
    let [down, up] =
        ["", "--owner client"].map(|flags| figure("crowd-1", 25, flags, "payload_bytes_per_tick"));
    println!("crowd-1: {up:.2} bytes a tick from a client, {down:.2} from a server");
    assert!((up / down - 1.0).abs() <= 0.05);
}

#[test]
#[ignore = "needs the recordings"]
fn players_on_a_rough_link_are_drawn_soon_and_seldom_guessed() {
    let report = measure("qw-1", 30, &format!("{GAME_PRECISION} --jitter 20 --loss 5"));
    let [back_time, guessed] =
        ["mean_back_time_ms", "extrapolated_share"].map(|key| report[key].as_f64().unwrap());
    println!("qw-1: {back_time:.0} ms back, {guessed:.4} extrapolated");
    assert!(back_time <= 150.0 && guessed < 0.01);
}

#[test]
#[ignore = "needs the recordings"]
fn a_tolerance_is_kept_on_every_trace_and_halves_a_crowds_bytes() {
    for (name, tick_rate) in TRACES {
        let errors = ["server", "client"].map(|owner| {
            figure(
                name,
                tick_rate,
                &format!("--tolerance 10 --owner {owner}"),
                "max_position_error",
            )
        });
        let error = errors[0].max(errors[1]);
        println!("{name}: at most {error:.2} off");
        assert!(error <= 10.0);
    }
    let [exact, tolerant] =
        ["", "--tolerance 10"].map(|flags| figure("crowd-1", 25, flags, "payload_bytes_per_tick"));
    assert!(tolerant <= exact / 2.0, "{tolerant} of {exact} bytes");
}

#[test]
#[ignore = "needs the recordings"]
fn a_viewer_so_far_off_that_steps_are_sixteen_times_as_large() {
    let flags = format!("{GAME_PRECISION} --viewer 12e6,0,0 --full-detail 1e6");
    assert_reached(&flags, &[11.68, 10.39, 13.91, 9.53, 8.94, 26.14]);
}
