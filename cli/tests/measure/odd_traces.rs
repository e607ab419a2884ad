//! Traces that are tiny, or saved in unusual ways.

use crate::workspace::*;

#[test]
fn tiny_traces_come_back_as_they_went_in() {
    for (trace, ticks) in [
        ("tick,id,x,y\n0,a,0,0\n", 1.0),
        ("tick,id,x,y\n-5,a,1,2\n5000,a,3,4\n", 5006.0),
        ("tick,id,x,y\n0,a,1,2\n1,b,3,4\n2,c,5,6\n", 3.0),
        ("y,position,x,id,tick\n1,9223372036854775807,2,a,7\n1,-9223372036854775808,2,a,8\n", 2.0),
        ("tick,id,x,y,vz,wy,pitch\n0,a,1,2,3,4,-90\n", 1.0),
        ("tick,id,x,y,z,vx,qx,qy,qz,qw\n0,a,1,2,3,0.25,0,0,0,1\n", 1.0),
    ] {
        let workspace = Workspace::with(trace);
        let report = workspace.report("--decoded out.csv");
        assert_eq!([report.get("ticks"), report.get("max_position_error")], [ticks, 0.0]);
        assert_eq!(workspace.read("out.csv"), trace);
    }
}

#[test]
fn a_trace_of_which_nothing_arrives_in_time_has_no_error_to_report() {
    let names: String = (0..100).map(|column| format!(",c{column}")).collect();
    let workspace =
        Workspace::with(format!("tick,id,x,y{names}\n0,a,1,2{}\n", ",123456".repeat(100)));
    let report = workspace.report("--budget 12");
    assert!(report.0["mean_position_error"].is_null());
    assert_eq!(report.get("rows_before_spawn"), 1.0);
    assert!(!workspace.text("trace.csv --budget 12").contains("NaN"));
}

#[test]
fn the_way_of_saving_makes_no_difference() {
    let plain = walkers();
    let (header, rows) = plain.split_once('\n').unwrap();
    let reversed: Vec<_> = rows.lines().rev().collect();
    let utf16 = format!("\u{feff}{}", plain.replace(',', "\t"));
    let expected = Workspace::with(&plain).report("");
    for saved in [
        plain.replace(',', ";").replace('.', ",").replace('\n', "\r\n").into_bytes(),
        utf16.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        format!("My match\n\n{header}\n{}", reversed.join("\n")).into_bytes(),
    ] {
        assert_eq!(Workspace::with(saved).report(""), expected);
    }
}

#[test]
fn a_text_column_is_noted_apart_from_the_json() {
    let run = Workspace::with("tick,id,x,y,team\n0,a,1,2,red\n").run("trace.csv --json").success();
    let output = run.get_output();
    assert!(String::from_utf8_lossy(&output.stderr).contains("team"));
    assert!(serde_json::from_slice::<serde_json::Value>(&output.stdout).is_ok());
}

#[test]
fn space_before_a_quoted_cell_makes_no_difference() {
    let clean = "tick,id,x,y,\"hp, max\"\n0,\"Smith, J\",0,0,1\n0,\"say \"\"a, \"\"b\",0,0,1\n";
    for space in [" ", "   ", "\t", "\u{a0}"] {
        let header =
            format!("{space}\"tick\",{space}id,{space}x,{space}y,{space}\"hp, max\"{space}\n");
        let row =
            |id| format!("{space}0,{space}{id}{space},{space}0,{space}\"0\",{space}1\n{space}\n");
        let workspace =
            Workspace::with(header + &row("\"Smith, J\"") + &row("\"say \"\"a, \"\"b\""));
        workspace.report("--decoded out.csv");
        assert_eq!(workspace.read("out.csv"), clean, "{space:?}");
    }
}

#[test]
fn a_file_in_another_encoding_is_refused_with_the_flag_that_reads_it() {
    let clean = "tick,id,x,y\n0,Zoé,1,2\n1,Zoë,3,4\n";
    for (bytes, encoding) in [
        (clean.chars().map(|c| c as u8).collect::<Vec<_>>(), "windows-1252"),
        (clean.encode_utf16().flat_map(u16::to_le_bytes).collect(), "utf-16le"),
    ] {
        let workspace = Workspace::with(bytes);
        workspace.assert_fails("trace.csv", &[&format!("--encoding {encoding}")]);
        workspace.report(&format!("--encoding {encoding} --decoded out.csv"));
        assert_eq!(workspace.read("out.csv"), clean);
    }
}
