//! A connection's table of channels, and what an actor's channels do together.

use std::{
    collections::VecDeque,
    ops::{Index, IndexMut},
};

use foldhash::HashMap;
use smallvec::SmallVec;

use super::channel::{Channel, ChannelIndex, Life, Listing, Pending, Phase};
use crate::{
    base::{BitSet, Tick, growth},
    delta::{Action, Entry, EntryAck, Metadata, Slot},
    schema::TypeIndex,
    world::{CloseReason, ObjectIndex, RowStore},
};
use tickwire_codec::NetId;

/// Where an actor's channel to one client stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ChannelState {
    /// The client is not yet known to have the actor.
    Opening,
    /// It has, and gets its changes.
    Open,
    /// It has acknowledged all that there is, and gets no changes: the actor is dormant, or kept out
    /// of range.
    Dormant,
    /// It is not yet known to have dropped the actor.
    Closing,
}

/// The lists here hold the channels of actors, not those of subobjects.
#[derive(Debug, Default)]
pub(super) struct Channels {
    all: Vec<Channel>,
    free: Vec<ChannelIndex>,
    /// By object index, the channel of each of `objects`.
    by_object: Vec<ChannelIndex>,
    /// The indices of the objects that have a channel. In a large world it stays in the cache, where
    /// `by_object` does not.
    pub objects: BitSet,
    /// The channels that only close a static actor which was despawned before it had one.
    tombstones: HashMap<NetId, ChannelIndex>,
    /// Those that are due, or were sent lately, each with its slot to sort them by.
    pub active: Vec<(Slot, ChannelIndex)>,
    /// Those that have never been sent, until the scheduler takes them.
    pub new_opens: Vec<ChannelIndex>,
    /// Those with large values to send, in the order of their turns.
    pub transferring: VecDeque<ChannelIndex>,
    /// The objects whose large values the client can drop.
    pub dropped: Vec<NetId>,
    /// The actors to review, since something of theirs has closed and may have to open again.
    pub reopened: Vec<NetId>,
}

impl Channels {
    #[inline(always)]
    pub fn of_object(&self, object: ObjectIndex) -> Option<ChannelIndex> {
        self.objects.contains(object.index()).then(|| self.by_object[object.index()])
    }

    /// The channel at `index`, if that is still the one of the object `id`.
    pub fn check(&self, index: ChannelIndex, id: NetId) -> Option<&Channel> {
        self.all
            .get(index.0 as usize)
            .filter(|channel| channel.id == id && channel.life != Life::Closed)
    }

    /// How many are open or closing, without the tombstones.
    pub fn count(&self) -> usize {
        self.all.len() - self.free.len() - self.tombstones.len()
    }

    /// Every index in the table, those of free channels too, which count as closed.
    pub fn indices(&self) -> impl Iterator<Item = ChannelIndex> + use<> {
        (0..self.all.len() as u32).map(ChannelIndex)
    }

    /// The channels of all actors.
    pub fn actors(&self) -> impl Iterator<Item = (ChannelIndex, &Channel)> {
        (0..).map(ChannelIndex).zip(&self.all).filter(|(index, channel)| channel.actor == *index)
    }

    /// An actor's channel, and then those of its subobjects, each after its parent.
    #[inline]
    pub fn family(
        &self,
        actor: ChannelIndex,
    ) -> impl Iterator<Item = (ChannelIndex, &Channel)> + Clone {
        let get = |index| (index != ChannelIndex::NONE).then(|| (index, &self[index]));
        std::iter::successors(get(actor), move |(_, channel)| get(channel.next))
    }

    /// The one channel of an actor's family that has something to send, if all are plain and it is the only one.
    /// `in_flight` is the oldest tick that may yet be lost. A change since then is sent again with its siblings'.
    #[inline(always)]
    pub fn lone_update(
        &self,
        actor: ChannelIndex,
        in_flight: Option<Tick>,
    ) -> Option<ChannelIndex> {
        let channel = &self[actor];
        if channel.next == ChannelIndex::NONE {
            return channel.is_plain().then_some(actor);
        }
        let mut due = None;
        for (index, channel) in self.family(actor) {
            let is_needed = channel.is_due() || channel.is_unconfirmed(in_flight);
            if !channel.is_plain() || (is_needed && due.replace(index).is_some()) {
                return None;
            }
        }
        due.filter(|&index| self[index].is_due())
    }

