//! The events that wait for the game, to be taken at once or at render time.

use std::collections::VecDeque;

use super::{
    changes::{ChangedFields, FieldBits},
    event::ClientEvent,
};
use crate::{
    base::{Moment, Tick},
    schema::{Protocol, TypeIndex},
};
use tickwire_codec::NetId;

enum Waiting {
    /// Nearly every event is this one. It gets its schema when it is taken, since counting a reference
    /// would stall the updates around it.
    Changed(NetId, TypeIndex, FieldBits, Tick),
    Other(ClientEvent),
}

#[derive(Default)]
pub(super) struct Events {
    /// Each event has a number, which gives the order of both queues together.
    count: u64,
    /// The events up to this number do not wait.
    hurried: u64,
    /// Those about the picture, each with the moment at which it is seen to happen.
    timed: VecDeque<(u64, Moment, Waiting)>,
    /// Those about this client's own part, which never wait.
    urgent: VecDeque<(u64, ClientEvent)>,
}

impl Events {
    pub fn len(&self) -> usize {
        self.timed.len() + self.urgent.len()
    }

    #[inline]
    pub fn push(&mut self, due: impl Into<Moment>, event: ClientEvent) {
        self.count += 1;
        self.timed.push_back((self.count, due.into(), Waiting::Other(event)));
    }

    /// Adds a [`ClientEvent::Changed`].
    #[inline(always)]
    pub fn push_change(
        &mut self,
        due: Moment,
        id: NetId,
        kind: TypeIndex,
        fields: FieldBits,
        tick: Tick,
    ) {
        self.count += 1;
        self.timed.push_back((self.count, due, Waiting::Changed(id, kind, fields, tick)));
    }

    /// The number of the last event so far.
    pub fn mark(&self) -> u64 {
        self.count
    }

    /// Makes the events up to a mark due, so that no urgent one overtakes them.
    pub fn hurry(&mut self, mark: u64) {
        self.hurried = self.hurried.max(mark);
    }

    pub fn push_urgent(&mut self, event: ClientEvent) {
        self.count += 1;
        self.urgent.push_back((self.count, event));
    }

    /// The first event, but for those that are seen after `render_time` and all behind them.
    #[inline]
    pub fn pop(&mut self, render_time: Option<Moment>, protocol: &Protocol) -> Option<ClientEvent> {
        let is_next = |(number, due, _): &(u64, Moment, _)| {
            (*number <= self.hurried || render_time.is_none_or(|now| *due <= now))
                && self.urgent.front().is_none_or(|(urgent, _)| number < urgent)
        };
        if self.timed.front().is_some_and(is_next) {
            self.timed.pop_front().map(|(.., waiting)| match waiting {
                Waiting::Changed(id, kind, bits, tick) => ClientEvent::Changed {
                    id,
                    fields: ChangedFields::new(protocol.schema_at(kind), bits),
                    tick,
                },
                Waiting::Other(event) => event,
            })
        } else {
            self.urgent.pop_front().map(|(_, event)| event)
        }
    }
}
