//! Doors and pickups. They are dormant, so each change is followed by a `flush`.

use std::collections::{BTreeSet, VecDeque};

use anyhow::Result;
use glam::DVec3;
use tickwire::prelude::*;

use super::{
    players::Players,
    step::{ActorKind, ActorPosition, StepContext},
};
use crate::arena::game::{
    actors::{Door, Pickup, PickupKind},
    map::ground_distance,
};

/// A door opens before anyone gets to it, so it need not be solid.
const DOOR_REACH: f64 = 3.5;
const PICKUP_REACH: f64 = 1.0;
const RESTOCK_SECONDS: f64 = 5.0;

pub struct Props {
    /// The doors, indexed by cell. The last cells may have none.
    doors: Vec<(Actor<Door>, DVec3)>,
    open: BTreeSet<usize>,
    /// The pickups in each cell.
    pickups: Vec<Vec<(Actor<Pickup>, DVec3)>>,
    /// The pickups that were taken, each with the tick of its return.
    restocking: VecDeque<(Tick, Actor<Pickup>)>,
}

impl Props {
    pub fn new(count: usize, context: &mut StepContext) -> Result<Self> {
        let StepContext { server, map, random, .. } = context;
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
            let kind =
                [PickupKind::Health, PickupKind::Bullets, PickupKind::Launcher][random.usize(..3)];
            let pickup =
                server.spawn(Pickup { position: position.into(), kind, is_taken: false })?;
            pickups[map.cell_of(position)].push((pickup, position));
        }
        Ok(Self { doors, open: BTreeSet::new(), pickups, restocking: VecDeque::new() })
    }

    pub fn step(&mut self, players: &Players, context: &mut StepContext) -> Result<()> {
        self.update_doors(players, context)?;
        self.restock(context.server)?;
        self.collect_pickups(players, context)
    }

    pub fn positions(&self) -> impl Iterator<Item = ActorPosition> {
        let body = |id, kind, position| ActorPosition { id, kind, position };
        let doors = self.doors.iter().map(move |(door, at)| body(door.id(), ActorKind::Door, *at));
        let pickups = self.pickups.iter().flatten();
        doors.chain(pickups.map(move |(pickup, at)| body(pickup.id(), ActorKind::Pickup, *at)))
    }

    fn update_doors(&mut self, players: &Players, context: &mut StepContext) -> Result<()> {
        let open = players.pawns().filter_map(|pawn| {
            let cell = context.map.cell_of(pawn.position);
            (ground_distance(self.doors.get(cell)?.1, pawn.position) < DOOR_REACH).then_some(cell)
        });
        let open: BTreeSet<_> = open.collect();
        for cell in open.symmetric_difference(&self.open) {
            let (door, is_open) = (self.doors[*cell].0, open.contains(cell));
            context.server.get_mut(door)?.is_open = is_open;
            context.server.flush(door)?;
            context.counts.doors_opened += u64::from(is_open);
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

    fn collect_pickups(&mut self, players: &Players, context: &mut StepContext) -> Result<()> {
        let due = context.server.next_tick() + context.game.ticks_in(RESTOCK_SECONDS);
        for pawn in players.pawns() {
            let cells = context.map.cells_near(pawn.position, PICKUP_REACH);
            let near = cells.flat_map(|cell| &self.pickups[cell]);
            for &(pickup, _) in near.filter(|(_, at)| at.distance(pawn.position) < PICKUP_REACH) {
                let Pickup { kind, is_taken, .. } = *context.server.get(pickup)?;
                if !is_taken && pawn.receive(kind, context.server)? {
                    context.server.get_mut(pickup)?.is_taken = true;
                    context.server.flush(pickup)?;
                    self.restocking.push_back((due, pickup));
                    context.counts.pickups_taken += 1;
                }
            }
        }
        Ok(())
    }
}