    #[inline]
    pub fn for_family(&mut self, actor: ChannelIndex, mut change: impl FnMut(&mut Channel)) {
        let mut index = actor;
        while index != ChannelIndex::NONE {
            change(&mut self[index]);
            index = self[index].next;
        }
    }

    /// Adds the channel of an actor, or with an `actor` that of one of its subobjects.
    pub fn insert(&mut self, channel: Channel, actor: Option<ChannelIndex>) -> ChannelIndex {
        let index = self.free.pop().unwrap_or(ChannelIndex(self.all.len() as u32));
        let object = channel.object;
        match self.all.get_mut(index.0 as usize) {
            Some(unused) => *unused = channel,
            None => growth::push(&mut self.all, channel),
        }
        self[index].actor = actor.unwrap_or(index);
        if let Some((last, _)) = actor.and_then(|actor| self.family(actor).last()) {
            self[last].next = index;
        }
        if object != ObjectIndex::NONE {
            growth::resize(&mut self.by_object, object.index() + 1, ChannelIndex::NONE);
            self.by_object[object.index()] = index;
            self.objects.insert(object.index());
        }
        index
    }

    /// Parts a channel from its object, whose index may then become another's.
    pub fn detach(&mut self, index: ChannelIndex) {
        let object = std::mem::replace(&mut self[index].object, ObjectIndex::NONE);
        self.objects.remove(object.index());
    }

    /// Has the close of a static actor sent that has no channel.
    pub fn add_tombstone(&mut self, id: NetId, tick: Tick) {
        let known = self.tombstones.get(&id).copied();
        let index = known.unwrap_or_else(|| {
            self.insert(Channel::new(id, TypeIndex::default(), ObjectIndex::NONE, tick), None)
        });
        self.tombstones.insert(id, index);
        (self[index].phase, self[index].life) =
            (Phase::Opening, Life::Ending(CloseReason::Despawned));
        self[index].make_urgent(tick);
        self.list(index);
    }

    /// Starts to close all of an actor's channels.
    pub fn close(&mut self, actor: ChannelIndex, reason: CloseReason, tick: Tick) {
        let is_held = self.has_pending_rpcs(actor);
        self[actor].set(|extra| &mut extra.awaits_reopening, false);
        self[actor].set(|extra| &mut extra.lingering_since, None);
        self.for_family(actor, |channel| channel.end(reason, is_held, tick));
    }

    pub fn on_ack(&mut self, ack: &EntryAck) {
        let index = ChannelIndex(ack.channel);
        let Some(actor) = self.check(index, ack.id).map(|channel| channel.actor) else { return };
        self[index].on_ack(ack);
        if ack.is_fragmented {
            self[actor].set(|extra| &mut extra.is_fragmented, false);
        }
        self.refresh(actor);
    }

    /// Whether an entry is of an actor that has begun to close since, and that no RPC needs.
    pub fn is_unwanted(&self, entry: &Entry) -> bool {
        let actor = self.check(ChannelIndex(entry.channel), entry.id).map(|channel| channel.actor);
        actor.is_some_and(|actor| self[actor].life != Life::Live && !self.has_pending_rpcs(actor))
    }

    /// After any change of an actor's channels, removes those that have ended and lists the actor
    /// where it now belongs.
    pub fn refresh(&mut self, actor: ChannelIndex) {
        self.remove_closed(actor);
        if self[actor].life == Life::Closed && self[actor].next == ChannelIndex::NONE {
            // A list that has the actor frees its channel when it comes to it.
            return self.release(actor, self[actor].listing == Listing::Idle);
        }
        if !self[actor].extra().is_transferring
            && self.family(actor).any(|(_, channel)| channel.extra().large.is_behind())
        {
            self[actor].extra_mut().is_transferring = true;
            self.transferring.push_back(actor);
        }
        self.for_family(actor, Channel::drop_unused_extra);
        if self[actor].listing == Listing::Idle
            && (self.is_due(actor)
                || self.is_unfinished(actor) && self[actor].phase != Phase::Unsent)
        {
            self.list(actor);
        }
    }

