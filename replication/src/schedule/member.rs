//! One object on one channel: what the client should have of it, and what it has been sent.

mod date;
mod following;
mod resting;
mod sending;
#[cfg(test)]
mod trial;

use std::sync::Arc;

use tickwire_codec::NetId;

use self::date::Date;
use super::large::LargeValues;
use crate::{
    Moment, Schema, Tick,
    delta::{Carrier, Label, Slot, Snapshot},
    presence::Ending,
    schema::{Sight, Standing, TypeIndex},
    timeline::{Course, States},
    world::{Dating, Place},
};

/// How far a member follows its object.
#[derive(Clone, Copy)]
pub(super) struct Exposure {
    /// Where the object is.
    pub place: Place,
    pub standing: Standing,
    /// The most that any field may be seen.
    pub limit: Sight,
    /// Whether changes are taken without being asked for.
    pub is_live: bool,
    pub tick: Tick,
    /// Whether nothing of the actor has been sent. Otherwise a member that has not must stay of one time
    /// with those that have.
    pub is_new: bool,
    /// Whether the client will get no more changes for now.
    pub is_last: bool,
    /// The actor's own update rate.
    pub update_rate: Option<f64>,
}

/// What few members have.
#[derive(Debug, Default)]
struct Rare {
    /// The fields that the client has asked for since the last look.
    requests: Vec<usize>,
    large: LargeValues,
    /// What the client has been sent lately, if the server rewinds.
    shown: Option<States>,
}

#[derive(Debug)]
pub(super) struct Member {
    pub id: NetId,
    pub kind: TypeIndex,
    /// Whether it is a subobject that comes and goes with its parent.
    pub is_static: bool,
    /// Older entries with its id are of an earlier member.
    pub born: Tick,
    /// When the numbers that the client may see last changed.
    pub changed_at: Tick,
    /// Whether anything of it was ever sent.
    pub announced: bool,
    /// Whether the client is known to have it.
    pub known: bool,
    /// Whether the client may be carrying its motion on, past where it has stopped.
    pub coasting: bool,
    pub ending: Option<Ending>,
    /// The first tick at which the row to send may not have been true, once it gets no more changes.
    pub stale_since: Option<Tick>,
    /// The reliable calls that need it and have not arrived. It does not close before they have.
    pub pins: u32,
    /// Whether the client was ever sent a right to write it.
    pub was_granted: bool,
    rare: Option<Box<Rare>>,
    dating: Dating,
    /// Whether the next row is reached by a jump.
    is_cut: bool,
    /// Whether a close has left. Its confirmation ends the member, so no open may follow it.
    has_closed: bool,
    /// Whether its type has a tolerance.
    is_lenient: bool,
    label: Label,
    slot: Slot,
    /// Counts the changes of the label and of the ending, so that an older one's fate is not taken
    /// for theirs.
    stamp: u32,
    /// Whether an open with the present label has arrived.
    introduced: bool,
    /// Whether it must be sent even if its row is the last one sent.
    forced: bool,
    /// The row to send, the last one sent, and the one before that.
    wanted: Arc<Snapshot>,
    sent: Arc<Snapshot>,
    before: Arc<Snapshot>,
    /// Whether the first two differ.
    has_changed: bool,
    /// When the last two rows were true; nothing for one that was lost, or never sent.
    dates: [Option<Date>; 2],
    /// How they left, while their fates are unknown.
    carriers: [Option<Carrier>; 2],
    /// When what it last had to say first left, and whether no entry that says it has arrived yet.
    said_at: Tick,
    is_unconfirmed: bool,
}

impl Member {
    pub fn new(id: NetId, parent: Option<NetId>, blank: Arc<Snapshot>, born: Tick) -> Self {
        Self {
            id,
            kind: blank.kind(),
            is_static: false,
            born,
            changed_at: born,
            announced: false,
            known: false,
            coasting: false,
            ending: None,
            stale_since: None,
            pins: 0,
            was_granted: false,
            rare: None,
            dating: Dating::Tick,
            is_cut: false,
            has_closed: false,
            is_lenient: false,
            label: Label { parent, ..Label::default() },
            slot: Slot::default(),
            // Near its end, so that every test wraps it.
            stamp: u32::MAX,
            introduced: false,
            forced: true,
            wanted: blank.clone(),
            sent: blank.clone(),
            before: blank,
            has_changed: false,
            dates: [None; 2],
            carriers: [None; 2],
            said_at: born,
            is_unconfirmed: false,
        }
    }

