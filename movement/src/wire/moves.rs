//! What a client says: its moves, and a little about them.
//!
//! Items come in chunks of whole bytes. A move has no number, as it follows the one before, and in
//! the usual case no tick either. One that repeats the last takes two bits.

use tickwire_replication::{
    Frame, Tick, Wire,
    codec::{BitReader, BitWriter, DecodeError, EncodeError, Lossless},
};

use crate::{
    limits::MAX_INPUT_BYTES,
    wire::{
        check::Digest,
        golomb,
        input::{InputFormat, Packed},
        lane::Lane,
        prefix::is_cut_short,
    },
};

/// The most items in a chunk.
const CHUNK: usize = 32;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Move {
    pub input: Packed,
    pub tick: Tick,
    pub frame: Option<Frame>,
    /// Of the state after the move. Only some moves' are sent.
    pub digest: Option<Digest>,
}

#[derive(Wire, Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Camera {
    #[wire(step = 0.25)]
    pub position: [f64; 3],
    #[wire(unit, bits = 6)]
    pub direction: [f64; 3],
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Item {
    Move(Move),
    /// The moves from here on follow from one more of the server's corrections.
    Corrected,
    Camera(Camera),
    /// A new predictor has taken the connection over, and needs to be given control again.
    Restart,
}

/// What both ends know from the items so far.
#[derive(Clone, Debug)]
pub(crate) struct MoveCoder {
    lanes: Vec<Lane>,
    bytes: Vec<u8>,
    tick: u64,
    frame: Frame,
    digest_bits: u32,
    /// The moves since the last that had a digest.
    unchecked: u64,
}

impl MoveCoder {
    pub fn new<I: Wire>(format: &InputFormat<I>, digest_bits: u32) -> Self {
        let (lanes, frame) = (format.lanes(), Frame::default());
        Self { lanes, bytes: Vec::new(), tick: 0, frame, digest_bits, unchecked: 0 }
    }

    /// One move in `check_every` keeps its digest.
    pub fn write(&mut self, items: &[Item], check_every: u64) -> Result<Vec<u8>, EncodeError> {
        let mut bytes = Vec::new();
        for chunk in items.chunks(CHUNK) {
            let mut writer = BitWriter::appending(&mut bytes);
            for item in chunk {
                // Padding is zeros, and there is none at the start of a byte.
                if !writer.position().is_multiple_of(8) {
                    writer.write_bit(true);
                }
                match item {
                    Item::Move(made) => self.write_move(made, check_every, &mut writer)?,
                    Item::Corrected => writer.write_bits(0b011, 3),
                    Item::Restart => writer.write_bits(0b1111, 4),
                    Item::Camera(camera) => {
                        writer.write_bits(0b0111, 4);
                        camera.write_wire(&Lossless, &mut writer)?;
                    }
                }
            }
            writer.finish()?;
        }
        Ok(bytes)
    }

    /// The first chunk and its length, once all of it is there.
    pub fn read(
        &mut self,
        bytes: &[u8],
        check_every: u64,
    ) -> Result<Option<(Vec<Item>, usize)>, DecodeError> {
        if bytes.is_empty() {
            return Ok(None);
        }
        let (mut coder, mut reader) = (self.clone(), BitReader::new(bytes));
        match coder.read_chunk(check_every, &mut reader) {
            Ok(items) => {
                *self = coder;
                Ok(Some((items, reader.position().div_ceil(8))))
            }
            Err(error) if is_cut_short(&error) => Ok(None),
            Err(error) => Err(error),
        }
    }

    fn read_chunk(
        &mut self,
        check_every: u64,
        reader: &mut BitReader<'_>,
    ) -> Result<Vec<Item>, DecodeError> {
        let mut items = Vec::new();
        while items.len() < CHUNK {
            let has_extras = reader.read_bit()?;
            items.push(if !has_extras || !reader.read_bit()? {
                Item::Move(self.read_move(has_extras, check_every, reader)?)
            } else if !reader.read_bit()? {
                Item::Corrected
            } else if reader.read_bit()? {
                Item::Restart
            } else {
                Item::Camera(Camera::read_wire(&Lossless, reader)?)
            });
            if reader.position().is_multiple_of(8) || !reader.read_bit()? {
                return Ok(items);
            }
        }
        Err(DecodeError::new(reader.position(), "a chunk has too many moves"))
    }

