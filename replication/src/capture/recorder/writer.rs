//! Cuts a stream of changes into chunks, with key frames between them.

use std::io::Write;

use crate::{
    base::{Tick, TickOffset, limits::MAX_CAPTURE_NOTES},
    capture::{
        chunk::{CHANGES, ChunkWriter, END, HEAD, KEY_FRAME},
        config::RecorderConfig,
        error::{CaptureError, ChunkError},
        head,
        records::{DeltaBase, write::ChangeEncoder},
    },
    schema::Protocol,
    send::Change,
    world::CloseReason,
};

/// A chunk is ended early at this many bytes, which bounds how long compressing it delays a tick.
const FULL_CHUNK: usize = 256 * 1024;

pub(super) struct ChangeWriter<W> {
    pub file: ChunkWriter<W>,
    /// The head, until it is written. That waits for the first tick, by which a client knows its
    /// id.
    head: Option<Vec<u8>>,
    notes: Vec<(String, String)>,
    /// The records of the unfinished chunk.
    encoder: ChangeEncoder,
    /// The first tick of the unfinished chunk.
    first: Tick,
    /// The present tick, or `None` before the first.
    tick: Option<Tick>,
    /// The two intervals of the [`RecorderConfig`], in ticks.
    chunk_ticks: u64,
    key_frame_ticks: u64,
    /// The next key frame is due from this tick on, once so many more bytes of changes are written.
    next_key_frame: Tick,
    bytes_to_key_frame: usize,
}

impl<W: Write> ChangeWriter<W> {
    pub fn new(protocol: &Protocol, out: W, config: &RecorderConfig) -> Result<Self, CaptureError> {
        let note_sizes = config.notes.iter().map(|(name, text)| name.len().max(1) + text.len());
        if note_sizes.sum::<usize>() > MAX_CAPTURE_NOTES {
            let what = "the text of the notes";
            return Err(CaptureError::TooLarge { what, limit: MAX_CAPTURE_NOTES });
        }
        Ok(Self {
            head: Some(head::write(protocol, &config.notes)?),
            notes: config.notes.clone(),
            file: ChunkWriter::new(out)?,
            encoder: ChangeEncoder::new(protocol, Tick::default()),
            first: Tick::default(),
            tick: None,
            chunk_ticks: protocol.rate().ticks(config.chunk_interval),
            key_frame_ticks: protocol.rate().ticks(config.key_frame_interval),
            next_key_frame: Tick::default(),
            bytes_to_key_frame: 0,
        })
    }

    /// Records a change, and writes any chunk that it completes.
    pub fn push(&mut self, mut change: Change) -> Result<(), CaptureError> {
        if !self.normalise(&mut change) {
            return Ok(());
        }
        match change {
            Change::Adopted(protocol) => {
                self.head = Some(head::write(&protocol, &self.notes)?);
                self.encoder = ChangeEncoder::new(&protocol, Tick::default());
                return Ok(());
            }
            Change::Joined(client) => {
                self.head.iter_mut().for_each(|head| head::write_client(client, head));
                return Ok(());
            }
            Change::Tick(tick) => self.start_tick(tick)?,
            // The format has no second spawn of a live object, so the first one leaves.
            Change::Spawn { id, timestamp, .. } if self.encoder.objects.get(id).is_ok() => {
                let end = Change::End { id, reason: CloseReason::Left, tick: timestamp.tick };
                self.encode(&end).map_err(unrecordable)?;
            }
            _ => {}
        }
        self.encode(&change).map_err(unrecordable)
    }

    /// Moves a state to a tick after its object's last one, as the format requires: a client's own
    /// values and the server's can come out of order. Returns false for a change that is to be
    /// dropped, because it changes nothing or has no such tick.
    fn normalise(&self, change: &mut Change) -> bool {
        let (now, objects) = (self.tick.unwrap_or(Tick::new(u64::MAX)), &self.encoder.objects);
        match change {
            Change::State { id, timestamp, .. } => objects.get(*id).is_ok_and(|object| {
                let (last, moment) = (object.states.newest().0.tick, timestamp.moment());
                timestamp.tick = timestamp.tick.max(last + 1).min(now);
                timestamp.offset =
                    timestamp.offset.map(|_| TickOffset::between(timestamp.tick, moment));
                timestamp.is_handover = false;
                last < timestamp.tick
            }),
            Change::Flags { id, flags, .. } => {
                objects.get(*id).is_ok_and(|object| object.identity.flags != *flags)
            }
            Change::End { id, .. } => objects.get(*id).is_ok(),
            _ => true,
        }
    }

    fn encode(&mut self, change: &Change) -> Result<(), ChunkError> {
        // What comes before the first tick is only stored in the first key frame.
        let Some(tick) = self.tick else { return self.encoder.objects.apply(change) };
        if self.encoder.bytes.is_empty() {
            (self.first, self.encoder.base) = (tick, DeltaBase::at(tick));
            // A tick that was flushed goes on in the next chunk.
            if !matches!(change, Change::Tick(_)) {
                self.encoder.write(&Change::Tick(tick))?;
            }
        }
        self.encoder.write(change)
    }

    /// Ends the chunk and writes a key frame before `tick`, if those are due.
    fn start_tick(&mut self, tick: Tick) -> Result<(), CaptureError> {
        let size = self.encoder.bytes.len();
        let is_key_frame = tick >= self.next_key_frame && size >= self.bytes_to_key_frame;
        if is_key_frame || size >= FULL_CHUNK || tick.since(self.first) >= self.chunk_ticks {
            self.flush()?;
        }
        self.tick = Some(tick);
        if is_key_frame { self.write_key_frame(tick) } else { Ok(()) }
    }

    fn write_key_frame(&mut self, tick: Tick) -> Result<(), CaptureError> {
        self.write_head()?;
        let mut encoder = ChangeEncoder::new(&self.encoder.protocol, tick);
        for change in self.encoder.objects.key_frame() {
            encoder.write(&change).map_err(unrecordable)?;
        }
        self.next_key_frame = tick + self.key_frame_ticks;
        self.bytes_to_key_frame = encoder.bytes.len();
        self.file.write(KEY_FRAME, tick, tick, &encoder.bytes)
    }

    /// Writes the head, unless that was done before.
    fn write_head(&mut self) -> Result<(), CaptureError> {
        let Some(head) = self.head.take() else { return Ok(()) };
        self.file.write(HEAD, Tick::default(), Tick::default(), &head)
    }

    /// Writes the unfinished chunk, if it has any records.
    pub fn flush(&mut self) -> Result<(), CaptureError> {
        let ChangeEncoder { bytes, base, .. } = &mut self.encoder;
        if !bytes.is_empty() {
            self.file.write(CHANGES, self.first, base.tick, bytes)?;
            self.bytes_to_key_frame = self.bytes_to_key_frame.saturating_sub(bytes.len());
            bytes.clear();
        }
        Ok(())
    }

    pub fn finish(&mut self) -> Result<(), CaptureError> {
        self.write_head()?;
        self.flush()?;
        self.file.write(END, Tick::default(), Tick::default(), &[])
    }
}

fn unrecordable(error: ChunkError) -> CaptureError {
    CaptureError::Unrecordable(match error {
        ChunkError::Invalid(problem) => format!("a view that {problem}"),
        _ => "this view".into(),
    })
}
