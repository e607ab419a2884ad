//! The entropy model: which odds apply where, and what they are before anything is learned.

use std::sync::LazyLock;

use tickwire_codec::range::SymbolModel;

use super::miss;
use crate::schema::TypeIndex;

/// The place of one model. Those of a row count from the first of its type's, which each end of each
/// connection may place differently.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Context(u32);

impl Context {
    #[inline]
    const fn plus(self, offset: usize) -> Self {
        Self(self.0 + offset as u32)
    }

    #[inline]
    pub fn after(self, first: Self) -> Self {
        Self(first.0 + self.0)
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
    pub fn after(self, first: Context) -> Self {
        Self(self.0 + (first.0 << 4))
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

/// The contexts of a number: its length in bits is a symbol in `length`. A great length is an escape,
/// followed by a symbol in `escape`.
#[derive(Clone, Copy)]
pub(super) struct Scale {
    pub length: Context,
    pub escape: Context,
}

impl Scale {
    const fn at(length: Context) -> Self {
        Self { length, escape: length.plus(1) }
    }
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
}

pub(super) const SHAPE: Context = Context(0);
const ACTIONS: Context = SHAPE.plus(1);
const ACTION_COUNT: usize = 5;
const ADDRESSES: Context = ACTIONS.plus(ACTION_COUNT);
const ADDRESS_COUNT: usize = 8;
const PRESENCE: Context = ADDRESSES.plus(2 * ADDRESS_COUNT);
const PRESENCE_COUNT: usize = 6 * 16 * 2;

pub(super) fn action_after(previous: u8) -> Context {
    ACTIONS.plus(previous.into())
}

pub(super) fn address(number: Address) -> Scale {
    Scale::at(ADDRESSES.plus(2 * number as usize))
}

/// For an actor whose newest agreed update is `idle` ticks older than anyone's, with the `rhythm`
/// of its last two, after an actor that was in the packet or not.
#[inline]
pub(super) fn presence(idle: u64, rhythm: u8, after_present: bool) -> Context {
    PRESENCE.plus(
        (idle.min(5) as usize * 16 + usize::from(rhythm & 15)) * 2 + usize::from(after_present),
    )
}

/// A type's contexts start with those for a row's date and its calm lanes.
pub(super) const SHIFT_TICKS: Scale = Scale::at(Context(0));
pub(super) const SHIFT_STEPS: Scale = Scale::at(Context(2));
const CALM: Context = Context(4);
const CALM_COUNT: usize = 16;
const LANES: Context = CALM.plus(CALM_COUNT);

/// For whether any of a row's calm lanes has changed, by how many of its steps are calm and are not.
#[inline]
pub(super) fn stirred(calm: usize, lively: usize) -> Context {
    CALM.plus((calm.min(4) - 1) * 4 + lively.min(3))
}

/// Lanes beyond this many share the contexts of earlier ones, which bounds a type's memory.
const DISTINCT_LANES: usize = 64;

/// The contexts of one lane, or of one part.
#[derive(Clone, Copy)]
pub(super) struct Lane(Context);

impl Lane {
    const CONTEXTS: usize = 7 + miss::CONTEXTS;

    #[inline]
    pub fn new(lane: usize) -> Self {
        Self(LANES.plus(lane % DISTINCT_LANES * Self::CONTEXTS))
    }

    /// For a value without a baseline.
    pub fn opening(self) -> Scale {
        Scale::at(self.0)
    }

    /// For a miss before anything is known of the lane's motion.
    pub fn first_miss(self) -> Scale {
        Scale::at(self.0.plus(2))
    }

    /// For a miss far beyond what was expected.
    #[inline]
    pub fn wild_miss(self) -> Scale {
        Scale::at(self.0.plus(4))
    }

    /// For whether a new object has the value that the last one had.
    pub fn as_before(self) -> Context {
        self.0.plus(6)
    }

    #[inline]
    pub fn miss(self, expectation: miss::Expectation) -> Context {
        self.0.plus(7 + expectation.index())
    }
}

const ESCAPE: SymbolModel = SymbolModel::new(&[12, 4, 4, 16, 16, 8, 4, 12, 2, 2, 2, 2, 2, 2, 2, 8]);
const ANY_LENGTH: SymbolModel =
    SymbolModel::new(&[32, 8, 6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 24]);
const ANY_NUMBER: [SymbolModel; 2] = [ANY_LENGTH, ESCAPE];
const EVEN: SymbolModel = SymbolModel::new(&[16, 16]);

static LANE_PRIORS: LazyLock<Vec<SymbolModel>> = LazyLock::new(|| {
    [ANY_NUMBER; 3].into_iter().flatten().chain([EVEN]).chain(miss::priors()).collect()
});

#[derive(Debug)]
pub(super) struct Contexts {
    models: Vec<SymbolModel>,
    /// The first of each type's, which it gets when it is first coded.
    types: Vec<Option<Context>>,
}

impl Contexts {
    pub fn new(type_count: usize) -> Self {
        let mut models = vec![SymbolModel::new(&[8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 2, 2, 2, 2])];
        models.extend([SymbolModel::new(&[24, 16, 8, 24, 4]); ACTION_COUNT]);
        models.extend([ANY_NUMBER; ADDRESS_COUNT].as_flattened());
        models.extend([EVEN; PRESENCE_COUNT]);
        Self { models, types: vec![None; type_count] }
    }

    #[inline]
    pub fn of_type(&mut self, kind: TypeIndex, lanes: usize) -> Context {
        *self.types[kind.get()].get_or_insert_with(|| {
            let first = Context(self.models.len() as u32);
            let lanes = lanes.min(DISTINCT_LANES);
            self.models.reserve_exact(LANES.0 as usize + lanes * Lane::CONTEXTS);
            self.models.extend([ANY_NUMBER; 2].as_flattened());
            self.models.extend([SymbolModel::new(&[56, 8]); CALM_COUNT]);
            (0..lanes).for_each(|_| self.models.extend_from_slice(&LANE_PRIORS));
            first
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
