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
    world::{Body, Kind, Turn},
};
use crate::arena::game::{
    RANGE,
    actors::{Rocket, WeaponKind},
    calls::Tracer,
    fighter::{CHEST, Fighter},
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

struct Flight {
    rocket: Actor<Rocket>,
    position: DVec3,
    ends: Tick,
}

#[derive(Default)]
pub struct Combat {
    flights: Vec<Flight>,
}

impl Combat {
    pub fn fire(
        &mut self,
        kind: WeaponKind,
        shot: &MoveEvent<Fighter>,
        players: &mut Players,
        turn: &mut Turn,
    ) -> Result<()> {
        let Controller::Client(client) = shot.controller else { return Ok(()) };
        let view = turn.game.character().view(&shot.state.body, &turn.map.scene, shot.tick);
        let Some((shooter, view)) = players.pawn_of(client).zip(view) else { return Ok(()) };
        if !shooter.spend_round(kind, turn.server)? {
            return Ok(());
        }
        let (start, aim) = (DVec3::from(view.position) + CHEST * DVec3::Y, DVec3::from(view.aim));
        if kind == WeaponKind::Rifle {
            let motion = aim * RANGE;
            let motion = motion * turn.map.free_share(start, motion, Among::All(shot.tick));
            return scan(shooter, Ray { start, motion }, shot.frame, players, turn);
        }
        let (velocity, shooter) = ((aim * ROCKET_SPEED).into(), shooter.actor.id());
        let rocket = Rocket { position: start.into(), velocity, shooter };
        let rocket = turn.server.spawn_with(rocket, |rocket| rocket.instigator(shooter))?;
        let ends = turn.server.next_tick() + turn.game.ticks_in(ROCKET_SECONDS);
        self.flights.push(Flight { rocket, position: start, ends });
        turn.tally.rockets += 1;
        Ok(())
    }

    pub fn fly(&mut self, players: &mut Players, balls: &mut Balls, turn: &mut Turn) -> Result<()> {
        let tick = turn.server.next_tick();
        for mut flight in std::mem::take(&mut self.flights) {
            let Rocket { velocity, shooter, .. } = *turn.server.get(flight.rocket)?;
            let motion = DVec3::from(velocity) * turn.game.step();
            let ray = Ray { start: flight.position, motion };
            let share = (players.pawns().filter(|pawn| pawn.actor.id() != shooter))
                .filter_map(|pawn| ray.meets(pawn.position))
                .fold(turn.map.free_share(ray.start, motion, Among::All(tick)), f64::min);
            flight.position += motion * share;

            if share < 1.0 || tick >= flight.ends {
                turn.server.despawn(flight.rocket)?;
                explode(flight.position, shooter, players, turn)?;
                balls.scatter(flight.position, BLAST_RADIUS, BLAST_SPEED, turn)?;
            } else {
                turn.server.get_mut(flight.rocket)?.position = flight.position.into();
                self.flights.push(flight);
            }
        }
        Ok(())
    }

    pub fn cease(&mut self, server: &mut Server) -> Result<()> {
        Ok(self.flights.drain(..).try_for_each(|flight| server.despawn(flight.rocket))?)
    }

    pub fn bodies(&self) -> impl Iterator<Item = Body> {
        let body =
            |it: &Flight| Body { id: it.rocket.id(), kind: Kind::Rocket, position: it.position };
        self.flights.iter().map(body)
    }
}

/// Tests a rifle's shot against the players as its shooter drew them in `frame`.
fn scan(
    shooter: Pawn,
    ray: Ray,
    frame: Option<Frame>,
    players: &mut Players,
    turn: &mut Turn,
) -> Result<()> {
    let (server, scene) = (&*turn.server, &turn.map.scene);
    // A player that the client did not have, or a frame that is too old, gives no hit.
    let as_drawn = |target: &Pawn| {
        let frame = frame?;
        rewind_pose(server, shooter.client, target.figure, frame, scene, frame.moment()).ok()?
    };
    let hit = (players.pawns().filter(|target| target.actor != shooter.actor))
        .filter_map(|target| Some((ray.meets(as_drawn(&target)?.position().into())?, target)))
        .min_by(|a, b| a.0.total_cmp(&b.0));

    let length = ray.motion.length() * hit.map_or(1.0, |(share, _)| share);
    turn.server.multicast(shooter.actor, &Tracer { length })?;
    turn.tally.rifle_shots += 1;
    let Some((_, target)) = hit else { return Ok(()) };
    turn.tally.rifle_hits += 1;
    turn.tally.hits_owed_to_rewind += u64::from(ray.meets(target.position).is_none());
    players.hurt(target, shooter.actor.id(), RIFLE_DAMAGE, turn)
}

fn explode(centre: DVec3, shooter: NetId, players: &mut Players, turn: &mut Turn) -> Result<()> {
    for victim in players.pawns().collect::<Vec<_>>() {
        let away = victim.position + CHEST * DVec3::Y - centre;
        let force = 1.0 - away.length() / BLAST_RADIUS;
        if force > 0.0 {
            let push = (away.normalize_or_zero() + DVec3::Y) * BLAST_SPEED * force / 2.0;
            players.moves.edit(victim.actor, |state| state.body.launch(push.into()))?;
            turn.tally.knock_backs += 1;
            players.hurt(victim, shooter, (ROCKET_DAMAGE * force) as u8, turn)?;
        }
    }
    Ok(())
}

impl Ray {
    /// The share of the way at which it passes through a player who stands at `feet`, if it does.
    fn meets(&self, feet: DVec3) -> Option<f64> {
        let (level, offset) = (self.motion.xz(), (feet - self.start).xz());
        let share = (offset.dot(level) / level.length_squared().max(1e-12)).clamp(0.0, 1.0);
        let miss = self.start + self.motion * share - feet;
        (miss.xz().length() < TARGET_RADIUS && (0.0..TARGET_HEIGHT).contains(&miss.y))
            .then_some(share)
    }
}
