//! Collects the actors that are due on a connection: those of which the client lacks something.

use super::{
    channel::{Channel, ChannelIndex, Life, Pending},
    channels::Channels,
    priority::{Rank, ShownError},
};
use crate::{
    base::capacity_to_keep,
    link::PeerCompleteTicks,
    world::{ObjectIndex, Rows, World, has_turn},
};

/// An actor that has not changed for this many seconds is at rest, and is made exact.
const REST_SECONDS: f64 = 0.5;

/// The actors that may be sent in this tick. The connections of one thread reuse these lists.
#[derive(Debug, Default)]
pub(super) struct DueActors {
    pub due: Vec<ChannelIndex>,
    /// The actors that were sent lately, and have not changed since.
    stopped: Vec<ChannelIndex>,
    /// Working memory for ranking.
    pub ranked: Vec<(Rank, ChannelIndex)>,
}

impl DueActors {
    /// Lists the active actors that may be sent, and drops those that need nothing more. Returns whether
    /// something that the client lacks is put off to a later tick. `was_saturated` says that the budget
    /// held back an update in the last tick, and so will probably do so in this one.
    pub fn collect(
        &mut self,
        channels: &mut Channels,
        world: &World,
        rows: Rows,
        complete: PeerCompleteTicks,
        was_saturated: bool,
    ) -> bool {
        self.due.clear();
        self.stopped.clear();
        let mut is_put_off = !channels.transferring.is_empty();
        let mut active = std::mem::take(&mut channels.active);
        active.sort_unstable();
        active.retain_mut(|(slot, actor)| {
            let channel = &channels[*actor];
            *slot = channel.slot;
            let lone = channels.lone_update(*actor, None).map(|index| &channels[index]);
            if lone.is_some_and(|channel| channel.is_due() && !channel.is_throttled) {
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
                && complete.acked <= Some(channels.last_sent(*actor, world.tick))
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
        // stopped. Otherwise it extrapolates them, so each must be stopped by a repeat of its row.
        if is_put_off || was_saturated {
            let is_repeated = |&actor: &ChannelIndex| {
                channels
                    .family(actor)
                    .any(|(_, channel)| channel.is_extrapolated(complete.acked, world, rows))
                    && may_send(channels, actor, world, rows, complete.without_assuming())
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
    let family = channels.family(actor).map(|(_, channel)| channel);
    let (object, tick_rate) = (channels[actor].object, world.protocol.tick_rate());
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
    let mut lacking = family
        .filter(|channel| channel.is_due() || channel.is_extrapolated(complete.acked, world, rows));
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
