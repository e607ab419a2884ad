//! Which packets a client had received when it drew.

use std::collections::VecDeque;

use tickwire_codec::Wire;

use crate::{
    base::{Moment, Tick},
    schema::Smoothing,
};

/// Fractions of a tick travel in this many steps.
const STEPS: f64 = 65_536.0;

/// One picture that a client drew: its render time, and which packets it had by then.
///
/// A client takes one with [`Client::frame`](crate::Client::frame) and sends it with a shot, in
/// about ten bytes. The server [rewinds](crate::Server::rewind) to it. One made from a bare
/// [`Moment`] assumes that no state was late.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Wire)]
pub struct Frame {
    tick: Tick,
    fraction: u16,
    heard: Option<Heard>,
}

/// The newest packet that a client had received when it drew. The names here and in [`Frame`] are
/// part of the wire layout, which captures store.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Wire)]
struct Heard {
    /// The packet's tick less the frame's.
    #[wire(varint)]
    lead: i32,
    /// How long before the frame the packet arrived, in [`STEPS`].
    #[wire(varint)]
    age: u32,
}

impl Frame {
    /// The render time.
    pub fn moment(&self) -> Moment {
        Moment::new(self.tick, f64::from(self.fraction) / STEPS)
    }

    /// The tick of the newest packet, and the server's estimate of the arrivals up to it: one
    /// packet for each tick, evenly spaced.
    pub(crate) fn arrivals(&self, tick_rate: f64) -> Option<(Tick, Arrivals)> {
        let Heard { lead, age } = self.heard?;
        let newest = self.tick.get().saturating_add_signed(lead.into());
        let count = ((Smoothing::LONGEST_BLEND.as_secs_f64() * tick_rate) as u64 + 1).min(newest);
        let arrival = |back: u64| {
            (Tick::new(newest - back), self.moment().offset(-f64::from(age) / STEPS - back as f64))
        };
        Some((Tick::new(newest), Arrivals((0..=count).rev().map(arrival).collect())))
    }
}

impl From<Moment> for Frame {
    fn from(moment: Moment) -> Self {
        Self { tick: moment.tick(), fraction: (moment.fraction() * STEPS) as u16, heard: None }
    }
}

impl From<Tick> for Frame {
    fn from(tick: Tick) -> Self {
        Moment::from(tick).into()
    }
}

/// The ticks of the last packets, each with the render time at which it arrived.
#[derive(Debug, Default)]
pub(crate) struct Arrivals(VecDeque<(Tick, Moment)>);

impl Arrivals {
    pub fn push(&mut self, tick: Tick, render_time: Moment, tick_rate: f64) {
        if self.0.back().is_none_or(|&(last, _)| last < tick) {
            if self.0.len() as f64 > Smoothing::LONGEST_BLEND.as_secs_f64() * tick_rate + 1.0 {
                self.0.pop_front();
            }
            self.0.push_back((tick, render_time));
        }
    }

    /// The render time at which the newest packet arrived.
    pub fn latest(&self) -> Option<Moment> {
        self.0.back().map(|&(_, arrived)| arrived)
    }

    /// The frame that is drawn at `moment`, with the packets so far.
    pub fn frame(&self, moment: Moment) -> Frame {
        let heard = self.0.back().map(|&(tick, arrived)| Heard {
            lead: Moment::from(tick).ticks_since(moment.tick()) as i32,
            age: (moment.ticks_since(arrived) * STEPS) as u32,
        });
        Frame { heard, ..moment.into() }
    }

    /// The packets that arrived in the `ticks` up to `moment`, newest first. Each comes as the tick
    /// of the packet before it, its own tick, and the render time at its arrival.
    pub(super) fn within(
        &self,
        moment: Moment,
        ticks: f64,
    ) -> impl Iterator<Item = (Tick, Tick, Moment)> {
        let pairs = self.0.iter().zip(self.0.iter().skip(1)).rev();
        pairs
            .map(|(&(before, _), &(after, arrived))| (before, after, arrived))
            .take_while(move |&(.., arrived)| moment.ticks_since(arrived) < ticks)
            .filter(move |&(.., arrived)| arrived <= moment)
    }
}
