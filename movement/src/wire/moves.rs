//! The messages from a client to the server, which are mostly moves, and their encoding.
//!
//! Messages come in chunks of whole bytes. A move has no number, as it follows the one before, and
//! in the usual case no tick either. A move that repeats the last takes two bits.

use tickwire_replication::{
    Frame, Tick, Wire,
    codec::{BitReader, BitWriter, DecodeError, EncodeError, Lossless},
};

use crate::{
    limits::MAX_INPUT_BYTES,
    wire::{
        check::Digest,
        golomb,
        input::{InputFormat, PackedInput},
        lane::LaneCoder,
        prefix::is_cut_short,
    },
};

/// The most messages in a chunk.
const MAX_CHUNK_MESSAGES: usize = 32;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Move {
    pub input: PackedInput,
    pub tick: Tick,
    /// What the client was drawing, if the move had an event.
    pub frame: Option<Frame>,
    /// The digest of the state after the move. Only the checked moves' digests are sent.
    pub digest: Option<Digest>,
}

/// Where a ragdoll's client looks from, for relevancy.
#[derive(Wire, Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Camera {
    #[wire(step = 0.25)]
    pub position: [f64; 3],
    #[wire(unit, bits = 6)]
    pub direction: [f64; 3],
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Message {
    Move(Move),
    /// The client has applied one more correction or start. Its later moves follow from that state.
    Corrected,
    Camera(Camera),
    /// A new predictor has taken the connection over, and needs to be given control again.
    Restart,
}

/// Encodes and decodes messages against the earlier ones. Both ends keep one, in the same state.
#[derive(Clone, Debug)]
pub(crate) struct MoveCoder {
    lanes: Vec<LaneCoder>,
    bytes: Vec<u8>,
    tick: u64,
    frame: Frame,
    digest_bits: u32,
    /// The moves since the last that had a digest.
    unchecked: u64,
    /// The messages in the last chunk that was written, and the bits that it uses of its last byte.
    last_chunk: (usize, u32),
}

impl MoveCoder {
    pub fn new<I: Wire + Clone>(format: &InputFormat<I>, digest_bits: u32) -> Self {
        let (lanes, frame) = (format.lanes(), Frame::default());
        Self {
            lanes,
            bytes: Vec::new(),
            tick: 0,
            frame,
            digest_bits,
            unchecked: 0,
            last_chunk: (0, 0),
        }
    }

    /// Appends messages to `unsent`, which is empty or as the last call left it. They go on in its last
    /// chunk, to save the padding. One move in `check_every` is sent with its digest.
    pub fn write(
        &mut self,
        messages: &[Message],
        check_every: u64,
        unsent: &mut Vec<u8>,
    ) -> Result<(), EncodeError> {
        for message in messages {
            // A chunk that ends on a byte's boundary has no padding, so the next message starts a new one.
            let (count, bits) = self.last_chunk;
            let last_byte = unsent.pop_if(|_| bits > 0 && count < MAX_CHUNK_MESSAGES);
            let mut writer = BitWriter::appending(unsent);
            if let Some(byte) = last_byte {
                writer.write_bits(byte.into(), bits);
                // A one says that another message follows, where a zero is padding.
                writer.write_bit(true);
            }
            match message {
                Message::Move(new_move) => self.write_move(new_move, check_every, &mut writer)?,
                Message::Corrected => writer.write_bits(0b011, 3),
                Message::Restart => writer.write_bits(0b1111, 4),
                Message::Camera(camera) => {
                    writer.write_bits(0b0111, 4);
                    camera.write_wire(&Lossless, &mut writer)?;
                }
            }
            self.last_chunk = (last_byte.map_or(1, |_| count + 1), writer.position() as u32 % 8);
            writer.finish()?;
        }
        Ok(())
    }

