//! The server's actors and subobjects, their rows, levels, and the spatial grid.

mod changes;
mod claim;
mod config;
mod delegation;
mod flags;
mod grid;
mod level;
mod levels;
mod links;
mod mirror;
mod moves;
mod object;
mod objects;
mod rows;
mod snapshot;
mod space;
mod spawn;
mod writing;

pub(crate) use self::{
    changes::Despawn,
    claim::erase,
    flags::{ActorFlags, CloseReason, Grant},
    level::LevelObject,
    object::{ActorData, Object, ObjectIndex, Timing, has_turn},
    objects::World,
    rows::{BLOCK_LANES, RowId, RowStore, Rows},
    space::{Point, Space, distance_squared, point_of},
    writing::Writing,
};
pub use self::{
    claim::{Claim, Verdict},
    config::{ActorConfig, Authority, Dormancy, Group, Owner, OwnerLeft, Relevancy},
    flags::Role,
    level::Level,
    space::Axis,
};
