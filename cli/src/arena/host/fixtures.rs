//! Doors and pickups. They are dormant, so each change is followed by a `flush`.

use std::collections::{BTreeSet, VecDeque};

use anyhow::Result;
use glam::DVec3;
use tickwire::prelude::*;

use super::{
    players::Players,
    world::{Body, Kind, Turn},
};
use crate::arena::game::{
    actors::{Door, Gift, Pickup},
    map::ground_distance,
};

/// A door opens before anyone gets to it, so it need not be solid.
const DOOR_REACH: f64 = 3.5;
const PICKUP_REACH: f64 = 1.0;
const RESTOCK_SECONDS: f64 = 5.0;

pub struct Fixtures {
    /// By cell, for as many cells as have one.
    doors: Vec<(Actor<Door>, DVec3)>,
    open: BTreeSet<usize>,
    /// By cell.
    pickups: Vec<Vec<(Actor<Pickup>, DVec3)>>,
    /// Those that were taken, each with the tick of its return.
    restocking: VecDeque<(Tick, Actor<Pickup>)>,
}

impl Fixtures {
    pub fn new(count: usize, turn: &mut Turn) -> Result<Self> {
        let Turn { server, map, random, .. } = turn;
        let mut doors = Vec::new();
        for &position in map.doorways.iter().take(count / 2) {
            doors.push((
                server.spawn(Door { position: position.into(), is_open: false })?,
                position,
            ));
        }
        let mut pickups = vec![Vec::new(); map.cell_count()];
        for _ in doors.len()..count {
            let position = map.free_spot(map.edge(), random);
            // On the grid of its step, so that a client has it exactly.
            let position = (position * 10.0).round() / 10.0;
            let gift = [Gift::Health, Gift::Bullets, Gift::Launcher][random.usize(..3)];
            let pickup =
                server.spawn(Pickup { position: position.into(), gift, is_taken: false })?;
            pickups[map.cell_of(position)].push((pickup, position));
        }
        Ok(Self { doors, open: BTreeSet::new(), pickups, restocking: VecDeque::new() })
    }

    pub fn serve(&mut self, players: &Players, turn: &mut Turn) -> Result<()> {
        self.swing_doors(players, turn)?;
        self.restock(turn.server)?;
        self.hand_out(players, turn)
    }

    pub fn bodies(&self) -> impl Iterator<Item = Body> {
        let body = |id, kind, position| Body { id, kind, position };
        let doors = self.doors.iter().map(move |(door, at)| body(door.id(), Kind::Door, *at));
        let pickups = self.pickups.iter().flatten();
        doors.chain(pickups.map(move |(pickup, at)| body(pickup.id(), Kind::Pickup, *at)))
    }

    fn swing_doors(&mut self, players: &Players, turn: &mut Turn) -> Result<()> {
        let open = players.pawns().filter_map(|pawn| {
            let cell = turn.map.cell_of(pawn.position);
            (ground_distance(self.doors.get(cell)?.1, pawn.position) < DOOR_REACH).then_some(cell)
        });
        let open: BTreeSet<_> = open.collect();
        for cell in open.symmetric_difference(&self.open) {
            let (door, is_open) = (self.doors[*cell].0, open.contains(cell));
            turn.server.get_mut(door)?.is_open = is_open;
            turn.server.flush(door)?;
            turn.tally.doors_opened += u64::from(is_open);
        }
        self.open = open;
        Ok(())
    }

    fn restock(&mut self, server: &mut Server) -> Result<()> {
        while let Some(&(due, pickup)) = self.restocking.front()
            && due <= server.next_tick()
        {
            self.restocking.pop_front();
            server.get_mut(pickup)?.is_taken = false;
            server.flush(pickup)?;
        }
        Ok(())
    }

    fn hand_out(&mut self, players: &Players, turn: &mut Turn) -> Result<()> {
        let due = turn.server.next_tick() + turn.game.ticks_in(RESTOCK_SECONDS);
        for pawn in players.pawns() {
            let cells = turn.map.cells_near(pawn.position, PICKUP_REACH);
            let near = cells.flat_map(|cell| &self.pickups[cell]);
            for &(pickup, _) in near.filter(|(_, at)| at.distance(pawn.position) < PICKUP_REACH) {
                let Pickup { gift, is_taken, .. } = *turn.server.get(pickup)?;
                if !is_taken && pawn.receive(gift, turn.server)? {
                    turn.server.get_mut(pickup)?.is_taken = true;
                    turn.server.flush(pickup)?;
                    self.restocking.push_back((due, pickup));
                    turn.tally.pickups_taken += 1;
                }
            }
        }
        Ok(())
    }
}
