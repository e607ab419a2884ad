//! Gives the channels that have large values to send their turns.

use smallvec::SmallVec;

use super::{Outbox, Schedule};
use crate::{Tick, messages::Chunk};

impl Schedule {
    /// Shows the large values that have arrived, and queues chunks until `room` bytes are waiting.
    /// No more is queued ahead, so that hiding an actor stops its values too.
    pub fn transfer(&mut self, outbox: &mut Outbox, room: usize, tick: Tick) {
        for id in self.channels.dropped.drain(..) {
            outbox.push_chunk(&Chunk::Drop(id));
        }
        for _ in 0..self.channels.transferring.len() {
            let Some(handle) = self.channels.transferring.pop_front() else { break };
            self.channels.edit(handle, tick, |channel| {
                channel.listed.transferring = false;
                for member in &mut channel.members {
                    let mut arrived = SmallVec::<[usize; 4]>::new();
                    if let Some(large) = member.large_mut() {
                        large.collect(outbox, |part| arrived.push(part));
                    }
                    arrived.into_iter().for_each(|part| member.show_large(part));
                }
            });
        }

        let mut idle_turns = 0;
        while idle_turns < self.channels.transferring.len() && outbox.chunk_backlog() < room {
            let channel = self.channels.get_mut(self.channels.transferring[0]);
            let pushed = channel.into_iter().flat_map(|channel| &mut channel.members).fold(
                false,
                |any, member| {
                    let id = member.id;
                    member.large_mut().is_some_and(|large| large.push(id, outbox)) | any
                },
            );
            idle_turns = if pushed { 0 } else { idle_turns + 1 };
            self.channels.transferring.rotate_left(1);
        }
    }
}
