//! Bodies that roll, bounce off walls and come to rest. One at rest is not touched, so it is free.

use std::f64::consts::TAU;

use anyhow::Result;
use glam::{DQuat, DVec3, dvec3};
use tickwire::{
    Actor,
    movement::collision::{Among, Collision},
};

use super::{
    players::Players,
    world::{Body, Kind, Turn},
};
use crate::arena::game::{
    actors::Ball,
    map::{ground_distance, sphere},
};

const RADIUS: f64 = 0.5;

/// How often a gust sets each ball rolling. It keeps about a tenth of them on the move.
const GUSTS_PER_SECOND: f64 = 0.03;

/// In metres a second, each second.
const FRICTION: f64 = 0.9;

/// The friction once the play is over.
const BRAKES: f64 = 12.0;

struct Roller {
    actor: Actor<Ball>,
    position: DVec3,
    is_rolling: bool,
}

pub struct Balls {
    all: Vec<Roller>,
    /// The places in `all` of those in each of the map's cells.
    by_cell: Vec<Vec<usize>>,
    /// Those that moved in the last step, or will in the next.
    awake: Vec<usize>,
    gusts_due: f64,
}

impl Balls {
    pub fn new(count: usize, turn: &mut Turn) -> Result<Self> {
        let (mut all, mut by_cell) = (Vec::new(), vec![Vec::new(); turn.map.cell_count()]);
        for index in 0..count {
            let position = turn.map.free_spot(turn.map.edge(), turn.random) + RADIUS * DVec3::Y;
            let (rotation, still) = (DQuat::IDENTITY.into(), [0.0; 3]);
            let ball = Ball { position: position.into(), rotation, velocity: still, spin: still };
            all.push(Roller { actor: turn.server.spawn(ball)?, position, is_rolling: false });
            by_cell[turn.map.cell_of(position)].push(index);
        }
        // The first gust is large, so that the match starts with as many rolling as it goes on with.
        Ok(Self { all, by_cell, awake: Vec::new(), gusts_due: count as f64 / 12.0 })
    }

    /// The wind and the players' feet.
    pub fn disturb(&mut self, players: &Players, turn: &mut Turn) -> Result<()> {
        self.gusts_due += self.all.len() as f64 * GUSTS_PER_SECOND * turn.game.step();
        while self.gusts_due >= 1.0 {
            self.gusts_due -= 1.0;
            let (x, z) = (turn.random.f64() * TAU).sin_cos();
            let velocity = dvec3(x, 0.0, z) * (1.0 + 4.0 * turn.random.f64());
            self.kick(turn.random.usize(..self.all.len()), velocity, turn)?;
        }
        for pawn in players.pawns().filter(|pawn| pawn.position.y < RADIUS) {
            self.scatter(pawn.position, RADIUS + 0.4, 7.0, turn)?;
        }
        Ok(())
    }

    /// Sends those within `reach` away from `centre`.
    pub fn scatter(
        &mut self,
        centre: DVec3,
        reach: f64,
        speed: f64,
        turn: &mut Turn,
    ) -> Result<()> {
        let near = turn.map.cells_near(centre, reach).flat_map(|cell| &self.by_cell[cell]);
        let is_hit = |&index: &usize| ground_distance(self.all[index].position, centre) < reach;
        for index in near.copied().filter(is_hit).collect::<Vec<_>>() {
            let away = (self.all[index].position - centre).with_y(0.0).normalize_or(DVec3::X);
            // One that is already on its way needs no second kick.
            if away.dot(turn.server.get(self.all[index].actor)?.velocity.into()) < speed / 2.0 {
                self.kick(index, away * speed, turn)?;
                turn.tally.balls_kicked += 1;
            }
        }
        Ok(())
    }

    pub fn roll(&mut self, is_play: bool, turn: &mut Turn) -> Result<()> {
        let (step, map) = (turn.game.step(), turn.map);
        let slowing = step * if is_play { FRICTION } else { BRAKES };
        self.awake.retain(|&index| self.all[index].is_rolling);
        self.awake.sort_unstable();
        self.awake.dedup();
        for &index in &self.awake {
            let roller = &mut self.all[index];
            let ball = turn.server.get_mut(roller.actor)?;
            let mut velocity = DVec3::from(ball.velocity).move_towards(DVec3::ZERO, slowing);
            let mut motion = velocity * step;
            // A little smaller than the ball, to keep it off the ground and out of the walls.
            let shape = sphere(roller.position, RADIUS - 0.01);
            if let Some(hit) = map.scene.sweep(&shape, motion.into(), Among::Fixed) {
                let normal = DVec3::from(hit.contact.normal).with_y(0.0).normalize_or_zero();
                (motion, velocity) = (motion * hit.fraction * 0.9, velocity.reflect(normal) * 0.7);
            }
            let (from, to) = (map.cell_of(roller.position), map.cell_of(roller.position + motion));
            if from != to {
                self.by_cell[from].retain(|&other| other != index);
                self.by_cell[to].push(index);
            }
            (roller.position, roller.is_rolling) =
                (roller.position + motion, velocity != DVec3::ZERO);

            let turned = DQuat::from_scaled_axis(DVec3::Y.cross(motion) / RADIUS);
            *ball = Ball {
                position: roller.position.into(),
                velocity: velocity.into(),
                rotation: (turned * DQuat::from_array(ball.rotation)).normalize().into(),
                spin: (DVec3::Y.cross(velocity) / RADIUS).into(),
            };
        }
        Ok(())
    }

    pub fn are_at_rest(&self) -> bool {
        self.awake.is_empty()
    }

    pub fn bodies(&self) -> impl Iterator<Item = Body> {
        self.all.iter().map(Roller::body)
    }

    pub fn movers(&self) -> impl Iterator<Item = Body> {
        self.awake.iter().map(|&index| self.all[index].body())
    }

    fn kick(&mut self, index: usize, velocity: DVec3, turn: &mut Turn) -> Result<()> {
        turn.server.get_mut(self.all[index].actor)?.velocity = velocity.into();
        self.all[index].is_rolling = true;
        self.awake.push(index);
        Ok(())
    }
}

impl Roller {
    fn body(&self) -> Body {
        Body { id: self.actor.id(), kind: Kind::Ball, position: self.position }
    }
}
