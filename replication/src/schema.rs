//! Types, fields and rows, and the protocol that lists them.

mod audience;
mod definition;
mod description;
mod detail;
mod dyn_state;
mod error;
mod field;
mod part;
mod protocol;
mod protocol_builder;
mod record;
mod recorded;
mod replicate;
mod rounder;
mod row;
mod rpc;
mod section;
mod section_type;
mod smoothing;
mod state;
pub mod transform;

pub use self::{
    audience::Audience,
    definition::{Schema, SchemaBuilder},
    description::SchemaMismatch,
    error::SchemaError,
    field::Field,
    protocol::Protocol,
    protocol_builder::ProtocolBuilder,
    record::Record,
    replicate::Replicate,
    rounder::Rounder,
    rpc::{Direction, RpcConfig, StreamConfig},
    section::{Offer, Section},
    smoothing::{Extrapolation, Smoothing},
    state::State,
};
pub(crate) use self::{
    audience::{Relation, Visibility},
    definition::Values,
    detail::{DetailLevel, LaneRounding},
    dyn_state::DynState,
    error::check_name,
    part::{EMPTY_PART, Part, empty_part, is_large, large_part_marker, size_of_part},
    protocol::TypeIndex,
    recorded::RecordedProtocol,
    row::{Row, RowRef},
    rpc::{RpcIndex, RpcType},
    section_type::Side,
};
