//! Puts the predicted actor into its client's recording, since the server does not send it there.

use tickwire_replication::{Client, Replicate};

use crate::{
    client::{history::MoveHistory, predictor::Predictor},
    error::MoveError,
    placement::{Base, Placement},
    posture::Posture,
    simulation::Simulation,
    stepper::Snapshot,
    vector::Vector,
};

impl<S: Simulation> Predictor<S> {
    /// Has `write` copy the predicted state into the replicated `T` that the actor is or has, for
    /// this client's recording alone. It does nothing unless the client is being recorded.
    ///
    /// Call it after each [`update`](Self::update) for a type of your own. A [`Placement`] and a
    /// [`Posture`] are recorded without it.
    pub fn record<T: Replicate>(
        &self,
        client: &mut Client,
        write: impl FnOnce(&S::State, &mut T),
    ) -> Result<(), MoveError> {
        let Some(MoveHistory { present, .. }) = &self.history else { return Ok(()) };
        let actor = &present.actor;
        let object = client.downcast::<T>(*actor).or_else(|| client.subobject(*actor).ok());
        if let Some(object) = object.filter(|&object| client.contains(object)) {
            let write = |value: &mut T| write(&present.state, value);
            client.record_prediction(object, self.now, self.has_teleported, write)?;
        }
        Ok(())
    }

    pub(super) fn record_replicated(&self, client: &mut Client) -> Result<(), MoveError> {
        let Some((placement, posture)) = self.replicated else { return Ok(()) };
        self.record(client, |_, value| *value = placement)?;
        self.record(client, |_, value| *value = posture)
    }

    /// What other players would be sent of the actor, at the point of its last move that is drawn.
    pub(super) fn replicated_as_drawn(&self, world: &S::World<'_>) -> Option<(Placement, Posture)> {
        let (history, stepper) = (self.history.as_ref()?, &self.context.stepper);
        let replicated =
            |it: &Snapshot<_>| stepper.simulation.replicated(&it.state, world, it.tick);
        let ((before, _), (after, posture)) =
            (replicated(&history.previous)?, replicated(&history.present)?);
        let (from, to) = (before.local()?, after.local()?);
        let placement = match after.base() {
            Base::World if before.base() != Base::World => after.moved_to(self.drawn(self.now)?),
            Base::World => {
                let motion = Vector(to.position()) - Vector(from.position());
                let velocity = motion * (1.0 / stepper.duration.as_secs_f64());
                after.moved_to(self.drawn(self.now)?).moving(velocity.0)
            }
            base if before.base() == base => {
                after.moved_to(from.blend(&to, self.interpolator.fraction(self.now)))
            }
            _ => after,
        };
        Some((placement, posture))
    }
}
