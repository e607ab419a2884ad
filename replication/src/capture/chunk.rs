//! The file's signature, and the checksummed, compressed chunks that follow it.

use std::io::{self, Read, Seek, SeekFrom, Write};

use miniz_oxide::{deflate::compress_to_vec, inflate::decompress_to_vec_with_limit};

use super::{
    FORMAT_VERSION,
    bytes::Input,
    error::{CaptureError, Flaw, ensure},
};
use crate::base::{Tick, limits::MAX_CAPTURE_CHUNK};

/// As in PNG, the bytes around the name show a transfer that has taken the file for text.
const MAGIC: [u8; 8] = *b"\x89TWC\r\n\x1a\n";
pub(super) const SIGNATURE_SIZE: u64 = 16;
pub(super) const HEADER_SIZE: u64 = 34;
const CHECKSUM_SIZE: u64 = 4;

pub(super) const HEAD: u8 = b'H';
pub(super) const KEY_FRAME: u8 = b'K';
pub(super) const CHANGES: u8 = b'C';
pub(super) const END: u8 = b'E';

const STORED: u8 = 0;
const DEFLATE: u8 = 1;
/// Higher levels take several times as long over small numbers, for a few per cent.
const LEVEL: u8 = 3;

fn sealed(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

fn unsealed(bytes: &[u8]) -> Option<&[u8]> {
    let (body, checksum) = bytes.split_last_chunk()?;
    (crc32fast::hash(body) == u32::from_le_bytes(*checksum)).then_some(body)
}

pub(super) struct ChunkWriter<W> {
    pub out: W,
    /// The bytes written.
    pub length: u64,
    count: u32,
}

impl<W: Write> ChunkWriter<W> {
    pub fn new(mut out: W) -> io::Result<Self> {
        out.write_all(&sealed([&MAGIC[..], &FORMAT_VERSION.to_le_bytes()].concat()))?;
        Ok(Self { out, length: SIGNATURE_SIZE, count: 0 })
    }

    pub fn write(
        &mut self,
        kind: u8,
        first: Tick,
        last: Tick,
        content: &[u8],
    ) -> Result<(), CaptureError> {
        if content.len() > MAX_CAPTURE_CHUNK {
            return Err(CaptureError::TooLarge {
                what: "a tick or a key frame",
                limit: MAX_CAPTURE_CHUNK,
            });
        }
        let (packing, packed) = match compress_to_vec(content, LEVEL) {
            packed if packed.len() < content.len() => (DEFLATE, packed),
            _ => (STORED, content.to_vec()),
        };
        let mut header = vec![kind, packing];
        header.extend(self.count.to_le_bytes());
        header.extend([first, last].into_iter().flat_map(|tick| tick.get().to_le_bytes()));
        header.extend(
            [content.len(), packed.len()].into_iter().flat_map(|size| (size as u32).to_le_bytes()),
        );
        let chunk = [sealed(header), sealed(packed)].concat();
        self.out.write_all(&chunk)?;
        (self.length, self.count) = (self.length + chunk.len() as u64, self.count.wrapping_add(1));
        Ok(self.out.flush()?)
    }
}

/// What a chunk's header says.
#[derive(Clone, Copy, Debug)]
pub(super) struct Header {
    pub offset: u64,
    pub kind: u8,
    pub number: u32,
    pub first: Tick,
    pub last: Tick,
    pub size: usize,
    packing: u8,
    packed_size: usize,
}

impl Header {
    fn parse(offset: u64, bytes: &[u8]) -> Result<Self, Flaw> {
        let mut input = Input(
            unsealed(bytes).ok_or_else(|| Flaw::invalid("fails the checksum of its header"))?,
        );
        let [kind, packing] = input.array()?;
        let number = u32::from_le_bytes(input.array()?);
        let [first, last] = [input.array()?, input.array()?].map(u64::from_le_bytes).map(Tick::new);
        let [size, packed_size] =
            [input.array()?, input.array()?].map(|size| u32::from_le_bytes(size) as usize);
        ensure(
            size.max(packed_size) <= MAX_CAPTURE_CHUNK,
            "claims to be larger than a chunk can be",
        )?;
        Ok(Self { offset, kind, number, first, last, size, packing, packed_size })
    }

    /// Where the next chunk starts.
    pub fn end(&self) -> u64 {
        self.offset + HEADER_SIZE + self.packed_size as u64 + CHECKSUM_SIZE
    }
}

pub(super) struct ChunkReader<R> {
    input: R,
    /// The file's, when it was opened.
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
        match unsealed(&signature)
            .and_then(|body| body.last_chunk())
            .map(|&bytes| u32::from_le_bytes(bytes))
        {
            Some(version @ 1..=FORMAT_VERSION) => Ok(Self { version, ..reader }),
            None | Some(0) => Err(Flaw::invalid("has a false version number").at(0)),
            Some(version) => Err(CaptureError::NewerVersion(version)),
        }
    }

    pub fn header(&mut self, offset: u64) -> Result<Header, CaptureError> {
        Header::parse(offset, &self.read(offset, HEADER_SIZE)?).map_err(|flaw| flaw.at(offset))
    }

    /// A chunk's bytes as they are stored, if they pass their checksum.
    pub fn packed(&mut self, header: &Header) -> Result<Vec<u8>, CaptureError> {
        let start = header.offset + HEADER_SIZE;
        let mut packed = self.read(start, header.end() - start)?;
        ensure(unsealed(&packed).is_some(), "fails its checksum")
            .map_err(|flaw| flaw.at(header.offset))?;
        packed.truncate(header.packed_size);
        Ok(packed)
    }

    /// Unpacking stops at the size that the header has declared.
    pub fn content(&mut self, header: &Header, limit: usize) -> Result<Vec<u8>, CaptureError> {
        if header.size > limit {
            return Err(CaptureError::TooLarge { what: "a chunk of the capture", limit });
        }
        let packed = self.packed(header)?;
        let content = match header.packing {
            STORED => Some(packed),
            DEFLATE => decompress_to_vec_with_limit(&packed, header.size).ok(),
            other => {
                return Err(Flaw::Unknown("compression method", other.into()).at(header.offset));
            }
        };
        content.filter(|content| content.len() == header.size).ok_or_else(|| {
            Flaw::invalid("does not unpack to the size that it declares").at(header.offset)
        })
    }

    /// Whether there is nothing but zeros from the checksum that ends at `end` on. A file system
    /// leaves that where it had grown the file, but not written the data.
    pub fn is_blank_from(&mut self, end: u64) -> io::Result<bool> {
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
