//! The server: its socket, its tick, and the course of a match.

mod balls;
mod combat;
mod entrance;
mod fixtures;
mod players;
mod referee;
mod world;

use std::time::Duration;

use anyhow::{Result, anyhow};
use tickwire::{
    Axis, Rpc, ServerConfig,
    prelude::*,
    transport::{Identity, ListenConfig, PathConfig, ServerTransport},
};

pub use referee::{Findings, MAX_EXAMPLES};
pub use world::{Body, Kind, Tally, World};

use super::{
    game::{
        Game,
        actors::Phase,
        calls::{Chat, Ready, Say},
        holdings::Holdings,
    },
    options::{PlayOptions, WorldOptions},
};
use entrance::Entrance;
use referee::Referee;

/// How long an actor that has gone out of range is still sent.
const LINGER: Duration = Duration::from_secs(1);

/// How long the character of a player who has dropped out waits for it.
const GRACE: Duration = Duration::from_secs(60);

const MAX_CONNECTIONS: usize = 512;

/// More than QUIC adds to a packet of 1,200 bytes, as a share of it.
const QUIC_SHARE: f64 = 0.1;

/// Where the server listens, and whom it lets in.
pub struct Venue<'a> {
    pub address: &'a str,
    pub identity: &'a Identity,
    pub password: String,
    pub timeout: Duration,
}

pub struct Host {
    pub server: Server,
    pub transport: ServerTransport,
    pub world: World,
    /// Who came and went in the last tick.
    pub news: Vec<String>,
    /// How many players the match waits for.
    pub quorum: usize,
    entrance: Entrance,
    referee: Referee,
}

impl Host {
    pub fn open(
        game: &Game,
        play: &PlayOptions,
        options: &WorldOptions,
        venue: Venue,
    ) -> Result<Self> {
        let mut ticket_key = [0; 16];
        getrandom::fill(&mut ticket_key).map_err(|error| anyhow!("no random numbers: {error}"))?;
        let config = ServerConfig::new()
            .max_connections(MAX_CONNECTIONS)
            .ignore_axis(Axis::Y)
            .linger(LINGER)
            .resumption(GRACE, ticket_key);
        let mut server = Server::with_config(&game.protocol, config);

        // Random loss must not shrink the congestion window below the budget.
        let assured = ((options.budget as f64 * (1.0 + QUIC_SHARE)) as usize).max(1200);
        let listen = ListenConfig::new(venue.identity)
            .resolve(venue.address)?
            .connection(
                ConnectionConfig::new()
                    .budget(options.budget)
                    .baselines(options.baselines.into())
                    .timeout(venue.timeout),
            )
            .path(PathConfig::new().assured_bytes_per_tick(assured));
        Ok(Self {
            transport: ServerTransport::bind(&server, listen)?,
            world: World::new(game, play, options.actors, &mut server)?,
            server,
            news: Vec::new(),
            entrance: Entrance::new(venue.password),
            referee: Referee::new(game, options.budget),
            quorum: play.players,
        })
    }

    pub fn tick(&mut self, now: Time) -> Result<()> {
        self.news.clear();
        self.transport.receive(now, &mut self.server);
        while let Some(event) = self.server.poll_event() {
            self.handle(event)?;
        }
        self.world.step(&mut self.server, now)?;
        self.advance_phase()?;
        self.server.tick(now)?;
        self.transport.send(now, &mut self.server);
        Ok(())
    }

    /// Ends the play. The world then settles, each client is compared with it, and the socket closes.
    pub fn blow_whistle(&mut self) -> Result<()> {
        self.world.enter(Phase::Over, &mut self.server)
    }

    pub fn is_closed(&self) -> bool {
        self.transport.is_closed()
    }

    pub fn findings(&self) -> &Findings {
        &self.referee.findings
    }

    fn handle(&mut self, event: ServerEvent) -> Result<()> {
        match event {
            ServerEvent::Rpc { client: Some(client), rpc, .. } => self.hear(client, &rpc),
            event => {
                self.news.extend(self.entrance.answer(event, &mut self.world, &mut self.server)?);
                Ok(())
            }
        }
    }

    fn hear(&mut self, client: ClientId, rpc: &Rpc) -> Result<()> {
        let Self { server, world, .. } = self;
        // Its goodbye may have come in the same tick.
        if !server.is_receiving(client) {
            return Ok(());
        }
        if rpc.read::<Ready>().is_some() {
            world.spawn_player(client, server)?;
        } else if let Some(Say { text }) = rpc.read() {
            let Some(pawn) = world.players.pawn_of(client) else { return Ok(()) };
            world.tally.chat_messages += 1;
            match server.broadcast(&Chat { player: pawn.actor.id(), text }) {
                // A client that is too far behind misses a line.
                Ok(()) | Err(tickwire::Error::QueueFull { .. }) => {}
                Err(error) => return Err(error.into()),
            }
        } else if let Some(holdings) = rpc.read::<Holdings>() {
            self.referee.judge(client, &holdings, world, server)?;
        }
        Ok(())
    }

    fn advance_phase(&mut self) -> Result<()> {
        let Self { server, world, referee, .. } = self;
        match world.phase() {
            Phase::Lobby if world.players.pawns().count() >= self.quorum => {
                world.enter(Phase::Play, server)?;
            }
            Phase::Over if referee.has_rested(world) => {
                world.enter(Phase::Settled(server.next_tick()), server)?;
            }
            Phase::Settled(_) if referee.has_finished(world, server) => self.transport.shut_down(),
            _ => {}
        }
        Ok(())
    }
}