    fn write_move(
        &mut self,
        made: &Move,
        check_every: u64,
        writer: &mut BitWriter<'_>,
    ) -> Result<(), EncodeError> {
        let Packed { lanes: values, bytes } = &made.input;
        let quiet = || self.lanes.iter().zip(values).filter(|(lane, _)| !lane.is_busy());
        let ticks = made.tick.get().wrapping_sub(self.tick);
        let has_rarities = ticks != 1 || made.frame.is_some() || *bytes != self.bytes;
        let has_extras = has_rarities || quiet().any(|(lane, &value)| lane.value() != value);
        writer.write_bit(has_extras);
        if has_extras {
            writer.write_bit(false);
            writer.write_bit(has_rarities);
            if has_rarities {
                golomb::write(ticks, 1, writer);
                writer.write_bit(made.frame.is_some());
                if let Some(frame) = &made.frame {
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
            if !lane.is_restless() && (has_extras || lane.is_busy()) {
                writer.write_bit(value != lane.value());
            }
            if lane.is_restless() || value != lane.value() {
                lane.write(value, writer);
            }
        }
        if self.is_checked(check_every) {
            writer.write_bits(made.digest.unwrap_or_default().0.into(), self.digest_bits);
        }
        self.learn(made);
        Ok(())
    }

    fn read_move(
        &mut self,
        has_extras: bool,
        check_every: u64,
        reader: &mut BitReader<'_>,
    ) -> Result<Move, DecodeError> {
        let (mut ticks, mut frame, mut bytes) = (1, None, self.bytes.clone());
        if has_extras && reader.read_bit()? {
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
            let is_sent =
                lane.is_restless() || ((has_extras || lane.is_busy()) && reader.read_bit()?);
            lanes.push(if is_sent { lane.read(reader)? } else { lane.value() });
        }
        let digest = self.is_checked(check_every).then(|| reader.read_bits(self.digest_bits));
        let digest = digest.transpose()?.map(|bits| Digest(bits as u32));
        let tick = Tick::new(self.tick.wrapping_add(ticks));
        let made = Move { input: Packed { lanes, bytes }, tick, frame, digest };
        self.learn(&made);
        Ok(made)
    }

    fn is_checked(&mut self, check_every: u64) -> bool {
        self.unchecked = (self.unchecked + 1) % check_every;
        self.unchecked == 0
    }

    fn learn(&mut self, made: &Move) {
        self.lanes.iter_mut().zip(&made.input.lanes).for_each(|(lane, &value)| lane.learn(value));
        self.bytes.clone_from(&made.input.bytes);
        (self.tick, self.frame) = (made.tick.get(), made.frame.unwrap_or(self.frame));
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

    fn items(format: &InputFormat<Mixed>, random: &mut fastrand::Rng) -> Vec<Item> {
        let (mut input, mut tick, calm) = (Mixed::default(), 0, random.u8(1..6));
        let item = |_| {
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
                0 if is_other => Item::Corrected,
                1 if is_other => Item::Camera(Camera { position: [2.5; 3], ..Camera::default() }),
                2 if is_other => Item::Restart,
                _ => Item::Move(Move {
                    input: format.pack(&input).unwrap(),
                    tick: Tick::new(tick),
                    frame: shoots.then(|| Moment::from(Tick::new(tick)).into()),
                    digest: Some(Digest(random.u16(..).into())),
                }),
            }
        };
        (0..200).map(item).collect()
    }

    #[test]
    fn items_come_back_however_their_bytes_trickle_in() {
        let format = InputFormat::new();
        for seed in 0..30 {
            let mut random = fastrand::Rng::with_seed(seed);
            let (sent, mut coder) = (items(&format, &mut random), MoveCoder::new(&format, 16));
            let mut decoder = coder.clone();
            let chunks = sent.chunks(random.usize(1..50));
            let (mut waiting, mut received) = (Vec::new(), Vec::new());
            for byte in chunks.flat_map(|chunk| coder.write(chunk, 1).unwrap()) {
                waiting.push(byte);
                if let Some((items, length)) = decoder.read(&waiting, 1).unwrap() {
                    waiting.drain(..length);
                    received.extend(items);
                }
            }
            assert_eq!(received, sent, "seed {seed}");
        }
    }
}
