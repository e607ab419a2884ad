//! Which model codes which symbol, and each model's probabilities before anything is learned.

use std::{hint::black_box, sync::LazyLock};

use super::{
    classes::{RESIDUAL_CONTEXTS, residual_priors},
    entry::HeaderField,
};
use crate::{
    entropy::{Model, Seen},
    schema::TypeIndex,
};

/// The index of a model among those of the addressing, or among those of one type.
#[derive(Clone, Copy, Debug)]
pub(super) struct Context(pub usize);

/// The two contexts of a whole number: one for its length in bits, and the next for a great length.
#[derive(Clone, Copy)]
pub(super) struct NumberContext(pub usize);

const ACTIONS: usize = 1;
const ACTION_COUNT: usize = 6;
const HEADER_FIELDS: usize = ACTIONS + ACTION_COUNT;
const HEADER_FIELD_COUNT: usize = HeaderField::Extra as usize + 1;
const PRESENCE: usize = HEADER_FIELDS + 2 * HEADER_FIELD_COUNT;
const PRESENCE_COUNT: usize = 6 * 16 * 2;

/// The contexts of the addressing.
impl Context {
    pub const SHAPE: Self = Self(0);

    pub fn action_after(previous: u8) -> Self {
        Self(ACTIONS + usize::from(previous))
    }

    pub fn header_field(field: HeaderField) -> NumberContext {
        NumberContext(HEADER_FIELDS + 2 * field as usize)
    }

    /// Whether a packet has an object whose baseline is `age` ticks older than the newest, by the
    /// `gaps` between its last updates and by whether the packet has the object before it.
    #[inline(always)]
    pub fn presence(age: u32, gaps: u8, follows_present: bool) -> Self {
        Self(
            PRESENCE
                + (age.min(5) as usize * 16 + usize::from(gaps & 15)) * 2
                + usize::from(follows_present),
        )
    }
}

const STILL_LANES: usize = 4;
const STILL_LANES_COUNT: usize = 16;
const LANES: usize = STILL_LANES + STILL_LANES_COUNT;

/// Lanes beyond this many share the contexts of earlier ones, which bounds a type's memory.
const DISTINCT_LANES: usize = 64;

/// The contexts of a type.
impl Context {
    pub const OFFSET_TICKS: NumberContext = NumberContext(0);
    pub const OFFSET_FRACTION: NumberContext = NumberContext(2);

    /// Whether any still lane has changed, by how many of the row's lanes are still and moving.
    #[inline(always)]
    pub fn still_lanes(still: usize, moving: usize) -> Self {
        Self(STILL_LANES + (still.min(4) - 1) * 4 + moving.min(3))
    }
}

/// The contexts of one lane, or of one part.
#[derive(Clone, Copy)]
pub(super) struct LaneContexts(usize);

impl LaneContexts {
    pub const COUNT: usize = 7 + RESIDUAL_CONTEXTS;

    #[inline(always)]
    pub fn of(lane: usize) -> Self {
        Self(LANES + lane % DISTINCT_LANES * Self::COUNT)
    }

    /// For a value without a baseline.
    pub fn whole_value(self) -> NumberContext {
        NumberContext(self.0)
    }

    /// For a residual before anything is known of the lane's motion.
    pub fn first_residual(self) -> NumberContext {
        NumberContext(self.0 + 2)
    }

    /// For a residual far beyond what was expected.
    pub fn outlier(self) -> NumberContext {
        NumberContext(self.0 + 4)
    }

    /// For whether a new object has the value that the last new one had.
    pub fn as_last_opened(self) -> Context {
        Context(self.0 + 6)
    }

    /// For a residual. `index` is below [`RESIDUAL_CONTEXTS`].
    #[inline(always)]
    pub fn residual(self, index: u32) -> Context {
        Context(self.0 + 7 + index as usize)
    }
}

const ANY_NUMBER: [Model; 2] = [
    Model::new(&[32, 8, 6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 24]),
    Model::new(&[12, 4, 4, 16, 16, 8, 4, 12, 2, 2, 2, 2, 2, 2, 2, 8]),
];

const EVEN: Model = Model::new(&[16, 16]);

static LANE_PRIORS: LazyLock<Vec<Model>> = LazyLock::new(|| {
    [ANY_NUMBER; 3].into_iter().flatten().chain([EVEN]).chain(residual_priors()).collect()
});

/// A symbol that was coded, with the index of its model among all of a connection's.
#[derive(Clone, Copy, Debug)]
pub(super) struct CodedSymbol(u32);

impl CodedSymbol {
    #[inline(always)]
    pub fn new(model: usize, symbol: u8) -> Self {
        Self((model as u32) << 4 | u32::from(symbol))
    }

    /// The index of the model, and the symbol.
    #[inline(always)]
    pub fn split(self) -> (usize, u8) {
        (self.0 as usize >> 4, self.0 as u8 & 15)
    }
}

/// Where a type's models start among all of a connection's, and its lanes among the columns of the
/// statistics. The default is that of the addressing.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct TypeStart {
    pub model: u32,
    pub column: u32,
}

/// The models of one direction of one connection. Those of the addressing come first.
#[derive(Clone, Debug)]
pub(super) struct Models {
    pub all: Vec<Model>,
    pub seen: Vec<Seen>,
    /// By type, where its models start, or zero until it is first coded. The two ends may differ in this.
    starts: Vec<u32>,
}

impl Models {
    pub fn new(type_count: usize) -> Self {
        let mut all = vec![Model::new(&[8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 2, 2, 2, 2])];
        all.extend([Model::new(&[24, 16, 8, 24, 4, 2]); ACTION_COUNT]);
        all.extend([ANY_NUMBER; HEADER_FIELD_COUNT].as_flattened());
        all.extend([EVEN; PRESENCE_COUNT]);
        Self { seen: vec![Seen::PRIOR; all.len()], all, starts: vec![0; type_count] }
    }

    /// Where the models of a type start. Its rows have `width` lanes and parts.
    #[inline(always)]
    pub fn start_of(&mut self, kind: TypeIndex, width: usize) -> u32 {
        match self.starts[kind.get()] {
            0 => self.add_type(kind, width.min(DISTINCT_LANES)),
            start => start,
        }
    }

    /// Reads the models of these symbols. A connection's models have left the cache since its last tick,
    /// and in a loop this short the misses overlap.
    pub fn prefetch<'a>(&self, symbols: impl Iterator<Item = &'a CodedSymbol>) {
        symbols.for_each(|coded| {
            let (index, _) = coded.split();
            black_box((self.all[index].interval(0).start, self.seen[index]));
        });
    }

    #[cold]
    fn add_type(&mut self, kind: TypeIndex, lanes: usize) -> u32 {
        self.starts[kind.get()] = self.all.len() as u32;
        self.all.reserve_exact(LANES + lanes * LaneContexts::COUNT);
        self.all.extend([ANY_NUMBER; 2].as_flattened());
        self.all.extend([Model::new(&[56, 8]); STILL_LANES_COUNT]);
        (0..lanes).for_each(|_| self.all.extend_from_slice(&LANE_PRIORS));
        self.seen.resize(self.all.len(), Seen::PRIOR);
        self.starts[kind.get()]
    }
}
