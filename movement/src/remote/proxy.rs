//! [`Proxy`]: its settings, and its update in each frame.

use tickwire_replication::{Actor, Client, Error, Moment, Time};

use crate::{
    collision::queries::{Capsule, Collision},
    error::MoveError,
    placement::{Placed, Placement},
    pose::Pose,
    remote::sampling::{Sampler, TimelineSource},
    smoother::Smoother,
};

/// How a [`Proxy`] gets from one update to the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ProxyMode {
    /// Between the updates around the render time. It is exact, a little late, and what
    /// [`rewind_pose`](crate::rewind_pose) gives the server.
    #[default]
    Interpolate,
    /// Extrapolated from the newest update by its velocities, for up to a second. This is earlier
    /// by the back time, and overshoots when the actor turns or stops.
    Simulate,
}

/// Where a proxy is in one frame, in the world.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Shown {
    /// Where it collides. This follows each update at once.
    pub pose: Pose,
    /// Where it is drawn. This catches up smoothly.
    pub drawn: Pose,
    /// The placement that the pose comes from, with its base and its velocity.
    pub placement: Placement,
}

/// How far a proxy has got in taking its actor over from a predictor.
#[derive(Clone, Copy, Debug, Default)]
pub(super) enum Handover {
    #[default]
    None,
    /// It has held the predictor's last pose until this time, for want of a placement.
    Holding(Time),
    /// It goes on from the pose that the predictor drew at this time.
    Blending(Time, Smoother),
}

/// Shows one replicated actor that has a [`Placement`]: another player, an AI, a rigid body or
/// something attached. Keep one for each actor, and update it once a frame.
///
/// ```
/// # use tickwire_movement::*;
/// # use tickwire_replication::{harness::*, *};
/// let protocol = Protocol::builder().actor::<Placement>().build()?;
/// let mut harness = Harness::new(Server::new(&protocol), 0);
/// let peer = harness.join(Conditions::new())?;
/// let crate_ = harness.server_mut().spawn(Placement::at(Pose::at([3.0, 0.0, 0.0])))?;
/// harness.run(10);
///
/// let mut proxy = Proxy::new(crate_);
/// let shown = proxy.update(harness.now(), harness.client(peer), &())?.unwrap();
/// assert_eq!(shown.drawn.position(), [3.0, 0.0, 0.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Proxy<T = Placement> {
    pub(super) actor: Actor<T>,
    pub(super) mode: ProxyMode,
    pub(super) smoother: Smoother,
    pub(super) capsule: Option<Capsule>,
    /// The placement that the last frame was drawn from, and the moment at which it was true.
    pub(super) last: Option<(Placement, Moment)>,
    pub(super) was_changing_base: bool,
    pub(super) handover: Handover,
}

impl<T: Placed> Proxy<T> {
    /// A proxy of an actor or a subobject. It interpolates, with the default smoother.
    pub fn new(actor: Actor<T>) -> Self {
        let (mode, smoother, capsule, last, was_changing_base, handover) = Default::default();
        Self { actor, mode, smoother, capsule, last, was_changing_base, handover }
    }

    /// Whether it interpolates or simulates.
    pub fn mode(mut self, mode: ProxyMode) -> Self {
        (self.mode, self.last) = (mode, None);
        self
    }

    /// How the drawn pose catches up. In [replay](crate::SmootherMode::Replay) mode the proxy does
    /// not extrapolate.
    pub fn smoother(mut self, smoother: Smoother) -> Self {
        self.smoother = smoother;
        self
    }

    /// Has a proxy that simulates slide along walls with this shape, given in its own frame.
    pub fn collide(mut self, capsule: Capsule) -> Self {
        self.capsule = Some(capsule);
        self
    }

    /// Where the actor is at `now`, in a world whose moving bodies are drawn at the render time.
    /// Pass `&()` for a world without any. It is nowhere while its placement or its base is unknown,
    /// and while this client predicts it. After that it goes on from where the predictor drew it.
    pub fn update<W: Collision + ?Sized>(
        &mut self,
        now: Time,
        client: &Client,
        world: &W,
    ) -> Result<Option<Shown>, MoveError> {
        self.update_at(now, client, world, client.render_time(now).unwrap_or_default())
    }

    /// Like [`update`](Self::update), in a world whose moving bodies are drawn at another moment,
    /// such as the [predictor's](crate::Predictor::moment). Riders stay on them.
    pub fn update_at<W: Collision + ?Sized>(
        &mut self,
        now: Time,
        client: &Client,
        world: &W,
        world_moment: Moment,
    ) -> Result<Option<Shown>, MoveError> {
        self.smoother.check()?;
        let Some(moment) = client.render_time(now) else { return Ok(None) };
        let tick_rate = client.protocol().tick_rate();
        let sampler = Sampler {
            source: TimelineSource::Client(client, now),
            moment,
            tick_rate,
            world,
            world_moment,
        };
        let found = match self.mode {
            ProxyMode::Interpolate => self.interpolate(&sampler, now)?,
            ProxyMode::Simulate => self.simulate(&sampler, client, now)?,
        };
        if found.is_none() {
            self.last = None;
            self.smoother.snap();
        }
        let drawn = |pose| self.smoother.drawn(now, pose);
        let shown = found.map(|(pose, placement)| Shown { pose, drawn: drawn(pose), placement });
        Ok(self.share_with_predictors(shown, now, client))
    }

    /// Samples the actor at the render time. It smooths the jump that shows when the actor steps on
    /// or off a base which is drawn at another moment than the actor.
    fn interpolate<W: Collision + ?Sized>(
        &mut self,
        sampler: &Sampler<'_, W>,
        now: Time,
    ) -> Result<Option<(Pose, Placement)>, Error> {
        let Some(sampled) = sampler.sample(self.actor)? else { return Ok(None) };
        let Some((last, then)) = self.last.replace((sampled.placement, sampler.moment)) else {
            return Ok(Some((sampled.pose, sampled.placement)));
        };
        let was_changing = std::mem::replace(&mut self.was_changing_base, sampled.is_changing_base);
        let has_changed =
            was_changing || sampled.is_changing_base || last.base() != sampled.placement.base();
        if has_changed
            && sampler.world_moment != sampler.moment
            && let Some(expected) = sampler.in_world::<T>(last.after(sampler.seconds_since(then)))
        {
            self.smoother.absorb(now, expected, sampled.pose);
        }
        Ok(Some((sampled.pose, sampled.placement)))
    }
}
