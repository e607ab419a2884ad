//! What the report says.

use crate::workspace::*;

#[test]
fn the_figures_agree_with_each_other_and_with_the_trace() {
    let report = Workspace::with(walkers()).report("");
    let (ticks, payload) = (f64::from(TICKS), report.get("payload_bytes_per_tick"));
    assert_eq!([report.get("ticks"), report.get("entities")], [ticks, WALKERS.into()]);
    assert_eq!(report.get("states_checked"), f64::from(TICKS * WALKERS));

    let added = (report.get("wire_bytes_per_tick") - payload) * ticks / report.get("packets");
    assert!((48.0..51.0).contains(&added), "{added}");
    assert!((report.get("payload_kbit_per_second") - payload * 30.0 * 0.008).abs() < 1e-9);
    assert!(payload < report.get("max_tick_bytes"));
    assert!(payload < report.get("bit_packed_bytes_per_tick"));
    assert!(report.get("bit_packed_bytes_per_tick") < report.get("raw_float_bytes_per_tick"));

    let [mean, p99, max] =
        ["mean", "p99", "max"].map(|of| report.get(&format!("{of}_position_error")));
    assert!(0.0 < mean && mean < p99 && p99 <= max && max <= 0.005f64.hypot(0.005));
}

#[test]
fn the_shares_add_up_to_the_payload() {
    for flags in ["", "--budget 12", "--loss 30 --jitter 40", "--owner client --loss 10"] {
        let report = Workspace::with(walkers()).report(flags);
        let shares = report.0["shares"].as_array().unwrap().iter();
        let sum: f64 = shares.map(|share| share["bytes_per_tick"].as_f64().unwrap()).sum();
        assert!((sum - report.get("payload_bytes_per_tick")).abs() < 1e-6, "{flags}: {report:?}");
    }
}

#[test]
fn a_budget_is_kept_and_paid_for_in_error() {
    let workspace = Workspace::with(walkers());
    let (free, tight) = (workspace.report(""), workspace.report("--budget 12 --loss 10"));
    assert!(free.get("payload_bytes_per_tick") > 12.0 && tight.get("max_tick_bytes") <= 12.0);
    assert!(tight.get("mean_position_error") > 2.0 * free.get("mean_position_error"));
}

#[test]
fn a_third_of_the_send_rate_takes_a_third_of_the_packets_from_either_end() {
    let workspace = Workspace::with(walkers());
    for owner in ["server", "client"] {
        let [every_tick, every_third] =
            [30, 10].map(|rate| workspace.report(&format!("--owner {owner} --send-rate {rate}")));
        let ratio = |key| every_third.get(key) / every_tick.get(key);
        assert!((0.3..0.37).contains(&ratio("packets")), "{owner}: {}", ratio("packets"));
        assert!(ratio("wire_bytes_per_tick") < 0.5, "{owner}");
    }
}

#[test]
fn a_far_viewer_gets_coarser_steps_in_fewer_bytes_and_a_near_one_pays_nothing() {
    let workspace = Workspace::with(walkers());
    let [plain, near, far] =
        ["", "--viewer 0,0 --full-detail 100", "--viewer -1200,0,0 --full-detail 100"]
            .map(|flags| workspace.report(flags));
    assert_eq!(near.get("payload_bytes"), plain.get("payload_bytes"));
    assert!(far.get("payload_bytes") < 0.9 * plain.get("payload_bytes"), "{far:?}");
    assert!((0.08..=0.085f64.hypot(0.085)).contains(&far.get("max_position_error")));
    assert_eq!(far.0["detail_level_bytes_per_tick"].as_array().unwrap().len(), 5);
    assert!(
        workspace.text("trace.csv --viewer -1200,0,0 --full-detail 100").contains("steps × 16")
    );

    workspace.assert_fails("trace.csv --full-detail 100", &["--viewer"]);
    workspace.assert_fails("trace.csv --viewer 1", &["two or three numbers"]);
    workspace.assert_fails("trace.csv --viewer 1,2 --owner client", &["--owner client"]);
}

#[test]
fn loss_follows_the_seed() {
    let workspace = Workspace::with(walkers());
    let lossy = |seed| workspace.report(&format!("--loss 20 --jitter 20 --seed {seed}"));
    assert_eq!(lossy(1), lossy(1));
    assert_ne!(lossy(1), lossy(2));
    assert!((0.65..0.95).contains(&(lossy(1).get("states_checked") / f64::from(TICKS * WALKERS))));
}

#[test]
fn coarser_steps_and_a_shorter_round_trip_cost_less() {
    let workspace = Workspace::with(walkers());
    let cost = |flags| workspace.report(flags).get("payload_bytes_per_tick");
    for flags in ["--position-step 1", "--angle-bits 3", "--rtt 0"] {
        assert!(cost(flags) < cost(""), "{flags}");
    }
}

