//! Follows a mapping's steps over bits that may be anything.

use alloc::{string::String, vec::Vec};

use super::{
    comparison::Local,
    steps::{Length, Mapping, Members, Source, Step, StepIndex},
};
use crate::{
    BitReader, BitWriter, DecodeError, EncodeError, Exemptions, Lossless, NetId, Problem, Wire,
    layout::Reals,
    wire::{integer, real, text},
};

/// How deeply steps may lie within each other: six for each box or collection that a value may nest.
const MAX_DEPTH: u32 = 6 * crate::MAX_DEPTH;

/// A run takes at most this many steps, and so many more for each bit of its input. A description can
/// have countless members that take no bits.
const FREE_STEPS: usize = 1 << 16;
const STEPS_PER_BIT: usize = 32;

impl Mapping {
    /// Decodes a value that takes all of `bytes`. The mapping's reader must be the layout of `T`.
    pub fn decode<T: Wire>(&self, bytes: &[u8]) -> Result<T, DecodeError> {
        if self.is_identity() {
            return crate::decode(bytes);
        }
        let wide = Run::new(self, bytes.len()).whole(bytes, Output::Wide, false)?;
        T::read_wide(&Lossless, &mut BitReader::new(&wide))
    }

    /// Turns an encoded value into the reader's encoding, unless that has no room for it.
    pub fn convert(&self, bytes: &[u8]) -> Result<Vec<u8>, EncodeError> {
        if self.is_identity() {
            return Ok(bytes.into());
        }
        Ok(Run::new(self, bytes.len()).whole(bytes, Output::Plain, false)?)
    }
}

/// What becomes of the bits that are read.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Output {
    /// They are only passed over.
    Nothing,
    /// They are written in the reader's encoding.
    Plain,
    /// They are written in the [wide form](super).
    Wide,
}

pub(super) struct Run<'a> {
    mapping: &'a Mapping,
    steps: usize,
    max_steps: usize,
    depth: u32,
}

type Outcome = Result<(), DecodeError>;

impl<'a> Run<'a> {
    /// A run over this many bytes, in one value or in several.
    pub fn new(mapping: &'a Mapping, bytes: usize) -> Self {
        let max_steps = bytes.saturating_mul(8 * STEPS_PER_BIT).saturating_add(FREE_STEPS);
        Self { mapping, steps: 0, max_steps, depth: 0 }
    }

    pub fn steps_taken(&self) -> usize {
        self.steps
    }

    /// Maps a value that takes all of `bytes`.
    pub fn whole(
        &mut self,
        bytes: &[u8],
        output: Output,
        clamps: bool,
    ) -> Result<Vec<u8>, DecodeError> {
        let mut reader = BitReader::new(bytes);
        let mapped = self.next(&mut reader, output, clamps)?;
        reader.finish().map(|()| mapped)
    }

    /// Maps the value that comes next.
    pub fn next(
        &mut self,
        reader: &mut BitReader<'_>,
        output: Output,
        clamps: bool,
    ) -> Result<Vec<u8>, DecodeError> {
        let mut bytes = Vec::new();
        let mut writer = BitWriter::appending(&mut bytes);
        writer.checks.clamps = clamps;
        self.step(0, reader, &mut writer, output)?;
        writer.finish().map_err(|error| error.at(0))?;
        Ok(bytes)
    }

    fn spend(&mut self, steps: usize, at: usize) -> Outcome {
        self.steps += steps;
        if self.steps > self.max_steps {
            return Err(DecodeError::new(at, "its description has too much for so few bits"));
        }
        Ok(())
    }

    fn step(
        &mut self,
        index: StepIndex,
        reader: &mut BitReader<'_>,
        writer: &mut BitWriter<'_>,
        output: Output,
    ) -> Outcome {
        self.spend(1, reader.position())?;
        if self.depth == MAX_DEPTH {
            return Err(DecodeError::new(reader.position(), Problem::TooDeep(crate::MAX_DEPTH)));
        }
        self.depth += 1;
        let outcome = match &self.mapping.steps[index] {
            &Step::Optional(value) => reader.read_bit().and_then(|is_some| {
                writer.write_bit(is_some);
                if is_some { self.step(value, reader, writer, output) } else { Ok(()) }
            }),
            &Step::Array(element, len) => (0..len).try_for_each(|index| {
                self.step(element, reader, writer, output).map_err(|error| error.in_element(index))
            }),
            &Step::List { from, to, element } => {
                self.list(from, to, element, reader, writer, output)
            }
            Step::Struct(members) => self.members(members, reader, writer, output),
            Step::Enum { arms, reader_variants } => {
                let start = reader.position();
                reader.read_tag(arms.len() as u32).and_then(|tag| {
                    let (tag, members) =
                        arms[tag as usize].as_ref().map_err(|error| failure(start, error))?;
                    writer.write_tag(*tag, *reader_variants);
                    self.members(members, reader, writer, output)
                })
            }
            leaf => self.leaf(leaf, reader, writer, output),
        };
        self.depth -= 1;
        outcome
    }

