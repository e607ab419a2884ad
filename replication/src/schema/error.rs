//! Why a schema or a protocol cannot be built, and the checks that the two share.

use crate::base::limits::MAX_NAME;

/// Why a schema or a protocol cannot be built.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{subject}: {problem}")]
pub struct SchemaError {
    subject: String,
    problem: String,
}

impl SchemaError {
    pub(super) fn new(subject: &str, problem: impl Into<String>) -> Self {
        Self { subject: subject.into(), problem: problem.into() }
    }

    pub(super) fn of_protocol(problem: String) -> Self {
        Self::new("the protocol", problem)
    }
}

pub(crate) fn check_name(name: &str) -> Result<(), String> {
    if name.is_empty() || name.len() > MAX_NAME || name.contains(char::is_control) {
        return Err(format!("a name is 1 to {MAX_NAME} bytes long, without control characters"));
    }
    Ok(())
}

/// Fails if `count` is over `limit`. `what` names the things counted, in the plural.
pub(super) fn check_count(count: usize, what: &str, limit: usize) -> Result<(), String> {
    if count <= limit { Ok(()) } else { Err(format!("{count} {what} are more than {limit}")) }
}
