//! When a row was true, in as little memory as that takes: every channel has two of these.

use std::num::NonZeroU8;

use crate::{Moment, Tick, time::Shift};

/// A tick, and one more than the steps of a [`Shift`] after it. No row is dated more finely.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C, packed)]
pub(super) struct Date(Tick, NonZeroU8);

impl From<Moment> for Date {
    #[inline]
    fn from(moment: Moment) -> Self {
        let steps = moment.raw() as u32 / Shift::RAW as u32;
        Self(moment.tick(), NonZeroU8::MIN.saturating_add(steps as u8))
    }
}

impl From<Date> for Moment {
    #[inline]
    fn from(Date(tick, steps): Date) -> Self {
        Self::from_raw(Self::from(tick).raw() + i128::from(steps.get() - 1) * Shift::RAW)
    }
}
