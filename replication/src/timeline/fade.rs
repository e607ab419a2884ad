//! Error smoothing: spreads a jump in what is drawn over time.

use tickwire_codec::lanes::Value;

use super::{
    arithmetic::{add, can_blend, difference, is_real, is_rotation, rotation, set_rotation},
    curve,
};
use crate::{
    base::{Moment, quaternion},
    schema::{Schema, Values},
};

/// An error in what was drawn, which shrinks to nothing over `ticks`.
#[derive(Debug)]
pub(crate) struct Fade {
    pub start: Moment,
    pub ticks: f64,
    /// What was drawn at the start.
    pub from: Values,
    /// What should have been drawn then.
    pub to: Values,
}

impl Fade {
    /// Adds to `values` what is left of the error at `moment`.
    pub fn apply(&self, schema: &Schema, values: &mut [Value], moment: Moment) {
        let Self { from, to, .. } = self;
        let passed = moment.ticks_since(self.start).max(0.0);
        if passed >= self.ticks {
            return;
        }
        let left = 1.0 - curve::smoothstep(passed / self.ticks);
        for field in schema.fields() {
            let is_comparable = can_blend(field, from, to) && can_blend(field, to, values);
            for (at, encoding) in field.encodings_by_lane().filter(|_| is_comparable) {
                if is_real(encoding) {
                    add(encoding, &mut values[at], difference(encoding, to[at], from[at]) * left);
                } else if is_rotation(encoding) && from[at..][..4] != to[at..][..4] {
                    let [x, y, z, w] = rotation(&to[at..]);
                    let drawn = curve::slerp([x, y, z, w], rotation(&from[at..]), left);
                    let error = quaternion::multiply(drawn, [-x, -y, -z, w]);
                    let turned = quaternion::multiply(error, rotation(&values[at..]));
                    set_rotation(&mut values[at..], quaternion::normalise(turned));
                }
            }
        }
    }
}
