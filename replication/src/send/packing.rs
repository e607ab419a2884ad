//! Shares each of a tick's packets among control messages, state, RPCs and registered sections.
//!
//! The link asks for one packet at a time, in three steps: plan what fits, write it, and commit it as sent.

use super::{channel::ChannelIndex, scheduler::DraftStatus, sender::Sender};
use crate::{
    base::{PacketNumber, Tick},
    delta::{Action, Draft, Entry, SentEntry},
    entropy::{Cost, RangeEncoder},
    link::{Link, PacketPlan, PacketWriter, Sections, Turn},
    messages::{Control, SectionSet},
    world::World,
};

/// After this many ticks in which no state fitted beside the RPCs, the state goes in fragments.
const MAX_STALLED_TICKS: u32 = 3;

/// What a tick has to send beside the sender's RPCs.
pub(crate) struct Payload<'a> {
    pub control: &'a mut Control,
    pub registered: &'a mut SectionSet,
    pub draft: &'a mut Draft,
    /// Nothing while only control messages flow.
    pub status: Option<DraftStatus>,
}

impl Sender {
    /// Whether a control message, an RPC or a registered section must not wait for the send rate.
    pub fn has_urgent(&self, control: &Control, registered: &SectionSet) -> bool {
        control.sender.has_content() || self.outbox.has_urgent() || registered.is_urgent()
    }

    /// Has the link send the payload and the queued RPCs, and returns the bytes that it took.
    ///
    /// `HAS_OBJECTS` is false for a sender that has never had an object. That leaves the packing of state out
    /// of a program whose senders are all of that kind.
    pub fn send<const HAS_OBJECTS: bool>(
        &mut self,
        world: &World,
        link: &mut Link,
        turn: Turn,
        payload: Payload,
    ) -> usize {
        let assumed_complete = link.complete_ticks(world.tick).assumed;
        let (room, on_sections) =
            (Cost::bytes(link.room()), payload.registered.spent().sum::<Cost>());
        self.outbox.begin_turn(self.state.has_content(payload.draft));
        let mut packer = Packer::<HAS_OBJECTS> {
            payload,
            world,
            sender: self,
            has_sent_state: false,
            sections: Sections::NONE,
        };
        let spent = link.send(turn, &mut packer);
        let Packer { payload: Payload { draft, status, registered, .. }, has_sent_state, .. } =
            packer;
        let Some(status) = status.filter(|status| HAS_OBJECTS && status.is_drafted) else {
            return spent;
        };

        let has_leftovers = self.state.has_content(draft);
        self.stalled_ticks = if has_sent_state {
            0
        } else {
            self.stalled_ticks.saturating_add(has_leftovers.into())
        };
        self.saturated_ticks +=
            u64::from(status.is_saturated || has_leftovers || self.outbox.has_backlog());
        self.scheduler.predicted.measure(room, registered.spent().sum::<Cost>() - on_sections);
        let actors = draft.sent().map(|it| self.scope.channels[ChannelIndex(it.channel)].actor);
        self.scheduler.predicted.on_sent(actors, status.is_saturated || has_leftovers);
        self.record_sent(world, draft, assumed_complete);
        if draft.sent().next().is_some() {
            self.last_sent = Some(world.tick);
        }
        self.has_sent_all = !has_leftovers;
        self.scheduler.finish(&mut self.scope.channels, status.is_saturated || !draft.is_sent());
        self.state.discard(draft);
        if world.rewind_ticks > 0 {
            let told = [assumed_complete, link.complete_ticks(world.tick).assumed];
            told.into_iter()
                .flatten()
                .for_each(|tick| self.complete_ticks.push(tick, world.rewind_ticks));
        }
        spent
    }

