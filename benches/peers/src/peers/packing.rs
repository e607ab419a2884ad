//! Splits a trace's entity into the parts that a peer sends when they change, and packs their bits.
//!
//! A game would write these types by hand. Here they are fitted to a whole trace in advance, which
//! is the best that it could do.

use std::{cell::RefCell, collections::HashMap, ops::Range, sync::Arc};

use anyhow::Result;
use tickwire::codec::lanes::{Encoding, Value};

use super::{
    coding::{Coding, Numbers},
    width::Width,
};
use crate::{
    bytes::motion::{Values, values},
    cli::measure::trace_schema::TraceSchema,
    trace::Trace,
};

thread_local! {
    // A peer's serialiser is a plain function of the part's type, with no room for a context.
    static IN_USE: RefCell<Option<Arc<Packing>>> = const { RefCell::new(None) };
}

/// What makes a part: a property in naia, and a component in bevy_replicon.
#[derive(Clone, Copy)]
pub enum Split {
    /// One axis or number. A rotation stays in one piece.
    Axes,
    Fields,
    Whole,
}

pub struct Packing {
    coding: Coding,
    /// The columns of each part.
    parts: Vec<Range<usize>>,
    /// By column.
    widths: Vec<Width>,
}

impl Packing {
    pub fn fit(
        trace: &Trace,
        shape: &TraceSchema,
        numbers: Numbers,
        split: Split,
    ) -> Result<Arc<Self>> {
        let coding = Coding::new(shape, numbers)?;
        let parts: Vec<_> = match split {
            Split::Axes => coding.encodings.iter().map(|(columns, _)| columns.clone()).collect(),
            Split::Fields => shape.fields.clone(),
            Split::Whole => std::iter::once(0..coding.columns).collect(),
        };
        let sent = codes_sent(trace, &coding, &parts);
        let widths = coding.encodings.iter().flat_map(|(columns, encoding)| {
            sent[columns.clone()].iter().map(move |codes| match encoding {
                Encoding::Float(_) | Encoding::Quaternion(_) => Width::FLOAT,
                _ => Width::fitted(codes),
            })
        });
        let widths = widths.collect();
        Ok(Arc::new(Self { coding, parts, widths }))
    }

    /// Makes this the packing of every [`Part`] on this thread.
    pub fn put_in_use(self: &Arc<Self>) {
        IN_USE.set(Some(self.clone()));
    }

    pub fn part_count(&self) -> usize {
        self.parts.len()
    }

    /// The codes of each part.
    pub fn split(&self, values: &[Value]) -> Vec<Vec<i64>> {
        let codes = self.coding.encode(values);
        self.parts.iter().map(|columns| codes[columns.clone()].to_vec()).collect()
    }

    pub fn join(&self, parts: &[&[i64]]) -> Values {
        self.coding.decode(&parts.concat())
    }
}

/// By column, the codes of the rows in which its part changes.
fn codes_sent(trace: &Trace, coding: &Coding, parts: &[Range<usize>]) -> Vec<Vec<i64>> {
    let (mut sent, mut latest) = (vec![Vec::new(); coding.columns], HashMap::new());
    for row in trace.rows() {
        let codes = coding.encode(&values(&row));
        let before = latest.insert(row.entity, codes.clone());
        for part in parts {
            if before.as_ref().is_none_or(|before| before[part.clone()] != codes[part.clone()]) {
                part.clone().for_each(|column| sent[column].push(codes[column]));
            }
        }
    }
    sent
}

/// The codes of part number `N` of the packing that is in use.
#[derive(Clone, PartialEq)]
pub struct Part<const N: usize>(pub Vec<i64>);

impl<const N: usize> Part<N> {
    pub fn write(&self, put: &mut dyn FnMut(bool)) {
        Self::with_widths(|widths| {
            widths.iter().zip(&self.0).for_each(|(width, &code)| width.write(code, put))
        });
    }

    pub fn read(take: &mut dyn FnMut() -> Option<bool>) -> Option<Self> {
        Self::with_widths(|widths| {
            widths.iter().map(|width| width.read(take)).collect::<Option<_>>().map(Self)
        })
    }

    fn with_widths<T>(work: impl FnOnce(&[Width]) -> T) -> T {
        IN_USE.with_borrow(|packing| {
            let packing = packing.as_ref().expect("an end puts its packing in use when it is made");
            work(&packing.widths[packing.parts[N].clone()])
        })
    }
}
