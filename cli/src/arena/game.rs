//! What the server and its players must agree on.

pub mod actors;
pub mod fighter;
pub mod map;
pub mod player_pose;
pub mod rpcs;
pub mod world_dump;

use std::time::Duration;

use anyhow::Result;
use tickwire::{
    Direction, Protocol, RpcConfig, StreamConfig,
    movement::{Character, Movement},
};

use actors::{Ball, Door, Inventory, Match, Pickup, Player, Rocket, Weapon};
use fighter::Fighter;
use player_pose::PlayerPose;
use rpcs::{Chat, ComparisonResult, Ready, Say, Tracer};
use world_dump::WorldDump;

/// How far from a player an actor is relevant, in metres along the ground.
pub const RANGE: f64 = 40.0;

/// How long an actor that has gone out of range is still sent.
pub const LINGER: Duration = Duration::from_secs(1);

/// The protocol and the movement rules. Every end builds the same, and the handshake names any difference.
#[derive(Clone)]
pub struct Game {
    pub protocol: Protocol,
    pub movement: Movement<Fighter>,
}

impl Game {
    pub fn new(tick_rate: f64) -> Result<Self> {
        let movement = Movement::new(Fighter::default());
        let up = || RpcConfig::new().direction(Direction::ToServer);
        let down = || RpcConfig::new().direction(Direction::ToClients);
        let protocol = Protocol::builder()
            .tick_rate(tick_rate)
            .actor::<Match>()
            .actor::<Player>()
            .subobject::<Player, PlayerPose>()
            .subobject::<Player, Inventory>()
            .actor::<Weapon>()
            .actor::<Rocket>()
            .actor::<Ball>()
            .actor::<Door>()
            .actor::<Pickup>()
            .rpc_with::<Ready>(up())
            .rpc_with::<Tracer>(down().unreliable())
            // Chat has a stream of its own, so that it delays no other RPC.
            .stream(StreamConfig::new("chat").rate_limit(2))
            .rpc_with::<Say>(up().stream("chat"))
            .rpc_with::<Chat>(down().stream("chat"))
            .rpc_with::<WorldDump>(up().max_size(WorldDump::MAX_SIZE))
            .rpc_with::<ComparisonResult>(down());
        Ok(Self { protocol: movement.register(protocol).build()?, movement })
    }

    pub fn character(&self) -> &Character {
        &self.movement.simulation().character
    }

    /// The length of a tick, in seconds.
    pub fn step(&self) -> f64 {
        1.0 / self.protocol.tick_rate()
    }

    /// The ticks that cover this many seconds.
    pub fn ticks_in(&self, seconds: f64) -> u64 {
        ((seconds * self.protocol.tick_rate()).round() as u64).max(1)
    }
}
