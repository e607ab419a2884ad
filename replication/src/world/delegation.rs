//! The history of a *delegated* object: one that a client writes, or once did.
//!
//! Its states come from the server and from one client after another, each with its own clock. They
//! all go on one timeline, in the server's ticks. A state's *nominal* moment is where its writer's
//! clock alone would put it. Its actual moment differs where that would go back in time, or would
//! be far from the server's clock.

use std::time::Duration;

use super::config::Authority;
use crate::{
    base::{ClientId, Moment, Tick, TickOffset, TickRate},
    schema::Row,
    timeline::{States, Timestamp},
};

/// How long states are kept for [`Server::sample_at`](crate::Server::sample_at), unless rewinding
/// needs more.
const HISTORY: Duration = Duration::from_secs(1);
/// How far a state's moment may be from the tick in which it arrived, in seconds.
const MAX_SKEW: f64 = 0.5;
/// A new writer's nominal moments may be behind the last writer's. The timeline then runs at this
/// share of their speed, until they have caught up.
const CATCH_UP_SPEED: f64 = 0.875;

#[derive(Debug)]
pub(super) struct Delegation {
    pub authority: Authority,
    /// The client that writes the object now.
    pub writer: Option<ClientId>,
    /// The last epoch that a writer was given.
    pub last_epoch: u32,
    pub states: States,
    /// The row of the newest state, or of the one that is about to be pushed.
    pub row: Row,
    /// The nominal moment of the newest state.
    pub nominal: Moment,
    /// The moment of the newest state that changed the row.
    pub last_change: Moment,
    /// The tick at which the object counts as stopped. Nothing while its writer is sending.
    pub stops_at: Option<Tick>,
    /// [`MAX_SKEW`], in ticks.
    max_skew: f64,
    history_ticks: u64,
}

impl Delegation {
    /// The history of an object that has had `row` from the tick `since` on.
    pub fn new(row: Row, since: Tick, rate: TickRate, rewind_ticks: u64) -> Self {
        Self {
            authority: Authority::Server,
            writer: None,
            last_epoch: 0,
            states: States::new(Timestamp::at(since), &row.lanes, &row.parts),
            row,
            nominal: since.into(),
            last_change: since.into(),
            stops_at: None,
            max_skew: MAX_SKEW * rate.per_second(),
            history_ticks: rate.ticks(HISTORY).max(rewind_ticks),
        }
    }

    /// The timestamp of the newest state.
    pub fn newest(&self) -> Timestamp {
        self.states.newest().0
    }

    /// The moment for a state that arrives in the tick `now`.
    pub fn next_moment(&self, now: Tick, nominal: Moment) -> Moment {
        let last = self.newest().moment();
        let caught_up = last.offset(CATCH_UP_SPEED * nominal.ticks_since(self.nominal));
        let [earliest, latest] =
            [-1.0, 1.0].map(|side| Moment::from(now).offset(side * self.max_skew));
        let offset = TickOffset::between(now, nominal.max(caught_up).clamp(earliest, latest));
        TickOffset::apply(now, Some(offset)).max(last)
    }

    /// Adds a state whose row differs from the one before. Without a `moment`, it is true at `now`.
    pub fn push_change(
        &mut self,
        now: Tick,
        nominal: Moment,
        moment: Option<Moment>,
        is_teleport: bool,
    ) {
        self.set_nominal(now, nominal);
        self.last_change = moment.unwrap_or(nominal);
        self.push_state(now, moment, is_teleport);
    }

    /// Adds a state with the row of the one before, which tells clients that the object has
    /// stopped.
    pub fn push_repeat(&mut self, now: Tick, nominal: Moment) {
        // A repeat counts only if it is later than the state before. But a flood of repeats must
        // not push the timeline into the future.
        let just_after = Moment::from_raw(self.newest().moment().raw() + TickOffset::RAW);
        let moment = self.next_moment(now, nominal).max(just_after);
        if moment.ticks_since(now) <= self.max_skew + 0.25 {
            self.set_nominal(now, nominal);
            self.push_state(now, Some(moment), false);
        }
    }

    /// Adds `row` as a state of the tick `now`.
    pub fn push_state(&mut self, now: Tick, moment: Option<Moment>, is_teleport: bool) {
        let offset = moment.map(|moment| TickOffset::between(now, moment));
        let timestamp = Timestamp { offset, is_teleport, ..Timestamp::at(now) };
        self.states.push(timestamp, &self.row.lanes, &self.row.parts, self.history_ticks);
    }

    /// A nominal moment is limited as the actual one is. Otherwise a late state would leave a gap
    /// between the two, which later states would take for a lead that they have to catch up with.
    fn set_nominal(&mut self, now: Tick, nominal: Moment) {
        self.nominal = nominal.max(Moment::from(now).offset(-self.max_skew));
    }
}
