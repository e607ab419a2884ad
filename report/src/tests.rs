//! Reports that are fed directly, and read back from the page that they write.

mod browser;
mod limits;
mod runs;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use super::*;

fn report_config() -> ReportConfig {
    ReportConfig {
        tick_rate: 30.0,
        first_tick: 0,
        budget: Some(400),
        unit: "m".into(),
        position_step: 0.01,
        axes: ["x", "z"],
        scenery: Vec::new(),
    }
}

fn overview() -> Overview {
    Overview {
        title: "A run".into(),
        description: String::new(),
        facts: vec![],
        shares: vec![],
        detail_levels: vec![],
    }
}

fn label(id: u64) -> Label {
    Label { type_name: "Thing".into(), name: format!("thing {id}") }
}

fn exact(id: u64, at: Point) -> ActorSample {
    ActorSample { id, kind: 0, truth: Some(at), seen: Some(at) }
}

struct Page {
    html: String,
    data: Value,
}

impl Page {
    fn of(report: &Report, overview: &Overview) -> Self {
        let mut html = Vec::new();
        report.write(overview, &mut html).unwrap();
        let html = String::from_utf8(html).unwrap();
        let data = serde_json::from_str(between(&html, "application/json\">", "</script")).unwrap();
        Self { html, data }
    }

    #[track_caller]
    fn list(&self, part: &str, key: &str) -> &[Value] {
        self.data[part][key].as_array().unwrap()
    }

    /// Each frame's heading, then its actors.
    fn rows(&self) -> Vec<Vec<f32>> {
        let bytes = BASE64_STANDARD.decode(self.data["playback"]["rows"].as_str().unwrap());
        let float = |bytes: &[u8]| f32::from_le_bytes(bytes.try_into().unwrap());
        bytes.unwrap().chunks(20).map(|row| row.chunks(4).map(float).collect()).collect()
    }
}

#[track_caller]
fn between<'a>(text: &'a str, start: &str, end: &str) -> &'a str {
    text.split_once(start).and_then(|(_, rest)| rest.split_once(end)).expect("both ends").0
}
