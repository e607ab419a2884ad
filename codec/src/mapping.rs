//! Reads what another version of a type wrote.
//!
//! Two [`Layout`](crate::Layout)s are compared once, by name. That gives their differences, and a plan
//! that turns the writer's value into the reader's: a [`Mapping`] for bits, and a [`RowMapping`] for
//! the lanes and parts of a replicated object.
//!
//! A writer may send what the reader's Rust type holds but its attributes do not, such as 150 for a `u8`
//! with `range = 0..=100`. So bits that are meant for a Rust type are turned into the *wide form*, which
//! [`Wire::read_wide`](crate::Wire::read_wide) reads. That is the reader's own encoding, but:
//!
//! - an integer is a sign bit and a varint, and a float is an `f64`;
//! - no length has a limit;
//! - a bit before each member of a derived type says whether the member is in its usual encoding instead.

mod comparison;
mod decoder;
mod default_row;
mod difference;
mod parts;
mod plan;
mod row_plan;
mod rows;
mod run;
mod steps;

pub use self::{
    comparison::Local,
    decoder::Decoder,
    difference::{Difference, MISSING, printable},
    rows::{RowMapping, RowSlices},
    steps::Mapping,
};
pub use crate::layout::{Fields, MAX_PARTS, Member, Names, Parser, Quoted, pair_by_name};