    /// Not inlined, so that its variables take no room in each frame of a deep recursion.
    #[inline(never)]
    fn leaf(
        &mut self,
        step: &Step,
        reader: &mut BitReader<'_>,
        writer: &mut BitWriter<'_>,
        output: Output,
    ) -> Outcome {
        let start = reader.position();
        let written = match *step {
            Step::Bool => reader.read_bit()?.write_wire(&Lossless, writer),
            Step::Reference => NetId::read_wire(&Lossless, reader)?.write_wire(&Lossless, writer),
            Step::Integer { from, to } => match (from.read(reader)?, output) {
                (value, Output::Plain) => to.write(value, writer),
                (value, _) => integer::write_wide(value, writer),
            },
            Step::Reals { from, to } => return self.reals(from, to, reader, writer, output),
            Step::Bytes { from, to, is_text } => {
                let bytes = reader.read_byte_string(from.limit)?;
                self.spend(bytes.len(), start)?;
                let limit = if output == Output::Plain { to.limit } else { usize::MAX };
                match is_text {
                    true => writer.write_str(text::utf8(bytes, start)?, limit),
                    false => writer
                        .write_len(bytes.len(), limit)
                        .map(|len| writer.write_aligned(&bytes[..len])),
                }
            }
            Step::Copy(Some(copy)) => return copy(reader, writer),
            Step::Fail(ref error) => return Err(failure(start, error)),
            _ => return Err(DecodeError::new(start, "only its own code can read this value")),
        };
        written.map_err(|error| error.at(start))
    }

    fn reals(
        &mut self,
        from: Reals,
        to: Reals,
        reader: &mut BitReader<'_>,
        writer: &mut BitWriter<'_>,
        output: Output,
    ) -> Outcome {
        for len in from.groups() {
            let (start, group) = (reader.position(), from.form.read_group(len, reader)?);
            self.spend(1, start)?;
            match output {
                Output::Plain => {
                    to.form.write_group(group, len, writer).map_err(|error| error.at(start))?
                }
                _ => group[..len].iter().for_each(|&value| real::write_wide(value, writer)),
            }
        }
        Ok(())
    }

    fn list(
        &mut self,
        from: Length,
        to: Length,
        element: StepIndex,
        reader: &mut BitReader<'_>,
        writer: &mut BitWriter<'_>,
        mut output: Output,
    ) -> Outcome {
        let (start, len) = (reader.position(), reader.read_len(from.limit)?);
        let limit = if output == Output::Plain { to.limit } else { usize::MAX };
        let kept = writer.write_len(len, limit).map_err(|error| error.at(start))?;
        if from.is_aligned && len > 0 {
            reader.skip_padding()?;
        }
        if to.is_aligned && kept > 0 && output != Output::Nothing {
            writer.write_bits(0, writer.position().wrapping_neg() as u32 % 8);
            output = Output::Plain;
        }
        for index in 0..len {
            let (read, written) = (reader.position(), writer.position());
            let outcome = match index < kept {
                true => self.step(element, reader, writer, output),
                false => self.pass_over(element, reader),
            };
            outcome.map_err(|error| error.in_element(index))?;
            if reader.position() == read {
                reader.read_filler()?;
            }
            if writer.position() == written && index < kept {
                writer.write_bit(false);
            }
        }
        Ok(())
    }

    fn pass_over(&mut self, step: StepIndex, reader: &mut BitReader<'_>) -> Outcome {
        self.step(step, reader, &mut BitWriter::new(&mut []), Output::Nothing)
    }

    fn members(
        &mut self,
        members: &Members,
        reader: &mut BitReader<'_>,
        writer: &mut BitWriter<'_>,
        output: Output,
    ) -> Outcome {
        let mut passed = Vec::new();
        for member in &members.steps {
            let mut write = |this: &mut Self, reader: &mut BitReader<'_>| {
                if output == Output::Wide && !members.is_tuple {
                    writer.write_bit(matches!(this.mapping.steps[member.step], Step::Copy(_)));
                }
                let exemptions = Exemptions { clamp: member.clamps, non_finite: false };
                writer.exempt(exemptions, |writer| this.step(member.step, reader, writer, output))
            };
            let outcome = match &member.source {
                Source::Next => write(self, reader),
                Source::Passed => {
                    passed.push(reader.clone());
                    self.pass_over(member.step, reader)
                }
                _ if output == Output::Nothing => self.spend(1, reader.position()),
                &Source::Earlier(number) => write(self, &mut passed[number]),
                Source::Default(bytes) if self.mapping.local == Local::Writer => {
                    write(self, &mut BitReader::new(bytes))
                }
                // A reader's own default may take any number of steps.
                Source::Default(bytes) => {
                    let mut unlimited = Self { max_steps: usize::MAX, ..*self };
                    write(&mut unlimited, &mut BitReader::new(bytes))
                }
            };
            outcome.map_err(|error| error.in_field("", &member.name))?;
        }
        Ok(())
    }
}

pub(super) fn failure(at: usize, error: &str) -> DecodeError {
    DecodeError::new(at, String::from(error))
}
