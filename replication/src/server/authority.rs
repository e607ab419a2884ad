//! Objects that clients write.

use tickwire_codec::NetId;

use super::Server;
use crate::{
    base::{Actor, ClientId, Error, Moment},
    schema::State,
    timeline::{RawSample, Sample, Timeline},
    world::{Authority, Claim, Verdict},
};

/// Objects that clients write.
impl Server {
    /// Says who writes an actor, or a subobject; the actor's other subobjects are not affected.
    /// Authority then goes along with [ownership](crate::ActorConfig::owner).
    ///
    /// A change that the server makes to the object overrules its writer, so keep what the server
    /// often changes in another subobject.
    ///
    /// ```
    /// # use tickwire_replication::*;
    /// # fn pass(server: &mut Server, ball: NetId, player: ClientId) -> Result<(), Error> {
    /// server.set_authority(ball, Authority::TrustedOwner)?;
    /// server.configure(ball, |ball| ball.owner(player))
    /// # }
    /// ```
    pub fn set_authority(
        &mut self,
        object: impl Into<NetId>,
        authority: Authority,
    ) -> Result<(), Error> {
        self.world.set_authority(object.into(), authority)
    }

    /// The client that writes an object now, if one does.
    pub fn writer_of(&self, object: impl Into<NetId>) -> Result<Option<ClientId>, Error> {
        Ok(self.world.writer(self.world.index_of(object.into())?))
    }

    /// Has `validator` decide on each state that a client sends of a `T`, in place of the type's
    /// last validator. A state with a NaN or an infinity is refused before it gets there, unless
    /// the field is marked `non_finite`.
    ///
    /// ```
    /// # use tickwire_replication::*;
    /// # #[derive(Replicate, Clone)] struct Kart { x: f32 }
    /// # fn guard(server: &mut Server) {
    /// server.set_validator(|claim: &Claim<Kart>| {
    ///     let reach = 30.0 * 1.34 * claim.elapsed.as_secs_f32();
    ///     if (claim.proposed.x - claim.current.x).abs() <= reach { Verdict::Accept } else { Verdict::Refuse }
    /// });
    /// # }
    /// ```
    pub fn set_validator<T: State>(
        &mut self,
        validator: impl FnMut(&Claim<'_, T>) -> Verdict<T> + Send + Sync + 'static,
    ) {
        self.world.set_validator(validator);
    }

    /// An object that a client writes, or ever did, at a moment of about the last second: what a
    /// listen server draws. Its states are timed so that a moment one tick before
    /// [`next_tick`](Self::next_tick) can be interpolated. Any other object is given as it is now.
    pub fn sample_at<T: State>(
        &self,
        object: impl Into<Actor<T>>,
        moment: impl Into<Moment>,
    ) -> Result<T, Error> {
        self.sample_details(object, moment).map(|sample| sample.value)
    }

    /// [`sample_at`](Self::sample_at), with the states that the value is made from.
    pub fn sample_details<T: State>(
        &self,
        object: impl Into<Actor<T>>,
        moment: impl Into<Moment>,
    ) -> Result<Sample<T>, Error> {
        let moment = moment.into();
        self.read_timeline(object.into(), moment, |timeline| Some(timeline.sample(moment)))
    }

    /// [`sample_at`](Self::sample_at), from the states up to that moment alone.
    pub fn estimate<T: State>(
        &self,
        object: impl Into<Actor<T>>,
        moment: impl Into<Moment>,
    ) -> Result<T, Error> {
        let moment = moment.into();
        self.read_timeline(object.into(), moment, |timeline| timeline.estimate(moment))
            .map(|sample| sample.value)
    }

    /// Reads a delegated object's timeline with `read`. Any other object is given as it is now.
    fn read_timeline<T: State>(
        &self,
        object: Actor<T>,
        moment: Moment,
        read: impl FnOnce(&Timeline) -> Option<RawSample>,
    ) -> Result<Sample<T>, Error> {
        let (id, value) = (object.id(), self.get(object)?);
        let Some(timeline) = self.world.timeline(self.world.index_of(id)?) else {
            return Ok(Sample::exact(value.clone(), moment));
        };
        let reading = read(&timeline).ok_or(Error::UnknownActor(id))?;
        timeline.raise_sample(&reading).map_err(|error| Error::Unreadable(id, error))
    }
}
