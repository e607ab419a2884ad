//! Stands for the `peers` module in a build without that feature.

use anyhow::Result;

use crate::{
    bytes::motion::Values, cli::measure::trace_schema::TraceSchema, ends::Entry, load::body::Body,
    trace::Trace,
};

pub fn for_scenes() -> Vec<Entry<Body>> {
    Vec::new()
}

pub fn for_trace(_: &Trace, _: &TraceSchema) -> Result<Vec<Entry<Values>>> {
    Ok(Vec::new())
}
