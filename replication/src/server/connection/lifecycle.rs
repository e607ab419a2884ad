//! Accepting a connection and ending it: at the game's request, by a time-out, or for passing a
//! limit.

use std::time::Duration;

use super::{Connection, ConnectionState, PeerVersion};
use crate::{
    base::{ClientId, Error, Time},
    messages::{ControlMessage, DisconnectReason, LINGER},
    schema::Protocol,
    server::client_table::ClientTable,
    world::World,
};

/// How many of the link's time-outs a handshake or a goodbye may take. A long login is slow on a
/// small budget.
const HANDSHAKE_TIMEOUTS: u32 = 6;

/// How long a peer may go without sending more of its login, if that is at least
/// `LOGIN_STALL_TICKS`.
const LOGIN_STALL: Duration = Duration::from_secs(5);
const LOGIN_STALL_TICKS: u64 = 20;

/// How many closing channels may wait for an ack, beyond one for each object that the world has
/// held at once. A change of map may close all of those together.
const MAX_UNACKED_CLOSES: usize = 65_536;

/// How many bytes of control messages may wait for an ack. Unloading the most levels that a client
/// may have takes a quarter of this.
const MAX_UNACKED_CONTROL: usize = 16 * 1024;

/// How often a link's history may restart. Each restart costs a scan of the world, and an intact
/// link has none.
const MAX_RESTARTS: u64 = 64;

impl Connection {
    /// Welcomes the client that has asked to join, unless its protocol is incompatible or the server
    /// `is_full`. Returns whether it did.
    pub fn accept(
        &mut self,
        client: ClientId,
        is_full: bool,
        protocol: &Protocol,
        clients: &mut ClientTable,
    ) -> Result<bool, Error> {
        let ConnectionState::AwaitingGame { version, .. } = &self.state else {
            return Err(Error::NotWaiting(client));
        };
        let refusal = match version {
            PeerVersion::Incompatible(found) => {
                Some(DisconnectReason::SchemaMismatch(found.to_string()))
            }
            _ => is_full.then_some(DisconnectReason::ServerFull),
        };
        if let Some(reason) = refusal {
            self.say_goodbye(reason, clients);
            return Ok(false);
        }
        if let PeerVersion::Compatible = version {
            self.control.send(&ControlMessage::Description(protocol.description_text().into()));
        }
        clients.mark_accepted(client);
        self.control.send(&ControlMessage::Welcome(client, clients.ticket(client)));
        (self.state, self.was_accepted) = (ConnectionState::Welcoming(client), true);
        tracing::info!(%client, connection = self.id.0, "accepted");
        Ok(true)
    }

    /// Ends the connection, and tells the peer why.
    pub fn say_goodbye(&mut self, reason: DisconnectReason, clients: &mut ClientTable) {
        self.control.send(&ControlMessage::Goodbye(reason.clone()));
        self.end(reason, clients);
        self.state = ConnectionState::Leaving;
    }

    /// Ends the connection without telling the peer. The game is told, if it knew of a client.
    pub fn end(&mut self, reason: DisconnectReason, clients: &mut ClientTable) {
        if let Some(client) = self.client() {
            tracing::info!(%client, connection = self.id.0, %reason, "disconnected");
            clients.disconnect(client, reason);
        }
        (self.state, self.pending_since) = (ConnectionState::Left, None);
    }

    /// How long the handshake, or the goodbye, has taken so far.
    pub fn time_pending(&self, now: Time) -> Duration {
        now.since(self.pending_since.unwrap_or(now))
    }

    /// Checks the time-outs and the backlog limits. Returns whether the server should keep the
    /// connection.
    pub fn run_timers(&mut self, now: Time, world: &World, clients: &mut ClientTable) -> bool {
        use ConnectionState::*;

        if let Some(problem) = self.client().and_then(|_| self.exceeded_backlog_limit(world)) {
            self.say_goodbye(DisconnectReason::Violation(problem.into()), clients);
        }
        let age = now.since(*self.pending_since.get_or_insert(now));
        let is_overdue = age > self.link.config.timeout.saturating_mul(HANDSHAKE_TIMEOUTS);
        let is_over = match self.state {
            Silent | AwaitingHello | AwaitingDescription { .. } | WrongVersion { .. } => {
                let mut stall = LOGIN_STALL.max(world.protocol.duration_of(LOGIN_STALL_TICKS));
                if self.speaks_our_version() {
                    // A game that expects bad links has set a long time-out.
                    stall = stall.max(self.link.config.timeout / 2);
                }
                is_overdue || now.since(self.last_progress) > stall
            }
            AwaitingGame { .. } | Welcoming(_) | Joined(_) => false,
            Leaving => is_overdue || self.control.sender.is_delivered(),
            Left => age > LINGER,
        };
        if is_over || self.link.has_timed_out(now) {
            self.end(DisconnectReason::TimedOut, clients);
            return false;
        }
        true
    }

    /// Bounds the memory and the work that a peer can cause by reporting every packet as lost,
    /// which never times out. RPCs and large values have queue limits of their own.
    fn exceeded_backlog_limit(&self, world: &World) -> Option<&'static str> {
        let description =
            if self.is_joined() { 0 } else { world.protocol.description_text().len() };
        if self.sender.channel_count() > 2 * world.peak_count() + MAX_UNACKED_CLOSES {
            Some("too many despawns are unacknowledged")
        } else if self.control.sender.unacked_len() > MAX_UNACKED_CONTROL + description {
            Some("too many control messages are unacknowledged")
        } else {
            (self.link.counts.restarts > MAX_RESTARTS).then_some("history has restarted too often")
        }
    }
}
