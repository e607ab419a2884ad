//! Why two versions of a protocol cannot work together.

use std::fmt;

/// A difference between two versions of a protocol that is not allowed. It prints as a sentence that says
/// what each has, and which attribute would allow that.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SchemaMismatch {
    /// The type, the field, and the names within that. Empty for a setting of the protocol.
    pub(super) path: Vec<String>,
    pub(super) sentence: String,
}

impl SchemaMismatch {
    pub(crate) fn of_description(whose: &str, problem: impl fmt::Display) -> Self {
        Self { path: Vec::new(), sentence: format!("{whose} description is refused: {problem}") }
    }

    /// The type or the RPC that differs, unless a setting of the protocol does.
    pub fn type_name(&self) -> Option<&str> {
        self.path.first().map(String::as_str)
    }

    /// The field that differs, unless a whole type or a setting does.
    pub fn field(&self) -> Option<&str> {
        self.path.get(1).map(String::as_str)
    }
}

impl fmt::Display for SchemaMismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.sentence)
    }
}

impl std::error::Error for SchemaMismatch {}
