//! Turns a file's bytes into a bounded stream: unpacks gzip and transcodes UTF-16.

use std::cell::Cell;
use std::io::{self, Cursor, Read};
use std::rc::Rc;

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use super::TraceError;
use super::limits::Limits;

const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
const SNIFFED_BYTES: u64 = 1024;
const OTHER_FORMATS: [(&[u8], &str); 5] = [
    (b"PK\x03\x04", "a workbook or a zip archive"),
    (b"\xd0\xcf\x11\xe0", "an Excel workbook"),
    (b"\x28\xb5\x2f\xfd", "a Zstandard archive"),
    (b"\xfd7zXZ", "an xz archive"),
    (GZIP_MAGIC, "gzip inside gzip"),
];

/// Opens `input` as text in which ASCII stands for itself. `progress` gets the bytes taken.
pub(super) fn open<'a>(
    input: impl Read + 'a,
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
        return transcode(input);
    }
    let unpacked = Gunzip(MultiGzDecoder::new(input));
    transcode(Metered::new(unpacked, move |total| {
        if total > limits.expansion_grace {
            limits.expansion.check(total / packed.get().max(1), None)?;
        }
        limits.bytes.check(total, None)
    }))
}

fn transcode<'a>(input: impl Read + 'a) -> Result<Box<dyn Read + 'a>, TraceError> {
    let (head, input) = peek(input)?;
    match OTHER_FORMATS.iter().find(|f| head.starts_with(f.0)) {
        Some((_, format)) => Err(TraceError::NotText(format)),
        None => Ok(match utf16_order(&head) {
            None => Box::new(input),
            order => Box::new(DecodeReaderBytesBuilder::new().encoding(order).build(input)),
        }),
    }
}

/// Without a byte-order mark, UTF-16 shows in the zero half of each ASCII character.
fn utf16_order(head: &[u8]) -> Option<&'static Encoding> {
    let zeros = |half: usize| head.chunks_exact(2).filter(|unit| unit[half] == 0).count();
    let is_high = |half: usize| zeros(half) > head.len() / 8 && zeros(half) > 4 * zeros(1 - half);
    match head {
        [0xff, 0xfe, ..] => Some(UTF_16LE),
        [0xfe, 0xff, ..] => Some(UTF_16BE),
        _ if is_high(1) => Some(UTF_16LE),
        _ if is_high(0) => Some(UTF_16BE),
        _ => None,
    }
}

/// The first bytes of `input`, and a reader that still yields all of it.
fn peek(mut input: impl Read) -> io::Result<(Vec<u8>, impl Read)> {
    let mut head = Vec::new();
    input.by_ref().take(SNIFFED_BYTES).read_to_end(&mut head)?;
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
