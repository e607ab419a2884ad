//! A scene that is under way on one contestant's server.

use anyhow::Result;
use fastrand::Rng;

use super::{body::Body, scene::Scene};
use crate::{
    ends::Contestant,
    session::{Cost, Session},
};

/// A client's relevant actors are found anew this often, in ticks: tickwire's 250 ms, rounded up.
const RECHECK_TICKS: usize = 8;

/// A client may have or lack an actor this near the cull distance, as positions are quantised.
const CULL_MARGIN: f32 = 0.05;

const SETTLE_TICKS: usize = 1000;

/// How the clients' copies compare with the server's actors.
#[derive(Clone, Copy, Debug, Default)]
pub struct Agreement {
    pub matching: usize,
    /// Copies that differ, are missing, or should not be there.
    pub wrong: usize,
}

pub struct Play {
    scene: Scene,
    session: Session<Body>,
    bodies: Vec<Body>,
    /// By client and then by actor, what the server was last told. Empty without culling.
    relevant: Vec<Vec<bool>>,
    random: Rng,
    ticks: usize,
}

impl Play {
    /// Returns once the clients have as much of the world as they will get.
    pub fn start(scene: Scene, contestant: &dyn Contestant<Body>) -> Result<Self> {
        let mut session = Session::join(contestant, scene.setup, |client| scene.link(client))?;
        let mut random = Rng::with_seed(1);
        let bodies: Vec<_> =
            (0..scene.actors).map(|_| Body::scattered(scene.side(), &mut random)).collect();
        session.edit(|server| bodies.iter().try_for_each(|body| server.spawn(body)))?;
        let culled_clients = scene.setup.cull_distance.map_or(0, |_| scene.setup.clients);
        let relevant = vec![vec![false; scene.actors]; culled_clients];
        let mut play = Self { scene, session, bodies, relevant, random, ticks: 0 };
        play.rest()?;
        Ok(play)
    }

    pub fn cost(&self) -> Cost {
        self.session.cost()
    }

    /// Moves the movers, and replicates.
    pub fn step(&mut self) -> Result<()> {
        let (side, movers) = (self.scene.side(), &mut self.bodies[..self.scene.movers]);
        movers.iter_mut().for_each(|body| body.run(side, &mut self.random));
        self.session.edit(|server| {
            movers.iter().enumerate().try_for_each(|(actor, body)| server.set(actor, body))
        })?;
        self.replicate()
    }

    /// Holds the world still until every client agrees with it, and returns how many copies never do.
    pub fn rest(&mut self) -> Result<usize> {
        for _ in 0..SETTLE_TICKS / RECHECK_TICKS {
            (0..RECHECK_TICKS).try_for_each(|_| self.replicate())?;
            if self.agreement()?.wrong == 0 {
                return Ok(0);
            }
        }
        Ok(self.agreement()?.wrong)
    }

    pub fn agreement(&self) -> Result<Agreement> {
        let (mut agreement, reach) = (Agreement::default(), self.scene.setup.cull_distance);
        for client in 0..self.scene.setup.clients {
            let mut copies = self.session.client(client).actors()?;
            for (actor, body) in self.bodies.iter().enumerate() {
                let beyond = reach
                    .map_or(f32::NEG_INFINITY, |reach| body.distance(&self.bodies[client]) - reach);
                if beyond > CULL_MARGIN {
                    continue;
                }
                let id = self.session.server().wire_id(client, actor);
                match id.and_then(|id| copies.remove(&id)) {
                    Some(copy) if body.matches(&copy) => agreement.matching += 1,
                    None if beyond > -CULL_MARGIN => {}
                    _ => agreement.wrong += 1,
                }
            }
            agreement.wrong += copies.len();
        }
        Ok(agreement)
    }

    fn replicate(&mut self) -> Result<()> {
        let changes = self.recheck_relevancy();
        self.session.edit(|server| {
            for &(client, actor) in &changes {
                server.set_relevant(client, actor, self.relevant[client][actor]);
            }
            Ok(())
        })?;
        self.ticks += 1;
        self.session.tick()
    }

    /// The clients and actors whose relevancy has changed. No server is charged for this search.
    fn recheck_relevancy(&mut self) -> Vec<(usize, usize)> {
        let mut changes = Vec::new();
        let Some(reach) = self.scene.setup.cull_distance else { return changes };
        for client in (self.ticks % RECHECK_TICKS..self.relevant.len()).step_by(RECHECK_TICKS) {
            for (actor, was_relevant) in self.relevant[client].iter_mut().enumerate() {
                let is_relevant = self.bodies[actor].distance(&self.bodies[client]) <= reach;
                if std::mem::replace(was_relevant, is_relevant) != is_relevant {
                    changes.push((client, actor));
                }
            }
        }
        changes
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

    fn play(preset: Preset, contestant: &dyn Contestant<Body>) -> Result<()> {
        let actors = if matches!(preset, Preset::Royale) { 1000 } else { 20 };
        let scene = Scene::of(preset).with_actors(actors).with_clients(2);
        let mut play = Play::start(scene, contestant)?;
        (0..30).try_for_each(|_| play.step())?;
        let stuck = play.rest()?;
        anyhow::ensure!(stuck == 0, "{stuck} copies stay wrong");
        Ok(())
    }

    #[test]
    fn every_contestant_converges_under_loss_and_under_culling() {
        for entry in contestants::for_scenes() {
            play(Preset::BusyMixed, &*entry.contestant).expect(entry.name);
            play(Preset::Royale, &*entry.contestant).expect(entry.name);
        }
    }

    #[test]
    fn a_client_that_is_wrong_is_found_out() {
        let a_step_off = Fault::Skew(|body: &mut Body| body.position[1] += 0.01);
        for fault in [a_step_off, Fault::LacksOne, Fault::HasOneTooMany] {
            let faulty = Faulty { honest: contestants::for_scenes().remove(0).contestant, fault };
            let error = play(Preset::Busy, &faulty).unwrap_err().to_string();
            assert!(error.contains("stay wrong"), "{error}");
        }
    }
}
