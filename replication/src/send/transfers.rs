//! Gives the channels that have large values to send their turns.

use super::scope::Scope;
use crate::{
    messages::{Chunk, Outbox},
    world::World,
};

impl Scope {
    /// Shows the large values that have arrived, and queues chunks until `room` bytes are waiting. No
    /// more is queued ahead, so that hiding an actor stops its values too.
    pub(super) fn transfer_large_values<P>(
        &mut self,
        world: &World,
        outbox: &mut Outbox<P>,
        room: usize,
    ) {
        let channels = &mut self.channels;
        for id in channels.dropped.drain(..) {
            outbox.push_chunk(&Chunk::Drop(id));
        }
        for _ in 0..channels.transferring.len() {
            let Some(actor) = channels
                .transferring
                .pop_front()
                .filter(|&actor| channels[actor].extra().is_transferring)
            else {
                continue;
            };
            channels[actor].extra_mut().is_transferring = false;
            channels.for_family(actor, |channel| {
                while let Some((index, part)) =
                    channel.extra_mut().large.take_arrived(outbox.chunks().acked())
                {
                    channel.show_large(index, part, world, &mut self.private);
                }
            });
            channels.refresh(actor);
        }

        let mut idle_turns = 0;
        while idle_turns < channels.transferring.len() && outbox.chunks().backlog() < room {
            idle_turns += 1;
            channels.for_family(channels.transferring[0], |channel| {
                let id = channel.id;
                if channel.extra().large.is_behind() && channel.extra_mut().large.push(id, outbox) {
                    idle_turns = 0;
                }
            });
            channels.transferring.rotate_left(1);
        }
    }
}
