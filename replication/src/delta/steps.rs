//! A schema as the list of steps in which a row is coded.

use std::sync::Arc;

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
}

#[derive(Debug)]
pub(super) struct NumberStep {
    pub lane: usize,
    pub codes: IntegerRange,
    /// An angle's codes wrap; this is how many high bits it does not use. Zero for other lanes.
    pub unused_bits: u32,
    /// This lane, and the one that holds its rate.
    pub rate: Option<Box<[RealLane; 2]>>,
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
    pub(super) tick_seconds: f64,
    types: Arc<[Layout]>,
}

impl Layouts {
    pub fn new(protocol: &Protocol) -> Self {
        let types = protocol.schemas().iter().map(Layout::new).collect();
        Self { protocol: protocol.clone(), tick_seconds: 1.0 / protocol.tick_rate(), types }
    }

    #[inline]
    pub(super) fn of(&self, kind: TypeIndex) -> &Layout {
        &self.types[kind.get()]
    }
}

impl Layout {
    fn new(schema: &Schema) -> Self {
        let mut fields: Vec<_> = schema.fields().iter().collect();
        fields.sort_by_key(|&field| {
            std::iter::successors(Some(field), |field| schema.rate_of(field)).count()
        });
        let steps =
            fields.into_iter().flat_map(|field| steps_of(field, schema.rate_of(field))).collect();
        let encodings = schema.fields().iter().flat_map(Field::encodings);
        let codes = encodings
            .flat_map(|encoding| (0..encoding.lanes()).map(|lane| encoding.codes(lane)))
            .collect();
        Self { schema: schema.clone(), steps, codes }
    }
}

fn steps_of(field: &Field, rate: Option<&Field>) -> Vec<Step> {
    let real = |(lane, encoding): (usize, &Encoding)| RealLane { lane, encoding: encoding.clone() };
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
                .map(|rate| Box::new([real((lane, encoding)), rate]));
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
