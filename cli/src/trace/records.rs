//! Splits lines into cells.

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};

use super::TraceError;
use super::limits::Limits;
use super::lines::Lines;

/// Splits one record at a time. It is fed by the line, so that line numbers stay exact.
pub(super) struct Splitter {
    pub separator: u8,
    parser: Reader,
    bytes: Vec<u8>,
    ends: Vec<usize>,
    byte_count: usize,
    cell_count: usize,
}

impl Splitter {
    /// `separator` must be ASCII, so that cells are valid UTF-8.
    pub fn new(separator: u8) -> Self {
        Self {
            separator,
            parser: ReaderBuilder::new().delimiter(separator).build(),
            bytes: vec![0; 256],
            ends: vec![0; 32],
            byte_count: 0,
            cell_count: 0,
        }
    }

    /// Starts a record with `line`. Returns false if a quoted cell is still open at its end.
    pub fn start(&mut self, line: &str) -> bool {
        self.parser.reset();
        (self.byte_count, self.cell_count) = (0, 0);
        line.is_empty() || self.feed_line(line)
    }

    /// Splits the record that starts on the current line, and moves to its last line.
    pub fn read(&mut self, lines: &mut Lines<'_>, limits: &Limits) -> Result<(), TraceError> {
        let first = lines.number();
        let mut complete = self.start(lines.text());
        while !complete {
            let size = (self.byte_count + self.cell_count) as u64;
            if size > limits.line_bytes.most || !lines.advance()? {
                return Err(TraceError::OpenQuote(first));
            }
            complete = self.feed_line(lines.text());
        }
        Ok(())
    }

    /// The record's cells, without quotes or surrounding space.
    pub fn cells(&self) -> impl ExactSizeIterator<Item = &str> {
        let text = str::from_utf8(&self.bytes[..self.byte_count])
            .expect("taking ASCII out of UTF-8 leaves UTF-8");
        let mut start = 0;
        self.ends[..self.cell_count]
            .iter()
            .map(move |&end| tidy(&text[std::mem::replace(&mut start, end)..end]))
    }

    fn feed_line(&mut self, line: &str) -> bool {
        self.feed(line.as_bytes());
        self.feed(b"\n")
    }

    fn feed(&mut self, mut input: &[u8]) -> bool {
        // The parser takes empty input for the end of the file.
        while !input.is_empty() {
            let (result, taken, bytes, cells) = self.parser.read_record(
                input,
                &mut self.bytes[self.byte_count..],
                &mut self.ends[self.cell_count..],
            );
            input = &input[taken..];
            self.byte_count += bytes;
            self.cell_count += cells;
            match result {
                ReadRecordResult::InputEmpty => {}
                ReadRecordResult::OutputFull => self.bytes.resize(self.bytes.len() * 2, 0),
                ReadRecordResult::OutputEndsFull => self.ends.resize(self.ends.len() * 2, 0),
                ReadRecordResult::Record | ReadRecordResult::End => return true,
            }
        }
        false
    }
}

fn tidy(cell: &str) -> &str {
    let trimmed = cell.trim();
    // The parser leaves quotes in place when a space comes before them.
    let quoted = trimmed.strip_prefix('"').filter(|_| cell.starts_with(' '));
    quoted.and_then(|rest| rest.strip_suffix('"')).map_or(trimmed, str::trim)
}
