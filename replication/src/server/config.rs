//! A server's settings.

use std::{fmt, sync::Arc, time::Duration};

use super::login::LoginCheck;
use crate::{
    base::{Tick, limits::MAX_REWIND},
    send::{Candidate, Policy, Priority, Relevance},
    world::{Axis, Space},
};

/// A server's settings. Clients need not know them.
#[derive(Clone)]
#[must_use]
pub struct ServerConfig {
    pub(crate) max_connections: usize,
    pub(crate) connections_per_tick: usize,
    pub(crate) first_tick: Tick,
    pub(crate) policy: Policy,
    pub(crate) rewind_window: Duration,
    pub(crate) space: Space,
    /// The grace time, and the key that signs tickets.
    pub(crate) resumption: Option<(Duration, [u8; 16])>,
    pub(crate) login_check: Option<Arc<dyn LoginCheck>>,
}

impl ServerConfig {
    /// The defaults, which each method states.
    pub fn new() -> Self {
        Self {
            max_connections: 4096,
            connections_per_tick: usize::MAX,
            first_tick: Tick::default(),
            policy: Policy {
                priority: Priority::Error,
                recheck_interval: Duration::from_millis(250),
                linger: Duration::from_secs(5),
                rule: None,
            },
            rewind_window: Duration::from_secs(1),
            space: Space::default(),
            resumption: None,
            login_check: None,
        }
    }

    /// The most accepted clients that are connected at once: 4,096 unless set. A peer that has not
    /// logged in does not count; see [`MAX_PENDING`](crate::limits::MAX_PENDING).
    pub fn max_connections(mut self, count: usize) -> Self {
        self.max_connections = count;
        self
    }

    /// Sends to at most this many connections in a tick, at least one, and to the others in turn.
    /// Unless set, every connection is served in every tick.
    pub fn connections_per_tick(mut self, count: usize) -> Self {
        self.connections_per_tick = count.max(1);
        self
    }

    /// The number of the first tick, for a world that goes on from a saved one.
    pub fn first_tick(mut self, tick: Tick) -> Self {
        self.first_tick = tick;
        self
    }

    /// How actors share a short budget: by error unless set.
    pub fn priority(mut self, priority: Priority) -> Self {
        self.policy.priority = priority;
        self
    }

    /// How often a viewer's moves are looked at, and the relevancy rule is asked again: four times
    /// a second unless set. An actor's own moves, and a viewer's jump of 15 metres, count at once.
    pub fn recheck_interval(mut self, interval: Duration) -> Self {
        self.policy.recheck_interval = interval;
        self
    }

    /// How long an actor that has gone out of range is still sent: 5 seconds unless set.
    pub fn linger(mut self, linger: Duration) -> Self {
        self.policy.linger = linger;
        self
    }

    /// How many of the game's units make a metre: 1 unless set, 100 in Unreal. It scales the
    /// default cull distance and the distances that priority uses, and is kept between 1e-6 and
    /// 1e6.
    pub fn units_per_metre(mut self, units: f64) -> Self {
        self.space.metre = if units.is_nan() { 1.0 } else { units.clamp(1e-6, 1e6) };
        self
    }

    /// Takes distances in the plane across this axis, as a game does in which height does not
    /// count.
    pub fn ignore_axis(mut self, axis: Axis) -> Self {
        self.space.ignored_axis = Some(axis);
        self
    }

    /// Decides on the actors whose relevancy is [`Custom`](crate::Relevancy::Custom); without a
    /// rule they are hidden. It is asked at each recheck, and in each tick in which the actor
    /// changes, or one that takes its relevancy does.
    pub fn relevancy_rule(
        mut self,
        rule: impl Fn(&Candidate<'_>) -> Relevance + Send + Sync + 'static,
    ) -> Self {
        self.policy.rule = Some(Arc::new(rule));
        self
    }

    /// How far back the server can [rewind](crate::Server::rewind), up to
    /// [`MAX_REWIND`]: one second unless set. A shot reaches back by the
    /// client's round trip and its back time, and a cheat by the whole window. The server keeps
    /// what it has sent each client for this long.
    pub fn rewind_window(mut self, window: Duration) -> Self {
        self.rewind_window = window.min(MAX_REWIND);
        self
    }

    /// Lets a client whose connection drops [come back](crate::ClientConfig::resume) within
    /// `grace`. The `key` signs its ticket: make it random, keep it secret, and take a new one for
    /// each server.
    pub fn resumption(mut self, grace: Duration, key: [u8; 16]) -> Self {
        self.resumption = Some((grace, key));
        self
    }

    /// Has every login checked before its peer gets a client id. The game hears nothing of a peer that
    /// fails, and that peer nothing but the reason. A client that resumes with its ticket needs no login.
    pub fn check_logins(mut self, check: impl LoginCheck) -> Self {
        self.login_check = Some(Arc::new(check));
        self
    }
}

impl Default for ServerConfig {
    fn default() -> Self {
        Self::new()
    }
}

/// Leaves out the key.
impl fmt::Debug for ServerConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ServerConfig")
            .field("max_connections", &self.max_connections)
            .field("priority", &self.policy.priority)
            .finish_non_exhaustive()
    }
}
