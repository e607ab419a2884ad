//! Events that wait for the game.

use std::collections::VecDeque;

use crate::{error::MoveError, limits::MAX_EVENTS};

pub(crate) struct EventQueue<T> {
    events: VecDeque<T>,
    /// A game that has never asked for an event has no use for them, and loses nothing.
    is_polled: bool,
    has_dropped: bool,
}

impl<T> EventQueue<T> {
    pub fn new() -> Self {
        Self { events: VecDeque::new(), is_polled: false, has_dropped: false }
    }

    pub fn push(&mut self, event: T) {
        if self.events.len() == MAX_EVENTS {
            self.events.pop_front();
            self.has_dropped |= self.is_polled;
        }
        self.events.push_back(event);
    }

    pub fn poll(&mut self) -> Option<T> {
        self.is_polled = true;
        self.events.pop_front()
    }

    /// Fails if events were dropped since the last call.
    pub fn check(&mut self) -> Result<(), MoveError> {
        if std::mem::take(&mut self.has_dropped) { Err(MoveError::EventsDropped) } else { Ok(()) }
    }
}
