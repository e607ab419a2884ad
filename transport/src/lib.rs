//! Carries tickwire's packets over UDP, in encrypted QUIC datagrams.
//!
//! There is no async runtime and no thread, and nothing blocks. Each end calls `receive` before its
//! work and `send` after it, with the same clock that it gives to its `Server` or `Client`:
//!
//! ```
//! use tickwire_replication::*;
//! use tickwire_transport::*;
//!
//! let protocol = Protocol::builder().tick_rate(60).build()?;
//! let identity = Identity::generate()?;
//! let mut server = Server::new(&protocol);
//! let mut listener = ServerTransport::bind(&server, ListenConfig::new(&identity))?;
//!
//! let mut client = Client::new(Time::ZERO, &protocol, ClientConfig::new())?;
//! let config = ConnectConfig::new(listener.local_address(), Trust::pinned(identity.hash()));
//! let mut transport = ClientTransport::connect(&mut client, config)?;
//!
//! let start = std::time::Instant::now();
//! while client.id().is_none() && !client.is_closed() {
//!     let now = Time::from(start.elapsed());
//!     listener.receive(now, &mut server);
//!     while let Some(event) = server.poll_event() {
//!         if let ServerEvent::JoinRequested { client, .. } = event {
//!             server.accept(client)?;
//!         }
//!     }
//!     server.tick(now)?;
//!     listener.send(now, &mut server);
//!
//!     transport.receive(now, &mut client);
//!     client.update(now);
//!     transport.send(now, &mut client);
//!     std::thread::sleep(protocol.duration_of(1));
//! }
//! assert!(client.id().is_some());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`ServerLoop`] and [`ClientLoop`] are those two loops in a short form, with a clock of their own.
//!
//! With [`Browsers`], the same server takes WebTransport and WebSockets. A client that is built for
//! `wasm32-unknown-unknown` connects with a `BrowserTransport` and its [`BrowserConfig`].
//!
//! Only setting up can fail, with a [`TransportError`]. Whatever ends a connection later reaches the
//! game as a `Disconnected` or `Suspended` event, with its reason.

// A page has the client's side alone, and leaves QUIC and TLS to its browser.
#![cfg_attr(target_family = "wasm", allow(dead_code))]

mod browser;
mod client_loop;
mod close_code;
mod error;
mod hash;
mod limits;
mod simulation;
mod stats;

#[cfg(not(target_family = "wasm"))]
mod ack_timing;
#[cfg(not(target_family = "wasm"))]
mod address;
#[cfg(not(target_family = "wasm"))]
mod client;
#[cfg(not(target_family = "wasm"))]
mod clock;
#[cfg(not(target_family = "wasm"))]
mod closing;
#[cfg(not(target_family = "wasm"))]
mod congestion;
#[cfg(not(target_family = "wasm"))]
mod identity;
#[cfg(not(target_family = "wasm"))]
mod path;
#[cfg(not(target_family = "wasm"))]
mod quic;
#[cfg(not(target_family = "wasm"))]
mod server;
#[cfg(not(target_family = "wasm"))]
mod server_loop;
#[cfg(not(target_family = "wasm"))]
mod socket;
#[cfg(not(target_family = "wasm"))]
mod tls;
#[cfg(not(target_family = "wasm"))]
mod trust;

#[cfg(target_family = "wasm")]
pub use browser::BrowserTransport;
pub use browser::{BrowserConfig, BrowserProtocol};
pub use client_loop::{ClientLoop, ClientLoopError};
pub use error::TransportError;
pub use hash::CertificateHash;
#[cfg(feature = "fuzzing")]
#[doc(hidden)]
pub use server::fuzzing;
pub use stats::{Flow, Stats};
#[cfg(not(target_family = "wasm"))]
pub use {
    client::{ClientTransport, ConnectConfig},
    identity::Identity,
    path::PathConfig,
    server::{Browsers, ListenConfig, ServerTransport, TurnedAway},
    server_loop::ServerLoop,
    trust::Trust,
};
