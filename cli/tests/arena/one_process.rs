use std::fs;

use tempfile::TempDir;

use crate::process::Process;

#[test]
fn a_match_on_a_bad_link_keeps_to_its_budget_converges_and_leaves_its_files() {
    let folder = TempDir::new().unwrap();
    let flags = "--players 6 --actors 200 --seconds 1.5 --rtt 150 --jitter 20 --loss 5 --budget 30";
    let outputs = "--json --report page.html --record match.capture";
    let result =
        Process::start_in(&folder, &format!("arena {flags} {outputs}")).finish().converged();

    assert_eq!((result.get("ticks"), result.get("clients_compared")), (45.0, 6.0));
    assert!(result.get("objects_compared") > 600.0 && result.get("moves") > 50.0);
    assert!((25.0..=30.0).contains(&result.get("max_tick_bytes")));
    assert!(result.get("saturated_share") > 0.2 && result.get("position_error/max") > 0.0);
    assert!(result.get("corrections") < 10.0);

    let payload = result.get("payload_bytes_per_tick");
    let shares = result.0["shares"].as_array().unwrap();
    let sum: f64 = shares.iter().map(|share| share["bytes_per_tick"].as_f64().unwrap()).sum();
    assert!((sum - payload).abs() < 0.01, "{sum} of {payload}");
    assert!(shares.iter().all(|share| share["name"] != "joining and leaving"));
    assert!(result.get("wire_bytes_per_tick") > payload + 28.0);

    let page = fs::read_to_string(folder.path().join("page.html")).unwrap();
    assert!(page.contains("tickwire arena") && page.contains("bot-1") && page.contains("Pickup"));
    let schema = Process::start_in(&folder, "inspect match.capture --schema").finish();
    assert!(schema.code == Some(0) && schema.stdout.contains("Inventory"), "{}", schema.stderr);
}

#[test]
fn optimistic_baselines_converge_under_loss_and_the_gaps_show_their_price() {
    let flags = "--players 4 --actors 50 --seconds 1.5 --rtt 200 --loss 10 --baselines optimistic";
    let result = Process::start(&format!("arena --json {flags}")).finish().converged();
    assert_eq!(result.0["baselines"], "optimistic");
    let [mean, longest] = ["mean", "longest"].map(|of| result.get(&format!("{of}_update_gap_ms")));
    assert!(34.0 < mean && mean < longest && longest > 200.0, "{mean} and {longest}");
}

#[test]
fn detail_by_distance_converges_with_a_send_rate_and_its_bytes_are_given_by_level() {
    let flags = "--players 6 --actors 200 --seconds 1.5 --full-detail 2 --send-rate 15";
    let result = Process::start(&format!("arena --json {flags}")).finish().converged();
    let levels = result.0["detail_level_bytes_per_tick"].as_array().unwrap();
    assert!(levels.iter().filter(|bytes| bytes.as_f64().unwrap() > 0.0).count() > 2, "{levels:?}");
}

#[test]
fn the_least_match_prints_its_figures_in_words() {
    let exit = Process::start("arena --players 1 --actors 0 --seconds 0.1 --budget 12").finish();
    assert_eq!(exit.code, Some(0), "{}\n{}", exit.stdout, exit.stderr);
    for words in
        ["1 player, 0 other actors, 3 ticks", "bytes of the 12", "Server tick", "Converged."]
    {
        assert!(exit.stdout.contains(words), "no {words:?} in {}", exit.stdout);
    }
    assert!(!exit.stdout.contains("NaN"), "{}", exit.stdout);
}
