//! The other libraries, and the ways in which each is set up.

mod coding;
mod naia;
mod packing;
mod replicon;
mod snapshots;
mod width;

use std::sync::Arc;

use anyhow::Result;

use crate::{
    bytes::motion::Values,
    cli::measure::trace_schema::TraceSchema,
    ends::{Contestant, Entry},
    load::body::Body,
    trace::Trace,
};
use coding::Numbers::{Floats, Quantised};
use naia::Naia;
use packing::{Packing, Split};
use replicon::Replicon;
use snapshots::{Compression, Snapshots};

pub fn for_scenes() -> Vec<Entry<Body>> {
    vec![
        entry("bevy_replicon-floats", Replicon(Arc::new(replicon::FloatBodies))),
        entry("bevy_replicon-quantised", Replicon(Arc::new(replicon::QuantisedBodies))),
        entry("naia-floats", Naia(Arc::new(naia::FloatBodies))),
        entry("naia-quantised", Naia(Arc::new(naia::QuantisedBodies))),
    ]
}

pub fn for_trace(trace: &Trace, shape: &TraceSchema) -> Result<Vec<Entry<Values>>> {
    let packing = |numbers, split| Packing::fit(trace, shape, numbers, split);
    let (floats, fields) = (packing(Floats, Split::Fields)?, packing(Quantised, Split::Fields)?);
    let (axes, whole) = (packing(Quantised, Split::Axes)?, packing(Quantised, Split::Whole)?);
    let replicon = |packing| Replicon(Arc::new(replicon::Parts(packing)));
    let snapshots = |numbers, compression| Snapshots::new(shape, numbers, compression);
    Ok(vec![
        entry("bevy_replicon-floats", replicon(floats.clone())),
        entry("bevy_replicon-packed-fields", replicon(fields.clone())),
        entry("bevy_replicon-packed-whole", replicon(whole)),
        entry("naia-floats", Naia(naia::parts(floats))),
        entry("naia-packed-fields", Naia(naia::parts(fields))),
        entry("naia-packed-axes", Naia(naia::parts(axes))),
        entry("bitcode-floats", snapshots(Floats, Compression::None)?),
        entry("bitcode-floats-zstd", snapshots(Floats, Compression::Zstd)?),
        entry("bitcode-quantised", snapshots(Quantised, Compression::None)?),
        entry("bitcode-quantised-zstd", snapshots(Quantised, Compression::Zstd)?),
    ])
}

fn entry<S>(name: &'static str, contestant: impl Contestant<S> + 'static) -> Entry<S> {
    Entry { name, is_peer: true, contestant: Box::new(contestant) }
}
