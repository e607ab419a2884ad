//! The actors that a client predicts. They go first, and in every tick that sends even if they have not
//! changed, so a client that has a state of one tick for each of them knows that none is stale.

use tickwire_codec::NetId;

use super::{
    channel::{ChannelIndex, Life, Listing, RowSource},
    channels::Channels,
};
use crate::{entropy::Cost, world::World};

/// The predicted actors should leave one part in this many of the room to the others.
const OTHERS_SHARE: u64 = 4;

/// About what a packet's header, acks and addressing take.
const OVERHEAD: Cost = Cost::bits(32);

/// Once the others have all waited for this many ticks, the predicted actors are ranked among them until
/// one of them is sent.
const LONGEST_WAIT: u32 = 6;

/// What one connection keeps of its predicted actors.
#[derive(Debug, Default)]
pub(super) struct PredictedActors {
    /// Those that go first in this tick, in the game's order.
    pub due: Vec<ChannelIndex>,
    /// What their entries cost in this tick's draft.
    pub cost: Cost,
    /// How many like them would have fitted their share of the last tick that sent any.
    pub capacity: Option<usize>,
    /// The channels of all of them, due or not.
    members: Vec<ChannelIndex>,
    /// For how many ticks others have had something to send, and none of them has been sent.
    others_waited: u32,
}

impl PredictedActors {
    /// Makes the actors due, unless it is the others' turn.
    pub fn make_due(&mut self, ids: &[NetId], channels: &mut Channels, world: &World) {
        self.due.clear();
        self.members.clear();
        self.members
            .extend(ids.iter().filter_map(|&id| channels.of_object(world.index_of(id).ok()?)));
        for &actor in self.members.iter().filter(|_| self.others_waited < LONGEST_WAIT) {
            let channel = &channels[actor];
            if channel.source != RowSource::Frozen && !channel.extra().is_fragmented {
                channels.for_family(actor, |channel| {
                    if channel.life == Life::Live {
                        channel.make_urgent(world.tick);
                    }
                });
                channels.refresh(actor);
                self.due.extend((channels[actor].listing != Listing::Idle).then_some(actor));
            }
        }
    }

    /// Ends a tick, in which entries of these actors were sent.
    pub fn on_sent(&mut self, mut actors: impl Iterator<Item = ChannelIndex>, is_saturated: bool) {
        let do_others_wait = is_saturated
            && !self.members.is_empty()
            && actors.all(|actor| self.members.contains(&actor));
        self.others_waited = if do_others_wait { self.others_waited.saturating_add(1) } else { 0 };
    }

    /// Works out the capacity, from the tick's `room` and what registered sections took of it.
    pub fn measure(&mut self, room: Cost, sections: Cost) {
        if !self.due.is_empty() {
            let left = (room - sections - OVERHEAD).0;
            let each = (self.cost.0 / self.due.len() as u64).max(1);
            let count = (left - left / OTHERS_SHARE) / each;
            self.capacity = Some(count.try_into().unwrap_or(usize::MAX));
        }
    }
}
