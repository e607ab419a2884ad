//! The program in a process of its own, which ends with the test.

use std::{
    fmt::Display,
    io::{BufRead, BufReader, read_to_string},
    net::SocketAddr,
    path::Path,
    process::{Child, Command, Stdio},
    sync::mpsc::{Receiver, RecvTimeoutError, channel},
    thread,
    time::Duration,
};

use serde_json::Value;

/// Only a test that fails waits this long.
const TIMEOUT: Duration = Duration::from_secs(120);

pub const CLEAN_LINK: &str = "--rtt 0 --jitter 0 --loss 0";

pub struct Process {
    child: Child,
    lines: Receiver<String>,
    log: Vec<String>,
}

pub struct Exit {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// A match for one player, which goes on until it is finished.
pub struct Server {
    pub process: Process,
    pub address: SocketAddr,
    pub hash: String,
}

pub struct Json(pub Value);

impl Process {
    pub fn start(arguments: &str) -> Self {
        Self::start_in(".", arguments)
    }

    pub fn start_in(folder: impl AsRef<Path>, arguments: &str) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tickwire"));
        command.current_dir(folder).args(arguments.split_whitespace());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let (stderr, (sender, lines)) = (BufReader::new(child.stderr.take().unwrap()), channel());
        thread::spawn(move || {
            stderr.lines().map_while(Result::ok).try_for_each(|it| sender.send(it))
        });
        Self { child, lines, log: Vec::new() }
    }

    /// The first line of standard error with these words, once there is one.
    #[track_caller]
    pub fn await_line(&mut self, words: &str) -> String {
        loop {
            if let Some(line) = self.log.iter().find(|line| line.contains(words)) {
                return line.clone();
            }
            assert!(self.read_line(), "it ended without {words:?}: {:#?}", self.log);
        }
    }

    pub fn kill(&mut self) {
        // It may have ended already.
        let _ = self.child.kill();
        self.child.wait().unwrap();
    }

    /// Ends its input, and waits for it to exit.
    #[track_caller]
    pub fn finish(mut self) -> Exit {
        drop(self.child.stdin.take());
        let stdout = self.child.stdout.take().unwrap();
        let stdout = thread::spawn(|| read_to_string(stdout).unwrap());
        while self.read_line() {}
        let code = self.child.wait().unwrap().code();
        Exit { code, stdout: stdout.join().unwrap(), stderr: self.log.join("\n") }
    }

    #[track_caller]
    fn read_line(&mut self) -> bool {
        let line = self.lines.recv_timeout(TIMEOUT);
        assert!(line != Err(RecvTimeoutError::Timeout), "it hangs: {:#?}", self.log);
        line.map(|line| self.log.push(line)).is_ok()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

impl Server {
    pub fn start(flags: &str) -> Self {
        let mut process = Process::start(&format!(
            "arena serve --listen localhost:0 --players 1 --actors 100 --until-enter --json {flags}"
        ));
        let line = process.await_line("tickwire arena bots");
        let words: Vec<_> = line.split_whitespace().collect();
        Self { address: words[3].parse().unwrap(), hash: words[words.len() - 1].into(), process }
    }

    /// The arguments for one bot, which reaches this server at `address`.
    pub fn bot(&self, address: impl Display, flags: &str) -> String {
        format!("arena bots {address} --hash {} --players 1 --json {flags}", self.hash)
    }
}

impl Exit {
    /// Standard output must be one JSON object, of a run that converged.
    #[track_caller]
    pub fn converged(&self) -> Json {
        assert_eq!(self.code, Some(0), "{}\n{}", self.stdout, self.stderr);
        let json = Json(serde_json::from_str(&self.stdout).unwrap());
        assert!(json.0["converged"] == true && json.get("clients_compared") > 0.0);
        json
    }

    #[track_caller]
    pub fn assert_failed(&self, words: &[&str]) {
        let error = self.stderr.split_once("error: ").map_or("", |(_, error)| error);
        assert!(matches!(self.code, Some(1 | 2)), "{:?}: {}", self.code, self.stderr);
        assert!(words.iter().all(|word| error.contains(word)), "no {words:?} in {}", self.stderr);
    }
}

impl Json {
    /// The number at a path such as `total/sent/datagrams`.
    #[track_caller]
    pub fn get(&self, path: &str) -> f64 {
        let number = self.0.pointer(&format!("/{path}")).and_then(Value::as_f64);
        number.unwrap_or_else(|| panic!("no number at {path} in {}", self.0))
    }
}
