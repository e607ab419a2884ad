//! One client of a harness, with its link.

use super::path::Path;
use crate::{
    base::{ConnectionId, PacketError, Time},
    client::Client,
    server::Server,
};

#[derive(Debug)]
pub(super) struct Seat {
    pub client: Client,
    pub connection: ConnectionId,
    pub down: Path,
    pub up: Path,
    /// What the server sent in the last tick, and what the client did.
    pub sent_down: Vec<Vec<u8>>,
    pub sent_up: Vec<Vec<u8>>,
    pub is_cut: bool,
}

impl Seat {
    /// Runs the tick that the server has made at `start`, up to `end`. The client is updated at the start,
    /// at each packet, and after `on_frame` at each of `frames`.
    pub fn run(
        &mut self,
        [start, end]: [Time; 2],
        frames: &[Time],
        mut on_frame: impl FnMut(&mut Client, Time),
        server: &mut Server,
        refusals: &mut Vec<PacketError>,
    ) {
        self.sent_down.clear();
        self.sent_up.clear();
        self.take_from(server, start);
        if self.is_cut {
            while self.down.receive(end).is_some() {}
            return;
        }

        let (mut now, mut frames) = (start, frames.iter().copied().peekable());
        loop {
            while let Some((_, packet)) = self.down.receive(now) {
                refusals.extend(self.client.receive(now, &packet).err());
            }
            // The update at the end is the next tick's first, after what the game does in between.
            if now == end {
                break;
            }
            if frames.next_if_eq(&now).is_some() {
                on_frame(&mut self.client, now);
            }
            self.client.update(now);
            while let Some(packet) = self.client.poll_packet() {
                self.up.send(now, packet);
                self.sent_up.push(packet.to_vec());
            }
            let next_frame = frames.peek().copied().unwrap_or(end);
            let next = |down: &Path| {
                down.next_arrival().map_or(next_frame, |arrival| arrival.min(next_frame))
            };
            while let Some((arrival, packet)) = self.up.receive(next(&self.down)) {
                if server.is_open(self.connection) {
                    refusals.extend(server.receive(arrival, self.connection, &packet).err());
                    self.take_from(server, arrival);
                }
            }
            now = next(&self.down);
        }
    }

    fn take_from(&mut self, server: &mut Server, now: Time) {
        while let Some(packet) = server.poll_packet_for(self.connection) {
            self.down.send(now, packet);
            self.sent_down.push(packet.to_vec());
        }
    }
}
