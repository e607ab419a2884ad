//! What a contestant's server and client must do, for actors whose state is an `S`.

use std::{collections::HashMap, time::Duration};

use anyhow::{Result, bail};

use crate::{
    gameplay::{Gear, Rpc},
    heap,
};

/// What both ends are made for.
#[derive(Clone, Copy)]
pub struct Setup {
    pub tick_rate: f64,
    pub clients: usize,
    /// If set, client `n` is to have only the actors within this distance of actor `n`.
    pub cull_distance: Option<f32>,
    /// The most bytes for a client in a tick.
    pub budget: Option<usize>,
    /// Whether the protocol has [`Gear`] and RPCs. Without, nobody pays for registering them.
    pub has_gameplay: bool,
}

/// The id by which a contestant's packets name an actor to a client.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct WireId(pub u64);

/// A client's copy of an actor.
#[derive(Clone)]
pub struct Replica<S> {
    pub state: S,
    /// Only a player has any.
    pub gear: Option<Gear>,
}

/// Actors are numbered from zero in the order of their spawns.
pub trait ServerEnd<S>: Send {
    fn spawn(&mut self, state: &S) -> Result<()>;

    fn set(&mut self, actor: usize, state: &S) -> Result<()>;

    fn despawn(&mut self, actor: usize) -> Result<()>;

    /// Writes a player's subobjects or components. The first call adds them.
    fn set_gear(&mut self, _player: usize, _gear: &Gear) -> Result<()> {
        bail!("this server has no gameplay")
    }

    /// Sends an RPC about a player to `clients`. A server may work those out for itself.
    fn send(&mut self, _player: usize, _rpc: Rpc, _clients: &[usize]) -> Result<()> {
        bail!("this server has no gameplay")
    }

    /// The next RPC that a tick has decoded, with the client that sent it.
    fn poll_rpc(&mut self) -> Option<(usize, Rpc)> {
        None
    }

    /// Whether the server culls by distance itself, with no need of `set_relevant`.
    fn finds_relevancy(&self) -> bool {
        false
    }

    /// With a cull distance, an actor is relevant to nobody until this says so.
    fn set_relevant(&mut self, _client: usize, _actor: usize, _is_relevant: bool) {}

    fn receive(&mut self, arrival: Duration, packet: &Packet) -> Result<()>;

    fn tick(&mut self, now: Duration, outbox: &mut Outbox) -> Result<()>;

    fn has_joined(&self, client: usize) -> bool;

    fn wire_id(&self, client: usize, actor: usize) -> Option<WireId>;
}

pub trait ClientEnd<S>: Send {
    /// Takes the packets of one tick, and answers at once.
    fn frame(&mut self, now: Duration, packets: &[Packet], outbox: &mut Outbox) -> Result<()>;

    fn actors(&self) -> Result<HashMap<WireId, Replica<S>>>;

    /// Sends an RPC in the next frame.
    fn send(&mut self, _rpc: Rpc) -> Result<()> {
        bail!("this client has no gameplay")
    }

    fn poll_rpc(&mut self) -> Option<Rpc> {
        None
    }
}

/// Makes the ends of one library, set up in one way.
pub trait Contestant<S>: Sync {
    fn server(&self, setup: Setup) -> Result<Box<dyn ServerEnd<S>>>;

    fn client(&self, setup: Setup, client: usize) -> Result<Box<dyn ClientEnd<S>>>;
}

/// A contestant as the tables list it.
pub struct Entry<S> {
    /// A peer's is that of its library, a dash, and how it is set up.
    pub name: &'static str,
    /// Whether it is another library than tickwire.
    pub is_peer: bool,
    pub contestant: Box<dyn Contestant<S>>,
}

pub struct Packet {
    /// The client that it is for, or from.
    pub client: usize,
    pub channel: Channel,
    pub bytes: Vec<u8>,
}

/// A library that leaves channels to its transport gets them for nothing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Channel {
    pub number: usize,
    /// The link loses nothing on a reliable channel.
    pub is_reliable: bool,
}

impl Channel {
    pub const DATAGRAMS: Self = Self { number: 0, is_reliable: false };
}

/// Stands for a socket: it copies each packet into memory that is not the sender's.
#[derive(Default)]
pub struct Outbox(pub Vec<Packet>);

impl Outbox {
    pub fn lengths(&self) -> impl Iterator<Item = (Channel, usize)> {
        self.0.iter().map(|packet| (packet.channel, packet.bytes.len()))
    }

    pub fn send(&mut self, client: usize, channel: Channel, bytes: &[u8]) {
        heap::uncounted(|| self.0.push(Packet { client, channel, bytes: bytes.to_vec() }));
    }
}
