//! One way in which two versions differ.

use alloc::{format, string::String, vec::Vec};
use core::fmt::{self, Write};

/// What a [`Difference`] says of the end that lacks something.
pub const MISSING: &str = "missing";

/// One way in which the writer's version of a type differs from the reader's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    /// The names of the fields and variants on the way to it, outermost first.
    #[doc(hidden)]
    pub path: Vec<String>,
    writer: String,
    reader: String,
    /// What would allow it, unless it is allowed.
    remedy: Option<String>,
}

impl Difference {
    /// The texts may be a peer's, so they are made short and safe to log.
    #[doc(hidden)]
    pub fn new(
        path: &[&str],
        writer: impl fmt::Display,
        reader: impl fmt::Display,
        remedy: Option<&str>,
    ) -> Self {
        Self {
            path: path.iter().map(|name| printable(name, 128)).collect(),
            writer: printable(writer, 150),
            reader: printable(reader, 150),
            remedy: remedy.map(|remedy| printable(remedy, 300)),
        }
    }

    /// Whether it keeps the reader from reading what the writer writes.
    pub fn breaks(&self) -> bool {
        self.remedy.is_some()
    }

    /// The field or variant that differs, as in `crew.health`. Empty for the whole value.
    pub fn field(&self) -> String {
        self.path.join(".")
    }

    /// What a sentence says of the thing that differs, with words such as "on the server" for each end.
    #[doc(hidden)]
    pub fn predicate(&self, at_writer: &str, at_reader: &str) -> String {
        let Self { writer, reader, remedy, .. } = self;
        match remedy {
            Some(remedy) => {
                format!("is [{writer}] {at_writer}, but [{reader}] {at_reader}: {remedy}")
            }
            None => format!("is [{writer}] {at_writer}, and [{reader}] {at_reader}"),
        }
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let predicate = self.predicate("in the data", "in the type");
        match &*self.field() {
            "" => write!(f, "the value {predicate}"),
            field => write!(f, "`{field}` {predicate}"),
        }
    }
}

impl core::error::Error for Difference {}

/// The start of a text, on one line. What lies beyond `limit` bytes is not even formatted.
#[doc(hidden)]
pub fn printable(text: impl fmt::Display, limit: usize) -> String {
    struct Start(String, usize);

    impl Write for Start {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            for letter in text.chars() {
                if self.0.len() >= self.1 {
                    self.0.push('…');
                    return Err(fmt::Error);
                }
                self.0.push(if letter.is_control() { ' ' } else { letter });
            }
            Ok(())
        }
    }

    let mut start = Start(String::new(), limit);
    _ = write!(start, "{text}");
    start.0
}
