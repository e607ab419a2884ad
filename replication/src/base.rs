//! Ids, time, limits and errors.

mod bit_set;
mod cpu;
mod error;
pub(crate) mod growth;
mod id;
pub mod limits;
pub(crate) mod quaternion;
mod time;
mod varint;

#[cfg(test)]
pub(crate) use self::cpu::IS_PORTABLE;
pub(crate) use self::{
    bit_set::BitSet,
    cpu::with_vector_instructions,
    error::{checked_id, require},
    growth::capacity_to_keep,
    time::{ShortTick, TickOffset, TickRate},
    varint::{read_bytes, read_varint, write_varint},
};
pub use self::{
    error::{Error, PacketError},
    id::{Actor, ClientId, ConnectionId, LevelId, PacketNumber},
    time::{Moment, Tick, Time},
};
