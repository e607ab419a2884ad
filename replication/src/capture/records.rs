//! A change as a record in a chunk: a byte for its kind and flags, and then numbers.

pub(super) mod read;
pub(super) mod write;

use crate::{base::Tick, world::ActorFlags};

// The kinds, in the low four bits.
const TICK: u8 = 0;
const SPAWN: u8 = 1;
const STATE: u8 = 2;
const PRESENCE: u8 = 3;
const DESPAWN: u8 = 4;
const LEAVE: u8 = 5;
const CALL: u8 = 6;
const COMPLETE: u8 = 7;
/// Bytes that a later release gives a meaning, and this one can do without.
const EXTENSION: u8 = 15;
const KIND: u8 = 15;

/// It is of an earlier tick than the one at which it was learnt.
const AGED: u8 = 16;
/// A state has a date of its own.
const SHIFTED: u8 = 32;
/// A state is reached by a jump.
const CUT: u8 = 64;
/// A spawn has a parent, or a call has a target.
const ATTACHED: u8 = 128;

const OWNED: u8 = 1;
const AUTONOMOUS: u8 = 2;
const OUT_OF_RANGE: u8 = 4;

/// What a record's numbers are counted from.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Origin {
    pub tick: Tick,
    /// The bits of the last record's id.
    id: u64,
}

impl Origin {
    /// At the start of a chunk, and of each tick.
    pub fn at(tick: Tick) -> Self {
        Self { tick, id: 0 }
    }
}

fn flag(is_set: bool, bit: u8) -> u8 {
    if is_set { bit } else { 0 }
}

fn presence_byte(flags: ActorFlags) -> u8 {
    flag(flags.owned, OWNED)
        | flag(flags.autonomous, AUTONOMOUS)
        | flag(flags.out_of_range, OUT_OF_RANGE)
}

fn presence_of(byte: u8) -> ActorFlags {
    ActorFlags {
        owned: byte & OWNED != 0,
        autonomous: byte & AUTONOMOUS != 0,
        out_of_range: byte & OUT_OF_RANGE != 0,
    }
}
