//! Turns a file's bytes into a bounded stream: unpacks gzip, and decodes the text to UTF-8.

use std::cell::Cell;
use std::io::{self, Cursor, Read};
use std::rc::Rc;

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use super::error::TraceError;
use super::limits::Limits;

const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
const MAGIC_BYTES: u64 = 8;
const OTHER_FORMATS: [(&[u8], &str); 5] = [
    (b"PK\x03\x04", "a workbook or a zip archive"),
    (b"\xd0\xcf\x11\xe0", "an Excel workbook"),
    (b"\x28\xb5\x2f\xfd", "a Zstandard archive"),
    (b"\xfd7zXZ", "an xz archive"),
    (GZIP_MAGIC, "gzip inside gzip"),
];

/// Opens `input` as valid UTF-8, with U+FFFD for bytes that do not decode. A byte-order mark overrides
/// `encoding`. `progress` gets the bytes taken.
pub(super) fn open<'a>(
    input: impl Read + 'a,
    encoding: Option<&'static Encoding>,
    limits: &'a Limits,
    mut progress: impl FnMut(u64) + 'a,
) -> Result<Box<dyn Read + 'a>, TraceError> {
    let packed = Rc::new(Cell::new(0));
    let taken = Rc::clone(&packed);
    let (head, input) = peek(Metered::new(input, move |total| {
        taken.set(total);
        progress(total);
        limits.bytes.check(total, None)
    }))?;
    if !head.starts_with(GZIP_MAGIC) {
        return decode(input, encoding);
    }
    let unpacked = Gunzip(MultiGzDecoder::new(input));
    let unpacked = Metered::new(unpacked, move |total| {
        if total > limits.expansion_grace {
            limits.expansion.check(total / packed.get().max(1), None)?;
        }
        limits.bytes.check(total, None)
    });
    decode(unpacked, encoding)
}

fn decode<'a>(
    input: impl Read + 'a,
    encoding: Option<&'static Encoding>,
) -> Result<Box<dyn Read + 'a>, TraceError> {
    let (head, input) = peek(input)?;
    if let Some((_, format)) = OTHER_FORMATS.iter().find(|(magic, _)| head.starts_with(magic)) {
        return Err(TraceError::NotText(format));
    }
    let encoding = encoding.or(Some(UTF_8));
    Ok(Box::new(DecodeReaderBytesBuilder::new().encoding(encoding).bom_override(true).build(input)))
}

/// The first bytes of `input`, and a reader that still yields all of it.
fn peek(mut input: impl Read) -> io::Result<(Vec<u8>, impl Read)> {
    let mut head = Vec::new();
    input.by_ref().take(MAGIC_BYTES).read_to_end(&mut head)?;
    Ok((head.clone(), Cursor::new(head).chain(input)))
}

/// Shows the running total of bytes to `watch`, which may stop the reading.
struct Metered<R, F> {
    inner: R,
    total: u64,
    watch: F,
}

impl<R, F: FnMut(u64) -> Result<(), TraceError>> Metered<R, F> {
    fn new(inner: R, watch: F) -> Self {
        let total = 0;
        Self { inner, total, watch }
    }
}

impl<R: Read, F: FnMut(u64) -> Result<(), TraceError>> Read for Metered<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        self.total += count as u64;
        (self.watch)(self.total).map_err(io::Error::other)?;
        Ok(count)
    }
}

/// Tells a broken gzip stream from a failure to read the file.
struct Gunzip<R>(MultiGzDecoder<R>);

impl<R: Read> Read for Gunzip<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        use io::ErrorKind::{InvalidData, InvalidInput, UnexpectedEof};
        self.0.read(buffer).map_err(|error| match error.kind() {
            InvalidData | InvalidInput | UnexpectedEof => io::Error::other(TraceError::Gzip(error)),
            _ => error,
        })
    }
}
