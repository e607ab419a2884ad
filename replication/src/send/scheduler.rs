//! Chooses which of a connection's due actors go in the tick's draft, until its room is full.
//!
//! The *room* is the bytes that the connection may send in this tick.
//!
//! While all fit, their order does not matter. Once room is short they are ranked, and new actors take
//! turns with changed ones: a client that is joining a large world keeps getting updates of what it has,
//! and one with many updates still gets new actors.

use std::collections::BinaryHeap;

use super::{
    channel::{Channel, ChannelIndex, Listing, Phase},
    channels::Channels,
    due::DueActors,
    predicted::PredictedActors,
    priority::{Rank, Ranking},
};
use crate::{
    base::{Tick, capacity_to_keep},
    delta::{Action, Draft, PlainUpdate, StateSender},
    entropy::Cost,
    world::{Rows, World},
};

/// About what it costs to say which actor an entry is about.
const ADDRESSING: Cost = Cost::bits(1);

/// A draft that takes more than this many quarters of the room is made again, by rank.
const RANK_ABOVE_QUARTERS: u64 = 3;

/// Later ticks rank at once, until a draft takes no more than this many quarters.
const RANK_UNTIL_QUARTERS: u64 = 2;

/// The most plain updates that are drafted in one go.
const BATCH: usize = 32;

/// What a tick's draft holds.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct DraftStatus {
    /// Whether the channels were looked at. If not, the draft is empty.
    pub is_drafted: bool,
    /// Whether the draft holds every change that the client lacks.
    pub is_complete: bool,
    /// Whether the budget held back an update.
    pub is_saturated: bool,
}

#[derive(Debug, Default)]
pub(super) struct Scheduler {
    pub predicted: PredictedActors,
    /// The actors that have never been sent, if room is short.
    ranked_opens: BinaryHeap<(Rank, ChannelIndex)>,
    /// The new actors that this tick's draft has taken.
    drafted_opens: Vec<ChannelIndex>,
    /// Whether the last draft came near to filling its room.
    is_room_short: bool,
    /// Whether the budget held back an update in the last tick.
    pub was_saturated: bool,
    /// Whether new actors go before changed ones in this tick. It alternates.
    opens_first: bool,
}

/// Adds actors to a draft.
pub(super) struct Drafter<'a> {
    pub world: &'a World,
    pub rows: Rows<'a>,
    pub state: &'a mut StateSender,
    pub draft: &'a mut Draft,
    /// Working memory.
    pub updates: &'a mut Vec<(PlainUpdate, u32)>,
    /// The last tick at which the client is known to have had everything.
    pub acked_complete: Option<Tick>,
}

impl Drafter<'_> {
    /// Adds the actors in order, until the draft costs more than `limit`. A run of actors that each have one plain
    /// update, all of one type, is added as a batch, which is far quicker.
    fn add(&mut self, channels: &Channels, mut actors: &[ChannelIndex], limit: Cost) {
        let in_flight = self.state.oldest_in_flight();
        while let Some(&first) = actors.first().filter(|_| self.draft.cost <= limit) {
            self.updates.clear();
            for index in
                actors.iter().take(BATCH).map_while(|&actor| channels.lone_update(actor, in_flight))
            {
                let Channel { slot, wanted: row, kind, .. } = channels[index];
                if self.updates.first().is_some_and(|(first, _)| first.kind != kind) {
                    break;
                }
                self.updates.push((PlainUpdate { slot, row, kind }, index.0));
            }
            if self.updates.is_empty() {
                self.add_family(channels, first);
            } else {
                self.state.add_updates(self.draft, self.rows, self.updates);
            }
            actors = &actors[self.updates.len().max(1)..];
        }
    }

    /// Adds an actor with its subobjects. The client must get them all with state from the same tick, so
    /// one whose last change is still in flight, and may be lost, is sent again.
    fn add_family(&mut self, channels: &Channels, actor: ChannelIndex) {
        let (world, is_repeat) = (self.world, !channels.is_due(actor));
        let in_flight =
            self.state.oldest_in_flight().filter(|_| channels[actor].next != ChannelIndex::NONE);
        self.draft.begin_actor();
        for (index, close) in channels.sendable(actor) {
            let channel = &channels[index];
            if channel.is_due()
                || channel.is_unconfirmed(in_flight)
                || (is_repeat && channel.is_extrapolated(self.acked_complete, world, self.rows))
            {
                let action = match close {
                    Some(reason) => Action::Close(reason),
                    None if channel.takes_updates() => Action::Update,
                    None => channels.open_action(index),
                };
                self.state.add(self.draft, self.rows, channel.entry(index, action, world));
            }
        }
    }
}

impl Scheduler {
    /// Takes the predicted actors off the lists of the others, since they are drafted before those.
    pub fn set_predicted_apart(&mut self, channels: &mut Channels, actors: &mut DueActors) {
        let predicted = &self.predicted.due;
        if predicted.is_empty() {
            return;
        }
        actors.due.retain(|actor| !predicted.contains(actor));
        let is_new = |actor: &&ChannelIndex| channels[**actor].listing == Listing::Queued;
        self.drafted_opens.extend(predicted.iter().filter(is_new));
        if !self.drafted_opens.is_empty() {
            channels.new_opens.retain(|actor| !predicted.contains(actor));
            self.ranked_opens.retain(|(_, actor)| !predicted.contains(actor));
        }
    }

