//! Where the server has had each actor lately.

use std::collections::{BTreeMap, VecDeque};

use glam::DVec3;
use tickwire::{Moment, NetId, Tick};

use crate::arena::host::{ActorKind, ActorPosition};

/// A step longer than this, in metres, is a respawn.
const JUMP: f64 = 5.0;

pub struct ActorHistory {
    pub kind: ActorKind,
    /// The positions by tick; never empty. The actor stays at each until the tick of the next.
    points: VecDeque<(Tick, DVec3)>,
}

pub struct PositionHistory {
    pub by_id: BTreeMap<NetId, ActorHistory>,
    /// How many ticks are kept.
    length: u64,
}

impl PositionHistory {
    pub fn new(length: u64) -> Self {
        Self { by_id: BTreeMap::new(), length }
    }

    /// Every player and rocket must be listed in each tick. The others stay where they last were.
    pub fn extend(&mut self, tick: Tick, positions: &[ActorPosition]) {
        let is_old = |point: &(Tick, _)| tick.since(point.0) > self.length;
        for &ActorPosition { id, kind, position } in positions {
            let actor =
                self.by_id.entry(id).or_insert(ActorHistory { kind, points: VecDeque::new() });
            actor.points.push_back((tick, position));
            while actor.points.get(1).is_some_and(is_old) {
                actor.points.pop_front();
            }
        }
        if tick.get().is_multiple_of(self.length) {
            self.by_id
                .retain(|_, it| it.stays_when_unlisted() || !it.points.back().is_some_and(is_old));
        }
    }
}

impl ActorHistory {
    /// Where the actor was and whether it was moving, or `None` if it did not exist.
    pub fn at(&self, moment: Moment) -> Option<(DVec3, bool)> {
        let (from, to) = (self.at_tick(moment.tick())?, self.at_tick(moment.tick() + 1)?);
        let share = if from.distance(to) > JUMP { 0.0 } else { moment.fraction() };
        Some((from.lerp(to, share), from != to))
    }

    pub fn newest(&self) -> Option<DVec3> {
        self.points.back().map(|point| point.1)
    }

    fn at_tick(&self, tick: Tick) -> Option<DVec3> {
        let after = self.points.partition_point(|point| point.0 <= tick);
        let (since, position) = self.points[after.checked_sub(1)?];
        (since == tick || self.stays_when_unlisted()).then_some(position)
    }

    fn stays_when_unlisted(&self) -> bool {
        !matches!(self.kind, ActorKind::Player | ActorKind::Rocket)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ball_stays_where_it_stopped_and_a_rocket_ends() {
        let (ball, rocket, mut history) =
            (NetId::dynamic(1), NetId::dynamic(2), PositionHistory::new(100));
        for tick in [1, 2] {
            let position = DVec3::X * tick as f64;
            let positions = [(ball, ActorKind::Ball), (rocket, ActorKind::Rocket)];
            history.extend(
                Tick::new(tick),
                &positions.map(|(id, kind)| ActorPosition { id, kind, position }),
            );
        }
        let at = |id, tick| history.by_id[&id].at(Moment::new(Tick::new(tick), 0.5));
        assert_eq!(at(rocket, 1), Some((DVec3::X * 1.5, true)));
        assert_eq!((at(rocket, 0), at(rocket, 2)), (None, None));
        assert_eq!(at(ball, 50), Some((DVec3::X * 2.0, false)));
    }
}
