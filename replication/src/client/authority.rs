//! The objects that this client writes.

use std::time::Duration;

use tickwire_codec::NetId;

use super::{end::Client, event::ClientEvent};
use crate::{
    base::{Actor, Error, Moment},
    schema::State,
    timeline::{Fade, Timestamp},
    world::Grant,
};

/// Where an object's value comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Source {
    /// The states received, as for any other.
    #[default]
    Timeline,
    /// The newest of those, which the game has yet to go on from.
    Newest,
    /// What the game has set.
    Own,
}

#[derive(Debug, Default)]
pub(super) struct Authorship {
    pub source: Source,
    /// What is left to see of the last change of source.
    pub fade: Option<Fade>,
    /// How long that takes in all.
    blend: Duration,
    grant: Grant,
    /// The corrections that the game has not heard of.
    unheard: u32,
}

/// The objects that this client writes.
impl Client {
    /// Whether this client writes an actor or a subobject, as far as it has heard.
    pub fn has_authority(&self, object: impl Into<NetId>) -> bool {
        self.grant(object.into()).is_ok()
    }

    /// Sets the value of an object that this client writes, as of the next [`update`](Self::update).
    /// Call it in every frame, or in every step of the game: one value in each tick is sent, with its time.
    ///
    /// After a [correction](crate::ClientEvent::Corrected), values are ignored until the game has taken
    /// that event.
    ///
    /// A value that does not fit its attributes is refused, as is a NaN or an infinity in a field that
    /// is not marked `non_finite`.
    ///
    /// The server takes only the fields that it sends this client. A string or a list may have up to
    /// [`MAX_INLINE_VALUE`](crate::limits::MAX_INLINE_VALUE) bytes.
    pub fn set<T: State>(&mut self, object: impl Into<Actor<T>>, value: &T) -> Result<(), Error> {
        let id = object.into().id();
        let (own, kind) = (self.grant(id)?, self.replicas.get(id, None)?.kind);
        let (grant, time) = (own.grant, own.blend);
        if own.unheard > 0 {
            return Ok(());
        }
        self.uplink.set(id, kind, value, grant)?;
        self.replicas.recording.note_own(id, false);
        self.switch(id, Source::Own, time);
        Ok(())
    }

    /// Says that the value set in this frame is reached by a jump, which no client then blends.
    pub fn teleport(&mut self, object: impl Into<NetId>) -> Result<(), Error> {
        let id = object.into();
        if self.grant(id)?.unheard == 0 {
            self.uplink.teleport(id);
            self.replicas.recording.note_own(id, true);
            self.authorship(id).into_iter().for_each(|own| own.fade = None);
        }
        Ok(())
    }

    /// Acts on the rights to write that packets have brought or taken away.
    pub(super) fn follow_grants(&mut self) {
        for (id, grant, timestamp) in std::mem::take(&mut self.replicas.grants) {
            if grant.epoch == 0 {
                self.uplink.withdraw(id);
            }
            self.follow_grant(id, grant, timestamp);
        }
    }

    fn follow_grant(&mut self, id: NetId, grant: Grant, timestamp: Timestamp) {
        let Some(replica) = self
            .replicas
            .get_mut(id)
            .filter(|replica| grant.epoch != 0 || replica.authorship.is_some())
        else {
            return;
        };
        let (smoothing, tick) = (*self.protocol.smoothing_at(replica.kind), timestamp.tick);
        let own = replica.authorship.get_or_insert_default();
        let fade = |time| if timestamp.is_teleport { Duration::ZERO } else { time };
        let event = match (std::mem::replace(&mut own.grant, grant).epoch, grant.epoch) {
            (old, new) if old == new => return,
            (0, _) => {
                self.switch(id, Source::Newest, smoothing.handover);
                ClientEvent::AuthorityGained {
                    id,
                    behind: self.behind(id, timestamp.moment()),
                    tick,
                }
            }
            (_, 0) => {
                self.switch(id, Source::Timeline, fade(smoothing.handover));
                ClientEvent::AuthorityLost { id, tick }
            }
            _ => {
                own.unheard += 1;
                self.switch(id, Source::Newest, fade(smoothing.blend_back));
                ClientEvent::Corrected { id, tick }
            }
        };
        self.replicas.hurry(id);
        self.replicas.events.push_urgent(event);
    }

    /// The game has taken this event.
    pub(super) fn note_heard(&mut self, event: &ClientEvent) {
        if let &ClientEvent::Corrected { id, .. } = event {
            self.authorship(id)
                .into_iter()
                .for_each(|own| own.unheard = own.unheard.saturating_sub(1));
        }
    }

    /// From a state's `date` to about the one that the server will give to a value set now.
    fn behind(&self, id: NetId, date: Moment) -> Duration {
        let is_moving = self
            .replicas
            .get(id, None)
            .is_ok_and(|replica| self.replicas.timeline(replica).is_moving());
        let arriving = self.playout.arriving(self.now + self.link.round_trip().unwrap_or_default());
        let seconds = arriving
            .filter(|_| is_moving)
            .map_or(0.0, |arriving| (arriving.ticks_since(date) + 0.5) / self.protocol.tick_rate());
        Duration::from_secs_f64(seconds.clamp(0.0, 1.0))
    }

    /// Takes the object's value from another source, and has the picture follow within `time`. An object
    /// that render time has not reached has no picture yet.
    fn switch(&mut self, id: NetId, source: Source, time: Duration) {
        if self.authorship(id).is_some_and(|own| own.source == Source::Own && source == Source::Own)
        {
            return;
        }
        let (start, ticks) = (
            self.render_time(self.now).unwrap_or_default(),
            time.as_secs_f64() * self.protocol.tick_rate(),
        );
        let from = self
            .drawn_values(id, start)
            .filter(|_| self.replicas.get(id, None).is_ok_and(|replica| replica.start <= start));
        self.authorship(id).into_iter().for_each(|own| (own.source, own.fade) = (source, None));
        let fade = from.zip(self.drawn_values(id, start)).map(|(from, to)| Fade {
            start,
            ticks,
            from,
            to,
        });
        if let Some(own) = self.authorship(id) {
            (own.fade, own.blend) = (fade, time);
        }
    }

    fn grant(&self, id: NetId) -> Result<&Authorship, Error> {
        let own = self.replicas.get(id, None)?.authorship.as_deref();
        own.filter(|own| own.grant.epoch != 0).ok_or(Error::NoAuthority(id))
    }

    fn authorship(&mut self, id: NetId) -> Option<&mut Authorship> {
        self.replicas.get_mut(id)?.authorship.as_deref_mut()
    }
}
