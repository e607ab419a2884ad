//! One random game, from the first join to the last check.

#[path = "scenario/actions.rs"]
mod actions;
#[path = "scenario/ball_actions.rs"]
mod ball_actions;
#[path = "scenario/balls.rs"]
mod balls;
#[path = "scenario/checker.rs"]
mod checker;
#[path = "scenario/choices.rs"]
mod choices;
#[path = "scenario/coverage.rs"]
mod coverage;
#[path = "scenario/game.rs"]
mod game;
#[path = "scenario/model.rs"]
mod model;
#[path = "scenario/types.rs"]
mod types;

use std::time::Duration;

use tickwire_replication::{harness::Harness, *};

use balls::Balls;
pub use choices::Choices;
pub use coverage::Coverage;
use game::{Game, TIMEOUT};
use model::Model;
use types::Unit;

const LINGER: Duration = Duration::from_millis(300);

/// Plays so many ticks of random actions, and then lets the clients catch up. Panics if a check fails.
pub fn play(mut choices: Choices, ticks: usize) -> Coverage {
    let protocol = types::protocol();
    let config = ServerConfig::new()
        .linger(LINGER)
        .priority(choices.pick(&[Priority::Error, Priority::Age]))
        .connections_per_tick(choices.pick(&[1, 9, 9, 9]))
        .first_tick(Tick::new(choices.pick(&[0, 4000, 1 << 40])))
        .resumption(TIMEOUT, [7; 16])
        .relevancy_rule(|candidate| {
            model::custom_rule(
                candidate.client(),
                candidate.get::<Unit>().map_or(0, |unit| unit.badge),
            )
        });
    let harness = Harness::new(Server::with_config(&protocol, config), choices.seed());
    let level = Level::new(&protocol, LevelId::new(3));
    let mut game = Game {
        choices,
        harness,
        level,
        model: Model::default(),
        balls: Balls::default(),
        checkers: Vec::new(),
        worsening: Vec::new(),
        coverage: Coverage::default(),
    };

    game.build_level();
    game.balls.set_validator(game.harness.server_mut());
    game.join(None);
    let is_plain = game.choices.one_in(4);
    for _ in 0..ticks {
        for _ in 0..game.choices.below(6) {
            game.act(is_plain);
        }
        for _ in 0..game.choices.below(if is_plain { 1 } else { 3 }) {
            let player = game.choices.below(game.checkers.len());
            game.act_on_ball(player);
        }
        game.tick();
    }
    game.settle();
    game.wake_all();
    game.settle();
    game.coverage
}

impl Game<'_> {
    /// Goes on, over the same bad links, until nothing is on its way, and compares the ends.
    fn settle(&mut self) {
        for round in 0..3 {
            (0..15).for_each(|_| self.tick());
            let target = Some(self.harness.server().next_tick());
            let mut waited = 0;
            while !self.checkers.iter().all(|checker| checker.is_done(&self.harness, target)) {
                self.tick();
                waited += 1;
                assert!(waited < 100_000, "round {round} never settled");
            }
        }
        let mut ticks_left = 0..20_000;
        while let Err(difference) = self.compare_balls() {
            assert!(ticks_left.next().is_some(), "{difference}");
            self.tick();
        }
        for (index, checker) in self.checkers.iter().enumerate() {
            checker.check_end(&self.harness, &self.model, index);
        }
    }
}
