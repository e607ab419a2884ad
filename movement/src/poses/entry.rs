//! One thing that is drawn: the choice of its pose, and the blend when that choice changes.

use std::time::Duration;

use tickwire_replication::{Actor, Client, Moment, NetId, Tick, Time};

use super::drawn::Drawn;
use crate::{
    collision::queries::Collision,
    error::MoveError,
    placement::{Base, Placed},
    pose::Pose,
    predictions::{Prediction, Source},
    remote::proxy::Proxy,
    smoother::{Smoother, SmootherMode},
    spawn::BodyKey,
    vector::Vector,
};

/// The longest that a new actor waits to be drawn because it may be a predicted spawn.
const LONGEST_HOLD: Duration = Duration::from_secs(1);

/// A blend takes this many times as long as its body would to cover the gap, so the body seems to
/// move a quarter faster or slower, and never backward.
const BLEND_PER_LEAD: f64 = 4.0;

/// The usual and the longest blend, in seconds. A gap that would need longer is not one of time.
const BLEND_SECONDS: (f64, f64) = (0.3, 2.0);

/// A pose before any blend.
#[derive(Clone, Copy, Debug)]
pub(super) struct Target {
    pose: Pose,
    /// The actor that the pose is relative to.
    pub parent: Option<NetId>,
    source: Source,
    /// Whether it lies beyond a teleport that has not been drawn yet.
    is_beyond_teleport: bool,
}

#[derive(Clone, Copy, Debug)]
struct LastFrame {
    time: Time,
    pose: Pose,
    /// Its velocity in that frame and in the one before.
    velocities: [Vector; 2],
    target: Target,
}

#[derive(Clone, Debug)]
pub(super) struct Entry<T> {
    pub actor: Option<NetId>,
    /// What a predictor says of it in this frame.
    pub prediction: Option<Prediction>,
    /// Its `T`, once that has been there at render time.
    proxy: Option<(Actor<T>, Proxy<T>)>,
    /// Whether its `T` is there in this frame.
    is_interpolated: bool,
    listed_since: Time,
    /// The tick that it was last interpolated at.
    interpolated_at: Tick,
    /// The newest tick of a teleport that a prediction has drawn.
    teleported: Option<Tick>,
    last: Option<LastFrame>,
    is_drawn: bool,
    blend: Smoother,
}

impl<T: Placed> Entry<T> {
    pub fn new(now: Time) -> Self {
        let (actor, prediction, proxy, is_interpolated, last, is_drawn, blend) = Default::default();
        let (listed_since, interpolated_at, teleported) = (now, Tick::default(), None);
        Self {
            actor,
            prediction,
            proxy,
            is_interpolated,
            listed_since,
            interpolated_at,
            teleported,
            last,
            is_drawn,
            blend,
        }
    }

    pub fn begin_frame(&mut self) {
        (self.prediction, self.is_interpolated, self.is_drawn) = (None, false, false);
    }

    pub fn has_object(&self) -> bool {
        self.proxy.is_some()
    }

    pub fn set_object(&mut self, object: Actor<T>) {
        self.proxy.get_or_insert_with(|| (object, Proxy::new(object)));
        self.is_interpolated = true;
    }

    /// Whether anything lists it in this frame. A spawn that has ceased to be predicted before render time
    /// has reached it is interpolated at once.
    pub fn stays_listed(&mut self, client: &Client) -> bool {
        if self.prediction.is_none() && self.proxy.is_none() {
            let actor = self.actor.filter(|&actor| client.contains(actor));
            let object = actor
                .and_then(|actor| client.downcast(actor).or_else(|| client.subobject(actor).ok()));
            object.into_iter().for_each(|object| self.set_object(object));
        } else if let Some((object, _)) = self.proxy.as_ref().filter(|_| self.prediction.is_none())
        {
            self.is_interpolated |= client.contains(*object);
        }
        self.prediction.is_some() || self.is_interpolated
    }

