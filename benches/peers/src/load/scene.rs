//! The worlds in which servers are timed.

use std::{f32::consts::PI, time::Duration};

use clap::ValueEnum;

use super::body::{ARENA_SIDE, TICK_RATE};
use crate::{ends::Setup, session::Link};

const CULL_DISTANCE: f32 = 150.0;
const RELEVANT_ACTORS: f32 = 500.0;

#[derive(Clone, Copy, ValueEnum)]
pub enum Preset {
    /// 1,000 actors, all moving, all relevant to 32 clients
    Busy,
    /// The same, with round trips from 20 to 300 ms and 2% loss
    BusyMixed,
    /// 10,000 actors of which 100 move, all relevant to 32 clients
    Quiet,
    /// 100 moving clients, 50,000 actors of which 2,000 move, about 500 relevant to each
    Royale,
    /// The same on the links of busy-mixed, with projectiles, loot, players' gear and RPCs
    RoyaleMixed,
}

#[derive(Clone, Copy)]
pub struct Scene {
    pub name: &'static str,
    pub actors: usize,
    /// The first so many actors move.
    pub movers: usize,
    pub setup: Setup,
    pub has_mixed_links: bool,
}

impl Scene {
    pub fn of(preset: Preset) -> Self {
        let setup = Setup {
            tick_rate: TICK_RATE.into(),
            clients: 32,
            cull_distance: None,
            budget: None,
            has_gameplay: false,
        };
        let busy = Self { name: "busy", actors: 1000, movers: 1000, setup, has_mixed_links: false };
        match preset {
            Preset::Busy => busy,
            Preset::BusyMixed => Self { name: "busy-mixed", has_mixed_links: true, ..busy },
            Preset::Quiet => Self { name: "quiet", actors: 10_000, movers: 100, ..busy },
            Preset::Royale => {
                let (cull_distance, budget) = (Some(CULL_DISTANCE), Some(1200));
                let setup = Setup { clients: 100, cull_distance, budget, ..setup };
                Self { name: "royale", actors: 50_000, movers: 2000, setup, ..busy }
            }
            Preset::RoyaleMixed => {
                let royale = Self::of(Preset::Royale);
                let setup = Setup { has_gameplay: true, ..royale.setup };
                Self { name: "royale-mixed", has_mixed_links: true, setup, ..royale }
            }
        }
    }

    /// The same share of them moves.
    pub fn with_actors(self, actors: usize) -> Self {
        Self { actors, movers: self.movers * actors / self.actors, ..self }
    }

    pub fn with_clients(self, clients: usize) -> Self {
        Self { setup: Setup { clients, ..self.setup }, ..self }
    }

    /// The side of the square that the actors are spread over.
    pub fn side(&self) -> f32 {
        let circles = self.actors as f32 / RELEVANT_ACTORS;
        self.setup.cull_distance.map_or(ARENA_SIDE, |radius| radius * (PI * circles).sqrt())
    }

    pub fn link(&self, client: usize) -> Link {
        if !self.has_mixed_links {
            return Link::CLEAN;
        }
        let spread = 280_000 * client / (self.setup.clients - 1).max(1);
        Link { round_trip: Duration::from_micros(20_000 + spread as u64), loss: 0.02 }
    }
}
