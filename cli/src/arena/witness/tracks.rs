//! Where the server has had each actor lately.

use std::collections::{BTreeMap, VecDeque};

use glam::DVec3;
use tickwire::{Moment, NetId, Tick};

use crate::arena::host::{Body, Kind};

/// A step longer than this, in metres, is a respawn.
const JUMP: f64 = 5.0;

pub struct Track {
    pub kind: Kind,
    /// Never empty. It stays at a point until the tick before the next.
    points: VecDeque<(Tick, DVec3)>,
}

pub struct Tracks {
    pub by_id: BTreeMap<NetId, Track>,
    /// In ticks.
    memory: u64,
}

impl Tracks {
    pub fn new(memory: u64) -> Self {
        Self { by_id: BTreeMap::new(), memory }
    }

    /// Every player and rocket must be listed in each tick. The others stay where they last were.
    pub fn extend(&mut self, tick: Tick, bodies: &[Body]) {
        let is_old = |point: &(Tick, _)| tick.since(point.0) > self.memory;
        for &Body { id, kind, position } in bodies {
            let track = self.by_id.entry(id).or_insert(Track { kind, points: VecDeque::new() });
            track.points.push_back((tick, position));
            while track.points.get(1).is_some_and(is_old) {
                track.points.pop_front();
            }
        }
        if tick.get().is_multiple_of(self.memory) {
            self.by_id.retain(|_, it| it.is_lasting() || !it.points.back().is_some_and(is_old));
        }
    }
}

impl Track {
    /// Where it was, and whether it was moving. Nothing if it did not exist.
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
        (since == tick || self.is_lasting()).then_some(position)
    }

    fn is_lasting(&self) -> bool {
        !matches!(self.kind, Kind::Player | Kind::Rocket)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ball_stays_where_it_stopped_and_a_rocket_ends() {
        let (ball, rocket, mut tracks) = (NetId::dynamic(1), NetId::dynamic(2), Tracks::new(100));
        for tick in [1, 2] {
            let position = DVec3::X * tick as f64;
            let bodies = [(ball, Kind::Ball), (rocket, Kind::Rocket)];
            tracks.extend(Tick::new(tick), &bodies.map(|(id, kind)| Body { id, kind, position }));
        }
        let at = |id, tick| tracks.by_id[&id].at(Moment::new(Tick::new(tick), 0.5));
        assert_eq!(at(rocket, 1), Some((DVec3::X * 1.5, true)));
        assert_eq!((at(rocket, 0), at(rocket, 2)), (None, None));
        assert_eq!(at(ball, 50), Some((DVec3::X * 2.0, false)));
    }
}
