//! Bounds on the time and memory that a file can take. `docs/traces.md` lists them.

use super::error::TraceError;

/// The most of something that a trace may have.
#[derive(Clone, Copy, Debug)]
pub(super) struct Limit {
    pub most: u64,
    /// Completes "more than 100 ...".
    unit: &'static str,
}

impl Limit {
    const fn new(most: u64, unit: &'static str) -> Self {
        Self { most, unit }
    }

    /// Refuses a `count` past the limit, which the file reached on `line` if one is to blame.
    pub fn check(self, count: u64, line: Option<u64>) -> Result<(), TraceError> {
        if count <= self.most {
            return Ok(());
        }
        let Self { most, unit } = self;
        Err(TraceError::TooLarge { line, most, unit })
    }
}

/// Every limit, as values so that tests can reach each one with a small file.
#[derive(Clone, Copy, Debug)]
pub(super) struct Limits {
    pub bytes: Limit,
    pub expansion: Limit,
    /// The unpacked size up to which `expansion` does not apply.
    pub expansion_grace: u64,
    pub line_bytes: Limit,
    pub lines: Limit,
    /// The header must be on one of this many first lines.
    pub header_lines: u64,
    pub columns: Limit,
    pub value_columns: Limit,
    pub rows: Limit,
    pub cells: Limit,
    pub entities: Limit,
    pub tick_span: u64,
}

impl Limits {
    pub const DEFAULT: Self = Self {
        bytes: Limit::new(1 << 30, "bytes, once unpacked"),
        expansion: Limit::new(500, "unpacked bytes for each byte of gzip"),
        expansion_grace: 16 << 20,
        line_bytes: Limit::new(256 << 10, "bytes in one line"),
        lines: Limit::new(30_000_000, "lines"),
        header_lines: 1_000,
        columns: Limit::new(1_000, "columns"),
        value_columns: Limit::new(200, "columns of values to replicate"),
        rows: Limit::new(10_000_000, "rows"),
        cells: Limit::new(100_000_000, "cells"),
        entities: Limit::new(1_000_000, "ids"),
        tick_span: 10_000_000,
    };
}
