//! One connection's channels: moving them toward the actors that the client should have, and
//! choosing which are sent this tick.

mod channel;
mod channels;
mod choose;
mod large;
mod member;
mod pins;
mod priority;
mod table;
mod transfers;
mod views;

use std::{collections::VecDeque, sync::Arc};

use foldhash::HashMap;
use tickwire_codec::NetId;

pub use channel::ChannelState;
pub(crate) use choose::{Choice, Terms};
pub(crate) use pins::{Pin, Pinning};
pub use priority::Priority;
pub(crate) use views::Views;

pub(crate) type Outbox = crate::messages::Outbox<Pin>;

use crate::{
    Dormancy, LevelId, Relevance, Tick,
    delta::{Action, Carrier, Draft, Outcome, Receipt, StateSender},
    interest::Outlook,
    link::Fate,
    presence::Ending,
    timeline::States,
    world::{Place, World},
};
use channel::{Channel, Handle};
use channels::Channels;
use member::Member;

#[derive(Debug, Default)]
pub(crate) struct Schedule {
    channels: Channels,
    /// The channels that went out of range, each with when, oldest first.
    lingering: VecDeque<(Handle, Tick)>,
    /// The closes of static actors that had no channel.
    buried: HashMap<NetId, Handle>,
    /// The channels that were just sent, and are due again.
    repeating: Vec<Handle>,
    chooser: choose::Chooser,
}

impl Schedule {
    /// Opens, marks and closes channels for what happened in the world. `reviewed` are the actors
    /// whose relevancy may have changed.
    pub fn follow(
        &mut self,
        outlook: &Outlook,
        reviewed: &[Place],
        linger: u64,
        views: &mut Views,
    ) {
        let (world, tick) = (outlook.world, outlook.world.tick);
        for &(place, id, owner) in &world.changes.despawned {
            match self.channels.at(place) {
                Some(handle) => {
                    self.channels.detach(handle);
                    self.channels.edit(handle, tick, |channel| {
                        // The client has a static actor whether it was sent or not. One that a call
                        // holds is sent first, with its large values.
                        let is_had = channel.id.serial().is_none() && !channel.is_pinned();
                        channel.members[0].announced |= is_had;
                        if owner != Some(outlook.client) {
                            channel.disown();
                        }
                        channel.close(Ending::Despawned, tick);
                    });
                }
                None if LevelId::of(id)
                    .is_some_and(|level| outlook.profile.has_loaded(world, level)) =>
                {
                    self.bury(id, tick)
                }
                None => {}
            }
        }
        reviewed.iter().for_each(|&place| self.review(outlook, place, views));
        while let Some(id) = self.channels.reopened.pop() {
            world.place(id).into_iter().for_each(|place| self.review(outlook, place, views));
        }
        while let Some((handle, since)) =
            self.lingering.front().copied().filter(|&(_, since)| tick.since(since) >= linger)
        {
            self.lingering.pop_front();
            self.channels.edit(handle, tick, |channel| {
                if let Some(place) =
                    channel.place.filter(|_| channel.lingering_since == Some(since))
                {
                    leave_range(channel, outlook, place, views);
                }
            });
        }
        for (index, &place) in world.changes.changed.iter().enumerate() {
            let Some(handle) = self.channels.at(place) else { continue };
            self.channels.edit(handle, tick, |channel| {
                if channel.is_following() {
                    channel.follow_change(outlook, index, views);
                }
            });
        }
    }

