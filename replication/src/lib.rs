//! Replicates a game's world from a server to its clients, in very few bytes per tick.
//!
//! There is no I/O here and no clock. The game passes packets and the time in, and takes packets
//! and events out:
//!
//! ```
//! use tickwire_replication::*;
//!
//! #[derive(Replicate, Clone, Default)]
//! struct Ship {
//!     #[wire(position, step = 0.01, rate = velocity)]
//!     position: [f32; 3],
//!     #[wire(step = 0.01)]
//!     velocity: [f32; 3],
//!     #[wire(range = 0..=100)]
//!     health: u8,
//! }
//!
//! let protocol = Protocol::builder().tick_rate(30).actor::<Ship>().build()?;
//! let mut server = Server::new(&protocol);
//! let ship = server.spawn(Ship::default())?;
//! server.get_mut(ship)?.health = 90;
//!
//! let mut client = Client::new(Time::ZERO, &protocol, ClientConfig::new().login("ada"))?;
//! let connection = server.open(Time::ZERO, ConnectionConfig::new())?;
//!
//! for tick in 0..10 {
//!     let now = Time::from(protocol.duration_of(tick));
//!     while let Some(event) = server.poll_event() {
//!         if let ServerEvent::JoinRequested { client, .. } = event {
//!             server.accept(client)?;
//!         }
//!     }
//!     server.tick(now)?;
//!     while let Some((_to, packet)) = server.poll_packet() {
//!         client.receive(now, packet)?;
//!     }
//!
//!     client.update(now);
//!     while let Some(packet) = client.poll_packet() {
//!         server.receive(now, connection, packet)?;
//!     }
//!     while let Some(event) = client.poll_event() {
//!         println!("{event:?}");
//!     }
//! }
//! assert_eq!(client.get(ship)?.health, 90);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Bad input is an error: [`Error`] for a call, [`PacketError`] for a packet. A panic is a bug.

// Both ends keep their few hooks for captures, which nothing then opens.
#![cfg_attr(not(feature = "capture"), allow(dead_code, unused_imports))]

// The derive macros name this crate, and the harness uses them.
extern crate self as tickwire_replication;

// Each folder uses only those before it.
mod base;

mod schema;

mod entropy;

mod link;

mod timeline;

mod world;

mod delta;

mod messages;

mod send;

mod server;

mod client;

mod transport;

#[cfg(feature = "capture")]
pub mod capture;
pub mod harness;

pub use base::{
    Actor, ClientId, ConnectionId, Error, LevelId, Moment, PacketError, PacketNumber, Tick, Time,
    limits,
};
pub use client::{ChangedFields, Client, ClientConfig, ClientEvent};
pub use link::{Baselines, Budget, Capacity, ConnectionConfig, StreamReceiver, StreamSender};
pub use messages::{DisconnectReason, ResumeTicket, Rpc};
pub use schema::{
    Audience, Compatibility, Description, Direction, Extrapolation, Field, Offer, Protocol,
    ProtocolBuilder, Record, Replicate, Rounder, RpcConfig, Schema, SchemaBuilder, SchemaDiff,
    SchemaError, SchemaMismatch, Section, Smoothing, State, StreamConfig, transform,
};
pub use send::{
    Candidate, ChannelState, FieldTraffic, Priority, Relevance, RpcTraffic, SectionTraffic,
    Traffic, Viewer,
};
pub use server::{Credentials, LoginCheck, Server, ServerConfig, ServerEvent};
pub use tickwire_codec::{self as codec, NetId};
pub use tickwire_derive::{Replicate, ReplicationWire as Wire};
pub use timeline::{BackTime, Frame, Motion, Ramp, Sample};
pub use transport::{MemoryListener, MemoryTransport, Transport};
pub use world::{
    ActorConfig, Authority, Axis, Claim, Dormancy, Group, Level, Owner, OwnerLeft, Relevancy, Role,
    Verdict,
};

pub use shadowed::*;
#[doc(hidden)]
pub use tickwire_codec::__derive;

/// Brings in the trait, under a glob so that this crate's own derive can take the name of the codec's.
mod shadowed {
    pub use tickwire_codec::Wire;
}
