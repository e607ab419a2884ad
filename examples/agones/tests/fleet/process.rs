//! A program that a test has started, and waiting for what it does.

use std::{
    process::Child,
    thread,
    time::{Duration, Instant},
};

/// It is ended when the test is.
pub struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

#[track_caller]
pub fn wait_for<T>(what: &str, mut find: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        match find() {
            Some(found) => return found,
            None if start.elapsed().as_secs() < 30 => thread::sleep(Duration::from_millis(10)),
            None => panic!("waited in vain for {what}"),
        }
    }
}
