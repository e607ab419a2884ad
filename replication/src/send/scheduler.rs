//! Collects the actors that are due on a connection, and drafts them until the tick's room is full.
//!
//! While all fit, their order does not matter. Once room is short they are ranked, and new actors take
//! turns with changed ones: a client that is joining a large world keeps getting updates of what it has,
//! and one with many updates still gets new actors.

use std::collections::BinaryHeap;

use super::{
    channel::{Channel, ChannelIndex, Life, Pending, Phase},
    channels::Channels,
    priority::{Rank, Ranking, ShownError},
};
use crate::{
    base::{Tick, capacity_to_keep},
    delta::{Action, Draft, PlainUpdate, StateSender},
    entropy::Cost,
    link::PeerCompleteTicks,
    world::{ObjectIndex, Rows, World, has_turn},
};

/// An actor that has not changed for this many seconds is at rest, and is made exact.
const REST_SECONDS: f64 = 0.5;

/// About what it costs to say which actor an entry is about.
const ADDRESSING: Cost = Cost::bits(1);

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
    /// The actors that have never been sent, if room is short.
    ranked_opens: BinaryHeap<(Rank, ChannelIndex)>,
    /// Those of them that this tick's draft has taken.
    drafted_opens: Vec<ChannelIndex>,
    /// Whether the last draft came near to filling its room.
    is_room_short: bool,
    /// Whether the budget held back an update in the last tick.
    pub was_saturated: bool,
    opens_first: bool,
}

/// The actors that may be sent in this tick. The connections of one thread use the same lists in turn.
#[derive(Debug, Default)]
pub(super) struct DueActors {
    due: Vec<ChannelIndex>,
    /// Those that were sent lately, and have not changed since.
    stopped: Vec<ChannelIndex>,
    ranked: Vec<(Rank, ChannelIndex)>,
}

impl DueActors {
    /// Lists the active actors that may be sent, and drops those that need nothing more. Returns whether
    /// the client lacks something that is put off. `expects_incomplete` says that room was short.
    pub fn collect(
        &mut self,
        channels: &mut Channels,
        world: &World,
        rows: Rows,
        complete: PeerCompleteTicks,
        expects_incomplete: bool,
    ) -> bool {
        self.due.clear();
        self.stopped.clear();
        let mut is_put_off = !channels.transferring.is_empty();
        let mut active = std::mem::take(&mut channels.active);
        active.sort_unstable();
        active.retain_mut(|(slot, actor)| {
            let channel = &channels[*actor];
            *slot = channel.slot;
            if channel.is_plain() && channel.is_due() && !channel.is_throttled {
                self.due.push(*actor);
                return true;
            }
            let is_unfinished = channels.is_unfinished(*actor);
            is_put_off |= is_unfinished;
            if channels.is_due(*actor) {
                if may_send(channels, *actor, world, rows, complete) {
                    self.due.push(*actor);
                } else {
                    is_put_off = true;
                    channels.for_family(*actor, |channel| channel.due_since = world.tick.into());
                }
            } else if channel.life == Life::Live
                && complete.confirmed <= Some(channels.last_sent(*actor, world.tick))
            {
                self.stopped.push(*actor);
            } else if !is_unfinished {
                channels.unlist(*actor);
                return false;
            }
            true
        });
        active.shrink_to(capacity_to_keep(active.capacity(), active.len()));
        channels.active = active;

        // A client that is told that it has everything knows that the actors without an update have
        // stopped. When it cannot be told so it carries them on, and each is stopped by a repeat of its row.
        if is_put_off || expects_incomplete {
            let is_repeated = |&actor: &ChannelIndex| {
                channels
                    .family(actor)
                    .any(|(_, channel)| channel.is_extrapolated(complete.confirmed, world, rows))
                    && may_send(
                        channels,
                        actor,
                        world,
                        rows,
                        PeerCompleteTicks { assumed: complete.confirmed, ..complete },
                    )
            };
            self.due.extend(self.stopped.iter().copied().filter(is_repeated));
        }
        is_put_off
    }
}

/// Whether an actor's update rate and tolerances let it be sent in this tick.
fn may_send(
    channels: &Channels,
    actor: ChannelIndex,
    world: &World,
    rows: Rows,
    complete: PeerCompleteTicks,
) -> bool {
    let (family, object, tick_rate) = (
        channels.family(actor).map(|(_, channel)| channel),
        channels[actor].object,
        world.protocol.tick_rate(),
    );
    if channels[actor].extra().is_fragmented {
        return false;
    }
    if object == ObjectIndex::NONE
        || family.clone().any(|channel| {
            channel.pending == Pending::Urgent || (channel.is_due() && !channel.is_throttled)
        })
    {
        return true;
    }
    let mut lacking = family.filter(|channel| {
        channel.is_due() || channel.is_extrapolated(complete.confirmed, world, rows)
    });
    let schema_of = |channel: &Channel| world.protocol.schema_at(channel.kind);
    let fastest = || {
        lacking
            .clone()
            .try_fold(0.0, |rate, channel| Some(schema_of(channel).update_rate()?.max(rate)))
    };
    let per_tick =
        world.actor_data(object).config.update_rate.or_else(fastest).map(|rate| rate / tick_rate);
    let is_tolerant = |channel: &Channel| {
        schema_of(channel).has_tolerance()
            && world.tick.since(channel.changed_at.near(world.tick)) as f64
                <= REST_SECONDS * tick_rate
    };
    has_turn(channels[actor].id, per_tick, channels.last_sent(actor, world.tick), world.tick)
        && (!lacking.all(is_tolerant)
            || ShownError::of(channels, actor, world, rows, complete).is_intolerable)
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
    pub complete: Option<Tick>,
}

