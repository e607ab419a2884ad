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
//! Only setting up can fail, with a [`TransportError`]. Whatever ends a connection later reaches the
//! game as a `Disconnected` or `Suspended` event, with its reason.

mod ack_timing;
mod address;
mod client;
mod client_loop;
mod clock;
mod closing;
mod congestion;
mod error;
mod hash;
mod identity;
mod limits;
mod path;
mod quic;
mod server;
mod server_loop;
mod socket;
mod stats;
mod tls;
mod trust;

pub use client::{ClientTransport, ConnectConfig};
pub use client_loop::{ClientLoop, ClientLoopError};
pub use error::TransportError;
pub use hash::CertificateHash;
pub use identity::Identity;
pub use path::PathConfig;
pub use server::{ListenConfig, ServerTransport, TurnedAway};
pub use server_loop::ServerLoop;
pub use stats::{Flow, Stats};
pub use trust::Trust;
