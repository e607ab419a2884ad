//! One pass over a file's chunks, which checks them and notes where the key frames are.

use std::io::{Read, Seek};

use super::{
    chunk::{CHANGES, ChunkHeader, ChunkReader, END, HEAD, HEADER_SIZE, KEY_FRAME, SIGNATURE_SIZE},
    error::{CaptureError, ChunkError, ensure},
};
use crate::base::Tick;

/// The most key frames in the index. Past it every other one is dropped, and is found when needed
/// by reading on from the one before.
const MAX_INDEXED: usize = 1024;

/// What is known of a file from its chunks' headers.
pub(super) struct Index {
    pub head: ChunkHeader,
    /// The first and the last tick with changes.
    pub ticks: Option<(Tick, Tick)>,
    /// Where the last whole chunk ends.
    pub end: u64,
    /// Whether the file has its end chunk.
    pub is_finished: bool,
    pub key_frames: u64,
    /// The bytes of the file that the key frames take.
    pub key_frame_bytes: u64,
    /// Every `stride`th key frame.
    indexed: Vec<ChunkHeader>,
    stride: u64,
}

impl Index {
    pub fn new(file: &mut ChunkReader<impl Read + Seek>) -> Result<Self, CaptureError> {
        let head = whole_chunk(file, SIGNATURE_SIZE)?.ok_or(CaptureError::CutOffEarly)?;
        ensure((head.kind, head.number) == (HEAD, 0), "is not the schema, which comes first")
            .map_err(|error| error.at(head.offset))?;
        let mut index = Self {
            head,
            ticks: None,
            end: head.end(),
            is_finished: false,
            key_frames: 0,
            key_frame_bytes: 0,
            indexed: Vec::new(),
            stride: 1,
        };
        let (mut number, mut tick) = (0u32, Tick::default());
        while !index.is_finished {
            let Some(header) = whole_chunk(file, index.end)? else { break };
            number = number.wrapping_add(1);
            ensure(header.number == number, "is out of order, or follows one that is missing")
                .and_then(|()| index.add(header, &mut tick))
                .map_err(|error| error.at(header.offset))?;
        }
        if index.is_finished && index.end != file.length {
            return Err(ChunkError::invalid("comes after the end of the capture").at(index.end));
        }
        Ok(index)
    }

    /// Checks the next chunk, and notes it. `tick` is the last one of the chunks so far.
    fn add(&mut self, header: ChunkHeader, tick: &mut Tick) -> Result<(), ChunkError> {
        self.end = header.end();
        if matches!(header.kind, KEY_FRAME | CHANGES) {
            ensure(*tick <= header.first && header.first <= header.last, "goes back in time")?;
            *tick = header.last;
        }
        match header.kind {
            KEY_FRAME => self.add_key_frame(header),
            CHANGES => {
                ensure(self.key_frames > 0, "has changes before any key frame")?;
                self.ticks =
                    Some((self.ticks.map_or(header.first, |(first, _)| first), header.last));
            }
            END => self.is_finished = true,
            HEAD => return Err(ChunkError::invalid("is a second schema")),
            kind if kind.is_ascii_lowercase() => {}
            kind => return Err(ChunkError::Unknown("a chunk of kind", kind.into())),
        }
        Ok(())
    }

    fn add_key_frame(&mut self, header: ChunkHeader) {
        if self.key_frames.is_multiple_of(self.stride) {
            self.indexed.push(header);
        }
        if self.indexed.len() > MAX_INDEXED {
            self.indexed = self.indexed.iter().copied().step_by(2).collect();
            self.stride *= 2;
        }
        self.key_frames += 1;
        self.key_frame_bytes += header.end() - header.offset;
    }

    /// The last key frame up to `tick`, or else the first, if there is any.
    pub fn key_frame(
        &self,
        file: &mut ChunkReader<impl Read + Seek>,
        tick: Tick,
    ) -> Result<Option<ChunkHeader>, CaptureError> {
        let at = self.indexed.partition_point(|header| header.first <= tick);
        let Some(&(mut found)) = self.indexed.get(at.saturating_sub(1)) else { return Ok(None) };
        let mut offset = found.end();
        while self.stride > 1 && offset < self.end {
            let header = file.header(offset)?;
            match header.kind {
                KEY_FRAME | CHANGES if header.first > tick => break,
                KEY_FRAME => found = header,
                _ => {}
            }
            offset = header.end();
        }
        Ok(Some(found))
    }
}

/// The chunk at `offset`, unless the file was cut off before its end.
fn whole_chunk(
    file: &mut ChunkReader<impl Read + Seek>,
    offset: u64,
) -> Result<Option<ChunkHeader>, CaptureError> {
    let mut end = offset + HEADER_SIZE;
    if end > file.length {
        return Ok(None);
    }
    let checked = file.header(offset).and_then(|header| {
        end = header.end();
        (end <= file.length).then(|| file.packed(&header).map(|_| header)).transpose()
    });
    match checked {
        Err(CaptureError::Damaged { .. }) if file.is_zero_from(end)? => Ok(None),
        checked => checked,
    }
}
