//! A connection's channels, and the lists of those that need something.

use std::collections::{BinaryHeap, VecDeque};

use super::{
    channel::{Channel, Handle},
    priority::Rank,
    table::Table,
};
use crate::{NetId, Tick, delta::ChannelKey, world::Place};

/// Any list may hold handles of channels that have gone since.
#[derive(Debug, Default)]
pub(super) struct Channels {
    /// Due, with something sent before.
    pub due: Vec<Handle>,
    /// Due for the first time, and not yet ranked.
    pub new_opens: Vec<Handle>,
    /// Due for the first time.
    pub opens: BinaryHeap<(Rank, Handle)>,
    /// Sent while moving, and not known by the client to have stopped.
    pub coasting: Vec<Handle>,
    /// With large values to send, in the order of their turns.
    pub transferring: VecDeque<Handle>,
    /// With something to say that has to wait.
    pub unfinished: Vec<Handle>,
    /// Objects whose large values the client can drop.
    pub dropped: Vec<NetId>,
    /// Actors to look at again, now that a close has been confirmed.
    pub reopened: Vec<NetId>,
    pub table: Table,
    /// By place in the world, the key plus one.
    keys: Vec<u32>,
}

impl Channels {
    #[inline]
    pub fn at(&self, place: Place) -> Option<Handle> {
        self.keys.get(place.index())?.checked_sub(1).map(|key| self.handle(ChannelKey(key)))
    }

    #[inline]
    pub fn handle(&self, key: ChannelKey) -> Handle {
        self.table.handle(key)
    }

    /// Nothing for a channel that is gone, or at rest.
    #[inline]
    pub fn get(&self, handle: Handle) -> Option<&Channel> {
        self.table.get(handle)
    }

    #[inline]
    pub fn get_mut(&mut self, handle: Handle) -> Option<&mut Channel> {
        self.table.get_mut(handle)
    }

    pub fn insert(&mut self, channel: Channel) -> Handle {
        let (place, handle) = (channel.place, self.table.insert(channel));
        if let Some(place) = place {
            if self.keys.capacity() <= place.index() {
                self.keys.reserve_exact(place.index() / 8 + place.index() + 1 - self.keys.len());
            }
            self.keys.resize(self.keys.len().max(place.index() + 1), 0);
            self.keys[place.index()] = handle.key.0 + 1;
        }
        handle
    }

    /// The channel's actor is gone, and its place will be another's.
    pub fn detach(&mut self, handle: Handle) {
        if let Some(place) = self.get_mut(handle).and_then(|channel| channel.place.take()) {
            self.keys[place.index()] = 0;
        }
    }

    /// Changes a channel, and puts it on the lists that it then belongs on.
    #[inline]
    pub fn edit(&mut self, handle: Handle, tick: Tick, change: impl FnOnce(&mut Channel)) {
        let Some(channel) = self.table.get_mut(handle) else { return };
        change(channel);

        if channel.members.iter().any(|member| member.ending.is_some()) {
            // What the client never heard of needs no close.
            let is_held = channel.is_closing && channel.is_pinned();
            channel.members.retain(|member| {
                let is_needed =
                    member.ending.is_none() || member.announced || member.pins > 0 || is_held;
                self.dropped.extend((!is_needed && member.large().has_pushed).then_some(member.id));
                is_needed
            });
        }
        if channel.members.is_empty() {
            return self.remove(handle);
        }
        if !channel.listed.transferring
            && channel.members.iter().any(|member| member.large().is_behind())
        {
            channel.listed.transferring = true;
            self.transferring.push_back(handle);
        }
        if !channel.listed.unfinished && channel.is_unfinished() {
            channel.listed.unfinished = true;
            self.unfinished.push(handle);
        }
        if !(channel.listed.due || channel.listed.opens) && channel.is_due() {
            channel.due_since = tick;
            if channel.is_announced() {
                channel.listed.due = true;
                self.due.push(handle);
            } else {
                channel.listed.opens = true;
                self.new_opens.push(handle);
            }
        }
    }

    /// Whether the client lacks something that is not due: a large value, or what is unfinished.
    pub fn is_behind(&mut self) -> bool {
        let mut unfinished = std::mem::take(&mut self.unfinished);
        self.retain(&mut unfinished, |channel| {
            channel.listed.unfinished = channel.is_unfinished();
            channel.listed.unfinished
        });
        self.unfinished = unfinished;
        !self.unfinished.is_empty() || !self.transferring.is_empty()
    }

    /// Keeps in `list` the channels that are still there, and for which `keep` says so.
    #[inline]
    pub fn retain(&mut self, list: &mut Vec<Handle>, mut keep: impl FnMut(&mut Channel) -> bool) {
        list.retain(|&handle| self.get_mut(handle).is_some_and(&mut keep));
    }

    /// Gives back what a burst has left in the lists.
    pub fn trim(&mut self) {
        let needed = self.table.awake().len();
        for list in [&mut self.due, &mut self.coasting] {
            list.shrink_to(needed);
        }
    }

    fn remove(&mut self, handle: Handle) {
        self.reopened
            .extend(self.get(handle).and_then(|channel| channel.place.map(|_| channel.id)));
        self.detach(handle);
        self.table.remove(handle.key);
    }
}
