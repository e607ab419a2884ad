//! Lag compensation.

use super::Server;
use crate::{
    base::{Actor, ClientId, Error, LevelId, Moment},
    schema::State,
    timeline::{Frame, Sample, Timeline},
};

/// Lag compensation.
impl Server {
    /// An object as `client` drew it in `frame`: from the states that this client was sent, with
    /// the fields that it may see. An object that it writes itself is given as it is now.
    ///
    /// The frame comes from the client, and may be any. One outside the
    /// [window](crate::ServerConfig::rewind_window), or in the future, is refused.
    ///
    /// ```
    /// # use tickwire_replication::*;
    /// # #[derive(Replicate, Clone)] struct Target { x: f32 }
    /// #[derive(Wire)]
    /// struct Shot {
    ///     x: f32,
    ///     frame: Frame,
    /// }
    ///
    /// fn hits(server: &Server, shooter: ClientId, shot: &Shot, target: Actor<Target>) -> bool {
    ///     server.rewind(shooter, target, shot.frame).is_ok_and(|seen| (seen.x - shot.x).abs() < 0.5)
    /// }
    /// ```
    pub fn rewind<T: State>(
        &self,
        client: ClientId,
        object: impl Into<Actor<T>>,
        frame: impl Into<Frame>,
    ) -> Result<T, Error> {
        self.rewind_details(client, object, frame).map(|sample| sample.value)
    }

    /// [`rewind`](Self::rewind), with the states that the value is made from.
    pub fn rewind_details<T: State>(
        &self,
        client: ClientId,
        object: impl Into<Actor<T>>,
        frame: impl Into<Frame>,
    ) -> Result<Sample<T>, Error> {
        let (id, frame, world) = (object.into().id(), frame.into(), &self.world);
        let sender = &self.connection(client)?.sender;
        let index = world.index_of(id)?;
        let moment = frame.moment();
        let (oldest, newest) = (world.oldest_rewound(), world.tick);
        if world.rewind_ticks == 0 || !(Moment::from(oldest)..=newest.into()).contains(&moment) {
            return Err(Error::OutsideWindow { claimed: moment.tick(), oldest, newest });
        }
        if world.writer(index) == Some(client) {
            return Ok(Sample::exact(world.get::<T>(id)?.clone(), moment));
        }
        if !T::reads(&world.protocol, world[index].kind) {
            return Err(world.protocol.wrong_type::<T>(id, world[index].kind));
        }

        let interest = self.clients.interest(client);
        let has_level = |level| interest.is_some_and(|interest| interest.has_loaded(world, level));
        let from_level = LevelId::of(id).is_some_and(has_level).then(|| world.level_states(id));
        let states = sender.states_sent(world, index, from_level.flatten());
        let states = &states.ok_or(Error::NotRelevant(id, client))?;
        // The newest tick that the client claims to have received is kept within the window too.
        // With an older one, it could pass off an extrapolation from long ago as what it drew.
        let (received, arrivals) = match frame.arrivals(world.protocol.tick_rate()) {
            Some((received, _)) if received < oldest => (oldest, Default::default()),
            known => known.unwrap_or((newest, Default::default())),
        };
        let timeline =
            Timeline::new(&world.protocol, world[index].kind, states, Some(&sender.complete_ticks));
        let timeline = timeline.as_of(received).ok_or(Error::NotRelevant(id, client))?;
        timeline
            .raise_sample(&timeline.draw(moment, &arrivals))
            .map_err(|error| Error::Unreadable(id, error))
    }
}
