//! Prints the result of a run.

use std::{
    fmt::Display,
    io::{Write, stdout},
};

use anyhow::Result;
use serde::Serialize;

/// Prints a summary, and returns the run's `outcome`. A closed standard output does not hide a failure.
pub fn print_and_return(
    summary: &(impl Display + Serialize),
    as_json: bool,
    outcome: Result<()>,
) -> Result<()> {
    let text = if as_json { serde_json::to_string_pretty(summary)? } else { summary.to_string() };
    let printed = writeln!(stdout(), "{text}");
    outcome.and(printed.map_err(Into::into))
}
