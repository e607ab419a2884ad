//! Drafts the channels that matter most, until the tick's room is full.
//!
//! New actors and changed ones take turns, so that a client that is joining a large world keeps
//! getting updates of what it has, and one with many updates still gets new actors.

use super::{
    Priority, Schedule,
    channel::{Channel, Handle},
    channels::Channels,
    member::Member,
    priority::{Miss, Rank},
};
use crate::{
    Tick, capacity,
    delta::{Draft, StateSender},
    interest::Outlook,
    link::{Cost, KnownRests},
    world::has_turn,
};

/// An actor that has not changed for this many seconds is at rest, and is made exact.
const REST_SECONDS: f64 = 0.5;

/// About what it costs to say which actor an entry is about.
const ADDRESSING: Cost = Cost::bits(1);

pub(crate) struct Terms {
    pub room: Cost,
    pub priority: Priority,
    pub rests: KnownRests,
    /// The ticks until a row that is sent becomes a baseline.
    pub baseline_delay: u64,
    /// Whether viewers may have moved, so that new actors need ranking again.
    pub is_recheck: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Choice {
    /// Whether the channels were looked at. If not, the draft is empty.
    pub is_drafted: bool,
    /// Whether the draft holds every change that the client lacks.
    pub is_complete: bool,
    /// Whether something was left out for want of room.
    pub is_saturated: bool,
}

#[derive(Debug, Default)]
pub(super) struct Chooser {
    /// The updates that could go this tick.
    ranked: Vec<(Rank, Handle)>,
    /// The opens that were taken off their heap this tick.
    opened: Vec<(Rank, Handle)>,
    /// A running mean of what a channel's update costs.
    typical_cost: Cost,
    was_saturated: bool,
    opens_first: bool,
    /// The confirmed rest that the list of coasting channels has been cleared for.
    cleared_rest: Option<Tick>,
}

impl Schedule {
    pub fn choose(
        &mut self,
        outlook: &Outlook,
        terms: &Terms,
        sender: &mut StateSender,
        draft: &mut Draft,
    ) -> Choice {
        let Self { channels, chooser, .. } = self;
        chooser.rank_opens(channels, outlook, terms);
        let waiting = (channels.due.len() + channels.opens.len()) as u64;
        let is_tight = chooser.was_saturated
            || Cost(2 * waiting * (chooser.typical_cost + ADDRESSING).0) > terms.room;
        let is_put_off =
            chooser.rank_updates(channels, outlook, terms, is_tight) | channels.is_behind();
        chooser.rank_coasting(channels, outlook, terms, is_put_off || chooser.was_saturated);
        let is_saturated = !chooser.draft(channels, outlook.world.tick, terms.room, sender, draft);
        Choice { is_drafted: true, is_complete: !is_put_off && !is_saturated, is_saturated }
    }
}

impl Chooser {
    fn rank_opens(&mut self, channels: &mut Channels, outlook: &Outlook, terms: &Terms) {
        if terms.is_recheck {
            channels.new_opens.extend(channels.opens.drain().map(|(_, handle)| handle));
        }
        let mut longest: Option<(u64, Rank, Handle)> = None;
        while let Some(handle) = channels.new_opens.pop() {
            let Some(channel) = channels.get(handle) else { continue };
            let mut ranked = Some((
                outlook.world.tick.since(channel.due_since),
                terms.rank(channel, outlook, Miss::default),
                handle,
            ));
            if ranked > longest {
                std::mem::swap(&mut ranked, &mut longest);
            }
            channels.opens.extend(ranked.map(|(_, rank, handle)| (rank, handle)));
        }
        channels.opens.extend(
            longest.map(|(waited, rank, handle)| (rank.unless_starving(waited, outlook), handle)),
        );
    }

    /// Ranks the channels that are due, by id alone unless room is tight. Returns whether any is put off.
    fn rank_updates(
        &mut self,
        channels: &mut Channels,
        outlook: &Outlook,
        terms: &Terms,
        is_tight: bool,
    ) -> bool {
        let tick = outlook.world.tick;
        let (mut is_put_off, mut longest) = (false, None);
        let mut due = std::mem::take(&mut channels.due);
        self.ranked.clear();
        due.retain(|&handle| {
            let Some(channel) = channels.get_mut(handle) else { return false };
            channel.listed.due = channel.is_due();
            if !channel.listed.due {
                return false;
            }
            match admit(channel, outlook, terms.rests.assumed) {
                Err(PutOff) => (is_put_off, channel.due_since) = (true, tick),
                Ok(_) if !is_tight => self.ranked.push((Rank::new(0.0, channel.id), handle)),
                Ok(miss) => {
                    let miss =
                        || miss.unwrap_or_else(|| Miss::of(channel, outlook, terms.rests.assumed));
                    longest = longest.max(Some((
                        tick.since(channel.due_since),
                        std::cmp::Reverse(channel.id),
                        self.ranked.len(),
                    )));
                    self.ranked.push((terms.rank(channel, outlook, miss), handle));
                }
            }
            true
        });
        channels.due = due;
        if let Some((waited, _, index)) = longest {
            self.ranked[index].0 = self.ranked[index].0.unless_starving(waited, outlook);
        }
        is_put_off
    }

