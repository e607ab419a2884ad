//! The largest corrections of the client's own character.

use serde_json::{Value, json};

use super::stage::{self, Point, Stage};

pub const MAX_CORRECTIONS: usize = 2000;

/// A jump from where the client had predicted its character to where the server put it.
#[derive(Clone, Copy)]
pub struct Correction {
    /// When the client heard of it.
    pub tick: u64,
    /// The predicted position.
    pub from: Point,
    /// The corrected one.
    pub to: Point,
}

#[derive(Default)]
pub struct Corrections {
    kept: Vec<Correction>,
    count: u64,
}

impl Corrections {
    pub fn push(&mut self, correction: Correction) {
        self.count += 1;
        if stage::can_draw(correction.from) && stage::can_draw(correction.to) {
            self.kept.push(correction);
        }
        if self.kept.len() == 2 * MAX_CORRECTIONS {
            keep_largest(&mut self.kept);
        }
    }

    pub fn to_json(&self, stage: &Stage) -> Value {
        let mut kept = self.kept.clone();
        keep_largest(&mut kept);
        kept.sort_by_key(|correction| correction.tick);
        let row = |it: &Correction| (it.tick, stage.place(it.from), stage.place(it.to));
        json!({ "count": self.count, "kept": kept.iter().map(row).collect::<Vec<_>>() })
    }
}

fn keep_largest(corrections: &mut Vec<Correction>) {
    let size = |correction: &Correction| stage::distance(correction.from, correction.to);
    corrections.sort_by(|a, b| size(b).total_cmp(&size(a)));
    corrections.truncate(MAX_CORRECTIONS);
}
