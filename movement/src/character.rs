//! A capsule that walks, falls, jumps, crouches and flies, and rides what it stands on.
//!
//! [`Character`] is a [`Simulation`](crate::Simulation) as it is. A game that adds to it embeds
//! [`CharacterState`] and [`CharacterInput`] in its own, and calls [`Character::step_with`].
//! `docs/character/` is the manual.

mod air;
mod angle;
mod base;
pub(crate) mod body;
mod body_motion;
mod clip;
pub(crate) mod clip_id;
mod collider;
mod config;
mod control;
mod definition;
mod error;
mod event;
mod floor;
mod input;
mod planes;
mod publish;
mod pushing;
mod root_motion;
mod simulation;
pub(crate) mod state;
mod step;
mod substeps;
mod tuning;
mod view;
mod walk;

pub use clip::Clip;
pub use clip_id::ClipId;
pub use config::CharacterConfig;
pub use definition::Character;
pub use error::CharacterError;
pub use event::CharacterEvent;
pub use input::CharacterInput;
pub use state::{CharacterState, Mode};
pub use step::Step;
pub use tuning::Tuning;
pub use view::CharacterView;
