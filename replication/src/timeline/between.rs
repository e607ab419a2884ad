//! Interpolates between two values of a game's own, as a client does between two states.

use std::{sync::Arc, time::Duration};

use tickwire_codec::lanes::{RowReader, RowWriter};

use super::blend::{Span, interpolate};
use crate::schema::{Replicate, Rounder, Values};

impl<T: Replicate> Rounder<T> {
    /// The value that is a `share` of the way between two which are some time `apart`, as
    /// [`Client::sample`](crate::Client::sample) would give it. Nothing if an adapter refuses that.
    pub fn between(&self, [from, to]: [&T; 2], apart: Duration, share: f64) -> Option<T> {
        let [start, end] = [from, to].map(|value| {
            let mut lowered = RowWriter::default();
            value.lower(&mut lowered);
            lowered
        });
        let span = Span { share, seconds: apart.as_secs_f64(), starts_still: false };
        let mut values = Values::from_slice(start.values());
        interpolate(&self.schema, &mut values, end.values(), span);
        let parts: Vec<_> = start.parts().flatten().map(|items| Arc::new(items.clone())).collect();
        let mut value = T::raise(&mut RowReader::new(&values, &parts)).ok()?;
        value.blend(from, to, share as f32);
        Some(value)
    }
}
