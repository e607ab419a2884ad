//! The range coder, and the models that give it its probabilities.

mod cost;
mod model;
mod numbers;
mod range_coder;
#[cfg(test)]
mod tests;

pub(crate) use self::{
    cost::Cost,
    model::{Interval, Model, Seen},
    numbers::{SymbolSink, length_symbol},
    range_coder::{MAX_RAW_BITS, RangeDecoder, RangeEncoder},
};
