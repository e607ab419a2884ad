//! What the parts of the server's game share during a step.

use fastrand::Rng;
use glam::DVec3;
use serde::Serialize;
use tickwire::prelude::*;

use crate::arena::game::{Game, map::Map};

/// How often each thing has happened in the match.
#[derive(Clone, Default, Serialize)]
pub struct EventCounts {
    pub late_joiners: u64,
    pub leavers: u64,
    pub returns: u64,
    pub jumps: u64,
    pub seconds_on_platforms: f64,
    pub rifle_shots: u64,
    pub rifle_hits: u64,
    /// The hits that would have missed the target where it was when the shot arrived.
    pub hits_owed_to_rewind: u64,
    pub rockets: u64,
    pub knock_backs: u64,
    pub respawns: u64,
    pub pickups_taken: u64,
    pub doors_opened: u64,
    pub balls_kicked: u64,
    pub chat_messages: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ActorKind {
    Player,
    Rocket,
    Ball,
    Door,
    Pickup,
}

/// Where the server has an actor.
#[derive(Clone, Copy)]
pub struct ActorPosition {
    pub id: NetId,
    pub kind: ActorKind,
    pub position: DVec3,
}

/// What each part of the game works with in a step.
pub struct StepContext<'a> {
    pub server: &'a mut Server,
    pub game: &'a Game,
    pub map: &'a Map,
    pub random: &'a mut Rng,
    pub counts: &'a mut EventCounts,
}
