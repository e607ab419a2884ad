//! A proxy that extrapolates from its newest update.

use std::time::Duration;

use tickwire_replication::{Client, Error, Moment, Time};

use crate::{
    collision::queries::{Among, Collision},
    placement::{Placed, Placement},
    pose::Pose,
    remote::{proxy::Proxy, sampling::Sampler},
    smoother::SmootherMode,
    vector::Vector,
};

/// For how many seconds an update is extrapolated.
const MAX_EXTRAPOLATION: f64 = 1.0;
/// For how many seconds an update that has come early is extrapolated backward.
const MAX_BACKWARD_EXTRAPOLATION: f64 = 0.1;

/// A time so far ahead that every state which has arrived lies before it.
const FAR_FUTURE: Duration = Duration::from_secs(60);

impl<T: Placed> Proxy<T> {
    pub(super) fn simulate<W: Collision + ?Sized>(
        &mut self,
        sampler: &Sampler<'_, W>,
        client: &Client,
        now: Time,
    ) -> Result<Option<(Pose, Placement)>, Error> {
        let sample = client.sample_details::<T>(self.actor, now + FAR_FUTURE)?;
        let newest = (sample.from.placement(), sample.from_moment);
        let back_time = client.back_time(now).unwrap_or_default();
        let arriving = sampler.moment.offset(back_time.as_secs_f64() * sampler.tick_rate);
        let Some(pose) = self.extrapolate(newest, arriving, sampler) else { return Ok(None) };
        if let Some(old) = self.last.replace(newest).filter(|&old| old != newest) {
            match self.extrapolate(old, arriving, sampler) {
                Some(before)
                    if !client.has_teleported(self.actor, old.1.tick(), newest.1.tick()) =>
                {
                    self.smoother.absorb(now, before, pose);
                }
                _ => self.smoother.snap(),
            }
        }
        Ok(Some((pose, newest.0)))
    }

    fn extrapolate<W: Collision + ?Sized>(
        &self,
        (placement, timestamp): (Placement, Moment),
        until: Moment,
        sampler: &Sampler<'_, W>,
    ) -> Option<Pose> {
        let start = sampler.in_world::<T>(placement)?;
        if self.smoother.mode() == SmootherMode::Replay {
            return Some(start);
        }
        let seconds = (until.ticks_since(timestamp) / sampler.tick_rate)
            .clamp(-MAX_BACKWARD_EXTRAPOLATION, MAX_EXTRAPOLATION);
        let end = sampler.in_world::<T>(placement.after(seconds))?;
        let Some(mut capsule) = self.capsule else { return Some(end) };

        capsule.ends = capsule.ends.map(|end| start.to_world(end));
        let mut position = Vector(start.position());
        let mut left = Vector(end.position()) - position;
        // Three slides are enough for a floor and two walls.
        for _ in 0..3 {
            let hit =
                sampler.world.sweep(&capsule, left.0, Among::All(sampler.world_moment.tick()));
            let free = left * hit.map_or(1.0, |hit| hit.fraction);
            position += free;
            capsule.ends = capsule.ends.map(|end| (Vector(end) + free).0);
            let Some(hit) = hit else { break };
            left = (left - free).reject_from(Vector(hit.contact.normal));
        }
        Some(Pose::new(position.0, end.rotation()))
    }
}
