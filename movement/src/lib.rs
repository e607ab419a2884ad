//! Predicts a player's own moves, and corrects them from the server.
//!
//! Describe what a player controls as a [`Simulation`], or take the ready-made character. The
//! server moves it with a [`MoveServer`], and its owner with a [`Predictor`]. There is no I/O here
//! and no clock: moves travel in replication's packets. `docs/movement/` is the manual.
//!
//! That suits players who do not push each other. For those who do, and for cars and balls, there is
//! [`rollback`]. [`Poses`] says where to draw in either way.
//!
//! ```
//! use tickwire_movement::*;
//! use tickwire_replication::{harness::*, *};
//!
//! /// Slides along a line, a metre for each move in which the button is down.
//! struct Slider;
//!
//! impl Simulation for Slider {
//!     type State = u32;
//!     type Input = bool;
//!     type Event = ();
//!     type World<'a> = ();
//!
//!     fn step(&self, metres: &mut u32, &is_down: &bool, _: &Context<()>, _: &mut Vec<()>) {
//!         *metres += u32::from(is_down);
//!     }
//! }
//!
//! /// What other players are sent.
//! #[derive(Replicate, Clone, Default)]
//! struct Pawn {
//!     metres: u32,
//! }
//!
//! let movement = Movement::new(Slider);
//! let protocol = movement.register(Protocol::builder().actor::<Pawn>()).build()?;
//! let mut move_server = MoveServer::new(&movement, &protocol)?;
//! let mut predictor = Predictor::new(&movement, &protocol)?;
//!
//! let mut harness = Harness::new(Server::new(&protocol), 7);
//! let peer = harness.join(Conditions::new().loss(0.1))?;
//! let player = harness.client_id(peer).unwrap();
//! let pawn = harness.server_mut().spawn(Pawn::default())?;
//! move_server.insert(harness.server_mut(), pawn, 0, player)?;
//!
//! for _ in 0..60 {
//!     let now = harness.now();
//!     predictor.update(now, harness.client_mut(peer), &(), |&metres| metres < 20)?;
//!
//!     move_server.update(now, harness.server_mut(), &())?;
//!     move_server.publish(harness.server_mut(), |&metres, pawn: &mut Pawn| pawn.metres = metres)?;
//!     harness.tick();
//! }
//! assert_eq!(harness.server().get(pawn)?.metres, 20);
//! assert_eq!(predictor.stats().corrections, 0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod character;
mod checksum;
mod client;
pub mod collision;
mod error;
mod event_queue;
mod interpolator;
mod last_drawn;
pub mod limits;
mod movement;
mod placement;
mod pose;
mod poses;
mod posture;
mod predictions;
mod remote;
pub mod rollback;
mod section_user;
mod server;
mod settings;
mod shared_settings;
mod simulation;
mod smoother;
mod spawn;
mod stats;
mod stepper;
mod vector;
mod wire;

pub use character::{Character, CharacterEvent, CharacterInput, CharacterState};
pub use client::{
    events::{EventStage, PredictedEvent},
    predictor::Predictor,
};
pub use error::MoveError;
pub use movement::Movement;
pub use placement::{Base, Placed, Placement};
pub use pose::Pose;
pub use poses::{Drawn, Poses};
pub use posture::Posture;
pub use remote::{
    proxy::{Proxy, ProxyMode, Shown},
    rewind::rewind_pose,
};
pub use server::{controller::Controller, event::MoveEvent, move_server::MoveServer};
pub use settings::WorldTime;
pub use shared_settings::SharedSettings;
pub use simulation::{Context, MoveNumber, Simulation};
pub use smoother::{Smoother, SmootherMode};
pub use spawn::{BodyKey, PredictedSpawn, SpawnKey};
pub use stats::MoveStats;
pub use wire::check::Check;