    /// Puts an actor before the scheduler, unless it is already.
    #[inline(always)]
    pub fn list(&mut self, actor: ChannelIndex) {
        let channel = &mut self.all[actor.0 as usize];
        match (channel.listing, channel.phase) {
            (Listing::Idle, Phase::Unsent) => {
                channel.listing = Listing::Queued;
                self.new_opens.push(actor);
            }
            (Listing::Idle, _) => {
                channel.listing = Listing::Active;
                self.active.push((channel.slot, actor));
            }
            _ => {}
        }
    }

    /// The scheduler has taken an actor off its list.
    pub fn unlist(&mut self, actor: ChannelIndex) {
        self[actor].listing = Listing::Idle;
        if !self.family(actor).all(|(_, channel)| channel.is_plain()) {
            self.refresh(actor);
        }
    }

    fn remove_closed(&mut self, actor: ChannelIndex) {
        let is_held = self.is_held(actor);
        self.for_family(actor, |channel| {
            // What the client never heard of needs no close.
            let is_needed =
                channel.phase != Phase::Unsent || is_held || channel.extra().pending_rpcs > 0;
            channel.life =
                if channel.life == Life::Live || is_needed { channel.life } else { Life::Closed };
        });
        let mut previous = actor;
        while self[previous].next != ChannelIndex::NONE {
            let index = self[previous].next;
            if self[index].life == Life::Closed {
                self[previous].next = self[index].next;
                self.release(index, true);
            } else {
                previous = index;
            }
        }
    }

    /// Lets go of all that a closed channel holds.
    fn release(&mut self, index: ChannelIndex, frees_index: bool) {
        let Channel { id, kind, actor, object, listing, .. } = self[index];
        if self[index].extra().large.has_pushed {
            self.dropped.push(id);
        }
        if object != ObjectIndex::NONE {
            self.reopened.push(self[actor].id);
        } else if self.tombstones.get(&id) == Some(&index) {
            self.tombstones.remove(&id);
        }
        self.detach(index);
        self[index] = Channel::new(id, kind, ObjectIndex::NONE, Tick::default());
        self[index].life = Life::Closed;
        self[index].listing = listing;
        self[index].pending = Pending::Nothing;
        self.free.extend(frees_index.then_some(index));
    }

    pub fn has_pending_rpcs(&self, actor: ChannelIndex) -> bool {
        self.family(actor).any(|(_, channel)| channel.extra().pending_rpcs > 0)
    }

    /// Whether the actor is to close, but an RPC on it has yet to arrive.
    pub fn is_held(&self, actor: ChannelIndex) -> bool {
        self[actor].life != Life::Live && self.has_pending_rpcs(actor)
    }

    /// Whether the client lacks something that cannot be sent yet: a reopening, or a close that waits
    /// for an RPC.
    pub fn is_unfinished(&self, actor: ChannelIndex) -> bool {
        self[actor].extra().awaits_reopening
            || self
                .family(actor)
                .any(|(_, channel)| channel.life != Life::Live && channel.extra().pending_rpcs > 0)
    }

    #[inline]
    pub fn is_due(&self, actor: ChannelIndex) -> bool {
        self.sendable(actor).any(|(index, _)| self[index].is_due())
    }

    /// For how long the client has lacked something of the actor. One that only needs a repeat has
    /// waited since it was last sent.
    #[inline]
    pub fn ticks_waited(&self, actor: ChannelIndex, now: Tick) -> u64 {
        let due = self.family(actor).filter(|(_, channel)| channel.is_due());
        now.since(
            due.map(|(_, channel)| channel.due_since.near(now))
                .min()
                .unwrap_or_else(|| self.last_sent(actor, now)),
        )
    }

    /// The tick at which anything of the actor was last sent.
    #[inline]
    pub fn last_sent(&self, actor: ChannelIndex, now: Tick) -> Tick {
        self.family(actor).map(|(_, channel)| channel.sent[0].tick.near(now)).max().unwrap_or(now)
    }

