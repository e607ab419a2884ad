//! The model of the balls, which are the objects that clients write and hand over.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, Mutex},
};

use tickwire_replication::*;

use super::types::{Ball, Version, is_aim_within};

/// The server refuses a ball left of the first wall, and moves one that is right of the second back to it.
const WALLS: [f32; 2] = [-3.0, 110.0];

/// What the model knows of one ball.
#[derive(Debug, Default)]
pub struct BallModel {
    pub actor: Option<NetId>,
    /// The client that it was last given to, and whether its owner writes it.
    pub owner: Option<ClientId>,
    pub is_delegated: bool,
    pub is_hidden: bool,
    /// Each value that the server has had, oldest first.
    pub values: Vec<Ball>,
    /// Every value that a client has set since the server last overruled it.
    pub offered: BTreeSet<Version>,
}

impl BallModel {
    pub fn writer(&self) -> Option<ClientId> {
        self.owner.filter(|_| self.is_delegated)
    }

    pub fn newest(&self) -> &Ball {
        &self.values[self.values.len() - 1]
    }
}

/// Shared with the server's validator, through which every state of a client passes.
#[derive(Clone, Debug, Default)]
pub struct Balls(pub Arc<Mutex<BTreeMap<NetId, BallModel>>>);

impl Balls {
    pub fn set_validator(&self, server: &mut Server) {
        let models = self.clone();
        server.set_validator(move |claim: &Claim<Ball>| {
            let mut models = models.0.lock().unwrap();
            let (model, ball) = (models.get_mut(&claim.id).unwrap(), claim.proposed);
            if claim.is_extrapolated {
                // A version names one value, so the model has no room for a second position.
                return Verdict::Refuse;
            }
            assert_eq!(model.writer(), Some(claim.client), "a stranger wrote {}", claim.id);
            assert_eq!((claim.current, ball.inspected), (model.newest(), model.newest().inspected));
            assert!(
                ball.author == claim.client.get() && model.offered.contains(&ball.version),
                "{ball:?} is from before the server overruled it"
            );
            // An older state can no longer come.
            model.offered.retain(|&version| version >= ball.version);
            let (verdict, new_value) = match ball.position[0] {
                x if x < WALLS[0] => (Verdict::Refuse, None),
                x if x > WALLS[1] => {
                    let clamped = Ball { position: [WALLS[1], 0.0], ..ball.clone() };
                    (Verdict::Change(clamped.clone()), Some(clamped))
                }
                _ => (Verdict::Accept, Some(ball.clone())),
            };
            if verdict != Verdict::Accept {
                model.offered.clear();
            }
            model.values.extend(new_value);
            verdict
        });
    }

    pub fn contains(&self, id: NetId) -> bool {
        self.0.lock().unwrap().contains_key(&id)
    }

    /// Checks a state that a client was sent, and returns where it is among the server's.
    pub fn check_state(&self, id: NetId, ball: &Ball, earliest: usize) -> usize {
        let models = self.0.lock().unwrap();
        let is_it = |source: &Ball| {
            Ball { inspected: ball.inspected, aim: ball.aim, ..source.clone() } == *ball
                && is_aim_within(64.0, ball.aim, source.aim)
                && [0, source.inspected].contains(&ball.inspected)
        };
        let found = models[&id].values[earliest..].iter().position(is_it);
        earliest
            + found.unwrap_or_else(|| panic!("{id} never was {ball:?}, or has gone back to it"))
    }
}
