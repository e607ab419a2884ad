use std::time::Duration;

use crate::{link::ConnectionConfig, messages::ResumeTicket, send::Priority, timeline::BackTime};

/// A client's settings. The server need not know them.
#[derive(Clone, Debug)]
#[must_use]
pub struct ClientConfig {
    pub(crate) login: Vec<u8>,
    pub(crate) ticket: Option<ResumeTicket>,
    pub(crate) connection: ConnectionConfig,
    pub(crate) back_time: BackTime,
    pub(crate) history: Duration,
    pub(crate) priority: Priority,
    pub(crate) every_update: bool,
}

impl ClientConfig {
    /// An empty login, an automatic back time, and half a second of history.
    pub fn new() -> Self {
        Self {
            login: Vec::new(),
            ticket: None,
            connection: ConnectionConfig::new(),
            back_time: BackTime::AUTO,
            history: Duration::from_millis(500),
            every_update: false,
            priority: Priority::Error,
        }
    }

    /// What the game on the server gets to decide on: a name, a ticket, a build number. At most
    /// [`MAX_LOGIN`](crate::limits::MAX_LOGIN) bytes.
    pub fn login(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.login = bytes.into();
        self
    }

    /// Asks to be the client that had this [ticket](crate::Client::ticket). If that one's grace time
    /// is over, this one joins as a new client.
    pub fn resume(mut self, ticket: ResumeTicket) -> Self {
        self.ticket = Some(ticket);
        self
    }

    /// What the client may send, and how long it waits for the server.
    pub fn connection(mut self, config: ConnectionConfig) -> Self {
        self.connection = config;
        self
    }

    /// How the objects that the client writes share a short budget: by error unless set.
    pub fn priority(mut self, priority: Priority) -> Self {
        self.priority = priority;
        self
    }

    /// How far behind the arriving states actors are drawn. A `Duration` is a fixed back time.
    pub fn back_time(mut self, back_time: impl Into<BackTime>) -> Self {
        self.back_time = back_time.into();
        self
    }

    /// How long states, and despawned actors, are kept beyond the back time.
    pub fn history(mut self, history: Duration) -> Self {
        self.history = history;
        self
    }

    /// Reports [`Changed`](crate::ClientEvent::Changed) for every state received, also one that
    /// equals the last.
    pub fn report_every_update(mut self, every_update: bool) -> Self {
        self.every_update = every_update;
        self
    }
}

impl Default for ClientConfig {
    fn default() -> Self {
        Self::new()
    }
}
