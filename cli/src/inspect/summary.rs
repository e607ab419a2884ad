//! What is printed when nothing else is asked for.

use std::{collections::BTreeMap, fmt};

use anyhow::Result;
use serde::Serialize;
use tickwire::{ClientEvent, Record};

use super::{
    capture::{Capture, tick_count},
    options::Options,
};
use crate::{report::Fact, table, trace::printable};

/// Counts objects as the capture is played.
#[derive(Default, Serialize)]
pub struct ObjectCounts {
    /// The times that an object came into view.
    spawns: u64,
    /// The most objects at the end of any one tick.
    most_objects: u64,
    spawns_by_type: BTreeMap<String, u64>,
    #[serde(skip)]
    objects: u64,
}

impl ObjectCounts {
    pub fn count(&mut self, capture: &Capture, events: &[ClientEvent]) {
        for event in events {
            match *event {
                ClientEvent::Spawned { id, .. } => {
                    (self.spawns, self.objects) = (self.spawns + 1, self.objects + 1);
                    // The object may have despawned in the same tick, so its type is read from its
                    // oldest state.
                    let first = capture.client().sample_at::<Record>(id, tickwire::Tick::default());
                    if let Ok(record) = first {
                        *self.spawns_by_type.entry(record.schema().name().into()).or_default() += 1;
                    }
                }
                ClientEvent::Despawned { .. } | ClientEvent::Left { kept: false, .. } => {
                    self.objects -= 1
                }
                _ => {}
            }
        }
        self.most_objects = self.most_objects.max(self.objects);
    }
}

#[derive(Serialize)]
pub struct Summary {
    pub file: String,
    format_version: u32,
    /// The recorded client, or `None` for a spectator's view.
    client: Option<u64>,
    tick_rate: f64,
    first_tick: Option<u64>,
    last_tick: Option<u64>,
    ticks: u64,
    seconds: f64,
    file_bytes: u64,
    /// The bytes of the ticks, before compression.
    unpacked_bytes: u64,
    key_frames: u64,
    key_frame_bytes: u64,
    /// The bytes after the last whole chunk, if the capture was cut off.
    unreadable_bytes: Option<u64>,
    #[serde(flatten)]
    counts: ObjectCounts,
    calls: u64,
    notes: Vec<(String, String)>,
}

impl Summary {
    /// Summarises a capture that has been played to its end.
    pub fn new(capture: &Capture, mut counts: ObjectCounts, options: &Options) -> Result<Self> {
        let (tick_rate, ticks) = (capture.client().protocol().tick_rate(), tick_count(capture));
        counts.spawns_by_type.retain(|name, _| options.shows(name));
        Ok(Self {
            file: options.source(),
            format_version: capture.format_version(),
            client: capture.recorded_client().map(|client| client.get()),
            tick_rate,
            first_tick: capture.ticks().map(|ticks| ticks.start().get()),
            last_tick: capture.ticks().map(|ticks| ticks.end().get()),
            ticks,
            seconds: ticks as f64 / tick_rate,
            file_bytes: options.capture.metadata()?.len(),
            unpacked_bytes: capture.usage_bytes(),
            key_frames: capture.key_frames(),
            key_frame_bytes: capture.key_frame_bytes(),
            unreadable_bytes: capture.cut_off(),
            counts,
            calls: capture.usage().rpcs.iter().map(|used| used.calls).sum(),
            notes: capture.notes().map(|(name, text)| (name.into(), text.into())).collect(),
        })
    }

    /// Such as "a spectator's view, in format version 1".
    pub fn description(&self) -> String {
        let view = self
            .client
            .map_or("a spectator's view".into(), |client| format!("the view of client {client}"));
        let state = if self.unreadable_bytes.is_some() { ", cut off before its end" } else { "" };
        format!("{view}, in format version {}{state}", self.format_version)
    }

    pub fn facts(&self) -> Vec<Fact> {
        let fact = |name: &str, value, detail| Fact { name: name.into(), value, detail };
        let per_tick = |bytes: u64| bytes as f64 / self.ticks.max(1) as f64;
        let span = self.first_tick.zip(self.last_tick);
        let span = span.map_or("no ticks".into(), |(first, last)| {
            format!("ticks {first} to {last}, {} a second", self.tick_rate)
        });
        vec![
            fact("Length", format!("{:.1} s", self.seconds), span),
            fact(
                "File",
                format!("{} bytes", self.file_bytes),
                format!("{:.1} a tick", per_tick(self.file_bytes)),
            ),
            fact(
                "Changes",
                format!("{} bytes", self.unpacked_bytes),
                format!("{:.1} a tick, before compression", per_tick(self.unpacked_bytes)),
            ),
            fact(
                "Key frames",
                self.key_frames.to_string(),
                format!("{} bytes of the file", self.key_frame_bytes),
            ),
            fact(
                "Spawns",
                self.counts.spawns.to_string(),
                format!("at most {} objects at once", self.counts.most_objects),
            ),
            fact("Calls", self.calls.to_string(), String::new()),
        ]
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}: {}\n", self.file, self.description())?;
        let facts = self.facts().into_iter().map(|fact| [fact.name, fact.value, fact.detail]);
        f.write_str(&table::render(2, 0..0, facts))?;
        let types = self
            .counts
            .spawns_by_type
            .iter()
            .map(|(name, count)| [printable(name), count.to_string()]);
        let notes = self
            .notes
            .iter()
            .map(|(name, text)| [printable(name), text.escape_debug().to_string()]);
        let tables = [
            ("Spawns by type", table::render(2, 1..2, types)),
            ("Notes", table::render(2, 0..0, notes)),
        ];
        for (heading, table) in tables.iter().filter(|(_, table)| !table.is_empty()) {
            write!(f, "\n{heading}\n{table}")?;
        }
        Ok(())
    }
}
