//! The server: its socket, its tick, and the phases of a match.

mod balls;
mod combat;
mod convergence;
mod logins;
mod players;
mod props;
mod step;
mod world;

use std::time::Duration;

use anyhow::{Result, anyhow};
use tickwire::{
    Axis, Rpc, ServerConfig,
    prelude::*,
    transport::{Identity, ListenConfig, PathConfig, ServerTransport},
};

pub use convergence::{Comparison, MAX_EXAMPLES};
pub use step::{ActorKind, ActorPosition, EventCounts};
pub use world::World;

use super::{
    game::{
        Game, LINGER,
        actors::Phase,
        rpcs::{Chat, Ready, Say},
        world_dump::WorldDump,
    },
    options::{PlayOptions, WorldOptions},
};
use convergence::ConvergenceCheck;
use logins::Logins;

/// How long the character of a player who has dropped out waits for it.
const RESUME_GRACE: Duration = Duration::from_secs(60);

const MAX_CONNECTIONS: usize = 512;

/// More than QUIC adds to a packet of 1,200 bytes, as a share of it.
const QUIC_SHARE: f64 = 0.1;

/// Where the server listens, and whom it lets in.
pub struct HostConfig<'a> {
    pub address: &'a str,
    pub identity: &'a Identity,
    pub password: String,
    pub timeout: Duration,
}

pub struct Host {
    pub server: Server,
    pub transport: ServerTransport,
    pub world: World,
    /// Lines that say which players joined and left in the last tick.
    pub log: Vec<String>,
    pub required_players: usize,
    logins: Logins,
    convergence: ConvergenceCheck,
}

impl Host {
    pub fn open(
        game: &Game,
        play: &PlayOptions,
        options: &WorldOptions,
        host_config: HostConfig,
    ) -> Result<Self> {
        let mut ticket_key = [0; 16];
        getrandom::fill(&mut ticket_key).map_err(|error| anyhow!("no random numbers: {error}"))?;
        let config = ServerConfig::new()
            .max_connections(MAX_CONNECTIONS)
            .ignore_axis(Axis::Y)
            .linger(LINGER)
            .resumption(RESUME_GRACE, ticket_key);
        let mut server = Server::with_config(&game.protocol, config);

        // Random loss must not shrink the congestion window below the budget.
        let assured = ((options.budget as f64 * (1.0 + QUIC_SHARE)) as usize).max(1200);
        let listen = ListenConfig::new(host_config.identity)
            .resolve(host_config.address)?
            .connection(
                ConnectionConfig::new()
                    .budget(options.budget)
                    .send_rate(options.send_rate.unwrap_or(f64::INFINITY))
                    .baselines(options.baselines.into())
                    .timeout(host_config.timeout),
            )
            .path(PathConfig::new().assured_bytes_per_tick(assured));
        Ok(Self {
            transport: ServerTransport::bind(&server, listen)?,
            world: World::new(game, play, options, &mut server)?,
            server,
            log: Vec::new(),
            logins: Logins::new(host_config.password),
            convergence: ConvergenceCheck::new(game, options),
            required_players: play.players,
        })
    }

    pub fn tick(&mut self, now: Time) -> Result<()> {
        self.log.clear();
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
    pub fn end_play(&mut self) -> Result<()> {
        self.world.enter(Phase::Over, &mut self.server)
    }

    pub fn is_closed(&self) -> bool {
        self.transport.is_closed()
    }

    pub fn comparison(&self) -> &Comparison {
        &self.convergence.comparison
    }

    fn handle(&mut self, event: ServerEvent) -> Result<()> {
        match event {
            ServerEvent::Rpc { client: Some(client), rpc, .. } => self.handle_rpc(client, &rpc),
            event => {
                self.log.extend(self.logins.handle_event(
                    event,
                    &mut self.world,
                    &mut self.server,
                )?);
                Ok(())
            }
        }
    }

    fn handle_rpc(&mut self, client: ClientId, rpc: &Rpc) -> Result<()> {
        let Self { server, world, .. } = self;
        // The client may have disconnected in the same tick.
        if !server.is_receiving(client) {
            return Ok(());
        }
        if rpc.read::<Ready>().is_some() {
            world.spawn_player(client, server)?;
        } else if let Some(Say { text }) = rpc.read() {
            let Some(pawn) = world.players.pawn_of(client) else { return Ok(()) };
            world.counts.chat_messages += 1;
            match server.broadcast(&Chat { player: pawn.actor.id(), text }) {
                // A client that is too far behind misses a line.
                Ok(()) | Err(tickwire::Error::QueueFull { .. }) => {}
                Err(error) => return Err(error.into()),
            }
        } else if let Some(dump) = rpc.read::<WorldDump>() {
            self.convergence.compare_client(client, &dump, world, server)?;
        }
        Ok(())
    }

    fn advance_phase(&mut self) -> Result<()> {
        let Self { server, world, convergence, .. } = self;
        match world.phase() {
            Phase::Lobby if world.players.pawns().count() >= self.required_players => {
                world.enter(Phase::Play, server)?;
            }
            Phase::Over if convergence.has_rested(world) => {
                world.enter(Phase::Settled(server.next_tick()), server)?;
            }
            Phase::Settled(_) if convergence.has_finished(world, server) => {
                self.transport.shut_down()
            }
            _ => {}
        }
        Ok(())
    }
}
