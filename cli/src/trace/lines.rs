//! Cuts a stream of UTF-8 into numbered lines.

use std::io::{BufRead, BufReader, ErrorKind, Read};

use super::error::TraceError;
use super::limits::Limits;

/// Lines that end in LF, CRLF or CR. None of them contains a zero byte.
pub(super) struct Lines<'a> {
    input: BufReader<Box<dyn Read + 'a>>,
    limits: &'a Limits,
    bytes: Vec<u8>,
    text: String,
    number: u64,
    after_cr: bool,
}

impl<'a> Lines<'a> {
    pub fn new(input: Box<dyn Read + 'a>, limits: &'a Limits) -> Self {
        Self {
            input: BufReader::with_capacity(64 << 10, input),
            limits,
            bytes: Vec::new(),
            text: String::new(),
            number: 0,
            after_cr: false,
        }
    }

    /// The current line, without its end.
    pub fn text(&self) -> &str {
        // Files joined end to end have a byte-order mark at the start of each part.
        self.text.trim_start_matches('\u{feff}')
    }

    /// The current line's number, from 1.
    pub fn number(&self) -> u64 {
        self.number
    }

    /// Moves to the next line, if there is one.
    pub fn advance(&mut self) -> Result<bool, TraceError> {
        if !self.read_bytes()? {
            return Ok(false);
        }
        self.number += 1;
        self.limits.lines.check(self.number, None)?;
        self.text.clear();
        self.text.push_str(str::from_utf8(&self.bytes).expect("the decoder gives UTF-8"));
        Ok(true)
    }

    fn read_bytes(&mut self) -> Result<bool, TraceError> {
        let line = self.number + 1;
        self.bytes.clear();
        loop {
            let buffer = match self.input.fill_buf() {
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                Ok([]) => return Ok(!self.bytes.is_empty()),
                result => result?,
            };
            if std::mem::take(&mut self.after_cr) && buffer[0] == b'\n' {
                self.input.consume(1);
                continue;
            }
            let stop = buffer.iter().position(|b| matches!(b, b'\n' | b'\r' | 0));
            let length = stop.unwrap_or(buffer.len());
            let end = buffer.get(length).copied();
            self.bytes.extend_from_slice(&buffer[..length]);
            self.input.consume(length + usize::from(end.is_some()));
            let so_far = self.bytes.len() as u64;
            self.limits.line_bytes.check(so_far, Some(line))?;
            match end {
                Some(0) => return Err(TraceError::ZeroByte(line)),
                Some(end) => {
                    self.after_cr = end == b'\r';
                    return Ok(true);
                }
                None => {}
            }
        }
    }
}