#[test]
fn optimistic_baselines_save_bytes_and_show_their_price_in_the_gaps() {
    let workspace = Workspace::with(walkers());
    let both = |link| {
        ["acknowledged", "optimistic"]
            .map(|to| workspace.report(&format!("{link} --baselines {to}")))
    };
    let [acknowledged, optimistic] = both("--rtt 200");
    assert_eq!(optimistic.0["baselines"], "optimistic");
    assert!(optimistic.get("payload_bytes") < 0.9 * acknowledged.get("payload_bytes"));
    for key in ["mean_update_gap_ms", "longest_update_gap_ms"] {
        assert!((optimistic.get(key) - 1000.0 / 30.0).abs() < 0.01, "{optimistic:?}");
    }

    let [acknowledged, optimistic] = both("--rtt 200 --loss 5");
    assert!((60.0..110.0).contains(&acknowledged.get("longest_update_gap_ms")), "{acknowledged:?}");
    assert!(optimistic.get("longest_update_gap_ms") > 200.0, "{optimistic:?}");
    assert!(optimistic.get("mean_update_gap_ms") > acknowledged.get("mean_update_gap_ms"));
}

#[test]
fn every_link_that_the_flags_allow_can_be_measured() {
    let workspace = Workspace::with(walkers());
    for flags in [
        "--rtt 10000 --jitter 2000 --loss 90 --budget 12 --tick-rate 1",
        "--rtt 10000 --tick-rate 1000",
        "--rtt 0 --jitter 2000 --tick-rate 1000 --loss 50",
        "--loss 90 --budget 12",
    ] {
        for owner in ["server", "client"] {
            assert_eq!(
                workspace.report(&format!("{flags} --owner {owner}")).get("ticks"),
                f64::from(TICKS),
                "{flags}"
            );
        }
    }
}

#[test]
fn a_longer_back_time_buys_fewer_guesses_and_auto_finds_the_balance() {
    let workspace = Workspace::with("");
    let seen = |flags: &str| {
        let report = Report(
            serde_json::from_str(
                &workspace.text(&format!("--synthetic --json --jitter 20 --loss 5 {flags}")),
            )
            .unwrap(),
        );
        (report.get("mean_back_time_ms"), report.get("extrapolated_share"))
    };
    for owner in ["server", "client"] {
        let [short, auto, long] =
            ["20", "auto", "300"].map(|time| seen(&format!("--owner {owner} --back-time {time}")));
        assert!(
            (short.0 - 20.0).abs() < 5.0 && (long.0 - 300.0).abs() < 5.0 && auto.0 <= 150.0,
            "{short:?} {auto:?} {long:?}"
        );
        assert!(short.1 > 0.1 && auto.1 < 0.01 && long.1 <= auto.1, "{short:?} {auto:?} {long:?}");
    }
    workspace.assert_fails("--synthetic --back-time soon", &["--back-time", "`auto`"]);
}

#[test]
fn from_a_client_the_same_states_arrive_in_its_own_packets() {
    let workspace = Workspace::with(walkers());
    let down = workspace.report("--decoded down.csv");
    let up = workspace.report("--owner client --decoded up.csv --packets up.hex");
    assert_eq!(workspace.read("up.csv"), workspace.read("down.csv"));
    assert_eq!(up.get("max_position_error"), down.get("max_position_error"));
    assert_eq!(
        workspace.read("up.hex").lines().map(|line| line.len() / 2).sum::<usize>() as f64,
        up.get("payload_bytes")
    );
    assert!((up.get("payload_bytes") / down.get("payload_bytes") - 1.0).abs() < 0.1);
    assert!(workspace.report("--owner client --budget 12 --loss 10").get("max_tick_bytes") <= 12.0);
}

#[test]
fn the_text_names_each_field_and_says_when_the_motion_is_made_up() {
    let workspace = Workspace::with(walkers());
    let text = workspace.text("trace.csv");
    let payload = format!("{:.2}", workspace.report("").get("payload_bytes_per_tick"));
    for words in [&payload, "kbit/s", "position", "yaw", "health", "raw floats"] {
        assert!(text.contains(words), "no `{words}` in {text}");
    }
    assert!(!text.contains("synthetic") && workspace.text("--synthetic").starts_with("synthetic"));
}

#[test]
fn the_librarys_budget_holds_unless_it_is_lifted_and_the_result_says_when_it_binds() {
    let crowd: String = (0..3000).map(|id| format!("0,{id},{id},0\n5,{id},0,{id}\n")).collect();
    let workspace = Workspace::with(format!("tick,id,x,y\n{crowd}"));
    let (default, unlimited) = (workspace.report(""), workspace.report("--budget unlimited"));
    assert!(
        default.get("max_tick_bytes") <= 125_000.0 / 30.0 && default.get("saturated_ticks") > 0.0
    );
    assert!(
        unlimited.get("max_tick_bytes") > 125_000.0 / 30.0
            && unlimited.get("saturated_ticks") == 0.0
    );
    let text = workspace.text("trace.csv");
    assert!(
        text.contains("a budget of 125000 bytes a second") && text.contains("held back"),
        "{text}"
    );
}
