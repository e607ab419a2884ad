//! Opens and closes a connection's channels as relevancy says, and passes the world's changes on to them.

use std::collections::VecDeque;

use super::{
    channel::{Channel, ChannelIndex, Exposure, Life, Pending, Phase, RowSource},
    channels::Channels,
    extra::Extra,
    relevancy::{Relevance, RelevancyContext},
    view::PrivateRows,
};
use crate::{
    base::{LevelId, Tick},
    delta::Metadata,
    schema::Visibility,
    world::{ActorFlags, CloseReason, Despawn, Dormancy, Grant, ObjectIndex, RowChange},
};

/// The channels of one connection, with all that keeps them in step with the world.
#[derive(Debug, Default)]
pub(super) struct Scope {
    pub channels: Channels,
    pub private: PrivateRows,
    /// The actors that went out of range, each with when, oldest first.
    lingering: VecDeque<(ChannelIndex, Tick)>,
}

impl Scope {
    /// Takes in what has happened in this tick. `reviewed` are the actors whose relevancy may have
    /// changed, and one that is out of range stays for `linger` ticks.
    pub fn follow(&mut self, context: &RelevancyContext, reviewed: &[ObjectIndex], linger: u64) {
        let world = context.world;
        world.changes.despawned.iter().for_each(|despawn| self.follow_despawn(context, despawn));
        reviewed.iter().for_each(|&actor| self.review(context, actor));
        while let Some(id) = self.channels.reopened.pop() {
            world.index_of(id).into_iter().for_each(|actor| self.review(context, actor));
        }
        while let Some(&(actor, since)) =
            self.lingering.front().filter(|(_, since)| world.tick.since(*since) >= linger)
        {
            self.lingering.pop_front();
            if self.channels[actor].extra().lingering_since == Some(since) {
                self.leave_range(context, actor);
            }
        }
        // Reviews come first, so that no channel takes a row that its client may no longer see.
        for group in world.changes.groups() {
            for change in group.among(&self.channels.objects) {
                self.follow_change(context, change);
            }
        }
    }

    /// Gives a changed object's new row to its channel.
    #[inline(always)]
    fn follow_change(&mut self, context: &RelevancyContext, change: &RowChange) {
        let (world, channels) = (context.world, &mut self.channels);
        let Some(index) = channels.of_object(change.object) else { return };
        let channel = &mut channels[index];
        let (actor, has_levels) = (channel.actor, channel.has_levels);
        let range = context.levels(change.actor, has_levels);
        let row = match channel.source {
            RowSource::Whole => change.row,
            RowSource::Public => change.public_row,
            RowSource::Frozen => return,
            RowSource::Private => {
                let relation = context.relation(world.actor_data(change.actor));
                let is_new = channels[actor].phase == Phase::Unsent;
                let exposure = Exposure { relation, is_live: true, is_new, is_last: false };
                channels[index].follow(world, exposure, range, &mut self.private);
                channels.refine(actor, range, world, self.private.rows(world));
                return channels.refresh(actor);
            }
        };
        let rows = self.private.rows(world);
        if has_levels {
            channel.take_row(row, range, world, rows);
            if channel.is_due() {
                channels.list(actor);
            }
            // The actor may have moved, and taken its other objects along.
            channels.refine(actor, range, world, rows);
        } else if row != channel.wanted {
            channel.want(row, world.tick, rows, &world.protocol);
            channels.list(actor);
        }
    }

    fn follow_despawn(&mut self, context: &RelevancyContext, despawn: &Despawn) {
        let (world, channels) = (context.world, &mut self.channels);
        let Some(index) = channels.of_object(despawn.object) else {
            if despawn.is_actor
                && LevelId::of(despawn.id)
                    .is_some_and(|level| context.interest.has_loaded(world, level))
            {
                channels.add_tombstone(despawn.id, world.tick);
            }
            return;
        };
        channels.detach(index);
        // A subobject's channel ends with its actor's, or when that is reviewed.
        if despawn.is_actor {
            // The client has a static actor whether it was sent or not. One that an RPC needs is sent first.
            if despawn.id.serial().is_none()
                && channels[index].phase == Phase::Unsent
                && !channels.has_pending_rpcs(index)
            {
                channels[index].phase = Phase::Opening;
            }
            if despawn.owner != Some(context.client) {
                disown(channels, index);
            }
            channels.close(index, CloseReason::Despawned, world.tick);
            channels.refresh(index);
        }
    }

