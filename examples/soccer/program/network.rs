//! What carries the packets: the harness, or sockets on loopback.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use soccer::TICK_RATE;
use tickwire::{
    harness::{Harness, Peer},
    prelude::*,
    transport::{ClientLoop, ConnectConfig, ServerLoop, Trust},
};

use crate::options::Options;

/// A client that has not joined in this many ticks has failed to.
const JOIN_TICKS: u32 = 30 * TICK_RATE;

/// A client's work in one frame, given its index.
pub type Frame<'a> = &'a mut dyn FnMut(usize, &mut Client, Time) -> Result<()>;

/// A server with its clients, who have all joined.
pub trait Network {
    /// The server, and the time of its next tick.
    fn server(&mut self) -> (&mut Server, Time);

    /// The clients, by their indices.
    fn clients(&self) -> Vec<ClientId>;

    /// Sends the server's tick, and gives each client one frame.
    fn tick(&mut self, frame: Frame) -> Result<()>;
}

pub fn connect(protocol: &Protocol, options: &Options) -> Result<Box<dyn Network>> {
    Ok(match options.udp {
        true => Box::new(Sockets::new(protocol, options)?),
        false => Box::new(Simulated::new(protocol, options)?),
    })
}

struct Simulated {
    harness: Harness,
    peers: Vec<Peer>,
}

impl Simulated {
    fn new(protocol: &Protocol, options: &Options) -> Result<Self> {
        let mut harness = Harness::new(Server::new(protocol), options.seed);
        let peers = (0..options.players).map(|_| harness.join(options.link()));
        Ok(Self { peers: peers.collect::<Result<_, _>>()?, harness })
    }
}

impl Network for Simulated {
    fn server(&mut self) -> (&mut Server, Time) {
        let now = self.harness.now();
        (self.harness.server_mut(), now)
    }

    fn clients(&self) -> Vec<ClientId> {
        self.peers.iter().filter_map(|&peer| self.harness.client_id(peer)).collect()
    }

    fn tick(&mut self, frame: Frame) -> Result<()> {
        let mut results = Vec::new();
        self.harness.tick_with_frames(TICK_RATE.into(), |peer, client, now| {
            while client.poll_event().is_some() {}
            results.push(frame(peer.index(), client, now));
        });
        while self.harness.server_mut().poll_event().is_some() {}
        results.into_iter().collect()
    }
}

/// All ends run on one thread, which the server's loop paces.
struct Sockets {
    host: ServerLoop,
    now: Time,
    players: Vec<ClientLoop>,
}

impl Sockets {
    fn new(protocol: &Protocol, options: &Options) -> Result<Self> {
        let host = ServerLoop::bind(protocol, "127.0.0.1:0")?;
        let connect = |index: u8| {
            let config =
                ConnectConfig::new(host.transport.local_address(), Trust::pinned(host.hash()));
            let config = config.simulate(options.link(), options.seed.wrapping_add(index.into()));
            let mut player = ClientLoop::new(protocol, ClientConfig::new(), config)?;
            player.frame_time = Duration::ZERO;
            Ok(player)
        };
        let players = (0..options.players).map(connect).collect::<Result<_>>()?;

        let mut sockets = Self { host, now: Time::ZERO, players };
        for _ in 0..JOIN_TICKS {
            sockets.tick(&mut |_, _, _| Ok(()))?;
            sockets.host.server.accept_all();
            if sockets.clients().len() == sockets.players.len() {
                return Ok(sockets);
            }
        }
        bail!("the players have not all joined")
    }
}

impl Network for Sockets {
    fn server(&mut self) -> (&mut Server, Time) {
        (&mut self.host.server, self.now)
    }

    fn clients(&self) -> Vec<ClientId> {
        self.players.iter().filter_map(|player| player.client.id()).collect()
    }

    fn tick(&mut self, frame: Frame) -> Result<()> {
        self.now = self.host.next_tick().context("the server has stopped")?;
        for (index, player) in self.players.iter_mut().enumerate() {
            let now = player.next_frame()?.context("a player has left")?;
            frame(index, &mut player.client, now)?;
            player.flush();
        }
        Ok(())
    }
}
