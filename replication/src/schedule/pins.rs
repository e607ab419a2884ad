//! Keeps an object on a client for as long as a reliable call on it is on its way.

use tickwire_codec::NetId;

use super::{Schedule, Views, channel::Handle};
use crate::{Relevance, Tick, interest::Outlook};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Pin {
    channel: Handle,
    id: NetId,
}

/// Whether a client has, or will have, the object that a call is on.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Pinning {
    /// It does; this is not yet counted.
    Possible(Pin),
    /// It will get it again, once an earlier close is confirmed.
    Later,
    Never,
}

impl Schedule {
    /// Brings the object's channel up to date, and says whether a call on it can reach the client.
    pub fn reach(&mut self, outlook: &Outlook, id: NetId, views: &mut Views) -> Pinning {
        let Ok(actor) = outlook.world.actor_place(id) else { return Pinning::Never };
        self.review(outlook, actor, views);
        let found =
            self.channels.at(actor).and_then(|handle| Some((handle, self.channels.get(handle)?)));
        let Some((handle, channel)) =
            found.filter(|(_, channel)| channel.is_closing || !channel.is_kept)
        else {
            return Pinning::Never;
        };
        match channel.position_of(id).map(|index| channel.members[index].ending) {
            Some(None) => Pinning::Possible(Pin { channel: handle, id }),
            None if !channel.is_closing => Pinning::Never,
            _ if outlook.relevance(actor) == Relevance::Relevant => Pinning::Later,
            _ => Pinning::Never,
        }
    }

    pub fn pin(&mut self, pin: Pin) -> Pin {
        if let Some(channel) = self.channels.get_mut(pin.channel) {
            channel
                .needed_by(pin.id)
                .into_iter()
                .for_each(|index| channel.members[index].pins += 1);
        }
        pin
    }

    /// Whether the client is known to have the object, so that the call may go.
    pub fn has_arrived(&self, pin: Pin) -> bool {
        self.channels
            .get(pin.channel)
            .and_then(|channel| Some(channel.members[channel.position_of(pin.id)?].known))
            .unwrap_or(true)
    }

    pub fn unpin(&mut self, pin: Pin, tick: Tick) {
        self.channels.edit(pin.channel, tick, |channel| {
            for index in channel.needed_by(pin.id) {
                let member = &mut channel.members[index];
                member.pins = member.pins.saturating_sub(1);
                if !channel.is_closing && member.pins == 0 {
                    member.release();
                }
            }
            if channel.is_closing && !channel.is_pinned() {
                channel.members.iter_mut().for_each(|member| member.release());
            }
        });
    }
}
