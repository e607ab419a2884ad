//! A schema as the steps in which its rows are predicted and coded.

use std::sync::{Arc, OnceLock};

use tickwire_codec::{
    IntegerRange, RotationQuantiser,
    lanes::{Encoding, Value},
};

use crate::{
    base::PacketError,
    schema::{DetailLevel, Field, LaneRounding, Protocol, Schema, TypeIndex},
    world::BLOCK_LANES,
};

/// The layout of every type of a protocol. Cloning is cheap.
#[derive(Clone, Debug)]
pub(crate) struct RowLayouts {
    pub(super) protocol: Protocol,
    types: Arc<[RowLayout]>,
    /// By type and level, from when each is first needed. The first of a type is unused.
    coarse: Arc<[[OnceLock<Box<RowLayout>>; DetailLevel::COUNT]]>,
}

impl RowLayouts {
    pub fn new(protocol: &Protocol) -> Self {
        let layout = |schema| RowLayout::new(schema, protocol, DetailLevel::FULL);
        Self {
            protocol: protocol.clone(),
            types: protocol.schemas().iter().map(layout).collect(),
            coarse: protocol.schemas().iter().map(|_| Default::default()).collect(),
        }
    }

    /// The type that a peer has named by this number.
    pub(super) fn checked_type(&self, number: u64) -> Result<TypeIndex, PacketError> {
        self.protocol
            .checked_index(number)
            .ok_or(PacketError::Invalid("names a type that is not in the protocol"))
    }

    /// The layout of a type at full detail.
    #[inline(always)]
    pub(super) fn of(&self, kind: TypeIndex) -> &RowLayout {
        &self.types[kind.get()]
    }

    /// The layout of a type whose lanes hold the coarse codes of `level`.
    #[inline(always)]
    pub(super) fn at(&self, kind: TypeIndex, level: DetailLevel) -> &RowLayout {
        if level == DetailLevel::FULL {
            return self.of(kind);
        }
        let new = || RowLayout::new(&self.of(kind).schema, &self.protocol, level).into();
        self.coarse[kind.get()][level.get()].get_or_init(new)
    }
}

#[derive(Debug)]
pub(super) struct RowLayout {
    pub schema: Schema,
    pub level: DetailLevel,
    /// The order of coding. A rate comes before what it predicts.
    pub steps: Vec<Step>,
    pub lanes: Vec<NumberLane>,
    pub blocks: Vec<BlockLayout>,
    pub rotations: Vec<RotationStep>,
    pub part_count: usize,
}

#[derive(Debug)]
pub(super) enum Step {
    /// Lanes of one block. `lists` has those of them that are coded, by the bits of the block's lanes that are.
    Numbers { block: usize, lists: Box<[LaneList; 256]> },
    /// The rotation with this index.
    Rotation(usize),
}

/// Up to eight lanes of a block in some order, in four bits each.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct LaneList(u32);

impl LaneList {
    #[inline(always)]
    pub fn first(self) -> Option<usize> {
        (self.0 != 0).then_some(self.0 as usize % BLOCK_LANES)
    }

    #[inline(always)]
    pub fn rest(self) -> Self {
        Self(self.0 >> 4)
    }

    #[inline(always)]
    pub fn iter(self) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(self), |list| Some(list.rest())).map_while(Self::first)
    }

    fn push(&mut self, at: usize) {
        self.0 |= ((BLOCK_LANES + at) as u32) << (4 * self.iter().count());
    }
}

#[derive(Debug)]
pub(super) struct NumberLane {
    codes: IntegerRange,
    /// An angle's codes wrap, and this is how many of 64 bits they do not use. Zero for other lanes.
    pub unused_bits: u32,
    pub rate: Option<Rate>,
}

