use std::path::PathBuf;

use clap::{Args, value_parser};

#[derive(Args)]
pub struct Options {
    /// A capture, as the library's `record` or `tickwire arena --record` writes it
    #[arg(value_name = "FILE")]
    pub capture: PathBuf,

    /// Print the types, their fields and the calls, in place of the summary
    #[arg(long)]
    pub schema: bool,

    /// Print the bytes that each field and call takes in the capture, in place of the summary
    #[arg(long)]
    pub fields: bool,

    /// Print the world at this tick, in place of the summary
    #[arg(long)]
    pub tick: Option<u64>,

    /// Show and export only this type; may be given more than once
    #[arg(long = "type", value_name = "NAME")]
    pub types: Vec<String>,

    /// Print JSON
    #[arg(long)]
    pub json: bool,

    /// Write the objects that have a position as a trace, for `tickwire measure` or a spreadsheet
    #[arg(long, value_name = "FILE.csv")]
    pub csv: Option<PathBuf>,

    /// Write a page with charts and a playback, which opens offline
    #[arg(long, value_name = "FILE.html")]
    pub report: Option<PathBuf>,

    /// Refuse a capture whose world, with a second of its changes, takes more memory than this
    #[arg(long, value_name = "MIB", default_value_t = 1024, value_parser = value_parser!(u32).range(1..))]
    pub memory_limit: u32,
}

impl Options {
    pub(super) fn shows(&self, type_name: &str) -> bool {
        self.types.is_empty() || self.types.iter().any(|name| name == type_name)
    }

    /// What to call the capture.
    pub(super) fn source(&self) -> String {
        self.capture.display().to_string().replace(char::is_control, "?")
    }
}
