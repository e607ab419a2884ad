//! Puts the page together from the files in `page/` and the data.
//!
//! Text from outside reaches the page only as JSON, and the scripts show it only as text nodes.

use std::io::{self, Write};

use serde_json::Value;

const MAX_NAME_CHARS: usize = 64;

const HTML: &str = include_str!("page/page.html");
const STYLE: &str = include_str!("page/page.css");
const SCRIPT: &str = concat!(
    "\"use strict\";\n",
    include_str!("page/text.js"),
    include_str!("page/chart.js"),
    include_str!("page/bytes.js"),
    include_str!("page/shares.js"),
    include_str!("page/errors.js"),
    include_str!("page/frames.js"),
    include_str!("page/scene.js"),
    include_str!("page/camera.js"),
    include_str!("page/playback.js"),
    include_str!("page/main.js"),
);

pub fn write(data: &Value, mut output: impl Write) -> io::Result<()> {
    // Only the template is searched, so a name that looks like a slot is not filled in.
    let mut rest = HTML;
    for (slot, content) in [("{style}", STYLE), ("{data}", &embed(data)), ("{script}", SCRIPT)] {
        let (before, after) = rest.split_once(slot).expect("the template has its slots in order");
        write!(output, "{before}{content}")?;
        rest = after;
    }
    output.write_all(rest.as_bytes())?;
    output.flush()
}

/// JSON for a `<script>` element. Without a `<`, nothing in it can end the element or open a comment.
pub fn embed(data: &Value) -> String {
    data.to_string()
        .replace('<', "\\u003c")
        .replace('\u{2028}', "\\u2028")
        .replace('\u{2029}', "\\u2029")
}

pub fn clip(name: &str) -> String {
    clip_to(name, MAX_NAME_CHARS)
}

pub fn clip_to(text: &str, most_chars: usize) -> String {
    match text.chars().nth(most_chars) {
        Some(_) => text.chars().take(most_chars - 1).chain(['…']).collect(),
        None => text.into(),
    }
}
