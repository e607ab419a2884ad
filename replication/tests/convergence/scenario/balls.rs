//! Actors that clients write and hand over, in among the rest of the game.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, Mutex},
};

use tickwire_replication::*;

use super::{
    Game,
    types::{Ball, Version},
};

/// The server refuses a ball left of this, and keeps one from going right of that.
const WALLS: [f32; 2] = [-3.0, 110.0];

#[derive(Debug, Default)]
struct Life {
    actor: Option<NetId>,
    /// The client that it was last given to, and whether its owner writes it.
    owner: Option<ClientId>,
    is_delegated: bool,
    is_hidden: bool,
    /// Each value that the server has had, oldest first.
    values: Vec<Ball>,
    /// Every value that a client has set since the server last had the word.
    offered: BTreeSet<Version>,
}

impl Life {
    fn writer(&self) -> Option<ClientId> {
        self.owner.filter(|_| self.is_delegated)
    }

    fn newest(&self) -> &Ball {
        &self.values[self.values.len() - 1]
    }
}

/// Shared with the server's validator, through which every state of a client passes.
#[derive(Clone, Debug, Default)]
pub struct Balls(Arc<Mutex<BTreeMap<NetId, Life>>>);

impl Balls {
    pub fn guard(&self, server: &mut Server) {
        let lives = self.clone();
        server.set_validator(move |claim: &Claim<Ball>| {
            let mut lives = lives.0.lock().unwrap();
            let (life, ball) = (lives.get_mut(&claim.id).unwrap(), claim.proposed);
            if claim.is_extrapolated {
                // A version names one value, so the model has no place for a second position.
                return Verdict::Refuse;
            }
            assert_eq!(life.writer(), Some(claim.client), "a stranger wrote {}", claim.id);
            assert_eq!((claim.current, ball.inspected), (life.newest(), life.newest().inspected));
            assert!(
                ball.author == claim.client.get() && life.offered.contains(&ball.version),
                "{ball:?} is from before the server's last word"
            );
            // An older state can no longer come.
            life.offered.retain(|&version| version >= ball.version);
            let (verdict, stands) = match ball.position[0] {
                x if x < WALLS[0] => (Verdict::Refuse, None),
                x if x > WALLS[1] => {
                    let held = Ball { position: [WALLS[1], 0.0], ..ball.clone() };
                    (Verdict::Change(held.clone()), Some(held))
                }
                _ => (Verdict::Accept, Some(ball.clone())),
            };
            if verdict != Verdict::Accept {
                life.offered.clear();
            }
            life.values.extend(stands);
            verdict
        });
    }

    pub fn contains(&self, id: NetId) -> bool {
        self.0.lock().unwrap().contains_key(&id)
    }

    /// Checks a state that a client was sent, and returns where it is among the server's.
    pub fn check_state(&self, id: NetId, ball: &Ball, earliest: usize) -> usize {
        let lives = self.0.lock().unwrap();
        let is_it = |source: &Ball| {
            Ball { inspected: ball.inspected, ..source.clone() } == *ball
                && [0, source.inspected].contains(&ball.inspected)
        };
        let found = lives[&id].values[earliest..].iter().position(is_it);
        earliest
            + found.unwrap_or_else(|| panic!("{id} never was {ball:?}, or has gone back to it"))
    }
}

