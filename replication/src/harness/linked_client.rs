//! One client of a harness, with its link.

use std::ops::Range;

use fastrand::Rng;

use crate::{
    base::{ConnectionId, Time},
    client::Client,
    server::Server,
    transport::{Conditions, Log, MemoryListener, MemoryTransport, Transport},
};

#[derive(Debug)]
pub(super) struct LinkedClient {
    pub client: Client,
    pub connection: ConnectionId,
    /// The server's side of the link, and the client's.
    listener: MemoryListener,
    pub transport: MemoryTransport,
    /// What crossed the link in the last tick.
    pub log: Log,
    pub has_crashed: bool,
}

impl LinkedClient {
    pub fn new(
        client: Client,
        connection: ConnectionId,
        conditions: Conditions,
        random: &mut Rng,
    ) -> Self {
        let (listener, transport) = MemoryListener::logged(connection, conditions, random);
        Self { client, connection, listener, transport, log: Log::default(), has_crashed: false }
    }

    /// Runs the tick that the server has made at the start of `span`, up to its end. The client is
    /// updated at the start, at each packet, and after `on_frame` at each of `frames`.
    pub fn run(
        &mut self,
        span: Range<Time>,
        frames: &[Time],
        on_frame: impl FnMut(&mut Client, Time),
        server: &mut Server,
    ) {
        self.listener.send(span.start, server);
        if self.has_crashed {
            while self.transport.pipe().down.receive(span.end).is_some() {}
        } else {
            self.run_client(span, frames, on_frame, server);
        }
        self.log = self.transport.pipe().log.replace(Log::default()).unwrap_or_default();
    }

    fn run_client(
        &mut self,
        Range { start, end }: Range<Time>,
        frames: &[Time],
        mut on_frame: impl FnMut(&mut Client, Time),
        server: &mut Server,
    ) {
        let (mut now, mut frames) = (start, frames.iter().copied().peekable());
        loop {
            self.transport.receive(now, &mut self.client);
            // The update at the end is the next tick's first, after what the game does in between.
            if now == end {
                break;
            }
            if frames.next_if_eq(&now).is_some() {
                on_frame(&mut self.client, now);
            }
            self.client.update(now);
            self.transport.send(now, &mut self.client);
            now = self.serve_until_update(frames.peek().copied().unwrap_or(end), server);
        }
    }

    /// Lets the server answer each packet that reaches it before the client's next update, and returns
    /// the time of that update.
    fn serve_until_update(&mut self, next_frame: Time, server: &mut Server) -> Time {
        loop {
            let pipe = self.transport.pipe();
            let update = pipe.down.next_arrival().map_or(next_frame, |it| it.min(next_frame));
            let Some(arrival) = pipe.up.next_arrival().filter(|&it| it <= update) else {
                return update;
            };
            drop(pipe);
            self.listener.receive(arrival, server);
            self.listener.send(arrival, server);
        }
    }
}
