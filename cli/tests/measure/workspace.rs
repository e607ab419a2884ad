//! A temporary folder with `trace.csv` in it, and the program run there.

use std::{fmt::Write, fs, path::PathBuf};

use assert_cmd::{assert::Assert, cargo::cargo_bin_cmd};
use serde_json::Value;
use tempfile::TempDir;

pub const TICKS: u32 = 120;
pub const WALKERS: u32 = 6;

pub struct Workspace(TempDir);

impl Workspace {
    pub fn with(trace: impl AsRef<[u8]>) -> Self {
        let workspace = Self(TempDir::new().unwrap());
        fs::write(workspace.path("trace.csv"), trace).unwrap();
        workspace
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn run(&self, arguments: &str) -> Assert {
        let mut command = cargo_bin_cmd!("tickwire");
        command.current_dir(&self.0).arg("measure").args(arguments.split_whitespace()).assert()
    }

    #[track_caller]
    pub fn text(&self, arguments: &str) -> String {
        String::from_utf8(self.run(arguments).success().get_output().stdout.clone()).unwrap()
    }

    #[track_caller]
    pub fn report(&self, flags: &str) -> Report {
        Report(serde_json::from_str(&self.text(&format!("trace.csv --json {flags}"))).unwrap())
    }

    #[track_caller]
    pub fn assert_fails(&self, arguments: &str, words: &[&str]) {
        let run = self.run(arguments).failure().stdout("");
        let message = String::from_utf8_lossy(&run.get_output().stderr);
        assert!(message.contains("error: ") && !message.contains("panicked"), "{message}");
        assert!(words.iter().all(|word| message.contains(word)), "no {words:?} in {message}");
    }
}

#[derive(Debug, PartialEq)]
pub struct Report(pub Value);

impl Report {
    #[track_caller]
    pub fn get(&self, key: &str) -> f64 {
        self.0[key].as_f64().unwrap_or_else(|| panic!("no number `{key}` in {}", self.0))
    }
}

/// The `x`, `y`, `yaw` and `health` of a walker on its circle.
pub fn walker(tick: u32, id: u32) -> [f64; 4] {
    let angle = f64::from(tick) * 0.05 + f64::from(id);
    let radius = f64::from(10 + id);
    let yaw = angle.to_degrees() % 360.0;
    [radius * angle.cos(), radius * angle.sin(), yaw, (100 - tick / 10).into()]
}

pub fn walkers() -> String {
    let mut csv = String::from("tick,id,x,y,yaw,health\n");
    for (tick, id) in (0..TICKS).flat_map(|tick| (0..WALKERS).map(move |id| (tick, id))) {
        let [x, y, yaw, health] = walker(tick, id);
        writeln!(csv, "{tick},{id},{x},{y},{yaw},{health}").unwrap();
    }
    csv
}
