use tempfile::TempDir;

use crate::process::Process;

#[test]
fn a_value_out_of_range_is_refused_with_its_limits() {
    for (flag, limits) in [
        ("--players 0", "from 1 to 256"),
        ("--players 99999999999999999999", "from 1 to 256"),
        ("--actors -1", "from 0 to 200000"),
        ("--budget 11", "from 12 to 65536"),
        ("--loss 90", "from 0 to 50"),
        ("--rtt 1e9", "from 0 to 1000"),
        ("--jitter inf", "from 0 to 250"),
        ("--seconds NaN", "from 0.1 to 3600"),
        ("--tick-rate 0", "from 10 to 240"),
        ("bots --hash 12", "64 hexadecimal digits"),
        ("serve --listen localhost", "write a host and a port"),
        ("bots --name ../up", "letters and digits"),
    ] {
        Process::start(&format!("arena {flag}")).finish().assert_failed(&[limits]);
    }
}

#[test]
fn an_output_that_cannot_be_written_fails_before_the_match() {
    let folder = TempDir::new().unwrap();
    let run = |flags| Process::start_in(&folder, &format!("arena --seconds 3600 {flags}")).finish();
    run("--report no/page.html").assert_failed(&["cannot write", "page.html"]);
    run("--report same --record same").assert_failed(&["another output"]);
}
