//! Cuts a stream of changes into chunks, with key frames between them.

use std::io::Write;

use crate::{
    base::{Tick, TickOffset, limits::MAX_CAPTURE_NOTES},
    capture::{
        chunk::{CHANGES, ChunkWriter, END, HEAD, KEY_FRAME},
        config::RecorderConfig,
        error::{CaptureError, Flaw},
        head,
        ledger::Ledger,
        records::{Origin, write::Encoder},
    },
    schema::Protocol,
    send::Change,
    world::CloseReason,
};

/// A chunk of this many bytes ends early, which bounds the time that compressing it holds a tick up.
const FULL_CHUNK: usize = 256 * 1024;

pub(super) struct Writer<W> {
    file: ChunkWriter<W>,
    protocol: Protocol,
    /// It waits for the first tick, by which a client knows its id.
    head: Option<Vec<u8>>,
    ledger: Ledger,
    /// The chunk under way, and its first tick.
    encoder: Encoder,
    first: Tick,
    /// Nothing before the first.
    tick: Option<Tick>,
    chunk_ticks: u64,
    key_frame_ticks: u64,
    /// The tick from which the next key frame is due, and the bytes of changes that must come first.
    next_key_frame: (Tick, usize),
}

impl<W: Write> Writer<W> {
    pub fn new(protocol: &Protocol, out: W, config: &RecorderConfig) -> Result<Self, CaptureError> {
        if config.notes.iter().map(|(name, text)| name.len().max(1) + text.len()).sum::<usize>()
            > MAX_CAPTURE_NOTES
        {
            return Err(CaptureError::TooLarge {
                what: "the text of the notes",
                limit: MAX_CAPTURE_NOTES,
            });
        }
        Ok(Self {
            head: Some(head::write(protocol, &config.notes)?),
            file: ChunkWriter::new(out)?,
            protocol: protocol.clone(),
            ledger: Ledger::default(),
            encoder: Encoder::new(protocol, Tick::default()),
            first: Tick::default(),
            tick: None,
            chunk_ticks: protocol.rate().ticks(config.chunk_interval),
            key_frame_ticks: protocol.rate().ticks(config.key_frame_interval),
            next_key_frame: Default::default(),
        })
    }

    pub fn length(&self) -> u64 {
        self.file.length
    }

    pub fn into_inner(self) -> W {
        self.file.out
    }

    pub fn take(&mut self, mut change: Change) -> Result<(), CaptureError> {
        match change {
            Change::Joined(client) => {
                self.head.iter_mut().for_each(|head| head::write_client(client, head))
            }
            Change::Tick(tick) => self.start_tick(tick)?,
            Change::Spawn { id, timestamp, .. } if self.ledger.get(id).is_ok() => {
                self.write(&Change::End { id, reason: CloseReason::Left, tick: timestamp.tick })?;
                self.write(&change)?;
            }
            _ => {
                if self.fit(&mut change) {
                    self.write(&change)?;
                }
            }
        }
        Ok(())
    }

    /// Returns whether a change says anything, and keeps each object's states in the order of their
    /// ticks. A client's own values and the server's can come out of it.
    fn fit(&self, change: &mut Change) -> bool {
        let now = self.tick.unwrap_or(Tick::new(u64::MAX));
        match change {
            Change::State { id, timestamp, .. } => self.ledger.get(*id).is_ok_and(|entry| {
                let (last, date) = (entry.states.newest().0.tick, timestamp.moment());
                timestamp.tick = timestamp.tick.max(last + 1).min(now);
                timestamp.offset =
                    timestamp.offset.map(|_| TickOffset::between(timestamp.tick, date));
                timestamp.is_handover = false;
                last < timestamp.tick
            }),
            Change::Flags { id, flags, .. } => {
                self.ledger.get(*id).is_ok_and(|entry| entry.identity.flags != *flags)
            }
            Change::End { id, .. } => self.ledger.get(*id).is_ok(),
            _ => true,
        }
    }

    fn write(&mut self, change: &Change) -> Result<(), CaptureError> {
        let Some(tick) = self.tick else { return self.ledger.apply(change).map_err(unrecordable) };
        if self.encoder.bytes.is_empty() {
            (self.first, self.encoder.origin) = (tick, Origin::at(tick));
            // A tick that was flushed goes on in the next chunk.
            if !matches!(change, Change::Tick(_)) {
                self.encoder.write(&Change::Tick(tick), &mut self.ledger).map_err(unrecordable)?;
            }
        }
        self.encoder.write(change, &mut self.ledger).map_err(unrecordable)
    }

    fn start_tick(&mut self, tick: Tick) -> Result<(), CaptureError> {
        let size = self.encoder.bytes.len();
        let is_key_frame = tick >= self.next_key_frame.0 && size >= self.next_key_frame.1;
        if is_key_frame || size >= FULL_CHUNK || tick.since(self.first) >= self.chunk_ticks {
            self.flush()?;
        }
        if is_key_frame {
            self.write_key_frame(tick)?;
        }
        self.tick = Some(tick);
        self.write(&Change::Tick(tick))
    }

    fn write_key_frame(&mut self, tick: Tick) -> Result<(), CaptureError> {
        self.write_head()?;
        let (mut encoder, mut ledger) = (Encoder::new(&self.protocol, tick), Ledger::default());
        self.ledger
            .key_frame()
            .try_for_each(|change| encoder.write(&change, &mut ledger))
            .map_err(unrecordable)?;
        self.next_key_frame = (tick + self.key_frame_ticks, encoder.bytes.len());
        self.file.write(KEY_FRAME, tick, tick, &encoder.bytes)
    }

    fn write_head(&mut self) -> Result<(), CaptureError> {
        self.head
            .take()
            .map_or(Ok(()), |head| self.file.write(HEAD, Tick::default(), Tick::default(), &head))
    }

    pub fn flush(&mut self) -> Result<(), CaptureError> {
        if !self.encoder.bytes.is_empty() {
            self.file.write(CHANGES, self.first, self.encoder.origin.tick, &self.encoder.bytes)?;
            self.next_key_frame.1 = self.next_key_frame.1.saturating_sub(self.encoder.bytes.len());
            self.encoder.bytes.clear();
        }
        Ok(())
    }

    pub fn finish(&mut self) -> Result<(), CaptureError> {
        self.write_head()?;
        self.flush()?;
        self.file.write(END, Tick::default(), Tick::default(), &[])
    }
}

fn unrecordable(flaw: Flaw) -> CaptureError {
    CaptureError::Unrecordable(match flaw {
        Flaw::Invalid(problem) => format!("a view that {problem}"),
        _ => "this view".into(),
    })
}
