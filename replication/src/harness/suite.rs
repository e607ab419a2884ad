//! The tests that every transport should pass.

mod checks;
mod game;

use std::{fmt, time::Duration};

use crate::{client::Client, server::Server, transport::Transport};
use game::{Game, Setup};

/// Tests a server's and a client's [`Transport`] together, by playing small games over them.
///
/// It checks that a client joins and gets the world; that large RPCs arrive whole in both directions;
/// that clients get only their own packets; that another transport can share the server; that a client
/// which stops reading catches up; and that each way of ending a connection reaches both ends.
///
/// ```
/// use tickwire_replication::{MemoryListener, harness::TransportSuite};
///
/// TransportSuite::new(|_server| MemoryListener::new(), |listener, _client| listener.connect()).run()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use]
pub struct TransportSuite<'a, S, C> {
    listen: Box<dyn FnMut(&Server) -> S + 'a>,
    setup: Setup<'a, S, C>,
}

/// A check of the [`TransportSuite`] that a transport did not pass.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[error("the transport fails the check that {check}: {problem}")]
#[non_exhaustive]
pub struct SuiteFailure {
    /// What should hold.
    pub check: &'static str,
    /// What happened instead.
    pub problem: String,
}

impl<'a, S: Transport<Server>, C: Transport<Client>> TransportSuite<'a, S, C> {
    /// `listen` makes the transport of a new server, and `connect` that of a new client of it.
    pub fn new(
        listen: impl FnMut(&Server) -> S + 'a,
        connect: impl FnMut(&mut S, &mut Client) -> C + 'a,
    ) -> Self {
        let setup = Setup { connect: Box::new(connect), wait: Box::new(|_| ()) };
        Self { listen: Box::new(listen), setup }
    }

    /// Calls `wait` with the length of each tick. The suite's clock is simulated and never waits, which
    /// suits loopback. For a transport whose packets take real time, pass `std::thread::sleep`.
    pub fn between_ticks(mut self, wait: impl FnMut(Duration) + 'a) -> Self {
        self.setup.wait = Box::new(wait);
        self
    }

    /// Runs the checks, each with a new server, up to the first that fails.
    pub fn run(mut self) -> Result<(), SuiteFailure> {
        for (check, play) in checks::all() {
            let server = game::server();
            let listener = (self.listen)(&server);
            let mut game = Game::new(server, listener, self.setup);
            play(&mut game)
                .map_err(|problem| SuiteFailure { check, problem: problem.to_string() })?;
            self.setup = game.setup;
        }
        Ok(())
    }
}

impl<S, C> fmt::Debug for TransportSuite<'_, S, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TransportSuite").finish_non_exhaustive()
    }
}

/// The same sentence as `Display`, since this is what `unwrap` shows.
impl fmt::Debug for SuiteFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
