//! What `--fields` prints.

use std::{cmp::Reverse, fmt};

use serde::Serialize;

use super::{
    capture::{Capture, tick_count},
    options::Options,
};
use crate::{report::Share, table, trace::printable};

/// The bytes by field, the largest first. Unless some types are left out, they add up to all the
/// ticks' bytes.
#[derive(Serialize)]
#[serde(transparent)]
pub struct Fields(Vec<FieldCost>);

#[derive(Serialize)]
struct FieldCost {
    /// A type's name, "(calls)" or "(overhead)".
    r#type: String,
    field: String,
    changes: Option<u64>,
    bytes: u64,
    bytes_per_tick: f64,
    percent: f64,
}

impl Fields {
    pub fn of(capture: &Capture, options: &Options) -> Self {
        let usage = capture.usage();
        let cost = |group: &str, name: &str, changes, bytes: u64| FieldCost {
            r#type: group.into(),
            field: name.into(),
            changes,
            bytes,
            bytes_per_tick: bytes as f64 / tick_count(capture).max(1) as f64,
            percent: 100.0 * bytes as f64 / usage.bytes.max(1) as f64,
        };
        let fields = usage
            .fields
            .iter()
            .map(|used| cost(&used.type_name, &used.field, Some(used.changes), used.bytes));
        let calls =
            usage.rpcs.iter().map(|used| cost("(calls)", &used.name, Some(used.calls), used.bytes));
        let mut costs: Vec<_> = fields.chain(calls).collect();
        let rest = usage.bytes - costs.iter().map(|cost| cost.bytes).sum::<u64>();
        costs.push(cost("(overhead)", "ticks, ids and masks", None, rest));
        costs.retain(|cost| options.shows(&cost.r#type));
        costs.sort_by_key(|cost| Reverse(cost.bytes));
        Self(costs)
    }

    pub fn shares(&self) -> Vec<Share> {
        let share = |cost: &FieldCost| Share {
            group: cost.r#type.clone(),
            name: cost.field.clone(),
            bytes_per_tick: cost.bytes_per_tick,
        };
        self.0.iter().map(share).collect()
    }
}

impl fmt::Display for Fields {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "Bytes by field, as stored before compression. For bytes on the wire, measure the --csv.\n"
        )?;
        let mut rows =
            vec![["Type", "Field", "Changes", "Bytes", "Per tick", "Share"].map(String::from)];
        rows.extend(self.0.iter().map(|cost| {
            [
                printable(&cost.r#type),
                printable(&cost.field),
                cost.changes.map(|changes| changes.to_string()).unwrap_or_default(),
                cost.bytes.to_string(),
                format!("{:.2}", cost.bytes_per_tick),
                format!("{:.1}%", cost.percent),
            ]
        }));
        f.write_str(&table::render(2, 2..6, rows))
    }
}
