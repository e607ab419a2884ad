//! The file's signature, and the checksummed, compressed chunks that follow it.

use std::io::{self, Read, Seek, SeekFrom, Write};

use miniz_oxide::{deflate::compress_to_vec, inflate::decompress_to_vec_with_limit};

use super::{
    FORMAT_VERSION,
    bytes::Input,
    error::{CaptureError, ChunkError, ensure},
};
use crate::base::{Tick, limits::MAX_CAPTURE_CHUNK};

/// As in PNG, the bytes around the name show a transfer that has taken the file for text.
const MAGIC: [u8; 8] = *b"\x89TWC\r\n\x1a\n";
pub(super) const SIGNATURE_SIZE: u64 = 16;
pub(super) const HEADER_SIZE: u64 = 34;
const CHECKSUM_SIZE: u64 = 4;

// The kinds of chunk.
pub(super) const HEAD: u8 = b'H';
pub(super) const KEY_FRAME: u8 = b'K';
pub(super) const CHANGES: u8 = b'C';
pub(super) const END: u8 = b'E';

// The methods of compression.
const STORED: u8 = 0;
const DEFLATE: u8 = 1;
/// Higher levels take several times as long over small numbers, for a few per cent.
const DEFLATE_LEVEL: u8 = 3;

fn with_checksum(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

/// The bytes before the checksum at the end, if that is right.
fn verify_checksum(bytes: &[u8]) -> Option<&[u8]> {
    let (body, checksum) = bytes.split_last_chunk()?;
    (crc32fast::hash(body) == u32::from_le_bytes(*checksum)).then_some(body)
}

pub(super) struct ChunkWriter<W> {
    pub out: W,

    /// The chunks written, which is the number of the next.
    count: u32,
}

impl<W: Write> ChunkWriter<W> {
    pub fn new(mut out: W) -> io::Result<Self> {
        out.write_all(&with_checksum([&MAGIC[..], &FORMAT_VERSION.to_le_bytes()].concat()))?;
        Ok(Self { out, count: 0 })
    }

    /// Writes and flushes one chunk, whose content is of the ticks from `first` to `last`.
    pub fn write(
        &mut self,
        kind: u8,
        first: Tick,
        last: Tick,
        content: &[u8],
    ) -> Result<(), CaptureError> {
        if content.len() > MAX_CAPTURE_CHUNK {
            let what = "a tick or a key frame";
            return Err(CaptureError::TooLarge { what, limit: MAX_CAPTURE_CHUNK });
        }
        let (compression, packed) = match compress_to_vec(content, DEFLATE_LEVEL) {
            packed if packed.len() < content.len() => (DEFLATE, packed),
            _ => (STORED, content.to_vec()),
        };
        let mut header = vec![kind, compression];
        header.extend(self.count.to_le_bytes());
        header.extend(first.get().to_le_bytes());
        header.extend(last.get().to_le_bytes());
        header.extend((content.len() as u32).to_le_bytes());
        header.extend((packed.len() as u32).to_le_bytes());
        self.out.write_all(&[with_checksum(header), with_checksum(packed)].concat())?;
        self.count = self.count.wrapping_add(1);
        Ok(self.out.flush()?)
    }
}

/// What a chunk's header says.
#[derive(Clone, Copy, Debug)]
pub(super) struct ChunkHeader {
    /// Where in the file the chunk starts.
    pub offset: u64,
    pub kind: u8,
    pub number: u32,
    pub first: Tick,
    pub last: Tick,
    /// The content's size, unpacked.
    pub size: usize,
    compression: u8,
    packed_size: usize,
}

impl ChunkHeader {
    fn parse(offset: u64, bytes: &[u8]) -> Result<Self, ChunkError> {
        let bytes = verify_checksum(bytes);
        let mut input =
            Input(bytes.ok_or_else(|| ChunkError::invalid("fails the checksum of its header"))?);
        let [kind, compression] = input.array()?;
        let number = u32::from_le_bytes(input.array()?);
        let [first, last] = [input.array()?, input.array()?].map(u64::from_le_bytes).map(Tick::new);
        let [size, packed_size] =
            [input.array()?, input.array()?].map(|size| u32::from_le_bytes(size) as usize);
        let largest = size.max(packed_size);
        ensure(largest <= MAX_CAPTURE_CHUNK, "claims to be larger than a chunk can be")?;
        Ok(Self { offset, kind, number, first, last, size, compression, packed_size })
    }

    /// Where the next chunk starts.
    pub fn end(&self) -> u64 {
        self.offset + HEADER_SIZE + self.packed_size as u64 + CHECKSUM_SIZE
    }
}

pub(super) struct ChunkReader<R> {
    input: R,
    /// The file's length when it was opened.
    pub length: u64,
    pub version: u32,
}

impl<R: Read + Seek> ChunkReader<R> {
    pub fn new(mut input: R) -> Result<Self, CaptureError> {
        let length = input.seek(SeekFrom::End(0))?;
        let mut reader = Self { input, length, version: 0 };
        let signature = reader.read(0, SIGNATURE_SIZE.min(length))?;
        if signature.is_empty() || signature.iter().zip(MAGIC).any(|(&byte, magic)| byte != magic) {
            return Err(CaptureError::Foreign);
        }
        if length < SIGNATURE_SIZE {
            return Err(CaptureError::CutOffEarly);
        }
        let version = verify_checksum(&signature).and_then(|body| body.last_chunk().copied());
        match version.map(u32::from_le_bytes) {
            Some(version @ 1..=FORMAT_VERSION) => Ok(Self { version, ..reader }),
            None | Some(0) => Err(ChunkError::invalid("has a false version number").at(0)),
            Some(version) => Err(CaptureError::NewerVersion(version)),
        }
    }

    pub fn header(&mut self, offset: u64) -> Result<ChunkHeader, CaptureError> {
        ChunkHeader::parse(offset, &self.read(offset, HEADER_SIZE)?)
            .map_err(|error| error.at(offset))
    }

    /// A chunk's bytes as they are stored, if they pass their checksum.
    pub fn packed(&mut self, header: &ChunkHeader) -> Result<Vec<u8>, CaptureError> {
        let start = header.offset + HEADER_SIZE;
        let mut packed = self.read(start, header.end() - start)?;
        ensure(verify_checksum(&packed).is_some(), "fails its checksum")
            .map_err(|error| error.at(header.offset))?;
        packed.truncate(header.packed_size);
        Ok(packed)
    }

    /// A chunk's content, if it is at most `limit` bytes. Unpacking stops at the size that the
    /// header declares.
    pub fn content(&mut self, header: &ChunkHeader, limit: usize) -> Result<Vec<u8>, CaptureError> {
        if header.size > limit {
            return Err(CaptureError::TooLarge { what: "a chunk of the capture", limit });
        }
        let packed = self.packed(header)?;
        let content = match header.compression {
            STORED => Ok(Some(packed)),
            DEFLATE => Ok(decompress_to_vec_with_limit(&packed, header.size).ok()),
            other => Err(ChunkError::Unknown("compression method", other.into())),
        };
        let wrong_size = || ChunkError::invalid("does not unpack to the size that it declares");
        let content = content.map_err(|error| error.at(header.offset))?;
        let content = content.filter(|content| content.len() == header.size);
        content.ok_or_else(|| wrong_size().at(header.offset))
    }

    /// Whether there is nothing but zeros from the checksum that ends at `end` on. A file system
    /// leaves that where it had grown the file, but not written the data.
    pub fn is_zero_from(&mut self, end: u64) -> io::Result<bool> {
        const BLOCK: u64 = 64 * 1024;
        for start in (end - CHECKSUM_SIZE..self.length).step_by(BLOCK as usize) {
            if self.read(start, BLOCK.min(self.length - start))?.iter().any(|&byte| byte != 0) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn read(&mut self, offset: u64, count: u64) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; count as usize];
        self.input.seek(SeekFrom::Start(offset))?;
        self.input.read_exact(&mut bytes).map(|()| bytes)
    }
}
