//! Where a seat's input comes from in each tick.

use tickwire_replication::{ClientId, Frame, Tick};

use super::inputs::InputQueue;
use crate::{
    rollback::{simulation::SharedSimulation, stepper::BodyStepper},
    wire::input::PackedInput,
};

/// Whoever has a seat: a client, or the server's game.
pub(super) struct Occupant<I> {
    pub client: Option<ClientId>,
    /// The input of the last step, or the one that the game has set for the next.
    pub input: (PackedInput, I),
    /// Whether the game has set the input since the last step.
    pub is_set: bool,
    /// What the client drew when it made the input.
    pub frame: Option<Frame>,
}

impl<I: Clone> Occupant<I> {
    /// Takes the input of `tick`. A client that is not connected has no `inputs`, and lets go.
    pub fn advance<S: SharedSimulation<Input = I>>(
        &mut self,
        inputs: Option<&mut InputQueue<S>>,
        tick: Tick,
        stepper: &BodyStepper<S>,
    ) {
        match (inputs, self.client) {
            (Some(inputs), _) => (self.input, self.frame) = inputs.take(tick, stepper),
            (None, None) if std::mem::take(&mut self.is_set) => {}
            (None, None) => self.input = stepper.prepare_guess(&self.input.1, 0),
            (None, Some(_)) => self.input = stepper.prepare_guess(&self.input.1, u64::MAX),
        }
    }
}
