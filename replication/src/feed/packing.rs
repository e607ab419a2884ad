//! Shares each packet of a turn among its sections.

use tickwire_codec::range::RangeEncoder;

use super::Feed;
use crate::{
    control::Control,
    delta::Draft,
    link::{Cost, Link, Plan, Sections, Seq, Turn, Writer},
    schedule::Choice,
    section::SectionSet,
    world::World,
};

/// After this many turns in which no state fitted beside the calls, it goes in fragments.
const MAX_STALLED_TURNS: u32 = 3;

/// What a turn has to send.
pub(crate) struct Cargo<'a> {
    pub control: &'a mut Control,
    pub registered: &'a mut SectionSet,
    pub draft: &'a mut Draft,
    /// Nothing while only control messages flow.
    pub choice: Option<Choice>,
}

impl Feed {
    /// Has the link send the cargo and the queued calls, and returns the bytes that it took.
    pub fn send(&mut self, link: &mut Link, turn: Turn, cargo: Cargo, world: &World) -> usize {
        let Cargo { control, registered, draft, choice } = cargo;
        let (rest, spent_on_state) = (link.rests(world.tick).assumed, self.state.ledger.addressing);
        self.outbox.begin_turn(self.state.has_content(draft));
        let is_stalled = self.stalled_turns >= MAX_STALLED_TURNS;
        let spent = link.send(
            turn,
            &mut Packer {
                cargo: Cargo { control, registered, draft, choice },
                feed: self,
                is_stalled,
                sections: Sections::NONE,
            },
        );

        let Some(choice) = choice.filter(|choice| choice.is_drafted) else { return spent };
        let has_leftovers = self.state.has_content(draft);
        if self.state.ledger.addressing != spent_on_state {
            self.stalled_turns = 0;
        } else if has_leftovers {
            self.stalled_turns = self.stalled_turns.saturating_add(1);
        }
        self.saturated_ticks +=
            u64::from(choice.is_saturated || has_leftovers || self.outbox.has_backlog());
        self.grants += self.schedule.record(world, draft, rest);
        if world.rewind_ticks > 0 {
            let told = [rest, link.rests(world.tick).assumed];
            told.into_iter().flatten().for_each(|tick| self.rests.push(tick, world.rewind_ticks));
        }
        spent
    }
}

struct Packer<'a> {
    cargo: Cargo<'a>,
    feed: &'a mut Feed,
    /// Whether state has gone without for so long that what calls leave of a packet must do.
    is_stalled: bool,
    sections: Sections,
}

impl Writer for Packer<'_> {
    fn digest(&self) -> u64 {
        self.feed.state.digest()
    }

    fn has_content(&self) -> bool {
        let (Cargo { control, registered, draft, choice }, Feed { state, outbox, .. }) =
            (&self.cargo, &*self.feed);
        control.has_content()
            || (choice.is_some()
                && (state.has_content(draft) || outbox.has_content() || registered.has_content()))
    }

    fn plan(&mut self, room: Cost, roomy: bool) -> Plan {
        let (Cargo { control, registered, draft, choice }, Feed { state, outbox, .. }) =
            (&mut self.cargo, &mut *self.feed);
        let control = control.plan(room);
        self.sections = Sections::NONE.with(Sections::CONTROL, control.is_some());
        let Some(choice) = choice else {
            return Plan { sections: self.sections, ..Plan::default() };
        };

        let room = room - control.unwrap_or_default();
        let registered = registered.plan(room, state.has_content(draft) || outbox.has_content());
        let (room, reserved) = (room - registered.unwrap_or_default(), outbox.reserved());
        let is_all_there_is = (roomy && reserved == Cost::ZERO && registered.is_none())
            || (self.is_stalled && room > reserved);
        let has_state = state.plan(draft, room - reserved, is_all_there_is);
        let has_messages =
            outbox.plan(if has_state { room - state.planned_cost(draft) } else { room });
        self.sections = self
            .sections
            .with(Sections::STATE, has_state)
            .with(Sections::MESSAGES, has_messages)
            .with(Sections::REGISTERED, registered.is_some());
        Plan {
            sections: self.sections,
            caught_up: choice.is_complete && state.plan_sends_all(draft),
            is_optimistic: has_state && draft.is_optimistic(),
        }
    }

    fn write(&self, encoder: &mut RangeEncoder) {
        self.cargo.control.write(encoder);
        if self.sections.has(Sections::STATE) {
            self.feed.state.write(self.cargo.draft, encoder);
        }
        if self.sections.has(Sections::MESSAGES) {
            self.feed.outbox.write(encoder);
        }
        if self.sections.has(Sections::REGISTERED) {
            self.cargo.registered.write(encoder);
        }
    }

    fn commit(&mut self, seq: Seq) {
        self.cargo.control.commit_sent(seq);
        if self.sections.has(Sections::STATE) {
            self.feed.state.commit(self.cargo.draft, seq);
            self.is_stalled = false;
        }
        if self.sections.has(Sections::MESSAGES) {
            self.feed.outbox.commit(seq);
        }
        if self.sections.has(Sections::REGISTERED) {
            self.cargo.registered.commit_sent(seq);
        }
    }
}