    /// A client that is told that it has everything knows that the actors without an update have
    /// stopped. When it cannot be told so, it carries them on, and each is stopped by its last row
    /// sent again.
    fn rank_coasting(
        &mut self,
        channels: &mut Channels,
        outlook: &Outlook,
        terms: &Terms,
        is_incomplete: bool,
    ) {
        let rest = terms.rests.confirmed;
        if std::mem::replace(&mut self.cleared_rest, rest) == rest && !is_incomplete {
            return;
        }
        let mut coasting = std::mem::take(&mut channels.coasting);
        coasting.retain(|&handle| {
            let Some(channel) = channels.get_mut(handle) else { return false };
            channel.listed.coasting = rest <= Some(channel.last_sent)
                && channel.members.iter().any(|member| member.coasting);
            if !channel.listed.coasting {
                channel.members.iter_mut().for_each(|member| member.coasting = false);
            } else if is_incomplete
                && !channel.listed.due
                && let Ok(miss) = admit(channel, outlook, rest)
            {
                channel.due_since = channel.last_sent;
                let miss = || miss.unwrap_or_else(|| Miss::of(channel, outlook, rest));
                self.ranked.push((terms.rank(channel, outlook, miss), handle));
            }
            channel.listed.coasting
        });
        channels.coasting = coasting;
    }

    /// Returns whether everything was drafted.
    fn draft(
        &mut self,
        channels: &mut Channels,
        tick: Tick,
        room: Cost,
        sender: &mut StateSender,
        draft: &mut Draft,
    ) -> bool {
        self.ranked.sort_unstable_by(|a, b| b.cmp(a));
        self.opens_first = !self.opens_first;
        let (mut updates, mut count) = (self.ranked.iter().peekable(), 0);
        let (mut on_opens, mut on_updates) = (Cost::ZERO, Cost::ZERO);
        while on_opens + on_updates < room {
            let is_opens_turn =
                on_opens < on_updates || (on_opens == on_updates && self.opens_first);
            let open =
                if is_opens_turn || updates.peek().is_none() { channels.opens.pop() } else { None };
            self.opened.extend(open);
            let Some((_, handle)) = open.or_else(|| updates.next().copied()) else { break };
            let Some(channel) = channels.get(handle) else { continue };

            // An update applies whole, so it repeats what is not yet known to have arrived of its siblings.
            let (before, has_siblings) = (draft.cost(), channel.members.len() > 1);
            let is_carried = |member: &Member| {
                member.is_due()
                    || (has_siblings && member.is_unconfirmed())
                    || (member.coasting && !channel.listed.due)
            };
            for (member, action) in channel.sendable().filter(|(member, _)| is_carried(member)) {
                sender.add(draft, member.entry(handle.key, action, tick));
            }
            *(if open.is_some() { &mut on_opens } else { &mut on_updates }) +=
                draft.cost() - before + ADDRESSING;
            count += 1;
        }
        if let Some(mean) = draft.cost().0.checked_div(count) {
            self.typical_cost = Cost((3 * self.typical_cost.0 + mean) / 4).max(Cost(mean));
        }
        updates.peek().is_none() && channels.opens.is_empty()
    }

    /// Gives back what a burst has left in the lists.
    pub(super) fn trim(&mut self, needed: usize) {
        self.ranked.clear();
        self.ranked.shrink_to(needed);
    }

    /// Puts back the opens that did not leave, and takes the channels that did off the lists.
    pub(super) fn finish(&mut self, channels: &mut Channels, tick: Tick) {
        for (rank, handle) in self.opened.drain(..) {
            let Some(channel) = channels.get_mut(handle) else { continue };
            channel.listed.opens = channel.is_due() && !channel.is_announced();
            if channel.listed.opens {
                channels.opens.push((rank, handle));
            } else {
                channels.edit(handle, tick, |_| ());
            }
        }
        if channels.opens.is_empty() && channels.opens.capacity() > capacity::USUAL_BURST {
            (channels.opens, self.opened) = Default::default();
            channels.new_opens.shrink_to_fit();
        }
        let mut due = std::mem::take(&mut channels.due);
        channels.retain(&mut due, |channel| channel.listed.due);
        channels.due = due;
        self.was_saturated = !channels.opens.is_empty()
            || self.ranked.iter().any(|&(_, handle)| {
                channels.get(handle).is_some_and(|channel| channel.last_sent < tick)
            });
    }
}

struct PutOff;

/// Whether a channel may be sent this tick, with its miss if that had to be worked out.
#[inline]
fn admit(channel: &Channel, outlook: &Outlook, rest: Option<Tick>) -> Result<Option<Miss>, PutOff> {
    let (world, tick_rate) = (outlook.world, outlook.world.protocol.tick_rate());
    if channel.in_pipe {
        return Err(PutOff);
    }
    let is_urgent = channel.is_flushed || channel.members.iter().any(|member| member.is_forced());
    let Some(place) = channel.place.filter(|_| !is_urgent) else {
        return Ok(None);
    };
    let lacking = || channel.members.iter().filter(|member| member.is_due() || member.coasting);
    let fastest = || {
        lacking().try_fold(0.0, |rate, member| {
            Some(world.protocol.schema_at(member.kind).update_rate()?.max(rate))
        })
    };
    let own = channel.may_have_rate.then(|| world.root(place).config.update_rate).flatten();
    let per_tick = own.or_else(fastest).map(|rate| rate / tick_rate);
    if !has_turn(channel.id, per_tick, channel.last_sent, world.tick) {
        return Err(PutOff);
    }
    let is_lenient = |member: &Member| {
        let is_at_rest = world.tick.since(member.changed_at) as f64 > REST_SECONDS * tick_rate;
        !is_at_rest && world.protocol.schema_at(member.kind).has_tolerance()
    };
    if !lacking().all(is_lenient) {
        return Ok(None);
    }
    Some(Miss::of(channel, outlook, rest))
        .filter(|miss| miss.is_intolerable)
        .map(Some)
        .ok_or(PutOff)
}
