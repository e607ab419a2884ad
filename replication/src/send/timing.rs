//! The timestamps of a channel whose object a client writes, or has just teleported.
//!
//! Such an object's rows were true at moments of their own, which its entries give as offsets from their
//! ticks. Complete ticks say nothing about it, so it is stopped by its last row sent again.

use super::{
    channel::{Channel, Exposure, Pending, Phase, SentRow},
    extra::ChannelTiming,
};
use crate::{
    base::{Moment, Tick, TickOffset},
    delta::{Action, Entry, Metadata},
    schema::{Protocol, Schema},
    world::{Grant, RowId, Timing, World},
};

/// The smallest step of a timestamp.
const STEP: i128 = TickOffset::RAW;

impl Channel {
    /// Takes an object's grant, teleport and timing, once the channel has taken its row.
    pub(super) fn follow_timing(&mut self, world: &World, grant: Grant, exposure: Exposure) {
        let object = &world[self.object];
        let tick = world.tick;
        let schema = world.protocol.schema_at(self.kind);
        let (is_unsent, old) = (self.phase == Phase::Unsent, self.extra().metadata);
        let has_changed = self.changed_at == tick.into() || is_unsent;
        let is_own = matches!(object.timing, Timing::Own(_));
        let has_teleported = has_changed && (!is_unsent || is_own) && object.teleported_at == tick;
        let is_revoked = old.grant.epoch != 0 && grant.epoch == 0;

        let teleported = if has_teleported { Some(tick) } else { old.teleported };
        self.set_metadata(Metadata { grant, teleported, ..old }, tick);
        let timing = &mut self.extra_mut().timing;
        timing.is_cut |= has_teleported || is_revoked;
        timing.revoked_at = if is_revoked { Some(tick) } else { timing.revoked_at };
        if exposure.is_live || is_unsent {
            self.take_timing(object.timing, has_changed, tick, schema);
        }

        // No more states will follow, so the client must be told that the object stops.
        if let (true, Timing::Relayed { moment, is_still: false }) =
            (exposure.is_last, self.extra().timing.wanted)
        {
            let moment = self.sent_moment(tick).map_or(moment, |sent| moment.max(after(sent)));
            self.extra_mut().timing.wanted = Timing::Relayed { moment, is_still: true };
            if self.may_move(schema) {
                self.make_urgent(tick);
            }
        }
    }

    /// A change that the client cannot see must not show in the timestamp.
    fn take_timing(&mut self, new: Timing, has_changed: bool, tick: Tick, schema: &Schema) {
        let ChannelTiming { wanted: old, .. } = self.extra().timing;
        let is_first = old == Timing::Tick && new != Timing::Tick;
        let is_awaited = self.extra().timing.is_relayed()
            && new != old
            && (self.pending == Pending::Urgent || self.may_move(schema));
        if has_changed || is_first || is_awaited {
            // Repeats have moved the timestamp on, and one that went back would be no repeat to the client.
            self.extra_mut().timing.wanted = match (old, new) {
                (Timing::Relayed { moment: sent, .. }, Timing::Relayed { moment, is_still }) => {
                    Timing::Relayed { moment: moment.max(sent), is_still }
                }
                _ => new,
            };
            if self.extra().timing.is_relayed() || !has_changed {
                self.make_urgent(tick);
            }
        }
        // An update can have an offset only if its baseline has.
        if is_first {
            self.reopen(tick);
        }
    }

    /// When the wanted row was true, if it is sent at `tick`.
    #[inline]
    pub(super) fn offset(&self, tick: Tick, protocol: &Protocol) -> Option<TickOffset> {
        match self.extra().timing.wanted {
            Timing::Tick => None,
            // A row that has waited, or has been sent before, is known to have held since. A tolerance is
            // a promise about the present.
            Timing::Own(moment)
                if moment.ticks_since(tick) < -2.0
                    || Some(moment) <= self.sent_moment(tick)
                    || (protocol.schema_at(self.kind).has_tolerance()
                        && self.changed_at != tick.into()) =>
            {
                Some(TickOffset(0))
            }
            Timing::Own(moment) | Timing::Relayed { moment, .. } => {
                Some(TickOffset::between(tick, moment))
            }
        }
    }

    /// The part of [`on_sent`](Self::on_sent) that depends on timestamps.
    pub(super) fn on_timed_entry_sent(
        &mut self,
        tick: Tick,
        entry: Option<&Entry>,
        complete: Option<Tick>,
        schema: &Schema,
    ) {
        let (offset, last) = (entry.and_then(|entry| entry.offset), self.sent_moment(tick));
        let moment = TickOffset::apply(tick, offset);
        match last {
            // The last row with the last timestamp is no second state.
            Some(last) if last >= moment && self.wanted == self.sent[0].row => {
                self.sent[0].tick = tick.into()
            }
            Some(last) => {
                let timing = &mut self.extra_mut().timing;
                let complete = complete
                    .filter(|&complete| last.ticks_since(complete) <= -1.0 && !timing.is_relayed());
                timing.offsets[1] = timing.offsets[0].filter(|_| complete.is_none());
                self.push_sent(tick, complete);
            }
            None => self.push_sent(tick, None),
        }
        if std::mem::take(&mut self.extra_mut().timing.is_cut) {
            self.sent[1].row = RowId::NONE;
        }

        let moment = last.map_or(moment, |last| last.max(moment));
        let may_move = self.may_move(schema);
        let timing = &mut self.extra_mut().timing;
        timing.offsets[0] =
            (offset.is_some() || moment != tick.into()).then(|| TickOffset::between(tick, moment));
        timing.was_opened = matches!(
            (timing.wanted, entry),
            (Timing::Own(_), Some(Entry { action: Action::Open(_), .. }))
        );
        if let Timing::Relayed { moment: next, is_still: true } = &mut timing.wanted {
            // Only a second row with a later timestamp tells the client that the object has stopped.
            *next = after(moment);
            if may_move {
                self.make_urgent(tick);
            }
        }
    }

    /// When the newest state sent was true, unless it was lost.
    fn sent_moment(&self, now: Tick) -> Option<Moment> {
        let SentRow { row, tick } = self.sent[0];
        (row != RowId::NONE)
            .then(|| TickOffset::apply(tick.near(now), self.extra().timing.offsets[0]))
    }
}

fn after(moment: Moment) -> Moment {
    Moment::from_raw(moment.raw() + STEP)
}