    /// Tells each channel whose entry has left.
    fn record_sent(&mut self, world: &World, draft: &Draft, assumed_complete: Option<Tick>) {
        let channels = &mut self.scope.channels;
        for SentEntry { channel, entry, is_fragmented } in draft.sent() {
            let channel = &mut channels[ChannelIndex(channel)];
            channel.on_sent(world.tick, entry, assumed_complete, &world.protocol);
            if matches!(entry, Some(Entry { action: Action::Open(metadata), .. }) if metadata.grant.epoch != 0)
            {
                let timing = &mut channel.extra_mut().timing;
                self.grants += usize::from(!timing.was_granted);
                timing.was_granted = true;
            }
            if is_fragmented {
                let actor = channel.actor;
                channels[actor].extra_mut().is_fragmented = true;
            }
        }
    }
}

/// Fills the packets that the link asks for.
struct Packer<'a, 'b, const HAS_OBJECTS: bool> {
    payload: Payload<'a>,
    world: &'b World,
    sender: &'b mut Sender,
    has_sent_state: bool,
    /// The sections of the packet that was planned last.
    sections: Sections,
}

impl<const HAS_OBJECTS: bool> PacketWriter for Packer<'_, '_, HAS_OBJECTS> {
    fn digest(&self) -> u64 {
        self.sender.state.digest()
    }

    fn has_content(&self) -> bool {
        let Payload { control, registered, draft, status } = &self.payload;
        let Sender { state, outbox, .. } = &*self.sender;
        control.sender.has_content()
            || (status.is_some()
                && (state.has_content(draft) || outbox.has_content() || registered.has_content()))
    }

    fn plan(&mut self, room: Cost, is_largest: bool) -> PacketPlan {
        let Payload { control, registered, draft, status } = &mut self.payload;
        let Sender { state, outbox, scope, stalled_ticks, .. } = &mut *self.sender;
        let control = control.sender.plan(room);
        self.sections = Sections::NONE.with(Sections::CONTROL, control.is_some());
        let Some(status) = status else {
            return PacketPlan { sections: self.sections, ..PacketPlan::default() };
        };

        let room = room - control.unwrap_or_default();
        let registered = registered.plan(room, state.has_content(draft) || outbox.has_content());
        let (room, reserved) = (room - registered.unwrap_or_default(), outbox.reserved());
        // An actor that does not fit in the most room that it will ever get goes in fragments.
        let is_stalled = *stalled_ticks >= MAX_STALLED_TICKS && !self.has_sent_state;
        let is_most_room = (is_largest && reserved == Cost::ZERO && registered.is_none())
            || (is_stalled && room > reserved);
        let as_open = |index| {
            let index = ChannelIndex(index);
            scope.channels[index].entry(index, scope.channels.open_action(index), self.world)
        };
        let has_state = HAS_OBJECTS
            && (state.plan(draft, room - reserved)
                || (is_most_room
                    && state.fragment_first(draft, scope.private.rows(self.world), as_open)
                    && state.plan(draft, room - reserved)));
        let has_messages =
            outbox.plan(if has_state { room - state.planned_cost(draft) } else { room });

        self.sections = self
            .sections
            .with(Sections::STATE, has_state)
            .with(Sections::MESSAGES, has_messages)
            .with(Sections::REGISTERED, registered.is_some());
        PacketPlan {
            sections: self.sections,
            caught_up: status.is_complete && state.plan_sends_all(draft),
            is_optimistic: has_state && draft.is_optimistic,
        }
    }

    fn write(&self, encoder: &mut RangeEncoder) {
        self.payload.control.sender.write(encoder);
        if HAS_OBJECTS && self.sections.has(Sections::STATE) {
            self.sender.state.write(self.payload.draft, encoder);
        }
        if self.sections.has(Sections::MESSAGES) {
            self.sender.outbox.write(encoder);
        }
        if self.sections.has(Sections::REGISTERED) {
            self.payload.registered.write(encoder);
        }
    }

    fn commit(&mut self, number: PacketNumber) {
        self.payload.control.sender.on_sent(number);
        if HAS_OBJECTS && self.sections.has(Sections::STATE) {
            self.sender.state.commit(self.payload.draft, number);
            self.has_sent_state = true;
        }
        if self.sections.has(Sections::MESSAGES) {
            self.sender.outbox.commit(number);
        }
        if self.sections.has(Sections::REGISTERED) {
            self.payload.registered.commit_sent(number);
        }
    }
}
