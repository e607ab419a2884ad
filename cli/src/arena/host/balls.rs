//! Balls that roll, bounce off walls and come to rest. One at rest is not changed, so it costs no bytes.

use std::f64::consts::TAU;

use anyhow::Result;
use glam::{DQuat, DVec3, dvec3};
use tickwire::{
    Actor,
    movement::collision::{Among, Collision},
};

use super::{
    players::Players,
    step::{ActorKind, ActorPosition, StepContext},
};
use crate::arena::game::{
    actors::Ball,
    map::{ground_distance, sphere},
};

const RADIUS: f64 = 0.5;

/// How often a gust sets each ball rolling. It keeps about a tenth of them on the move.
const GUSTS_PER_SECOND: f64 = 0.03;

/// How fast a ball slows down, in metres a second squared.
const FRICTION: f64 = 0.9;

/// The friction once the play is over.
const BRAKES: f64 = 12.0;

struct BallState {
    actor: Actor<Ball>,
    position: DVec3,
    is_rolling: bool,
}

pub struct Balls {
    all: Vec<BallState>,
    /// For each of the map's cells, the indices in `all` of the balls in it.
    by_cell: Vec<Vec<usize>>,
    /// The indices of the balls that moved in the last step, or will in the next.
    awake: Vec<usize>,
    gusts_due: f64,
}

impl Balls {
    pub fn new(count: usize, context: &mut StepContext) -> Result<Self> {
        let (mut all, mut by_cell) = (Vec::new(), vec![Vec::new(); context.map.cell_count()]);
        for index in 0..count {
            let position =
                context.map.free_spot(context.map.edge(), context.random) + RADIUS * DVec3::Y;
            let (rotation, still) = (DQuat::IDENTITY.into(), [0.0; 3]);
            let ball = Ball { position: position.into(), rotation, velocity: still, spin: still };
            all.push(BallState { actor: context.server.spawn(ball)?, position, is_rolling: false });
            by_cell[context.map.cell_of(position)].push(index);
        }
        // The first gust is large, so that the match starts with as many rolling as it goes on with.
        Ok(Self { all, by_cell, awake: Vec::new(), gusts_due: count as f64 / 12.0 })
    }

    /// Kicks the balls that a gust catches, or that a player runs into.
    pub fn disturb(&mut self, players: &Players, context: &mut StepContext) -> Result<()> {
        self.gusts_due += self.all.len() as f64 * GUSTS_PER_SECOND * context.game.step();
        while self.gusts_due >= 1.0 {
            self.gusts_due -= 1.0;
            let (x, z) = (context.random.f64() * TAU).sin_cos();
            let velocity = dvec3(x, 0.0, z) * (1.0 + 4.0 * context.random.f64());
            self.kick(context.random.usize(..self.all.len()), velocity, context)?;
        }
        for pawn in players.pawns().filter(|pawn| pawn.position.y < RADIUS) {
            self.scatter(pawn.position, RADIUS + 0.4, 7.0, context)?;
        }
        Ok(())
    }

    /// Kicks the balls within `reach` away from `centre`.
    pub fn scatter(
        &mut self,
        centre: DVec3,
        reach: f64,
        speed: f64,
        context: &mut StepContext,
    ) -> Result<()> {
        let near = context.map.cells_near(centre, reach).flat_map(|cell| &self.by_cell[cell]);
        let is_hit = |&index: &usize| ground_distance(self.all[index].position, centre) < reach;
        for index in near.copied().filter(is_hit).collect::<Vec<_>>() {
            let away = (self.all[index].position - centre).with_y(0.0).normalize_or(DVec3::X);
            // A ball that is already rolling away needs no second kick.
            if away.dot(context.server.get(self.all[index].actor)?.velocity.into()) < speed / 2.0 {
                self.kick(index, away * speed, context)?;
                context.counts.balls_kicked += 1;
            }
        }
        Ok(())
    }

    pub fn roll(&mut self, is_play: bool, context: &mut StepContext) -> Result<()> {
        let (step, map) = (context.game.step(), context.map);
        let slowing = step * if is_play { FRICTION } else { BRAKES };
        self.awake.retain(|&index| self.all[index].is_rolling);
        self.awake.sort_unstable();
        self.awake.dedup();
        for &index in &self.awake {
            let state = &mut self.all[index];
            let ball = context.server.get_mut(state.actor)?;
            let mut velocity = DVec3::from(ball.velocity).move_towards(DVec3::ZERO, slowing);
            let mut motion = velocity * step;
            // A little smaller than the ball, to keep it off the ground and out of the walls.
            let shape = sphere(state.position, RADIUS - 0.01);
            if let Some(hit) = map.scene.sweep(&shape, motion.into(), Among::Fixed) {
                let normal = DVec3::from(hit.contact.normal).with_y(0.0).normalize_or_zero();
                (motion, velocity) = (motion * hit.fraction * 0.9, velocity.reflect(normal) * 0.7);
            }
            let (from, to) = (map.cell_of(state.position), map.cell_of(state.position + motion));
            if from != to {
                self.by_cell[from].retain(|&other| other != index);
                self.by_cell[to].push(index);
            }
            (state.position, state.is_rolling) = (state.position + motion, velocity != DVec3::ZERO);

            let turned = DQuat::from_scaled_axis(DVec3::Y.cross(motion) / RADIUS);
            *ball = Ball {
                position: state.position.into(),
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

    pub fn positions(&self) -> impl Iterator<Item = ActorPosition> {
        self.all.iter().map(BallState::position)
    }

    pub fn moved_positions(&self) -> impl Iterator<Item = ActorPosition> {
        self.awake.iter().map(|&index| self.all[index].position())
    }

    fn kick(&mut self, index: usize, velocity: DVec3, context: &mut StepContext) -> Result<()> {
        context.server.get_mut(self.all[index].actor)?.velocity = velocity.into();
        self.all[index].is_rolling = true;
        self.awake.push(index);
        Ok(())
    }
}

impl BallState {
    fn position(&self) -> ActorPosition {
        ActorPosition { id: self.actor.id(), kind: ActorKind::Ball, position: self.position }
    }
}
