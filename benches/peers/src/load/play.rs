//! A scene that is under way on one contestant's server.

use anyhow::Result;

use super::{
    body::Body,
    game::{Change, Game},
    rpc_log::RpcLog,
    scene::Scene,
};
use crate::{
    ends::Contestant,
    gameplay::Rpc,
    session::{Cost, Session},
};

/// A client's relevant actors are found anew this often, in ticks: tickwire's 250 ms, rounded up.
const RECHECK_TICKS: usize = 8;

/// A client may have or lack an actor this near the cull distance, as positions are quantised.
const CULL_MARGIN: f32 = 0.05;

/// A client this far beyond the cull distance may get a [`Rpc::Shot`]: it still has the shooter
/// until its next recheck, and two players part by under 4 m in that time.
const SHOT_MARGIN: f32 = 5.0;

const SETTLE_TICKS: usize = 1000;

/// How the clients' copies compare with the server's actors.
#[derive(Clone, Copy, Debug, Default)]
pub struct Agreement {
    pub matching: usize,
    /// Copies that differ, are missing, or should not be there.
    pub wrong: usize,
}

/// A client, an actor, and whether the actor is now relevant to the client.
type RelevancyChange = (usize, usize, bool);

pub struct Play {
    scene: Scene,
    session: Session<Body>,
    game: Game,
    /// By client and then by actor, what the server was last told. Empty unless it needs telling.
    relevant: Vec<Vec<bool>>,
    rpcs: RpcLog,
    ticks: usize,
}

impl Play {
    /// Returns once the clients have as much of the world as they will get.
    pub fn start(scene: Scene, contestant: &dyn Contestant<Body>) -> Result<Self> {
        let session = Session::join(contestant, scene.setup, |client| scene.link(client))?;
        let is_told = scene.setup.cull_distance.is_some() && !session.server().finds_relevancy();
        let relevant = vec![Vec::new(); if is_told { scene.setup.clients } else { 0 }];
        let (game, rpcs) = (Game::new(scene), RpcLog::default());
        let mut play = Self { scene, session, game, relevant, rpcs, ticks: 0 };
        play.rest()?;
        Ok(play)
    }

    pub fn cost(&self) -> Cost {
        self.session.cost()
    }

    /// Advances the game by a tick, and replicates.
    pub fn step(&mut self) -> Result<()> {
        self.game.step();
        self.replicate()
    }

    /// Holds the world still until every client agrees with it and the RPCs have arrived. Returns
    /// how many copies and RPCs stay wrong.
    pub fn rest(&mut self) -> Result<usize> {
        let mut wrong = 0;
        for _ in 0..SETTLE_TICKS / RECHECK_TICKS {
            (0..RECHECK_TICKS).try_for_each(|_| self.replicate())?;
            wrong = self.agreement()?.wrong + self.rpcs.wrong();
            if wrong == 0 {
                break;
            }
        }
        Ok(wrong)
    }

    pub fn agreement(&self) -> Result<Agreement> {
        let mut agreement = Agreement::default();
        for client in 0..self.scene.setup.clients {
            let mut copies = self.session.client(client).actors()?;
            let view = self.scene.setup.cull_distance.map(|reach| (self.game.body(client), reach));
            for (actor, body) in self.game.bodies_from(0) {
                let beyond =
                    view.map_or(f32::NEG_INFINITY, |(from, reach)| body.distance(&from) - reach);
                if beyond > CULL_MARGIN {
                    continue;
                }
                let id = self.session.server().wire_id(client, actor);
                match id.and_then(|id| copies.remove(&id)) {
                    Some(copy)
                        if body.matches(&copy.state) && copy.gear == self.game.gear(actor) =>
                    {
                        agreement.matching += 1;
                    }
                    None if beyond > -CULL_MARGIN => {}
                    _ => agreement.wrong += 1,
                }
            }
            agreement.wrong += copies.len();
        }
        Ok(agreement)
    }

    fn replicate(&mut self) -> Result<()> {
        let changes = self.game.take_changes();
        let relevancy = self.recheck_relevancy();
        self.session.edit(|server| {
            changes.iter().try_for_each(|change| match change {
                Change::Spawn(body) => server.spawn(body),
                Change::Move(actor, body) => server.set(*actor, body),
                Change::Despawn(actor) => server.despawn(*actor),
                Change::Gear(player, gear) => server.set_gear(*player, gear),
                Change::ToClients(player, rpc, clients) => server.send(*player, *rpc, clients),
                Change::ToServer(..) => Ok(()),
            })?;
            for &(client, actor, is_relevant) in &relevancy {
                server.set_relevant(client, actor, is_relevant);
            }
            Ok(())
        })?;
        for change in changes {
            match change {
                Change::ToServer(client, rpc) => {
                    self.session.client_mut(client).send(rpc)?;
                    self.rpcs.on_sent(client, rpc);
                }
                Change::ToClients(player, rpc, clients) => self.log_sent(player, rpc, &clients),
                _ => {}
            }
        }
        self.ticks += 1;
        self.session.tick()?;
        self.session.take_rpcs(|client, rpc| self.rpcs.on_received(client, rpc));
        Ok(())
    }

