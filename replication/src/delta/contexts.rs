//! The entropy model: which odds apply where, and what they are before anything is learned.

use std::sync::LazyLock;

use tickwire_codec::range::SymbolModel;

use super::predict::SCORE_BIT;
use crate::schema::TypeIndex;

/// The place of one model. The two ends may place a type's models differently, so it is not part
/// of what they agree on.
#[derive(Clone, Copy, Debug)]
pub(super) struct Context(u32);

impl Context {
    #[inline]
    const fn plus(self, offset: usize) -> Self {
        Self(self.0 + offset as u32)
    }
}

/// A symbol that was coded in a context.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sighting(u32);

impl Sighting {
    #[inline]
    pub fn new(context: Context, symbol: u8) -> Self {
        Self(context.0 << 4 | u32::from(symbol))
    }

    #[inline]
    pub fn context(self) -> Context {
        Context(self.0 >> 4)
    }

    #[inline]
    pub fn symbol(self) -> u8 {
        self.0 as u8 & 15
    }
}

/// The contexts of a number: its length in bits, less `shift`, is a symbol in `length`. A length
/// outside that window is an escape, followed by a symbol in `escape`.
#[derive(Clone, Copy)]
pub(super) struct Scale {
    pub length: Context,
    pub escape: Context,
    pub shift: u32,
}

/// The numbers that say which actors a packet is about, and when.
#[derive(Clone, Copy)]
pub(super) enum Address {
    SpanStart,
    SpanLength,
    Slot,
    Id,
    Type,
    Flags,
    Parent,
    Extra,
    ShiftTicks,
    ShiftSteps,
}

pub(super) const SHAPE: Context = Context(0);
const ACTIONS: Context = SHAPE.plus(1);
const ACTION_COUNT: usize = 5;
const ADDRESSES: Context = ACTIONS.plus(ACTION_COUNT);
const ADDRESS_COUNT: usize = 10;
const PRESENCE: Context = ADDRESSES.plus(2 * ADDRESS_COUNT);
const PRESENCE_COUNT: usize = 6 * 16 * 2;

pub(super) fn action_after(previous: u8) -> Context {
    ACTIONS.plus(previous.into())
}

pub(super) fn address(number: Address) -> Scale {
    let length = ADDRESSES.plus(2 * number as usize);
    Scale { length, escape: length.plus(1), shift: 0 }
}

/// For an actor whose newest agreed update is `idle` ticks older than anyone's, with the `rhythm`
/// of its last two, after an actor that was in the packet or not.
#[inline]
pub(super) fn presence(idle: u64, rhythm: u8, after_present: bool) -> Context {
    PRESENCE.plus(
        (idle.min(5) as usize * 16 + usize::from(rhythm & 15)) * 2 + usize::from(after_present),
    )
}

/// The scores, in 32nds of a bit, at which each level of miss starts: close together where a
/// fraction of a bit is a large share.
const LEVELS: [u16; 22] =
    [0, 1, 4, 9, 16, 24, 32, 42, 52, 64, 80, 96, 128, 160, 192, 224, 256, 288, 320, 352, 384, 448];

const LEVEL_OF: [u8; 512] = {
    let (mut table, mut level, mut score) = ([0; 512], 0, 0);
    while score < table.len() {
        if level + 1 < LEVELS.len() && score == LEVELS[level + 1] as usize {
            level += 1;
        }
        table[score] = level as u8;
        score += 1;
    }
    table
};

/// A lane's window of lengths starts this far below what it has lately missed by.
const WINDOW_BELOW: u32 = 6;

/// How the lane before compared with what was expected of it.
#[derive(Clone, Copy, Default)]
pub(super) struct Surprise(u8);

const SURPRISES: usize = 6;

impl Surprise {
    #[inline]
    pub fn after(self, miss_size: u8, score: u16) -> Self {
        let excess = i32::from(miss_size) - i32::from(score / (SCORE_BIT / 4));
        match (miss_size, excess) {
            // A lane that never moves tells nothing.
            (0, 0) => self,
            (0, _) => Self(1),
            (_, ..-3) => Self(2),
            (_, ..4) => Self(3),
            (_, ..10) => Self(4),
            _ => Self(5),
        }
    }
}

