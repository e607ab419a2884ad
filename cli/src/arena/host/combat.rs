//! Hit scans with rewind, and rockets.

use anyhow::Result;
use glam::{DVec3, Vec3Swizzles};
use tickwire::{
    Frame,
    movement::{Controller, MoveEvent, collision::Among, rewind_pose},
    prelude::*,
};

use super::{
    balls::Balls,
    players::{Pawn, Players},
    step::{ActorKind, ActorPosition, StepContext},
};
use crate::arena::game::{
    RANGE,
    actors::{Rocket, WeaponKind},
    fighter::{CHEST, Fighter},
    rpcs::Tracer,
};

/// What a shot must hit: an upright cylinder, in metres.
const TARGET_RADIUS: f64 = 0.45;
const TARGET_HEIGHT: f64 = 1.8;

const RIFLE_DAMAGE: u8 = 12;
const ROCKET_DAMAGE: f64 = 50.0;
const ROCKET_SPEED: f64 = 22.0;
const ROCKET_SECONDS: f64 = 2.0;
const BLAST_RADIUS: f64 = 3.5;
const BLAST_SPEED: f64 = 7.0;

#[derive(Clone, Copy)]
struct Ray {
    start: DVec3,
    motion: DVec3,
}

struct RocketState {
    rocket: Actor<Rocket>,
    position: DVec3,
    ends: Tick,
}

#[derive(Default)]
pub struct Combat {
    rockets: Vec<RocketState>,
}

impl Combat {
    pub fn fire(
        &mut self,
        kind: WeaponKind,
        shot: &MoveEvent<Fighter>,
        players: &mut Players,
        context: &mut StepContext,
    ) -> Result<()> {
        let Controller::Client(client) = shot.controller else { return Ok(()) };
        let view = context.game.character().view(&shot.state.body, &context.map.scene, shot.tick);
        let Some((shooter, view)) = players.pawn_of(client).zip(view) else { return Ok(()) };
        if !shooter.spend_round(kind, context.server)? {
            return Ok(());
        }
        let (start, aim) = (DVec3::from(view.position) + CHEST * DVec3::Y, DVec3::from(view.aim));
        if kind == WeaponKind::Rifle {
            let motion = aim * RANGE;
            let motion =
                motion * context.map.unblocked_fraction(start, motion, Among::All(shot.tick));
            return hitscan(shooter, Ray { start, motion }, shot.frame, players, context);
        }
        let (velocity, shooter) = ((aim * ROCKET_SPEED).into(), shooter.actor.id());
        let rocket = Rocket { position: start.into(), velocity, shooter };
        let rocket = context.server.spawn_with(rocket, |rocket| rocket.instigator(shooter))?;
        let ends = context.server.next_tick() + context.game.ticks_in(ROCKET_SECONDS);
        self.rockets.push(RocketState { rocket, position: start, ends });
        context.counts.rockets += 1;
        Ok(())
    }

    pub fn fly(
        &mut self,
        players: &mut Players,
        balls: &mut Balls,
        context: &mut StepContext,
    ) -> Result<()> {
        let tick = context.server.next_tick();
        for mut state in std::mem::take(&mut self.rockets) {
            let Rocket { velocity, shooter, .. } = *context.server.get(state.rocket)?;
            let motion = DVec3::from(velocity) * context.game.step();
            let ray = Ray { start: state.position, motion };
            let share = (players.pawns().filter(|pawn| pawn.actor.id() != shooter))
                .filter_map(|pawn| ray.hit_fraction(pawn.position))
                .fold(
                    context.map.unblocked_fraction(ray.start, motion, Among::All(tick)),
                    f64::min,
                );
            state.position += motion * share;

            if share < 1.0 || tick >= state.ends {
                context.server.despawn(state.rocket)?;
                explode(state.position, shooter, players, context)?;
                balls.scatter(state.position, BLAST_RADIUS, BLAST_SPEED, context)?;
            } else {
                context.server.get_mut(state.rocket)?.position = state.position.into();
                self.rockets.push(state);
            }
        }
        Ok(())
    }

    pub fn despawn_rockets(&mut self, server: &mut Server) -> Result<()> {
        Ok(self.rockets.drain(..).try_for_each(|state| server.despawn(state.rocket))?)
    }

    pub fn positions(&self) -> impl Iterator<Item = ActorPosition> {
        let body = |it: &RocketState| ActorPosition {
            id: it.rocket.id(),
            kind: ActorKind::Rocket,
            position: it.position,
        };
        self.rockets.iter().map(body)
    }
}

/// Tests a rifle's shot against the players as its shooter drew them in `frame`.
fn hitscan(
    shooter: Pawn,
    ray: Ray,
    frame: Option<Frame>,
    players: &mut Players,
    context: &mut StepContext,
) -> Result<()> {
    let (server, scene) = (&*context.server, &context.map.scene);
    // A player that the client did not have, or a frame that is too old, gives no hit.
    let as_drawn = |target: &Pawn| {
        let frame = frame?;
        rewind_pose(server, shooter.client, target.pose, frame, scene, frame.moment()).ok()?
    };
    let hit = (players.pawns().filter(|target| target.actor != shooter.actor))
        .filter_map(|target| {
            Some((ray.hit_fraction(as_drawn(&target)?.position().into())?, target))
        })
        .min_by(|a, b| a.0.total_cmp(&b.0));

    let length = ray.motion.length() * hit.map_or(1.0, |(share, _)| share);
    context.server.multicast(shooter.actor, &Tracer { length })?;
    context.counts.rifle_shots += 1;
    let Some((_, target)) = hit else { return Ok(()) };
    context.counts.rifle_hits += 1;
    context.counts.hits_owed_to_rewind += u64::from(ray.hit_fraction(target.position).is_none());
    players.hurt(target, shooter.actor.id(), RIFLE_DAMAGE, context)
}

fn explode(
    centre: DVec3,
    shooter: NetId,
    players: &mut Players,
    context: &mut StepContext,
) -> Result<()> {
    for victim in players.pawns().collect::<Vec<_>>() {
        let away = victim.position + CHEST * DVec3::Y - centre;
        let force = 1.0 - away.length() / BLAST_RADIUS;
        if force > 0.0 {
            let push = (away.normalize_or_zero() + DVec3::Y) * BLAST_SPEED * force / 2.0;
            players.moves.edit(victim.actor, |state| state.body.launch(push.into()))?;
            context.counts.knock_backs += 1;
            players.hurt(victim, shooter, (ROCKET_DAMAGE * force) as u8, context)?;
        }
    }
    Ok(())
}

impl Ray {
    /// How far along the ray, from 0 to 1, it hits a player who stands at `feet`, if it does.
    fn hit_fraction(&self, feet: DVec3) -> Option<f64> {
        let (level, offset) = (self.motion.xz(), (feet - self.start).xz());
        let share = (offset.dot(level) / level.length_squared().max(1e-12)).clamp(0.0, 1.0);
        let apart = self.start + self.motion * share - feet;
        (apart.xz().length() < TARGET_RADIUS && (0.0..TARGET_HEIGHT).contains(&apart.y))
            .then_some(share)
    }
}
