//! Which connections a server has room for.
//!
//! Only an accepted client counts toward `max_connections`. A pending connection, which has no client,
//! gives way to newer ones, so peers that never log in cannot keep a player out.

use std::time::Duration;

use super::end::Server;
use crate::base::{ConnectionId, Error, Time, limits::MAX_PENDING};

/// How long any number of pending connections are kept, so that a crowd can arrive at once.
const CROWD_GRACE: Duration = Duration::from_secs(1);

impl Server {
    /// Fails if the server has no place for one more client.
    pub(super) fn check_free_place(&self) -> Result<(), Error> {
        let limit = self.config.max_connections;
        Error::check("the number of clients", self.clients().count() + 1, 1, limit)
    }

    /// Makes room for a new connection, if need be by dropping the oldest pending one.
    pub(super) fn admit_connection(&mut self) -> Result<(), Error> {
        self.check_free_place()?;
        let limit = self.config.max_connections.saturating_add(MAX_PENDING);
        if self.connections.len() >= limit {
            let oldest = self.pending().next();
            oldest.into_iter().for_each(|connection| self.close(connection));
        }
        Error::check("the number of connections", self.connections.len() + 1, 1, limit)
    }

    /// Drops the pending connections that are neither among the newest nor within their grace time.
    pub(super) fn drop_excess_pending(&mut self, now: Time) {
        let excess = self.pending().rev().skip(MAX_PENDING);
        let overdue = |id: &ConnectionId| self.connections[id].time_pending(now) > CROWD_GRACE;
        for connection in excess.filter(overdue).collect::<Vec<_>>() {
            self.close(connection);
        }
    }

    /// The pending connections, oldest first.
    fn pending(&self) -> impl DoubleEndedIterator<Item = ConnectionId> {
        self.connections.iter().filter(|(_, found)| found.client().is_none()).map(|(&id, _)| id)
    }
}
