//! The events that wait for the game, to be taken at once or at render time.

use std::collections::VecDeque;

use tickwire_codec::NetId;

use super::{
    changed_fields::{ChangedFields, FieldBits},
    event::ClientEvent,
};
use crate::{
    base::{Moment, Tick},
    schema::{Protocol, TypeIndex},
};

enum QueuedEvent {
    /// Nearly every event is this one. It gets its schema only when it is taken, because cloning that
    /// is an atomic operation, which would stall the loop over a packet's updates.
    Changed(NetId, TypeIndex, FieldBits, Tick),
    Other(ClientEvent),
}

#[derive(Default)]
pub(super) struct EventQueue {
    /// Each event has a number, which gives the order of both queues together.
    last_number: u64,
    /// The events up to this number are due, whatever render time is.
    flushed: u64,
    /// The events about what is drawn, each with the render time at which it is due.
    timed: VecDeque<(u64, Moment, QueuedEvent)>,
    /// The events about the client's connection, authority and clock, which are always due.
    urgent: VecDeque<(u64, ClientEvent)>,
}

impl EventQueue {
    pub fn len(&self) -> usize {
        self.timed.len() + self.urgent.len()
    }

    #[inline]
    pub fn push(&mut self, due: impl Into<Moment>, event: ClientEvent) {
        self.last_number += 1;
        self.timed.push_back((self.last_number, due.into(), QueuedEvent::Other(event)));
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
        self.last_number += 1;
        self.timed.push_back((self.last_number, due, QueuedEvent::Changed(id, kind, fields, tick)));
    }

    /// The objects of the [`ClientEvent::Changed`]s that wait for render time.
    pub fn changed_objects(&self) -> impl Iterator<Item = NetId> {
        self.timed.iter().filter_map(|(.., queued)| match queued {
            QueuedEvent::Changed(id, ..) => Some(*id),
            QueuedEvent::Other(_) => None,
        })
    }

    /// The number of the last event so far.
    pub fn last_number(&self) -> u64 {
        self.last_number
    }

    /// Makes the events up to this number due, so that no urgent one overtakes them.
    pub fn flush_to(&mut self, number: u64) {
        self.flushed = self.flushed.max(number);
    }

    pub fn push_urgent(&mut self, event: ClientEvent) {
        self.last_number += 1;
        self.urgent.push_back((self.last_number, event));
    }

    /// The first event that is due at `render_time`. Timed events stay in order. Without a time all are due.
    #[inline]
    pub fn pop(&mut self, render_time: Option<Moment>, protocol: &Protocol) -> Option<ClientEvent> {
        let is_next = |(number, due, _): &(u64, Moment, _)| {
            (*number <= self.flushed || render_time.is_none_or(|now| *due <= now))
                && self.urgent.front().is_none_or(|(urgent, _)| number < urgent)
        };
        if self.timed.front().is_some_and(is_next) {
            self.timed.pop_front().map(|(.., queued)| match queued {
                QueuedEvent::Changed(id, kind, bits, tick) => ClientEvent::Changed {
                    id,
                    fields: ChangedFields::new(protocol.schema_at(kind), bits),
                    tick,
                },
                QueuedEvent::Other(event) => event,
            })
        } else {
            self.urgent.pop_front().map(|(_, event)| event)
        }
    }
}
