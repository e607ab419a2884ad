//! Reads a capture's changes in order, from any key frame, with one chunk in memory.

use std::io::{Read, Seek};

use super::{
    bytes::Input,
    chunk::{CHANGES, ChunkReader, Header},
    error::{CaptureError, Flaw, ensure},
    index::Index,
    records::{Origin, read::Decoder},
};
use crate::{base::Tick, schema::Protocol, send::Change};

pub(super) struct Reader<R> {
    pub file: ChunkReader<R>,
    pub index: Index,
    pub decoder: Decoder,
    /// The chunk at hand. Nothing before a key frame was read, and after an error.
    chunk: Option<Header>,
    content: Vec<u8>,
    /// How much of that was read. It stands at the start of a tick, or at the end.
    at: usize,
    pub limit: usize,
}

impl<R: Read + Seek> Reader<R> {
    pub fn new(file: ChunkReader<R>, index: Index, protocol: &Protocol, limit: usize) -> Self {
        Self {
            file,
            index,
            decoder: Decoder::new(protocol, limit),
            chunk: None,
            content: Vec::new(),
            at: 0,
            limit,
        }
    }

    /// Whether reading on from here is no slower than starting again at a key frame.
    pub fn has_passed(&self, key_frame: &Header) -> bool {
        self.chunk.is_some_and(|chunk| chunk.offset >= key_frame.offset)
    }

    pub fn is_lost(&self) -> bool {
        self.chunk.is_none()
    }

    /// Starts again with an empty world, and hands over the changes that make it a key frame's.
    pub fn start_at(
        &mut self,
        key_frame: Header,
        mut take: impl FnMut(Change) -> Result<(), Flaw>,
    ) -> Result<(), CaptureError> {
        self.decoder.forget_world();
        self.load(key_frame)?;
        let tally = self.decoder.tally.clone();
        let result = self.guard(|reader| {
            reader.read_records(&mut take)?;
            ensure(reader.at == reader.content.len(), "is a key frame with ticks in it")
        });
        self.decoder.tally = tally;
        result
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
        self.guard(|reader| {
            let tick = reader.decoder.peek_tick(Input(&reader.content[reader.at..]))?;
            ensure(tick.is_some_and(|tick| tick <= chunk.last), "has changes outside its ticks")
                .map(|()| tick)
        })
    }

    /// Hands over the changes of the tick that [`next_tick`](Self::next_tick) has found.
    pub fn read_tick(
        &mut self,
        mut take: impl FnMut(Change) -> Result<(), Flaw>,
    ) -> Result<(), CaptureError> {
        self.guard(|reader| {
            reader.read_record(&mut take).and_then(|()| reader.read_records(&mut take))
        })
    }

    /// Reads up to the next tick.
    fn read_records(
        &mut self,
        take: &mut impl FnMut(Change) -> Result<(), Flaw>,
    ) -> Result<(), Flaw> {
        while self.at < self.content.len()
            && self.decoder.peek_tick(Input(&self.content[self.at..]))?.is_none()
        {
            self.read_record(take)?;
        }
        Ok(())
    }

    fn read_record(
        &mut self,
        take: &mut impl FnMut(Change) -> Result<(), Flaw>,
    ) -> Result<(), Flaw> {
        let mut input = Input(&self.content[self.at..]);
        let change = self.decoder.read(&mut input);
        let end = self.content.len() - input.0.len();
        self.decoder.tally.bytes += (end - std::mem::replace(&mut self.at, end)) as u64;
        change?.map_or(Ok(()), take)
    }

    fn load(&mut self, chunk: Header) -> Result<(), CaptureError> {
        (self.chunk, self.content, self.at) = (None, Vec::new(), 0);
        self.content = self.file.content(&chunk, self.limit)?;
        (self.chunk, self.decoder.origin) = (Some(chunk), Origin::at(chunk.first));
        Ok(())
    }

    /// A flaw leaves the reader lost, since it cannot tell where the next record starts.
    fn guard<T>(
        &mut self,
        step: impl FnOnce(&mut Self) -> Result<T, Flaw>,
    ) -> Result<T, CaptureError> {
        step(self).map_err(|flaw| flaw.at(self.chunk.take().map_or(0, |chunk| chunk.offset)))
    }
}
