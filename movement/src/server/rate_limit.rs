//! When a client's moves run. Everything here is counted in moves.

/// By how much a client's clock may run fast, and slow, without its moves being touched.
const FAST: f64 = 1.005;
const SLOW: f64 = 0.99;

/// The settings, in moves.
#[derive(Clone, Copy)]
pub(super) struct Terms {
    pub patience: f64,
    pub buffer: usize,
    /// For how many ticks the queue must have had moves to spare before they are run.
    pub review: u64,
}

pub(super) struct Pace {
    /// The real time that has not been spent on moves.
    credit: f64,
    /// How far the moves are behind real time. Unlike credit, it lapses while an actor rests.
    debt: f64,
    /// The fewest moves left in the queue in the ticks since the last review, and those ticks.
    spare: (usize, u64),
}

impl Pace {
    pub fn new(terms: Terms) -> Self {
        Self { credit: terms.patience, debt: 0.0, spare: (usize::MAX, 0) }
    }

    pub fn pass(&mut self, elapsed: f64, terms: Terms) {
        // Stepping for a client must keep time exactly, or its numbers would drift from the client's.
        let is_overdue = self.debt + 1.0 > terms.patience;
        self.debt += elapsed * if is_overdue { 1.0 } else { SLOW };
        let most = self.debt.max(terms.patience) + terms.patience / 3.0 + 1.0;
        self.credit = (self.credit + elapsed * FAST).min(most);
    }

    /// How many of the queued moves run now: one for each tick, and more if too many would be left.
    pub fn quota(&mut self, queued: usize, ticks: u64, terms: Terms) -> usize {
        let mut left = queued.saturating_sub(ticks as usize).min(terms.buffer);
        self.spare = (self.spare.0.min(left), self.spare.1 + ticks);
        if self.spare.1 >= terms.review {
            // One stays in hand, for a delay a little longer than any seen.
            left -= self.spare.0.saturating_sub(1);
            self.spare = (usize::MAX, 0);
        }
        (queued - left).min(self.credit as usize)
    }

    pub fn spend(&mut self) {
        (self.credit, self.debt) = (self.credit - 1.0, (self.debt - 1.0).max(0.0));
    }

    pub fn rest(&mut self) {
        self.debt = 0.0;
    }

    pub fn debt(&self) -> f64 {
        self.debt
    }
}
