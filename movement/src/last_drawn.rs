//! Where actors were last drawn, so that a predictor and a proxy can take over from each other.
//!
//! A predictor draws its actor ahead of the server, and a proxy draws it behind. The game keeps the
//! two apart, so they leave their last poses in what they share: the client's section.

use std::{
    collections::HashMap,
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use tickwire_replication::{NetId, Time};

use crate::{pose::Pose, smoother::Smoother};

/// How long a last pose is used. It is also the longest time by which a prediction may lead a
/// proxy, and still be blended.
const LIFETIME: Duration = Duration::from_secs(1);

/// Where an actor was drawn in one frame.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LastDrawn {
    pub time: Time,
    pub pose: Pose,
    speed: f64,
}

impl LastDrawn {
    fn after(before: Option<&Self>, time: Time, pose: Pose) -> Self {
        let speed = before.map_or(0.0, |before| match time.since(before.time) {
            Duration::ZERO => before.speed,
            passed => before.pose.distance(&pose) / passed.as_secs_f64(),
        });
        Self { time, pose, speed }
    }

    pub fn is_fresh(&self, now: Time) -> bool {
        now.since(self.time) <= LIFETIME
    }

    /// A smoother that blends from this pose to an actor which is now at `pose`.
    pub fn blend_to(&self, pose: Pose, settings: &Smoother) -> Smoother {
        let mut smoother = settings.for_handover(self.speed * LIFETIME.as_secs_f64());
        smoother.absorb(self.time, self.pose, pose);
        smoother
    }
}

/// The last poses in one client's section.
#[derive(Default)]
pub(crate) struct DrawnPoses {
    /// The actor that this section's predictor draws now.
    pub predicted: Option<NetId>,
    by_predictor: HashMap<NetId, LastDrawn>,
    /// Where proxies drew actors. It is behind a lock because a proxy has only a shared reference
    /// to its client.
    by_proxy: Mutex<HashMap<NetId, LastDrawn>>,
}

impl DrawnPoses {
    /// Notes what the predictor draws in this frame.
    pub fn note_predictor(&mut self, now: Time, drawn: Option<(NetId, Pose)>) {
        self.predicted = drawn.map(|(actor, _)| actor);
        if let Some((actor, pose)) = drawn {
            note(&mut self.by_predictor, actor, now, pose);
        }
    }

    pub fn note_proxy(&self, actor: NetId, now: Time, pose: Pose) {
        note(&mut self.proxies(), actor, now, pose);
    }

    pub fn by_predictor(&self, actor: NetId) -> Option<LastDrawn> {
        self.by_predictor.get(&actor).copied()
    }

    pub fn by_proxy(&self, actor: NetId) -> Option<LastDrawn> {
        self.proxies().get(&actor).copied()
    }

    fn proxies(&self) -> MutexGuard<'_, HashMap<NetId, LastDrawn>> {
        self.by_proxy.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn note(poses: &mut HashMap<NetId, LastDrawn>, actor: NetId, now: Time, pose: Pose) {
    let drawn = LastDrawn::after(poses.get(&actor), now, pose);
    // Stale poses are dropped whenever the map would otherwise have to grow.
    if poses.insert(actor, drawn).is_none() && poses.len() == poses.capacity() {
        poses.retain(|_, last| last.is_fresh(now));
    }
}
