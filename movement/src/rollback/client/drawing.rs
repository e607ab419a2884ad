//! Where a client draws its predicted bodies, with what replays have moved smoothed.

use std::time::Duration;

use tickwire_replication::{Client, Moment, NetId};

use super::{RollbackClient, clock::tick_reached, history::History};
use crate::{
    pose::Pose,
    poses::Drawn,
    predictions::{Prediction, Source},
    rollback::simulation::{Body, SharedSimulation},
    spawn::BodyKey,
};

/// A despawned body is kept from being interpolated for this long beyond the back time.
const DESPAWN_WAIT: Duration = Duration::from_secs(1);

/// Where each body was drawn before a replay, what it was attached to, and whether it had teleported.
pub(super) type DrawnBefore = Vec<(BodyKey, Option<(Pose, Option<NetId>)>, bool)>;

impl<S: SharedSimulation> RollbackClient<S> {
    /// The state of something that [`Poses`](crate::Poses) draws, at the moment at which it is drawn: for
    /// its kind, its turret or its health. Only the pose has its corrections smoothed.
    pub fn sample(&self, client: &Client, drawn: &Drawn) -> Option<S::State> {
        let predicted = || {
            let (history, moment) = self.history.as_ref().zip(self.picture.moment)?;
            let is_it = |body: &&Body<S>| {
                body.key == drawn.key || body.actor.is_some_and(|it| drawn.actor == Some(it))
            };
            let body = history.at(tick_reached(moment)).iter().find(is_it)?;
            let start = history.body(body.key, moment.tick()).filter(|_| !body.has_teleported);
            let between = start.and_then(|it| {
                self.stepper.rounder.between(
                    [&it.state, &body.state],
                    self.stepper.duration,
                    moment.fraction(),
                )
            });
            between.or_else(|| Some(body.state.clone()))
        };
        predicted().or_else(|| client.sample(drawn.actor?, self.now).ok())
    }

    /// Notes the picture of a history that is about to be replayed.
    pub(super) fn drawn_before(&self, history: &History<S>, world: &S::World<'_>) -> DrawnBefore {
        let teleports = history.teleports();
        let keys = history.at(history.present).iter().map(|body| body.key);
        keys.map(|key| (key, self.unsmoothed(history, key, world), teleports.contains_key(&key)))
            .collect()
    }

    /// Has each body go on from where it was drawn `before` the replay.
    pub(super) fn smooth_replay(
        &mut self,
        before: DrawnBefore,
        history: &History<S>,
        world: &S::World<'_>,
    ) {
        let teleports = history.teleports();
        for (key, before, had_teleported) in before {
            let after = self.unsmoothed(history, key, world);
            let smoother =
                self.picture.smoothers.entry(key).or_insert(self.stepper.settings.smoother);
            match before.zip(after) {
                Some((before, after))
                    if before.1 == after.1 && !had_teleported && !teleports.contains_key(&key) =>
                {
                    smoother.absorb(self.now, before.0, after.0);
                }
                _ => smoother.snap(),
            }
        }
    }

    /// Stops smoothing the bodies that the newest tick has teleported.
    pub(super) fn snap_teleported(&mut self, history: &History<S>) {
        for body in history.at(history.present).iter().filter(|body| body.has_teleported) {
            self.picture.smoothers.remove(&body.key);
        }
    }

    /// Lists what there is to draw in this frame.
    pub(super) fn draw(&mut self, history: Option<&History<S>>, world: &S::World<'_>) {
        let mut bodies = std::mem::take(&mut self.picture.bodies);
        bodies.clear();
        self.picture.moment = history.map(|history| {
            self.clock.prediction.clamp(history.known.tick.into(), history.present.into())
        });
        self.picture
            .smoothers
            .retain(|&key, _| history.is_some_and(|it| it.body(key, it.present).is_some()));
        let members =
            self.reports.newest.as_ref().into_iter().flat_map(|(_, members)| members.iter());
        let mut gone: Vec<_> =
            self.picture.despawned.iter().map(|&(actor, key, _)| (actor, key)).collect();

        if let Some(history) = history {
            let teleports = history.teleports();
            for body in history.at(history.present) {
                let actor = body
                    .actor
                    .or_else(|| Some(*members.clone().find(|(_, key)| **key == body.key)?.0));
                let pending = body.key.spawn().filter(|&key| self.spawns.is_pending(key));
                let Some((pose, parent)) = self.unsmoothed(history, body.key, world) else {
                    continue;
                };
                let smoother = self.picture.smoothers.get(&body.key);
                bodies.extend((actor.is_some() || pending.is_some()).then(|| Prediction {
                    actor,
                    pose: Some(smoother.map_or(pose, |smoother| smoother.drawn(self.now, pose))),
                    parent,
                    is_overdue:
                        pending.is_some_and(|key| key.step() <= self.render_time.tick().get()),
                    teleported: teleports.get(&body.key).copied(),
                    ..Prediction::new(body.key, Source::Rollback)
                }));
            }
            // A body that the history has had, and has no more, is gone in the prediction.
            let was_predicted = |key: BodyKey| {
                history.body(key, history.known.tick).is_some()
                    || key.spawn().is_some_and(|key| key.step() > history.known.tick.get())
            };
            gone.extend(
                members.map(|(&actor, &key)| (actor, key)).filter(|&(_, key)| was_predicted(key)),
            );
            gone.retain(|&(_, key)| history.body(key, history.present).is_none());
        }
        let absent = |(actor, key)| Prediction {
            actor: Some(actor),
            ..Prediction::new(key, Source::Rollback)
        };
        bodies.extend(gone.into_iter().map(absent));
        self.picture.bodies = bodies;
        self.picture
            .despawned
            .retain(|&(.., time)| self.now.since(time) <= self.back_time + DESPAWN_WAIT);
    }

    /// A body's pose at the moment that was drawn last, and the actor that it is relative to.
    fn unsmoothed(
        &self,
        history: &History<S>,
        key: BodyKey,
        world: &S::World<'_>,
    ) -> Option<(Pose, Option<NetId>)> {
        // A long frame may have had more ticks confirmed than were drawn.
        let moment = self.picture.moment?.max(Moment::from(history.present).offset(-1.0));
        history.pose_at(key, moment, &self.stepper.simulation, world)
    }
}
