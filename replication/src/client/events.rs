//! The events that wait for the game, to be taken at once or at render time.

use std::collections::VecDeque;

use super::ClientEvent;
use crate::Moment;

#[derive(Default)]
pub(super) struct Events {
    /// Each event has a number, which gives the order of both queues together.
    count: u64,
    /// The events up to this number do not wait.
    hurried: u64,
    /// Those about the picture, each with the moment at which it is seen to happen.
    timed: VecDeque<(u64, Moment, ClientEvent)>,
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
        self.timed.push_back((self.count, due.into(), event));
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
    pub fn pop(&mut self, render_time: Option<Moment>) -> Option<ClientEvent> {
        let is_next = |(number, due, _): &(u64, Moment, _)| {
            (*number <= self.hurried || render_time.is_none_or(|now| *due <= now))
                && self.urgent.front().is_none_or(|(urgent, _)| number < urgent)
        };
        if self.timed.front().is_some_and(is_next) {
            self.timed.pop_front().map(|(.., event)| event)
        } else {
            self.urgent.pop_front().map(|(_, event)| event)
        }
    }
}
