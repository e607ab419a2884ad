use std::{collections::BTreeMap, fmt, sync::Arc};

use super::section::Section;

#[derive(Clone, Copy)]
pub(crate) enum Side {
    Server,
    Client,
}

type Factory = Arc<dyn Fn() -> Box<dyn Section> + Send + Sync>;

/// A section as the protocol lists it.
#[derive(Clone)]
pub(crate) struct SectionType {
    pub name: String,
    pub format: String,
    /// By end.
    factories: [Factory; 2],
}

impl SectionType {
    pub fn new<S: Section, C: Section>(
        name: String,
        format: String,
        on_server: impl Fn() -> S + Send + Sync + 'static,
        on_client: impl Fn() -> C + Send + Sync + 'static,
    ) -> Self {
        let factories: [Factory; 2] =
            [Arc::new(move || Box::new(on_server())), Arc::new(move || Box::new(on_client()))];
        Self { name, format, factories }
    }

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

    pub(crate) fn make(&self, end: Side) -> Box<dyn Section> {
        self.factories[end as usize]()
    }
}

impl fmt::Debug for SectionType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SectionType").field("name", &self.name).finish_non_exhaustive()
    }
}
