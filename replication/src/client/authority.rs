//! The objects that this client writes.

use std::time::Duration;

use tickwire_codec::NetId;

use super::{
    end::Client,
    event::ClientEvent,
    replica::{LocalAuthority, ValueSource},
};
use crate::{
    base::{Actor, Error, Moment},
    schema::State,
    timeline::{Fade, Timestamp},
    world::Grant,
};

/// The objects that this client writes.
impl Client {
    /// Whether this client writes an actor or a subobject, as far as it has heard.
    pub fn has_authority(&self, object: impl Into<NetId>) -> bool {
        self.granted(object.into()).is_ok()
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
        let (own, replica) = (self.granted(id)?, self.replicas.get(id)?);
        let (grant, time) = (own.grant, own.fade_time);
        if own.unseen_corrections > 0 {
            return Ok(());
        }
        self.uplink.set(id, replica.kind, value, grant, replica.newest_row())?;
        self.replicas.recording.on_set(id, false);
        self.switch_source(id, ValueSource::Own, time);
        Ok(())
    }

    /// Says that the value set in this frame is reached by a jump, which no client then blends.
    pub fn teleport(&mut self, object: impl Into<NetId>) -> Result<(), Error> {
        let id = object.into();
        if self.granted(id)?.unseen_corrections == 0 {
            self.uplink.teleport(id);
            self.replicas.recording.on_set(id, true);
            self.authority_mut(id).into_iter().for_each(|own| own.fade = None);
        }
        Ok(())
    }

    /// Acts on the grants that packets have brought or taken away.
    pub(super) fn apply_grants(&mut self) {
        for (id, grant, timestamp) in std::mem::take(&mut self.replicas.grants) {
            if grant.epoch == 0 {
                self.uplink.withdraw(id);
            }
            self.apply_grant(id, grant, timestamp);
        }
    }

    fn apply_grant(&mut self, id: NetId, grant: Grant, timestamp: Timestamp) {
        let Some(replica) = self.replicas.get_mut(id) else { return };
        if grant.epoch == 0 && replica.authority.is_none() {
            return;
        }
        let (smoothing, tick) = (*self.protocol.smoothing_at(replica.kind), timestamp.tick);
        let own = replica.authority.get_or_insert_default();
        let fade = |time| if timestamp.is_teleport { Duration::ZERO } else { time };
        let event = match (std::mem::replace(&mut own.grant, grant).epoch, grant.epoch) {
            (old, new) if old == new => return,
            (0, _) => {
                self.switch_source(id, ValueSource::Newest, smoothing.handover);
                let behind = self.behind(id, timestamp.moment());
                ClientEvent::AuthorityGained { id, behind, tick }
            }
            (_, 0) => {
                self.switch_source(id, ValueSource::Timeline, fade(smoothing.handover));
                ClientEvent::AuthorityLost { id, tick }
            }
            _ => {
                own.unseen_corrections += 1;
                self.switch_source(id, ValueSource::Newest, fade(smoothing.blend_back));
                ClientEvent::Corrected { id, tick }
            }
        };
        self.replicas.flush_events_of(id);
        self.replicas.events.push_urgent(event);
    }

    /// Once the game has taken the event of a correction, what it sets counts again.
    pub(super) fn on_event_taken(&mut self, event: &ClientEvent) {
        if let &ClientEvent::Corrected { id, .. } = event
            && let Some(own) = self.authority_mut(id)
        {
            own.unseen_corrections = own.unseen_corrections.saturating_sub(1);
        }
    }

    /// The time from a state's `moment` to about the one that the server will give to a value set now.
    fn behind(&self, id: NetId, moment: Moment) -> Duration {
        let replica = self.replicas.get(id);
        let is_moving = replica.is_ok_and(|replica| self.replicas.timeline(replica).is_moving());
        let arriving = self.playout.arriving(self.now + self.link.round_trip().unwrap_or_default());
        let seconds = arriving.filter(|_| is_moving).map_or(0.0, |arriving| {
            (arriving.ticks_since(moment) + 0.5) / self.protocol.tick_rate()
        });
        Duration::from_secs_f64(seconds.clamp(0.0, 1.0))
    }

    /// Takes the object's value from another source, and blends what is drawn over `time`. An object
    /// that render time has not reached is not drawn yet, and needs no blend.
    fn switch_source(&mut self, id: NetId, source: ValueSource, time: Duration) {
        let Ok(replica) = self.replicas.get(id) else { return };
        if source == ValueSource::Own && replica.source() == source {
            return;
        }
        let start = self.render_time(self.now).unwrap_or_default();
        let ticks = time.as_secs_f64() * self.protocol.tick_rate();
        let from = self.drawn_values(id, start).filter(|_| replica.start <= start);
        self.authority_mut(id).into_iter().for_each(|own| (own.source, own.fade) = (source, None));
        let to = self.drawn_values(id, start);
        let fade = from.zip(to).map(|(from, to)| Fade { start, ticks, from, to });
        if let Some(own) = self.authority_mut(id) {
            (own.fade, own.fade_time) = (fade, time);
        }
    }

    /// The object's authority, if this client writes it.
    fn granted(&self, id: NetId) -> Result<&LocalAuthority, Error> {
        let own = self.replicas.get(id)?.authority.as_deref();
        own.filter(|own| own.grant.epoch != 0).ok_or(Error::NoAuthority(id))
    }

    fn authority_mut(&mut self, id: NetId) -> Option<&mut LocalAuthority> {
        self.replicas.get_mut(id)?.authority.as_deref_mut()
    }
}
