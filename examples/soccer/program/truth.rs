//! Where the server had the pieces, to compare with where clients have drawn them.

use std::collections::{BTreeMap, VecDeque};

use rapier3d::math::Vector;
use soccer::{Piece, TICK_RATE};
use tickwire::prelude::*;

use crate::ends::{DrawnPiece, View};

/// No client draws further back than this many ticks.
const KEPT_TICKS: usize = 5 * TICK_RATE as usize;

/// A frame of a player, with the server's position of each of its pieces.
pub struct CheckedView {
    pub player: usize,
    /// The tick of the match in which it was drawn.
    pub tick: u64,
    pub view: View,
    pub truth: Vec<Option<Vector>>,
}

impl CheckedView {
    /// Each piece with its distance from the server's.
    pub fn errors(&self) -> impl Iterator<Item = (&DrawnPiece, f32)> {
        let pairs = self.view.pieces.iter().zip(&self.truth);
        pairs.map(|(drawn, truth)| {
            (drawn, truth.map_or(f32::INFINITY, |it| it.distance(drawn.position)))
        })
    }

    /// Those distances for all pieces but the player's car, kick-offs aside.
    pub fn errors_of_others(&self) -> impl Iterator<Item = f64> {
        let counts = |(drawn, error): &(&DrawnPiece, f32)| {
            !drawn.is_own && !self.view.is_kick_off && error.is_finite()
        };
        self.errors().filter(counts).map(|(_, error)| error.into())
    }
}

/// A prediction is ahead of the server, so a frame waits here until the server has caught up with it.
#[derive(Default)]
pub struct Truth {
    positions: BTreeMap<Tick, BTreeMap<NetId, Vector>>,
    waiting: VecDeque<CheckedView>,
}

impl Truth {
    /// Notes the tick that the server is about to send.
    pub fn record(&mut self, server: &Server, pieces: Vec<Actor<Piece>>) {
        let position =
            |actor: Actor<Piece>| Some((actor.id(), server.get(actor).ok()?.position.into()));
        self.positions
            .insert(server.next_tick(), pieces.into_iter().filter_map(position).collect());
        if self.positions.len() > KEPT_TICKS {
            self.positions.pop_first();
        }
    }

    pub fn push(&mut self, player: usize, tick: u64, view: View) {
        self.waiting.push_back(CheckedView { player, tick, view, truth: Vec::new() });
    }

    /// The oldest frame, once the server has reached all its moments.
    pub fn pop(&mut self) -> Option<CheckedView> {
        let (&newest, _) = self.positions.last_key_value()?;
        let is_past =
            |it: &mut CheckedView| it.view.pieces.iter().all(|it| it.moment.tick() < newest);
        let checked = self.waiting.pop_front_if(is_past)?;
        let truth = checked.view.pieces.iter().map(|&DrawnPiece { actor, moment, .. }| {
            let at = |tick| self.positions.get(&tick)?.get(&actor).copied();
            Some(at(moment.tick())?.lerp(at(moment.tick() + 1)?, moment.fraction() as f32))
        });
        Some(CheckedView { truth: truth.collect(), ..checked })
    }
}