    pub fn parent(&self) -> Option<NetId> {
        self.label.parent
    }

    #[inline]
    pub fn large(&self) -> &LargeValues {
        static NONE: LargeValues = LargeValues::new();
        self.rare.as_ref().map_or(&NONE, |rare| &rare.large)
    }

    /// Nothing if it has never had a large value.
    pub fn large_mut(&mut self) -> Option<&mut LargeValues> {
        self.rare.as_mut().map(|rare| &mut rare.large)
    }

    pub fn shown(&self) -> Option<&States> {
        self.rare.as_ref()?.shown.as_ref()
    }

    pub fn request(&mut self, field: usize) {
        let requests = &mut self.rare.get_or_insert_default().requests;
        if !requests.contains(&field) {
            requests.push(field);
        }
    }

    pub fn forget_requests(&mut self) {
        self.rare.iter_mut().for_each(|rare| rare.requests.clear());
    }

    #[inline]
    pub fn wanted(&self) -> &[i64] {
        self.wanted.lanes()
    }

    #[inline]
    pub fn sent(&self) -> &[i64] {
        self.sent.lanes()
    }

    #[inline]
    fn sent_date(&self) -> Option<Moment> {
        self.dates[0].map(Moment::from)
    }

    pub fn has_new_parts(&self) -> bool {
        self.wanted.parts() != self.sent.parts()
    }

    /// What the client extrapolates from, if nothing more is lost.
    #[inline]
    pub fn course(&self) -> Option<Course<'_>> {
        let newest = self.sent_date().map(|date| (date, self.sent()));
        let before = self.dates[1].map(|date| (date.into(), self.before.lanes()));
        Some(Course { newest: newest.or(before)?, previous: newest.and(before) })
    }

    /// Whether the client writes it.
    pub fn is_granted(&self) -> bool {
        self.label.grant.epoch != 0
    }

    /// Whether it is due whatever its turn and its tolerance say.
    pub fn is_forced(&self) -> bool {
        self.forced
    }

    #[inline]
    pub fn is_due(&self) -> bool {
        self.forced || (self.ending.is_none() && self.has_changed)
    }

    pub fn is_unconfirmed(&self) -> bool {
        self.is_unconfirmed
    }

    pub fn is_in_flight(&self) -> bool {
        self.carriers[0].is_some()
    }

    /// Whether its rows are true at the ticks that they are sent in.
    #[inline]
    pub fn is_undated(&self) -> bool {
        self.dating == Dating::Tick
    }

    fn is_relayed(&self) -> bool {
        matches!(self.dating, Dating::Relayed { .. })
    }

    /// Whether the receiver may be carrying it on, if its states before these are not the ones sent here.
    fn may_move(&self, schema: &Schema) -> bool {
        let has_stopped =
            self.dates.iter().all(Option::is_some) && self.sent() == self.before.lanes();
        self.ending.is_none() && !has_stopped && schema.can_move()
    }

    fn is_moving(&self, schema: &Schema) -> bool {
        self.ending.is_none() && self.course().is_some_and(|course| course.is_moving(schema))
    }

    /// The first ending stands, so that a client does not learn of the despawn of what was hidden from
    /// it. But it keeps a static object that has left, and must be told. One that a call holds, by
    /// itself or with its whole channel, may have yet to open, and needs its large values for that.
    pub fn end(&mut self, ending: Ending, is_channel_held: bool, tick: Tick) {
        self.stale_since.get_or_insert(tick.max(self.changed_at + 1));
        let is_buried = self.id.serial().is_none() && ending == Ending::Despawned;
        if self.ending.is_none_or(|first| first != ending && is_buried) {
            (self.ending, self.stamp, self.forced) =
                (Some(ending), self.stamp.wrapping_add(1), true);
            self.coasting = false;
            let is_needed = !self.announced && (is_channel_held || self.pins > 0);
            if let Some(large) = self.large_mut().filter(|_| !is_needed) {
                large.abandon();
            }
        }
    }

    pub fn disown(&mut self) {
        (self.label.flags, self.label.grant) = Default::default();
    }

    /// A pin was released; what was held back for it is due.
    pub fn release(&mut self) {
        self.forced |= self.ending.is_some();
    }
}
