//! Splits lines into cells.

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};

use super::error::TraceError;
use super::limits::Limits;
use super::lines::Lines;

/// Splits one record at a time. It is fed by the line, so that line numbers stay exact.
pub(super) struct Splitter {
    pub separator: u8,
    parser: Reader,
    bytes: Vec<u8>,
    byte_count: usize,
    /// Where in `bytes` each finished cell ends.
    ends: Vec<usize>,
}

impl Splitter {
    /// A splitter for one separator, which must be ASCII, so that cells are valid UTF-8.
    pub fn new(separator: u8) -> Self {
        Self {
            separator,
            parser: ReaderBuilder::new().delimiter(separator).build(),
            bytes: Vec::new(),
            byte_count: 0,
            ends: Vec::new(),
        }
    }

    /// Starts a record with `line`. Returns false if a quoted cell is still open at its end.
    pub fn start(&mut self, line: &str) -> bool {
        self.parser.reset();
        self.byte_count = 0;
        self.ends.clear();
        let line = self.skip_padding(line);
        line.is_empty() || self.feed_line(line)
    }

    /// Splits the record that starts on the current line, and moves to its last line.
    pub fn read(&mut self, lines: &mut Lines<'_>, limits: &Limits) -> Result<(), TraceError> {
        let first = lines.number();
        let mut complete = self.start(lines.text());
        while !complete {
            let size = (self.byte_count + self.ends.len()) as u64;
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
        self.ends.iter().map(move |&end| text[std::mem::replace(&mut start, end)..end].trim())
    }

    /// Returns whether the record ends with this line.
    fn feed_line(&mut self, line: &str) -> bool {
        self.feed(line);
        self.feed("\n")
    }

    fn feed(&mut self, mut input: &str) -> bool {
        // The parser takes empty input for the end of the file.
        while !input.is_empty() {
            // A cell is never longer than its text, so the parser stops only at the end of one or the
            // other.
            self.bytes.resize(self.bytes.len().max(self.byte_count + input.len() + 1), 0);
            let (result, taken, written) =
                self.parser.read_field(input.as_bytes(), &mut self.bytes[self.byte_count..]);
            self.byte_count += written;
            let ReadFieldResult::Field { record_end } = result else { break };
            self.ends.push(self.byte_count);
            if record_end {
                return true;
            }
            input = self.skip_padding(&input[taken..]);
        }
        false
    }

    /// Skips the space at the start of a cell. The parser would take a quote after it for plain text.
    fn skip_padding<'a>(&self, text: &'a str) -> &'a str {
        text.trim_start_matches(|c: char| c.is_whitespace() && c != char::from(self.separator))
    }
}
