//! What a contestant's server and client must do, for actors whose state is an `S`.

use std::{collections::HashMap, time::Duration};

use anyhow::Result;

use crate::heap;

/// What both ends are made for.
#[derive(Clone, Copy)]
pub struct Setup {
    pub tick_rate: f64,
    pub clients: usize,
    /// If set, client `n` is to have only the actors within this distance of actor `n`.
    pub cull_distance: Option<f32>,
    /// The most bytes for a client in a tick.
    pub budget: Option<usize>,
}

/// The id by which a contestant's packets name an actor to a client.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct WireId(pub u64);

/// Actors are numbered from zero in the order of their spawns.
pub trait ServerEnd<S>: Send {
    fn spawn(&mut self, state: &S) -> Result<()>;

    fn set(&mut self, actor: usize, state: &S) -> Result<()>;

    fn despawn(&mut self, actor: usize) -> Result<()>;

    /// With a cull distance, an actor is relevant to nobody until this says so. A server that
    /// finds that out for itself ignores it.
    fn set_relevant(&mut self, _client: usize, _actor: usize, _is_relevant: bool) {}

    fn receive(&mut self, arrival: Duration, packet: &Packet) -> Result<()>;

    fn tick(&mut self, now: Duration, outbox: &mut Outbox) -> Result<()>;

    fn has_joined(&self, client: usize) -> bool;

    fn wire_id(&self, client: usize, actor: usize) -> Option<WireId>;
}

pub trait ClientEnd<S>: Send {
    /// Takes the packets of one tick, and answers at once.
    fn frame(&mut self, now: Duration, packets: &[Packet], outbox: &mut Outbox) -> Result<()>;

    fn actors(&self) -> Result<HashMap<WireId, S>>;
}

/// Makes the ends of one library, set up in one way.
pub trait Contestant<S>: Sync {
    fn server(&self, setup: Setup) -> Result<Box<dyn ServerEnd<S>>>;

    fn client(&self, setup: Setup, client: usize) -> Result<Box<dyn ClientEnd<S>>>;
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
    pub fn send(&mut self, client: usize, channel: Channel, bytes: &[u8]) {
        heap::uncounted(|| self.0.push(Packet { client, channel, bytes: bytes.to_vec() }));
    }
}
