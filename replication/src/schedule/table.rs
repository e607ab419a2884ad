//! Where a connection's channels are kept.
//!
//! Most actors of a large world never change, and their channels have next to nothing to remember.
//! Such a channel is put to rest in a tenth of the memory, and woken when it is next changed.

use std::sync::Arc;

use smallvec::smallvec;
use tickwire_codec::NetId;

use super::{
    channel::{Channel, Handle, Listings},
    member::Member,
};
use crate::{
    Tick, capacity,
    delta::{ChannelKey, Snapshot},
    timeline::{Stamp, States},
    world::Place,
};

/// A channel is put to rest no sooner than this many ticks after it was last sent.
const RESTLESS_TICKS: u64 = 16;

/// Generations are only compared for equality. They start near their end, so that every test wraps them.
const FIRST_GENERATION: u32 = u32::MAX - 1;

#[derive(Debug)]
enum Occupant {
    Nobody,
    /// At this index among the channels that are awake.
    Awake(u32),
    Resting {
        id: NetId,
        place: Place,
        row: Arc<Snapshot>,
        flags: u8,
        last_sent: Tick,
    },
}

#[derive(Debug, Default)]
pub(super) struct Table {
    /// By key.
    occupants: Vec<Occupant>,
    generations: Vec<u32>,
    free: Vec<ChannelKey>,
    awake: Vec<(ChannelKey, Channel)>,
    /// The next of those to be offered a rest.
    next_offered: usize,
}

impl Table {
    #[inline]
    pub fn handle(&self, key: ChannelKey) -> Handle {
        Handle { key, generation: self.generations[key.0 as usize] }
    }

    #[inline]
    fn occupant(&self, handle: Handle) -> Option<&Occupant> {
        let at = handle.key.0 as usize;
        self.occupants.get(at).filter(|_| self.generations[at] == handle.generation)
    }

    /// Nothing for a channel that is gone, or at rest.
    #[inline]
    pub fn get(&self, handle: Handle) -> Option<&Channel> {
        match self.occupant(handle)? {
            &Occupant::Awake(index) => Some(&self.awake[index as usize].1),
            _ => None,
        }
    }

    /// Wakes a channel that is at rest.
    #[inline]
    pub fn get_mut(&mut self, handle: Handle) -> Option<&mut Channel> {
        match self.occupant(handle)? {
            &Occupant::Awake(index) => Some(&mut self.awake[index as usize].1),
            _ => self.wake(handle.key),
        }
    }

    /// The one state that rewinding needs of a channel that is at rest.
    pub fn resting_states(&self, handle: Handle) -> Option<States> {
        let Occupant::Resting { row, last_sent, .. } = self.occupant(handle)? else { return None };
        Some(States::new(Stamp::at(*last_sent), row.lanes(), &[]))
    }

    pub fn count(&self) -> usize {
        self.occupants.len() - self.free.len()
    }

    pub fn awake(&self) -> impl ExactSizeIterator<Item = &Channel> {
        self.awake.iter().map(|(_, channel)| channel)
    }

    /// Every channel, with its actor.
    pub fn actors(&self) -> impl Iterator<Item = (Handle, NetId)> {
        (0..).map(ChannelKey).zip(&self.occupants).filter_map(|(key, occupant)| match *occupant {
            Occupant::Nobody => None,
            Occupant::Awake(index) => Some((self.handle(key), self.awake[index as usize].1.id)),
            Occupant::Resting { id, .. } => Some((self.handle(key), id)),
        })
    }

    pub fn insert(&mut self, channel: Channel) -> Handle {
        let key = self.free.pop().unwrap_or_else(|| {
            capacity::push(&mut self.occupants, Occupant::Nobody);
            capacity::push(&mut self.generations, FIRST_GENERATION);
            ChannelKey(self.occupants.len() as u32 - 1)
        });
        self.seat(key, channel);
        self.handle(key)
    }

    pub fn remove(&mut self, key: ChannelKey) {
        self.unseat(key, Occupant::Nobody);
        let generation = &mut self.generations[key.0 as usize];
        *generation = generation.wrapping_add(1);
        self.free.push(key);
    }

