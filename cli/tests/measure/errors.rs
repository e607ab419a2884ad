//! Input that cannot be measured.

use crate::workspace::*;

#[test]
fn a_bad_trace_is_refused_with_its_line_and_column() {
    for (trace, words) in [
        ("tick,id,x\n0,a,1\n", &["line 1", "missing column y"][..]),
        ("tick,id,x,y\n0,a,1,2\n1,a,oops,2\n", &["line 3, column 3 (x)", "oops"]),
        ("tick,id,x,y\n0,a,1,2\n1,a,1,NaN\n", &["line 3, column 4 (y)"]),
        ("tick,id,x,y\n0,a,1,2\n0,a,1,3\n", &["line 3", "line 2", "(y)"]),
        ("tick,id,x,y\n0,a,1,1e300\n", &["line 2", "`y`", "steps"]),
        ("tick,id,x,y,qx,qy,qz,qw\n0,a,1,2,0,0,0,0\n", &["line 2", "not a rotation"]),
        ("tick,id,x,y\n", &["trace.csv", "no rows"]),
        ("", &["trace.csv"]),
    ] {
        Workspace::with(trace).assert_fails("trace.csv", words);
    }
}

#[test]
fn a_file_that_cannot_be_read_is_named() {
    Workspace::with("").assert_fails("missing.csv", &["missing.csv"]);
    Workspace::with([0x1f, 0x8b, 8, 0, 0]).assert_fails("trace.csv", &["trace.csv"]);
}

#[test]
fn a_flag_out_of_range_is_named() {
    let workspace = Workspace::with(walkers());
    for flag in ["--budget 11", "--loss 100", "--rtt -1", "--tick-rate 0", "--position-step nan"] {
        workspace.assert_fails(&format!("trace.csv {flag}"), &[flag.split(' ').next().unwrap()]);
    }
    workspace.assert_fails("", &["TRACE"]);
}
