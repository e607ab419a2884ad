//! A change as a record in a chunk: a byte for its kind and flags, and then numbers.

pub(super) mod read;
pub(super) mod write;

use crate::{base::Tick, world::ActorFlags};

// The kinds of record, in the low four bits of its first byte.
pub(super) const TICK: u8 = 0;
const SPAWN: u8 = 1;
const STATE: u8 = 2;
const ACTOR_FLAGS: u8 = 3;
const DESPAWN: u8 = 4;
const LEAVE: u8 = 5;
const RPC: u8 = 6;
const COMPLETE: u8 = 7;
/// A record of bytes that a later release gives a meaning, and that this one skips.
const EXTENSION: u8 = 15;
const KIND_MASK: u8 = 15;

/// The change is of an earlier tick than the one at which it was learnt.
const HAS_AGE: u8 = 16;
/// The state has a sub-tick offset.
const HAS_OFFSET: u8 = 32;
/// The state is reached by a teleport.
const IS_TELEPORT: u8 = 64;
/// A spawn has a parent, or an RPC has a target.
const HAS_PARENT_OR_TARGET: u8 = 128;

// The bits of an actor's flags.
const OWNED: u8 = 1;
const AUTONOMOUS: u8 = 2;
const OUT_OF_RANGE: u8 = 4;

/// The tick and the id from which a record's own are stored as differences.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct DeltaBase {
    pub tick: Tick,
    /// The bits of the last record's id.
    id: u64,
}

impl DeltaBase {
    /// The base at the start of a chunk, and of each tick.
    pub fn at(tick: Tick) -> Self {
        Self { tick, id: 0 }
    }
}

fn flag(is_set: bool, bit: u8) -> u8 {
    if is_set { bit } else { 0 }
}

fn flags_to_byte(flags: ActorFlags) -> u8 {
    flag(flags.owned, OWNED)
        | flag(flags.autonomous, AUTONOMOUS)
        | flag(flags.out_of_range, OUT_OF_RANGE)
}

fn flags_from_byte(byte: u8) -> ActorFlags {
    ActorFlags {
        owned: byte & OWNED != 0,
        autonomous: byte & AUTONOMOUS != 0,
        out_of_range: byte & OUT_OF_RANGE != 0,
    }
}
