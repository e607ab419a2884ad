//! A step's event, as the server's game is given it.

use std::fmt;

use tickwire_replication::{Frame, NetId, Tick};

use crate::{
    server::controller::Controller,
    simulation::{MoveNumber, Simulation},
};

/// An event that a step reported on the server. Unlike a predicted one, it is never cancelled.
#[non_exhaustive]
pub struct MoveEvent<S: Simulation> {
    /// What happened.
    pub event: S::Event,
    /// The actor whose move it was.
    pub actor: NetId,
    /// Who controlled it.
    pub controller: Controller,
    /// The move's number.
    pub number: MoveNumber,
    /// The move's [tick](crate::Context::tick).
    pub tick: Tick,
    /// The state after the move.
    pub state: S::State,
    /// The frame that the client was drawing, for [`rewind_pose`](crate::rewind_pose). A move has
    /// one if the client's own step reported an event too.
    pub frame: Option<Frame>,
}

impl<S: Simulation<Event: fmt::Debug>> fmt::Debug for MoveEvent<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { event, actor, number, .. } = self;
        write!(f, "{event:?} in move {} of actor {actor}", number.0)
    }
}
