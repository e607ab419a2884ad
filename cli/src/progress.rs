//! Shows how far long work has come, on standard error.

use std::{
    io::{IsTerminal, stderr},
    time::{Duration, Instant},
};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// The bar appears only after this long, so that quick work shows none.
const BAR_AFTER: Duration = Duration::from_millis(300);

/// How often a line is printed where there is no terminal to draw a bar on.
const LINE_EVERY: Duration = Duration::from_secs(3);

pub struct Progress {
    task: &'static str,
    on_terminal: bool,
    last_shown: Instant,
    bar: Option<ProgressBar>,
}

impl Progress {
    pub fn new(task: &'static str) -> Self {
        Self { task, on_terminal: stderr().is_terminal(), last_shown: Instant::now(), bar: None }
    }

    /// Writes a line above the bar.
    pub fn log(&self, line: &str) {
        self.bar.as_ref().map_or_else(|| eprintln!("{line}"), |bar| bar.println(line));
    }

    pub fn show(&mut self, done: u64, total: u64) {
        let percent = (done.saturating_mul(100) / total.max(1)).min(100);
        if let Some(bar) = &self.bar {
            bar.set_position(percent);
        } else if self.on_terminal && self.last_shown.elapsed() > BAR_AFTER {
            let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}% {eta}")
                .expect("a valid template");
            let bar = ProgressBar::new(100).with_style(style).with_message(self.task);
            self.bar = Some(bar.with_finish(ProgressFinish::AndClear));
        } else if self.last_shown.elapsed() > LINE_EVERY {
            eprintln!("{}: {percent}%", self.task);
            self.last_shown = Instant::now();
        }
    }
}
