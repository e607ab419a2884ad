//! One random game, from the first join to the last check.

#[path = "scenario/balls.rs"]
mod balls;
#[path = "scenario/dice.rs"]
mod dice;
#[path = "scenario/model.rs"]
mod model;
#[path = "scenario/moves.rs"]
mod moves;
#[path = "scenario/types.rs"]
mod types;
#[path = "scenario/witness.rs"]
mod witness;

use std::{collections::BTreeMap, time::Duration};

use tickwire_replication::{
    harness::{Conditions, Harness, Peer},
    limits::MIN_BUDGET,
    *,
};

use balls::Balls;
pub use dice::Dice;
use model::Model;
use types::{Shout, Unit};
use witness::Witness;

const LINGER: Duration = Duration::from_millis(300);
const PATIENCE: Duration = Duration::from_secs(600);

/// How often the things that the checks are about have happened.
#[derive(Debug, Default)]
pub struct Tally(BTreeMap<&'static str, u64>);

impl Tally {
    const KINDS: [&str; 13] = [
        "states",
        "secrets",
        "large values",
        "despawns",
        "leavings",
        "calls on actors",
        "calls to the server",
        "resumptions",
        "static changes",
        "ticks with fragments",
        "writes",
        "handovers",
        "corrections",
    ];

    fn note(&mut self, what: &'static str, happened: bool) {
        *self.0.entry(what).or_default() += u64::from(happened);
    }

    pub fn add(&mut self, other: Self) {
        other.0.into_iter().for_each(|(what, count)| *self.0.entry(what).or_default() += count);
    }

    pub fn counts(&self) -> impl Iterator<Item = (&str, u64)> {
        Self::KINDS.into_iter().map(|what| (what, self.0.get(what).copied().unwrap_or(0)))
    }
}

struct Game<'a> {
    dice: Dice<'a>,
    harness: Harness,
    level: Level,
    model: Model,
    balls: Balls,
    /// By player, as in the model.
    witnesses: Vec<Witness>,
    /// The links that are clean up to a tick, and what they then become.
    worsening: Vec<(Tick, Peer, Conditions)>,
    tally: Tally,
}

/// Plays so many ticks of random moves, and then lets the world settle. Panics on any wrong.
pub fn play(mut dice: Dice, ticks: usize) -> Tally {
    let protocol = types::protocol();
    let config = ServerConfig::new()
        .linger(LINGER)
        .priority(dice.pick(&[Priority::Error, Priority::Age]))
        .connections_per_tick(dice.pick(&[1, 9, 9, 9]))
        .first_tick(Tick::new(dice.pick(&[0, 4000, 1 << 40])))
        .resumption(PATIENCE, [7; 16])
        .relevancy_rule(|candidate| {
            model::custom_rule(
                candidate.client(),
                candidate.get::<Unit>().map_or(0, |unit| unit.badge),
            )
        });
    let harness = Harness::new(Server::with_config(&protocol, config), dice.seed());
    let level = Level::new(&protocol, LevelId::new(3));
    let mut game = Game {
        dice,
        harness,
        level,
        model: Model::default(),
        balls: Balls::default(),
        witnesses: Vec::new(),
        worsening: Vec::new(),
        tally: Tally::default(),
    };

    game.build_level();
    game.balls.guard(game.harness.server_mut());
    game.join(None);
    let is_plain = game.dice.one_in(4);
    for _ in 0..ticks {
        for _ in 0..game.dice.below(6) {
            game.make_a_move(is_plain);
        }
        for _ in 0..game.dice.below(if is_plain { 1 } else { 3 }) {
            let player = game.dice.below(game.witnesses.len());
            game.play_ball(player);
        }
        game.tick();
    }
    game.settle();
    game.wake_all();
    game.settle();
    game.tally
}

