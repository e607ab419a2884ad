//! Types, fields and rows, and the protocol that lists them.

mod audience;
mod definition;
mod description;
mod field;
mod protocol;
mod protocol_builder;
mod record;
mod recorded;
mod row;
mod rpc;
mod section;
mod section_type;
mod smoothing;
mod state;
pub mod transform;

pub use self::{
    audience::Audience,
    definition::{Schema, SchemaBuilder, SchemaError},
    description::SchemaMismatch,
    field::Field,
    protocol::Protocol,
    protocol_builder::ProtocolBuilder,
    record::Record,
    rpc::{Direction, RpcConfig, StreamConfig},
    section::{Offer, Section},
    smoothing::{Extrapolation, Smoothing},
    state::{Replicate, State},
};
pub(crate) use self::{
    audience::{Relation, Visibility},
    protocol::TypeIndex,
    recorded::Recorded,
    row::{EMPTY_PART, Part, Row, RowRef, empty_part, is_large, large_part_marker, size_of_part},
    rpc::{RpcIndex, RpcType},
    section_type::Side,
    state::DynState,
};
