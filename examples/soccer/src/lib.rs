//! Car soccer on rapier3d: six cars, a ball, boost, goals and a kick-off.
//!
//! Every client predicts all cars and the ball, so the ball moves in the frame in which it is hit. There
//! is no I/O here and no clock, so the same code runs on a server, in a test and in a browser.
//!
//! Read it in this order:
//!
//! - [`Piece`] and [`Controls`] are the state of a body and the input of a player.
//! - [`Soccer`] is the step that moves all bodies, on both ends.
//! - [`Physics`] lends that step a rapier world.
//! - [`Host`] is the server's side, and [`Player`] a client's.
//!
//! ```
//! use soccer::{Controls, Host, Player};
//! use tickwire::{Server, harness::*};
//!
//! let protocol = soccer::protocol()?;
//! let mut harness = Harness::new(Server::new(&protocol), 7);
//! let mut host = Host::new(harness.server_mut(), soccer::CARS, 7)?;
//! let mut player = Player::new(&protocol)?;
//!
//! let peer = harness.join(Conditions::new())?;
//! let client = harness.client_id(peer).unwrap();
//! host.seat(harness.server_mut(), client)?;
//!
//! for _ in 0..90 {
//!     let forward = Controls { throttle: 1.0, ..Controls::default() };
//!     player.update(harness.now(), harness.client_mut(peer), |_, _| forward)?;
//!     host.update(harness.now(), harness.server_mut())?;
//!     harness.tick();
//! }
//! assert_eq!(player.drawn(harness.client(peer)).count(), 7);
//! assert!(player.car().unwrap().speed() > 5.0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bot;
mod driving;
mod host;
mod physics;
mod piece;
pub mod pitch;
mod player;
mod protocol;
mod rules;

pub use self::{
    bot::Bot,
    driving::Controls,
    host::{CARS, Host},
    physics::Physics,
    piece::{BALL_RADIUS, CAR_HALF_SIZE, FULL_BOOST, Kind, Piece, Team},
    player::Player,
    protocol::{Score, protocol, rollback},
    rules::{Event, Phase, Soccer, TICK_RATE},
};
