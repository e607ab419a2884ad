//! The ways to read an object's values, and the clocks that go with them.

use std::time::Duration;

use tickwire_codec::{NetId, lanes::RaiseError};

use super::{
    end::Client,
    replica::{Replica, ValueSource},
};
use crate::{
    base::{Actor, Error, Moment, Tick, Time},
    schema::{State, Values, raise},
    timeline::{Frame, Motion, RawSample, Sample, Timeline},
};

/// Values. Wherever one is read, a subobject does as well as an actor.
impl Client {
    /// An actor's newest state, exactly as the server quantised it. For one that this client writes,
    /// the value last [set](Self::set).
    pub fn get<T: State>(&self, actor: impl Into<Actor<T>>) -> Result<T, Error> {
        let id = actor.into().id();
        let replica = self.replicas.get(id)?;
        let timeline = self.timeline_of::<T>(id, replica)?;
        if replica.source() == ValueSource::Own {
            return self.raise_own(id, &timeline, |_| ());
        }
        readable(id, timeline.raise(&timeline.newest()))
    }

    /// The newest state that was sent up to `tick`, within the [history](crate::ClientConfig::history).
    /// At an event's tick this is the state that the event is about.
    pub fn get_at<T: State>(&self, actor: impl Into<Actor<T>>, tick: Tick) -> Result<T, Error> {
        let id = actor.into().id();
        let (_, timeline) = self.find::<T>(id, Moment::default())?;
        let timeline = timeline.as_of(tick).ok_or(Error::UnknownActor(id))?;
        readable(id, timeline.raise(&timeline.newest()))
    }

    /// The state that was sent in `tick` itself, if that has arrived and is within the
    /// [history](crate::ClientConfig::history). A [predicted](crate::Server::set_predicted) actor has one
    /// for every tick that sends.
    pub fn get_exactly_at<T: State>(&self, actor: impl Into<Actor<T>>, tick: Tick) -> Option<T> {
        let id = actor.into().id();
        let states = &self.replicas.get_at(id, Moment::default()).ok()?.states;
        let index = states.count_up_to(tick).checked_sub(1)?;
        (states.timestamp(index).tick == tick).then(|| self.get_at(id, tick).ok())?
    }

    /// Whether the server [teleported](crate::Server::teleport) an object, or a subobject directly below it,
    /// in a state that it sent after the tick `after`, up to `until`.
    pub fn has_teleported(&self, object: impl Into<NetId>, after: Tick, until: Tick) -> bool {
        let find = |id| self.replicas.get_at(id, Moment::default()).ok();
        let Some(object) = find(object.into()) else { return false };
        let subobjects = object.children.iter().filter_map(|&id| find(id));
        subobjects.chain([object]).any(|Replica { states, .. }| {
            (states.count_up_to(after)..states.count_up_to(until))
                .any(|index| states.timestamp(index).is_teleport)
        })
    }

    /// The state that an actor had before the one of `tick`: the old values, for a
    /// [`Changed`](crate::ClientEvent::Changed) event within the [history](crate::ClientConfig::history).
    pub fn before<T: State>(&self, actor: impl Into<Actor<T>>, tick: Tick) -> Result<T, Error> {
        self.get_at(actor, Tick::new(tick.get().saturating_sub(1)))
    }

    /// The objects of one type that there are to [sample](Self::sample) at `now`, in no particular
    /// order: those that have spawned by render time, and have not ended.
    pub fn drawn<T: State>(&self, now: Time) -> impl Iterator<Item = Actor<T>> {
        let moment = self.render_time(now).unwrap_or_default();
        // An object that this client writes is drawn in the present, and so from its spawn on.
        (self.replicas.all())
            .filter(move |(_, replica)| replica.start <= moment || replica.authority.is_some())
            .filter(move |(_, replica)| replica.end.is_none_or(|end| moment < end))
            .filter(|(_, replica)| T::reads(&self.protocol, replica.kind))
            .map(|(id, _)| id.into())
    }

    /// The object of each [`Changed`](crate::ClientEvent::Changed) event that has not been taken. For a game
    /// that takes only [due](Self::poll_due_event) events, these are the objects that are about to be drawn
    /// moving. It need sample no others, beside those that have not yet come to [rest](Self::motion).
    pub fn upcoming_changes(&self) -> impl Iterator<Item = NetId> {
        self.replicas.events.changed_objects()
    }

    /// An actor as it should be drawn at `now`: at [render time](Self::render_time), and with no jump
    /// where a late state or a handover would make one. One that was despawned can be sampled until
    /// render time has passed its end.
    pub fn sample<T: State>(&self, actor: impl Into<Actor<T>>, now: Time) -> Result<T, Error> {
        let (id, moment) = (actor.into().id(), self.render_time(now).unwrap_or_default());
        let (replica, timeline) = self.find::<T>(id, moment)?;
        if replica.source() == ValueSource::Own {
            return self
                .raise_own(id, &timeline, |values| fade(replica, &timeline, values, moment));
        }
        readable(id, timeline.raise(&self.draw(replica, &timeline, moment)))
    }

    /// The same, with how it is known and the states that it is made from.
    pub fn sample_details<T: State>(
        &self,
        actor: impl Into<Actor<T>>,
        now: Time,
    ) -> Result<Sample<T>, Error> {
        let (id, moment) = (actor.into().id(), self.render_time(now).unwrap_or_default());
        let (replica, timeline) = self.find::<T>(id, moment)?;
        if replica.source() == ValueSource::Own {
            return Ok(Sample::exact(self.sample(id, now)?, moment));
        }
        readable(id, timeline.raise_sample(&self.draw(replica, &timeline, moment)))
    }

