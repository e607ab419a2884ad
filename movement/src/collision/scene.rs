//! `Scene`: a world of fixed and moving shapes, under parry's bounding volume hierarchy.

pub(super) mod contents;
pub(super) mod error;
mod nearest;
mod path;
mod piece;
mod search;
pub(super) mod shape;