    /// Moves one actor's channel toward what the client should have.
    fn review(&mut self, outlook: &Outlook, place: Place, views: &mut Views) {
        let (id, root, tick) =
            (outlook.world[place].id, outlook.world.root(place), outlook.world.tick);
        let relevance = outlook.relevance(place);
        let handle = match self.channels.at(place) {
            Some(handle) => handle,
            None if relevance == Relevance::Relevant && !root.pristine => {
                self.channels.insert(Channel::new(id, Some(place), tick))
            }
            None => return,
        };
        let is_flushed = root.flushed_at == Some(tick);
        let is_dormant =
            root.config.dormancy == Dormancy::Partial && outlook.profile.dormant.contains(&id);
        self.channels.edit(handle, tick, |channel| {
            if root.client != Some(outlook.client)
                && (channel.is_closing || relevance == Relevance::Hidden || !channel.is_announced())
            {
                channel.disown();
            }
            match relevance {
                _ if channel.is_closing => {
                    return channel.awaits_reopening = relevance == Relevance::Relevant;
                }
                Relevance::Hidden => return channel.close(Ending::Left, tick),
                Relevance::Relevant => (channel.is_kept, channel.lingering_since) = (false, None),
                Relevance::OutOfRange if !channel.is_announced() => {
                    return channel.close(Ending::Left, tick);
                }
                Relevance::OutOfRange if channel.is_kept && !root.config.keep => {
                    return channel.close(Ending::Left, tick);
                }
                Relevance::OutOfRange if channel.is_kept || channel.lingering_since.is_some() => {}
                Relevance::OutOfRange => {
                    channel.lingering_since = Some(tick);
                    self.lingering.push_back((handle, tick));
                }
            }
            // Falling asleep flushes: nothing later would correct what is left out now.
            let was_asleep = std::mem::replace(&mut channel.is_asleep, is_dormant);
            let is_flushed = is_flushed || (is_dormant && !was_asleep);
            let sleeps_on = is_dormant && !is_flushed;
            channel.follow(outlook, place, !channel.is_kept && !sleeps_on, views);
            channel.is_flushed |= is_flushed && channel.is_due();
        });
    }

    /// The client has loaded a level: it must hear of the static actors that are gone.
    pub fn enter_level(&mut self, world: &World, level: LevelId) {
        let despawned = world.level(level).map_or(&[][..], |level| &level.despawned);
        despawned.iter().for_each(|&id| self.bury(id, world.tick));
    }

    /// The client has unloaded a level, and with it what it was sent of its static actors.
    pub fn leave_level(&mut self, level: LevelId, tick: Tick) {
        self.buried.retain(|_, handle| self.channels.get(*handle).is_some());
        let of_level =
            self.channels.table.actors().filter(|&(_, id)| LevelId::of(id) == Some(level));
        for handle in of_level.map(|(handle, _)| handle).collect::<Vec<_>>() {
            self.channels.edit(handle, tick, |channel| channel.close(Ending::Left, tick));
        }
    }

    /// Sends the close of a static actor that has no channel.
    fn bury(&mut self, id: NetId, tick: Tick) {
        if self
            .buried
            .get(&id)
            .and_then(|&handle| self.channels.get(handle))
            .is_some_and(Channel::is_due)
        {
            return;
        }
        let handle = self.channels.insert(Channel::new(id, None, tick));
        self.buried.insert(id, handle);
        self.channels.edit(handle, tick, |channel| {
            channel.members.push(Member::new(id, None, Arc::default(), tick));
            channel.members[0].announced = true;
            channel.close(Ending::Despawned, tick);
        });
    }

    /// The client asks for a field of an object. What it may not have, it does not get. Returns the
    /// actor to look at again.
    pub fn request(&mut self, world: &World, id: NetId, field: usize) -> Option<NetId> {
        let actor = world.actor_place(id).ok()?;
        let channel = self.channels.get_mut(self.channels.at(actor)?)?;
        let member = channel.position_of(id).map(|index| &mut channel.members[index])?;
        if field < world.protocol.schema_at(member.kind).fields().len() {
            member.request(field);
        }
        Some(channel.id)
    }

    /// Notes which of the draft's entries left. `rest` is the last earlier tick at which the client
    /// knew that it had everything. Returns how many objects it may write that it never could before.
    pub fn record(&mut self, world: &World, draft: &Draft, rest: Option<Tick>) -> usize {
        let mut granted = 0;
        for (entry, carrier) in draft.sent() {
            let handle = self.channels.handle(entry.channel);
            let channel = self
                .channels
                .get_mut(handle)
                .expect("a drafted channel stays until its fate is known");
            let index = channel.position_of(entry.id).expect("so does a drafted member");
            let member = &mut channel.members[index];
            if world.rewind_ticks > 0 && entry.action != Action::Close {
                member.keep_shown(entry, world);
            }
            member.record(entry, carrier, rest, world.protocol.schema_at(entry.kind));
            granted += usize::from(
                member.is_granted() && !std::mem::replace(&mut member.was_granted, true),
            );
            self.repeating.extend(member.is_forced().then_some(handle));
            let starts_coasting =
                member.coasting && !std::mem::replace(&mut channel.listed.coasting, true);
            (channel.last_sent, channel.in_pipe, channel.is_flushed) =
                (entry.tick, carrier == Carrier::Pipe, false);
            channel.listed.due = false;
            self.channels.coasting.extend(starts_coasting.then_some(handle));
        }
        self.chooser.finish(&mut self.channels, world.tick);
        self.repeating.drain(..).for_each(|handle| self.channels.edit(handle, world.tick, |_| ()));
        if self.channels.table.offer_rests(world.tick, world.rewind_ticks) {
            self.channels.trim();
            self.chooser.trim(self.channels.table.awake().len());
        }
        granted
    }

