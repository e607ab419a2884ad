//! A proxy that runs on from its newest update.

use std::time::Duration;

use tickwire_replication::{Client, Error, Moment, Tick, Time};

use crate::{
    collision::queries::{Among, Collision},
    placement::{Placed, Placement},
    pose::Pose,
    remote::{proxy::Proxy, sampling::Sight},
    smoother::SmootherMode,
    vector::Vector,
};

/// How long an update is run on from, and run back from if it has come early, in seconds.
const HORIZON: f64 = 1.0;
const EARLY: f64 = 0.1;

/// A time so far ahead that every state which has arrived lies before it.
const BEYOND: Duration = Duration::from_secs(60);

/// The most ticks that are searched for a teleport.
const SEARCH: u64 = 32;

/// A timeline that moves further than this in the last thousandth of a tick is cut there.
const CUT: f64 = 0.05;

impl<T: Placed> Proxy<T> {
    pub(super) fn simulate<W: Collision + ?Sized>(
        &mut self,
        sight: &Sight<'_, W>,
        client: &Client,
        now: Time,
    ) -> Result<Option<(Pose, Placement)>, Error> {
        let sample = client.sample_details::<T>(self.actor, now + BEYOND)?;
        let newest = (sample.from.placement(), sample.from_moment);
        let back_time = client.back_time(now).unwrap_or_default();
        let arriving = sight.moment.offset(back_time.as_secs_f64() * sight.tick_rate);
        let Some(pose) = self.run_on(newest, arriving, sight) else { return Ok(None) };
        if let Some(old) = self.last.replace(newest).filter(|&old| old != newest) {
            match self.run_on(old, arriving, sight) {
                Some(before) if !self.has_teleported(client, old.1.tick(), newest.1.tick()) => {
                    self.smoother.absorb(now, before, pose);
                }
                _ => self.smoother.snap(),
            }
        }
        Ok(Some((pose, newest.0)))
    }

    fn run_on<W: Collision + ?Sized>(
        &self,
        (placement, date): (Placement, Moment),
        until: Moment,
        sight: &Sight<'_, W>,
    ) -> Option<Pose> {
        let start = sight.in_world::<T>(placement)?;
        if self.smoother.mode() == SmootherMode::Replay {
            return Some(start);
        }
        let seconds = (until.ticks_since(date) / sight.tick_rate).clamp(-EARLY, HORIZON);
        let end = sight.in_world::<T>(placement.after(seconds))?;
        let Some(mut capsule) = self.capsule else { return Some(end) };

        capsule.ends = capsule.ends.map(|end| start.to_world(end));
        let mut position = Vector(start.position());
        let mut left = Vector(end.position()) - position;
        // A floor, and two walls.
        for _ in 0..3 {
            let hit = sight.world.sweep(&capsule, left.0, Among::All(sight.world_moment.tick()));
            let free = left * hit.map_or(1.0, |hit| hit.fraction);
            position += free;
            capsule.ends = capsule.ends.map(|end| (Vector(end) + free).0);
            let Some(hit) = hit else { break };
            left = (left - free).across(Vector(hit.contact.normal));
        }
        Some(Pose::new(position.0, end.rotation()))
    }

    fn has_teleported(&self, client: &Client, after: Tick, until: Tick) -> bool {
        let at = |moment: Moment| Some(client.sample_at::<T>(self.actor, moment).ok()?.placement());
        (after.get().max(until.get().saturating_sub(SEARCH))..until.get()).map(Tick::new).any(
            |tick| {
                let Some((old, new)) = at(Moment::new(tick, 0.999)).zip(at((tick + 1).into()))
                else {
                    return false;
                };
                old.base() == new.base()
                    && old
                        .local()
                        .zip(new.local())
                        .is_some_and(|(old, new)| old.distance(&new) > CUT)
            },
        )
    }
}