impl Game<'_> {
    pub fn play_ball(&mut self, player: usize) {
        let balls = self.balls.clone();
        let mut lives = balls.0.lock().unwrap();
        let alive = lives.iter().filter_map(|(&id, life)| Some((id, life.actor?)));
        let Some((id, actor)) = self.dice.pick_any(alive).filter(|_| !self.dice.one_in(24)) else {
            return self.spawn_ball(&mut lives);
        };
        let (life, client) = (lives.get_mut(&id).unwrap(), self.model.players[player].id);
        let (writer, rolled) = (life.writer(), self.rolled(life.newest().clone(), 0));
        let server = self.harness.server_mut();
        match self.dice.below(64) {
            0..5 => {
                life.owner = client.filter(|_| !self.dice.one_in(5));
                server
                    .configure(actor, |ball| {
                        ball.owner(life.owner.map_or(Owner::Server, Owner::Client))
                    })
                    .unwrap();
            }
            5 => {
                life.is_delegated = !self.dice.one_in(3);
                server
                    .set_authority(
                        id,
                        if life.is_delegated { Authority::Owner } else { Authority::Server },
                    )
                    .unwrap();
            }
            6..9 => {
                life.values.push(Ball { inspected: rolled.version, ..rolled });
                server.set(id, life.newest()).unwrap();
                self.dice.one_in(4).then(|| server.teleport(id).unwrap());
                life.offered.clear();
            }
            9 => {
                life.is_hidden = self.dice.one_in(3);
                let relevancy = if life.is_hidden { Relevancy::Never } else { Relevancy::Always };
                server
                    .configure(actor, |ball| {
                        ball.relevancy(relevancy).update_rate(self.dice.pick(&[
                            None,
                            None,
                            Some(7.0),
                        ]))
                    })
                    .unwrap();
            }
            10 if self.dice.one_in(2) => server.despawn(life.actor.take().unwrap()).unwrap(),
            _ => (0..self.witnesses.len()).for_each(|index| self.write_ball(index, id, life)),
        }
        if life.writer() != writer {
            life.offered.clear();
            self.tally.note("handovers", writer.is_some());
        }
    }

    fn spawn_ball(&mut self, lives: &mut BTreeMap<NetId, Life>) {
        let (ball, owner) = (
            self.rolled(Ball::default(), 0),
            self.dice.pick_any(self.model.players.iter().filter_map(|player| player.id)),
        );
        let configure = |config: ActorConfig| {
            config.relevancy(Relevancy::Always).owner(owner.map_or(Owner::Server, Owner::Client))
        };
        let server = self.harness.server_mut();
        let actor = server.spawn_with(ball.clone(), configure).unwrap().id();
        let id = if self.dice.one_in(3) {
            lives.insert(actor, Life { values: vec![ball.clone()], ..Life::default() });
            server.add_subobject(actor, ball.clone()).unwrap().id()
        } else {
            actor
        };
        server.set_authority(id, Authority::Owner).unwrap();
        lives.insert(
            id,
            Life {
                actor: Some(actor),
                owner,
                is_delegated: true,
                values: vec![ball],
                ..Life::default()
            },
        );
    }

    /// Every client tries, also one that has not yet heard that it may not.
    fn write_ball(&mut self, index: usize, id: NetId, life: &mut Life) {
        let client = self.harness.client(self.witnesses[index].peer);
        let (Some(author), Ok(ball)) = (client.id(), client.get(id)) else { return };
        let (ball, is_teleport) = (self.rolled(ball, author.get()), self.dice.one_in(12));
        let client = self.harness.client_mut(self.witnesses[index].peer);
        assert_eq!(
            client.set(id, &Ball { inspected: 77, ..ball.clone() }).is_ok(),
            client.has_authority(id)
        );
        if client.has_authority(id) {
            is_teleport.then(|| client.teleport(id).unwrap());
            life.offered.extend((life.writer() == Some(author)).then_some(ball.version));
            self.tally.note("writes", true);
        }
    }

    fn rolled(&mut self, mut ball: Ball, author: u64) -> Ball {
        self.model.version += 1;
        (ball.version, ball.author) = (self.model.version, author);
        match self.dice.below(12) {
            0 => ball.position = [0; 2].map(|_| self.dice.below(125) as f32 - 8.0),
            1 | 2 => ball.velocity[self.dice.below(2)] = self.dice.below(41) as f32 - 20.0,
            3 => ball.graffiti = "ß".repeat(self.dice.pick(&[0, 2, 100])),
            4 => {}
            _ => ball.position[self.dice.below(2)] += self.dice.below(5) as f32 - 2.0,
        }
        ball
    }

    /// Whether every client has, and draws, each ball as the server has it, and writes just its own.
    pub fn do_balls_agree(&self) -> Result<(), String> {
        let (server, lives) = (self.harness.server(), self.balls.0.lock().unwrap());
        for (&id, life) in lives.iter().filter(|(_, life)| life.actor.is_some()) {
            assert_eq!(
                (server.get(id), server.writer_of(id)),
                (Ok(life.newest()), Ok(life.writer()))
            );
            for client in self.witnesses.iter().map(|witness| self.harness.client(witness.peer)) {
                let public = |ball: Ball| Ball { inspected: 0, ..ball };
                let seen = [client.get(id), client.sample(id, self.harness.now())]
                    .map(|ball| ball.ok().map(public));
                let truth = (!life.is_hidden).then(|| public(life.newest().clone()));
                let writes =
                    !life.is_hidden && life.writer().is_some() && life.writer() == client.id();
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