    /// Its pose in this frame, if it is to be drawn.
    pub fn locate<W: Collision + ?Sized>(
        &mut self,
        now: Time,
        client: &Client,
        world: (&W, Moment),
        may_be_spawn: bool,
    ) -> Result<Option<Target>, MoveError> {
        let render_tick = client.render_time(now).unwrap_or_default().tick();
        match self.prediction {
            Some(prediction) if prediction.source != Source::Preview || self.proxy.is_none() => {
                // A proxy must see the predictor's poses, to go on from the last of them.
                if prediction.source == Source::Predictor {
                    self.interpolate(now, client, world)?;
                }
                let Prediction { actor, pose, parent, source, teleported, .. } = prediction;
                let was_interpolated =
                    self.last.is_some_and(|it| it.target.source == Source::Interpolation);
                let has_jumped =
                    |it| client.has_teleported(it, self.interpolated_at, Tick::new(u64::MAX));
                let is_beyond_teleport =
                    was_interpolated && (teleported.is_some() || actor.is_some_and(has_jumped));
                self.teleported = self.teleported.max(teleported);
                Ok(pose.map(|pose| Target { pose, parent, source, is_beyond_teleport }))
            }
            // Interpolating would take it back to before a teleport that has been drawn.
            None if self.teleported > Some(render_tick) => Ok(self.last.map(|last| last.target)),
            None if may_be_spawn
                && self.last.is_none()
                && now.since(self.listed_since) < LONGEST_HOLD =>
            {
                Ok(None)
            }
            _ => {
                self.interpolated_at = render_tick;
                self.interpolate(now, client, world)
            }
        }
    }

    fn interpolate<W: Collision + ?Sized>(
        &mut self,
        now: Time,
        client: &Client,
        (world, moment): (&W, Moment),
    ) -> Result<Option<Target>, MoveError> {
        let Some((object, proxy)) = self.proxy.as_mut().filter(|_| self.is_interpolated) else {
            return Ok(None);
        };
        // A proxy shows nothing of what is attached to an actor that the client is not sent.
        let shown = proxy.update_at(now, client, world, moment)?;
        let placement = match shown {
            Some(shown) => shown.placement,
            None => client.sample(*object, now)?.placement(),
        };
        let (pose, parent) = match placement.base() {
            Base::Actor(parent) => (placement.local(), Some(parent)),
            _ => (shown.map(|shown| shown.drawn), None),
        };
        Ok(pose.map(|pose| Target {
            pose,
            parent,
            source: Source::Interpolation,
            is_beyond_teleport: false,
        }))
    }

    /// Draws it at `target` on a parent that is drawn at `parent`.
    pub fn draw(&mut self, now: Time, target: Target, parent: Pose) {
        let pose = if target.parent.is_some() { parent.compose(&target.pose) } else { target.pose };
        let mut velocities = [Vector::ZERO; 2];
        if let Some(last) = self.last {
            let (seconds, [newer, older]) = (now.since(last.time).as_secs_f64(), last.velocities);
            if needs_blend(last.target, target) {
                // The faster of the two may have been a jump.
                let velocity = if newer.length() < older.length() { newer } else { older };
                let moved = Vector(last.pose.position()) + velocity * seconds;
                let from = Pose::new(moved.0, last.pose.rotation());
                self.start_blend(
                    now,
                    if target.is_beyond_teleport { pose } else { from },
                    pose,
                    velocity.length(),
                );
            }
            let motion =
                Vector(self.blend.drawn(now, pose).position()) - Vector(last.pose.position());
            velocities =
                if seconds > 0.0 { [motion * (1.0 / seconds), newer] } else { last.velocities };
        }
        self.last =
            Some(LastFrame { time: now, pose: self.blend.drawn(now, pose), velocities, target });
        self.is_drawn = true;
    }

    /// A gap that is wider than a correction's and a second's motion together is a teleport.
    fn start_blend(&mut self, now: Time, from: Pose, to: Pose, speed: f64) {
        let seconds = (BLEND_PER_LEAD * from.distance(&to) / speed).max(BLEND_SECONDS.0);
        let seconds = if seconds <= BLEND_SECONDS.1 { seconds } else { BLEND_SECONDS.0 };
        self.blend = Smoother::new(SmootherMode::Linear)
            .for_handover(speed)
            .time(Duration::from_secs_f64(seconds));
        self.blend.absorb(now, from, to);
    }

    pub fn drawn(&self, key: BodyKey) -> Option<Drawn> {
        let LastFrame { pose, target, .. } = self.last.filter(|_| self.is_drawn)?;
        Some(Drawn {
            key,
            actor: self.actor,
            pose,
            is_predicted: target.source != Source::Interpolation,
        })
    }
}

fn needs_blend(old: Target, new: Target) -> bool {
    let is_of_predictor = old.source == Source::Predictor || new.source == Source::Predictor;
    old.parent != new.parent || (old.source != new.source && !is_of_predictor)
}