const LANE_MISSES: usize = LEVELS.len() * SURPRISES;
const LANE_CONTEXTS: usize = LANE_MISSES + 3;

/// Lanes beyond this many share the contexts of earlier ones, which bounds a type's memory.
const DISTINCT_LANES: usize = 64;

/// The contexts of one type's lanes.
#[derive(Clone, Copy, Debug)]
pub(super) struct TypeContexts(Context);

impl TypeContexts {
    #[inline]
    fn lane(self, lane: usize) -> Context {
        self.0.plus(lane % DISTINCT_LANES * LANE_CONTEXTS)
    }

    /// For the miss of a lane with this score.
    #[inline]
    pub fn miss(self, lane: usize, score: u16, surprise: Surprise) -> Scale {
        let level = LEVEL_OF[usize::from(score / (SCORE_BIT / 32)).min(LEVEL_OF.len() - 1)];
        let first = self.lane(lane);
        Scale {
            length: first.plus(usize::from(level) * SURPRISES + usize::from(surprise.0)),
            escape: first.plus(LANE_MISSES),
            shift: u32::from(score / SCORE_BIT).saturating_sub(WINDOW_BELOW),
        }
    }

    /// For a lane without a baseline.
    pub fn opening(self, lane: usize) -> Scale {
        let length = self.lane(lane).plus(LANE_MISSES + 1);
        Scale { length, escape: length.plus(1), shift: 0 }
    }
}

const ESCAPE: SymbolModel = SymbolModel::new(&[12, 4, 4, 16, 16, 8, 4, 12, 2, 2, 2, 2, 2, 2, 2, 8]);
const ANY_LENGTH: SymbolModel =
    SymbolModel::new(&[32, 8, 6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 24]);

/// A new lane's models: lengths near the level's own are likely, and halve in each direction.
static LANE_PRIORS: LazyLock<Vec<SymbolModel>> = LazyLock::new(|| {
    let misses = LEVELS.iter().flat_map(|&start| {
        let expected =
            (usize::from(start) / 32).min(WINDOW_BELOW as usize) + usize::from(start >= 24);
        let mut counts: [u16; 16] =
            std::array::from_fn(|length| (48 >> expected.abs_diff(length)).max(1));
        counts[0] += 192 >> start.min(4);
        counts[15] += 1;
        [SymbolModel::new(&counts); SURPRISES]
    });
    misses.chain([ESCAPE, ANY_LENGTH, ESCAPE]).collect()
});

#[derive(Debug)]
pub(super) struct Contexts {
    models: Vec<SymbolModel>,
    /// A type gets its models when it is first coded.
    types: Vec<Option<TypeContexts>>,
}

impl Contexts {
    pub fn new(type_count: usize) -> Self {
        let mut models = vec![SymbolModel::new(&[8; 12])];
        models.extend([SymbolModel::new(&[24, 16, 8, 24, 4]); ACTION_COUNT]);
        models.extend([[ANY_LENGTH, ESCAPE]; ADDRESS_COUNT].as_flattened());
        models.extend([SymbolModel::new(&[16, 16]); PRESENCE_COUNT]);
        Self { models, types: vec![None; type_count] }
    }

    #[inline]
    pub fn of_type(&mut self, kind: TypeIndex, lanes: usize) -> TypeContexts {
        *self.types[kind.get()].get_or_insert_with(|| {
            let first = Context(self.models.len() as u32);
            let lanes = lanes.min(DISTINCT_LANES);
            self.models.reserve_exact(lanes * LANE_CONTEXTS);
            (0..lanes).for_each(|_| self.models.extend_from_slice(&LANE_PRIORS));
            TypeContexts(first)
        })
    }

    #[inline]
    pub fn model(&self, context: Context) -> &SymbolModel {
        &self.models[context.0 as usize]
    }

    #[inline]
    pub fn model_mut(&mut self, context: Context) -> &mut SymbolModel {
        &mut self.models[context.0 as usize]
    }
}
