//! Reads a capture's changes in order, from any key frame, with one chunk in memory.

use std::io::{Read, Seek};

use super::{
    bytes::Input,
    chunk::{CHANGES, ChunkHeader, ChunkReader},
    error::{CaptureError, ChunkError, ensure},
    index::Index,
    records::{DeltaBase, TICK, read::ChangeDecoder},
};
use crate::{base::Tick, send::Change};

pub(super) struct ChangeReader<R> {
    pub file: ChunkReader<R>,
    pub index: Index,
    pub decoder: ChangeDecoder,
    /// The chunk that is being read. It is `None` before a key frame was read, and after an error.
    chunk: Option<ChunkHeader>,
    content: Vec<u8>,
    /// How much of `content` was read. Between calls this is the start of a tick, or the end.
    at: usize,
}

impl<R: Read + Seek> ChangeReader<R> {
    pub fn new(file: ChunkReader<R>, index: Index, decoder: ChangeDecoder) -> Self {
        Self { file, index, decoder, chunk: None, content: Vec::new(), at: 0 }
    }

    /// Whether reading on from here is no slower than starting again at a key frame.
    pub fn has_passed(&self, key_frame: &ChunkHeader) -> bool {
        self.chunk.is_some_and(|chunk| chunk.offset >= key_frame.offset)
    }

    /// Whether the reader has no position, so that it must [start at](Self::start_at) a key frame.
    pub fn needs_key_frame(&self) -> bool {
        self.chunk.is_none()
    }

    /// Starts again with an empty world, and passes the changes of a key frame to `apply`.
    pub fn start_at(
        &mut self,
        key_frame: ChunkHeader,
        apply: impl FnMut(Change) -> Result<(), ChunkError>,
    ) -> Result<(), CaptureError> {
        self.decoder.forget_world();
        self.load(key_frame)?;
        // Key frames do not count in the usage.
        let usage = self.decoder.usage.clone();
        let result = self.read_records(apply).and_then(|()| {
            ensure(self.at == self.content.len(), "is a key frame with ticks in it")
        });
        self.decoder.usage = usage;
        result.map_err(|error| self.fail(error))
    }

    /// The tick of the next changes, unless there are no more.
    pub fn next_tick(&mut self) -> Result<Option<Tick>, CaptureError> {
        let Some(mut chunk) = self.chunk else { return Ok(None) };
        while self.at == self.content.len() {
            if chunk.end() >= self.index.end {
                return Ok(None);
            }
            chunk = self.file.header(chunk.end())?;
            if chunk.kind == CHANGES {
                self.load(chunk)?;
            }
        }
        match self.decoder.peek_tick(Input(&self.content[self.at..])) {
            Ok(Some(tick)) if tick <= chunk.last => Ok(Some(tick)),
            Ok(_) => Err(self.fail(ChunkError::invalid("has changes outside its ticks"))),
            Err(error) => Err(self.fail(error)),
        }
    }

    /// Passes to `apply` the changes of the tick that [`next_tick`](Self::next_tick) has found.
    pub fn read_tick(
        &mut self,
        mut apply: impl FnMut(Change) -> Result<(), ChunkError>,
    ) -> Result<(), CaptureError> {
        let result = self.read_record(&mut apply).and_then(|()| self.read_records(apply));
        result.map_err(|error| self.fail(error))
    }

    /// Reads up to the next tick, or the end of the chunk.
    fn read_records(
        &mut self,
        mut apply: impl FnMut(Change) -> Result<(), ChunkError>,
    ) -> Result<(), ChunkError> {
        while self.content.get(self.at).is_some_and(|&first| first != TICK) {
            self.read_record(&mut apply)?;
        }
        Ok(())
    }

    fn read_record(
        &mut self,
        apply: impl FnMut(Change) -> Result<(), ChunkError>,
    ) -> Result<(), ChunkError> {
        let mut input = Input(&self.content[self.at..]);
        let change = self.decoder.read(&mut input);
        let end = self.content.len() - input.0.len();
        self.decoder.usage.bytes += (end - self.at) as u64;
        self.at = end;
        change?.map_or(Ok(()), apply)
    }

    fn load(&mut self, chunk: ChunkHeader) -> Result<(), CaptureError> {
        (self.chunk, self.content, self.at) = (None, Vec::new(), 0);
        self.content = self.file.content(&chunk, self.decoder.limit)?;
        (self.chunk, self.decoder.base) = (Some(chunk), DeltaBase::at(chunk.first));
        Ok(())
    }

    /// Gives up the reader's position after an error, since it cannot tell where the next record
    /// starts, and adds the chunk's offset to the error.
    fn fail(&mut self, error: ChunkError) -> CaptureError {
        error.at(self.chunk.take().map_or(0, |chunk| chunk.offset))
    }
}
