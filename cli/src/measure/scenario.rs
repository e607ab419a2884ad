//! The two directions in which a trace can be played, behind one trait, and the simulated link.

use anyhow::{Result, bail};
use std::time::Duration;
use tickwire::{
    Actor, ClientConfig, ClientId, ConnectionConfig, Priority, Protocol, Record, Server,
    ServerConfig, Tick, Traffic,
    harness::{Conditions, Harness, Peer},
};

use super::{
    options::{self, Options},
    render_stats::RenderStats,
    trace_schema,
};
use crate::trace::Row;

/// The longest that a packet is held for an earlier one, and a little more.
const LONGEST_HOLD: Duration = Duration::from_millis(600);

/// Takes a state that the receiver has decoded, with its tick.
pub type OnState<'a> = &'a mut dyn FnMut(Actor<Record>, Tick, &Record) -> Result<()>;

/// One end owns the trace's entities and sends their states, and the other receives them. Ticks are the
/// server's.
pub trait Scenario {
    fn endpoints(&self) -> &Endpoints;

    fn endpoints_mut(&mut self) -> &mut Endpoints;

    /// Has the owner give an entity the values of a row, and returns its actor.
    fn apply_row(&mut self, row: &Row) -> Result<Actor<Record>>;

    /// Ends an entity whose last row has just been sent.
    fn end_entity(&mut self, actor: Actor<Record>) -> Result<()>;

    /// Runs a tick and its frames, and gives `received` each state that came, with its tick.
    fn tick(&mut self, render_stats: &mut RenderStats, received: OnState) -> Result<()>;

    /// The owner's packets in the last tick, and the bytes of the other end's.
    fn packets(&self) -> (Vec<&[u8]>, usize);

    /// What the owner has sent so far.
    fn traffic(&self) -> Result<Traffic>;

    /// An entity at a tick, from what was sent up to then, if anything had arrived.
    fn estimate(&self, actor: Actor<Record>, tick: Tick) -> Option<Record>;

    /// Whether the receiver has everything, now that the trace ended before `end`.
    fn has_caught_up(&mut self, end: Tick) -> bool;

    /// The receiver's newest state of an entity, if it has that.
    fn newest(&self, actor: Actor<Record>) -> Option<Record>;
}

/// A server and its one client.
pub struct Endpoints {
    pub harness: Harness,
    pub peer: Peer,
    pub client: ClientId,
    /// The ticks after which all that was sent up to a tick, and ever arrives, has been applied.
    pub lag: u64,
}

impl Endpoints {
    /// Joins over the link without its loss: the handshake is not what is measured, and on the worst
    /// links it would take too long.
    pub fn connect(protocol: &Protocol, options: &Options) -> Result<Self> {
        let delivery = options.round_trip() / 2 + options.jitter() + LONGEST_HOLD;
        let lag = (delivery.as_secs_f64() * options.tick_rate).ceil() as u64 + 1;
        let priority = match options.priority {
            options::Priority::Error => Priority::Error,
            options::Priority::Age => Priority::Age,
        };
        // The connection must not time out, however bad the link that is being measured.
        let long_timeout = ConnectionConfig::new()
            .timeout(Duration::from_secs(3600))
            .baselines(options.baselines.into());
        let (mut down, mut up, mut server) =
            (long_timeout.clone(), long_timeout, ServerConfig::new().priority(priority));
        let as_sender = |config| {
            let config = options.budget.into_iter().fold(config, ConnectionConfig::budget);
            options.send_rate.into_iter().fold(config, ConnectionConfig::send_rate)
        };
        match options.owner {
            options::Owner::Server => down = as_sender(down),
            options::Owner::Client => {
                let age = 2 * (options.jitter() + LONGEST_HOLD) + protocol.duration_of(3);
                (up, server) = (
                    as_sender(up),
                    server
                        .rewind_window(age.max(options.back_time.0.unwrap_or_default() + age / 2)),
                );
            }
        }
        let client = ClientConfig::new()
            .connection(up)
            .priority(priority)
            .history(protocol.duration_of(lag + 2))
            .report_every_update(true);
        let client = options.back_time.0.into_iter().fold(client, ClientConfig::back_time);

        let mut harness = Harness::new(Server::with_config(protocol, server), options.seed);
        let peer = harness.join_with(client, down, lossless(options))?;
        let Some(client) = harness.client_id(peer) else { bail!("the client did not stay") };
        Ok(Self { harness, peer, client, lag })
    }

    pub fn start_losing(&mut self, options: &Options) {
        let lossy = lossless(options).loss(options.loss / 100.0);
        self.harness.set_conditions(self.peer, lossy.clone(), lossy);
    }

    /// Fails if the last tick showed a fault of the library's.
    pub fn check(&self) -> Result<()> {
        match self.harness.refusals().first() {
            Some(refusal) => bail!("a packet was refused ({refusal}); this is a bug in tickwire"),
            None => Ok(()),
        }
    }
}

fn lossless(options: &Options) -> Conditions {
    Conditions::new().round_trip(options.round_trip()).jitter(options.jitter())
}

pub fn fill(record: &mut Record, row: &Row) {
    record
        .values_mut()
        .iter_mut()
        .zip(row.values)
        .for_each(|(value, &cell)| *value = trace_schema::value(cell));
}
