//! What travels on an actor's channel and beside it, through the public API alone: fields,
//! subobjects, references, calls and large values.

mod game;
mod stage;

mod audiences;
mod call_limits;
mod calls;
mod changes;
mod collections;
mod field_types;
mod large_values;
mod misuse;
mod ramps;
mod references;
mod requests;
mod secrecy;
mod serde_fields;
mod subobjects;
