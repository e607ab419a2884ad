//! A thread that talks to the SDK server during the match, so that no tick waits for it.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
        mpsc::{self, RecvTimeoutError, Sender},
    },
    thread::{self, JoinHandle},
    time::Duration,
};

use anyhow::{Result, anyhow};

use crate::sdk::Sdk;

/// Well within the fleet's health period.
const INTERVAL: Duration = Duration::from_secs(1);

#[derive(Default)]
struct Shared {
    /// Whether a tick has run since the last health call. A game that hangs must look unhealthy.
    has_ticked: AtomicBool,
    players: AtomicUsize,
    is_allocated: AtomicBool,
}

pub struct Sidecar {
    shared: Arc<Shared>,
    /// Dropping it ends the thread.
    stop: Sender<()>,
    thread: JoinHandle<Result<()>>,
}

impl Sidecar {
    /// Starts the thread, which also calls `rotate_keys` in each round. A call that fails is tried again.
    pub fn start(
        sdk: Sdk,
        capacity: usize,
        rotate_keys: impl Fn() -> Result<()> + Send + 'static,
    ) -> Self {
        let (shared, (stop, stopped)) = (Arc::new(Shared::default()), mpsc::channel());
        let state = Arc::clone(&shared);
        let thread = thread::spawn(move || {
            let mut reported = 0;
            while stopped.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
                if state.has_ticked.swap(false, Relaxed) {
                    log(sdk.health());
                }
                let players = state.players.load(Relaxed);
                if players != reported {
                    log(sdk.set_players(players, capacity).map(|()| reported = players));
                }
                if !state.is_allocated.load(Relaxed) {
                    log(sdk.is_allocated().map(|is| state.is_allocated.store(is, Relaxed)));
                }
                log(rotate_keys());
            }
            sdk.shutdown()
        });
        Self { shared, stop, thread }
    }

    pub fn report_tick(&self, players: usize) {
        self.shared.players.store(players, Relaxed);
        self.shared.has_ticked.store(true, Relaxed);
    }

    /// Whether a backend has taken the server for a match.
    pub fn is_allocated(&self) -> bool {
        self.shared.is_allocated.load(Relaxed)
    }

    /// Tells Agones that the match is over.
    pub fn shut_down(self) -> Result<()> {
        drop(self.stop);
        self.thread.join().map_err(|_| anyhow!("the thread that talks to Agones has panicked"))?
    }
}

fn log(result: Result<()>) {
    if let Err(error) = result {
        eprintln!("{error:#}");
    }
}
