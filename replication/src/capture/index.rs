//! One pass over a file's chunks, which checks them and notes where the key frames are.

use std::io::{Read, Seek};

use super::{
    chunk::{CHANGES, ChunkReader, END, HEAD, HEADER_SIZE, Header, KEY_FRAME, SIGNATURE_SIZE},
    error::{CaptureError, Flaw, ensure},
};
use crate::base::Tick;

/// Past this many, every other one is dropped, and found again from the one before it.
const MAX_LANDMARKS: usize = 1024;

pub(super) struct Index {
    pub head: Header,
    /// The first and the last tick with changes.
    pub ticks: Option<(Tick, Tick)>,
    /// Where the last whole chunk ends.
    pub end: u64,
    pub is_finished: bool,
    pub key_frames: u64,
    /// The bytes of the file that they take.
    pub key_frame_bytes: u64,
    /// Every `stride`th key frame.
    landmarks: Vec<Header>,
    stride: u64,
}

impl Index {
    pub fn new(file: &mut ChunkReader<impl Read + Seek>) -> Result<Self, CaptureError> {
        let head = whole_chunk(file, SIGNATURE_SIZE)?.ok_or(CaptureError::CutOffEarly)?;
        ensure((head.kind, head.number) == (HEAD, 0), "is not the schema, which comes first")
            .map_err(|flaw| flaw.at(head.offset))?;
        let mut index = Self {
            head,
            ticks: None,
            end: head.end(),
            is_finished: false,
            key_frames: 0,
            key_frame_bytes: 0,
            landmarks: Vec::new(),
            stride: 1,
        };
        let (mut number, mut tick) = (0u32, Tick::default());
        while !index.is_finished {
            let Some(header) = whole_chunk(file, index.end)? else { break };
            number = number.wrapping_add(1);
            ensure(header.number == number, "is out of order, or follows one that is missing")
                .and_then(|()| index.add(header, &mut tick))
                .map_err(|flaw| flaw.at(header.offset))?;
        }
        ensure(
            !index.is_finished || index.end == file.length,
            "comes after the end of the capture",
        )
        .map_err(|flaw| flaw.at(index.end))?;
        Ok(index)
    }

    fn add(&mut self, header: Header, tick: &mut Tick) -> Result<(), Flaw> {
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
            HEAD => return Err(Flaw::invalid("is a second schema")),
            kind if kind.is_ascii_lowercase() => {}
            kind => return Err(Flaw::Unknown("a chunk of kind", kind.into())),
        }
        Ok(())
    }

    fn add_key_frame(&mut self, header: Header) {
        if self.key_frames.is_multiple_of(self.stride) {
            self.landmarks.push(header);
        }
        if self.landmarks.len() > MAX_LANDMARKS {
            self.landmarks = self.landmarks.iter().copied().step_by(2).collect();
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
    ) -> Result<Option<Header>, CaptureError> {
        let at = self.landmarks.partition_point(|header| header.first <= tick);
        let Some(mut found) = self.landmarks.get(at.saturating_sub(1)).copied() else {
            return Ok(None);
        };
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
) -> Result<Option<Header>, CaptureError> {
    let mut end = offset + HEADER_SIZE;
    if end > file.length {
        return Ok(None);
    }
    let checked = file.header(offset).and_then(|header| {
        end = header.end();
        (end <= file.length).then(|| file.packed(&header).map(|_| header)).transpose()
    });
    match checked {
        Err(CaptureError::Damaged { .. }) if file.is_blank_from(end)? => Ok(None),
        checked => checked,
    }
}
