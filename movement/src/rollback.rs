//! Predicts several bodies on the server's own timeline: cars, balls, and players who push each other.
//!
//! One step of a [`SharedSimulation`] moves all bodies by a tick. The [`RollbackServer`] runs it with the
//! inputs that clients have stamped with that tick. A [`RollbackClient`] runs it ahead of the server, on
//! the bodies near its own, and replays from the server's state when that differs. [`Crowd`] is such a
//! simulation of the ready-made character. `docs/rollback/` is the manual.
//!
//! ```
//! use tickwire_movement::{rollback::*, *};
//! use tickwire_replication::{harness::*, *};
//!
//! #[derive(Replicate, Clone)]
//! struct Truck {
//!     #[wire(step = 0.001)]
//!     x: f64,
//! }
//!
//! impl Placed for Truck {
//!     fn placement(&self) -> Placement {
//!         Placement::at(Pose::at([self.x, 0.0, 0.0]))
//!     }
//! }
//!
//! /// Trucks on one rail, in the order of their spawns. Each pushes the next.
//! struct Rail;
//!
//! impl SharedSimulation for Rail {
//!     type State = Truck;
//!     type Input = bool;
//!     type Event = ();
//!     type World<'a> = ();
//!
//!     fn step(&self, trucks: &mut [Body<Self>], _: &Context<()>) {
//!         let mut behind = f64::MIN;
//!         for truck in trucks {
//!             let speed = if truck.input { 0.1 } else { 0.0 };
//!             truck.state.x = (truck.state.x + speed).max(behind + 1.0);
//!             behind = truck.state.x;
//!         }
//!     }
//!
//!     fn held(&self, &is_driving: &bool) -> bool {
//!         is_driving
//!     }
//! }
//!
//! let rollback = Rollback::new(Rail);
//! let protocol = rollback.register(Protocol::builder()).build()?;
//! let mut on_server = RollbackServer::new(&rollback, &protocol)?;
//! let mut on_client = RollbackClient::new(&rollback, &protocol)?;
//!
//! let mut harness = Harness::new(Server::new(&protocol), 7);
//! let peer = harness.join(Conditions::new().loss(0.1))?;
//! let player = harness.client_id(peer).unwrap();
//! let own = on_server.spawn(harness.server_mut(), Truck { x: 0.0 })?;
//! let pushed = on_server.spawn(harness.server_mut(), Truck { x: 2.0 })?;
//! on_server.possess(harness.server_mut(), player, own)?;
//!
//! for _ in 0..90 {
//!     on_client.update(harness.now(), harness.client_mut(peer), &(), |truck| truck.x < 4.0)?;
//!     on_server.update(harness.now(), harness.server_mut(), &())?;
//!     harness.tick();
//! }
//! assert_eq!(harness.server().get(pushed)?.x, 5.0);
//! assert_eq!(on_client.stats().corrections, 0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod body;
mod client;
mod config;
mod crowd;
mod report;
mod seat;
mod server;
mod settings;
mod simulation;
mod stats;
mod stepper;
pub(crate) mod stream;

pub use self::{
    body::BodyOf,
    client::{PredictedBodyEvent, RollbackClient},
    config::Rollback,
    crowd::Crowd,
    seat::Seat,
    server::{BodyEvent, PlayerView, RollbackServer},
    simulation::{Body, SharedSimulation},
    stats::{InputStats, RollbackStats},
};
pub use crate::character::body::CharacterBody;