    /// The actor's channels that can be sent, each with the reason if it would be closed. An object
    /// waits for the first version of its large values, and a new actor for those of all its subobjects.
    #[inline]
    pub fn sendable(
        &self,
        actor: ChannelIndex,
    ) -> impl Iterator<Item = (ChannelIndex, Option<CloseReason>)> {
        let (family, is_held) = (self.family(actor), self.is_held(actor));
        // An actor and its subobjects must arrive with state from the same tick, so if one of a closing
        // actor's has to open for an RPC, all do.
        let all_open = is_held && family.clone().any(|(_, channel)| !channel.is_known());
        let is_waiting = |channel: &Channel| {
            channel.phase == Phase::Unsent && channel.extra().large.is_missing()
        };
        let count = family.clone().position(|(_, channel)| is_waiting(channel)).map_or(
            usize::MAX,
            |waiting| {
                // Static subobjects directly follow what they were made with, which waits with them.
                let made_with = family
                    .clone()
                    .take(waiting + 1)
                    .enumerate()
                    .filter(|(_, (_, channel))| !channel.is_static)
                    .last();
                made_with
                    .filter(|_| self[actor].phase != Phase::Unsent)
                    .map_or(0, |(position, _)| position)
            },
        );
        family.take(count).filter_map(move |(index, channel)| match channel.life {
            Life::Live => Some((index, None)),
            Life::Ending(reason) | Life::Closing(reason)
                if !is_held && channel.extra().pending_rpcs == 0 =>
            {
                Some((index, Some(reason)))
            }
            Life::Ending(_) if all_open || !channel.is_known() => Some((index, None)),
            _ => None,
        })
    }

    /// The open that says all there is of a channel's object.
    pub fn open_action(&self, index: ChannelIndex) -> Action {
        let extra = self[index].extra();
        let true_until =
            extra.stale_since.and_then(|stale| stale.get().checked_sub(1)).map(Tick::new);
        Action::Open(Box::new(Metadata {
            parent: self.parent_id(index),
            true_until,
            ..extra.metadata
        }))
    }

    fn parent_id(&self, index: ChannelIndex) -> Option<NetId> {
        let channel = &self[index];
        channel.extra().metadata.parent.or((channel.actor != index).then(|| self[channel.actor].id))
    }

    /// The channels that the client cannot have this one's object without: it, those above it, and the
    /// static subobjects of each.
    pub fn needed_by(&self, index: ChannelIndex) -> SmallVec<[ChannelIndex; 8]> {
        let family = self.family(self[index].actor);
        let parent_of = |&index: &ChannelIndex| {
            let parent = self.parent_id(index)?;
            family.clone().find(|(_, channel)| channel.id == parent).map(|(index, _)| index)
        };
        let mut needed: SmallVec<_> = std::iter::successors(Some(index), parent_of).collect();
        for (index, _) in family.clone().filter(|(_, channel)| channel.is_static) {
            if !needed.contains(&index)
                && parent_of(&index).is_some_and(|parent| needed.contains(&parent))
            {
                needed.push(index);
            }
        }
        needed
    }

    pub fn state(
        &self,
        actor: ChannelIndex,
        is_dormant: bool,
        oldest_in_flight: Option<Tick>,
    ) -> ChannelState {
        let (channel, extra) = (&self[actor], self[actor].extra());
        let is_busy = self.is_due(actor)
            || extra.is_fragmented
            || extra.is_transferring
            || oldest_in_flight.is_some_and(|oldest| self.last_sent(actor, oldest) >= oldest);
        match () {
            () if channel.life != Life::Live => ChannelState::Closing,
            () if !channel.is_known() => ChannelState::Opening,
            () if !is_busy && (is_dormant || extra.is_kept || extra.is_asleep) => {
                ChannelState::Dormant
            }
            () => ChannelState::Open,
        }
    }

    /// About how many rows [`mark_rows`](Self::mark_rows) marks.
    pub fn row_count(&self) -> usize {
        3 * self.all.len()
    }

    pub fn mark_rows(&self, store: &mut RowStore) {
        for channel in &self.all {
            [channel.wanted, channel.sent[0].row, channel.sent[1].row]
                .into_iter()
                .for_each(|row| store.mark(row));
        }
    }
}

impl Index<ChannelIndex> for Channels {
    type Output = Channel;

    #[inline(always)]
    fn index(&self, index: ChannelIndex) -> &Channel {
        &self.all[index.0 as usize]
    }
}

impl IndexMut<ChannelIndex> for Channels {
    #[inline(always)]
    fn index_mut(&mut self, index: ChannelIndex) -> &mut Channel {
        &mut self.all[index.0 as usize]
    }
}
