//! What the benchmark needs of each library.

use bevy::prelude::*;

use crate::game::Population;

pub struct Packet {
    pub client: usize,
    /// bevy_replicon has several channels, and leaves it to its transport to deliver some of them reliably.
    pub channel: usize,
    pub is_reliable: bool,
    pub bytes: Vec<u8>,
}

impl Packet {
    pub fn datagram(client: usize, bytes: &[u8]) -> Self {
        Self { client, channel: 0, is_reliable: false, bytes: bytes.into() }
    }
}

/// One end of a library, within its app.
pub trait End {
    fn receive(&mut self, world: &mut World, packet: Packet);

    /// The packets that the app's last update has made.
    fn sent(&mut self, world: &mut World) -> Vec<Packet>;
}

pub struct Library {
    pub name: &'static str,
    /// Whether it times its round trips by the machine's clock. Its ticks must then not be run faster than real time,
    /// or it takes every packet for lost.
    pub needs_real_time: bool,
    /// Makes an app the server of so many clients, with so many entities, of which so many move.
    pub server: fn(&mut App, usize, Population) -> Box<dyn End>,
    /// Makes an app the client with this number.
    pub client: fn(&mut App, usize) -> Box<dyn End>,
}
