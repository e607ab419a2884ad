//! What travels on an actor's channel and beside it, through the public API alone: fields,
//! subobjects, references, RPCs and large values.

mod game;
mod rig;

mod audiences;
mod changes;
mod collections;
mod field_types;
mod large_values;
mod misuse;
mod ramps;
mod references;
mod requests;
mod rpc_limits;
mod rpcs;
mod secrecy;
mod serde_fields;
mod subobjects;