    /// How the value that is drawn at `now` is known, for less work than the whole sample.
    pub fn motion(&self, actor: impl Into<NetId>, now: Time) -> Result<Motion, Error> {
        let moment = self.render_time(now).unwrap_or_default();
        let replica = self.replicas.get_at(actor.into(), moment)?;
        Ok(if replica.source() == ValueSource::Timeline {
            self.replicas.timeline(replica).motion(moment)
        } else {
            Motion::Resting
        })
    }

    /// An actor at any moment within the [history](crate::ClientConfig::history), by all the states
    /// received: between those around it, or on from the newest.
    pub fn sample_at<T: State>(
        &self,
        actor: impl Into<Actor<T>>,
        moment: impl Into<Moment>,
    ) -> Result<T, Error> {
        let (id, moment) = (actor.into().id(), moment.into());
        let (_, timeline) = self.find::<T>(id, moment)?;
        readable(id, timeline.raise(&timeline.sample(moment)))
    }

    /// An actor at `moment`, from its states up to then alone: what the client would have shown
    /// had it not waited for newer ones.
    pub fn estimate<T: State>(
        &self,
        actor: impl Into<Actor<T>>,
        moment: impl Into<Moment>,
    ) -> Result<T, Error> {
        let (id, moment) = (actor.into().id(), moment.into());
        let (_, timeline) = self.find::<T>(id, moment)?;
        readable(id, timeline.raise(&timeline.estimate(moment).ok_or(Error::UnknownActor(id))?))
    }

    /// The values that a live object is drawn with at `moment`.
    pub(super) fn drawn_values(&self, id: NetId, moment: Moment) -> Option<Values> {
        let replica = self.replicas.get(id).ok()?;
        let timeline = self.replicas.timeline(replica);
        if replica.source() != ValueSource::Own {
            return Some(self.draw(replica, &timeline, moment).values);
        }
        let (mut values, _) = self.uplink.value(id).ok()?;
        fade(replica, &timeline, &mut values, moment);
        Some(values)
    }

    fn draw(&self, replica: &Replica, timeline: &Timeline, moment: Moment) -> RawSample {
        let mut reading = match replica.source() {
            ValueSource::Timeline => timeline.draw(moment, &self.replicas.arrivals),
            ValueSource::Newest | ValueSource::Own => timeline.newest(),
        };
        fade(replica, timeline, &mut reading.values, moment);
        reading
    }

    /// The value that the game has set, after `adjust`.
    fn raise_own<T: State>(
        &self,
        id: NetId,
        timeline: &Timeline,
        adjust: impl FnOnce(&mut Values),
    ) -> Result<T, Error> {
        let (mut values, parts) = self.uplink.value(id)?;
        adjust(&mut values);
        readable(id, raise(timeline.schema, (&values, &parts), self.uplink.unmapped_value(id)))
    }

    /// The replica and its timeline, if it is a `T` and had not ended by `moment`.
    fn find<T: State>(&self, id: NetId, moment: Moment) -> Result<(&Replica, Timeline<'_>), Error> {
        let replica = self.replicas.get_at(id, moment)?;
        Ok((replica, self.timeline_of::<T>(id, replica)?))
    }

    fn timeline_of<'a, T: State>(
        &'a self,
        id: NetId,
        replica: &'a Replica,
    ) -> Result<Timeline<'a>, Error> {
        if !T::reads(&self.protocol, replica.kind) {
            return Err(self.protocol.wrong_type::<T>(id, replica.kind));
        }
        Ok(self.replicas.timeline(replica))
    }
}

/// Applies what is left of the blend after a change of the value's source.
fn fade(replica: &Replica, timeline: &Timeline, values: &mut Values, moment: Moment) {
    if let Some(fade) = replica.authority.as_ref().and_then(|own| own.fade.as_ref()) {
        fade.apply(timeline.schema, values, moment);
    }
}

fn readable<T>(id: NetId, raised: Result<T, RaiseError>) -> Result<T, Error> {
    raised.map_err(|error| Error::Unreadable(id, error))
}

/// Time.
impl Client {
    /// The tick that the server is thought to be at, once it has been heard from.
    pub fn server_tick(&self, now: Time) -> Option<Tick> {
        self.playout
            .arriving(now + self.link.round_trip().unwrap_or_default() / 2)
            .or(self.replicas.playhead)
            .map(Moment::tick)
    }

    /// The moment to draw at `now`: the [back time](crate::ClientConfig::back_time) behind what is
    /// arriving. It never runs backward, and at most a tenth fast or slow unless a
    /// [clock jumps](crate::ClientEvent::ClockJumped).
    pub fn render_time(&self, now: Time) -> Option<Moment> {
        self.replicas.playhead.or_else(|| self.playout.render_time(now))
    }

    /// How far render time is behind what is arriving at `now`.
    pub fn back_time(&self, now: Time) -> Option<Duration> {
        let ticks = self.playout.arriving(now)?.ticks_since(self.render_time(now)?);
        Duration::try_from_secs_f64(ticks.max(0.0) / self.protocol.tick_rate()).ok()
    }

    /// What the server needs to [rewind](crate::Server::rewind) to the picture drawn at `now`.
    pub fn frame(&self, now: Time) -> Option<Frame> {
        self.render_time(now).map(|moment| self.replicas.arrivals.frame(moment))
    }

    /// The newest tick at which the client is known to have held all that the server had for it. An
    /// actor with no update since before then was unchanged; after it, an update may be on its way.
    pub fn complete_tick(&self) -> Option<Tick> {
        self.replicas.complete_ticks.latest(Tick::new(u64::MAX))
    }
}
