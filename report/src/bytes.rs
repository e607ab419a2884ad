//! Bytes per tick, in a bounded number of spans that each remember their largest tick.

use serde_json::{Value, json};

pub const MAX_SPANS: usize = 4096;

#[derive(Clone, Copy, Default)]
struct Span {
    sum: u64,
    peak: u64,
}

impl Span {
    fn join(self, other: Self) -> Self {
        Self { sum: self.sum.saturating_add(other.sum), peak: self.peak.max(other.peak) }
    }
}

pub struct BytesChart {
    budget: Option<u64>,
    /// Each span's bytes to the client, and from it.
    spans: Vec<[Span; 2]>,
    ticks_per_span: u64,
    ticks: u64,
    ticks_over_budget: u64,
    has_up: bool,
    /// The most bytes to the client in a tick, and the first tick with that many.
    peak: u64,
    peak_tick: u64,
}

impl BytesChart {
    pub fn new(budget: Option<usize>) -> Self {
        Self {
            budget: budget.map(|bytes| bytes as u64),
            spans: Vec::new(),
            ticks_per_span: 1,
            ticks: 0,
            ticks_over_budget: 0,
            has_up: false,
            peak: 0,
            peak_tick: 0,
        }
    }

    pub fn push(&mut self, down: u64, up: Option<u64>) {
        let join = |a: [Span; 2], b: [Span; 2]| [a[0].join(b[0]), a[1].join(b[1])];
        if self.ticks == self.ticks_per_span * MAX_SPANS as u64 {
            self.spans = self.spans.chunks_exact(2).map(|pair| join(pair[0], pair[1])).collect();
            self.ticks_per_span *= 2;
        }
        let tick = [down, up.unwrap_or(0)].map(|bytes| Span { sum: bytes, peak: bytes });
        match self.spans.get_mut((self.ticks / self.ticks_per_span) as usize) {
            Some(span) => *span = join(*span, tick),
            None => self.spans.push(tick),
        }
        if down > self.peak {
            (self.peak, self.peak_tick) = (down, self.ticks);
        }
        self.ticks_over_budget += u64::from(self.budget.is_some_and(|budget| down > budget));
        self.has_up |= up.is_some();
        self.ticks += 1;
    }

    pub fn to_json(&self) -> Value {
        let direction = |at: usize| -> Vec<_> {
            self.spans.iter().map(|span| [span[at].sum, span[at].peak]).collect()
        };
        json!({
            "ticks": self.ticks,
            "ticksPerSpan": self.ticks_per_span,
            "down": direction(0),
            "up": self.has_up.then(|| direction(1)),
            "budget": self.budget,
            "ticksOverBudget": self.ticks_over_budget,
            "peak": self.peak,
            "peakTick": self.peak_tick,
        })
    }
}
