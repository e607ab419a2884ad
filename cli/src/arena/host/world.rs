//! The game on the server, one step at a time.

use anyhow::Result;
use fastrand::Rng;
use tickwire::{Dormancy, Relevancy, movement::CharacterEvent, prelude::*};

use super::{
    balls::Balls,
    combat::Combat,
    players::Players,
    props::Props,
    step::{ActorPosition, EventCounts, StepContext},
};
use crate::arena::{
    game::{
        Game, RANGE,
        actors::{Ball, Door, Match, Phase, Pickup, Player, Rocket},
        fighter::FighterEvent,
        map::{Map, MapConfig},
    },
    options::{PlayOptions, WorldOptions},
};

/// The share of `--actors` that are balls. Each cell has a door, and the rest are pickups.
const BALL_SHARE: f64 = 0.4;

pub struct World {
    pub map: Map,
    pub players: Players,
    pub counts: EventCounts,
    pub match_actor: Actor<Match>,
    game: Game,
    phase: Phase,
    random: Rng,
    props: Props,
    balls: Balls,
    combat: Combat,
}

impl World {
    pub fn new(
        game: &Game,
        options: &PlayOptions,
        &WorldOptions { actors, full_detail, .. }: &WorldOptions,
        server: &mut Server,
    ) -> Result<Self> {
        let near = || ActorConfig::new().cull_distance(RANGE);
        // Doors and pickups are sent once and in large steps already, so they stay in full detail.
        let moving = || near().full_detail_distance(full_detail);
        server.set_defaults::<Player>(moving().priority(4.0))?;
        server.set_defaults::<Rocket>(moving().priority(4.0))?;
        // Balls extrapolate well, and each update of one costs the server time for every client near it.
        server.set_defaults::<Ball>(moving().physics(true).update_rate(10.0))?;
        server.set_defaults::<Door>(near().dormancy(Dormancy::All))?;
        server.set_defaults::<Pickup>(near().dormancy(Dormancy::All))?;

        let config = MapConfig::new(options.seed, options.players, actors);
        let (map, phase) = (Map::new(config, game.protocol.tick_rate())?, Phase::Lobby);
        let match_actor = server.spawn_with(Match { config, phase }, |match_actor| {
            match_actor.relevancy(Relevancy::Always).priority(100.0)
        })?;

        let (mut random, mut counts) =
            (Rng::with_seed(options.seed).fork(), EventCounts::default());
        let context =
            &mut StepContext { server, game, map: &map, random: &mut random, counts: &mut counts };
        let balls = (actors as f64 * BALL_SHARE) as usize;
        Ok(Self {
            props: Props::new(actors - balls, context)?,
            balls: Balls::new(balls, context)?,
            players: Players::new(game)?,
            combat: Combat::default(),
            game: game.clone(),
            map,
            counts,
            match_actor,
            phase,
            random,
        })
    }

    pub fn step(&mut self, server: &mut Server, now: Time) -> Result<()> {
        let Self { game, map, random, counts, players, props, balls, combat, phase, .. } = self;
        let (context, is_play) =
            (&mut StepContext { server, game, map, random, counts }, *phase == Phase::Play);

        players.moves.update(now, context.server, &map.scene)?;
        while let Some(made) = players.moves.poll_event() {
            match made.event {
                FighterEvent::Fired(kind) if is_play => {
                    combat.fire(kind, &made, players, context)?
                }
                FighterEvent::Body(CharacterEvent::Jumped) => context.counts.jumps += 1,
                _ => {}
            }
        }
        if is_play {
            combat.fly(players, balls, context)?;
            props.step(players, context)?;
            balls.disturb(players, context)?;
            context.counts.seconds_on_platforms += players.riders() as f64 * game.step();
        }
        if matches!(phase, Phase::Lobby | Phase::Play) {
            players.publish(context)?;
        }
        balls.roll(is_play, context)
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
        server.get_mut(self.match_actor)?.phase = phase;
        if phase == Phase::Over {
            self.combat.despawn_rockets(server)?;
            let (players, mut context) = self.context(server);
            players.freeze(&mut context)?;
        }
        Ok(())
    }

    pub fn add_player(&mut self, client: ClientId, name: String) {
        self.counts.late_joiners += u64::from(self.phase == Phase::Play);
        self.players.add(client, name);
    }

    pub fn spawn_player(&mut self, client: ClientId, server: &mut Server) -> Result<()> {
        if self.is_over() {
            return Ok(());
        }
        let (players, mut context) = self.context(server);
        players.spawn(client, &mut context)
    }

    /// After the play a leaver's character stays, since the world must not change under comparison.
    pub fn remove_player(&mut self, client: ClientId, server: &mut Server) -> Result<()> {
        if !self.is_over() && self.players.remove(client, server)? {
            self.counts.leavers += 1;
        }
        Ok(())
    }

    pub fn positions(&self) -> impl Iterator<Item = ActorPosition> {
        let still = self.props.positions().chain(self.balls.positions());
        self.players.positions().chain(self.combat.positions()).chain(still)
    }

    /// The actors that may have moved in the last step.
    pub fn moved_positions(&self) -> impl Iterator<Item = ActorPosition> {
        self.players.positions().chain(self.combat.positions()).chain(self.balls.moved_positions())
    }

    fn context<'a>(&'a mut self, server: &'a mut Server) -> (&'a mut Players, StepContext<'a>) {
        let Self { game, map, random, counts, players, .. } = self;
        (players, StepContext { server, game, map, random, counts })
    }
}