/// What eight lanes need to know of their [`NumberLane`]s to be worked on at once.
#[derive(Debug, Default)]
pub(super) struct BlockLayout {
    /// The index of its first lane.
    pub first: usize,
    /// All ones for each lane, and zero beyond the row's end.
    pub masks: [i32; BLOCK_LANES],
    /// How many of 32 bits an angle's codes do not use.
    pub unused_bits: [u32; BLOCK_LANES],
    pub has_rate: [i32; BLOCK_LANES],
    /// Each has the first of eight lanes that hold rates, and the codes per tick of each of those.
    pub linear_rates: Vec<(usize, [f32; BLOCK_LANES])>,
    /// Not zero for a lane whose rate is not among those.
    pub has_other_rate: [i32; BLOCK_LANES],
    /// The indices of the rotations that have lanes in it.
    pub rotations: Vec<usize>,
    /// The low bits that each lane loses at this level, and its [mask](LaneRounding::mask).
    pub lost_bits: [u64; BLOCK_LANES],
    pub code_masks: [i64; BLOCK_LANES],
}

#[derive(Debug)]
pub(super) struct RotationStep {
    /// The first of four.
    pub lane: usize,
    pub quantiser: RotationQuantiser,
    /// The low bits that each of its three components loses at this level.
    pub lost_bits: u32,
    pub spin: Option<Box<[FloatLane; 3]>>,
}

/// The lane that says how fast another changes.
#[derive(Debug)]
pub(super) enum Rate {
    /// Both lanes have even steps, so one of the rate's codes is so many of the other's in a tick.
    Linear { lane: usize, codes_per_tick: f32 },
    /// The lane that changes, and then its rate.
    Other(Box<[FloatLane; 2]>),
}

/// A lane that holds a float, with what is needed to read and write it as one.
#[derive(Debug)]
pub(super) struct FloatLane {
    pub lane: usize,
    encoding: Encoding,
    rounding: LaneRounding,
    level: DetailLevel,
    pub tick_seconds: f64,
}

impl FloatLane {
    pub fn value(&self, code: i64) -> f64 {
        let mut value = [Value::Real(0.0)];
        self.encoding.dequantise(&[self.rounding.rounded_value(code, self.level)], &mut value);
        value[0].real()
    }

    pub fn code(&self, value: f64) -> i64 {
        let mut code = [0];
        self.encoding.quantise(&[value.into()], &mut code);
        self.rounding.coarse_code(code[0], self.level)
    }

    /// How many of the encoding's steps one of its codes is.
    fn scale(&self) -> f64 {
        f64::from(1 << self.rounding.lost_bits(self.level))
    }
}

impl Rate {
    fn new(own: FloatLane, rate: FloatLane) -> Self {
        match (&own.encoding, &rate.encoding) {
            (Encoding::Scalar(own_grid), Encoding::Scalar(grid)) if grid.dequantise(0) == 0.0 => {
                let codes_per_tick = grid.step() * rate.scale() * rate.tick_seconds
                    / (own_grid.step() * own.scale());
                // However absurd the steps, a predicted change must stay within an `f32`.
                Self::Linear { lane: rate.lane, codes_per_tick: codes_per_tick.min(1e9) as f32 }
            }
            _ => Self::Other(Box::new([own, rate])),
        }
    }
}

impl RowLayout {
    /// The number of its lanes and its parts.
    #[inline(always)]
    pub fn width(&self) -> usize {
        self.lanes.len() + self.part_count
    }

    /// Refuses a row with a code that its field does not have.
    #[inline(always)]
    pub fn check(&self, row: &[i64]) -> Result<(), PacketError> {
        let Some(lane) =
            self.lanes.iter().zip(row).position(|(lane, &code)| !lane.codes.contains(code))
        else {
            return Ok(());
        };
        let (codes, field) = (self.lanes[lane].codes, self.schema.path_of_lane(lane));
        Err(PacketError::OutOfRange { field, code: row[lane], min: codes.min(), max: codes.max() })
    }

