//! A schema as the list of steps in which a row is coded.

use std::{ops::Range, sync::Arc};

use tickwire_codec::{
    IntegerRange, RotationQuantiser,
    lanes::{Encoding, Value},
};

use crate::{Field, Protocol, Schema, schema::TypeIndex};

/// A lane that holds a float, with what is needed to read and write it as one.
#[derive(Debug)]
pub(super) struct RealLane {
    pub lane: usize,
    encoding: Encoding,
    tick_seconds: f64,
}

impl RealLane {
    #[inline]
    pub fn real(&self, code: i64) -> f64 {
        let mut value = [Value::Real(0.0)];
        self.encoding.dequantise(&[code], &mut value);
        value[0].real()
    }

    #[inline]
    pub fn code(&self, real: f64) -> i64 {
        let mut code = [0];
        self.encoding.quantise(&[real.into()], &mut code);
        code[0]
    }

    /// How far this rate carries its field, at the mean of its values in two rows.
    #[inline]
    pub fn travel(&self, old: &[i64], new: &[i64], ticks: f32) -> f64 {
        (self.real(old[self.lane]) + self.real(new[self.lane]))
            * (0.5 * self.tick_seconds * f64::from(ticks))
    }
}

/// The lane that says how fast another changes.
#[derive(Debug)]
pub(super) enum Rate {
    /// Both lanes are on grids, so one of this lane's codes is so many of the other's in a tick.
    Linear { lane: usize, codes_per_tick: f64 },
    /// The other lane, and this one.
    Other(Box<[RealLane; 2]>),
}

impl Rate {
    fn new(own: RealLane, rate: RealLane) -> Self {
        match (&own.encoding, &rate.encoding) {
            (Encoding::Scalar(own), Encoding::Scalar(grid)) if grid.dequantise(0) == 0.0 => {
                let codes_per_tick = grid.step() * rate.tick_seconds / own.step();
                // However absurd the steps, a travel must stay within an `f32`.
                Self::Linear { lane: rate.lane, codes_per_tick: codes_per_tick.min(1e9) }
            }
            _ => Self::Other(Box::new([own, rate])),
        }
    }
}

#[derive(Debug)]
pub(super) struct NumberStep {
    pub lane: usize,
    pub codes: IntegerRange,
    /// An angle's codes wrap; this is how many high bits it does not use. Zero for other lanes.
    pub unused_bits: u32,
    pub rate: Option<Rate>,
}

impl NumberStep {
    /// From one code to another, the short way round.
    #[inline]
    pub fn difference(&self, from: i64, to: i64) -> i64 {
        to.wrapping_sub(from) << self.unused_bits >> self.unused_bits
    }

    /// The reverse of `difference`.
    #[inline]
    pub fn offset(&self, from: i64, difference: i64) -> i64 {
        (from.wrapping_add(difference) as u64 & u64::MAX >> self.unused_bits) as i64
    }
}

#[derive(Debug)]
pub(super) struct RotationStep {
    /// The first of four.
    pub lane: usize,
    pub quantiser: RotationQuantiser,
    pub spin: Option<Box<[RealLane; 3]>>,
}

#[derive(Debug)]
pub(super) enum Step {
    Number(NumberStep),
    Rotation(RotationStep),
}

impl Step {
    #[inline]
    pub fn lanes(&self) -> Range<usize> {
        match self {
            Self::Number(step) => step.lane..step.lane + 1,
            Self::Rotation(step) => step.lane..step.lane + 4,
        }
    }
}

#[derive(Debug)]
pub(super) struct Layout {
    pub schema: Schema,
    /// A rate comes before what it predicts.
    pub steps: Vec<Step>,
    /// By lane.
    pub codes: Vec<IntegerRange>,
}

/// The layout of every type of a protocol. Cloning is cheap.
#[derive(Clone, Debug)]
pub(crate) struct Layouts {
    pub(super) protocol: Protocol,
    types: Arc<[Layout]>,
}

impl Layouts {
    pub fn new(protocol: &Protocol) -> Self {
        let layout = |schema| Layout::new(schema, 1.0 / protocol.tick_rate());
        Self { protocol: protocol.clone(), types: protocol.schemas().iter().map(layout).collect() }
    }

    #[inline]
    pub(super) fn of(&self, kind: TypeIndex) -> &Layout {
        &self.types[kind.get()]
    }
}

impl Layout {
    /// Its lanes and its parts.
    #[inline]
    pub fn width(&self) -> usize {
        self.codes.len() + self.schema.part_count()
    }

    fn new(schema: &Schema, tick_seconds: f64) -> Self {
        let mut fields: Vec<_> = schema.fields().iter().collect();
        fields.sort_by_key(|&field| {
            std::iter::successors(Some(field), |field| schema.rate_of(field)).count()
        });
        let steps = fields
            .into_iter()
            .flat_map(|field| steps_of(field, schema.rate_of(field), tick_seconds))
            .collect();
        let encodings = schema.fields().iter().flat_map(Field::encodings);
        let codes = encodings
            .flat_map(|encoding| (0..encoding.lanes()).map(|lane| encoding.codes(lane)))
            .collect();
        Self { schema: schema.clone(), steps, codes }
    }
}

fn steps_of(field: &Field, rate: Option<&Field>, tick_seconds: f64) -> Vec<Step> {
    let real = |(lane, encoding): (usize, &Encoding)| RealLane {
        lane,
        encoding: encoding.clone(),
        tick_seconds,
    };
    let mut rates = rate.into_iter().flat_map(Field::placed_encodings).map(real);
    let mut steps = Vec::new();
    for (lane, encoding) in field.placed_encodings() {
        if let Encoding::Rotation(quantiser) = *encoding {
            let spin = rates.by_ref().collect::<Vec<_>>().try_into().ok();
            steps.push(Step::Rotation(RotationStep { lane, quantiser, spin }));
            continue;
        }
        let unused_bits = match encoding {
            Encoding::Angle(quantiser) => 64 - quantiser.bits(),
            _ => 0,
        };
        for part in 0..encoding.lanes() {
            let rate = rates
                .next()
                .filter(|_| encoding.lanes() == 1)
                .map(|rate| Rate::new(real((lane, encoding)), rate));
            steps.push(Step::Number(NumberStep {
                lane: lane + part,
                codes: encoding.codes(part),
                unused_bits,
                rate,
            }));
        }
    }
    steps
}
