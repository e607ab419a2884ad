//! A registered section, as the protocol lists it.

use std::{collections::BTreeMap, fmt, sync::Arc};

use super::section::Section;

/// One of the two ends of a connection.
#[derive(Clone, Copy)]
pub(crate) enum Side {
    Server,
    Client,
}

pub(super) type Factory = Arc<dyn Fn() -> Box<dyn Section> + Send + Sync>;

/// A section's name and format, and the functions that make its two ends.
#[derive(Clone)]
pub(crate) struct SectionType {
    pub name: String,
    pub format: String,
    /// Indexed by [`Side`].
    pub(super) factories: [Factory; 2],
}

impl SectionType {
    /// The names and values that the handshake compares: the format's first line, and each setting.
    pub fn settings(&self) -> BTreeMap<String, String> {
        let mut settings = BTreeMap::<_, String>::new();
        for (index, line) in self.format.split('\n').enumerate() {
            let line = line.replace(char::is_control, " ");
            let (name, value) = match line.split_once(": ").filter(|_| index > 0) {
                Some((name, value)) => (format!("`{name}` of section `{}`", self.name), value),
                None => (format!("section `{}`", self.name), &*line),
            };
            let values = settings.entry(name).or_default();
            *values += if values.is_empty() { "" } else { ", " };
            *values += value;
        }
        settings
    }

    pub fn make(&self, side: Side) -> Box<dyn Section> {
        self.factories[side as usize]()
    }
}

impl fmt::Debug for SectionType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SectionType").field("name", &self.name).finish_non_exhaustive()
    }
}