    fn new(schema: &Schema, protocol: &Protocol, level: DetailLevel) -> Self {
        let tick_seconds = 1.0 / protocol.tick_rate();
        let (steps, lanes, blocks, rotations) = Default::default();
        let mut layout = Self {
            schema: schema.clone(),
            level,
            steps,
            lanes,
            blocks,
            rotations,
            part_count: schema.part_count(),
        };
        schema
            .fields()
            .iter()
            .for_each(|field| layout.add_field(field, schema.rate_of(field), tick_seconds));
        layout.blocks = (0..schema.lane_count())
            .step_by(BLOCK_LANES)
            .map(|first| layout.block_at(first))
            .collect();

        let mut fields: Vec<_> = schema.fields().iter().collect();
        fields.sort_by_cached_key(|&field| {
            std::iter::successors(Some(field), |field| schema.rate_of(field)).count()
        });
        fields
            .into_iter()
            .flat_map(|field| field.lanes.clone())
            .for_each(|lane| layout.add_step(lane));
        layout
    }

    fn add_field(&mut self, field: &Field, rate: Option<&Field>, tick_seconds: f64) {
        let (roundings, level) = (self.schema.roundings(), self.level);
        let float = |(lane, encoding): (usize, &Encoding)| FloatLane {
            lane,
            encoding: encoding.clone(),
            rounding: roundings[lane],
            level,
            tick_seconds,
        };
        let mut rates = rate.into_iter().flat_map(Field::encodings_by_lane).map(float);
        for (lane, encoding) in field.encodings_by_lane() {
            if let Encoding::Rotation(quantiser) = *encoding {
                let spin = rates.by_ref().collect::<Vec<_>>().try_into().ok();
                let lost_bits = roundings[lane + 1].lost_bits(level);
                self.rotations.push(RotationStep { lane, quantiser, lost_bits, spin });
            }
            for rounding in &roundings[lane..][..encoding.lanes()] {
                let unused_bits = (rounding.mask >> rounding.lost_bits(level)).leading_zeros();
                let rate = rates.next().filter(|_| encoding.lanes() == 1);
                let rate = rate.map(|rate| Rate::new(float((lane, encoding)), rate));
                self.lanes.push(NumberLane {
                    codes: rounding.coarse_codes(level),
                    unused_bits,
                    rate,
                });
            }
        }
    }

    fn block_at(&self, first: usize) -> BlockLayout {
        let mut block = BlockLayout { first, ..BlockLayout::default() };
        for (at, lane) in self.lanes[first..].iter().take(BLOCK_LANES).enumerate() {
            (block.masks[at], block.has_rate[at]) = (-1, lane.rate.is_some().into());
            let rounding = &self.schema.roundings()[first + at];
            (block.lost_bits[at], block.code_masks[at]) =
                (rounding.lost_bits(self.level).into(), rounding.mask);
            block.unused_bits[at] = lane.unused_bits.saturating_sub(32);
            match lane.rate {
                Some(Rate::Linear { lane, codes_per_tick }) if lane >= at => {
                    if block.linear_rates.last().is_none_or(|&(start, _)| start != lane - at) {
                        block.linear_rates.push((lane - at, [0.0; BLOCK_LANES]));
                    }
                    block.linear_rates.last_mut().expect("there is one").1[at] = codes_per_tick;
                }
                Some(_) => block.has_other_rate[at] = 1,
                None => {}
            }
        }
        let overlaps = |&index: &usize| {
            self.rotations[index].lane < first + BLOCK_LANES
                && first < self.rotations[index].lane + 4
        };
        block.rotations = (0..self.rotations.len()).filter(overlaps).collect();
        block
    }

    /// Has `lane` coded next.
    fn add_step(&mut self, lane: usize) {
        let (block, at) = (lane / BLOCK_LANES, lane % BLOCK_LANES);
        if let Some(index) = self
            .rotations
            .iter()
            .position(|rotation| (rotation.lane..rotation.lane + 4).contains(&lane))
        {
            return self
                .steps
                .extend((self.rotations[index].lane == lane).then_some(Step::Rotation(index)));
        }
        if !matches!(self.steps.last(), Some(&Step::Numbers { block: last, .. }) if last == block) {
            self.steps.push(Step::Numbers { block, lists: Box::new([LaneList::default(); 256]) });
        }
        if let Some(Step::Numbers { lists, .. }) = self.steps.last_mut() {
            (0..lists.len())
                .filter(|coded| coded >> at & 1 == 1)
                .for_each(|coded| lists[coded].push(at));
        }
    }
}