    /// Moves one actor's channels toward what the client should have.
    pub fn review(&mut self, context: &RelevancyContext, object: ObjectIndex) {
        let (world, relevance) = (context.world, context.relevance(object));
        let (data, tick) = (world.actor_data(object), world.tick);
        let actor = match self.channels.of_object(object) {
            Some(actor) => actor,
            None if relevance == Relevance::Relevant && !data.pristine => self
                .channels
                .insert(Channel::new(world[object].id, world[object].kind, object, tick), None),
            None => return,
        };
        let channel = &self.channels[actor];
        let (is_closing, is_kept) = (channel.life != Life::Live, channel.extra().is_kept);
        let is_dropped = match relevance {
            Relevance::Relevant => false,
            Relevance::OutOfRange => {
                channel.phase == Phase::Unsent || (is_kept && !data.config.keep_out_of_range)
            }
            Relevance::Hidden => true,
        };
        if data.client != Some(context.client) && (is_closing || is_dropped) {
            disown(&mut self.channels, actor);
        }

        let channel = &mut self.channels[actor];
        if is_closing {
            channel.set(|extra| &mut extra.awaits_reopening, relevance == Relevance::Relevant);
        } else if is_dropped {
            self.channels.close(actor, CloseReason::Left, tick);
        } else {
            if relevance == Relevance::Relevant {
                channel.set(|extra| &mut extra.is_kept, false);
                channel.set(|extra| &mut extra.lingering_since, None);
            } else if !is_kept && channel.extra().lingering_since.is_none() {
                channel.extra_mut().lingering_since = Some(tick);
                self.lingering.push_back((actor, tick));
            }
            // Falling asleep flushes the actor, since nothing later would correct what is left out now.
            let is_asleep = data.config.dormancy == Dormancy::Partial
                && context.interest.dormant.contains(&channel.id);
            let is_flushed =
                data.flushed_at == Some(tick) || (is_asleep && !channel.extra().is_asleep);
            channel.set(|extra| &mut extra.is_asleep, is_asleep);
            let is_live = !channel.extra().is_kept && (!is_asleep || is_flushed);
            self.follow_family(context, actor, is_live);
            if is_flushed {
                self.channels.for_family(actor, |channel| {
                    channel.pending =
                        if channel.is_due() { Pending::Urgent } else { Pending::Nothing }
                });
            }
        }
        self.channels.refresh(actor);
    }

    fn leave_range(&mut self, context: &RelevancyContext, actor: ChannelIndex) {
        if context.world.actor_data(self.channels[actor].object).config.keep_out_of_range {
            let extra = self.channels[actor].extra_mut();
            (extra.is_kept, extra.lingering_since) = (true, None);
            self.follow_family(context, actor, false);
        } else {
            self.channels.close(actor, CloseReason::Left, context.world.tick);
        }
        self.channels.refresh(actor);
    }

    /// Gives an actor's channel those of the subobjects that the client should have, and each the row
    /// that it may see. Unless `is_live`, it only takes away, and answers the requests of a client in range.
    fn follow_family(&mut self, context: &RelevancyContext, actor: ChannelIndex, is_live: bool) {
        let (world, tick, channels) = (context.world, context.world.tick, &mut self.channels);
        let Extra { is_kept, is_asleep, .. } = *channels[actor].extra();
        let (first, is_new) = (channels[actor].object, channels[actor].phase == Phase::Unsent);
        let relation = context.relation(world.actor_data(first));
        let exposure = Exposure { relation, is_live, is_new, is_last: is_kept || is_asleep };
        // What the client keeps without updates is not where the actor is, so it has no known distance.
        let has_levels = !exposure.is_last && context.has_levels(first);
        let range = context.levels(first, has_levels);
        let mut awaits_reopening = false;

        for member in world.family(first) {
            let object = &world[member];
            let is_there = |parent| {
                channels.of_object(parent).is_some_and(|parent| channels[parent].life == Life::Live)
            };
            // A static subobject exists wherever its parent does, if only with blank fields.
            let is_visible = object.parent.is_none_or(is_there)
                && context.interest.shared.has_type(object.kind)
                && (object.is_static
                    || world.visibility_limit(member, relation) > Visibility::Hidden);
            let index = match channels.of_object(member) {
                Some(index) if is_visible && channels[index].life == Life::Live => index,
                Some(index) => {
                    awaits_reopening |= is_visible;
                    channels[index].end(CloseReason::Left, false, tick);
                    continue;
                }
                None if is_visible && is_live => {
                    channels.insert(Channel::new(object.id, object.kind, member, tick), Some(actor))
                }
                None => continue,
            };
            let channel = &mut channels[index];
            (channel.is_static, channel.has_levels) = (object.is_static, has_levels);
            if is_kept {
                channel.set(|extra| &mut extra.requests, Vec::new());
            }
            channel.follow(world, exposure, range, &mut self.private);
            let stale_since = match is_live {
                true if is_asleep => Some(tick + 1),
                true => object.stale_since,
                false => channel.extra().stale_since.or(Some(tick)),
            };
            channel.set(|extra| &mut extra.stale_since, stale_since);
            let flags = ActorFlags {
                owned: relation.owner,
                autonomous: relation.autonomous,
                out_of_range: is_kept,
            };
            let flags = if index == actor { flags } else { ActorFlags::default() };
            let parent =
                object.parent.filter(|&parent| parent != first).map(|parent| world[parent].id);
            channel.set_metadata(Metadata { flags, parent, ..channel.extra().metadata }, tick);
        }
        channels[actor].set(|extra| &mut extra.awaits_reopening, awaits_reopening);
        channels.for_family(actor, |channel| {
            if channel.object == ObjectIndex::NONE {
                channel.end(CloseReason::Despawned, false, tick);
            }
        });
    }

    /// The client has unloaded a level, and with it what it was sent of its static actors.
    pub fn leave_level(&mut self, level: LevelId, tick: Tick) {
        let of_level =
            self.channels.actors().filter(|(_, channel)| LevelId::of(channel.id) == Some(level));
        for actor in of_level.map(|(actor, _)| actor).collect::<Vec<_>>() {
            self.channels.close(actor, CloseReason::Left, tick);
            self.channels.refresh(actor);
        }
    }
}

/// The client does not own the actor, and a closing channel that opens for an RPC must not say that it does.
fn disown(channels: &mut Channels, actor: ChannelIndex) {
    channels.for_family(actor, |channel| {
        let metadata = Metadata {
            flags: ActorFlags::default(),
            grant: Grant::default(),
            ..channel.extra().metadata
        };
        channel.set(|extra| &mut extra.metadata, metadata);
    });
}