    /// Decodes the first chunk and gives its length in bytes, or `None` until all of it has
    /// arrived.
    pub fn read(
        &mut self,
        bytes: &[u8],
        check_every: u64,
    ) -> Result<Option<(Vec<Message>, usize)>, DecodeError> {
        if bytes.is_empty() {
            return Ok(None);
        }
        let (mut coder, mut reader) = (self.clone(), BitReader::new(bytes));
        match coder.read_chunk(check_every, &mut reader) {
            Ok(messages) => {
                *self = coder;
                Ok(Some((messages, reader.position().div_ceil(8))))
            }
            Err(error) if is_cut_short(&error) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Writes an input alone, against those before it.
    pub fn write_input(
        &mut self,
        input: &PackedInput,
        writer: &mut BitWriter<'_>,
    ) -> Result<(), EncodeError> {
        let tick = Tick::new(self.tick.wrapping_add(1));
        self.write_move(&Move { input: input.clone(), tick, frame: None, digest: None }, 1, writer)
    }

    /// Reads what [`write_input`](Self::write_input) wrote.
    pub fn read_input(&mut self, reader: &mut BitReader<'_>) -> Result<PackedInput, DecodeError> {
        let has_flags = reader.read_bit()?;
        if has_flags && reader.read_bit()? {
            return Err(DecodeError::new(reader.position(), "an input is expected"));
        }
        Ok(self.read_move(has_flags, 1, reader)?.input)
    }

    fn read_chunk(
        &mut self,
        check_every: u64,
        reader: &mut BitReader<'_>,
    ) -> Result<Vec<Message>, DecodeError> {
        let mut messages = Vec::new();
        while messages.len() < MAX_CHUNK_MESSAGES {
            let has_flags = reader.read_bit()?;
            messages.push(if !has_flags || !reader.read_bit()? {
                Message::Move(self.read_move(has_flags, check_every, reader)?)
            } else if !reader.read_bit()? {
                Message::Corrected
            } else if reader.read_bit()? {
                Message::Restart
            } else {
                Message::Camera(Camera::read_wire(&Lossless, reader)?)
            });
            if reader.position().is_multiple_of(8) || !reader.read_bit()? {
                return Ok(messages);
            }
        }
        Err(DecodeError::new(reader.position(), "a chunk has too many moves"))
    }

    fn write_move(
        &mut self,
        new_move: &Move,
        check_every: u64,
        writer: &mut BitWriter<'_>,
    ) -> Result<(), EncodeError> {
        let PackedInput { lanes: values, bytes } = &new_move.input;
        let steady_lanes =
            || self.lanes.iter().zip(values).filter(|(lane, _)| !lane.changes_often());
        let ticks = new_move.tick.get().wrapping_sub(self.tick);
        let has_rare_fields = ticks != 1 || new_move.frame.is_some() || *bytes != self.bytes;
        let has_flags =
            has_rare_fields || steady_lanes().any(|(lane, &value)| lane.value() != value);
        writer.write_bit(has_flags);
        if has_flags {
            writer.write_bit(false);
            writer.write_bit(has_rare_fields);
            if has_rare_fields {
                golomb::write(ticks, 1, writer);
                writer.write_bit(new_move.frame.is_some());
                if let Some(frame) = &new_move.frame {
                    writer.write_delta(frame, &self.frame, &Lossless)?;
                }
                writer.write_bit(*bytes != self.bytes);
                if *bytes != self.bytes {
                    golomb::write(bytes.len() as u64, 2, writer);
                    bytes.iter().for_each(|&byte| writer.write_bits(byte.into(), 8));
                }
            }
        }
        for (lane, &value) in self.lanes.iter().zip(values) {
            if !lane.changes_always() && (has_flags || lane.changes_often()) {
                writer.write_bit(value != lane.value());
            }
            if lane.changes_always() || value != lane.value() {
                lane.write(value, writer);
            }
        }
        if self.is_checked(check_every) {
            writer.write_bits(new_move.digest.unwrap_or_default().0.into(), self.digest_bits);
        }
        self.update(new_move);
        Ok(())
    }

    fn read_move(
        &mut self,
        has_flags: bool,
        check_every: u64,
        reader: &mut BitReader<'_>,
    ) -> Result<Move, DecodeError> {
        let (mut ticks, mut frame, mut bytes) = (1, None, self.bytes.clone());
        if has_flags && reader.read_bit()? {
            ticks = golomb::read(1, reader)?;
            if reader.read_bit()? {
                reader.read_delta(frame.insert(self.frame), &Lossless)?;
            }
            if reader.read_bit()? {
                let length = golomb::read(2, reader)?;
                if length > MAX_INPUT_BYTES as u64 {
                    return Err(DecodeError::new(reader.position(), "an input is too long"));
                }
                let read = (0..length).map(|_| reader.read_bits(8).map(|byte| byte as u8));
                bytes = read.collect::<Result<_, _>>()?;
            }
        }
        let mut lanes = Vec::with_capacity(self.lanes.len());
        for lane in &self.lanes {
            let is_sent = lane.changes_always()
                || ((has_flags || lane.changes_often()) && reader.read_bit()?);
            lanes.push(if is_sent { lane.read(reader)? } else { lane.value() });
        }
        let digest = self.is_checked(check_every).then(|| reader.read_bits(self.digest_bits));
        let digest = digest.transpose()?.map(|bits| Digest(bits as u32));
        let tick = Tick::new(self.tick.wrapping_add(ticks));
        let new_move = Move { input: PackedInput { lanes, bytes }, tick, frame, digest };
        self.update(&new_move);
        Ok(new_move)
    }

    fn is_checked(&mut self, check_every: u64) -> bool {
        self.unchecked = (self.unchecked + 1) % check_every;
        self.unchecked == 0
    }

    fn update(&mut self, new_move: &Move) {
        self.lanes
            .iter_mut()
            .zip(&new_move.input.lanes)
            .for_each(|(lane, &value)| lane.update(value));
        self.bytes.clone_from(&new_move.input.bytes);
        (self.tick, self.frame) = (new_move.tick.get(), new_move.frame.unwrap_or(self.frame));
    }
}

#[cfg(test)]
mod tests {
    use tickwire_replication::Moment;

    use super::*;

    #[derive(Wire, Clone, Default)]
    struct Mixed {
        #[wire(degrees, bits = 16)]
        yaw: f32,
        exact: f64,
        wide: i64,
        button: bool,
        slot: Option<u8>,
    }

    fn messages(format: &InputFormat<Mixed>, random: &mut fastrand::Rng) -> Vec<Message> {
        let (mut input, mut tick, calm) = (Mixed::default(), 0, random.u8(1..6));
        let message = |_| {
            let mut happens = || random.u8(..calm) == 0;
            let [turns, jumps, presses, shoots, is_other] = [(); 5].map(|()| happens());
            input.yaw += if turns { 40.0 * random.f32() } else { 0.0 };
            if jumps {
                (input.exact, input.wide) = (random.f64() * 1e30, random.i64(..));
                input.slot = random.bool().then(|| random.u8(..));
            }
            input.button ^= presses;
            tick += if shoots { random.u64(..900) } else { 1 };
            match random.u8(..8) {
                0 if is_other => Message::Corrected,
                1 if is_other => {
                    Message::Camera(Camera { position: [2.5; 3], ..Camera::default() })
                }
                2 if is_other => Message::Restart,
                _ => Message::Move(Move {
                    input: format.pack(&input).unwrap(),
                    tick: Tick::new(tick),
                    frame: shoots.then(|| Moment::from(Tick::new(tick)).into()),
                    digest: Some(Digest(random.u16(..).into())),
                }),
            }
        };
        (0..200).map(message).collect()
    }

    #[test]
    fn items_come_back_however_their_bytes_trickle_in() {
        let format = InputFormat::new();
        for seed in 0..30 {
            let mut random = fastrand::Rng::with_seed(seed);
            let (sent, mut coder) = (messages(&format, &mut random), MoveCoder::new(&format, 16));
            let mut decoder = coder.clone();
            let chunks = sent.chunks(random.usize(1..50));
            let (mut waiting, mut received) = (Vec::new(), Vec::new());
            let encode = |chunk: &[Message]| {
                let mut bytes = Vec::new();
                chunk.chunks(3).for_each(|some| coder.write(some, 1, &mut bytes).unwrap());
                bytes
            };
            for byte in chunks.flat_map(encode) {
                waiting.push(byte);
                if let Some((messages, length)) = decoder.read(&waiting, 1).unwrap() {
                    waiting.drain(..length);
                    received.extend(messages);
                }
            }
            assert_eq!(received, sent, "seed {seed}");
        }
    }
}
