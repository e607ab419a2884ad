//! The named form, which describes itself: every value has its kind, and every field and variant
//! its name. `docs/wire-format.md` specifies it.

mod de;

use alloc::{boxed::Box, collections::BTreeMap, vec::Vec};

pub(super) use de::NodeDeserializer;

use super::{
    positional::{write_bytes, write_primitive},
    tree::{Map, Node, Primitive, Variant},
};
use crate::{
    BitReader, BitWriter, DecodeError, Lossless, Wire,
    error::{DecodeResult, EncodeResult},
    format::{DEFAULT_MAX_LEN, Varint},
    wire::length::within_limit,
};

/// What the named form starts with. The positional form has no spare bit to tell them apart, so this
/// is long enough never to occur by chance. It starts with 24 zeros, which no varint does.
const MARK: u64 = 0xe9b3_5ec7_9d00_0000;
pub(super) const MARK_BITS: u32 = 64;

/// A longer string is spelled out each time, so that a few bits of input cannot stand for much memory.
const MAX_REPEATED_LEN: usize = 32;

const KIND_BITS: u32 = 5;
const UNIT: u64 = 0;
const NONE: u64 = 1;
const SOME: u64 = 2;
const TEXT: u64 = 3;
const BYTES: u64 = 4;
const SEQUENCE: u64 = 5;
const MAP: u64 = 6;
const TUPLE: u64 = 7;
const STRUCT: u64 = 8;
const UNIT_VARIANT: u64 = 9;
const VARIANT: u64 = 10;

macro_rules! primitives {
    ($($kind:literal $name:ident $read:expr,)*) => {
        fn kind_of(primitive: Primitive) -> u64 {
            match primitive {
                $(Primitive::$name(_) => $kind,)*
            }
        }

        fn read_primitive(kind: u64, reader: &mut BitReader<'_>) -> Option<DecodeResult<Primitive>> {
            match kind {
                $($kind => Some($read(reader).map(Primitive::$name)),)*
                _ => None,
            }
        }
    };
}
primitives! {
    11 Bool lossless,
    12 Char lossless,
    13 U8 lossless,
    14 U16 varint,
    15 U32 varint,
    16 U64 varint,
    17 U128 lossless,
    18 I8 lossless,
    19 I16 varint,
    20 I32 varint,
    21 I64 varint,
    22 I128 lossless,
    23 F32 |reader| lossless(reader).map(f32::to_bits),
    24 F64 |reader| lossless(reader).map(f64::to_bits),
}

fn lossless<T: Wire>(reader: &mut BitReader<'_>) -> DecodeResult<T> {
    T::read_wire(&Lossless, reader)
}

fn varint<T: Wire<Varint>>(reader: &mut BitReader<'_>) -> DecodeResult<T> {
    T::read_wire(&Varint, reader)
}

pub(super) fn write(node: &Node<'_>, writer: &mut BitWriter<'_>) -> EncodeResult {
    writer.write_bits(MARK, MARK_BITS);
    NodeWriter::default().node(node, writer)
}

/// Whether the input goes on with the named form's mark.
pub(super) fn is_next(reader: &BitReader<'_>) -> bool {
    reader.remaining() >= MARK_BITS as usize && reader.clone().read_bits(MARK_BITS) == Ok(MARK)
}

pub(super) fn read<'a>(reader: &mut BitReader<'a>, limit: usize) -> DecodeResult<Node<'a>> {
    reader.skip(MARK_BITS)?;
    NodeReader { strings: Vec::new(), limit }.node(reader)
}

/// Writes nodes, and remembers the number of each short string that it has spelled out.
#[derive(Default)]
struct NodeWriter<'a>(BTreeMap<&'a str, u64>);

impl<'a> NodeWriter<'a> {
    fn node(&mut self, node: &'a Node<'_>, writer: &mut BitWriter<'_>) -> EncodeResult {
        let mut start = |kind, len: Option<usize>| {
            writer.write_bits(kind, KIND_BITS);
            len.into_iter().for_each(|len| writer.write_varint(len as u64));
        };
        match node {
            Node::Primitive(primitive) => {
                start(kind_of(*primitive), None);
                write_primitive(*primitive, writer)?;
            }
            Node::Text(text) => {
                start(TEXT, None);
                self.string(text, writer);
            }
            Node::Bytes(bytes) => {
                start(BYTES, None);
                write_bytes(bytes, writer);
            }
            Node::Unit | Node::Skipped => start(UNIT, None),
            Node::Option(content) => {
                start(if content.is_some() { SOME } else { NONE }, None);
                content.iter().try_for_each(|content| self.member(content, writer))?;
            }
            Node::Quantised(quantised) => self.node(&quantised.rounded, writer)?,
            Node::Sequence { elements, .. } | Node::Tuple(elements) => {
                let kind = if matches!(node, Node::Tuple(_)) { TUPLE } else { SEQUENCE };
                start(kind, Some(elements.len()));
                elements.iter().try_for_each(|element| self.member(element, writer))?;
            }
            Node::Map(map) => {
                start(MAP, Some(map.entries.len()));
                let mut members = map.entries.iter().flat_map(|(key, value)| [key, value]);
                members.try_for_each(|member| self.member(member, writer))?;
            }
            Node::Struct(fields) => {
                let present = fields.iter().filter(|(_, field)| *field != Node::Skipped);
                start(STRUCT, Some(present.clone().count()));
                for (name, field) in present {
                    self.string(name, writer);
                    self.member(field, writer).map_err(|error| error.in_field("", name))?;
                }
            }
            Node::Variant(variant) => {
                start(if variant.content.is_some() { VARIANT } else { UNIT_VARIANT }, None);
                self.string(variant.name, writer);
                variant.content.iter().try_for_each(|content| self.member(content, writer))?;
            }
        }
        Ok(())
    }