impl Drafter<'_> {
    /// Adds the actors in turn, until the draft costs more than `limit`.
    fn add(&mut self, channels: &Channels, mut actors: &[ChannelIndex], limit: Cost) {
        while let Some(&first) = actors.first().filter(|_| self.draft.cost <= limit) {
            self.updates.clear();
            for &actor in actors.iter().take(BATCH) {
                let channel @ &Channel { slot, wanted: row, kind, .. } = &channels[actor];
                if !channel.is_plain() || kind != channels[first].kind {
                    break;
                }
                self.updates.push((PlainUpdate { slot, row, kind }, actor.0));
            }
            match self.updates.is_empty() {
                true => self.add_family(channels, first),
                false => self.state.add_updates(self.draft, self.rows, self.updates),
            }
            actors = &actors[self.updates.len().max(1)..];
        }
    }

    /// An actor's entries apply together, so they repeat what is not yet known to have arrived of any.
    fn add_family(&mut self, channels: &Channels, actor: ChannelIndex) {
        let (world, is_repeat) = (self.world, !channels.is_due(actor));
        let in_flight =
            self.state.oldest_in_flight().filter(|_| channels[actor].next != ChannelIndex::NONE);
        self.draft.begin_actor();
        for (index, close) in channels.sendable(actor) {
            let channel = &channels[index];
            if channel.is_due()
                || channel.is_unconfirmed(in_flight)
                || (is_repeat && channel.is_extrapolated(self.complete, world, self.rows))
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
        let limit =
            Cost(room.0 / 4 * 3) - Cost(ADDRESSING.0 * (actors.due.len() + opens.len()) as u64);
        drafter.add(channels, &actors.due, limit);
        drafter.add(channels, &opens, limit);
        let fits = drafter.draft.cost < limit;
        match fits {
            true => self.drafted_opens.append(&mut opens),
            false => drafter.state.discard(drafter.draft),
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
        while on_opens + on_updates < room {
            let is_opens_turn =
                on_opens < on_updates || (on_opens == on_updates && self.opens_first);
            let open = if is_opens_turn || actors.ranked.is_empty() {
                self.ranked_opens.pop()
            } else {
                None
            };
            let Some((_, actor)) = open.or_else(|| actors.ranked.pop()) else { break };
            let before = drafter.draft.cost;
            drafter.add(channels, &[actor], before);
            self.drafted_opens.extend(open.map(|_| actor));
            *(if open.is_some() { &mut on_opens } else { &mut on_updates }) +=
                drafter.draft.cost - before + ADDRESSING;
        }
        self.is_room_short = on_opens + on_updates > Cost(room.0 / 2);
        actors.ranked.is_empty() && self.ranked_opens.is_empty()
    }

    /// Whether one of the new actors in the draft has more to say than can be sent yet.
    pub fn has_unfinished_opens(&self, channels: &Channels) -> bool {
        self.drafted_opens.iter().any(|&actor| channels.is_unfinished(actor))
    }

    /// The draft has had its turn. Its new actors become active if they left, and wait again if not.
    pub fn finish(&mut self, channels: &mut Channels, is_saturated: bool) {
        let drafted = self.drafted_opens.len();
        for actor in self.drafted_opens.drain(..) {
            channels.unlist(actor);
            if channels[actor].phase != Phase::Unsent {
                channels.list(actor);
            }
        }
        (self.was_saturated, self.is_room_short) =
            (is_saturated, self.is_room_short || is_saturated);
        self.ranked_opens
            .shrink_to(capacity_to_keep(self.ranked_opens.capacity(), self.ranked_opens.len()));
        self.drafted_opens.shrink_to(capacity_to_keep(self.drafted_opens.capacity(), drafted));
        channels.new_opens.shrink_to(capacity_to_keep(
            channels.new_opens.capacity(),
            drafted + channels.new_opens.len(),
        ));
    }

    /// The actors that have been due for more than `ticks`.
    pub fn starved(&self, channels: &Channels, now: Tick, ticks: u64) -> usize {
        let (active, ranked) = (
            channels.active.iter().map(|entry| entry.1),
            self.ranked_opens.iter().map(|entry| entry.1),
        );
        let waiting = active.chain(ranked).chain(channels.new_opens.iter().copied());
        waiting
            .filter(|&actor| channels.is_due(actor) && channels.ticks_waited(actor, now) > ticks)
            .count()
    }
}
