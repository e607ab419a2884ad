//! What is known only once the run has ended: the headlines, and where the bytes went.

use serde_json::{Value, json};

use super::page::{clip, clip_to};

pub const MAX_SHARES: usize = 300;
const MAX_FACTS: usize = 24;
const MAX_SENTENCE_CHARS: usize = 400;

/// The top of the page.
pub struct Overview {
    /// The heading.
    pub title: String,
    /// A line on what was run.
    pub description: String,
    /// The headline figures, in order.
    pub facts: Vec<Fact>,
    /// The bytes by field, in any order. They should add up to the payload.
    pub shares: Vec<Share>,
    /// The name of each detail level with the fields' bytes per tick at it, from full detail on.
    pub detail_levels: Vec<(String, f64)>,
}

/// A headline figure, such as "Payload", "22.7", "bytes per tick".
pub struct Fact {
    /// What is measured.
    pub name: String,
    /// The figure.
    pub value: String,
    /// Its unit, or a remark.
    pub detail: String,
}

/// What one field costs.
pub struct Share {
    /// A type's name, or a heading such as "Overhead". Shares of one group are shown together.
    pub group: String,
    /// The field.
    pub name: String,
    /// The mean over the run.
    pub bytes_per_tick: f64,
}

impl Overview {
    pub(super) fn to_json(&self) -> Value {
        let is_usable = |share: &&Share| (0.0..1e18).contains(&share.bytes_per_tick);
        let mut shares: Vec<_> = self.shares.iter().filter(is_usable).collect();
        shares.sort_by(|a, b| b.bytes_per_tick.total_cmp(&a.bytes_per_tick));
        let rest = shares.split_off(shares.len().min(MAX_SHARES));
        let rest = (!rest.is_empty()).then(|| {
            let bytes = rest.iter().map(|share| share.bytes_per_tick).sum();
            ("The rest".into(), format!("{} smaller fields", rest.len()), bytes)
        });
        let share = |share: &Share| (clip(&share.group), clip(&share.name), share.bytes_per_tick);
        let fact = |fact: &Fact| [&fact.name, &fact.value, &fact.detail].map(|text| clip(text));
        json!({
            "title": clip_to(&self.title, MAX_SENTENCE_CHARS),
            "description": clip_to(&self.description, MAX_SENTENCE_CHARS),
            "facts": self.facts.iter().take(MAX_FACTS).map(fact).collect::<Vec<_>>(),
            "shares": shares.into_iter().map(share).chain(rest).collect::<Vec<_>>(),
            "levels": self.detail_levels.iter().map(|(name, bytes)| (clip(name), bytes)).collect::<Vec<_>>(),
        })
    }
}