    fn member(&mut self, node: &'a Node<'_>, writer: &mut BitWriter<'_>) -> EncodeResult {
        writer.nested(|writer| self.node(node, writer))
    }

    fn string(&mut self, text: &'a str, writer: &mut BitWriter<'_>) {
        let number = self.0.get(text).copied();
        writer.write_bit(number.is_some());
        if let Some(number) = number {
            return writer.write_varint(number);
        }
        write_bytes(text.as_bytes(), writer);
        if text.len() <= MAX_REPEATED_LEN {
            self.0.insert(text, self.0.len() as u64);
        }
    }
}

struct NodeReader<'a> {
    /// The short strings that have been spelled out, in order.
    strings: Vec<&'a str>,
    limit: usize,
}

impl<'a> NodeReader<'a> {
    fn node(&mut self, reader: &mut BitReader<'a>) -> DecodeResult<Node<'a>> {
        let (start, limit) = (reader.position(), self.limit);
        Ok(match reader.read_bits(KIND_BITS)? {
            UNIT => Node::Unit,
            NONE => Node::Option(None),
            SOME => Node::Option(Some(Box::new(self.member(reader)?))),
            TEXT => Node::Text(self.string(limit, reader)?.into()),
            BYTES => Node::Bytes(reader.read_byte_string(limit)?.into()),
            SEQUENCE => Node::Sequence {
                elements: counted(limit, reader, |reader| self.member(reader))?,
                is_counted: true,
            },
            MAP => {
                let entry = |reader: &mut _| Ok((self.member(reader)?, self.member(reader)?));
                let entries = counted(limit, reader, entry)?;
                Node::Map(Box::new(Map {
                    entries,
                    is_counted: true,
                    unknown_order: (0, 0),
                    source: "",
                }))
            }
            TUPLE => Node::Tuple(counted(DEFAULT_MAX_LEN, reader, |reader| self.member(reader))?),
            STRUCT => Node::Struct(counted(DEFAULT_MAX_LEN, reader, |reader| {
                Ok((self.string(DEFAULT_MAX_LEN, reader)?, self.member(reader)?))
            })?),
            kind @ (UNIT_VARIANT | VARIANT) => {
                let name = self.string(DEFAULT_MAX_LEN, reader)?;
                let content = (kind == VARIANT).then(|| self.member(reader)).transpose()?;
                Node::Variant(Box::new(Variant { index: 0, name, owner: "", content }))
            }
            kind => Node::Primitive(read_primitive(kind, reader).unwrap_or_else(|| {
                Err(DecodeError::new(start, alloc::format!("there is no kind of value {kind}")))
            })?),
        })
    }

    fn member(&mut self, reader: &mut BitReader<'a>) -> DecodeResult<Node<'a>> {
        reader.nested(|reader| self.node(reader))
    }

    fn string(&mut self, limit: usize, reader: &mut BitReader<'a>) -> DecodeResult<&'a str> {
        let start = reader.position();
        if reader.read_bit()? {
            let number = usize::try_from(reader.read_varint()?).ok();
            let text = number.and_then(|number| self.strings.get(number).copied());
            let text = text.ok_or_else(|| DecodeError::new(start, "no such string came before"))?;
            return within_limit(start, text.len() as u64, limit).map(|_| text);
        }
        let text = reader.read_str(limit)?;
        if text.len() <= MAX_REPEATED_LEN {
            self.strings.push(text);
        }
        Ok(text)
    }
}

/// Reads a length and that many items. Memory is taken only for those that prove to be there.
fn counted<'a, T>(
    limit: usize,
    reader: &mut BitReader<'a>,
    mut item: impl FnMut(&mut BitReader<'a>) -> DecodeResult<T>,
) -> DecodeResult<Vec<T>> {
    (0..reader.read_len(limit)?).map(|_| item(reader)).collect()
}