    /// Offers a rest to some of the channels, and to many while they take it. Returns whether so few
    /// are left awake that memory was given back.
    pub fn offer_rests(&mut self, now: Tick, rewind_ticks: u64) -> bool {
        let mut refusals = self.awake.len().div_ceil(16);
        while refusals > 0 && !self.awake.is_empty() {
            self.next_offered %= self.awake.len();
            let (key, channel) = &self.awake[self.next_offered];
            match at_rest(channel, now, rewind_ticks) {
                Some(resting) => self.unseat(*key, resting),
                None => (self.next_offered, refusals) = (self.next_offered + 1, refusals - 1),
            }
        }
        let is_excessive = self.awake.capacity() > 2 * self.awake.len() + 64;
        if is_excessive {
            self.awake.shrink_to(self.awake.len() + self.awake.len() / 4);
        }
        is_excessive
    }

    fn wake(&mut self, key: ChannelKey) -> Option<&mut Channel> {
        let occupant = std::mem::replace(&mut self.occupants[key.0 as usize], Occupant::Nobody);
        let Occupant::Resting { id, place, row, flags, last_sent } = occupant else { return None };
        let members = smallvec![Member::woken(id, row, flags, last_sent)];
        self.seat(key, Channel { members, ..Channel::new(id, Some(place), last_sent) });
        self.awake.last_mut().map(|(_, channel)| channel)
    }

    fn seat(&mut self, key: ChannelKey, channel: Channel) {
        self.occupants[key.0 as usize] = Occupant::Awake(self.awake.len() as u32);
        capacity::push(&mut self.awake, (key, channel));
    }

    fn unseat(&mut self, key: ChannelKey, next: Occupant) {
        if let Occupant::Awake(index) = std::mem::replace(&mut self.occupants[key.0 as usize], next)
        {
            self.awake.swap_remove(index as usize);
            if let Some((moved, _)) = self.awake.get(index as usize) {
                self.occupants[moved.0 as usize] = Occupant::Awake(index);
            }
        }
    }
}

fn at_rest(channel: &Channel, now: Tick, rewind_ticks: u64) -> Option<Occupant> {
    let &Channel { id, place, last_sent, .. } = channel;
    let is_idle = now.since(last_sent) > RESTLESS_TICKS + rewind_ticks
        && channel.is_following()
        && channel.listed == Listings::default()
        && channel.lingering_since.is_none()
        && !(channel.is_flushed || channel.awaits_reopening || channel.in_pipe);
    let ([actor], true) = (&channel.members[..], is_idle) else { return None };
    let (row, flags) = actor.at_rest(last_sent)?;
    Some(Occupant::Resting { id, place: place?, row, flags, last_sent })
}

#[cfg(test)]
mod tests {
    use super::*;

    const SENT: Tick = Tick::new(5);

    fn rests_after(ticks: u64, change: fn(&mut Channel)) -> bool {
        let (id, mut table) = (NetId::dynamic(1), Table::default());
        let mut channel = Channel::new(id, Some(Place::default()), SENT);
        channel.members.push(Member::woken(id, Arc::default(), 0, SENT));
        change(&mut channel);
        let handle = table.insert(channel);
        table.offer_rests(SENT + ticks, 0);
        let rests = table.get(handle).is_none();
        assert_eq!(
            table.get_mut(handle).map(|channel| (channel.id, channel.last_sent)),
            Some((id, SENT))
        );
        rests
    }

    #[test]
    fn a_channel_rests_once_it_has_long_been_quiet() {
        assert!(!rests_after(RESTLESS_TICKS, |_| ()));
        assert!(rests_after(RESTLESS_TICKS + 1, |_| ()));
    }

    #[test]
    fn anything_that_a_rest_would_forget_keeps_it_awake() {
        let reasons: [fn(&mut Channel); 8] = [
            |channel| channel.is_kept = true,
            |channel| channel.listed.coasting = true,
            |channel| channel.lingering_since = Some(SENT),
            |channel| channel.is_flushed = true,
            |channel| channel.awaits_reopening = true,
            |channel| channel.in_pipe = true,
            |channel| channel.place = None,
            |channel| {
                channel.members.push(Member::woken(NetId::dynamic(2), Arc::default(), 0, SENT))
            },
        ];
        for (index, reason) in reasons.into_iter().enumerate() {
            assert!(!rests_after(100, reason), "reason {index}");
        }
    }
}
