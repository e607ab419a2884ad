//! The files that `--packets` and `--decoded` write.

use std::fs;

use crate::workspace::*;

#[test]
fn the_packets_add_up_to_the_payload() {
    let workspace = Workspace::with(walkers());
    let report = workspace.report("--packets packets.txt --loss 10");
    let packets = workspace.read("packets.txt");
    let digits: String = packets.lines().collect();
    assert!(digits.chars().all(|digit| digit.is_ascii_hexdigit()));
    assert_eq!(packets.lines().count() as f64, report.get("packets"));
    let per_tick = digits.len() as f64 / 2.0 / f64::from(TICKS);
    assert!((per_tick - report.get("payload_bytes_per_tick")).abs() < 1e-9);
}

#[test]
fn each_decoded_row_is_within_half_a_step_of_the_source_at_its_tick() {
    for link in ["", "--loss 20 --jitter 30", "--budget 12"] {
        let workspace = Workspace::with(walkers());
        let report = workspace.report(&format!("--decoded out.csv --position-step 0.1 {link}"));
        let decoded = workspace.read("out.csv");
        let (header, rows) = decoded.split_once('\n').unwrap();
        assert_eq!(header, "tick,id,x,y,yaw,health");
        assert_eq!(rows.lines().count() as f64, report.get("states_checked"));
        assert!(rows.lines().count() > 50);
        for row in rows.lines() {
            let cells: Vec<f64> = row.split(',').map(|cell| cell.parse().unwrap()).collect();
            let source = walker(cells[0] as u32, cells[1] as u32);
            for (at, bound) in [0.05, 0.05, 180.0 / 1024.0, 0.0].into_iter().enumerate() {
                let apart = (cells[at + 2] - source[at]).abs();
                assert!(apart.min(360.0 - apart) <= bound + 1e-9, "{row} for {source:?}");
            }
        }
    }
}

#[test]
fn the_trace_is_never_overwritten_under_any_of_its_names() {
    let workspace = Workspace::with(walkers());
    fs::hard_link(workspace.path("trace.csv"), workspace.path("twin.csv")).unwrap();
    for flag in ["--decoded", "--packets", "--report"] {
        for name in ["trace.csv", "./trace.csv", "twin.csv"] {
            workspace.assert_fails(&format!("trace.csv {flag} {name}"), &[name, "name a new file"]);
            assert_eq!(workspace.read("trace.csv"), walkers());
        }
    }
}

#[test]
fn an_output_is_left_alone_when_the_other_is_refused() {
    let workspace = Workspace::with(walkers());
    fs::write(workspace.path("old.csv"), "kept").unwrap();
    for (packets, words) in
        [("./old.csv", "name a new"), ("trace.csv", "name a new"), ("no/p", "cannot write")]
    {
        workspace
            .assert_fails(&format!("trace.csv --decoded old.csv --packets {packets}"), &[words]);
        assert_eq!(workspace.read("old.csv"), "kept");
    }
}

#[test]
fn an_output_replaces_a_longer_file_whole() {
    let workspace = Workspace::with("tick,id,x,y\n0,a,1,2\n");
    fs::write(workspace.path("out.csv"), walkers()).unwrap();
    workspace.report("--decoded out.csv");
    assert_eq!(workspace.read("out.csv"), "tick,id,x,y\n0,a,1,2\n");
}

#[test]
fn no_separator_finds_a_formula_in_the_decoded_names_and_they_read_back() {
    let names = [
        "a;=1+1;", "b\t@A1", "c|+1+1", "d, -1+1", "e;\"=1\"", "f\n=1", "g;＝1", "h;'=1", "=1",
        "5+A(1);",
    ];
    let quoted = |name: &str| format!("\"{}\"", name.replace('"', "\"\""));
    let header: String = names.iter().map(|name| format!(",{}", quoted(name))).collect();
    let rows = names.map(|name| format!("-1,{},0,0{}\n", quoted(name), ",0".repeat(names.len())));
    let workspace = Workspace::with(format!("tick,id,x,y{header}\n{}", rows.concat()));
    workspace.report("--decoded out.csv");
    let decoded = workspace.read("out.csv");
    for separator in [',', ';', '\t', '|', ' '] {
        // A line starts with its tick, and the first text after that must not continue the number.
        let lines = decoded.lines().map(|line| line.strip_prefix("-1,").unwrap_or(line));
        for cell in lines.flat_map(|line| line.split(separator)) {
            let cell = cell.trim_start_matches([' ', '"']);
            assert!(
                !cell.starts_with(['=', '+', '-', '@', '＝', '5']),
                "{cell:?} at {separator:?}"
            );
        }
    }
    workspace.text("out.csv --decoded again.csv");
    assert_eq!(workspace.read("again.csv"), decoded);
}
