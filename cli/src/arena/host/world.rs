//! The game on the server, one step at a time.

use anyhow::Result;
use fastrand::Rng;
use glam::DVec3;
use serde::Serialize;
use tickwire::{Dormancy, Relevancy, movement::CharacterEvent, prelude::*};

use super::{balls::Balls, combat::Combat, fixtures::Fixtures, players::Players};
use crate::arena::{
    game::{
        Game, RANGE,
        actors::{Ball, Door, Match, Phase, Pickup, Player, Rocket},
        fighter::FighterEvent,
        map::{Map, Plan},
    },
    options::PlayOptions,
};

/// The share of `--actors` that are balls. Each cell has a door, and the rest are pickups.
const BALL_SHARE: f64 = 0.4;

/// What happened in the play.
#[derive(Clone, Default, Serialize)]
pub struct Tally {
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
pub enum Kind {
    Player,
    Rocket,
    Ball,
    Door,
    Pickup,
}

/// An actor that is somewhere.
#[derive(Clone, Copy)]
pub struct Body {
    pub id: NetId,
    pub kind: Kind,
    pub position: DVec3,
}

/// What each part of the game works with in a step.
pub struct Turn<'a> {
    pub server: &'a mut Server,
    pub game: &'a Game,
    pub map: &'a Map,
    pub random: &'a mut Rng,
    pub tally: &'a mut Tally,
}

pub struct World {
    pub map: Map,
    pub players: Players,
    pub tally: Tally,
    pub contest: Actor<Match>,
    game: Game,
    phase: Phase,
    random: Rng,
    fixtures: Fixtures,
    balls: Balls,
    combat: Combat,
}

impl World {
    pub fn new(
        game: &Game,
        options: &PlayOptions,
        actors: usize,
        server: &mut Server,
    ) -> Result<Self> {
        let near = || ActorConfig::new().cull_distance(RANGE);
        server.set_defaults::<Player>(near().priority(4.0))?;
        server.set_defaults::<Rocket>(near().priority(4.0))?;
        // They extrapolate well, and each look at one costs the server time for every client near it.
        server.set_defaults::<Ball>(near().physics(true).update_rate(10.0))?;
        server.set_defaults::<Door>(near().dormancy(Dormancy::All))?;
        server.set_defaults::<Pickup>(near().dormancy(Dormancy::All))?;

        let plan = Plan::new(options.seed, options.players, actors);
        let (map, phase) = (Map::new(plan, game.protocol.tick_rate())?, Phase::Lobby);
        let contest = server.spawn_with(Match { plan, phase }, |contest| {
            contest.relevancy(Relevancy::Always).priority(100.0)
        })?;

        let (mut random, mut tally) = (Rng::with_seed(options.seed).fork(), Tally::default());
        let turn = &mut Turn { server, game, map: &map, random: &mut random, tally: &mut tally };
        let balls = (actors as f64 * BALL_SHARE) as usize;
        Ok(Self {
            fixtures: Fixtures::new(actors - balls, turn)?,
            balls: Balls::new(balls, turn)?,
            players: Players::new(game)?,
            combat: Combat::default(),
            game: game.clone(),
            map,
            tally,
            contest,
            phase,
            random,
        })
    }

    pub fn step(&mut self, server: &mut Server, now: Time) -> Result<()> {
        let Self { game, map, random, tally, players, fixtures, balls, combat, phase, .. } = self;
        let (turn, is_play) =
            (&mut Turn { server, game, map, random, tally }, *phase == Phase::Play);

        players.moves.update(now, turn.server, &map.scene)?;
        while let Some(made) = players.moves.poll_event() {
            match made.event {
                FighterEvent::Fired(kind) if is_play => combat.fire(kind, &made, players, turn)?,
                FighterEvent::Body(CharacterEvent::Jumped) => turn.tally.jumps += 1,
                _ => {}
            }
        }
        if is_play {
            combat.fly(players, balls, turn)?;
            fixtures.serve(players, turn)?;
            balls.disturb(players, turn)?;
            turn.tally.seconds_on_platforms += players.riders() as f64 * game.step();
        }
        if matches!(phase, Phase::Lobby | Phase::Play) {
            players.publish(turn)?;
        }
        balls.roll(is_play, turn)
    }

    pub fn phase(&self) -> Phase {
        self.phase
    }

    pub fn is_over(&self) -> bool {
        matches!(self.phase, Phase::Over | Phase::Settled(_))
    }

    pub fn is_at_rest(&self) -> bool {
        self.is_over() && self.balls.are_at_rest()
    }

    pub fn enter(&mut self, phase: Phase, server: &mut Server) -> Result<()> {
        self.phase = phase;
        server.get_mut(self.contest)?.phase = phase;
        if phase == Phase::Over {
            self.combat.cease(server)?;
            let (players, mut turn) = self.turn(server);
            players.freeze(&mut turn)?;
        }
        Ok(())
    }

    pub fn seat(&mut self, client: ClientId, name: String) {
        self.tally.late_joiners += u64::from(self.phase == Phase::Play);
        self.players.seat(client, name);
    }

    pub fn spawn_player(&mut self, client: ClientId, server: &mut Server) -> Result<()> {
        if self.is_over() {
            return Ok(());
        }
        let (players, mut turn) = self.turn(server);
        players.spawn(client, &mut turn)
    }

    /// After the play a leaver's character stays, since the world must not change under comparison.
    pub fn unseat(&mut self, client: ClientId, server: &mut Server) -> Result<()> {
        if !self.is_over() && self.players.unseat(client, server)? {
            self.tally.leavers += 1;
        }
        Ok(())
    }

    pub fn bodies(&self) -> impl Iterator<Item = Body> {
        let still = self.fixtures.bodies().chain(self.balls.bodies());
        self.players.bodies().chain(self.combat.bodies()).chain(still)
    }

    /// Those that may have moved in the last step.
    pub fn movers(&self) -> impl Iterator<Item = Body> {
        self.players.bodies().chain(self.combat.bodies()).chain(self.balls.movers())
    }

    fn turn<'a>(&'a mut self, server: &'a mut Server) -> (&'a mut Players, Turn<'a>) {
        let Self { game, map, random, tally, players, .. } = self;
        (players, Turn { server, game, map, random, tally })
    }
}