impl Game<'_> {
    /// Adds a player, or brings back the one at `returning` on a new connection.
    fn join(&mut self, returning: Option<usize>) {
        let dice = &mut self.dice;
        let millis = |count| Duration::from_millis(count);
        let conditions = Conditions::new()
            .round_trip(millis(dice.pick(&[0, 40, 100, 350])))
            .jitter(millis(dice.pick(&[0, 0, 15, 60])))
            .loss(dice.pick(&[0.0, 0.05, 0.3, 0.3]))
            .bursts(dice.pick(&[0.0, 6.0]))
            .duplication(dice.pick(&[0.0, 0.2]))
            .reordering(dice.pick(&[0.0, 0.1]), millis(200));
        let mut connection = || {
            ConnectionConfig::new()
                .baselines(dice.pick(&[Baselines::Acknowledged, Baselines::Optimistic]))
                .timeout(PATIENCE)
                .budget(any_budget(dice))
                .packet_size(dice.pick(&[MIN_BUDGET, 40, 1200, 1200]))
        };
        let (up, down, budget) = (connection(), connection(), any_budget(&mut self.dice));

        let mut config = ClientConfig::new()
            .connection(up)
            .history(PATIENCE)
            .report_every_update(self.dice.one_in(2));
        if let Some(ticket) =
            returning.and_then(|index| self.harness.client(self.witnesses[index].peer).ticket())
        {
            config = config.resume(ticket);
        }
        let client =
            Client::new(self.harness.now(), self.harness.server().protocol(), config).unwrap();
        // The first loss ends optimism for long, so it often comes only once the game is under way.
        let is_spared = self.dice.one_in(2);
        let first = if is_spared {
            conditions.clone().loss(0.0).reordering(0.0, millis(0))
        } else {
            conditions.clone()
        };
        let peer = self.harness.connect(client, down.budget(budget), first).unwrap();
        let worsens = self.harness.server().next_tick() + self.dice.below(120) as u64;
        self.worsening.extend(is_spared.then_some((worsens, peer, conditions)));
        let witness = Witness::new(peer, budget);
        match returning {
            Some(index) => {
                (self.witnesses[index], self.model.players[index].has_level) = (witness, false)
            }
            None => {
                self.witnesses.push(witness);
                self.model.players.push(Default::default());
            }
        }
    }

    fn tick(&mut self) {
        let now = self.harness.server().next_tick();
        for (_, peer, conditions) in self.worsening.extract_if(.., |(from, ..)| *from <= now) {
            self.harness.set_conditions(peer, conditions.clone(), conditions);
        }
        self.model.publish(true);
        self.harness.tick();
        assert_eq!(self.harness.refusals(), []);
        while let Some(event) = self.harness.server_mut().poll_event() {
            self.answer(event);
        }
        for (index, witness) in self.witnesses.iter_mut().enumerate() {
            witness.check_tick(&mut self.harness, &self.model, &self.balls, index, &mut self.tally);
        }
    }

    fn answer(&mut self, event: ServerEvent) {
        match event {
            ServerEvent::JoinRequested { client, connection, resumed, .. } => {
                let index = self
                    .witnesses
                    .iter()
                    .position(|witness| self.harness.connection(witness.peer) == connection)
                    .unwrap();
                assert_eq!(self.model.players[index].id.replace(client), resumed.then_some(client));
                self.tally.note("resumptions", resumed);
                self.harness.server_mut().accept(client).unwrap();
            }
            ServerEvent::Rpc { client, rpc, .. } => {
                let index =
                    self.model.players.iter().position(|player| player.id == client).unwrap();
                assert!(
                    rpc.target().is_none_or(|target| self.model.owner(target) == client),
                    "a call from a stranger"
                );
                self.witnesses[index].heard_by_server(rpc.read::<Shout>().unwrap().serial);
                self.tally.note("calls to the server", true);
            }
            ServerEvent::LevelLoaded { client, .. } => {
                let index = self.model.players.iter().position(|player| player.id == Some(client));
                self.witnesses[index.unwrap()].awaits_level = false;
            }
            ServerEvent::Changed { .. }
            | ServerEvent::Corrected { .. }
            | ServerEvent::Suspended { .. } => {}
            other => panic!("{other:?}"),
        }
    }

    /// Goes on, over the same bad links, until nothing is on its way, and compares the ends.
    fn settle(&mut self) {
        for round in 0..3 {
            (0..15).for_each(|_| self.tick());
            let target = Some(self.harness.server().next_tick());
            let mut waited = 0;
            while !self.witnesses.iter().all(|witness| witness.is_done(&self.harness, target)) {
                self.tick();
                waited += 1;
                assert!(waited < 100_000, "round {round} never settled");
            }
        }
        let mut patience = 0..20_000;
        while let Err(difference) = self.do_balls_agree() {
            assert!(patience.next().is_some(), "{difference}");
            self.tick();
        }
        for (index, witness) in self.witnesses.iter().enumerate() {
            witness.check_end(&self.harness, &self.model, index);
        }
    }
}

fn any_budget(dice: &mut Dice) -> Option<usize> {
    let some = MIN_BUDGET + dice.below(200);
    dice.pick(&[None, None, Some(MIN_BUDGET), Some(some), Some(some), Some(3000)])
}
