//! Predicted spawns, in both ways of predicting: their keys, and what becomes of each.

use std::collections::BTreeSet;

use tickwire_replication::{Actor, NetId, Wire};

use crate::{checksum::mix, client::events::EventStage, event_queue::EventQueue};

/// Names something that a step spawned, alike on the server and on a client that predicted it.
#[derive(Wire, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SpawnKey {
    #[wire(varint)]
    step: u64,
    cause: NetId,
    /// Tells apart the spawns of one cause in one step.
    #[wire(varint)]
    count: u64,
}

impl SpawnKey {
    /// The key of the spawn that follows `count` others of `parent` in a tick, or in a move.
    /// `step` is the number of that.
    pub fn new(parent: BodyKey, step: u64, count: u64) -> Self {
        match parent {
            BodyKey::Actor(cause) => Self { step, cause, count },
            // A client may not know the parent's id yet, so the parent's own key stands for it.
            BodyKey::Spawn(parent) => {
                let count = mix(mix(mix(parent.step) ^ parent.count) ^ count);
                Self { step, cause: parent.cause, count }
            }
        }
    }

    /// The actor whose step spawned it. For what a spawn has spawned in turn, that is the first one's.
    pub fn cause(self) -> NetId {
        self.cause
    }

    /// The tick of that step, or the number of that move.
    pub(crate) fn step(self) -> u64 {
        self.step
    }
}

/// Names something that is simulated or drawn, and stays the same when a predicted spawn gets its actor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum BodyKey {
    /// An actor that the game spawned, or whose spawn this client has not predicted.
    Actor(NetId),
    /// What a step spawned.
    Spawn(SpawnKey),
}

impl BodyKey {
    pub(crate) fn spawn(self) -> Option<SpawnKey> {
        if let Self::Spawn(key) = self { Some(key) } else { None }
    }

    /// The actor, or the one that caused the spawn.
    pub(crate) fn cause(self) -> NetId {
        match self {
            Self::Actor(actor) => actor,
            Self::Spawn(key) => key.cause,
        }
    }
}

impl From<NetId> for BodyKey {
    fn from(actor: NetId) -> Self {
        Self::Actor(actor)
    }
}

impl<T> From<Actor<T>> for BodyKey {
    fn from(actor: Actor<T>) -> Self {
        Self::Actor(actor.id())
    }
}

impl From<SpawnKey> for BodyKey {
    fn from(key: SpawnKey) -> Self {
        Self::Spawn(key)
    }
}

/// A change in the stage of a predicted spawn. Each is predicted once, and then either confirmed or
/// cancelled once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PredictedSpawn {
    /// Which spawn.
    pub key: SpawnKey,
    /// What has become of it.
    pub stage: EventStage,
    /// The server's actor for one that is confirmed.
    pub actor: Option<NetId>,
}

/// The spawns that a client has predicted, and of which it awaits the server's word.
pub(crate) struct SpawnTracker {
    pending: BTreeSet<SpawnKey>,
    pub reports: EventQueue<PredictedSpawn>,
}

impl SpawnTracker {
    pub fn new() -> Self {
        Self { pending: BTreeSet::new(), reports: EventQueue::new() }
    }

    pub fn is_pending(&self, key: SpawnKey) -> bool {
        self.pending.contains(&key)
    }

    /// Notes a spawn, unless it is pending already.
    pub fn predict(&mut self, key: SpawnKey) {
        if self.pending.insert(key) {
            self.reports.push(PredictedSpawn { key, stage: EventStage::Predicted, actor: None });
        }
    }

    /// Confirms a spawn as `actor`, if it is pending.
    pub fn confirm(&mut self, key: SpawnKey, actor: NetId) {
        if self.pending.remove(&key) {
            self.reports.push(PredictedSpawn {
                key,
                stage: EventStage::Confirmed,
                actor: Some(actor),
            });
        }
    }

    /// Cancels the pending spawns for which `has_failed` is true.
    pub fn cancel(&mut self, has_failed: impl Fn(SpawnKey) -> bool) {
        self.pending.retain(|&key| {
            let is_kept = !has_failed(key);
            if !is_kept {
                self.reports.push(PredictedSpawn {
                    key,
                    stage: EventStage::Cancelled,
                    actor: None,
                });
            }
            is_kept
        });
    }
}
