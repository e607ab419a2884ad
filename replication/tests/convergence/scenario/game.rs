//! A server and its clients on simulated links, with the model that they are checked against.

use std::time::Duration;

use tickwire_replication::{
    harness::{Conditions, Harness, Peer},
    limits::MIN_BUDGET,
    *,
};

use super::{
    balls::Balls, checker::ClientChecker, choices::Choices, coverage::Coverage, model::Model,
    types::Shout,
};

/// So long that nothing times out or is forgotten.
pub const TIMEOUT: Duration = Duration::from_secs(600);

pub struct Game<'a> {
    pub choices: Choices<'a>,
    pub harness: Harness,
    pub level: Level,
    pub model: Model,
    pub balls: Balls,
    /// By player, as in the model.
    pub checkers: Vec<ClientChecker>,
    /// The links that are clean up to a tick, and what they then become.
    pub worsening: Vec<(Tick, Peer, Conditions)>,
    pub coverage: Coverage,
}

impl Game<'_> {
    /// Adds a player, or brings back the one at `returning` on a new connection.
    pub fn join(&mut self, returning: Option<usize>) {
        let choices = &mut self.choices;
        let millis = |count| Duration::from_millis(count);
        let conditions = Conditions::new()
            .round_trip(millis(choices.pick(&[0, 40, 100, 350])))
            .jitter(millis(choices.pick(&[0, 0, 15, 60])))
            .loss(choices.pick(&[0.0, 0.05, 0.3, 0.3]))
            .bursts(choices.pick(&[0.0, 6.0]))
            .duplication(choices.pick(&[0.0, 0.2]))
            .reordering(choices.pick(&[0.0, 0.1]), millis(200));
        let mut connection = || {
            let config = ConnectionConfig::new()
                .baselines(choices.pick(&[Baselines::Acknowledged, Baselines::Optimistic]))
                .timeout(TIMEOUT)
                .budget(any_budget(choices));
            match choices.pick(&[Some(MIN_BUDGET), Some(40), Some(1200), None]) {
                Some(bytes) => config.packet_size(bytes),
                None => config.send_rate(10),
            }
        };
        let (up, down, budget) = (connection(), connection(), any_budget(&mut self.choices));

        let mut config = ClientConfig::new()
            .connection(up)
            .history(TIMEOUT)
            .report_every_update(self.choices.one_in(2));
        if let Some(ticket) =
            returning.and_then(|index| self.harness.client(self.checkers[index].peer).ticket())
        {
            config = config.resume(ticket);
        }
        let client =
            Client::new(self.harness.now(), self.harness.server().protocol(), config).unwrap();
        // The first loss ends optimism for long, so it often comes only once the game is under way.
        let starts_clean = self.choices.one_in(2);
        let first = if starts_clean {
            conditions.clone().loss(0.0).reordering(0.0, millis(0))
        } else {
            conditions.clone()
        };
        let peer = self.harness.connect(client, down.budget(budget), first).unwrap();
        let worsens = self.harness.server().next_tick() + self.choices.below(120) as u64;
        self.worsening.extend(starts_clean.then_some((worsens, peer, conditions)));
        let checker = ClientChecker::new(peer, budget);
        match returning {
            Some(index) => {
                (self.checkers[index], self.model.players[index].has_level) = (checker, false)
            }
            None => {
                self.checkers.push(checker);
                self.model.players.push(Default::default());
            }
        }
    }

    pub fn tick(&mut self) {
        let now = self.harness.server().next_tick();
        for (_, peer, conditions) in self.worsening.extract_if(.., |(from, ..)| *from <= now) {
            self.harness.set_conditions(peer, conditions.clone(), conditions);
        }
        self.model.publish(true);
        self.harness.tick();
        assert_eq!(self.harness.refusals(), []);
        while let Some(event) = self.harness.server_mut().poll_event() {
            self.handle_event(event);
        }
        for (index, checker) in self.checkers.iter_mut().enumerate() {
            checker.check_tick(
                &mut self.harness,
                &self.model,
                &self.balls,
                index,
                &mut self.coverage,
            );
        }
    }

    fn handle_event(&mut self, event: ServerEvent) {
        match event {
            ServerEvent::JoinRequested { client, connection, resumed, .. } => {
                let index = self
                    .checkers
                    .iter()
                    .position(|checker| self.harness.connection(checker.peer) == connection)
                    .unwrap();
                assert_eq!(self.model.players[index].id.replace(client), resumed.then_some(client));
                self.coverage.note("resumptions", resumed);
                self.harness.server_mut().accept(client).unwrap();
            }
            ServerEvent::Rpc { client, rpc, .. } => {
                let index =
                    self.model.players.iter().position(|player| player.id == client).unwrap();
                assert!(
                    rpc.target().is_none_or(|target| self.model.owner(target) == client),
                    "an RPC from a stranger"
                );
                self.checkers[index].on_rpc_delivered(rpc.read::<Shout>().unwrap().serial);
                self.coverage.note("RPCs to the server", true);
            }
            ServerEvent::LevelLoaded { client, .. } => {
                let index = self.model.players.iter().position(|player| player.id == Some(client));
                self.checkers[index.unwrap()].awaits_level = false;
            }
            ServerEvent::Changed { .. }
            | ServerEvent::Corrected { .. }
            | ServerEvent::Suspended { .. } => {}
            other => panic!("{other:?}"),
        }
    }
}

pub fn any_budget(choices: &mut Choices) -> Option<usize> {
    let some = MIN_BUDGET + choices.below(200);
    choices.pick(&[None, None, Some(MIN_BUDGET), Some(some), Some(some), Some(3000)])
}