    /// Starts an empty draft with the predicted actors.
    fn draft_predicted(&mut self, channels: &Channels, drafter: &mut Drafter) {
        drafter.add(channels, &self.predicted.due, Cost(u64::MAX));
        self.predicted.cost = drafter.draft.cost;
    }

    /// Drafts every due actor in the order of slots, and then every new one, unless that would take
    /// most of `room`. Returns whether it did.
    pub fn draft_all(
        &mut self,
        channels: &mut Channels,
        actors: &DueActors,
        room: Cost,
        drafter: &mut Drafter,
    ) -> bool {
        if self.is_room_short {
            return false;
        }
        let mut opens = std::mem::take(&mut channels.new_opens);
        opens.sort_unstable_by_key(|&actor| channels[actor].id);
        let limit = Cost(room.0 / 4 * RANK_ABOVE_QUARTERS)
            - Cost(ADDRESSING.0 * (actors.due.len() + opens.len()) as u64);
        self.draft_predicted(channels, drafter);
        drafter.add(channels, &actors.due, limit);
        drafter.add(channels, &opens, limit);
        let fits = drafter.draft.cost < limit;
        if fits {
            self.drafted_opens.append(&mut opens);
        } else {
            drafter.state.discard(drafter.draft);
        }
        channels.new_opens = opens;
        fits
    }

    /// Drafts the actors that matter most until `room` is full. Returns whether that was all of them.
    /// `reranks` says that viewers may have moved, so that the waiting opens need ranking again.
    pub fn draft_by_rank(
        &mut self,
        channels: &mut Channels,
        actors: &mut DueActors,
        ranking: &Ranking,
        reranks: bool,
        room: Cost,
        drafter: &mut Drafter,
    ) -> bool {
        if reranks {
            channels.new_opens.extend(self.ranked_opens.drain().map(|(_, actor)| actor));
        }
        ranking.rank(channels, &channels.new_opens, &mut actors.ranked);
        channels.new_opens.clear();
        self.ranked_opens.extend(&actors.ranked);
        ranking.rank(channels, &actors.due, &mut actors.ranked);
        actors.ranked.sort_unstable();

        self.opens_first = !self.opens_first;
        let (mut on_opens, mut on_updates) = (Cost::ZERO, Cost::ZERO);
        self.draft_predicted(channels, drafter);
        while self.predicted.cost + on_opens + on_updates < room {
            let is_opens_turn =
                on_opens < on_updates || (on_opens == on_updates && self.opens_first);
            let open = if is_opens_turn || actors.ranked.is_empty() {
                self.ranked_opens.pop()
            } else {
                None
            };
            let Some((_, actor)) = open.or_else(|| actors.ranked.pop()) else { break };
            let before = drafter.draft.cost;
            drafter.add(channels, &[actor], Cost(u64::MAX));
            self.drafted_opens.extend(open.map(|_| actor));
            let spent = if open.is_some() { &mut on_opens } else { &mut on_updates };
            *spent += drafter.draft.cost - before + ADDRESSING;
        }
        self.is_room_short =
            self.predicted.cost + on_opens + on_updates > Cost(room.0 / 4 * RANK_UNTIL_QUARTERS);
        actors.ranked.is_empty() && self.ranked_opens.is_empty()
    }

    /// Whether one of the new actors in the draft has more to say than can be sent yet.
    pub fn has_unfinished_opens(&self, channels: &Channels) -> bool {
        self.drafted_opens.iter().any(|&actor| channels.is_unfinished(actor))
    }

    /// Ends the tick's sending. The draft's new actors become active if they left, and wait again if not.
    pub fn finish(&mut self, channels: &mut Channels, is_saturated: bool) {
        let drafted = self.drafted_opens.len();
        for actor in self.drafted_opens.drain(..) {
            channels.unlist(actor);
            if channels[actor].phase != Phase::Unsent {
                channels.list(actor);
            }
        }
        self.was_saturated = is_saturated;
        self.is_room_short |= is_saturated;
        let ranked = &mut self.ranked_opens;
        ranked.shrink_to(capacity_to_keep(ranked.capacity(), ranked.len()));
        self.drafted_opens.shrink_to(capacity_to_keep(self.drafted_opens.capacity(), drafted));
        let new = &mut channels.new_opens;
        new.shrink_to(capacity_to_keep(new.capacity(), drafted + new.len()));
    }

    /// The actors that have been due for more than `ticks`.
    pub fn starved(&self, channels: &Channels, now: Tick, ticks: u64) -> usize {
        let active = channels.active.iter().map(|entry| entry.1);
        let ranked = self.ranked_opens.iter().map(|entry| entry.1);
        let waiting = active.chain(ranked).chain(channels.new_opens.iter().copied());
        waiting
            .filter(|&actor| channels.is_due(actor) && channels.ticks_waited(actor, now) > ticks)
            .count()
    }
}
