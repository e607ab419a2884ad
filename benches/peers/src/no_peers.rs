//! Stands for the `peers` module in a build without that feature.

use anyhow::Result;

use crate::{
    bytes::motion::Values, cli::measure::shape::Shape, contestants::Entry, load::body::Body,
    trace::Trace,
};

pub fn for_scenes() -> Vec<Entry<Body>> {
    Vec::new()
}

pub fn for_trace(_: &Trace, _: &Shape) -> Result<Vec<Entry<Values>>> {
    Ok(Vec::new())
}