    /// The same as [`shown`](Self::shown), for an actor whose channel is at rest.
    pub fn resting_states(&self, actor: Place) -> Option<States> {
        self.channels.table.resting_states(self.channels.at(actor)?)
    }

    /// What the client has been sent of an object lately.
    pub fn shown(&self, actor: Place, id: NetId) -> Option<&States> {
        let channel = self.channels.get(self.channels.at(actor)?)?;
        channel.members[channel.position_of(id)?].shown()
    }

    /// A lost entry is due again, unless a newer one has left since.
    #[inline]
    pub fn settle(&mut self, receipt: &Receipt, outcome: Outcome) {
        let handle = self.channels.handle(receipt.channel);
        let Some(channel) = self.channels.get_mut(handle) else { return };
        let Some(index) = channel
            .position_of(receipt.id)
            .filter(|&index| channel.members[index].born <= outcome.tick)
        else {
            return;
        };
        channel.in_pipe &= outcome.carrier != Carrier::Pipe;
        let (has_closed, since) =
            (channel.members[index].settle(receipt, outcome), channel.due_since);
        if has_closed {
            let has_large_values = channel.members.remove(index).large().has_pushed;
            // The object may have become visible again meanwhile.
            let (id, is_open) = (channel.id, !channel.is_closing);
            self.channels.dropped.extend(has_large_values.then_some(receipt.id));
            self.channels.reopened.extend(is_open.then_some(id));
        }
        if has_closed || outcome.fate == Fate::Lost {
            self.channels.edit(handle, since, |_| ());
        }
    }

    /// Stops the rows that are going out in fragments on channels that have begun to close.
    pub fn withdraw(&mut self, sender: &mut StateSender) {
        let channel_of =
            |receipt: &Receipt| self.channels.get(self.channels.handle(receipt.channel));
        for (receipt, tick) in sender.withdraw(|receipt| {
            channel_of(receipt).is_some_and(|channel| channel.is_closing && !channel.is_pinned())
        }) {
            self.settle(&receipt, Outcome { tick, carrier: Carrier::Pipe, fate: Fate::Lost });
        }
    }

    pub fn channel_state(&self, world: &World, place: Place) -> Option<ChannelState> {
        let (handle, is_dormant) = (self.channels.at(place)?, world.root(place).config.is_asleep());
        let at_rest = if is_dormant { ChannelState::Dormant } else { ChannelState::Open };
        Some(self.channels.get(handle).map_or(at_rest, |channel| channel.state(is_dormant)))
    }

    /// Those that are open or closing, but for the closes of static actors that never had one.
    pub fn channel_count(&self) -> usize {
        self.channels.table.count().saturating_sub(self.buried.len())
    }

    /// Whether an object that was last sent in motion has since had nothing new to send for a few ticks
    /// at most. Three probes in a row are seldom all lost.
    pub fn has_just_stopped(&self, now: Tick) -> bool {
        let mut coasting =
            self.channels.coasting.iter().filter_map(|&handle| self.channels.get(handle));
        coasting.any(|channel| now.since(channel.last_sent) <= 3)
    }

    /// The channels that have been due for more than `ticks`.
    pub fn starved(&self, now: Tick, ticks: u64) -> usize {
        let waiting = self
            .channels
            .table
            .awake()
            .filter(|channel| channel.listed.opens || channel.listed.due);
        waiting.filter(|channel| channel.is_due() && now.since(channel.due_since) > ticks).count()
    }
}

fn leave_range(channel: &mut Channel, outlook: &Outlook, place: Place, views: &mut Views) {
    if outlook.world.root(place).config.keep {
        (channel.is_kept, channel.lingering_since) = (true, None);
        channel.follow(outlook, place, false, views);
    } else {
        channel.close(Ending::Left, outlook.world.tick);
    }
}
