//! What a client keeps from one drawn frame to the next.

use std::collections::BTreeMap;

use tickwire_replication::{Moment, NetId, Time};

use crate::{predictions::Prediction, smoother::Smoother, spawn::BodyKey};

#[derive(Default)]
pub(super) struct Picture {
    /// The moment that was drawn last.
    pub moment: Option<Moment>,
    pub bodies: Vec<Prediction>,
    /// The bodies that the server has despawned while they were predicted, with when the client heard.
    pub despawned: Vec<(NetId, BodyKey, Time)>,
    pub smoothers: BTreeMap<BodyKey, Smoother>,
}
