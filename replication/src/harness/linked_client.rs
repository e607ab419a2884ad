//! One client of a harness, with its link.

use std::ops::Range;

use super::path::Path;
use crate::{
    base::{ConnectionId, PacketError, Time},
    client::Client,
    server::Server,
};

#[derive(Debug)]
pub(super) struct LinkedClient {
    pub client: Client,
    pub connection: ConnectionId,
    /// The path from the server to the client, and the one back.
    pub down: Path,
    pub up: Path,
    /// The packets that the server sent in the last tick, and those that the client sent.
    pub sent_down: Vec<Vec<u8>>,
    pub sent_up: Vec<Vec<u8>>,
    pub has_crashed: bool,
}

impl LinkedClient {
    pub fn new(client: Client, connection: ConnectionId, [down, up]: [Path; 2]) -> Self {
        let (sent_down, sent_up) = Default::default();
        Self { client, connection, down, up, sent_down, sent_up, has_crashed: false }
    }

    /// Runs the tick that the server has made at `start`, up to `end`. The client is updated at the
    /// start, at each packet, and after `on_frame` at each of `frames`.
    pub fn run(
        &mut self,
        Range { start, end }: Range<Time>,
        frames: &[Time],
        mut on_frame: impl FnMut(&mut Client, Time),
        server: &mut Server,
        refusals: &mut Vec<PacketError>,
    ) {
        self.sent_down.clear();
        self.sent_up.clear();
        self.send_server_packets(server, start);
        if self.has_crashed {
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
            let next_update = |down: &Path| {
                down.next_arrival().map_or(next_frame, |arrival| arrival.min(next_frame))
            };
            while let Some((arrival, packet)) = self.up.receive(next_update(&self.down)) {
                if server.is_open(self.connection) {
                    refusals.extend(server.receive(arrival, self.connection, &packet).err());
                    self.send_server_packets(server, arrival);
                }
            }
            now = next_update(&self.down);
        }
    }

    fn send_server_packets(&mut self, server: &mut Server, now: Time) {
        while let Some(packet) = server.poll_packet_for(self.connection) {
            self.down.send(now, packet);
            self.sent_down.push(packet.to_vec());
        }
    }
}
