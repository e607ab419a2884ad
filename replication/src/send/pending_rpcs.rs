//! Keeps an object on a client for as long as a reliable RPC on it is on its way.

use super::{
    channel::{Channel, ChannelIndex, Life},
    channels::Channels,
    relevancy::{Relevance, RelevancyContext},
    scope::Scope,
};
use crate::base::Tick;
use tickwire_codec::NetId;

/// The object that a reliable RPC is on, as the outbox holds it beside the RPC.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PendingRpc {
    channel: ChannelIndex,
    id: NetId,
    /// How often the connection's channels had been restarted.
    restarts: u64,
}

/// Whether a client has, or will have, the object that an RPC is on.
#[derive(Clone, Copy, Debug)]
pub(super) enum Reach {
    Through(ChannelIndex),
    /// It will get it again, once an earlier close has been acknowledged.
    Later,
    Never,
}

impl Scope {
    /// Brings the object's channel up to date, and says whether an RPC on it can reach the client.
    pub(super) fn reach(&mut self, context: &RelevancyContext, id: NetId) -> Reach {
        let Ok(object) = context.world.index_of(id) else { return Reach::Never };
        let actor_object = context.world[object].actor;
        self.review(context, actor_object);
        let Some(actor) = self.channels.of_object(actor_object).map(|actor| &self.channels[actor])
        else {
            return Reach::Never;
        };
        match self.channels.of_object(object) {
            _ if actor.life == Life::Live && actor.extra().is_kept => Reach::Never,
            Some(index) if self.channels[index].life == Life::Live => Reach::Through(index),
            None if actor.life == Life::Live => Reach::Never,
            _ if context.relevance(actor_object) == Relevance::Relevant => Reach::Later,
            _ => Reach::Never,
        }
    }
}

impl PendingRpc {
    /// Keeps the channel at `index` from closing, and those that the client needs with it.
    pub(super) fn hold(channels: &mut Channels, index: ChannelIndex, restarts: u64) -> Self {
        channels
            .needed_by(index)
            .into_iter()
            .for_each(|needed| channels[needed].extra_mut().pending_rpcs += 1);
        Self { channel: index, id: channels[index].id, restarts }
    }

    /// Whether the RPC may go, because the client is known to have its object.
    pub(super) fn may_go(self, channels: &Channels, restarts: u64) -> bool {
        self.channel(channels, restarts).is_none_or(Channel::is_known)
    }

    /// The RPC has arrived, so the closes that waited for it are due.
    pub(super) fn release(self, channels: &mut Channels, restarts: u64, tick: Tick) {
        let Some(actor) = self.channel(channels, restarts).map(|channel| channel.actor) else {
            return;
        };
        for needed in channels.needed_by(self.channel) {
            let extra = channels[needed].extra_mut();
            extra.pending_rpcs = extra.pending_rpcs.saturating_sub(1);
        }
        if !channels.is_held(actor) {
            channels.for_family(actor, |channel| {
                if matches!(channel.life, Life::Ending(_)) && channel.extra().pending_rpcs == 0 {
                    channel.make_urgent(tick);
                }
            });
        }
        channels.refresh(actor);
    }

    fn channel(self, channels: &Channels, restarts: u64) -> Option<&Channel> {
        channels.check(self.channel, self.id).filter(|_| self.restarts == restarts)
    }
}
