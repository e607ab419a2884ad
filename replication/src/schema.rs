//! Types, fields and rows, and the protocol that lists them.

mod adoption;
mod audience;
mod binding;
mod definition;
mod description;
mod detail;
mod diff;
mod dyn_state;
mod error;
mod field;
mod matching;
mod mismatch;
mod part;
mod protocol;
mod protocol_builder;
mod record;
mod replicate;
mod rounder;
mod row;
mod rpc;
mod section;
mod section_type;
mod shared;
mod smoothing;
mod state;
pub mod transform;
mod uncompared;

pub use self::{
    audience::Audience,
    definition::{Schema, SchemaBuilder},
    description::Description,
    diff::{Compatibility, SchemaDiff},
    error::SchemaError,
    field::Field,
    mismatch::SchemaMismatch,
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
    binding::CAN_ADOPT,
    definition::{Declarations, Values},
    detail::{DetailLevel, LaneRounding},
    dyn_state::DynState,
    error::check_name,
    matching::{Matching, Purpose},
    part::{EMPTY_PART, Part, empty_part, is_large, large_part_marker, size_of_part},
    protocol::TypeIndex,
    row::{Row, RowRef},
    rpc::{RpcIndex, RpcType},
    section_type::Side,
    shared::SharedProtocol,
    state::{raise, raise_drawn, record_for_writer},
};
