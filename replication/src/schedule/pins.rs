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

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::{
        delta::{Action, Carrier},
        presence::Ending,
        schedule::{Channel, Member},
    };

    const NOW: Tick = Tick::new(5);

    /// An actor and two subobjects that the client has, with a pin for each subobject.
    fn family() -> (Schedule, [Pin; 2]) {
        let (ids, mut schedule) = ([1, 2, 3].map(NetId::dynamic), Schedule::default());
        let mut channel = Channel::new(ids[0], None, NOW);
        channel.members.extend(ids.map(|id| Member::woken(id, Arc::default(), 0, NOW)));
        let channel = schedule.channels.insert(channel);
        (schedule, [ids[1], ids[2]].map(|id| Pin { channel, id }))
    }

    /// Ends the pin's object, or its whole channel, after which a state that was due leaves.
    fn end(schedule: &mut Schedule, pin: Pin, is_whole: bool) {
        let channel = schedule.channels.get_mut(pin.channel).unwrap();
        let index = channel.position_of(pin.id).unwrap();
        match is_whole {
            true => channel.close(Ending::Despawned, Tick::default()),
            false => channel.members[index].end(Ending::Despawned, false, Tick::default()),
        }
        let schema = crate::Schema::builder("Empty").build().unwrap();
        for member in &mut channel.members {
            let entry = member.entry(pin.channel.key, Action::Open, NOW);
            member.record(&entry, Carrier::Packet(0), None, &schema);
        }
    }

    fn due_closes(schedule: &Schedule, pin: Pin) -> usize {
        let sendable = schedule.channels.get(pin.channel).unwrap().sendable();
        sendable.filter(|(member, action)| member.is_due() && *action == Action::Close).count()
    }

    #[test]
    fn a_close_is_due_when_the_last_call_that_holds_it_has_arrived() {
        for (is_whole, second, closes) in [(false, 0, 1), (true, 0, 3), (true, 1, 3)] {
            let (mut schedule, pins) = family();
            let held = [pins[0], pins[second]].map(|pin| schedule.pin(pin));
            end(&mut schedule, pins[0], is_whole);
            for (pin, closes) in held.into_iter().zip([0, closes]) {
                schedule.unpin(pin, NOW);
                assert_eq!(due_closes(&schedule, pin), closes);
                let channel = schedule.channels.get(pin.channel).unwrap();
                assert_eq!(channel.members.iter().filter(|member| member.is_due()).count(), closes);
                assert_eq!(schedule.channels.is_behind(), closes == 0);
            }
        }
    }

    #[test]
    fn a_call_waits_until_the_client_has_its_object() {
        let (mut schedule, pins) = family();
        schedule.channels.get_mut(pins[0].channel).unwrap().members[1].known = false;
        assert_eq!(pins.map(|pin| schedule.has_arrived(pin)), [false, true]);
    }
}