    fn log_sent(&mut self, player: usize, rpc: Rpc, clients: &[usize]) {
        clients.iter().for_each(|&client| self.rpcs.on_sent(client, rpc));
        if let (Rpc::Shot(_), Some(reach)) = (rpc, self.scene.setup.cull_distance) {
            let near = self.game.clients_near(self.game.body(player), reach + SHOT_MARGIN);
            near.filter(|it| !clients.contains(it)).for_each(|it| self.rpcs.allow(it, rpc));
        }
    }

    /// Checks every actor for the clients whose turn it is, and new actors for all clients. No
    /// server is charged for this search.
    fn recheck_relevancy(&mut self) -> Vec<RelevancyChange> {
        let mut found = Vec::new();
        let Some(reach) = self.scene.setup.cull_distance else { return found };
        for (client, relevant) in self.relevant.iter_mut().enumerate() {
            let is_due = client % RECHECK_TICKS == self.ticks % RECHECK_TICKS;
            let first = if is_due { 0 } else { relevant.len() };
            relevant.resize(self.game.spawn_count(), false);
            let from = self.game.body(client);
            for (actor, body) in self.game.bodies_from(first) {
                let is_relevant = body.distance(&from) <= reach;
                if std::mem::replace(&mut relevant[actor], is_relevant) != is_relevant {
                    found.push((client, actor, is_relevant));
                }
            }
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        contestants,
        faulty::{Fault, Faulty},
        load::scene::Preset,
    };

    fn small(preset: Preset) -> Scene {
        match preset {
            Preset::Royale => Scene::of(preset).with_actors(1000).with_clients(2),
            Preset::RoyaleMixed => Scene::of(preset).with_actors(1000).with_clients(8),
            _ => Scene::of(preset).with_actors(20).with_clients(2),
        }
    }

    fn play(scene: Scene, contestant: &dyn Contestant<Body>) -> Result<()> {
        let mut play = Play::start(scene, contestant)?;
        let ticks = if scene.setup.has_gameplay { 600 } else { 30 };
        (0..ticks).try_for_each(|_| play.step())?;
        let stuck = play.rest()?;
        anyhow::ensure!(stuck == 0, "{stuck} copies or RPCs stay wrong");
        Ok(())
    }

    fn assert_found_out(preset: Preset, fault: Fault<Body>) {
        let faulty = Faulty { honest: contestants::for_scenes().remove(0).contestant, fault };
        let error = play(small(preset), &faulty).unwrap_err().to_string();
        assert!(error.contains("stay wrong"), "{error}");
    }

    #[test]
    fn every_contestant_converges_under_loss_under_culling_and_in_a_game() {
        for entry in contestants::for_scenes() {
            // On slow links naia keeps some actors that leave and come back within a round trip.
            let has_mixed_links = !entry.name.starts_with("naia");
            let game = Scene { has_mixed_links, ..small(Preset::RoyaleMixed) };
            for scene in [small(Preset::BusyMixed), small(Preset::Royale), game] {
                play(scene, &*entry.contestant).expect(entry.name);
            }
        }
    }

    #[test]
    fn a_client_that_is_wrong_is_found_out() {
        let a_step_off = Fault::Skew(|body: &mut Body| body.position[1] += 0.01);
        for fault in [a_step_off, Fault::LacksOne, Fault::HasOneTooMany] {
            assert_found_out(Preset::Busy, fault);
        }
    }

    #[test]
    fn wrong_gear_and_wrong_rpcs_are_found_out() {
        for fault in [
            Fault::LacksGear,
            Fault::Sends(|rpc| if rpc.is_reliable() { 0 } else { 1 }),
            Fault::Sends(|rpc| if rpc.is_reliable() { 1 } else { 0 }),
            Fault::Sends(|rpc| if rpc.is_reliable() { 2 } else { 1 }),
            Fault::Sends(|rpc| if rpc.is_reliable() { 1 } else { 2 }),
            Fault::GetsNoRpcs,
        ] {
            assert_found_out(Preset::RoyaleMixed, fault);
        }
    }
}
