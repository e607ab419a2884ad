//! What the server and the clients do with the balls, each to the model too.

use std::collections::BTreeMap;

use tickwire_replication::*;

use super::{
    balls::BallModel,
    game::Game,
    model::FULL_DETAIL_DISTANCE,
    types::{Ball, aim_of},
};

impl Game<'_> {
    pub fn act_on_ball(&mut self, player: usize) {
        let balls = self.balls.clone();
        let mut models = balls.0.lock().unwrap();
        let alive = models.iter().filter_map(|(&id, model)| Some((id, model.actor?)));
        let Some((id, actor)) = self.choices.pick_any(alive).filter(|_| !self.choices.one_in(24))
        else {
            return self.spawn_ball(&mut models);
        };
        let (model, client) = (models.get_mut(&id).unwrap(), self.model.players[player].id);
        let (writer, changed_ball) = (model.writer(), self.changed_ball(model.newest().clone(), 0));
        let server = self.harness.server_mut();
        match self.choices.below(64) {
            0..5 => {
                model.owner = client.filter(|_| !self.choices.one_in(5));
                server
                    .configure(actor, |ball| {
                        ball.owner(model.owner.map_or(Owner::Server, Owner::Client))
                    })
                    .unwrap();
            }
            5 => {
                model.is_delegated = !self.choices.one_in(3);
                server
                    .set_authority(
                        id,
                        if model.is_delegated { Authority::Owner } else { Authority::Server },
                    )
                    .unwrap();
            }
            6..9 => {
                model.values.push(Ball { inspected: changed_ball.version, ..changed_ball });
                server.set(id, model.newest()).unwrap();
                self.choices.one_in(4).then(|| server.teleport(id).unwrap());
                model.offered.clear();
            }
            9 => {
                model.is_hidden = self.choices.one_in(3);
                let relevancy = if model.is_hidden { Relevancy::Never } else { Relevancy::Always };
                server
                    .configure(actor, |ball| {
                        ball.relevancy(relevancy).update_rate(self.choices.pick(&[
                            None,
                            None,
                            Some(7.0),
                        ]))
                    })
                    .unwrap();
            }
            10 if self.choices.one_in(2) => server.despawn(model.actor.take().unwrap()).unwrap(),
            _ => (0..self.checkers.len()).for_each(|index| self.write_ball(index, id, model)),
        }
        if model.writer() != writer {
            model.offered.clear();
            self.coverage.note("handovers", writer.is_some());
        }
    }

    fn spawn_ball(&mut self, models: &mut BTreeMap<NetId, BallModel>) {
        let (ball, owner) = (
            self.changed_ball(Ball::default(), 0),
            self.choices.pick_any(self.model.players.iter().filter_map(|player| player.id)),
        );
        let full_detail = self.choices.pick(&[None, Some(FULL_DETAIL_DISTANCE)]);
        let configure = |config: ActorConfig| {
            config
                .full_detail_distance(full_detail)
                .relevancy(Relevancy::Always)
                .owner(owner.map_or(Owner::Server, Owner::Client))
        };
        let server = self.harness.server_mut();
        let actor = server.spawn_with(ball.clone(), configure).unwrap().id();
        let id = if self.choices.one_in(3) {
            models.insert(actor, BallModel { values: vec![ball.clone()], ..BallModel::default() });
            server.add_subobject(actor, ball.clone()).unwrap().id()
        } else {
            actor
        };
        server.set_authority(id, Authority::Owner).unwrap();
        models.insert(
            id,
            BallModel {
                actor: Some(actor),
                owner,
                is_delegated: true,
                values: vec![ball],
                ..BallModel::default()
            },
        );
    }

    /// Every client tries, also one that has not yet heard that it may not.
    fn write_ball(&mut self, index: usize, id: NetId, model: &mut BallModel) {
        let client = self.harness.client(self.checkers[index].peer);
        let (Some(author), Ok(ball)) = (client.id(), client.get(id)) else { return };
        let (ball, is_teleport) = (self.changed_ball(ball, author.get()), self.choices.one_in(12));
        let client = self.harness.client_mut(self.checkers[index].peer);
        assert_eq!(
            client.set(id, &Ball { inspected: 77, ..ball.clone() }).is_ok(),
            client.has_authority(id)
        );
        if client.has_authority(id) {
            is_teleport.then(|| client.teleport(id).unwrap());
            model.offered.extend((model.writer() == Some(author)).then_some(ball.version));
            self.coverage.note("writes", true);
        }
    }

    fn changed_ball(&mut self, mut ball: Ball, author: u64) -> Ball {
        self.model.version += 1;
        (ball.version, ball.author) = (self.model.version, author);
        ball.aim = aim_of(ball.version / 8);
        match self.choices.below(12) {
            0 => ball.position = [0; 2].map(|_| self.choices.below(125) as f32 - 8.0),
            1 | 2 => ball.velocity[self.choices.below(2)] = self.choices.below(41) as f32 - 20.0,
            3 => ball.graffiti = "ß".repeat(self.choices.pick(&[0, 2, 100])),
            4 => {}
            _ => ball.position[self.choices.below(2)] += self.choices.below(5) as f32 - 2.0,
        }
        ball
    }

    /// Whether every client has, and draws, each ball as the server has it, and writes just its own.
    pub fn compare_balls(&self) -> Result<(), String> {
        let (server, models) = (self.harness.server(), self.balls.0.lock().unwrap());
        for (&id, model) in models.iter().filter(|(_, model)| model.actor.is_some()) {
            assert_eq!(
                (server.get(id), server.writer_of(id)),
                (Ok(model.newest()), Ok(model.writer()))
            );
            for client in self.checkers.iter().map(|checker| self.harness.client(checker.peer)) {
                let public = |ball: Ball| Ball { inspected: 0, aim: 0.0, ..ball };
                let seen = [client.get(id), client.sample(id, self.harness.now())]
                    .map(|ball| ball.ok().map(public));
                let truth = (!model.is_hidden).then(|| public(model.newest().clone()));
                let writes =
                    !model.is_hidden && model.writer().is_some() && model.writer() == client.id();
                if seen.iter().any(|seen| *seen != truth) || client.has_authority(id) != writes {
                    return Err(format!(
                        "{:?} has {id} as {seen:?}, not {truth:?}; it writes it: {writes}",
                        client.id()
                    ));
                }
            }
        }
        Ok(())
    }
}
